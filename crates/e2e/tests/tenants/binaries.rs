//! What only a real process shows: its log, its signals and its exit.

use std::{fs, os::unix::fs::symlink, path::Path};

use crate::rig::*;

const COUNTS: &str = "GET /v1/ticket-counts";

/// As Kubernetes updates a ConfigMap: the file is a link through `..data`, which is swapped.
fn mount(folder: &Path, version: &str, text: &str) -> String {
    fs::create_dir(folder.join(version)).unwrap();
    fs::write(folder.join(version).join("config.toml"), text).unwrap();
    symlink(version, folder.join("..next")).unwrap();
    fs::rename(folder.join("..next"), folder.join("..data")).unwrap();
    let file = folder.join("config.toml");
    if !file.is_symlink() {
        symlink("..data/config.toml", &file).unwrap();
    }
    file.to_str().unwrap().into()
}

async fn client_of(serve: &Process) -> Client {
    let (frontend, backend) = (serve.ports("frontend").await, serve.ports("backend").await);
    Client::new(&Clients::new(frontend, serve.ports("query").await, backend))
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn serve_follows_a_mounted_file_through_bad_versions_and_logs_no_key() {
    let (folder, quick) = (tempfile::tempdir().unwrap(), "queues.duel.tick = '20ms'");
    let file = mount(folder.path(), "open", quick);
    let mut serve =
        Process::start("matchwright serve", &["--config", &file, "--set", "log.level=trace"]);
    let nobody = client_of(&serve).await;
    let red = nobody.clone().bearing(&key("red", "game"));
    red.ok_frontend(COUNTS, NONE).await;

    // No director's key is among them: `serve` has its own.
    let keyed = format!("{quick}\n{}{}", key_entry("red", "game"), key_entry("blue", "game"));
    mount(folder.path(), "keyed", &keyed);
    serve.logged(&["tenants and keys reloaded"]).await;
    red.play("duel", ["ann", "bob"]).await;
    nobody.clone().bearing(&key("blue", "game")).play("duel", ["ann", "bob"]).await;

    let pasted = format!("[[tenants.red.keys]]\nhash = {:?}\nrole = 'game'", key("red", "game"));
    for (version, text, logged) in [
        ("cut", "[[tenants.red.ke", "not valid TOML"),
        ("empty", "", "no tenants and no keys"),
        ("pasted", &pasted, "is a key; give the hash"),
        ("misspelt", &keyed.replace("tenants.red", "tenant.red"), "is not a setting"),
        ("slower", &keyed.replace("20ms", "1s"), "only at a restart"),
    ] {
        mount(folder.path(), version, text);
        serve.logged(&[logged]).await;
        red.ok_frontend(COUNTS, NONE).await;
        assert_eq!(nobody.frontend(COUNTS, NONE).await.0, 401, "{version}");
    }

    assert_eq!(nobody.clone().bearing("mwk_wrong").frontend(COUNTS, NONE).await.0, 401);
    assert_eq!(red.backend("GET /v1/functions", NONE).await.0, 403);
    serve.terminate();
    assert!(serve.exit().await.success());
    let log = serve.whole_log().await;
    assert!(log.contains("stopped") && !log.contains("mwk_"), "{log}");
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn separate_binaries_serve_two_tenants_once_the_director_has_its_key() {
    let (folder, redis) = (tempfile::tempdir().unwrap(), RedisServer::start());
    let file = mount(folder.path(), "first", &config_text("queues.duel.tick = '20ms'"));
    let [frontend, backend] = ["matchwright-frontend", "matchwright-backend"]
        .map(|name| Process::start(name, &["--config", &file, "--redis", &redis.url()]));
    let ports = backend.ports("backend").await;
    let nobody = Client::new(&Clients::new(frontend.ports("frontend").await, ports, ports));
    let director = |key: &str| {
        let (url, key) = (format!("http://{}", ports.grpc), format!("director.key={key}"));
        Process::start("matchwright-director", &["--backend", &url, "--set", &key])
    };

    let mut stranger = director("mwk_wrong");
    stranger.logged(&["the key is unknown", "director.key"]).await;
    stranger.kill().await;
    assert!(!stranger.whole_log().await.contains("mwk_"));
    let mut miscast = director(&key("red", "deploy"));
    miscast.logged(&["ListTenants", "a key with the role director"]).await;
    miscast.kill().await;
    assert!(!miscast.whole_log().await.contains("directing a tenant"));
    let _operator = director(&key("operator", "director"));
    for tenant in ["red", "blue"] {
        nobody.clone().bearing(&key(tenant, "game")).play("duel", ["ann", "bob"]).await;
    }
}
