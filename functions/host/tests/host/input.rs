//! What a function reads.

#[path = "../../../fixtures/function/src/echo.rs"]
mod echo;

use std::time::Duration;

use matchwright_host::{Input, PoolRows};
use matchwright_proto::{openmatch, v1};
use matchwright_sdk::{Extension, testing};
use serde_json::{Value, json};

use crate::support::*;

/// A native party of two, a plain Open Match ticket, and a backfill.
fn input() -> Input {
    let ann = json!({"rating": 1500, "roles": ["tank", "healer"], "skill": {"b": 2, "a": 1}});
    let party = v1::CreateTicketRequest {
        queue: "ranked".into(),
        players: vec![
            player("ann", ann, &[("us", 90.0), ("eu", 20.0)]),
            player("bob", json!({"mode": "", "roles": []}), &[]),
        ],
        attributes: object(json!({"mode": "ctf", "roles": ["any"], "skill": {"c": 3}})),
        tags: vec!["vip".into(), "beta".into()],
        extensions: [("game".into(), any(1))].into(),
        ..Default::default()
    };
    let running = openmatch::Backfill {
        search_fields: fields(&[("rating", 7.0)], &["beta"]),
        extensions: [("game".into(), any(2))].into(),
        ..Default::default()
    };
    Input {
        tickets: vec![
            native("duo", 30, party),
            ticket("zoë", 5, &[("rating", f64::NAN), ("rtt.us", 35.0)]),
        ],
        backfills: vec![backfill("b1", running)],
        pools: vec![
            PoolRows { name: "wide".into(), tickets: vec![0, 1], backfills: vec![], filters: None },
            PoolRows { name: "narrow".into(), tickets: vec![1], backfills: vec![0], filters: None },
        ],
        name: "ranked".into(),
        profile_extensions: [("game".into(), any(3))].into(),
        parameters: String::new(),
        now: NOW,
        seed: u64::MAX,
        unavailable_regions: vec!["asia".into()],
        recent_opponents: [("zoë".into(), vec!["bob".into(), "gone".into(), "ann".into()])].into(),
        ping_ages: vec![Duration::from_secs(12)],
        estimated_pings: [("zoë".into(), vec!["us".into()])].into(),
        asked_about: vec![1],
        memory: Default::default(),
    }
}

fn echoed(input: Input) -> Value {
    let run = run_fixture(json!({"mode": "echo"}), input, &limits());
    run.result.unwrap();
    serde_json::from_str(&run.logs[0]).unwrap()
}

#[test]
fn every_column_arrives() {
    let mut echoed = echoed(input());
    for table in ["tickets", "players", "backfills"] {
        echoed[table].as_object_mut().unwrap().remove("entries");
    }
    let game = |byte: u8| json!(["example.com/Game", [byte]]);
    let expected = json!({
        "name": "ranked",
        "now": NOW.micros(),
        "seed": u64::MAX,
        "extensions": [game(3), null],
        "pools": [["wide", [0, 1], []], ["narrow", [1], [0]]],
        "unavailable": ["asia"],
        "asked_about": [1],
        "parties": [[0, 1], [2]],
        "tickets_of": [0, 0, 1],
        "pings": [[["eu", 20.0, 12.0, false], ["us", 90.0, 12.0, false]], [], [["us", 35.0, 0.0, true]]],
        "opponents": [[], [], [1, 0]],
        "tickets": {
            "ids": ["duo", "zoë"],
            "waits": [30.0, 5.0],
            "rating": [null, "NaN"],
            "mode": [[0, "ctf"], [null, null]],
            "roles": [["any"], null],
            "skill": [[["c", 3.0]], []],
            "has": [true, true, true, true, false, false],
            "beta": [true, false],
            "tags": [["beta", "vip"], []],
            "game": [game(1), null],
        },
        "players": {
            "ids": ["ann", "bob", "zoë"],
            "waits": [30.0, 30.0, 5.0],
            "rating": ["1500", null, "NaN"],
            "mode": [[null, null], [0, ""], [null, null]],
            "roles": [["tank", "healer"], [], null],
            "skill": [[["a", 1.0], ["b", 2.0]], [], []],
            "has": [true, true, true, true, false, false],
            "beta": [true, true, false],
            "tags": [["beta", "vip"], ["beta", "vip"], []],
            "game": [game(1), game(1), null],
        },
        "backfills": {
            "ids": ["b1"],
            "waits": [60.0],
            "rating": ["7"],
            "mode": [[null, null]],
            "roles": [null],
            "skill": [[]],
            "has": [true, false, false, false, false, false],
            "beta": [true],
            "tags": [["beta"]],
            "game": [game(2)],
        },
    });
    assert_eq!(echoed, expected);
}

#[test]
fn a_test_round_of_the_sdk_reads_the_same_as_the_host() {
    let game = |byte| Extension::new("example.com/Game", [byte]);
    let ann = testing::Player::new("ann")
        .number("rating", 1500)
        .text_list("roles", &["tank", "healer"])
        .number_map("skill", &[("b", 2.0), ("a", 1.0)])
        .aged_ping("us", 90, 12)
        .aged_ping("eu", 20, 12);
    let bob = testing::Player::new("bob").text("mode", "").text_list("roles", &[]);
    let duo = testing::Ticket::new("duo").waited(30).pool("wide").player(ann).player(bob);
    let duo = duo.text("queue", "ranked").text("mode", "ctf").text_list("roles", &["any"]);
    let duo = duo.number_map("skill", &[("c", 3.0)]).tag("vip").tag("beta");
    let zoe = testing::Ticket::new("zoë").waited(5).pool("wide").pool("narrow");
    let zoe = zoe.number("rating", f64::NAN).number("rtt.us", 35).estimated_ping("us", 35);
    let running = testing::Backfill::new("b1").waited(60).pool("narrow").number("rating", 7);
    let round = testing::Round::new()
        .ticket(zoe.recent_opponent("bob").recent_opponent("gone").recent_opponent("ann"))
        .ticket(duo.extension("game", game(1)))
        .backfill(running.tag("beta").extension("game", game(2)))
        .name("ranked")
        .profile_extension("game", game(3))
        .seed(u64::MAX)
        .unavailable_region("asia")
        .ask_about("zoë");
    assert_eq!(echo::echo(&round.input()), echoed(input()));
}

#[test]
fn a_whole_entry_has_its_persistent_fields() {
    let ticket = openmatch::Ticket {
        search_fields: fields(&[("level", 3.0)], &["new"]),
        persistent_field: [("save".into(), any(9))].into(),
        ..Default::default()
    };
    let echoed = echoed(Input { tickets: vec![stored("t", 0, ticket)], ..Input::default() });
    assert_eq!(
        echoed["tickets"]["entries"][0],
        r#"Entry { id: "t", create_time: 1700000000000000, attributes: [("level", Number(3.0))], "#
            .to_owned()
            + r#"tags: ["new"], extensions: [], persistent_fields: [("save", Extension { "#
            + r#"type_url: "example.com/Game", value: [9] })] }"#
    );
}

#[test]
fn an_empty_input_has_empty_columns() {
    let echoed = echoed(Input::default());
    assert_eq!((&echoed["players"]["ids"], &echoed["pings"]), (&json!([]), &json!([])));
}

#[test]
fn a_run_depends_on_nothing_but_its_input() {
    let runs = [(); 2].map(|()| run_fixture(json!({"mode": "count_runs"}), queue(1), &limits()));
    assert_eq!([&runs[0].logs, &runs[1].logs], [&["1"]; 2]);
    assert_eq!(runs[0].cost.fuel, runs[1].cost.fuel);

    // Left to itself, an x86 processor would set this NaN's sign bit, and an ARM one would not.
    let output = run_fixture(json!({"mode": "nan"}), queue(1), &limits()).result.unwrap();
    assert_eq!(output.proposals[0].score().unwrap().to_bits(), 0x7ff8_0000_0000_0000);
}

#[test]
fn seated_players_arrive_as_in_a_test_round() {
    let seat = |id: &str, attributes| v1::Seat {
        id: id.into(),
        ticket_id: "duo".into(),
        attributes: object(attributes),
        ..Default::default()
    };
    let ann = v1::Seat {
        rtt_ms: [("us".into(), 90.0), ("eu".into(), 20.0)].into(),
        ..seat("ann", json!({"rating": 1500, "roles": ["tank"], "skill": {"a": 1}}))
    };
    let (left, bot) = (v1::Seat { left: true, ..seat("gone", json!({})) }, v1::Seat::default());
    let teams = [vec![left, ann], vec![v1::Seat { bot: true, ..bot }, seat("bob", json!({}))]];
    let roster = v1::Match {
        teams: teams.map(|players| v1::Team { players, ..Default::default() }).into(),
        ticket_attributes: [("duo".into(), object(json!({"rating": 7, "mode": "ctf"})).unwrap())]
            .into(),
        ..Default::default()
    };
    let mut backfills = ["plain", "game"].map(|id| backfill(id, Default::default()));
    let game = std::sync::Arc::make_mut(&mut backfills[1]);
    game.seated = matchwright_model::Seated::all_in(&roster);
    game.seated[1].arriving = true;
    let input = Input { backfills: backfills.into(), ..queue(1) };
    let run = run_fixture(json!({"mode": "seated"}), input, &limits());
    let expected = json!([
        [],
        [
            [
                ["ann", 0, false],
                [1500.0, "ctf", ["tank"]],
                [[["a", 1.0]], [["eu", 20.0], ["us", 90.0]]]
            ],
            [["bob", 1, true], [7.0, "ctf", []], [[], []]],
        ]
    ]);
    assert_eq!(serde_json::from_str::<Value>(&run.logs[0]).unwrap(), expected);

    let player = |id, rating| testing::Player::new(id).number("rating", rating).text("mode", "ctf");
    let ann = player("ann", 1500).text_list("roles", &["tank"]).number_map("skill", &[("a", 1.0)]);
    let game = testing::Backfill::new("game").arriving(1, player("bob", 7));
    let round = testing::Round::new().backfill(testing::Backfill::new("plain"));
    let round = round.backfill(game.seated(0, ann.ping("us", 90).ping("eu", 20)));
    assert_eq!(echo::seated(&round.input()), expected);
}
