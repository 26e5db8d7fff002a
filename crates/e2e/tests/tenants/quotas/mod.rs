//! Each quota stops its own tenant and no other, and can be changed while the servers run.

pub(crate) mod modules;

use std::fs;

use futures::future::join_all;
use matchwright_e2e::modules::{BURNS, IDLES, TAKES_4_MIB, untried};
use matchwright_proto::openmatch as om;
use tonic::{Code, Status};
use tonic_types::StatusExt;

use self::modules::*;
use crate::rig::*;

on_both_stores!(waiting_tickets_and_bytes_are_held_to_their_quotas_at_both_doors);

fn red(quotas: &str) -> String {
    format!("[tenants.red.quotas]\n{quotas}\n")
}

/// The line for one quota in a tenant's own report.
async fn usage(clients: &Clients, tenant: &str, quota: &str) -> Value {
    let report = caller(clients, tenant, "deploy").ok_backend("GET /v1/usage", NONE).await;
    report["quotas"].as_array().unwrap().iter().find(|it| it["name"] == quota).unwrap().clone()
}

#[track_caller]
fn assert_over(quota: &str, (status, reply): (u16, Value)) {
    assert_eq!(status, 429, "{reply}");
    assert!(reply["message"].as_str().unwrap().contains(&format!("quotas.{quota}")), "{reply}");
}

/// Also says whether it offers a retry.
#[track_caller]
fn quota_of(refusal: Status) -> (String, bool) {
    assert_eq!(refusal.code(), Code::ResourceExhausted, "{refusal}");
    let quota = refusal.get_details_error_info().unwrap().metadata["quota"].clone();
    (quota, refusal.get_details_retry_info().is_some())
}

#[tokio::test]
async fn a_tenant_over_its_rate_can_still_finish_what_it_began() {
    let site = Site::undirected(Backing::Memory, &red("requests_per_second = 1000")).await;
    let (game, port) = (site.caller("red", "game"), site.clients.frontend_ports.http);
    game.enqueue(player("duel", "ann", 1500.0)).await;
    game.enqueue(player("duel", "bo", 1500.0)).await;
    let leaver = game.enqueue(player("teams", "cy", 1500.0)).await;
    site.rewrite(|text| text.replace("second = 1000", "second = 1")).await;

    let flood = |game: Client| async move {
        join_all((0..50).map(|_| game.send(port, "GET /v1/ticket-counts", NONE))).await
    };
    let refused =
        flood(game.clone()).await.into_iter().find(|reply| reply.status() != 200).unwrap();
    assert_eq!(refused.headers()["retry-after"], "1");
    assert_over("requests_per_second", (refused.status().into(), refused.json().await.unwrap()));
    assert!(flood(site.caller("blue", "game")).await.iter().all(|reply| reply.status() == 200));

    let flooding = async {
        loop {
            flood(game.clone()).await;
        }
    };
    let finishing = async {
        game.ok_frontend(&format!("DELETE /v1/tickets/{leaver}"), NONE).await;
        site.direct("operator");
        let store = site.tenants.get("red").unwrap().store().clone();
        eventually("a match", async || (store.counts().await.unwrap().assigned == 2).then_some(()))
            .await;
    };
    tokio::select! {
        () = flooding => {}
        () = finishing => {}
    }
}

#[tokio::test]
async fn each_ticket_of_a_bulk_call_counts_as_a_request() {
    let site = Site::undirected(Backing::Memory, &red("requests_per_second = 20")).await;
    let game = site.caller("red", "game");
    let tickets = Vec::from_iter((0..100).map(|id| player("duel", &id.to_string(), 1500.0)));
    let reply = game.ok_frontend("POST /v1/tickets:batchCreate", json!({"tickets": tickets})).await;
    let results = reply["results"].as_array().unwrap();
    let ids = Vec::from_iter(results.iter().map_while(|it| it["status"]["id"].as_str()));
    assert!((20..100).contains(&ids.len()) && results.len() == 100, "{reply}");
    for refused in &results[ids.len()..] {
        assert_eq!(refused["error"]["code"], 8);
        assert!(refused["error"]["details"].to_string().contains("retry_delay"), "{refused}");
    }

    let reply = game.ok_frontend("POST /v1/tickets:batchCancel", json!({"ids": ids})).await;
    let results = reply["results"].as_array().unwrap();
    assert!(results.iter().all(|it| it["status"]["state"] == "CANCELLED"), "{reply}");
}

#[tokio::test]
async fn a_stream_that_its_client_drops_makes_room_for_another() {
    let site = Site::undirected(Backing::Memory, &red("open_streams = 2")).await;
    let (game, port) = (site.caller("red", "game"), site.clients.frontend_ports.http);
    let id = game.enqueue(player("duel", "ann", 1500.0)).await;
    let line = format!("GET /v1/tickets/{id}/events");
    let watch = || game.request(om::WatchAssignmentsRequest { ticket_id: id.clone() });

    let _events = game.send(port, &line, NONE).await.error_for_status().unwrap();
    let watching = site.clients.frontend().watch_assignments(watch()).await.unwrap();
    assert_over("open_streams", game.frontend(&line, NONE).await);
    let streams = usage(&site.clients, "red", "open_streams").await;
    assert_eq!([&streams["used"], &streams["refusals"]], ["2", "1"]);

    drop(watching);
    eventually("room", async || site.clients.frontend().watch_assignments(watch()).await.ok())
        .await;
}

#[tokio::test]
async fn one_players_token_cannot_use_up_its_studios_streams() {
    let site = Site::undirected(Backing::Memory, &red("open_streams = 20")).await;
    let (game, port) = (site.caller("red", "game"), site.clients.frontend_ports.http);
    let watches = async |id: &str, count: usize| {
        let id = game.enqueue(player("teams", id, 1500.0)).await;
        let minted = game.ok_frontend(&format!("POST /v1/tickets/{id}/token"), json!({})).await;
        let (holder, line) = (
            site.bearer(minted["token"].as_str().unwrap()),
            format!("GET /v1/tickets/{id}/events"),
        );
        let replies = join_all((0..count).map(|_| holder.send(port, &line, NONE))).await;
        replies.into_iter().partition::<Vec<_>, _>(|reply| reply.status() == 200)
    };
    let (open, mut refused) = watches("greedy", 40).await;
    assert_eq!(open.len(), 16);
    assert!(refused.remove(0).text().await.unwrap().contains("16 calls and streams"));
    assert_eq!(watches("modest", 4).await.0.len(), 4);
}

async fn waiting_tickets_and_bytes_are_held_to_their_quotas_at_both_doors(backing: Backing) {
    let site = Site::undirected(backing, &red("waiting_tickets = 1\nstored_bytes = '64KiB'")).await;
    let game = site.caller("red", "game");
    let open_match = async |tag: String| {
        let request = game.request(om::CreateTicketRequest { ticket: Some(ticket(&[], &[&tag])) });
        site.clients.frontend().create_ticket(request).await.map(drop).map_err(quota_of)
    };
    game.enqueue(player("duel", "ann", 1500.0)).await;
    let second = game.frontend("POST /v1/tickets", player("duel", "bo", 1500.0)).await;
    assert_over("waiting_tickets", second);
    assert_eq!(open_match("small".into()).await, Err(("waiting_tickets".into(), true)));
    site.caller("blue", "game").enqueue(player("duel", "bo", 1500.0)).await;
    let waiting = usage(&site.clients, "red", "waiting_tickets").await;
    assert_eq!([&waiting["used"], &waiting["limit"], &waiting["refusals"]], ["1", "1", "2"]);

    site.rewrite(|text| text.replace("waiting_tickets = 1", "waiting_tickets = 9")).await;
    assert_eq!(open_match("x".repeat(40_000)).await, Ok(()));
    assert_eq!(open_match("x".repeat(40_000)).await, Err(("stored_bytes".into(), true)));
}

#[tokio::test]
async fn history_at_its_quota_gives_up_trails_then_tickets_and_never_a_result() {
    let rated = "queues.duel.rating.model = 'elo'\n";
    let site =
        Site::start(Backing::Memory, &(rated.to_owned() + &red("history_bytes = '200KiB'"))).await;
    let (game, neighbour) = (site.caller("red", "game"), site.caller("blue", "game"));
    let import = async |game: &Client, players: std::ops::Range<u32>| {
        let ratings =
            Value::from_iter(players.map(|n| json!({"player": format!("p{n}"), "rating": 1})));
        game.frontend("POST /v1/ratings/duel:import", json!({"ratings": ratings})).await
    };
    assert_eq!(import(&game, 0..1_000).await.0, 200);
    let refused = async || Some(import(&game, 0..1).await).filter(|(status, _)| *status != 200);
    assert_over("history_bytes", eventually("a full history", refused).await);
    assert_eq!(import(&neighbour, 0..1).await.0, 200);

    let ticket = game.play("duel", ["ann", "bo"]).await;
    eventually("the match's record", async || {
        game.ok_frontend("GET /v1/players/ann/history", NONE).await.get("matches").map(drop)
    })
    .await;
    let trail = format!("GET /v1/tickets/{}/trail", ticket["id"].as_str().unwrap());
    assert_eq!(game.frontend(&trail, NONE).await.0, 404);

    site.rewrite(|text| text.replace("200KiB", "100KiB")).await;
    assert_over(
        "history_bytes",
        game.frontend("POST /v1/tickets", player("duel", "cy", 0.0)).await,
    );
    let request = game.request(om::CreateTicketRequest { ticket: Some(Default::default()) });
    let refusal = site.clients.frontend().create_ticket(request).await.unwrap_err();
    assert_eq!(quota_of(refusal), ("history_bytes".into(), false));
    let report = format!("POST /v1/matches/{}/result", ticket["match"]["id"].as_str().unwrap());
    assert_eq!(game.ok_frontend(&report, json!({"ranks": [1, 2]})).await["changes"][0]["games"], 1);
    assert_eq!(game.ok_frontend("GET /v1/ratings/duel/p999", NONE).await["rating"], 1);

    site.rewrite(|text| text.replace("100KiB", "1GiB")).await;
    game.enqueue(player("duel", "cy", 0.0)).await;
}

#[tokio::test]
async fn the_registry_holds_a_tenant_to_its_modules_queues_and_compile_time() {
    let quotas = "modules = 1\nqueues = 1\nmodule_bytes = '4KiB'\ncompile_time = '1h'";
    let site = Site::undirected(Backing::Memory, &red(quotas)).await;
    let push =
        async |tenant, name, wasm| push(&site.clients, tenant, name, wasm).await.map_err(quota_of);
    assert_eq!(push("red", "first", untried(IDLES)).await, Ok(()));
    assert_eq!(push("red", "second", untried(IDLES)).await, Err(("modules".into(), false)));
    assert_eq!(push("blue", "second", untried(IDLES)).await, Ok(()));
    let large = untried(&("nop ".repeat(4_096) + IDLES));
    assert_eq!(push("red", "first", large).await, Err(("module_bytes".into(), false)));
    let stored = usage(&site.clients, "red", "module_bytes").await;
    assert_eq!(stored["used"], untried(IDLES).len().to_string());

    let deploy = site.caller("red", "deploy");
    let definition = |tick| json!({"definition": format!("function = 'pairs'\ntick = '{tick}'")});
    deploy.ok_backend("POST /v1/queues/one:apply", definition("1s")).await;
    assert_over("queues", deploy.backend("POST /v1/queues/two:apply", definition("1s")).await);
    deploy.ok_backend("POST /v1/queues/one:apply", definition("2s")).await;
    assert_eq!(usage(&site.clients, "red", "queues").await["used"], "1");

    site.rewrite(|text| text.replace("compile_time = '1h'", "compile_time = '1ms'")).await;
    // Whatever the first push has left of the hour's time, two more compiles use up.
    _ = [
        push("red", "first", untried("nop i32.const 0")).await,
        push("red", "first", untried("nop nop i32.const 0")).await,
    ];
    assert_eq!(push("red", "first", untried(BURNS)).await, Err(("compile_time".into(), true)));
    assert_eq!(push("blue", "second", untried(BURNS)).await, Ok(()));
}

#[tokio::test]
async fn a_tenants_runs_have_its_own_fuel_and_memory() {
    let quotas = "fuel_base = 123456\nmemory_bytes = '1MiB'";
    let site = Site::undirected(Backing::Memory, &red(quotas)).await;
    for (tenant, name, does) in
        [("red", "burns", BURNS), ("red", "grows", TAKES_4_MIB), ("blue", "grows", TAKES_4_MIB)]
    {
        push(&site.clients, tenant, name, untried(does)).await.unwrap();
    }
    let run = async |tenant, name| run(&site.clients, tenant, name, json!({"any": 1})).await;
    assert!(run("red", "burns").await.unwrap_err().message().contains("123456 units of fuel"));
    assert!(run("red", "grows").await.unwrap_err().message().contains("1048576 bytes of memory"));
    run("blue", "grows").await.unwrap();
    site.rewrite(|text| text.replace("'1MiB'", "'8MiB'")).await;
    run("red", "grows").await.unwrap();
}

/// In a process of its own, because nothing else would end these runs.
#[tokio::test]
async fn runs_that_never_end_keep_no_other_tenant_waiting() {
    let config = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    let endless = "sandbox.deadline = '1d'\nqueues.duel.tick = '20ms'\n".to_owned()
        + &red("fuel_base = 9e18\nsandbox_runs = 6");
    fs::write(&config, config_text(&endless)).unwrap();
    let server =
        Process::start("matchwright serve", &["--config", config.path().to_str().unwrap()]);
    let [frontend, query, backend] = ["frontend", "query", "backend"].map(|it| server.ports(it));
    let clients = Clients::new(frontend.await, query.await, backend.await);

    push(&clients, "red", "burns", untried(BURNS)).await.unwrap();
    let definition = json!({"definition": "function = 'burns'\nparams.any = 1\ntick = '20ms'"});
    for queue in ["a", "b", "c", "d"] {
        let line = format!("POST /v1/queues/{queue}:apply");
        caller(&clients, "red", "deploy").ok_backend(&line, definition.clone()).await;
    }
    for queue in ["a", "b", "c", "d"] {
        caller(&clients, "red", "game").enqueue(player(queue, queue, 1500.0)).await;
    }
    let has_runs = async |count: &str| {
        let at_count =
            async || (usage(&clients, "red", "sandbox_runs").await["used"] == count).then_some(());
        eventually("red's runs", at_count).await;
    };
    has_runs("4").await;
    let fetching = join_all((0..30).map(|_| run(&clients, "red", "burns", json!({"any": 1}))));
    let neighbour = async {
        has_runs("6").await;
        caller(&clients, "blue", "game").play("duel", ["ann", "bo"]).await;
        push(&clients, "blue", "idles", untried(IDLES)).await.unwrap();
        run(&clients, "blue", "idles", json!({"any": 1})).await.unwrap();
        has_runs("6").await;
    };
    // Red's calls end when their cycle gives up on them, though their runs go on.
    tokio::select! {
        () = neighbour => {}
        () = async { fetching.await; std::future::pending().await } => {}
    }
}
