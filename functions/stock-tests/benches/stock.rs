//! The stock functions in the sandbox, with the default limits on. Each case first prints the share
//! of players seated, and its fuel and memory against those limits.
//!
//!     cargo bench -p matchwright-stock-tests -- mixed      # the everyday pools
//!     cargo bench -p matchwright-stock-tests -- flexmatch  # rule sets
//!     cargo bench -p matchwright-stock-tests -- hostile --test   # the worst, once each

use std::{cell::LazyCell, sync::Arc, time::Duration};

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use matchwright_host::Limits;
use matchwright_stock_tests::{
    Party, Round, hostile,
    pools::{Dice, PARTIES, SOLOS, with_roles},
    rule_sets,
};
use serde_json::json;

/// The round is made only if the case is chosen.
fn case(criterion: &mut Criterion, group: &str, name: &str, round: impl FnOnce() -> Round) {
    let ready = LazyCell::new(|| {
        let round = Round { limits: Limits::default(), ..round() };
        let outcome = round.run();
        let players: usize = round.input.tickets.iter().map(|ticket| ticket.players().len()).sum();
        let (cost, share) = (&outcome.cost, |part: f64, whole: f64| 100.0 * part / whole);
        println!(
            "\n{group}/{name}: {:.1}% of {players} players seated; fuel {:.1} million ({:.1}% of \
             the limit); memory {:.1} MiB ({:.1}%); first run {:.1?}",
            share(outcome.players_seated() as f64, players as f64),
            cost.fuel as f64 / 1e6,
            share(cost.fuel as f64, cost.fuel_limit as f64),
            cost.memory_bytes as f64 / f64::from(1 << 20),
            share(cost.memory_bytes as f64, round.limits.memory_bytes as f64),
            cost.time,
        );
        (round.function, Arc::new(round.input), round.limits)
    });
    let mut group = criterion.benchmark_group(group);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(2));
    group.bench_function(name, |bencher| {
        let (function, input, limits) = &*ready;
        bencher.iter(|| function.run(input.clone(), limits).result.unwrap());
    });
}

fn mixed_pool(players: usize, sizes: &[usize]) -> Vec<Party> {
    Dice::new(7).pool(players, sizes, 30.0)
}

fn mixed(criterion: &mut Criterion) {
    for players in [10_000, 100_000] {
        for (function, sizes) in [("duel", SOLOS), ("teams", PARTIES), ("buckets", PARTIES)] {
            let round = || Round::new(function, &mixed_pool(players, sizes));
            case(criterion, "mixed", &format!("{function}/{players}"), round);
        }
    }
    // At 10 s most tickets are overdue, and at a minute most hold out.
    for (function, sizes) in [("duel", SOLOS), ("teams", PARTIES)] {
        for target in [10, 20, 60] {
            case(criterion, "mixed", &format!("{function}-target-{target}s/10000"), || {
                Round::new(function, &mixed_pool(10_000, sizes))
                    .params(json!({"target_wait": target}))
            });
        }
    }
    for players in [2_000, 100_000] {
        case(criterion, "mixed", &format!("duel-optimal/{players}"), || {
            Round::new("duel", &mixed_pool(players, SOLOS)).params(json!({"strategy": "optimal"}))
        });
    }
    for function in ["teams", "buckets"] {
        let round = || Round::new(function, &mixed_pool(10_000, SOLOS));
        case(criterion, "mixed", &format!("{function}-solos/10000"), round);
    }
    case(criterion, "mixed", "teams-roles/10000", || {
        let pool = with_roles(mixed_pool(10_000, &PARTIES[..2]), &mut Dice::new(8));
        Round::new("teams", &pool).params(json!({"roles": {"tank": 1, "damage": 2, "support": 2}}))
    });
    case(criterion, "mixed", "buckets-crossplay/10000", || {
        let mut dice = Dice::new(8);
        let place = |party: Party| {
            let party = party.with("platform", dice.pick(&["pc", "playstation", "xbox"]));
            party.with("crossplay", dice.below(5) > 0).with("league", 1 + dice.below(12))
        };
        let pool: Vec<_> = mixed_pool(10_000, PARTIES).into_iter().map(place).collect();
        let categories = json!([{"name": "new", "below": 8}, {"name": "expert", "min": 7}]);
        Round::new("buckets", &pool).params(json!({
            "agree": [{"attribute": "platform", "unless": "crossplay"}],
            "features": [{"attribute": "league", "party": "max", "categories": categories}],
        }))
    });
}

fn flexmatch(criterion: &mut Criterion) {
    for (name, rule_set, sizes) in [
        ("5v5", rule_sets::ranked(), &[10_000, 100_000][..]),
        ("5v5-premades", rule_sets::even_premades(), &[10_000, 100_000]),
        ("no-match", rule_sets::equal_sums(), &[100, 10_000, 100_000]),
    ] {
        for &players in sizes {
            case(criterion, "flexmatch", &format!("{name}/{players}"), || {
                Round::new("flexmatch", &rule_sets::pool(players)).params(rule_set.clone())
            });
        }
    }
}

fn hostile(criterion: &mut Criterion) {
    for tickets in [2_000, 100_000] {
        for &(pool_name, generator) in hostile::POOLS {
            let pool =
                LazyCell::new(|| Round::new("duel", &hostile::pool(generator, tickets)).input);
            for (name, function, parameters) in hostile::setups() {
                case(criterion, "hostile", &format!("{tickets}/{pool_name}/{name}"), || {
                    Round { input: pool.clone(), ..Round::new(function, []) }.params(parameters)
                });
            }
        }
    }
}

criterion_group!(benches, mixed, flexmatch, hostile);
criterion_main!(benches);
