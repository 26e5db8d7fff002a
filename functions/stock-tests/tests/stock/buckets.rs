use matchwright_stock_tests::{Outcome, Party, Round, party, solo};
use serde_json::{Value, json};

use crate::{all, later, run, solos};

fn plain(prefix: &str, count: usize) -> Vec<Party> {
    all(solos(prefix, count, 0), Party::unrated)
}

fn squad(id: impl ToString, size: usize) -> Party {
    party(id, &vec![0; size]).unrated()
}

/// Whether two tickets get into a match that needs both.
fn meet(feature: &Value, a: Party, b: Party) -> bool {
    let parameters = json!({"teams": 1, "team_size": a.size() + b.size(), "features": [feature]});
    !run("buckets", parameters, &[a, b]).matches.is_empty()
}

fn leagues(party: &str) -> Value {
    json!({"attribute": "league", "party": party, "categories": [
        {"name": "new", "min": 1, "below": 8},
        {"name": "expert", "min": 7},
        {"name": "expert", "min": 5, "after": "60s"},
    ]})
}

fn league(id: &str, leagues: &[i32]) -> Party {
    squad(id, leagues.len()).each("league", leagues.iter().copied())
}

#[test]
fn tickets_without_attributes_fill_two_teams_of_six_oldest_first() {
    let pool: Vec<_> =
        plain("t", 13).into_iter().zip(0..).map(|(t, wait)| t.waited(wait)).collect();
    let outcome = run("buckets", json!({}), &pool);
    assert_eq!(outcome.only().head_count(), [(6, 0), (6, 0)]);
    assert_eq!(outcome.waiting["t0"].obstacle, "1 of 12 players are in reach");
    assert_eq!(outcome.waiting["t0"].clears_in_seconds, Some(180.0));
}

#[test]
fn bots_come_at_three_minutes_and_the_players_are_spread_over_the_teams() {
    let pool = [vec![squad("old", 2).waited(1)], plain("t", 3)].concat();
    assert!(run("buckets", json!({}), &later(&pool, 178.9)).matches.is_empty());
    let outcome = run("buckets", json!({}), &later(&pool, 179));
    assert_eq!(outcome.only().head_count(), [(3, 3), (2, 4)]);
    assert_eq!(outcome.only().explain["bots"], 7.0);
}

#[test]
fn ranges_are_half_open_and_may_overlap() {
    let meets = |a, b| meet(&leagues("leader"), league("a", &[a]), league("b", &[b]));
    assert!(meets(1, 7) && meets(7, 30) && !meets(6, 8));
    let outcome = run(
        "buckets",
        json!({"teams": 1, "team_size": 1, "features": [leagues("max")]}),
        &[league("a", &[9]), league("b", &[0]), squad("c", 1)],
    );
    assert_eq!(outcome.only().notes, ["league: expert"]);
    assert_eq!(
        [&outcome.given_up["b"], &outcome.given_up["c"]],
        [r#"its "league" is in no category"#; 2]
    );
}

#[test]
fn a_category_widens_for_those_who_have_waited() {
    let meets = |wait| meet(&leagues("leader"), league("a", &[5]).waited(wait), league("b", &[9]));
    assert!(!meets(59) && meets(60));
}

#[test]
fn each_feature_chooses_whose_value_places_a_party() {
    for (party, with_new, with_expert) in [
        ("leader", true, true),
        ("min", true, false),
        ("max", false, true),
        ("mean", false, true),
        ("all", false, false),
    ] {
        let meets = |other| meet(&leagues(party), league("a", &[7, 2, 20]), league("b", &[other]));
        assert_eq!((meets(1), meets(30)), (with_new, with_expert), "{party}");
    }
}

#[test]
fn sets_hold_texts_and_a_long_wait_adds_regions() {
    let regions = json!({"attribute": "region", "categories": [
        {"name": "europe", "values": ["de", "fr"]},
        {"name": "america", "values": ["us"]},
        {"name": "world", "after": "2m"},
    ]});
    let from = |id, region: &str, wait| squad(id, 1).with("region", region).waited(wait);
    assert!(meet(&regions, from("a", "de", 0), from("b", "fr", 0)));
    assert!(!meet(&regions, from("a", "de", 120), from("b", "us", 119)));
    assert!(meet(&regions, from("a", "de", 120), from("b", "us", 120)));
    let early = run("buckets", json!({"features": [regions]}), &[from("a", "jp", 0)]);
    assert_eq!(early.waiting["a"].obstacle, r#"no category holds its "region" yet"#);
}

#[test]
fn a_match_needs_a_shared_category_of_every_feature() {
    let regions = json!({
        "attribute": "region",
        "categories": [{"name": "eu", "values": ["eu"]}, {"name": "us", "values": ["us"]}],
    });
    let ticket = |id, level, region: &str| league(id, &[level]).with("region", region);
    let pool =
        [ticket("a", 1, "eu"), ticket("b", 9, "eu"), ticket("c", 1, "us"), ticket("d", 7, "eu")];
    let outcome =
        run("buckets", json!({"team_size": 1, "features": [leagues("max"), regions]}), &pool);
    assert_eq!(
        (outcome.lineups(), &outcome.only().notes),
        (vec!["a v d".into()], &vec!["league: new".into(), "region: eu".into()])
    );
}

#[test]
fn the_leaders_pings_can_stand_for_a_squad() {
    let mut far_friend = squad("a", 2).ping("eu", 20);
    far_friend.players[1].pings.insert("eu".into(), 200.0);
    let pool = [far_friend, squad("b", 2).ping("eu", 20)];
    assert!(run("buckets", json!({"team_size": 2}), &pool).matches.is_empty());
    assert_eq!(
        run("buckets", json!({"team_size": 2, "ping": {"leader_only": true}}), &pool)
            .only()
            .regions,
        ["eu"]
    );
}

#[test]
fn solos_are_held_back_for_duos_in_ten_teams_of_three() {
    let duos = (0..10).map(|n| squad(format!("duo{n}"), 2)).collect();
    let pool = [later(&plain("solo", 30), 9), duos].concat();
    let outcome = run("buckets", json!({"teams": 10, "team_size": 3}), &pool);
    assert_eq!(outcome.only().tickets().filter(|id| id.starts_with("duo")).count(), 10);
}

#[test]
fn a_solo_who_has_waited_is_not_passed_over_for_squads() {
    let squads = (0..6).map(|n| squad(n, if n == 5 { 5 } else { 6 })).collect();
    let outcome = run("buckets", json!({}), &[vec![squad("solo", 1).waited(9)], squads].concat());
    assert!(outcome.matches[0].tickets().any(|id| id == "solo"));
}

#[test]
fn squads_face_squads() {
    for size in [3, 4, 6] {
        let squads = |wait| vec![squad(format!("squad{wait}"), size).waited(wait)];
        let pool = [squads(9), later(&plain("t", 24 - 2 * size), 5), squads(1)].concat();
        let outcome = run("buckets", json!({}), &pool);
        assert_eq!(
            outcome.matches.iter().map(|m| m.explain["premade_gap"]).collect::<Vec<_>>(),
            [0.0; 2]
        );
    }
}

#[test]
fn a_bucket_is_sorted_by_the_chosen_attribute() {
    let pool = [("a", 1, 900), ("b", 9, 900), ("c", 2, 2000), ("d", 8, 2000)]
        .map(|(id, league, rating)| solo(id, rating).with("league", league));
    assert_eq!(run("buckets", json!({"team_size": 1}), &pool).lineups(), ["a v b", "c v d"]);
    assert_eq!(
        run("buckets", json!({"team_size": 1, "sort_by": {"attribute": "league"}}), &pool)
            .lineups(),
        ["a v c", "b v d"]
    );
}

#[test]
fn swaps_even_out_the_win_rate_and_no_games_count_as_average() {
    let records = [("a", 9, 9), ("b", 8, 10), ("c", 0, 0), ("d", 0, 4), ("e", 2, 10), ("f", 5, 10)];
    let pool =
        records.map(|(id, wins, games)| squad(id, 1).with("wins", wins).with("games", games));
    let outcome = run(
        "buckets",
        json!({"team_size": 3, "balance": {"attribute": "wins", "per": "games"}}),
        &pool,
    );
    assert!(outcome.only().explain["team_gap"] < 1e-9, "{outcome:?}");
}

#[test]
fn teams_shrink_with_waiting_and_stay_equal() {
    let parameters = json!({
        "teams": 3,
        "team_size": 4,
        "shrink": [{"after": 30, "team_size": 3}, {"after": 60, "teams": 2}],
    });
    let shape = |players, wait| {
        let outcome = run("buckets", parameters.clone(), &later(&plain("t", players), wait));
        outcome.matches.iter().flat_map(|m| m.head_count()).map(|team| team.0).collect::<Vec<_>>()
    };
    assert!(shape(11, 29).is_empty() && shape(8, 59).is_empty() && shape(5, 60).is_empty());
    assert_eq!((shape(11, 30), shape(8, 60), shape(7, 60)), (vec![3; 3], vec![4; 2], vec![3; 2]));
}

fn join(parameters: Value, fields: Value, pool: &[Party]) -> Outcome {
    Round::new("buckets", pool).params(parameters).backfill("game", fields).run()
}

#[test]
fn the_oldest_that_fit_join_a_running_match() {
    let pool = [
        squad("four", 4).waited(9),
        squad("two", 2).waited(8),
        squad("one", 1).waited(7),
        squad("three", 3),
    ];
    let open = json!({"open.0": 1, "open.1": 3, "map": "dust"});
    let outcome = join(json!({}), open.clone(), &pool);
    assert_eq!(outcome.only().teams, [["one"], ["two"]]);
    let backfill = &outcome.only().proposal.backfill().unwrap().message;
    let fields = backfill.search_fields.as_ref().unwrap();
    assert_eq!((fields.double_args["open.0"], fields.double_args["open.1"]), (0.0, 1.0));
    assert_eq!((backfill.id.as_str(), fields.string_args["map"].as_str()), ("game", "dust"));
    assert!(join(json!({"join_backfills": false}), open, &pool).matches.is_empty());
}

#[test]
fn joiners_must_suit_the_running_match() {
    let parameters = json!({
        "features": [leagues("max")],
        "agree": [{"attribute": "platform", "unless": "crossplay"}],
    });
    let suited = |id| league(id, &[9]).with("platform", "xbox").ping("eu", 20);
    let pool = [
        suited("new").with("league", 2),
        suited("far").ping("eu", 140).ping("us", 20),
        suited("insists").with("crossplay", false),
        suited("joins"),
        suited("blocks").with("blocked", ["joins"]),
    ];
    let outcome = join(
        parameters.clone(),
        json!({"open.0": 5, "league": 12, "region": "eu", "platform": "xbox"}),
        &pool,
    );
    assert_eq!(
        (outcome.only().lineup().as_str(), &outcome.only().regions),
        (" v joins", &vec!["eu".into()])
    );
    let closed = json!({"open.0": 1, "platform": "xbox", "crossplay": 0});
    assert_eq!(join(parameters, closed, &pool[2..]).lineups(), [" v insists"]);
}

#[test]
fn a_backfill_with_impossible_numbers_takes_at_most_a_team() {
    let outcome = join(json!({}), json!({"open.0": 1e300, "open.1": -4}), &plain("t", 9));
    assert_eq!(outcome.only().head_count(), [(6, 0), (0, 0)]);
}

#[test]
fn matches_with_bots_that_do_not_fit_one_run_wait_for_the_next() {
    let apart = all(plain("t", 60), |ticket| ticket.clone().ping(&ticket.id, 20).waited(180));
    let outcome = run("buckets", json!({"teams": 10, "team_size": 100}), &apart);
    assert_eq!((outcome.matches.len(), outcome.given_up.len()), (50, 0));
    assert_eq!(outcome.waiting["t59"].clears_in_seconds, Some(0.0));
}

#[test]
fn a_measure_that_nobody_has_is_logged() {
    let parameters = json!({"balance": {"attribute": "rating", "per": "gmes"}});
    let logs = run("buckets", parameters, &[solo("a", 1500)]).logs;
    assert_eq!(logs, [r#"balance: no ticket has the attribute "gmes""#]);
}

#[test]
fn a_wait_ends_when_a_smaller_match_of_those_in_reach_will_do() {
    let steps = json!([{"after": "90s", "team_size": 2}, {"after": "30s", "team_size": 3}]);
    let clears_in = |pool: &[Party]| {
        let outcome = run("buckets", json!({"team_size": 4, "shrink": steps}), &later(pool, 10));
        Vec::from_iter(outcome.waiting.values().map(|report| report.clears_in_seconds.unwrap()))
    };
    assert_eq!(clears_in(&plain("t", 6)), [20.0; 6]);
    assert_eq!(clears_in(&plain("t", 4)), [80.0; 4]);
    assert_eq!(clears_in(&[plain("t", 3), vec![squad("old", 1).waited(5)]].concat()), [75.0; 4]);
    // These wait for bots.
    assert_eq!(clears_in(&plain("t", 3)), [170.0; 3]);
    assert_eq!(clears_in(&[squad("three", 3), squad("one", 1)]), [170.0; 2]);
}
