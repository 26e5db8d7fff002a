use matchwright_stock_tests::{Round, hostile};

/// The benchmark runs the same pools with 100,000 tickets. Here the fuel that does not grow with
/// the pool is cut down, so that a small pool cannot hide behind it. Only exact pairing keeps it.
#[test]
fn hostile_pools_stay_within_the_limits() {
    for &(pool_name, generator) in hostile::POOLS {
        let input = Round::new("duel", &hostile::pool(generator, 1500)).ask_about_all().input;
        for (name, function, parameters) in hostile::setups() {
            println!("{name} on {pool_name}");
            let mut round =
                Round { input: input.clone(), ..Round::new(function, []) }.params(parameters);
            if name != "duel-optimal" {
                round.limits.fuel_base /= 4;
            }
            round.limits.memory_bytes /= 16;
            let outcome = round.run();
            let matched: usize = outcome.matches.iter().map(|found| found.tickets().count()).sum();
            assert_eq!(matched + outcome.given_up.len() + outcome.waiting.len(), 1500);
        }
    }
}
