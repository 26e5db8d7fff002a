//! Go functions in Open Match's shape.

use std::sync::Arc;

use matchwright_host::{Input, PoolRows};
use matchwright_model::{NumberRange, Pool, Ticket, Time};
use matchwright_proto::openmatch::{self, DefaultEvaluationCriteria};
use prost::Message;
use prost_types::Any;

use super::*;

fn wrapped(name: &str, value: impl Message) -> Any {
    let type_url = format!("type.googleapis.com/google.protobuf.{name}Value");
    Any { type_url, value: value.encode_to_vec() }
}

pub(super) fn a_ticket_keeps_its_edits(probe: &MatchFunction) {
    let ticket = json!({"queue": "q", "players": [{"id": "ann"}], "attributes": {"mode": "ctf"}});
    let ran = probe.run(input(json!({"mode": "open_match"}), [ticket]), &limits());
    let made = ran.result.unwrap().proposals[0].to_open_match();
    assert_eq!(made.tickets[0].extensions["mode"], wrapped("String", "ctf".to_owned()));
    assert!(made.extensions.is_empty());
}

pub(super) fn pools_arrive_with_their_filters_and_whole_tickets(probe: &MatchFunction) {
    let any = |value| Any { type_url: "example.com/Game".into(), value };
    let mut whole = ticket(&[("level", 3.0), ("rank", -1.5)], &["new"]);
    whole.search_fields.get_or_insert_default().string_args.insert("clan".into(), "öwls".into());
    whole.extensions = [("a".into(), any(vec![255])), ("b".into(), any(vec![]))].into();
    whole.persistent_field = [("save".into(), any(vec![0, 1]))].into();
    let stored = |id: &str, it: openmatch::Ticket| {
        let created = Time::from_micros(2_000_005);
        Arc::new(Ticket::decode(id.into(), created, 1, it.encode_to_vec().into()).unwrap())
    };
    let range = |exclude_min, exclude_max| NumberRange {
        name: "level".into(),
        min: 1.0,
        max: 9.0,
        exclude_min,
        exclude_max,
    };
    let pool = Pool {
        name: "narrow".into(),
        ranges: vec![range(true, false), range(false, true)],
        equals: vec![("clan".into(), "öwls".into())],
        tags: vec!["new".into()],
        created_after: Some(Time::from_micros(1_000_001)),
        ..Pool::default()
    };
    let mut input = Input {
        tickets: vec![stored("bare", Default::default()), stored("whole", whole)],
        ..input(json!({"mode": "open_match_echo"}), [])
    }
    .in_one_pool("all");
    input.pools.push(PoolRows { tickets: vec![1], ..PoolRows::of(&pool) });

    let echoed: Value = serde_json::from_str(&probe.run(input, &limits()).logs[0]).unwrap();
    let range = |exclude: u8| json!({"DoubleArg": "level", "Min": 1, "Max": 9, "Exclude": exclude});
    let narrow = json!({
        "Name": "narrow",
        "DoubleRangeFilters": [range(1), range(2)],
        "StringEqualsFilters": [{"StringArg": "clan", "Value": "öwls"}],
        "TagPresentFilters": [{"Tag": "new"}],
        "CreatedBefore": null,
        "CreatedAfter": {"Seconds": 1, "Nanos": 1_000},
    });
    let any = |base64: Option<&str>| json!({"TypeUrl": "example.com/Game", "Value": base64});
    let whole = json!({
        "Id": "whole",
        "SearchFields": {
            "DoubleArgs": {"level": 3, "rank": -1.5},
            "StringArgs": {"clan": "öwls"},
            "Tags": ["new"],
        },
        "Extensions": {"a": any(Some("/w==")), "b": any(None)},
        "PersistentField": {"save": any(Some("AAE="))},
        "CreateTime": {"Seconds": 2, "Nanos": 5_000},
    });
    let tickets = &echoed[1];
    assert_eq!([&echoed[0][1], &tickets[0][1], &tickets[1][0]], [&narrow, &whole, &whole]);
    assert_eq!(
        (&tickets[0][0]["Id"], &tickets[0][0]["Extensions"]),
        (&json!("bare"), &json!(null))
    );
}

#[tokio::test]
#[ignore = "needs the built binaries and Go"]
async fn the_example_gives_its_matches_through_fetch_matches() {
    let mut desk = project("--lang go").await;
    desk.fetch("examples/go/main.go", "an arena/main.go");
    // The push compiles it.
    desk.ok(&format!("matchwright fn build --no-check && {GO_LINT}")).await;
    let live = Deployment::start(Backing::Memory, &[]).await;
    desk.use_backend(live.backend_ports.grpc).await;
    desk.ok("matchwright fn push function.wasm --name lobbies").await;

    let join = async |level| live.create(ticket(&[("level", level)], &["ctf"])).await.id;
    let mut ids = Vec::new();
    for level in [30.0, 10.0, 90.0, 20.0] {
        ids.push(join(level).await);
    }
    let mut profile = profile(tagged("ctf"), Value::Null);
    let (_, end) = live.fetch(wasm("lobbies", profile.clone())).await;
    assert_has(end.unwrap_err().message(), "profile ctf needs a lobby-size of 1 or more");

    profile.extensions.insert("lobby-size".into(), wrapped("Int32", 3));
    let fetch = async || {
        let mut matches = live.matches(wasm("lobbies", profile.clone())).await;
        matches.sort_by_key(|made| made.tickets.len());
        matches
    };
    let seated =
        |made: &openmatch::Match| Vec::from_iter(made.tickets.iter().map(|it| it.id.clone()));
    let [short, full] = &fetch().await[..] else { panic!("not two matches") };
    assert_eq!(seated(full), [1, 3, 0].map(|place| ids[place].clone()));
    let score = DefaultEvaluationCriteria::decode(&*full.extensions["evaluation_input"].value);
    assert!(score.unwrap().score > 0.0 && full.backfill.is_none());
    let opened = short.backfill.as_ref().unwrap();
    assert_eq!((seated(short), short.allocate_gameserver), (vec![ids[2].clone()], true));
    assert_eq!(opened.extensions["open-slots"], wrapped("Int32", 2));

    let late = join(50.0).await;
    let [joined] = &fetch().await[..] else { panic!("not one match") };
    let filled = joined.backfill.as_ref().unwrap();
    assert_eq!((seated(joined), &filled.id), (vec![late], &opened.id));
    assert_eq!(filled.extensions["open-slots"], wrapped("Int32", 1));
}
