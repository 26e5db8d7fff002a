//! Each folder in `samples` is what a deployment had stored at some version, with the answers that
//! it gave. None is ever changed: if a test here fails, the change to a format is wrong.
//!
//! When a format changes, add one by running these tests with `FREEZE=NAME` and `--include-ignored`.

mod dump;
mod scene;

use std::{
    env, fs,
    io::Read,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::read::GzDecoder;
use matchwright_history::Database;
use matchwright_model::Time;
use matchwright_recording::Recording;
use matchwright_testkit::PostgresServer;
use tempfile::TempDir;

use crate::{purge::files_in, rig::*};

/// The store's clock in the Redis samples, and a time by which the other samples are past keeping.
const YEAR_2100: Time = Time::from_micros(4_102_444_800_000_000);

/// Makes the sample that `FREEZE` names, if any, and gives this part of every sample.
async fn samples(part: &str, freeze: impl AsyncFnOnce(&Path)) -> Vec<PathBuf> {
    let all = repository_file("crates/e2e/tests/tenants/frozen/samples");
    if let Some(name) = env::var_os("FREEZE") {
        let folder = all.join(name).join(part);
        assert!(!folder.exists(), "{} exists, and must stay as it is", folder.display());
        fs::create_dir_all(&folder).unwrap();
        freeze(&folder).await;
    }
    let found = Vec::from_iter(fs::read_dir(all).unwrap().map(|it| it.unwrap().path().join(part)));
    assert!(!found.is_empty());
    found
}

/// `place` says where the state is.
async fn start(sample: &Path, place: &str) -> Site {
    let settings = fs::read_to_string(sample.join("config.toml")).unwrap();
    Site::undirected(Backing::Memory, &format!("{place}\n{settings}")).await
}

/// A call is a role, a verb and a path.
async fn ask(site: &Site, call: &str, body: Value) -> Value {
    match call.split_once(' ').unwrap() {
        ("game", line) => site.caller("red", "game").ok_frontend(line, body).await,
        (role, line) => site.caller("red", role).ok_backend(line, body).await,
    }
}

/// Later versions may add fields.
fn covers(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(then)) => then.iter().all(|(name, then)| covers(&now[name], then)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| covers(now, then))
        }
        _ => now == then,
    }
}

/// Checks every answer, that the recording opens, and that the pushed module runs. Gives the ids.
async fn reopen(site: &Site, sample: &Path) -> Value {
    let file = fs::read(sample.join("answers.json")).unwrap();
    let mut frozen: Value = serde_json::from_slice(&file).unwrap();
    for (call, then) in frozen["answers"].as_object().unwrap() {
        let now = ask(site, call, NONE).await;
        assert!(covers(&now, then), "{call} gave\n{now}\nin place of\n{then}");
    }
    let ids = frozen["ids"].take();
    let fetch = format!("deploy GET /v1/recordings/{}", text(&ids["recording"]));
    let file = BASE64_STANDARD.decode(text(&ask(site, &fetch, NONE).await["result"]["data"]));
    assert_eq!(Recording::decode(&file.unwrap()).unwrap().input.tickets[0].players()[0].id, "ann");

    ask(site, "game POST /v1/tickets", player("arena", "zed", 1500.0)).await;
    let report = eventually("a round", async || {
        let poll = ask(site, "director POST /v1/queues:poll", json!({"queues": ["arena"]})).await;
        poll["result"]["report"].get("error").cloned()
    });
    let report = report.await;
    assert!(text(&report).contains("own@2") && text(&report).contains("boom"), "{report}");
    ids
}

/// The ladder is ranked, and a result from before can be taken back.
async fn correct(site: &Site) {
    let board = ask(site, "game GET /v1/ratings/lobby?min_games=1", NONE).await["ratings"].take();
    assert_eq!((&board[0]["player"], &board[1]["rank"]), (&json!("ann"), &json!(2)), "{board}");
    let played = ask(site, "game GET /v1/players/bob/history", NONE).await["matches"][0].take();
    let amend = format!("game POST /v1/matches/{}/amend", text(&played["id"]));
    ask(site, &amend, json!({"void": true, "reason": "a cheat"})).await;

    let change = |it: &Value| it["after"].as_f64().unwrap() - it["before"].as_f64().unwrap();
    let taken_back =
        ask(site, "game GET /v1/players/bob/history", NONE).await["corrections"].take();
    let voided = taken_back.as_array().unwrap().iter().find(|it| it["kind"] == "VOIDED").unwrap();
    assert!((change(voided) + change(&played["change"])).abs() < 1e-9, "{voided}");
    assert_eq!(ask(site, "game GET /v1/ratings/lobby/bob", NONE).await["games"], 0);
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

fn unzipped(file: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(fs::File::open(file).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

fn on_servers(redis: &RedisServer, postgres: &PostgresServer, database: &str) -> String {
    let url = format!("postgres://postgres@127.0.0.1:{}/{database}", postgres.port());
    format!("redis = {:?}\nhistory.url = {url:?}", redis.url())
}

#[tokio::test]
#[ignore = "needs redis-server and PostgreSQL"]
async fn what_redis_and_postgres_held_opens_and_plays_on() {
    let postgres = PostgresServer::start();
    let freeze = async |sample: &Path| {
        let redis = RedisServer::start();
        postgres.query("CREATE DATABASE original");
        dump::set_clock_ahead(&redis);
        let site = scene::play(sample, &on_servers(&redis, &postgres, "original")).await;
        drop(site);
        fs::write(sample.join("redis.txt"), dump::of_redis(&redis)).unwrap();
        fs::write(sample.join("postgres.sql"), dump::of_postgres(&postgres, "original")).unwrap();
    };
    for sample in samples("servers", freeze).await {
        let (redis, read) = (RedisServer::start(), |name| fs::read_to_string(sample.join(name)));
        dump::into_redis(&redis, &read("redis.txt").unwrap());
        postgres.query("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
        postgres.query(&read("postgres.sql").unwrap());
        let site = start(&sample, &on_servers(&redis, &postgres, "postgres")).await;
        let ids = reopen(&site, &sample).await;

        // The first version kept no arrivals.
        if !sample.ends_with("1/servers") {
            let traffic = ask(&site, "game GET /v1/queues/lobby/traffic", NONE).await;
            let leader = &traffic["result"]["tickets"][0]["extensions"]["party"]["players"][0];
            assert_eq!(leader["attributes"]["rating"], 1300.0, "{traffic}");
        }

        let mut again = player("lobby", "gus", 1500.0);
        again["idempotency_key"] = "once".into();
        assert_eq!(ask(&site, "game POST /v1/tickets", again).await["id"], ids["waiting"]);
        let result = format!("game POST /v1/matches/{}/result", text(&ids["running"]));
        assert_eq!(ask(&site, &result, json!({"ranks": [1, 2]})).await["changes"][0]["games"], 2);
        ask(&site, "game POST /v1/tickets", player("lobby", "hal", 1500.0)).await;
        let claimed = scene::claim(&site).await;
        assert_eq!(claimed["match"]["teams"][0]["players"][0]["ticket_id"], ids["waiting"]);
        correct(&site).await;
    }
}

#[tokio::test]
async fn a_data_folder_opens_and_gives_the_same_archives() {
    let freeze = async |sample: &Path| {
        let data = TempDir::new().unwrap();
        let site = scene::play(sample, &format!("data_dir = {:?}", data.path())).await;
        dump::of_folder(data.path(), sample);
        archive_all(&site, &sample.join("archives")).await;
    };
    for sample in samples("folder", freeze).await {
        let data = TempDir::new().unwrap();
        dump::copy(&sample.join("shelf"), &data.path().join("shelf"), |bytes| bytes);
        let database = unzipped(&sample.join("history.sqlite.gz"));
        fs::write(data.path().join("history.sqlite"), database).unwrap();
        let site = start(&sample, &format!("data_dir = {:?}", data.path())).await;
        reopen(&site, &sample).await;
        let copy = TempDir::new().unwrap();
        fs::write(copy.path().join("history.sqlite"), unzipped(&sample.join("history.sqlite.gz")))
            .unwrap();
        correct(&start(&sample, &format!("data_dir = {:?}", copy.path())).await).await;

        archive_all(&site, &data.path().join("archives")).await;
        for file in files_in(&sample.join("archives")) {
            let rows = |file: &Path| -> Vec<Value> {
                let lines = String::from_utf8(unzipped(file)).unwrap();
                lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
            };
            let now = rows(&data.path().join(file.strip_prefix(&sample).unwrap()));
            for then in rows(&file) {
                assert!(now.iter().any(|now| covers(now, &then)), "{}: {then}", file.display());
            }
        }
    }
}

async fn archive_all(site: &Site, folder: &Path) {
    let mut config = site.config.clone();
    config.history = matchwright_config::Config::from_toml("").unwrap().history;
    config.history.archive_dir = Some(folder.into());
    Database::open(&config, "red").await.unwrap().expire(YEAR_2100).await.unwrap();
}
