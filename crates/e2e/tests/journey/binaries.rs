//! The separate binaries, over a real Redis.

use std::collections::HashSet;

use tonic::Code;

use super::*;

async fn play_a_duel(clients: &Clients, players: [&str; 2]) {
    clients.enqueue(player("duel", players[0], 1500.0)).await;
    let second = clients.enqueue(player("duel", players[1], 1500.0)).await;
    assert_eq!(
        teams(&finished(clients, &second).await["match"]),
        json!([[players[0]], [players[1]]])
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs redis-server and the built binaries"]
async fn eight_callers_on_two_backends_match_each_ticket_exactly_once() {
    Fleet::start(&[]).await.race(4_000).await;
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn everything_resumes_unaided_after_redis_is_away_or_flushed() {
    let mut fleet = Fleet::start(&[]).await;
    let (clients, _director) = (fleet.clients.clone(), fleet.director());
    play_a_duel(&clients, ["a", "b"]).await;
    let waiting = clients.create(ticket(&[], &[])).await.id;
    let mut watch = clients.watch(&waiting).await.unwrap();

    fleet.redis.stop();
    assert_eq!(clients.http("POST /v1/tickets", player("duel", "c", 1500.0)).await.0, 503);
    assert_eq!(clients.get(&waiting).await.unwrap_err().code(), Code::Unavailable);
    assert_eq!(clients.ids(everything()).await.unwrap_err().code(), Code::Unavailable);
    assert_eq!(
        clients.fetch(wasm("pairs", profile(everything(), NONE))).await.1.unwrap_err().code(),
        Code::Unavailable
    );

    fleet.redis.restart();
    play_a_duel(&clients, ["c", "d"]).await;
    assert_eq!(clients.ids(everything()).await.unwrap(), [&*waiting]);
    clients.assign(&[&waiting], "server").await;
    assert_eq!(
        patiently("a push", watch.message()).await.unwrap().unwrap().assignment.unwrap().connection,
        "server"
    );

    clients.create(ticket(&[], &[])).await;
    fleet.redis.command::<()>(&["FLUSHALL"]);
    assert_eq!(
        patiently("the watch to end", watch.message()).await.unwrap_err().code(),
        Code::NotFound
    );
    assert!(clients.ids(everything()).await.unwrap().is_empty());
    play_a_duel(&clients, ["a", "b"]).await;
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn matching_goes_on_when_the_backend_is_killed_and_replaced_under_load() {
    const PLAYERS: usize = 300;
    let mut fleet = Fleet::start(&[]).await;
    let (clients, _directors) = (fleet.clients.clone(), [fleet.director(), fleet.director()]);
    play_a_duel(&clients, ["a", "b"]).await;

    let mut ids = Vec::new();
    for number in 0..PLAYERS {
        ids.push(clients.enqueue(player("duel", &format!("p{number}"), 1500.0)).await);
        if number == PLAYERS / 2 {
            fleet.kill_and_replace_backend().await;
        }
    }
    let mut seated = HashSet::new();
    for id in &ids {
        let made = &finished(&clients, id).await["match"];
        let seats = made["teams"]
            .as_array()
            .unwrap()
            .iter()
            .map(|team| team["players"][0]["ticket_id"].to_string());
        seated.extend(seats.map(|ticket| (ticket, made["id"].to_string())));
    }
    assert_eq!(seated.len(), PLAYERS, "some ticket is in two matches");
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn sigterm_finishes_calls_ends_watches_and_exits_cleanly() {
    let mut fleet = Fleet::start(&["backend.registration_interval=2s"]).await;
    let (clients, mut director) = (&fleet.clients, fleet.director());
    director.logged(&["directing"]).await;
    let first = clients.create(ticket(&[], &[])).await.id;
    clients.create(ticket(&[], &[])).await;
    let mut watch = clients.watch(&first).await.unwrap();
    let mut fetching = clients
        .backend()
        .fetch_matches(wasm("pairs", profile(everything(), NONE)))
        .await
        .unwrap()
        .into_inner();

    let mut processes = [&mut fleet.frontend, &mut fleet.query, &mut fleet.backend, &mut director];
    processes.iter().for_each(|process| process.terminate());
    assert_eq!(watch.message().await.unwrap_err().code(), Code::Unavailable);
    assert_eq!(fetching.message().await.unwrap().unwrap().r#match.unwrap().tickets.len(), 2);
    assert_eq!(fetching.message().await.unwrap(), None);
    for process in &mut processes {
        assert!(process.exit().await.success());
    }
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn every_binary_refuses_an_unknown_key_before_it_starts() {
    for command in [
        "matchwright serve",
        "matchwright-frontend",
        "matchwright-query",
        "matchwright-backend",
        "matchwright-director",
    ] {
        let mut process = Process::start(command, &["--set", "query.pagesize=10"]);
        process.logged(&["query.pagesize", "query.page_size"]).await;
        assert_eq!(process.exit().await.code(), Some(2));
    }
}
