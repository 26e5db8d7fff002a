//! Frontends on one Redis, or on one data folder, keep to one database.

use matchwright_config::Config;
use matchwright_server::{CancellationToken, Server, Tenants};
use tempfile::TempDir;

use crate::rig::*;

struct Frontend {
    game: Client,
    server: Server,
    stop: CancellationToken,
}

impl Frontend {
    async fn start(redis: &RedisServer, settings: &str) -> Result<Self, String> {
        let config = Config::from_toml(&format!("redis = {:?}\n{settings}", redis.url()));
        let (config, stop) = (config.unwrap().on_free_ports(), CancellationToken::new());
        let tenants = Tenants::open(&config).unwrap();
        let server = matchwright_frontend::start(&config, &tenants, stop.clone()).await;
        let server = server.map_err(|error| format!("{error:#}"))?;
        let ports = Ports { grpc: server.grpc_addr(), http: server.http_addr() };
        Ok(Self { game: Client::new(&Clients::new(ports, ports, ports)), server, stop })
    }

    async fn stop(self) {
        self.stop.cancel();
        self.server.wait().await.unwrap();
    }

    async fn import(&self) -> (u16, Value) {
        let seeds = json!({"ratings": [{"player": "ann", "rating": 1300}]});
        self.game.frontend("POST /v1/ratings/duel:import", seeds).await
    }

    async fn comes_to_answer(&self, status: u16, words: &str) {
        eventually(words, async || {
            let (given, reply) = self.import().await;
            (given == status && reply.to_string().contains(words)).then_some(())
        })
        .await;
    }
}

fn in_folder(folder: &TempDir) -> String {
    format!("data_dir = {:?}\n", folder.path())
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_second_database_is_refused_while_the_first_is_in_use() {
    let (redis, folder) = (RedisServer::start(), TempDir::new().unwrap());
    let first = Frontend::start(&redis, "data_dir = 'none'").await.unwrap();
    for settings in ["data_dir = 'none'", &in_folder(&folder)] {
        let refusal = Frontend::start(&redis, settings).await.err().unwrap();
        assert!(refusal.contains("in a temporary file") && refusal.contains("same history.url"));
    }
    assert_eq!(first.import().await.0, 200);

    first.stop().await;
    let _second = Frontend::start(&redis, &in_folder(&folder)).await.unwrap();
    let third = Frontend::start(&redis, &in_folder(&folder)).await.unwrap();
    assert_eq!(third.import().await.0, 200);
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn a_killed_frontend_that_had_nothing_to_lose_keeps_no_other_out() {
    let redis = RedisServer::start();
    let arguments = ["--redis", &redis.url(), "--set", "data_dir=none"];
    let mut killed = Process::start("matchwright-frontend", &arguments);
    killed.ports("frontend").await;
    killed.kill().await;
    assert_eq!(Frontend::start(&redis, "data_dir = 'none'").await.unwrap().import().await.0, 200);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn ratings_are_left_behind_only_on_purpose() {
    let (redis, [old, new]) = (RedisServer::start(), [(); 2].map(|()| TempDir::new().unwrap()));
    let first = Frontend::start(&redis, &in_folder(&old)).await.unwrap();
    assert_eq!(first.import().await.0, 200);
    first.stop().await;
    let refusal = Frontend::start(&redis, &in_folder(&new)).await.err().unwrap();
    assert!(refusal.contains(old.path().to_str().unwrap()), "{refusal}");

    let left_behind = Frontend::start(&redis, &in_folder(&old)).await.unwrap();
    let (_, fix) = refusal.split_once("on purpose, set ").unwrap();
    let moved = Frontend::start(&redis, &(in_folder(&new) + fix)).await.unwrap();
    assert_eq!(moved.import().await.1["written"], 1);
    left_behind.comes_to_answer(503, "another database").await;
    left_behind.stop().await;
    moved.stop().await;
    assert!(Frontend::start(&redis, &in_folder(&old)).await.is_err());
    assert!(Frontend::start(&redis, &in_folder(&new)).await.is_ok());
}

#[tokio::test]
#[ignore = "needs redis-server and PostgreSQL"]
async fn a_database_that_was_away_at_the_start_is_checked_before_it_is_used() {
    let (redis, mut postgres) =
        (RedisServer::start(), matchwright_testkit::PostgresServer::start());
    let _first = Frontend::start(&redis, "data_dir = 'none'").await.unwrap();
    postgres.stop();
    let late = Frontend::start(&redis, &format!("history.url = {:?}", postgres.url())).await;
    postgres.restart();
    late.unwrap().comes_to_answer(503, "another database").await;
    assert_eq!(postgres.query("SELECT count(*) FROM ratings"), "0");
}

#[tokio::test]
#[ignore = "needs PostgreSQL and the built binaries"]
async fn a_data_folder_keeps_to_the_database_that_has_its_ratings() {
    let (folder, postgres) =
        (TempDir::new().unwrap(), matchwright_testkit::PostgresServer::start());
    let serve =
        |arguments: &[&str]| Process::start_in(folder.path(), "matchwright serve", arguments);
    let url = format!("history.url={}", postgres.url());
    let mut first = serve(&["--set", &url]);
    let ports = first.ports("frontend").await;
    let seeds = json!({"ratings": [{"player": "ann", "rating": 2600}]});
    Clients::new(ports, ports, ports).ok("POST /v1/ratings/duel:import", seeds).await;
    first.terminate();
    assert!(first.exit().await.success());

    let mut forgetful = serve(&[]);
    forgetful.logged(&["of this data folder", "Set history.url as it was"]).await;
    assert!(!forgetful.exit().await.success());

    let again = serve(&["--set", &url]);
    let ports = again.ports("frontend").await;
    let ann = Clients::new(ports, ports, ports).ok("GET /v1/ratings/duel/ann", NONE).await;
    assert_eq!(ann["rating"].as_f64(), Some(2600.0));
}
