use matchwright_sdk::{
    serde_json::{Value, json},
    testing::{Round, Ticket, WaitingReport},
};

use super::{band, expansion, latency, play, rule_set, skilled, with};

/// Why the ticket `me` waits.
fn report(rule_set: &Value, tickets: impl IntoIterator<Item = Ticket>) -> WaitingReport {
    play(rule_set, Round::new().tickets(tickets).ask_about("me")).waiting.remove("me").unwrap()
}

fn expanding(sizes: &[(usize, usize)], rules: Value, target: &str, steps: &[(u32, u32)]) -> Value {
    let steps = Vec::from_iter(steps.iter().map(|&(wait, value)| (wait, json!(value))));
    with(rule_set(sizes, rules), "expansions", json!([expansion(target, &steps)]))
}

#[test]
fn it_names_the_first_step_that_is_enough_and_counts_from_the_newest_partner() {
    let steps = [(10, 50), (30, 200), (60, 400)];
    let set =
        expanding(&[(1, 1); 2], json!([latency(99), band(10)]), "rules[Band].maxDistance", &steps);
    for strangers in [0, 20] {
        let others = (0..strangers).map(|it| skilled(&it.to_string(), 5000 + 1000 * it));
        let pool =
            [skilled("me", 0).waited(12), skilled("you", 150).waited(4)].into_iter().chain(others);
        let report = report(&set, pool.map(|ticket| ticket.ping("eu", 20)));
        assert_eq!(
            report.obstacle,
            r#"the rule "Band" blocks its nearest match; at 30 s an expansion sets rules[Band].maxDistance to 200"#
        );
        assert_eq!(report.clears_in_seconds, Some(26.0));
        assert_eq!((report.windows["Band"], report.max_windows["Band"]), (50.0, 400.0));
    }
}

#[test]
fn it_says_when_no_expansion_will_do() {
    let set = expanding(&[(2, 2); 2], json!([band(10)]), "rules[Band].maxDistance", &[(10, 50)]);
    for (wait, outlook) in
        [(0, "maxDistance to 50, but it needs other"), (10, "no expansion will help")]
    {
        for others in [3, 30] {
            let pool = (1..=others).map(|it| skilled(&it.to_string(), 100 * it));
            let report = report(&set, pool.chain([skilled("me", 0)]).map(|it| it.waited(wait)));
            assert!(report.obstacle.starts_with(r#"the rule "Band" blocks"#), "{report:?}");
            assert!(
                report.obstacle.contains(outlook) && report.clears_in_seconds.is_none(),
                "{report:?}"
            );
        }
    }
}

#[test]
fn it_names_a_team_size() {
    let set = expanding(&[(3, 4)], json!([]), "teams[t0].minPlayers", &[(20, 2)]);
    let alone = report(&set, [Ticket::new("me").waited(5)]);
    assert!(alone.obstacle.starts_with(
        r#"too few players wait for the team "t0" (minPlayers 3, maxPlayers 4): 1 of 3"#
    ));
    let pair = report(&set, ["me", "you"].map(|id| Ticket::new(id).waited(5)));
    assert!(
        pair.obstacle.ends_with("at 20 s an expansion sets teams[t0].minPlayers to 2"),
        "{pair:?}"
    );
    assert_eq!((alone.clears_in_seconds, pair.clears_in_seconds), (None, Some(15.0)));
}

#[test]
fn it_tells_what_a_ticket_lacks_by_itself() {
    let set = expanding(
        &[(1, 1); 2],
        json!([latency(50)]),
        "rules[Ping].maxLatency",
        &[(10, 80), (20, 150)],
    );
    let slow = report(&set, [Ticket::new("me").ping("eu", 120).waited(3)]);
    assert!(slow.obstacle.starts_with(r#"its pings fail the rule "Ping""#), "{slow:?}");
    assert_eq!(slow.clears_in_seconds, Some(17.0));
    assert_eq!(
        report(&set, [Ticket::new("me")]).obstacle,
        r#"the rule "Ping" needs pings from each of its players"#
    );
}

#[test]
fn it_names_a_missing_role_and_a_compound() {
    let tank = json!({
        "name": "Tank", "type": "collection", "operation": "contains", "referenceValue": "tank",
        "measurements": "teams[*].players.attributes[items]", "minCount": 1,
    });
    let either = json!({"name": "Either", "type": "compound", "statement": "or(Tank, Ping)"});
    let pool = || (0..40).map(|it| Ticket::new(it.to_string())).chain([Ticket::new("me")]);
    let obstacle = report(&rule_set(&[(3, 3); 2], json!([band(5), tank])), pool()).obstacle;
    assert!(obstacle.starts_with(r#"the rule "Tank" blocks"#), "{obstacle}");
    let set = expanding(
        &[(3, 3); 2],
        json!([tank, latency(9), either]),
        "rules[Tank].minCount",
        &[(9, 0)],
    );
    assert_eq!(
        report(&set, pool()).obstacle,
        r#"the rule "Either" blocks its nearest match; at 9 s an expansion sets rules[Tank].minCount to 0"#
    );
}
