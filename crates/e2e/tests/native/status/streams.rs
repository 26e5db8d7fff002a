use matchwright_config::Sources;
use matchwright_proto::v1::{self, frontend_client::FrontendClient};
use matchwright_server::{CancellationToken, Tenants};

use super::*;

on_both_stores!(
    a_stream_follows_a_ticket_from_its_search_to_its_server,
    the_estimate_learns_from_matches_and_a_newcomer_gets_typical_windows,
);

async fn a_stream_follows_a_ticket_from_its_search_to_its_server(backing: Backing) {
    let live = start(backing, &[QUICK, READY_CHECK]).await;
    let ann = live.enqueue(player("duel", "ann", 1500.0)).await;
    let mut events = Events::open(&live, live.frontend_ports.http, &ann).await;
    let first = events.until_state("SEARCHING").await;
    assert!(number(&first["estimated_wait_seconds"]) > number(&first["elapsed_seconds"]));

    round(&live).await;
    let searching = events.until(|ticket| ticket["search"] != NONE).await;
    assert!(number(&searching["elapsed_seconds"]) > number(&first["elapsed_seconds"]));
    assert!(searching["search"]["obstacle"].as_str().unwrap().len() > 5, "{searching}");
    let window = |ticket: &Value| number(&ticket["search"]["windows"]["rating"]);
    eventually("the window to widen", async || {
        round(&live).await;
        (window(&events.until_state("SEARCHING").await) > window(&searching)).then_some(())
    })
    .await;

    let bob = live.enqueue(player("duel", "bob", 1500.0)).await;
    let claimed = &round(&live).await[0];
    let proposed = events.until_state("PROPOSED").await;
    assert_eq!((&proposed["search"], &proposed["estimated_wait_seconds"]), (&NONE, &NONE));
    confirm(&live, claimed).await;
    let asked = events.until_state("CONFIRMING").await["ready_check"].take();
    assert_eq!((&asked["accepted"], &asked["awaited"]), (&json!(0), &json!(["ann"])));
    let left = number(&asked["seconds_left"]);
    events.until(|ticket| number(&ticket["ready_check"]["seconds_left"]) < left).await;

    post(&live, &bob, "accept", NONE).await;
    events.until(|ticket| ticket["ready_check"]["accepted"] == 1).await;
    post(&live, &ann, "accept", NONE).await;
    assign(&live, claimed, json!({"connection": "eu:7777"})).await;
    assert_eq!(events.until_state("ASSIGNED").await, get(&live, &ann).await);
    assert_eq!(events.next_text().await, None);
}

async fn the_estimate_learns_from_matches_and_a_newcomer_gets_typical_windows(backing: Backing) {
    let flat = "queues.duel.params.window={base=70,per_second=0}";
    let live = start(backing, &[QUICK, flat]).await;
    let cold = live.ok("POST /v1/tickets", player("duel", "cy", 2900.0)).await;
    assert_eq!((&cold["estimated_wait_seconds"], &cold["search"]), (&json!(30), &NONE));

    ann_and_bob(&live).await;
    assign(&live, &round(&live).await[0], json!({"connection": "eu:7777"})).await;
    let longest = number(&get(&live, cold["id"].as_str().unwrap()).await["elapsed_seconds"]);
    let mut newcomers = 0;
    let newcomer = eventually("the frontend to read the notes", async || {
        // Far apart, so that each waits and is reported on while it is young.
        newcomers += 1;
        let ticket = player("duel", &format!("p{newcomers}"), 1e3 * f64::from(newcomers) + 5e3);
        let reply = live.ok("POST /v1/tickets", ticket).await;
        round(&live).await;
        (reply["search"] != NONE && reply["estimated_wait_seconds"] != 30).then_some(reply)
    })
    .await;
    assert!((0.0..=longest.max(1.0)).contains(&number(&newcomer["estimated_wait_seconds"])));
    let typical = &newcomer["search"];
    assert_eq!(
        (&typical["windows"]["rating"], &typical["approximate"], &typical["obstacle"]),
        (&json!(70), &json!(true), &NONE)
    );
}

#[tokio::test]
async fn grpc_has_the_same_stream_and_a_missing_ticket_has_none() {
    let live = start(Backing::Memory, &[]).await;
    let id = live.enqueue(player("duel", "ann", 1500.0)).await;
    let url = format!("http://{}", live.frontend_ports.grpc);
    let mut grpc = FrontendClient::connect(url).await.unwrap();
    let watch = grpc.watch_ticket(v1::WatchTicketRequest { id: id.clone() });
    let mut updates = watch.await.unwrap().into_inner();

    let mut states = vec![updates.message().await.unwrap().unwrap().state()];
    live.ok(&format!("DELETE /v1/tickets/{id}"), NONE).await;
    while let Some(ticket) = patiently("the end", updates.message()).await.unwrap() {
        states.push(ticket.state());
    }
    states.dedup();
    assert_eq!(states, [v1::ticket::State::Searching, v1::ticket::State::Cancelled]);
    assert_refused(live.http("GET /v1/tickets/none/events", NONE).await, 5, "there is no ticket");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_stream_cut_by_one_frontend_goes_on_at_another() {
    let live = start(Backing::Redis, &[QUICK]).await;
    let one_database = format!("data_dir={}", live._data.path().display());
    let url = live.redis.as_ref().unwrap().url();
    let config = Sources::default()
        .set(&one_database)
        .flag("--redis", "redis", Some(&url))
        .resolve()
        .unwrap();
    let (config, stop) = (config.on_free_ports(), CancellationToken::new());
    let tenants = Tenants::open(&config).unwrap();
    let first = matchwright_frontend::start(&config, &tenants, stop.clone());
    let first = first.await.unwrap();

    let ann = live.enqueue(player("duel", "ann", 1500.0)).await;
    round(&live).await;
    let mut events = Events::open(&live, first.http_addr(), &ann).await;
    let before = events.until(|ticket| ticket["search"] != NONE).await;
    stop.cancel();
    let mut last = String::new();
    while let Some(event) = events.next_text().await {
        last = event;
    }
    assert!(last.starts_with("event: error\ndata: {\"code\":14,"), "{last}");
    first.wait().await.unwrap();

    let mut events = Events::open(&live, live.frontend_ports.http, &ann).await;
    let after = events.until(|ticket| ticket["search"] != NONE).await;
    assert_eq!(
        (&after["create_time"], &after["search"]),
        (&before["create_time"], &before["search"])
    );
    live.enqueue(player("duel", "bob", 1500.0)).await;
    assign(&live, &round(&live).await[0], json!({"connection": "eu:7777"})).await;
    events.until_state("ASSIGNED").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn refreshes_read_no_ticket_and_outlast_the_store() {
    const STREAMS: usize = 200;
    // Reads are batched, so they are counted in bytes, and tickets are made to outweigh the rest.
    const TICKET_BYTES: usize = 1_000;
    let live = start(Backing::Redis, &[]).await;
    let redis = live.redis.as_ref().unwrap();
    let opening = (0..STREAMS).map(async |number| {
        let mut ticket = player("duel", &format!("p{number}"), 1500.0);
        ticket["attributes"] = json!({"ballast": "x".repeat(TICKET_BYTES)});
        let id = live.enqueue(ticket).await;
        (Events::open(&live, live.frontend_ports.http, &id).await, id)
    });
    let mut streams = futures::future::join_all(opening).await;

    let reads = || -> usize {
        let info: String = redis.command(&["INFO", "stats"]);
        let sent = info.lines().find_map(|line| line.strip_prefix("total_net_output_bytes:"));
        sent.unwrap().parse::<usize>().unwrap() / TICKET_BYTES
    };
    assert!(reads() >= STREAMS, "opening a stream reads its ticket");
    let ids = Vec::from_iter(streams.iter().map(|(_, id)| id.clone()));
    let mut refresh_all = async || {
        let now = number(&get(&live, &ids[0]).await["elapsed_seconds"]);
        for (events, _) in &mut streams {
            events.until(|ticket| number(&ticket["elapsed_seconds"]) > now + 1.0).await;
        }
    };
    eventually("a refresh with fewer reads than there are tickets", async || {
        let before = reads();
        refresh_all().await;
        (reads() - before < STREAMS).then_some(())
    })
    .await;

    let (events, id) = &mut streams[0];
    let frozen_at = number(&get(&live, id).await["elapsed_seconds"]);
    redis.set_frozen(true);
    events.until(|ticket| number(&ticket["elapsed_seconds"]) > frozen_at + 1.5).await;
    redis.set_frozen(false);
    let cancel = format!("DELETE /v1/tickets/{id}");
    eventually("the store", async || (live.http(&cancel, NONE).await.0 == 200).then_some(())).await;
    events.until_state("CANCELLED").await;
}
