//! Clients that share no code with Matchwright, against `matchwright serve`.

use std::{path::Path, process::Stdio};

use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use super::*;

/// The process, and its frontend's, query service's and backend's ports.
async fn serve() -> (Process, [Ports; 3]) {
    let settings = ["--set", "backend.evaluator_timeout=1h", "--set", "sandbox.deadline=1h"];
    let server = Process::start("matchwright serve", &settings);
    let ports = [
        server.ports("frontend").await,
        server.ports("query").await,
        server.ports("backend").await,
    ];
    (server, ports)
}

/// A running program. It is killed when dropped.
struct Program {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Program {
    fn start(command: &mut Command) -> Self {
        // Everything here is on this machine.
        command.env("no_proxy", "127.0.0.1").stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap_or_else(|error| {
            panic!("cannot start {command:?}: {error}; scripts/test installs it")
        });
        Self { output: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn python(script: &str, stubs: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new("python3");
        command.arg(repository_file("examples/python").join(script)).args(arguments);
        // The safe path keeps out stubs that someone generated beside the scripts.
        Self::start(command.env("PYTHONPATH", stubs).env("PYTHONSAFEPATH", "1"))
    }

    async fn line(&mut self) -> Option<String> {
        patiently("a program's output", self.output.next_line()).await.unwrap()
    }

    /// The remaining lines of a program that must succeed.
    async fn finish(mut self) -> Vec<String> {
        let mut lines = Vec::new();
        while let Some(line) = self.line().await {
            lines.push(line);
        }
        assert!(self.child.wait().await.unwrap().success(), "it failed after {lines:?}");
        lines
    }
}

async fn run(program: &str, arguments: &[&str]) -> String {
    Program::start(Command::new(program).args(arguments)).finish().await.join("\n")
}

#[tokio::test]
#[ignore = "needs the built binaries, and Python with examples/python/requirements.txt"]
async fn the_python_example_gets_the_same_matches_from_its_function_and_from_a_module() {
    let (_server, ports) = serve().await;
    let [frontend, query, backend] = ports.map(|ports| ports.grpc.to_string());
    let stubs = tempfile::tempdir().unwrap();
    let python = |script, arguments: &[&str]| Program::python(script, stubs.path(), arguments);
    python("generate.py", &[stubs.path().to_str().unwrap()]).finish().await;
    let mut function = python("match_function.py", &["--query", &query, "--listen", "127.0.0.1:0"]);
    let listening = function.line().await.unwrap();
    let port = listening.strip_prefix("listening on port ").unwrap();

    for host in ["127.0.0.1", "wasm://pairs"] {
        let mut clients = Vec::new();
        for (mode, players) in
            [("ranked", &["ann", "bob"][..]), ("casual", &["cy", "di", "ed", "flo"])]
        {
            let arguments = [&["--frontend", &frontend, "--mode", mode], players].concat();
            let mut client = python("client.py", &arguments);
            for player in players {
                assert_eq!(client.line().await.unwrap(), format!("{player} is waiting"));
            }
            clients.push(client);
        }
        let arguments =
            ["--backend", &backend, "--function-host", host, "--function-port", port, "--once"];
        assert_eq!(
            python("director.py", &arguments).finish().await,
            [
                "ann and bob go to game-1.example:7777",
                "cy and di go to game-2.example:7777",
                "ed and flo go to game-3.example:7777",
            ],
            "with {host}"
        );
        let told = futures::future::join_all(clients.into_iter().map(Program::finish)).await;
        let expected = [("ann", 1), ("bob", 1), ("cy", 2), ("di", 2), ("ed", 3), ("flo", 3)]
            .map(|(player, game)| format!("{player} plays on game-{game}.example:7777"));
        assert_eq!(told.concat(), expected);
    }
}

#[tokio::test]
#[ignore = "needs the built binaries and grpcurl"]
async fn grpcurl_finds_and_calls_every_service_through_reflection() {
    let (_server, [frontend, query, backend]) = serve().await;
    let call = async |ports: Ports, method: &str, body: Value| -> Value {
        let arguments = ["-plaintext", "-d", &body.to_string(), &ports.grpc.to_string(), method];
        run("grpcurl", &arguments).await.parse().unwrap()
    };
    for (ports, name) in [(frontend, "Frontend"), (query, "Query"), (backend, "Backend")] {
        let listed = run("grpcurl", &["-plaintext", &ports.grpc.to_string(), "list"]).await;
        let ours = Vec::from_iter(listed.lines().filter(|line| line.starts_with("openmatch.")));
        assert_eq!(ours, [format!("openmatch.{name}Service")]);
        let health = call(ports, "grpc.health.v1.Health/Check", json!({})).await;
        assert_eq!(health, json!({"status": "SERVING"}));
    }

    let score =
        json!({"@type": "type.googleapis.com/openmatch.DefaultEvaluationCriteria", "score": 2});
    let ticket = json!({"ticket": {"extensions": {"score": score}}});
    let made = call(frontend, "openmatch.FrontendService/CreateTicket", ticket).await;
    assert_eq!(made["extensions"]["score"], score);
    let found = call(query, "openmatch.QueryService/QueryTickets", json!({"pool": {}})).await;
    assert_eq!(found, json!({"tickets": [made]}));
    let group = json!({"ticket_ids": [made["id"]], "assignment": {"connection": "server"}});
    call(backend, "openmatch.BackendService/AssignTickets", json!({"assignments": [group]})).await;
    let id = json!({"ticket_id": made["id"]});
    let read = call(frontend, "openmatch.FrontendService/GetTicket", id).await;
    assert_eq!(read["assignment"]["connection"], "server");
}

#[tokio::test]
#[ignore = "needs the built binaries and curl"]
async fn curl_makes_a_match_through_the_gateway() {
    let (_server, [frontend, query, backend]) = serve().await;
    // With `-d` alone curl claims to send a form, which is how people call it.
    let post = async |ports: Ports, path: &str, body: Value| -> Value {
        let url = format!("http://{}/v1/{path}", ports.http);
        run("curl", &["-sSf", "-d", &body.to_string(), &url]).await.parse().unwrap()
    };
    let mut tickets = Vec::new();
    for _ in 0..2 {
        tickets.push(post(frontend, "frontendservice/tickets", json!({"ticket": {}})).await);
    }
    let found = post(query, "queryservice/tickets:query", json!({"pool": {}})).await;
    assert_eq!(found["result"]["tickets"], json!(tickets));
    let fetch = json!({"config": {"host": "wasm://pairs"}, "profile": {"pools": [{}]}});
    let fetched = post(backend, "backendservice/matches:fetch", fetch).await;
    assert_eq!(fetched["result"]["match"]["tickets"], json!(tickets));

    let id = tickets[0]["id"].as_str().unwrap();
    let url = format!("http://{}/v1/frontendservice/tickets/{id}/assignments", frontend.http);
    let mut watch = Program::start(Command::new("curl").args(["-sSfN", &url]));
    let group = json!({"ticket_ids": [id], "assignment": {"connection": "server"}});
    post(backend, "backendservice/tickets:assign", json!({"assignments": [group]})).await;
    let told: Value = watch.line().await.unwrap().parse().unwrap();
    assert_eq!(told, json!({"result": {"assignment": {"connection": "server"}}}));
    for ports in [frontend, query, backend] {
        assert_eq!(run("curl", &["-sSf", &format!("http://{}/healthz", ports.http)]).await, "ok");
    }
}
