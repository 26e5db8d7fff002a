use matchwright_stock_tests::{
    Party, Round, party,
    pools::{Dice, SOLOS},
    solo,
};
use serde_json::json;

use crate::{assert_near, later, run};

const EUROPE: [u32; 4] = [20, 90, 160, 250];
const AMERICA: [u32; 4] = [95, 25, 80, 200];

/// The queue of the worked example, as it is at `now`.
fn example(now: u32) -> Vec<Party> {
    let arrivals = [
        ("1", 1500, EUROPE, 0),
        ("2", 1700, EUROPE, 0),
        ("3", 1540, AMERICA, 1),
        ("4", 1950, EUROPE, 20),
    ];
    let ticket = |(id, rating, pings, joined): (&str, u32, [u32; 4], u32)| {
        let ticket = solo(id, rating).with("rd", 50).waited(now.checked_sub(joined)?);
        Some(
            pings
                .iter()
                .zip(0..)
                .fold(ticket, |t, (&rtt, region)| t.ping(&format!("r{region}"), rtt)),
        )
    };
    arrivals.into_iter().filter_map(ticket).collect()
}

#[test]
fn the_worked_example() {
    assert!(run("duel", json!({}), &example(1)).matches.is_empty());

    let at_8 = run("duel", json!({}), &example(8));
    assert_eq!(at_8.only().lineup(), "1 v 3");
    assert_eq!(at_8.only().regions, ["r1", "r0"]);
    assert_eq!((at_8.only().explain["rating_gap"], at_8.only().explain["rtt_ms"]), (40.0, 90.0));

    let rest =
        |now| example(now).into_iter().filter(|t| t.id == "2" || t.id == "4").collect::<Vec<_>>();
    let at_20 = run("duel", json!({}), &rest(20));
    assert!(at_20.matches.is_empty());
    let waiting = &at_20.waiting["4"];
    assert_eq!(waiting.windows, [("rating".into(), 75.0), ("rtt_ms".into(), 60.0)]);
    assert_eq!(waiting.obstacle, "the nearest opponent is 250 points away; windows allow 75");
    assert_eq!(waiting.clears_in_seconds, Some(18.0));

    assert!(run("duel", json!({}), &rest(37)).matches.is_empty());
    assert_eq!(run("duel", json!({}), &rest(38)).only().explain["rating_window"], 255.0);
}

#[test]
fn with_a_tick_each_second_the_example_first_pairs_at_six() {
    let first = (0..10).find(|&now| !run("duel", json!({}), &example(now)).matches.is_empty());
    assert_eq!(first, Some(6));
}

#[test]
fn windows_widen_by_whole_seconds_up_to_their_cap() {
    for (wait, window, rtt_ms) in
        [(-5.0, 50.0, 60.0), (0.999, 50.0, 60.0), (3.0, 80.0, 75.0), (1e6, 400.0, 150.0)]
    {
        let outcome = run("duel", json!({}), &[solo("a", 1500).waited(wait)]);
        assert_eq!(
            outcome.waiting["a"].windows,
            [("rating".into(), window), ("rtt_ms".into(), rtt_ms)]
        );
    }
}

#[test]
fn the_oldest_takes_the_smallest_gap_and_then_the_older_opponent() {
    let pool =
        |near| [solo("a", 1500).waited(9), solo("b", 1480).waited(8), solo("c", near).waited(7)];
    assert_eq!(run("duel", json!({}), &pool(1519)).lineups(), ["a v c"]);
    assert_eq!(run("duel", json!({}), &pool(1520)).lineups(), ["a v b"]);
    assert_eq!(run("duel", json!({}), &pool(1480)).lineups(), ["a v b"]);
}

#[test]
fn only_the_nearest_are_considered() {
    let pool = [
        solo("a", 1500).with("blocked", ["b"]).waited(1),
        solo("b", 1501).with("blocked", ["c"]),
        solo("c", 1502),
    ];
    assert_eq!(run("duel", json!({"nearest": 2}), &pool).lineups(), ["a v c"]);
    assert!(run("duel", json!({"nearest": 1}), &pool).matches.is_empty());
}

#[test]
fn a_recent_opponent_is_passed_over_but_is_better_than_nobody() {
    let pool = [solo("a", 1500).waited(9), solo("b", 1500).waited(8), solo("c", 1560).waited(7)];
    for strategy in ["greedy", "optimal"] {
        let rematch = |pool: &[Party]| {
            let mut round = Round::new("duel", pool).params(json!({"strategy": strategy}));
            round.input.recent_opponents.insert("b".into(), vec!["a".into()]);
            round.run()
        };
        assert_eq!(rematch(&pool).lineups(), ["a v c"]);
        assert_eq!(rematch(&pool[..2]).only().explain["rematch_penalty"], 100.0);
    }
}

#[test]
fn the_quick_preset_has_its_window_and_pair_cost() {
    for (wait, window) in [(-1.0, 100.0), (0.5, 125.0), (14.0, 800.0), (99.0, 800.0)] {
        let outcome = run(
            "duel",
            json!({"preset": "quick"}),
            &[solo("a", 1500).with("rd", 300).waited(wait)],
        );
        assert_eq!(outcome.waiting["a"].windows[0].1, window);
    }
    let uneven = json!({"preset": "quick", "max_party_size": 2, "max_size_gap": 1});
    let (one, two) = (solo("one", 1500).ping("eu", 40), party("two", &[1640, 1640]).ping("eu", 55));
    for pool in [[one.clone(), two.clone()], [two, one]] {
        assert_near(run("duel", uneven.clone(), &later(&pool, 1)).only().explain["cost"], 0.975);
        // The stricter window, 100, applies.
        assert!(
            run("duel", uneven.clone(), &[pool[0].clone().waited(9), pool[1].clone()])
                .matches
                .is_empty()
        );
    }
}

#[test]
fn the_quick_preset_neither_favours_two_bad_pings_nor_sets_one_against_two() {
    let far = [solo("a", 1500).ping("eu", 300), solo("b", 1500).ping("eu", 300)];
    assert!(run("duel", json!({"preset": "quick"}), &later(&far, 99)).matches.is_empty());
    let pool = [solo("a", 1500), party("b", &[1500, 1500]), party("c", &[1550, 1550])];
    assert_eq!(
        run("duel", json!({"preset": "quick", "max_party_size": 2}), &pool).lineups(),
        ["b v c"]
    );
}

#[test]
fn a_ping_cost_prefers_the_nearer_opponent() {
    let pool = [
        solo("a", 1500).ping("eu", 20).waited(1),
        solo("b", 1500).ping("eu", 60),
        solo("c", 1510).ping("eu", 20),
    ];
    assert_eq!(run("duel", json!({}), &pool).lineups(), ["a v b"]);
    assert_eq!(run("duel", json!({"cost": {"ping": 1}}), &pool).lineups(), ["a v c"]);
}

#[test]
fn optimal_pairs_all_four_where_greedy_strands_two() {
    let pool = [solo("b", 1540), solo("c", 1560), solo("a", 1500), solo("d", 1600)];
    assert_eq!(run("duel", json!({}), &pool).lineups(), ["b v c"]);
    let best = run("duel", json!({"strategy": "optimal"}), &pool);
    assert_eq!(best.lineups(), ["a v b", "c v d"]);
    assert_eq!((best.matches[0].score, best.matches[0].notes.len()), (960.0, 0));
}

#[test]
fn optimal_leaves_out_the_shorter_wait_of_an_odd_pool() {
    let pool = [solo("old", 1530).waited(40), solo("mid", 1500).waited(1), solo("new", 1500)];
    assert_eq!(run("duel", json!({"strategy": "optimal"}), &pool).lineups(), ["mid v old"]);
    assert_eq!(
        run("duel", json!({"strategy": "optimal", "wait_weight": 0}), &pool).lineups(),
        ["mid v new"]
    );
}

#[test]
fn optimal_is_exact_for_two_thousand_and_says_so_when_it_slices() {
    let pool = Dice::new(5).pool(2000, SOLOS, 30.0);
    let whole = Round::new("duel", &pool).params(json!({"strategy": "optimal"}));
    let sliced = whole.clone().params(json!({"strategy": "optimal", "exact_up_to": 1999})).run();
    let (greedy, whole) = (whole.clone().params(json!({})).run(), whole.run());
    assert!(whole.matches.iter().all(|found| found.notes.is_empty()));
    for found in &sliced.matches {
        assert_eq!(found.notes, ["not exact: 2000 tickets were paired in rating slices of 128"]);
    }
    let [greedy, sliced, whole] =
        [greedy, sliced, whole].map(|o| o.matches.iter().map(|m| m.score).sum::<f64>());
    assert!(greedy < sliced && sliced < whole, "{greedy} {sliced} {whole}");
}

#[test]
fn optimal_is_exact_for_two_thousand_of_one_rating_or_with_pings_that_follow_no_map() {
    let mut dice = Dice::new(6);
    let (mut newcomers, mut scattered) =
        (dice.pool(2001, SOLOS, 60.0), dice.pool(2001, SOLOS, 60.0));
    newcomers.iter_mut().for_each(|ticket| ticket.players[0].rating = Some(1500.0));
    for ticket in &mut scattered {
        ticket.players[0].pings =
            (0..6).map(|r| (format!("r{r}"), dice.between(10.0, 200.0))).collect();
    }
    for pool in [newcomers, scattered] {
        let outcome = Round::new("duel", &pool).params(json!({"strategy": "optimal"})).run();
        println!("{:?}", outcome.cost);
        assert!(outcome.matches.len() > 980 && outcome.matches[0].notes.is_empty());
    }
}

#[test]
fn the_quick_preset_passes_over_an_opponent_who_is_worse_in_rating_and_ping() {
    let at = |id, rating, rtt_ms| solo(id, rating).ping("eu", rtt_ms).waited(30);
    let quick = |pool: &[Party]| run("duel", json!({"preset": "quick"}), pool).lineups();
    let (e, f) = (at("e", 1500, 100), at("f", 1500, 20));
    assert_eq!(quick(&[e.clone(), at("g", 1530, 145), f.clone()]), ["e v f"]);
    assert_eq!(quick(&[e.clone(), at("g", 1500, 145), f.clone()]), ["e v f"]);
    // Like pings still count where they make nobody's worse.
    assert_eq!(quick(&[e, at("g", 1530, 100), f]), ["e v g"]);
}

#[test]
fn a_ticket_can_list_its_recent_opponents() {
    for (strategy, recent) in [("greedy", json!(["x", "a"])), ("optimal", json!("a"))] {
        let pool = [
            solo("a", 1500).waited(9),
            solo("b", 1500).with("played", recent).waited(8),
            solo("c", 1560).waited(7),
        ];
        let parameters = json!({"strategy": strategy, "recent_attribute": "played"});
        assert!(run("duel", parameters.clone(), &pool).only().lineup().ends_with(" v c"));
        assert_eq!(run("duel", parameters, &pool[..2]).only().explain["rematch_penalty"], 100.0);
        assert_eq!(run("duel", json!({"strategy": strategy}), &pool).lineups(), ["a v b"]);
    }
}
