//! What only the sandbox shows of `flexmatch`: its fuel. Its own crate tests its rules.

use matchwright_host::Limits;
use matchwright_stock_tests::{Round, module, rule_sets, solo};
use serde_json::json;

#[test]
fn the_example_seats_most_players_for_little_fuel() {
    for rule_set in [rule_sets::ranked(), rule_sets::even_premades()] {
        let outcome = Round::new("flexmatch", &rule_sets::pool(3000)).params(rule_set).run();
        assert!(outcome.players_seated() > 2500, "{}", outcome.players_seated());
        assert!(outcome.cost.fuel < 200_000_000, "{:?}", outcome.cost);
    }
}

#[test]
fn a_pool_in_which_nothing_can_match_stays_within_the_fuel() {
    // Ten tickets in three unlike teams of any size are the most that the exact search can get.
    let team = |name| json!({"name": name, "minPlayers": 0, "maxPlayers": 10});
    let never = json!({
        "ruleLanguageVersion": "1.0",
        "playerAttributes": [{"name": "rating", "type": "number"}],
        "teams": [team("a"), team("b"), team("c")],
        "rules": [{
            "name": "Never", "type": "distance", "minDistance": 1e6,
            "measurements": "sum(teams[a, b].players.attributes[rating])",
            "referenceValue": "sum(teams[b, c].players.attributes[rating])",
        }],
    });
    for tickets in [10, 2000] {
        let pool = Vec::from_iter((0..tickets).map(|it| solo(it, it)));
        let outcome = Round::new("flexmatch", &pool).params(never.clone()).ask_about_all().run();
        assert!(outcome.matches.is_empty() && outcome.waiting["0"].obstacle.contains("\"Never\""));
    }
}

#[test]
fn the_one_match_of_ten_tickets_in_three_unlike_teams_is_found_within_the_fuel() {
    let team = |name| json!({"name": name, "minPlayers": 1, "maxPlayers": 4});
    let equal = |name, [a, b]: [&str; 2]| {
        let sum = |team| format!("sum(teams[{team}].players.attributes[rating])");
        json!({"name": name, "type": "comparison", "operation": "=", "measurements": sum(a), "referenceValue": sum(b)})
    };
    let rule_set = json!({
        "ruleLanguageVersion": "1.0",
        "playerAttributes": [{"name": "rating", "type": "number"}],
        "teams": [team("a"), team("b"), team("c")],
        "rules": [equal("First", ["a", "b"]), equal("Second", ["b", "c"])],
    });
    // Powers of four make no other equal sums.
    let ratings = [4096, 16384, 65536, 1024, 256, 64, 16, 4, 20, 20];
    let pool = Vec::from_iter((0..).zip(ratings).map(|(id, rating)| solo(id, rating)));
    let outcome = Round::new("flexmatch", &pool).params(rule_set).run();
    let mut matched = Vec::from_iter(outcome.only().tickets());
    matched.sort();
    assert_eq!(matched, ["6", "7", "8", "9"]);
}

#[test]
fn young_tickets_are_matched_behind_old_ones_that_use_up_the_search() {
    let mut pool = rule_sets::pool(10_000);
    let twin = |id| solo(format!("twin{id}"), 0).with("skill", 9000).with("party", 1).ping("eu", 9);
    pool.extend((0..10).map(twin));
    let outcome = Round::new("flexmatch", &pool).params(rule_sets::equal_sums()).run();
    assert!(outcome.only().tickets().all(|id| id.starts_with("twin")));
}

#[test]
fn a_wrong_rule_set_is_refused_before_it_is_used() {
    let mut rule_set = rule_sets::ranked();
    rule_set["rules"][2]["maxLatncy"] = json!(80);
    let checked = module("flexmatch").check_parameters(&rule_set.to_string(), &Limits::default());
    let message = checked.unwrap_err().to_string();
    assert!(message.contains(r#"rules[2].maxLatncy (the rule "FastConnection")"#), "{message}");
    assert!(message.contains(r#"did you mean "maxLatency"?"#), "{message}");
}
