//! What the binaries do with no settings.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use super::*;

async fn serve(folder: &Path, arguments: &[&str]) -> (Process, Clients) {
    let process = Process::start_in(folder, "matchwright serve", arguments);
    let (frontend, backend) = (process.ports("frontend").await, process.ports("backend").await);
    (process, Clients::new(frontend, backend, backend))
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn what_serve_acknowledged_survives_a_kill_in_a_private_folder() {
    let folder = tempfile::tempdir().unwrap();
    let (mut process, game) = serve(folder.path(), &[]).await;
    let command = async |line: &str| {
        let backend = format!("--backend=http://{}", game.backend_ports.grpc);
        let mut command = tokio::process::Command::new(binary("matchwright"));
        command.args(line.split(' ')).arg(backend).current_dir(folder.path());
        let output = command.output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    fs::copy(repository_file("functions/dist/pairs.wasm"), folder.path().join("own.wasm")).unwrap();
    let queue = "[queues.ranked]\nfunction = 'own'\ntick = '20ms'\nrating.model = 'elo'";
    fs::write(folder.path().join("queue.toml"), queue).unwrap();
    command("fn push own.wasm --name own").await;
    command("queue apply queue.toml").await;

    let play = async |game: &Clients| {
        game.enqueue(player("ranked", "ann", 1500.0)).await;
        let bob = game.enqueue(player("ranked", "bob", 1500.0)).await;
        finished(game, &bob).await["match"]["id"].as_str().unwrap().to_owned()
    };
    let played = play(&game).await;
    game.ok(&format!("POST /v1/matches/{played}/result"), json!({"ranks": [1, 2]})).await;
    let rating = game.ok("GET /v1/ratings/ranked/ann", NONE).await;
    let token = game.ok(&format!("POST /v1/matches/{played}/token"), NONE).await["token"].take();
    process.kill().await;

    let (_process, game) = serve(folder.path(), &[]).await;
    assert_eq!(
        (&rating["games"], &game.ok("GET /v1/ratings/ranked/ann", NONE).await),
        (&json!(1), &rating)
    );
    game.ok(
        &format!("GET /v1/matches/{played}/result?access_token={}", token.as_str().unwrap()),
        NONE,
    )
    .await;
    assert_ne!(play(&game).await, played);
    let mode = folder.path().join("matchwright-data").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn told_to_keep_nothing_serve_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (mut process, game) = serve(folder.path(), &["--set", "data_dir=none"]).await;
    game.enqueue(player("duel", "ann", 1500.0)).await;
    process.terminate();
    assert!(process.exit().await.success());
    let tickets = repository_file("examples/tickets/duel.csv");
    for (command, arguments) in [
        ("matchwright demo --players 2", &[][..]),
        ("matchwright sim --function duel --tickets", &[tickets.to_str().unwrap()]),
    ] {
        let mut process = Process::start_in(folder.path(), command, arguments);
        assert!(process.exit().await.success(), "{command}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_separate_service_without_redis_is_refused_with_the_fix() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["frontend", "query", "backend"] {
        let mut process = Process::start_in(folder.path(), &format!("matchwright-{name}"), &[]);
        process.logged(&["needs Redis", "--redis", "matchwright serve"]).await;
        assert_eq!(process.exit().await.code(), Some(1));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn the_operators_port_on_loopback_answers_only_to_its_own_names() {
    let folder = tempfile::tempdir().unwrap();
    let (process, game) = serve(folder.path(), &["--set", "metrics.port=0"]).await;
    let address = process.logged(&["serving metrics"]).await["address"].take();
    for (host, status) in [("localhost", 200), ("other.example", 403)] {
        let request = game.web().get(format!("http://{}/metrics", address.as_str().unwrap()));
        assert_eq!(request.header("host", host).send().await.unwrap().status(), status);
    }
}
