//! What a function returns.

use matchwright_host::{Input, Output, PoolRows, RunError};
use matchwright_model::unpack;
use matchwright_proto::{openmatch, v1};
use prost_types::Any;
use serde_json::{Value, json};

use crate::support::*;

fn string_value(text: &str) -> Any {
    Any::from_msg(&text.to_owned()).unwrap()
}

fn output_of(parameters: Value, input: Input) -> Output {
    run_fixture(parameters, input, &limits()).result.unwrap()
}

fn everything() -> Output {
    let players =
        vec![player("ann", json!({"rating": 9}), &[("eu", 20.0)]), player("bob", json!({}), &[])];
    let mut input = Input { asked_about: vec![3], ..queue(4) };
    input.tickets[0] = native("duo", 30, v1::CreateTicketRequest { players, ..Default::default() });
    output_of(json!({"mode": "everything"}), input)
}

#[test]
fn a_proposal_becomes_a_native_match() {
    let seat = |id: &str, ticket: &str, waited| v1::Seat {
        id: id.into(),
        ticket_id: ticket.into(),
        wait_seconds: Some(waited),
        ..Default::default()
    };
    let ann = v1::Seat {
        attributes: object(json!({"rating": 9})),
        rtt_ms: [("eu".into(), 20.0)].into(),
        ..seat("ann", "duo", 30.0)
    };
    let bob = v1::Seat { properties: object(json!({"role": "tank"})), ..seat("bob", "duo", 30.0) };
    let bot = v1::Seat { bot: true, ..Default::default() };
    let healer = v1::Seat { properties: object(json!({"role": "healer"})), ..bot.clone() };
    let expected = v1::Match {
        queue: "casual".into(),
        teams: vec![
            v1::Team { players: vec![ann, bob], ..Default::default() },
            v1::Team { players: vec![seat("t1", "t1", 3.0), bot, healer], ..Default::default() },
        ],
        regions: vec!["eu".into(), "us".into()],
        properties: object(json!({"map": "dust", "rules": {"rounds": [1, 2]}})),
        extensions: [("mode".into(), string_value("ranked"))].into(),
        score: Some(0.75),
        explanation: Some(v1::Explanation {
            numbers: [("gap".into(), 40.0), ("window".into(), 50.0)].into(),
            notes: vec!["close".into(), "2".into()],
        }),
        create_time: Some(NOW.into()),
        ..Default::default()
    };
    assert_eq!(everything().proposals[0].to_match(), expected);
}

#[test]
fn a_proposal_becomes_an_open_match_match_with_its_ticket_edits() {
    let found = everything().proposals[0].to_open_match();
    assert_eq!(found.match_profile, "casual");
    assert_eq!([&found.tickets[0].id, &found.tickets[1].id], ["duo", "t1"]);
    assert_eq!(found.tickets[0].extensions.get("team"), None);
    assert_eq!(found.tickets[1].extensions["team"], string_value("blue"));
    assert_eq!(found.extensions["mode"], string_value("ranked"));
    let criteria = unpack(&found.extensions["evaluation_input"]);
    assert_eq!(criteria, Some(Ok(openmatch::DefaultEvaluationCriteria { score: 0.75 })));
    assert_eq!((found.backfill, found.allocate_gameserver), (None, false));
}

#[test]
fn tickets_are_given_up_once_and_reported_on() {
    let Output { given_up, waiting, .. } = everything();
    let ([ended], [report]) = (&given_up[..], &waiting[..]) else { panic!("expected one of each") };
    assert_eq!((ended.row, &*ended.reason), (2, "nobody near"));
    assert_eq!((report.row, &*report.obstacle), (3, "too few players"));
    assert_eq!(report.windows, [("rating".into(), 75.0)]);
    assert_eq!(report.clears_in_seconds, Some(4.0));
}

#[test]
fn a_long_reason_is_cut_between_characters() {
    let output = output_of(json!({"mode": "give_up", "reason": "€".repeat(2000)}), queue(1));
    assert_eq!(output.given_up[0].reason, "€".repeat(1365) + "…");
}

fn with_backfill(tickets: i64) -> Input {
    let running = openmatch::Backfill {
        search_fields: fields(&[("open_slots", 2.0), ("level", 5.0)], &["running"]),
        extensions: [("game".into(), any(1))].into(),
        persistent_field: [("server".into(), any(2))].into(),
        ..Default::default()
    };
    Input { backfills: vec![backfill("b1", running)], ..queue(tickets) }.in_one_pool("all")
}

#[test]
fn backfills_are_filled_and_opened() {
    let input = with_backfill(6);
    let mut filled = input.backfills[0].open_match().clone();
    filled.search_fields = fields(&[("open_slots", 0.0), ("level", 5.0)], &["running"]);

    let output = output_of(json!({"mode": "backfill", "capacity": 3}), input);
    assert_eq!(teams(&output), [vec![&[0, 1][..]], vec![&[2, 3, 4]], vec![&[5]]]);
    let [joined, full, short] = [0, 1, 2].map(|number| output.proposals[number].to_open_match());
    assert_eq!((joined.backfill, joined.allocate_gameserver), (Some(filled), false));
    assert_eq!(full.backfill, None);
    let opened = short.backfill.unwrap();
    assert_eq!((&*opened.id, opened.generation, short.allocate_gameserver), ("", 0, true));
    assert_eq!(opened.search_fields.unwrap().double_args["open_slots"], 2.0);
    assert_eq!(opened.extensions["pool"], string_value("all"));

    let keys: Vec<_> = output.proposals.iter().map(|one| one.to_candidate("f").backfill).collect();
    assert_eq!(keys, [Some("b1".into()), None, None]);
}

#[test]
fn a_backfill_can_be_rewritten_without_tickets() {
    let output = output_of(json!({"mode": "clear_backfill"}), with_backfill(0));
    let message = &output.proposals[0].backfill().unwrap().message;
    assert_eq!(message.search_fields, fields(&[("open_slots", 0.0)], &[]));
    assert_eq!((message.extensions.len(), message.persistent_field.len()), (0, 1));
}

#[test]
fn teams_have_their_names_and_empty_places() {
    let short = |places: Value| json!({"mode": "short", "places": places});
    let made =
        output_of(short(json!([[1, 2], [0, 1], [1, 997]])), queue(1)).proposals[0].to_match();
    let teams = Vec::from_iter(made.teams.iter().map(|team| (&*team.name, team.empty_places)));
    assert_eq!(teams, [("red", 1), ("blue", 999)]);
    assert_says(failure(short(json!([[2, 1]])), &limits()), "it has empty places in team 2");
    assert_says(failure(short(json!([[0, 1], [1, 1000]])), &limits()), "1001 empty places");
}

#[test]
fn a_mistake_fails_the_run_and_says_where() {
    for (mode, words) in [
        ("row_twice", r#"proposal 1: ticket "t0" (row 0) is in it twice"#),
        ("unknown_row", "proposal 0: there is no ticket in row 2: this run has 2"),
        ("read_unknown_row", "there is no ticket in row 2"),
        ("empty_proposal", "proposal 0: it has neither a ticket nor a backfill"),
        ("unknown_team", "proposal 0: it has a bot in team 1"),
        ("unknown_backfill", "proposal 0: there is no backfill in row 0"),
        ("two_backfills", "proposal 0: it has two backfills"),
        ("huge_backfill", "proposal 0: backfill: is 200008 bytes, over the limit"),
        ("foreign_player", r#"proposal 0: it sets something on ticket "t1" (row 1)"#),
        ("foreign_ticket", r#"proposal 0: it sets something on ticket "t1" (row 1)"#),
        ("propose_and_give_up", r#"proposal 0: ticket "t0" (row 0) is also given up"#),
    ] {
        let error = failure(json!({"mode": mode}), &limits());
        assert_eq!(error.label(), "mistake");
        assert_says(error, words);
    }
}

#[test]
fn an_error_a_panic_and_a_trap_reach_the_author() {
    let returned = failure(json!({"mode": "error"}), &limits());
    assert_eq!(returned, RunError::Returned(r"the moon is \u{1b}[31mfull".into()));

    let run = run_fixture(json!({"mode": "panic"}), queue(2), &limits());
    let panic = run.result.unwrap_err();
    assert_says(&panic, "panicked at functions/fixtures/function/src/lib.rs:");
    assert_says(&panic, ": no plan for 2 tickets");
    assert_eq!(run.logs, ["about to panic"]);
    assert!(run.cost.fuel > 0 && run.cost.memory_bytes > 0);

    assert_says(failure(json!({"mode": "trap"}), &limits()), "crashed: wasm `unreachable`");
}

#[test]
fn parameters_are_checked_before_a_run_and_in_it() {
    let check = |json: &str| FIXTURE.check_parameters(json, &limits()).map_err(|e| e.to_string());
    assert_eq!(check(r#"{"mode": "backfill", "capacity": 2}"#), Ok(()));
    assert_eq!(
        check(r#"{"mode": "backfill", "capacity": 0}"#).unwrap_err(),
        "capacity: must be at least 1"
    );
    assert_says(check(r#"{"mode": "backfill", "capasity": 2}"#).unwrap_err(), "mean `capacity`?");
    assert_says(check("").unwrap_err(), "missing field `mode`");
    assert_says(failure(json!({"mode": "ehco"}), &limits()), "did you mean `echo`?");
}

#[test]
fn pairs_pairs_each_pool_and_score_prefers_the_older_pair() {
    let pool = |name: &str, tickets: &[usize]| PoolRows {
        name: name.into(),
        tickets: tickets.into(),
        ..PoolRows::default()
    };
    let input = Input { pools: vec![pool("a", &[0, 2, 3, 4, 5]), pool("b", &[0, 1])], ..queue(6) };
    let output = PAIRS.run(input, &limits()).result.unwrap();
    assert_eq!(teams(&output), [[[0], [2]], [[3], [4]], [[0], [1]]]);
    assert_eq!(accepted(&SCORE, &output), [2, 1]);
}
