//! `fn recordings` and `fn replay`.

use std::fs;

use super::*;

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_live_round_replays_identically_and_again_with_no_server() {
    let (live, mut desk) = deployed(&[]).await;
    desk.fetch("examples/lobbies/lobbies.wasm", "lobbies.wasm");
    let params = |size| format!("{{ size = {size}, levels_per_second = 1e9 }}");
    desk.write("arena.toml", format!("[queues.arena]\nfunction = 'mine'\nparams = {}", params(2)));
    desk.ok("matchwright fn push lobbies.wasm --name mine && matchwright queue apply arena.toml")
        .await;
    desk.expect("matchwright fn replay --queue arena", 2, "no round of the queue arena").await;

    desk.ok("matchwright queue pause arena").await;
    let ann = live.enqueue(levelled("arena", "ann", 1)).await;
    live.enqueue(levelled("arena", "bob", 2)).await;
    live.enqueue(levelled("arena", "cy", 50)).await;
    desk.ok("matchwright queue resume arena").await;
    let made = assigned(&live, &ann).await["match"]["id"].clone();
    desk.until("matchwright fn recordings --queue arena", "mine@1").await;
    let id = desk.json("matchwright fn recordings", 0).await["recordings"][0]["id"].clone();

    let identical = "Identical to mine@1: 2 proposals, 1 match.";
    desk.expect(&format!("matchwright fn replay {id}"), 0, identical).await;
    desk.expect(&format!("matchwright fn replay {id} --function mine@1"), 0, identical).await;
    desk.expect(&format!("matchwright fn replay {id} --save arena.toml"), 2, "another name").await;
    desk.expect(&format!("matchwright fn replay --match {made} --save round.mwr"), 0, identical)
        .await;

    let mut offline = Desk::new();
    for file in ["round.mwr", "round.function.wasm", "round.evaluator.wasm"] {
        offline.write(file, fs::read(desk.path(file)).unwrap());
    }
    offline.expect("matchwright fn replay round.mwr", 0, identical).await;
    offline.write("trios.json", r#"{"size": 3, "levels_per_second": 1e9}"#);
    let other = "matchwright fn replay round.mwr --params trios.json";
    assert_has(
        &offline.expect(other, 1, "Only replayed  ann, bob, cy").await,
        "Only recorded  ann, bob ",
    );
    let differing = offline.json(other, 1).await;
    assert_eq!((&differing["identical"], &differing["unchanged"]), (&json!(false), &json!(0)));
    assert_eq!(differing["replayed"]["only_here"][0]["teams"][0][0], *ann);

    offline.write("cut.mwr", &fs::read(desk.path("round.mwr")).unwrap()[..40]);
    for (arguments, words) in [
        ("round.mwr --function duel", "refuses the recorded parameters"),
        ("round.mwr --function score", "give it as --evaluator"),
        ("cut.mwr", "damaged"),
        ("trios.json", "not a recording"),
    ] {
        offline.expect(&format!("matchwright fn replay {arguments}"), 2, words).await;
    }
    offline.ok("rm round.function.wasm").await;
    offline.expect("matchwright fn replay round.mwr", 2, "mine@1 is not on this machine").await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_failed_round_fails_again_until_it_is_mended() {
    let (live, mut desk) = deployed(&[
        "functions.faulty.path=$FIXTURES/function/function.wasm",
        "queues.broken={ function = 'faulty', tick = '50ms', params = { mode = 'panic' } }",
    ])
    .await;
    live.enqueue(player("broken", "ann", 1500.0)).await;
    desk.until("matchwright fn recordings --failed", "panicked").await;
    desk.until("matchwright queue list", "failing").await;
    let replay = "matchwright fn replay --queue broken";
    desk.expect(replay, 0, "Identical to faulty@1: the round failed").await;

    desk.write("mended.toml", "mode = 'give_up'\nreason = \"\\u001b[2J\"");
    desk.expect(&format!("{replay} --params mended.toml"), 1, "ann  given up").await;
}
