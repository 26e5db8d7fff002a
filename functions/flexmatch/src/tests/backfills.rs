use matchwright_sdk::{
    serde_json::{Value, json},
    testing::{Backfill, Outcome, Player, Round, Ticket},
};

use super::{band, everyone, expansion, latency, lineups, play, rule_set, skilled, with};

fn player(id: &str) -> Player {
    Player::new(id).number("skill", 100).ping("eu", 20)
}

/// A 2v2 in `eu` whose second team has lost a player.
fn game() -> Backfill {
    let game = Backfill::new("game").text("region", "eu").number("open.1", 1);
    game.seated(0, player("s1").text_list("items", &["blocked"]))
        .seated(0, player("s2"))
        .seated(1, player("s3"))
}

fn fill(rule_set: &Value, game: Backfill, tickets: impl IntoIterator<Item = Ticket>) -> Outcome {
    play(rule_set, Round::new().backfill(game).tickets(tickets))
}

#[test]
fn seated_players_and_joiners_are_judged_together_in_the_servers_region() {
    let blocks = json!({
        "name": "Blocks", "type": "collection", "operation": "reference_intersection_count", "maxCount": 0,
        "measurements": everyone("items"), "referenceValue": "flatten(teams[*].players[playerid])",
    });
    let set = rule_set(&[(2, 2); 2], json!([band(10), latency(50), blocks]));
    for strangers in [0, 30] {
        let pool = [
            skilled("strong", 111).ping("eu", 20),
            skilled("far", 100).ping("eu", 90).ping("us", 10),
            skilled("blocked", 100).ping("eu", 20),
            skilled("fit", 110).ping("eu", 50).ping("us", 10),
        ];
        let others = (0..strangers).map(|it| skilled(&it.to_string(), 1000 * it).ping("eu", 9));
        let outcome = fill(&set, game(), others.chain(pool));
        assert_eq!(lineups(&outcome), [" v fit"]);
        let (made, backfill) =
            (&outcome.proposals[0], outcome.proposals[0].backfill.as_ref().unwrap());
        assert_eq!((backfill.id.as_deref(), backfill.numbers["open.1"]), (Some("game"), 0.0));
        assert_eq!(made.regions, ["eu"]);
    }
}

#[test]
fn a_fill_is_valid_as_a_whole_and_as_old_as_its_request() {
    let steps = json!([expansion("teams[*].minPlayers", &[(30, json!(2))])]);
    let set = with(rule_set(&[(3, 3); 2], json!([])), "expansions", steps);
    let game = |wait: u32| game().number("open.0", 1).number("open.1", 2).waited(wait);
    let joiner = || [Ticket::new("a").waited(99)];
    assert!(fill(&set, game(29), joiner()).proposals.is_empty());
    assert_eq!(lineups(&fill(&set, game(30), joiner())), [" v a"]);
    assert_eq!(lineups(&fill(&set, game(0), ["a", "b", "c"].map(Ticket::new))), ["b v a c"]);
}

#[test]
fn priority_puts_backfills_before_after_or_among_the_tickets() {
    for (priority, wait, is_filled) in
        [("high", 1, true), ("low", 9, false), ("normal", 9, true), ("normal", 1, false)]
    {
        let set = with(
            rule_set(&[(2, 2); 2], json!([])),
            "algorithm",
            json!({"backfillPriority": priority}),
        );
        let outcome = fill(
            &set,
            game().waited(wait),
            ["a", "b", "c", "d"].map(|id| Ticket::new(id).waited(5)),
        );
        assert_eq!(lineups(&outcome), [if is_filled { " v a" } else { "a c v b d" }], "{priority}");
    }
}

#[test]
fn a_game_has_one_request_at_a_time() {
    let game = game().arriving(1, player("joiner"));
    assert!(
        fill(&rule_set(&[(2, 3); 2], json!([])), game, [Ticket::new("a")]).proposals.is_empty()
    );
}

#[test]
fn without_its_players_a_backfill_is_filled_only_where_no_rule_needs_them() {
    let unknown = || Backfill::new("game").text("region", "eu").number("open.0", 1);
    let pool = || [Ticket::new("far").ping("eu", 90), Ticket::new("near").ping("eu", 20)];
    assert_eq!(
        lineups(&fill(&rule_set(&[(5, 5); 2], json!([latency(50)])), unknown(), pool())),
        ["near v "]
    );
    let outcome = fill(&rule_set(&[(5, 5); 2], json!([band(10)])), unknown(), pool());
    assert!(
        outcome.proposals.is_empty()
            && outcome.logs[0].contains(r#"the rule "Band" needs to know"#)
    );
    assert_eq!(outcome.notices["backfills_left_out"].text, outcome.logs[0]);
}
