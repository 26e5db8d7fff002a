//! `fn push`, `list`, `logs`, `rollback` and `delete`, and backends that are not there.

use std::fs::File;

use super::*;

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn versions_are_pushed_staged_chosen_and_deleted() {
    let (_live, mut desk) = deployed(&[]).await;
    desk.fetch("examples/lobbies/lobbies.wasm", "one.wasm");
    desk.fetch("functions/dist/pairs.wasm", "two.wasm");
    let push = |file| format!("matchwright fn push {file} --name mine");
    desk.expect(&push("one.wasm"), 0, "Pushed mine@1. It is live, and no queue uses it yet.").await;
    desk.expect(&push("one.wasm"), 0, "These bytes are already mine@1.").await;
    desk.expect(&push("two.wasm --stage --note 'try it'"), 0, "mine@1 stays live").await;
    let listed = desk.expect("matchwright fn list mine", 0, "try it").await;
    assert_has(&listed, "1 live");

    desk.expect("matchwright fn rollback mine --to 2", 0, "live in place of mine@1").await;
    let back = desk.json("matchwright fn rollback mine", 0).await;
    assert_eq!(
        (&back["function"]["live_version"], &back["previous_version"]),
        (&json!(1), &json!(2))
    );
    desk.expect("matchwright fn rollback mine --to 9", 2, "9").await;
    desk.expect("matchwright fn delete mine", 2, "--all").await;
    desk.expect("matchwright fn delete mine --version 2", 0, "Deleted mine@2.").await;
    desk.expect("matchwright fn list", 0, "mine").await;
    desk.ok("matchwright fn delete mine --all").await;
    desk.expect("matchwright fn list mine", 2, "mine").await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_bad_module_is_refused_with_its_fix_and_the_live_version_stays() {
    let (_live, mut desk) = deployed(&[]).await;
    let importing = |from| wat::parse_str(format!(r#"(module (import "{from}" "f" (func)))"#));
    desk.write("empty.wasm", "");
    desk.write("lib.rs", "fn main() {}");
    desk.write("wasi.wasm", importing("wasi_snapshot_preview1").unwrap());
    desk.write("later.wasm", importing("matchwright:function/round@2.0.0").unwrap());
    desk.fetch("functions/dist/score.wasm", "judge.wasm");
    File::create(desk.path("huge.wasm")).unwrap().set_len(640 << 20).unwrap();
    for (file, words) in [
        ("empty.wasm", "empty"),
        ("lib.rs", "not WebAssembly but text"),
        ("wasi.wasm", "imports f from wasi_snapshot_preview1"),
        ("later.wasm", "built for matchwright:function@2.0.0"),
        ("judge.wasm", "evaluator"),
        ("huge.wasm", "671088640 bytes, over the limit"),
        ("absent.wasm", "cannot read absent.wasm"),
        (".", "give ./function.wasm"),
    ] {
        desk.expect(&format!("matchwright fn push {file} --name duel"), 2, words).await;
    }
    desk.expect("matchwright fn push judge.wasm --name 'a b'", 2, "not a valid name").await;
    let duel = desk.json("matchwright fn list duel", 0).await;
    assert_eq!((&duel["live_version"], duel["versions"].as_array().unwrap().len()), (&json!(1), 1));
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_modules_log_is_shown_and_followed() {
    let (live, mut desk) = deployed(&[
        "functions.noisy.path=$FIXTURES/function/function.wasm",
        "queues.loud={ function = 'noisy', tick = '50ms', params = { mode = 'log', lines = 1 } }",
    ])
    .await;
    live.enqueue(player("loud", "ann", 1500.0)).await;
    desk.until("matchwright fn logs noisy", r"loud  a\tlog\nrow").await;
    let log = desk.json("matchwright fn logs noisy --limit 1", 0).await;
    assert_eq!(log["lines"][0]["kind"], "OUTPUT");
    desk.expect("matchwright fn logs duel", 0, "duel@1 has logged nothing.").await;

    desk.ok("matchwright fn logs noisy --follow > followed & follower=$!").await;
    desk.until("cat followed", "loud").await;
    desk.write("loud.toml", "function = 'noisy'\nparams.mode = 'error'");
    desk.ok("matchwright queue apply loud.toml --name loud").await;
    desk.until("cat followed", "failed  loud").await;
    desk.ok("kill $follower").await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_wrong_address_is_told_apart_from_a_refusal() {
    let mut desk = Desk::new();
    for command in ["fn list", "queue pause duel", "explain t1 --json"] {
        desk.expect(&format!("matchwright {command}"), 1, "start one with `matchwright serve`")
            .await;
    }
    desk.expect("matchwright fn replay --queue duel", 2, "cannot reach a backend").await;
    desk.expect("matchwright fn list --backend 'not a url'", 2, "a gRPC address").await;

    let live = Deployment::start(Backing::Memory, &[]).await;
    desk.fetch("functions/dist/pairs.wasm", "pairs.wasm");
    for command in ["fn push pairs.wasm --name mine", "queue list"] {
        for (address, words) in [
            (live.backend_ports.http, "is an HTTP port"),
            (live.frontend_ports.http, "is an HTTP port"),
            (live.frontend_ports.grpc, "is another service"),
        ] {
            desk.expect(&format!("matchwright {command} --backend http://{address}"), 1, words)
                .await;
        }
    }
}
