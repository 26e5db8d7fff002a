//! The console's calls, over HTTP and through `matchwright status`.

use super::*;

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn a_backend_that_ran_no_round_shows_the_whole_deployment() {
    let redis = Backing::Redis.start().unwrap();
    let server = Server::start(&format!("redis = {:?}", redis.url())).await;
    let idle = Process::start("matchwright-backend", &["--redis", &redis.url()]);
    let ports = idle.ports("backend").await;
    let idle_backend = Clients::new(ports, ports, ports);
    let read = async |path: &str| idle_backend.ok(&format!("GET {path}"), NONE).await;
    for who in [("ann", 1500, "eu"), ("bob", 1540, "eu")] {
        server.join("", "duel", who).await;
    }
    let lonely = server.join("", "duel", ("cy", 2850, "sa")).await;
    let made = server.matches("", 1).await.remove(0);

    let recent = async || read("/v1/matches:recent?queue=duel").await.get("matches").cloned();
    let summary = eventually("the match", recent).await[0].take();
    assert_eq!((&summary["id"], &summary["team_sizes"]), (&json!(made), &json!([1, 1])));
    assert_eq!(summary["explanation"]["numbers"]["rating_gap"], 40);
    assert_eq!(read("/v1/matches:recent?queue=teams").await["matches"], NONE);

    let overview = read("/v1/overview").await;
    assert_eq!(overview["searching"], 1);
    assert_eq!(overview["oldest_tickets"][0]["id"], lonely);
    let load = eventually("the match's waits", async || {
        Some(read("/v1/queues/duel/load").await).filter(|it| it["typical_wait_seconds"].is_number())
    })
    .await;
    let cells = load["segments"].as_array().unwrap().iter().map(|it| {
        json!([it["region"], it["band"], it["tickets"], it["typical_wait_seconds"].is_number()])
    });
    assert_eq!(Value::from_iter(cells), json!([["eu", 1400, null, true], ["sa", 2800, 1, false]]));

    for path in ["/v1/queues/gone/load", "/v1/matches:recent?queue=gone", "/console/gone.js"] {
        assert_eq!(server.get("", path).await.0, 404, "{path}");
    }
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn status_prints_the_same_as_text_and_as_json() {
    let keys = key_of("red", "game") + &key_of("red", "deploy");
    let server = Server::start(&format!("[tenants.red.quotas]\nwaiting_tickets = 9\n{keys}")).await;
    for who in [("ann", 1500, "eu"), ("bob", 1540, "eu")] {
        server.join("red-game", "duel", who).await;
    }
    let lonely = server.join("red-game", "duel", ("cy", 2850, "\x1b[31msa")).await;
    let made = server.matches("red-deploy", 1).await.remove(0);
    let status = async |arguments: &[&str]| {
        let (code, printed) = server.status("red-deploy", arguments).await;
        assert!(code == 0 && !printed.contains('\x1b'), "{printed}");
        Vec::from_iter(printed.split_whitespace()).join(" ")
    };

    eventually("the match's waits", async || {
        server.get("red-deploy", "/v1/queues/duel/load").await.1["typical_wait_seconds"].as_f64()
    })
    .await;
    let text = status(&[]).await;
    for part in [
        "Tenant red at",
        "1 ticket searching",
        "duel@1 running",
        &format!("{lonely} duel"),
        &format!("{made} duel"),
        "Rating gap 40",
        "Last failure duel@1",
        "waiting_tickets 1 9 the deployment 0",
    ] {
        assert_has(&text, part);
    }
    let text = status(&["duel"]).await;
    assert_has(&text, "[31msa 2800 to 2999 1 -");
    assert_has(&text, "eu 1400 to 1599 0");

    let all: Value = serde_json::from_str(&status(&["duel", "--json"]).await).unwrap();
    let parts = Vec::from_iter(all.as_object().unwrap().keys());
    assert_eq!(parts, ["overview", "load", "queues", "matches", "functions", "quotas"]);
    assert_eq!(all["load"]["oldest_tickets"][0]["id"], lonely);
    assert_eq!(all["matches"], server.get("red-deploy", "/v1/matches:recent").await.1["matches"]);

    for (key, queue, cause) in [("red-game", "duel", "deploy"), ("red-deploy", "gone", "no queue")]
    {
        let (code, printed) = server.status(key, &[queue]).await;
        assert_eq!(code, 2, "{printed}");
        assert_has(&printed, cause);
    }
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_first_round_that_waits_for_a_compile_says_so() {
    let empty = tempfile::tempdir().unwrap();
    let cache = format!("sandbox.cache_dir={}", empty.path().display());
    let process = Process::start("matchwright serve", &["--set", &cache, "--set", "data_dir=none"]);
    let (frontend, backend) = (process.ports("frontend").await, process.ports("backend").await);
    Clients::new(frontend, backend, backend).enqueue(player("teams", "ann", 1500.0)).await;

    let backend = Clients::new(backend, backend, backend);
    let status = eventually("the compile", async || {
        Some(backend.ok("GET /v1/queues/teams", NONE).await).filter(|it| it["state"] == "COMPILING")
    })
    .await;
    assert_has(&status["cause"], "teams@1");
}
