//! The bulk calls, and a queue's events.

use std::collections::{BTreeSet, VecDeque};

use matchwright_proto::v1::{self, bulk_client::BulkClient};

use super::*;

on_both_stores!(
    each_ticket_of_a_call_stands_or_falls_alone,
    a_queues_events_tell_each_tickets_story_and_resume_from_a_cursor,
    a_rush_arrives_whole_in_messages_that_a_client_takes,
);

async fn batch(clients: &Clients, call: &str, body: Value) -> Vec<Value> {
    let reply = clients.ok(&format!("POST /v1/tickets:batch{call}"), body).await;
    reply["results"].as_array().cloned().unwrap_or_default()
}

fn id_of(result: &Value) -> String {
    result["status"]["id"].as_str().unwrap_or_else(|| panic!("{result}")).into()
}

async fn create(clients: &Clients, queue: &str, players: &[&str]) -> Vec<String> {
    let tickets = Vec::from_iter(players.iter().map(|id| player(queue, id, 1500.0)));
    batch(clients, "Create", json!({"tickets": tickets})).await.iter().map(id_of).collect()
}

/// The events of `duel`, one at a time.
struct Reader {
    messages: Events,
    first: Value,
    unread: VecDeque<Value>,
}

impl Reader {
    async fn open(clients: &Clients, cursor: &str) -> Self {
        let port = clients.frontend_ports.http;
        let url = format!("http://{port}/v1/queues/duel/events?cursor={cursor}");
        let response = clients.web().get(url).send().await.unwrap();
        let mut messages = Events { response, unread: Vec::new() };
        let first = messages.until(|_| true).await;
        let unread = first["events"].as_array().cloned().unwrap_or_default().into();
        Self { messages, first, unread }
    }

    async fn next(&mut self) -> Value {
        if self.unread.is_empty() {
            let message = self.messages.until(|message| message["events"] != NONE).await;
            self.unread.extend(message["events"].as_array().unwrap().iter().cloned());
        }
        self.unread.pop_front().unwrap()["ticket"].take()
    }

    /// The next two events, which are ann's and bob's.
    async fn both(&mut self, state: &str) -> [Value; 2] {
        let both = [self.next().await, self.next().await];
        assert!(both.iter().all(|ticket| ticket["state"] == state), "{both:?}");
        both
    }
}

async fn each_ticket_of_a_call_stands_or_falls_alone(backing: Backing) {
    let live = start(backing, &[QUICK, "queues.duel.rating.model=elo"]).await;
    let mut keyed = player("duel", "bob", 2900.0);
    keyed["idempotency_key"] = "play".into();
    let tickets = [
        player("duel", "ann", 100.0),
        player("nowhere", "cy", 1500.0),
        player("teams", "ann", 1500.0),
        keyed.clone(),
        json!({"queue": "duel", "players": [{}]}),
        keyed,
        player("teams", "di", 1500.0),
    ];
    let results = batch(&live, "Create", json!({"tickets": tickets})).await;
    let codes = Vec::from_iter(results.iter().map(|it| it["error"]["code"].as_i64().unwrap_or(0)));
    assert_eq!(codes, [0, 3, 6, 0, 3, 0, 0]);
    let [ann, bob, again, di] = [0, 3, 5, 6].map(|place| id_of(&results[place]));
    assert_eq!(bob, again);
    assert!(results[2]["error"]["message"].as_str().unwrap().contains(&ann));

    // They suit each other only by their stored ratings.
    assign(&live, &round(&live).await[0], json!({"connection": "eu:7777"})).await;
    for call in ["Cancel", "Get"] {
        let results = batch(&live, call, json!({"ids": [di, "none", ann]})).await;
        assert_eq!(results[0], json!({"status": {"id": di, "state": "CANCELLED"}}));
        assert_eq!(results[1]["error"]["code"], 5);
        assert_eq!(results[2]["status"]["assignment"], json!({"connection": "eu:7777"}));
        assert_eq!(results[2]["status"]["match_id"], get(&live, &ann).await["match"]["id"]);
    }

    assert!(batch(&live, "Get", json!({})).await.is_empty());
    let many = json!({"ids": vec!["x"; 1_001]});
    assert_refused(live.http("POST /v1/tickets:batchCancel", many).await, 3, "up to 1000");
    let waiting = json!({"tickets": [{"queue": "duel", "players": [{"id": "e"}], "wait": "1s"}]});
    assert_refused(live.http("POST /v1/tickets:batchCreate", waiting).await, 3, "tickets[0].wait");
    assert_refused(live.http("GET /v1/queues/nowhere/events", NONE).await, 3, "no queue");
    assert_refused(live.http("GET /v1/queues/duel/events?cursor=x", NONE).await, 3, "cursor");
}

async fn a_queues_events_tell_each_tickets_story_and_resume_from_a_cursor(backing: Backing) {
    let live = start(backing, &[QUICK, READY_CHECK]).await;
    let earlier = create(&live, "duel", &["early"]).await;
    batch(&live, "Cancel", json!({"ids": earlier})).await;
    let mut reader = Reader::open(&live, "").await;
    let beginning = reader.first["cursor"].as_str().unwrap().to_owned();
    assert_eq!(reader.first, json!({"cursor": beginning}));

    create(&live, "teams", &["other"]).await;
    let ids = create(&live, "duel", &["ann", "bob"]).await;
    assert_eq!(reader.both("SEARCHING").await.map(|it| it["id"].clone()).to_vec(), ids);
    confirm(&live, &round(&live).await[0]).await;
    assert_eq!(reader.both("CONFIRMING").await[0]["ready_check"]["players"], 2);
    post(&live, &ids[1], "decline", NONE).await;
    let declined = reader.next().await;
    assert!(declined["reason"].as_str().unwrap().contains("declined"), "{declined}");
    assert_eq!(reader.next().await, json!({"id": ids[0], "state": "SEARCHING"}));

    let cy = create(&live, "duel", &["cy"]).await.remove(0);
    assert_eq!(reader.next().await["id"], cy);
    let claimed = &round(&live).await[0];
    confirm(&live, claimed).await;
    reader.both("CONFIRMING").await;
    for id in [&ids[0], &cy] {
        post(&live, id, "accept", NONE).await;
    }
    let private = json!({"ann": {"token": "a"}, "cy": {"token": "c"}});
    assign(&live, claimed, json!({"connection": "eu:7777", "private": private})).await;
    for ticket in reader.both("ASSIGNED").await {
        assert_eq!(ticket["match_id"], claimed["match"]["id"]);
        let own = get(&live, ticket["id"].as_str().unwrap()).await["assignment"].take();
        assert_eq!((&ticket["assignment"], own["private"].as_object().unwrap().len()), (&own, 1));
    }

    let mut resumed = Reader::open(&live, &beginning).await;
    assert_eq!(resumed.first["missed"], NONE);
    let mut states = Vec::new();
    for _ in 0..11 {
        states.push(resumed.next().await["state"].as_str().unwrap()[..2].to_owned());
    }
    assert_eq!(states.join(" "), "SE SE CO CO CA SE SE CO CO AS AS");

    // As after a minute away: the log no longer has the reader's place.
    let mut late = Reader::open(&live, "1-1-gone").await;
    assert_eq!((&late.first["missed"], &late.first["events"]), (&json!(true), &NONE));
    let di = create(&live, "duel", &["di"]).await.remove(0);
    assert_eq!(late.next().await["id"], di);
}

async fn a_rush_arrives_whole_in_messages_that_a_client_takes(backing: Backing) {
    let live = start(backing, &[]).await;
    let address = format!("http://{}", live.frontend_ports.grpc);
    let mut bulk = BulkClient::connect(address).await.unwrap();
    let request = v1::WatchQueueRequest { queue: "duel".into(), cursor: String::new() };
    let mut stream = bulk.watch_queue(request).await.unwrap().into_inner();

    let mut ids = Vec::new();
    for call in 0..3 {
        let players = Vec::from_iter((0..1_000).map(|number| format!("{call}.{number}")));
        ids.extend(create(&live, "duel", &Vec::from_iter(players.iter().map(|id| &**id))).await);
    }
    let (large, server) = (Vec::from_iter(ids[..60].iter().map(|id| &**id)), "x".repeat(100_000));
    live.assign(&large, &server).await;

    let (mut created, mut assigned) = (Vec::new(), BTreeSet::new());
    while assigned.len() < large.len() {
        let message = patiently("events", stream.message()).await.unwrap().unwrap();
        assert!(!message.missed && message.events.len() <= 1_000);
        for ticket in message.events.into_iter().filter_map(|event| event.ticket) {
            match ticket.assignment {
                Some(given) => assert!(given.connection == server && assigned.insert(ticket.id)),
                None => created.push(ticket.id),
            }
        }
    }
    assert_eq!(created, ids);

    let request = v1::GetTicketsRequest { ids: ids[..61].into() };
    let results = bulk.get_tickets(request).await.unwrap().into_inner().results;
    let codes = Vec::from_iter(results.iter().map(|it| it.error.as_ref().map_or(0, |it| it.code)));
    assert_eq!(codes, [vec![0; 31], vec![8; 29], vec![0]].concat());
}

#[tokio::test]
async fn a_frontend_streams_to_only_so_many_readers() {
    let live = start(Backing::Memory, &[]).await;
    let mut readers = Vec::new();
    for _ in 0..64 {
        readers.push(Reader::open(&live, "").await);
    }
    assert_refused(live.http("GET /v1/queues/duel/events", NONE).await, 8, "64");
    readers.pop();
    let url = format!("http://{}/v1/queues/duel/events", live.frontend_ports.http);
    eventually("a place", async || {
        live.web().get(&url).send().await.unwrap().error_for_status().ok()
    })
    .await;
}

#[tokio::test]
async fn the_last_events_id_wins_over_the_cursor_in_the_url() {
    let live = start(Backing::Memory, &[]).await;
    let mut reader = Reader::open(&live, "").await;
    create(&live, "duel", &["seen"]).await;
    let event = loop {
        let event = reader.messages.next_text().await.unwrap();
        if event.contains("SEARCHING") {
            break event;
        }
    };
    let id = event.lines().find_map(|line| line.strip_prefix("id: ")).unwrap();
    let unseen = create(&live, "duel", &["unseen"]).await;

    let (port, beginning) = (live.frontend_ports.http, reader.first["cursor"].as_str().unwrap());
    let url = format!("http://{port}/v1/queues/duel/events?cursor={beginning}");
    let response = live.web().get(url).header("last-event-id", id).send().await.unwrap();
    let resumed = Events { response, unread: Vec::new() }.until(|it| it["events"] != NONE).await;
    assert_eq!(resumed["events"][0]["ticket"]["id"], unseen[0]);
}
