//! The walk of `examples/journey`. Its script checks each step before it tells it.

use matchwright_testkit::PostgresServer;

use super::*;

/// The README's transcript is the script's whole output, apart from what is left to chance.
#[track_caller]
fn assert_told_in_full(output: &str) {
    let readme = std::fs::read_to_string(example("journey/README.md")).unwrap();
    let transcript = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let beginnings = |text: &str| -> Vec<String> {
        let steps = text.lines().skip_while(|line| !line.starts_with("1."));
        steps.map(|line| line.chars().take(16).collect()).collect()
    };
    assert_eq!(beginnings(output), beginnings(transcript));
    assert!(output.contains("5. Everyone queues again"));
}

#[tokio::test]
#[ignore = "needs the built binaries and Python"]
async fn ten_players_get_from_the_queue_to_their_next_match_on_serve_alone() {
    let program = binary("matchwright");
    let arguments = ["--matchwright", program.to_str().unwrap()];
    assert_told_in_full(&Script::start(&example("journey/journey.py"), &arguments).finish().await);
}

#[tokio::test]
#[ignore = "needs redis-server, PostgreSQL, the built binaries and Python"]
async fn ten_players_do_so_through_the_separate_binaries_redis_and_postgresql() {
    let (redis, postgres) = (RedisServer::start(), PostgresServer::start());
    let (config, redis) = (example("journey/matchwright.toml"), redis.url());
    let history = format!("history.url={}", postgres.url());
    let start = |name: &str, more: &[&str]| {
        let shared = ["--config", &config, "--redis", &redis, "--set", &history];
        Process::start(&format!("matchwright-{name}"), &[&shared, more].concat())
    };
    let (frontend, backend) = (start("frontend", &[]), start("backend", &[]));
    let frontend_url = format!("http://{}", frontend.ports("frontend").await.http);
    let backend_url = format!("http://{}", backend.ports("backend").await.grpc);

    let arguments = ["--frontend", &frontend_url, "--fleet-port", "0"];
    let mut script = Script::start(&example("journey/journey.py"), &arguments);
    let listening = script.line().await.unwrap();
    let fleet = format!("allocators.fleet.url={}", listening.rsplit(' ').next().unwrap());
    let _director = start("director", &["--backend", &backend_url, "--set", &fleet]);
    assert_told_in_full(&script.finish().await);
    assert_eq!(postgres.query("SELECT count(*) FROM ratings WHERE games = 1").trim(), "10");
}
