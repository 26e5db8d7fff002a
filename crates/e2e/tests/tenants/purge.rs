//! An operator removes one tenant's data.

use std::{
    fs,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use matchwright_history::Database;
use matchwright_model::Time;
use tempfile::TempDir;

use crate::{commands::*, rig::*};

on_both_stores!(nothing_is_left_and_the_neighbour_is_whole);

/// Leaves something in every place where a tenant has data, all of it marked with `MARK-TENANT`.
/// Gives the calls that read it.
async fn fill(site: &Site, tenant: &str) -> Vec<(&'static str, String)> {
    let (game, deploy) = (site.caller(tenant, "game"), site.caller(tenant, "deploy"));
    let mark = format!("MARK-{tenant}");
    let module = BASE64_STANDARD.encode(modules::tiny(modules::IDLES));
    deploy.ok_backend("POST /v1/functions/own:push", json!({"module": module, "note": mark})).await;
    let definition = json!({"definition": format!("function = 'own' # {mark}")});
    deploy.ok_backend("POST /v1/queues/arena:apply", definition).await;

    let played = game.play("ranked", [&format!("{mark}-ann"), &format!("{mark}-bob")]).await;
    let [ticket, id] = [&played["id"], &played["match"]["id"]].map(|id| id.as_str().unwrap());
    game.ok_frontend(&format!("POST /v1/matches/{id}/result"), json!({"ranks": [1, 2]})).await;
    let waiting = game.enqueue(player("arena", &format!("{mark}-cat"), 1500.0)).await;
    let recording = eventually("a recording", async || {
        let listed = deploy.ok_backend(&format!("GET /v1/recordings?match_id={id}"), NONE).await;
        listed["recordings"][0]["id"].as_str().map(String::from)
    });
    let reads = vec![
        ("deploy", format!("GET /v1/recordings/{}", recording.await)),
        ("deploy", "GET /v1/functions/own".into()),
        ("deploy", "GET /v1/queues/arena".into()),
        ("game", format!("GET /v1/tickets/{waiting}")),
        ("game", format!("GET /v1/tickets/{ticket}/trail")),
        ("game", format!("GET /v1/matches/{id}")),
        ("game", format!("GET /v1/matches/{id}/result")),
        ("game", format!("GET /v1/players/{mark}-ann")),
    ];
    let all_answer = async || statuses(site, tenant, &reads).await.eq(&[200; 8]).then_some(());
    eventually("the trail", all_answer).await;
    reads
}

async fn statuses(site: &Site, tenant: &str, reads: &[(&str, String)]) -> Vec<u16> {
    let mut statuses = Vec::new();
    for (role, line) in reads {
        let Clients { frontend_ports, backend_ports, .. } = site.clients;
        let port = if *role == "game" { frontend_ports } else { backend_ports };
        statuses.push(site.caller(tenant, role).send(port.http, line, NONE).await.status().into());
    }
    statuses
}

/// Reports a match of 1971 and has it expire.
async fn archive_a_match(site: &Site, tenant: &str) {
    let database = Database::open(&site.config, tenant).await.unwrap();
    let then = Time::from_micros(40_000_000_000_000);
    let game = matchwright_proto::v1::Match {
        id: "old".into(),
        create_time: Some(then.into()),
        ..Default::default()
    };
    let matches = vec![matchwright_history::PlayedMatch::new(game, None)];
    database.record(&matchwright_history::Batch { tickets: vec![], matches }, None).await.unwrap();
    database.expire(Time::system()).await.unwrap();
}

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The top-level folders and files, and Redis, in which the tenant's name or mark is found.
fn traces(site: &Site, data: &Path, tenant: &str) -> Vec<String> {
    let mut places = Vec::new();
    for file in files_in(data) {
        let mut parts = file.strip_prefix(data).unwrap().iter();

        let is_database = file.to_string_lossy().contains("history.sqlite");
        // In another process, since closing a file would drop this one's locks on SQLite.
        let grep = || {
            let mut grep = std::process::Command::new("grep");
            grep.args(["-q", &format!("MARK-{tenant}")]).arg(&file).status().unwrap().success()
        };
        if parts.clone().any(|part| part == tenant) || grep() {
            let place = parts.next().unwrap().to_string_lossy();
            places.push(if is_database { "history".into() } else { place.into_owned() });
        }
    }
    let keys =
        |redis: &RedisServer| redis.command::<Vec<String>>(&["KEYS", &format!("*{{{tenant}}}*")]);
    places.extend(site.redis.iter().flat_map(keys).map(|_| "redis".into()));
    places.sort();
    places.dedup();
    places
}

async fn nothing_is_left_and_the_neighbour_is_whole(backing: Backing) {
    let data = TempDir::new().unwrap();
    let data = data.path();
    let settings = format!(
        "data_dir = {data:?}\nhistory.archive_dir = {:?}\n\
         queues.ranked = {{ function = 'pairs', tick = '20ms', rating.model = 'elo' }}",
        data.join("archives")
    );
    let site = Site::start(backing, &settings).await;
    let (red, blue) = tokio::join!(fill(&site, "red"), fill(&site, "blue"));
    archive_a_match(&site, "red").await;
    archive_a_match(&site, "blue").await;
    let store: &[_] = if backing == Backing::Redis { &["redis"] } else { &["shelf", "tickets"] };
    let everywhere = [&["archives", "compiled", "history"], store].concat();
    assert_eq!(traces(&site, data, "red"), everywhere);

    let frontend = site.clients.frontend_ports.grpc;
    let tenant =
        |owner| format!("MW_KEY={} matchwright tenant --frontend {frontend}", key(owner, "deploy"));
    let operator = tenant("operator");
    refused(data, &format!("{operator} purge red --yes"), "tenants.red.suspended = true").await;
    site.suspend("red", true).await;
    refused(data, &format!("{operator} purge red"), "give --yes").await;
    refused(data, &format!("{operator} purge rde --yes"), "the nearest is red").await;
    refused(data, &format!("{} purge red --yes", tenant("blue")), "operator's keys").await;
    assert_eq!(traces(&site, data, "red"), everywhere);

    let purged = json_of(data, &format!("{operator} purge red --yes")).await;
    assert!(purged["rows"] != "0" && purged["archives"] == 1, "{purged}");
    assert_eq!(statuses(&site, "blue", &blue).await, [200; 8]);
    site.caller("blue", "game").play("ranked", ["dan", "eve"]).await;
    let purges = json_of(data, &format!("{operator} purges")).await;
    let [event] = &purges["events"].as_array().unwrap()[..] else { panic!("{purges}") };
    assert_eq!([&event["actor"], &event["subject"]], ["operator deploy", "red"]);
    // After a reload's delay, in which whatever still ran for it would have written again.
    site.rewrite(|text| text + &key_entry("green", "game")).await;
    assert_eq!(traces(&site, data, "red"), [""; 0]);
    assert_eq!(traces(&site, data, "blue"), everywhere);

    site.suspend("red", false).await;
    assert_eq!(statuses(&site, "red", &red).await, [404; 8]);
    let (game, deploy) = (site.caller("red", "game"), site.caller("red", "deploy"));
    assert_eq!(deploy.ok_backend("GET /v1/audit-events", NONE).await, json!({}));
    assert_eq!(game.ok_frontend("GET /v1/ratings/ranked/MARK-red-ann", NONE).await["games"], 0);
    game.play("ranked", ["MARK-red-cat", "dan"]).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_tenant_that_has_left_the_config_is_purged_when_that_is_meant() {
    let site = Site::undirected(Backing::Redis, "").await;
    site.caller("red", "game").enqueue(player("duel", "ann", 1500.0)).await;
    site.caller("red", "deploy").ok_backend("POST /v1/queues/duel:pause", NONE).await;
    let red = site.tenants.get("red").unwrap();
    let without = |text: String, role| text.replace(&key_entry("red", role), "");
    site.rewrite(|text| ROLES.into_iter().fold(text, without)).await;
    red.stopped().await;

    let (operator, line) = (site.caller("operator", "deploy"), "POST /v1/tenants/red:purge");
    let keys = || site.redis.as_ref().unwrap().command::<Vec<String>>(&["KEYS", "*{red}*"]);
    assert_eq!(operator.frontend(line, NONE).await.0, 404);
    assert!(!keys().is_empty());
    operator.ok_frontend(line, json!({"unlisted": true})).await;
    assert_eq!(keys(), [""; 0]);
    for name in ["_operator", "%2E%2E%2Fx", "*", "Blue"] {
        let line = format!("POST /v1/tenants/{name}:purge");
        assert_eq!(operator.frontend(&line, json!({"unlisted": true})).await.0, 400, "{name}");
    }
}
