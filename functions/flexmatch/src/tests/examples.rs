//! Small cases with one right answer.

use matchwright_sdk::{
    serde_json::{Value, json},
    testing::{Player, Round, Ticket},
};

use super::{band, expansion, latency, lineups, play, rule_set, run, skilled, with};

fn plain(ids: &str) -> impl Iterator<Item = Ticket> {
    ids.split(' ').map(Ticket::new)
}

fn party(id: &str, size: usize) -> Ticket {
    (0..size).fold(Ticket::new(id), |ticket, it| ticket.player(Player::new(format!("{id}{it}"))))
}

#[test]
fn each_function_gives_its_value() {
    let pool = || {
        [("a", 1, ["x", "y"].as_slice()), ("b", 3, &["y"]), ("c", 8, &["y", "z", "z"])].map(
            |(id, skill, items)| {
                skilled(id, skill).text_list("items", items).number("level", skill / 8)
            },
        )
    };
    for (expression, value) in [
        ("max(avg(teams[*].players.attributes[skill]))", 8.0),
        ("min(avg(teams[*].players.attributes[skill]))", 2.0),
        ("avg(flatten(teams[t0,t1].players.attributes[skill]))", 4.0),
        ("median(flatten(teams[*].players.attributes[skill]))", 3.0),
        ("median(teams[t0].players.attributes[skill])", 2.0),
        ("stddev(teams[t0].players.attributes[skill])", 1.0),
        ("count(avg(teams[*].players.attributes[skill]))", 2.0),
        ("count(sum(teams[*].players.attributes[skill]))", 3.0),
        ("min(count(teams[*].players))", 0.0),
        ("count(flatten(flatten(teams[*].players.attributes[items])))", 5.0),
        ("sum(count(set_intersection(teams[*].players.attributes[items])))", 3.0),
        (
            " count ( set_intersection(flatten( team [ * ] . players . attributes [ items ] ) ) ) ",
            1.0,
        ),
    ] {
        let matches = |value: f64| {
            let rules = json!([
                {"name": "Side", "type": "comparison", "measurements": "teams[t1].players.attributes[level]", "operation": "=", "referenceValue": 1},
                {"name": "Value", "type": "comparison", "measurements": expression, "operation": "=", "referenceValue": value},
            ]);
            lineups(&run(&rule_set(&[(2, 2), (1, 1), (0, 1)], rules), pool()))
        };
        assert_eq!(matches(value), ["a b v c v "], "{expression}");
        assert!(matches(value + 0.001).is_empty(), "{expression}");
    }
}

#[test]
fn the_one_valid_split_of_ten_tickets_into_three_teams_is_found() {
    let sum = |(team, value): (&str, u32)| {
        let measured = format!("sum(teams[{team}].players.attributes[skill])");
        json!({"name": team, "type": "comparison", "measurements": measured, "operation": "=", "referenceValue": value})
    };
    let rules = [("t0", 0b10_0100_0010), ("t1", 0b01_0001_1100), ("t2", 0b00_1000_0001)].map(sum);
    let pool = (0..10).map(|it| skilled(&it.to_string(), 1 << it));
    let outcome = run(&rule_set(&[(3, 3), (3, 4), (2, 3)], json!(rules)), pool);
    assert_eq!(lineups(&outcome), ["1 6 9 v 2 3 4 8 v 0 7"]);
}

#[test]
fn teams_fill_in_order_and_the_match_names_them_and_their_empty_places() {
    let teams = json!([
        {"name": "wing", "minPlayers": 5, "maxPlayers": 10, "quantity": 2},
        {"name": "scouts", "minPlayers": 2, "maxPlayers": 3},
    ]);
    let set = with(rule_set(&[], json!([])), "teams", teams);
    for (players, sizes) in [(12, [5, 5, 2]), (20, [9, 9, 2]), (23, [10, 10, 3])] {
        let outcome = run(&set, (0..players).map(|it| Ticket::new(it.to_string())));
        let [made] = &outcome.proposals[..] else { panic!("{outcome:?}") };
        assert_eq!(Vec::from_iter(made.teams.iter().map(Vec::len)), sizes);
        assert_eq!(made.properties["team_names"], json!(["wing_1", "wing_2", "scouts"]));
        assert_eq!(made.empty_places.values().sum::<usize>(), 23 - players);
    }
    let pool = plain("a b").chain([party("duo", 2)]);
    assert_eq!(lineups(&run(&rule_set(&[(1, 3); 2], json!([])), pool)), ["duo v a b"]);
}

#[test]
fn balanced_evens_out_the_means() {
    let algorithm = json!({"strategy": "balanced", "balancedAttribute": "skill"});
    let set = with(rule_set(&[(1, 30); 3], json!([])), "algorithm", algorithm);
    let outcome = run(&set, (0..90).map(|it| skilled(&it.to_string(), it % 3 * 100 + it)));
    assert!(outcome.proposals[0].explanation["team_gap"] < 0.1, "{outcome:?}");
}

#[test]
fn a_fresh_ticket_can_hold_back_an_expansion() {
    let steps = json!([expansion("teams[t0].minPlayers", &[(40, json!(1))])]);
    let set = with(rule_set(&[(3, 3)], json!([])), "expansions", steps);
    let pool = || [Ticket::new("old").waited(45), Ticket::new("new").waited(35)];
    assert_eq!(lineups(&run(&set, pool())), ["old"]);
    let by_oldest = with(set, "algorithm", json!({"expansionAgeSelection": "oldest"}));
    assert_eq!(lineups(&run(&by_oldest, pool())), ["old new"]);
}

#[test]
fn of_two_steps_with_one_wait_the_later_wins_and_references_expand_too() {
    let rule = json!({"name": "Mode", "type": "comparison", "measurements": "teams[t0].players.attributes[mode]", "operation": "=", "referenceValue": "x"});
    let steps =
        [json!("y"), json!(7)].map(|it| expansion("rules[Mode].referenceValue", &[(5, it)]));
    let set = with(rule_set(&[(1, 1)], json!([rule])), "expansions", json!(steps));
    let pool =
        |wait: f64| ["x", "y", "7"].map(|mode| Ticket::new(mode).text("mode", mode).waited(wait));
    assert_eq!(lineups(&run(&set, pool(4.9))), ["x"]);
    assert_eq!(lineups(&run(&set, pool(5.0))), ["7"]);
}

#[test]
fn sorts_choose_among_the_candidates() {
    let pool = || {
        [
            skilled("a", 50).number_map("votes", &[("dust", 9.0), ("ice", 1.0), ("arena", 9.0)]),
            skilled("b", 10).text("mode", "m"),
            skilled("c", 90).text("mode", "z").number_map("votes", &[("arena", 2.0), ("ice", 5.0)]),
            skilled("d", 55).text("mode", "Z").number_map("votes", &[("arena", 7.0), ("ice", 8.0)]),
            skilled("e", 45)
                .text("mode", "m")
                .number_map("votes", &[("arena", 7.0), ("dust", 9.0)]),
        ]
    };
    let sort = |kind: &str, attribute: &str, direction: &str, key: Value| json!({"name": attribute, "type": kind, "sortAttribute": attribute, "sortDirection": direction, "mapKey": key});
    let lowest_skill = sort("absoluteSort", "skill", "ascending", Value::Null);
    let favourite = sort("absoluteSort", "votes", "descending", json!("maxValue"));
    for (sorts, partner) in [
        (vec![lowest_skill.clone()], "b"),
        (vec![sort("absoluteSort", "skill", "descending", Value::Null)], "c"),
        (vec![sort("distanceSort", "skill", "ascending", Value::Null)], "d"),
        (vec![sort("absoluteSort", "mode", "ascending", Value::Null)], "d"),
        (vec![sort("absoluteSort", "votes", "ascending", json!("minValue"))], "c"),
        (vec![sort("distanceSort", "votes", "descending", json!("maxValue"))], "c"),
        (vec![favourite.clone()], "d"),
        (vec![favourite, lowest_skill], "e"),
    ] {
        let first = lineups(&run(&rule_set(&[(1, 1); 2], json!(sorts)), pool())).remove(0);
        assert_eq!(first, format!("a v {partner}"), "{sorts:?}");
    }
}

fn placed(id: &str, eu: u32, us: u32) -> Ticket {
    Ticket::new(id).ping("eu", eu).ping("us", us)
}

#[test]
fn a_match_lists_its_available_regions_and_needs_none_without_a_latency_rule() {
    let regions = |rules: Value, round: Round| {
        let round = round.tickets([placed("a", 30, 20), placed("b", 40, 45)]);
        play(&rule_set(&[(2, 2)], rules), round).proposals.pop().map(|it| it.regions.join(" "))
    };
    assert_eq!(regions(json!([latency(45)]), Round::new()).unwrap(), "eu us");
    assert_eq!(regions(json!([latency(40)]), Round::new()).unwrap(), "eu");
    assert_eq!(regions(json!([latency(40)]), Round::new().unavailable_region("eu")), None);
    assert_eq!(
        regions(json!([]), Round::new().ticket(Ticket::new("c").ping("asia", 5))).unwrap(),
        ""
    );
}

#[test]
fn fastest_region_keeps_players_at_home_while_it_can() {
    let set = |batching: &str| {
        let algorithm = json!({"strategy": "balanced", "balancedAttribute": "skill", "batchingPreference": batching});
        with(rule_set(&[(2, 2)], json!([latency(100)])), "algorithm", algorithm)
    };
    for tickets in [6, 30] {
        let pool = || (0..tickets).map(|it| placed(&it.to_string(), 20 + it % 2 * 50, 60));
        assert_eq!(lineups(&run(&set("largestPopulation"), pool()))[..2], ["0 1", "2 3"]);
        let fastest = lineups(&run(&set("fastestRegion"), pool()));
        assert_eq!((&*fastest[0], &*fastest[1], fastest.len() as u32), ("0 2", "1 3", tickets / 2));
    }
}

#[test]
fn a_ticket_that_can_never_match_is_given_up_with_the_reason() {
    let mut set = rule_set(&[(1, 2)], json!([band(5)]));
    set["playerAttributes"][1]["default"] = Value::Null;
    let fit = |id| Ticket::new(id).number("level", 1);
    let pool = [
        Ticket::new("missing"),
        fit("text").text("skill", "high"),
        fit("nan").number("skill", f64::NAN),
        fit("map").number_map("votes", &[("ice", f64::INFINITY)]),
        party("trio", 3).number("level", 1),
        party("duo", 2).number("level", 1).text("items", "one"),
    ];
    let outcome = run(&set, pool);
    assert_eq!(lineups(&outcome), ["duo"]);
    let reasons = Vec::from_iter(outcome.given_up.iter().map(|(id, why)| format!("{id}: {why}")));
    assert_eq!(
        reasons,
        [
            r#"map: the attribute "votes" must map texts to finite numbers"#,
            r#"missing: each player needs the attribute "level", a number"#,
            r#"nan: the attribute "skill" must be a finite number"#,
            r#"text: the attribute "skill" must be a finite number"#,
            "trio: a party of 3 fits no team; the largest takes 2",
        ]
    );
}

#[test]
fn a_match_stays_within_one_pool() {
    let pool = [("a", "x"), ("b", "y"), ("c", "x"), ("d", "y")]
        .map(|(id, pool)| Ticket::new(id).pool(pool).pool("z"));
    assert_eq!(lineups(&run(&rule_set(&[(2, 3)], json!([])), pool)), ["a c", "b d"]);
}
