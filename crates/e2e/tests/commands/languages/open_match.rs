//! Go functions in Open Match's shape.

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
