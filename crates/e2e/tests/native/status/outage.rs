//! Only the store can say that a queue or a function does not exist.

use tonic::Code;

use super::*;

#[tokio::test]
#[ignore = "needs redis-server"]
async fn while_redis_is_away_no_queue_or_function_is_said_to_be_missing() {
    let mut live = Deployment::start(Backing::Redis, &[]).await;
    let (frontend, backend) = (live.frontend_ports.http, live.backend_ports.http);
    let ticket = player("applied", "ann", 1500.0);
    let report =
        json!({"reports": [{"queue": "applied", "region": "eu", "unavailable_for": "1s"}]});
    let calls = [
        (frontend, "POST /v1/tickets", ticket.clone()),
        (frontend, "POST /v1/tickets:batchCreate", json!({"tickets": [ticket]})),
        (frontend, "GET /v1/queues/applied/events", NONE),
        (frontend, "GET /v1/service-levels?queue=applied", NONE),
        (frontend, "GET /v1/ratings/applied/ann", NONE),
        (backend, "POST /v1/queues:poll", json!({"queues": ["applied"]})),
        (backend, "POST /v1/regions:report", report),
        (backend, "GET /v1/queues/applied", NONE),
        (backend, "GET /v1/functions/pushed", NONE),
    ];
    let clients = live.clients.clone();
    let answers = async || {
        let call = async |(port, line, body): &(SocketAddr, &str, Value)| {
            let (verb, path) = line.split_once(' ').unwrap();
            let request =
                clients.web().request(verb.parse().unwrap(), format!("http://{port}{path}"));
            let request = if body.is_null() { request } else { request.json(body) };
            format!("{line}: {}", request.send().await.unwrap().text().await.unwrap())
        };
        futures::future::join_all(calls.iter().map(call)).await
    };
    let fetch = async || clients.fetch(wasm("pushed", profile(everything(), NONE))).await.1;

    for answer in answers().await {
        assert!(answer.contains("no queue") || answer.contains("no function"), "{answer}");
    }
    assert_eq!(fetch().await.unwrap_err().code(), Code::NotFound);

    live.redis.as_mut().unwrap().stop();
    let wrong =
        Vec::from_iter(answers().await.into_iter().filter(|it| !it.contains(r#""code":14"#)));
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(fetch().await.unwrap_err().code(), Code::Unavailable);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn where_there_are_keys_a_stranger_is_not_told_where_redis_is() {
    let hash = matchwright_config::Secret::generate().hash();
    let keys = format!("tenants.red.keys=[{{ hash = '{hash}', role = 'game' }}]");
    let mut live = Deployment::start(Backing::Redis, &[&keys]).await;
    live.redis.as_mut().unwrap().stop();
    let reply = live.web().get(format!("http://{}/readyz", live.frontend_ports.http)).send();
    let reply = reply.await.unwrap();
    assert_eq!(reply.status(), 503);
    assert!(!reply.text().await.unwrap().contains("127.0.0.1"));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_pause_of_redis_expires_only_those_who_stay_silent_after_it() {
    let live = Deployment::start(Backing::Redis, &["queues.duel.heartbeat_timeout=1200ms"]).await;
    let there = live.enqueue(player("duel", "ann", 1500.0)).await;
    let gone = live.enqueue(player("duel", "bob", 1500.0)).await;
    live.redis.as_ref().unwrap().command::<()>(&["CLIENT", "PAUSE", "1500"]);
    eventually("the silent one to expire", async || {
        let beat = live.ok(&format!("POST /v1/tickets/{there}/heartbeat"), json!({})).await;
        assert_eq!(beat["state"], "SEARCHING");
        (live.state(&gone).await == "EXPIRED").then_some(())
    })
    .await;
}
