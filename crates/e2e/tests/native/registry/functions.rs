//! Pushes, rollbacks, fallbacks, logs and costs.

use std::fs;

use matchwright_host::{MODULE_BYTES, stock};
use matchwright_recording::sha256;
use tempfile::TempDir;
use tonic::Code;

use matchwright_e2e::modules::*;

use super::*;

const MINE: &str = "function = 'mine'\ntick = '1ms'\n";

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_push_and_a_rollback_reach_another_backend_and_lose_no_ticket() {
    let redis = RedisServer::start();
    let (here, there) = (Site::start(&on(&redis)).await, Site::start(&on(&redis)).await);
    // Larger than one message, and than one piece in Redis.
    let idle = padded(tiny(IDLES), 5 << 20);
    here.push("mine", &idle).await.unwrap();
    here.apply("live", MINE).await;
    here.apply("pinned", "function = 'mine@1'").await;
    let tickets = there.join("live", &["ann", "bob"]).await;
    assert_eq!(there.round("live").await, (Vec::new(), String::new()));
    assert!(there.module(&sha256(&idle)).await == idle);
    let fetched = async || there.matches(wasm("mine", profile(tagged("outside"), NONE))).await;
    tokio::join!(there.create(ticket(&[], &["outside"])), there.create(ticket(&[], &["outside"])));
    assert_eq!(fetched().await, []);

    let pushed = here.push("mine", &pairs()).await.unwrap();
    assert_eq!((pushed.version, pushed.previous_version, pushed.created), (2, 1, true));
    assert_eq!(here.listed("live").await.unwrap().function, "mine@2");
    there.comes_to_run("live", "mine@2").await;
    let made = there.round("live").await.0.remove(0);
    assert_eq!((&*made.function, &made.teams[0].players[0].ticket_id), ("mine@2", &tickets[0]));
    assert_eq!(there.listed("pinned").await.unwrap().function, "mine@1");
    assert_eq!(fetched().await[0].match_function, "mine@2");

    // Of the other backend's round and its FetchMatches call.
    let counted = async || {
        let function = here.read("/v1/functions/mine").await;
        (function["versions"][0]["costs"]["runs"] == "2").then_some(function)
    };
    let function = eventually("the costs", counted).await;
    assert!(function["versions"][0]["costs"]["total_fuel"].as_f64().unwrap() > 1_000.0);
    assert_eq!(function["queues"], json!(["live", "pinned"]));

    let back = here.call("POST /v1/functions/mine:rollback", NONE).await;
    assert_eq!(
        (&back["previous_version"], &back["function"]["live_version"]),
        (&json!(2), &json!(1))
    );
    there.comes_to_run("live", "mine@1").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn pushes_that_race_each_get_a_version_and_a_flush_spares_the_config() {
    let redis = RedisServer::start();
    let config = on(&redis) + "queues.early.function = 'mine'\nqueues.pairs.function = 'pairs'";
    let (here, there) = (Site::start(&config).await, Site::start(&config).await);
    assert_has(here.round("early").await.1, "there is no match function wasm://mine");

    let files = [1, 2, 2, 3].map(|bytes| padded(tiny(IDLES), bytes));
    let pushes =
        files.iter().zip([&here, &there, &here, &there]).map(|(it, site)| site.push("mine", it));
    let pushed = futures::future::try_join_all(pushes).await.unwrap();
    assert_eq!(pushed.iter().filter(|pushed| pushed.created).count(), 3);
    assert_eq!(pushed[1].version, pushed[2].version);
    assert_eq!(
        column(&there.read("/v1/functions/mine").await["versions"], "version"),
        json!([3, 2, 1])
    );
    assert_eq!(redis.command::<Vec<String>>(&["KEYS", "*:blobs:module-*"]).len(), 3);
    assert_eq!(here.round("early").await.1, "");

    here.apply("pairs", MINE).await;
    there.apply("added", MINE).await;
    redis.command::<()>(&["FLUSHALL"]);
    there.comes_to_run("pairs", "pairs@1").await;
    assert_eq!(there.listed("added").await, None);
    there.join("pairs", &["ann", "bob"]).await;
    assert_eq!(there.round("pairs").await.0.len(), 1);
    assert_has(&here.read("/v1/queues/early").await["problem"], "meanwhile it runs as before");
}

#[tokio::test]
async fn a_data_folder_keeps_everything_through_a_restart() {
    let folder = TempDir::new().unwrap();
    let config = format!("data_dir = {:?}", folder.path());
    let before = Site::start(&config).await;
    before.push("mine", &tiny(IDLES)).await.unwrap();
    before.push("mine", &tiny(FAILS)).await.unwrap();
    before.apply("live", MINE).await;
    before.call("POST /v1/queues/duel:pause", NONE).await;
    before.read("/v1/functions").await;
    drop(before);

    let after = Site::start(&config).await;
    assert!(after.listed("duel").await.unwrap().paused);
    after.join("live", &["ann"]).await;
    assert_eq!(after.round("live").await.1, "mine@2: the module returned an error: boom");
    let lines = after.read("/v1/functions/mine/logs").await["lines"].take();
    assert_eq!(column(&lines, "kind"), json!(["EVENT", "FAILURE"]));

    // A file that was damaged on the disk is never run, and a push mends it.
    for file in fs::read_dir(folder.path().join("shelf/1/default/blobs")).unwrap() {
        let path = file.unwrap().path();
        if let Some(stored) = fs::read(&path).ok().filter(|stored| stored.ends_with(&tiny(IDLES))) {
            fs::write(path, [&stored[..8], &tiny(CRASHES)].concat()).unwrap();
        }
    }
    assert_has(after.refused(400, "POST /v1/functions/mine:rollback", NONE).await, "push it again");
    let again = after.push("mine", &tiny(IDLES)).await.unwrap();
    assert_eq!((again.version, again.created), (1, false));
    assert_eq!(after.round("live").await.1, "");
    assert_eq!(after.module(&sha256(&tiny(IDLES))).await, tiny(IDLES));
}

#[tokio::test]
async fn a_bad_push_is_refused_with_the_fix_and_the_live_version_stays() {
    let site = Site::start("").await;
    site.push("mine", &tiny(IDLES)).await.unwrap();
    site.apply("live", &format!("{MINE}params.size = 3")).await;
    let assembled = |text: String| wat::parse_str(text).unwrap();
    let clock = r#"(component (import "wasi:clocks/wall-clock@0.2.0" (instance)))"#;
    for (name, file, code, cause) in [
        ("mine", b"fn main() {}".to_vec(), Code::InvalidArgument, "not WebAssembly but text"),
        ("mine", Vec::new(), Code::InvalidArgument, "not WebAssembly but empty"),
        (
            "mine",
            assembled(tiny_text(IDLES).replace("1.0.0", "2.0.0")),
            Code::InvalidArgument,
            "@2.0.0",
        ),
        ("mine", assembled(clock.into()), Code::InvalidArgument, "imports wasi:clocks"),
        ("mine", vec![0; MODULE_BYTES + 1], Code::InvalidArgument, "is at least 67108865 bytes"),
        ("mine", tiny(CRASHES), Code::InvalidArgument, "in a trial run, the module crashed"),
        ("mine", pairs(), Code::FailedPrecondition, "refuses queues.live.params"),
        ("score", tiny(IDLES), Code::InvalidArgument, "score is of the kind \"evaluator\""),
        ("../mine", tiny(IDLES), Code::InvalidArgument, "is not a valid name"),
    ] {
        let refusal = site.push(name, &file).await.unwrap_err();
        assert_eq!(refusal.code(), code, "{refusal}");
        assert_has(refusal.message(), cause);
    }
    assert_eq!(column(&site.read("/v1/functions/mine").await["versions"], "version"), json!([1]));
    assert_eq!(site.listed("live").await.unwrap().function, "mine@1");
    let not_wasm = json!({"module": "AAAA"});
    assert_has(
        site.refused(400, "POST /v1/functions/mine:push", not_wasm).await,
        "not WebAssembly",
    );
}

#[tokio::test]
async fn a_function_and_its_parameters_change_together_through_a_staged_version() {
    let site = Site::start("").await;
    site.push("mine", &tiny(IDLES)).await.unwrap();
    site.apply("live", MINE).await;
    let lobbies = fs::read(repository_file("examples/lobbies/lobbies.wasm")).unwrap();
    let staged = site.stage("mine", &lobbies).await;
    assert_eq!((staged.version, staged.function.unwrap().live_version), (2, 1));
    assert_has(&staged.warnings[0], "no trial run");

    let (promote, second) = ("POST /v1/functions/mine:rollback", json!({"version": 2}));
    assert_has(site.refused(400, promote, second.clone()).await, "queues.live.params");
    site.apply("live", "function = 'mine@2'\nparams = { size = 2, levels_per_second = 1 }").await;
    assert_eq!(site.call(promote, second).await["function"]["live_version"], 2);
    site.join("live", &["ann", "bob"]).await;
    assert_eq!(site.round("live").await.0[0].function, "mine@2");
}

#[tokio::test]
async fn a_stock_name_can_be_pushed_over_and_given_back() {
    let site = Site::start("").await;
    for (file, version, created) in
        [(tiny(IDLES), 2, true), (tiny(IDLES), 2, false), (tiny(FAILS), 3, true)]
    {
        let pushed = site.push("duel", &file).await.unwrap();
        assert_eq!((pushed.version, pushed.created), (version, created));
    }
    assert_eq!(site.listed("duel").await.unwrap().function, "duel@3");
    let versions = site.read("/v1/functions/duel").await["versions"].take();
    assert_eq!(column(&versions, "source"), json!(["PUSHED", "PUSHED", "STOCK"]));
    assert!(site.module(versions[2]["sha256"].as_str().unwrap()).await == stock("duel").unwrap());

    site.apply("pinned", "function = 'duel@2'").await;
    for (status, line, cause) in [
        (400, "DELETE /v1/functions/duel?version=3", "is running"),
        (400, "DELETE /v1/functions/duel?version=2", "queues.pinned.function names it"),
        (404, "DELETE /v1/functions/duel?version=1", "cannot be deleted"),
        (404, "GET /v1/functions/duel/logs?version=9", "its newest are 3, 2, 1"),
        (404, "GET /v1/functions/dule", "the nearest is duel"),
        (400, "POST /v1/functions/teams:rollback", "no earlier version"),
    ] {
        assert_has(site.refused(status, line, NONE).await, cause);
    }
    site.call("POST /v1/functions/duel:rollback", NONE).await;
    site.call("DELETE /v1/functions/duel?version=3", NONE).await;
    assert_eq!(site.push("duel", &tiny(FAILS)).await.unwrap().version, 4);

    site.call("DELETE /v1/queues/pinned", NONE).await;
    assert_has(
        site.refused(400, "DELETE /v1/functions/duel", NONE).await,
        "roll back to version 1",
    );
    site.call("POST /v1/functions/duel:rollback", json!({"version": 1})).await;
    site.call("DELETE /v1/functions/duel", NONE).await;
    assert_eq!(column(&site.read("/v1/functions/duel").await["versions"], "version"), json!([1]));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_queue_falls_back_from_a_version_that_keeps_failing() {
    let redis = RedisServer::start();
    let (here, there) = (Site::start(&on(&redis)).await, Site::start(&on(&redis)).await);
    here.push("mine", &pairs()).await.unwrap();
    here.apply("careful", &format!("{MINE}fall_back_after = 3")).await;
    here.apply("bold", MINE).await;
    assert_has(&here.push("mine", &tiny(FAILS)).await.unwrap().warnings[0], "boom");
    here.join("careful", &["ann", "bob"]).await;
    here.join("bold", &["cy"]).await;
    for _ in 0..3 {
        assert_has(here.round("bold").await.1, "mine@2");
        assert_has(here.round("careful").await.1, "mine@2");
    }

    there.comes_to_run("careful", "mine@1").await;
    assert_eq!(there.round("careful").await.0[0].function, "mine@1");
    let function = here.read("/v1/functions/mine").await;
    assert_eq!(
        (&function["live_version"], column(&function["fallbacks"], "queue")),
        (&json!(2), json!(["careful"]))
    );
    assert_eq!(function["versions"][0]["costs"]["failures"], "6");
    assert_eq!(here.listed("bold").await.unwrap().function, "mine@2");
    assert_has(&there.read("/v1/queues/careful").await["fallback"]["error"], "boom");
    let last_line = async || {
        let line = there.read("/v1/functions/mine/logs?limit=1").await["lines"][0].take();
        line.to_string().contains("fell back").then_some(line)
    };
    let line = eventually("the fallback's line", last_line).await;
    assert_eq!(line["text"], "mine@2 kept failing, so the queue careful fell back to mine@1");
    let after = format!("/v1/functions/mine/logs?after={}", line["sequence"].as_str().unwrap());
    assert_eq!(there.read(&after).await["lines"], NONE);

    here.push("mine", &tiny(IDLES)).await.unwrap();
    there.comes_to_run("careful", "mine@3").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_backend_runs_the_old_version_until_it_has_the_new_one() {
    let redis = RedisServer::start();
    let (here, there) = (Site::start(&on(&redis)).await, Site::start(&on(&redis)).await);
    here.push("mine", &tiny(IDLES)).await.unwrap();
    here.apply("live", MINE).await;
    there.join("live", &["ann"]).await;
    there.round("live").await;

    // Without its file, the other backend's compile cannot end.
    here.stage("mine", &tiny(FAILS)).await;
    redis.command::<()>(&[
        "EVAL",
        "for _, key in ipairs(redis.call('KEYS', '*:module-*')) do redis.call('DEL', key) end",
        "0",
    ]);
    here.call("POST /v1/functions/mine:rollback", json!({"version": 2})).await;
    let stuck = async || {
        let problem = there.read("/v1/queues/live").await["problem"].to_string();
        problem.contains("mine@2 cannot be loaded").then_some(problem)
    };
    assert_has(eventually("the problem", stuck).await, "it runs as before, with mine@1");
    assert_eq!(there.round("live").await.1, "");

    here.push("mine", &tiny(FAILS)).await.unwrap();
    there.comes_to_run("live", "mine@2").await;
    assert_has(there.round("live").await.1, "boom");
}
