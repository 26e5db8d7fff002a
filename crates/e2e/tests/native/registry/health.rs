//! Whether a queue works, as statuses, explanations and players are told.

use super::*;

const RANKED: &str = "queues.ranked = { function = 'pairs', tick = '10ms', director = 'custom' }";

/// Polls until a round runs, and gives the leases that it claimed.
async fn poll(site: &Site, mut request: Value) -> Vec<Value> {
    request["queues"] = json!(["ranked"]);
    let url = format!("http://{}/v1/queues:poll", site.backend_ports.http);
    eventually("a round", async || {
        let reply = site.web().post(&url).json(&request).send().await.unwrap();
        let lines = reply.text().await.unwrap();
        let mut events = Vec::from_iter(lines.lines().map(|it| it.parse::<Value>().unwrap()));
        let has_run = events.pop().unwrap()["result"]["report"]["ran"] == true;
        has_run.then(|| events.iter().map(|it| it["result"]["claimed"]["lease"].clone()).collect())
    })
    .await
}

async fn comes_to(site: &Site, state: &str, cause: &str) {
    eventually(&format!("{state} for {cause:?}"), async || {
        let status = site.read("/v1/queues/ranked").await;
        let said = status["cause"].as_str().unwrap_or_default();
        (status["state"] == state && said.contains(cause)).then_some(())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_queue_fails_until_a_match_is_assigned_whichever_backends_are_called() {
    let redis = Backing::Redis.start().unwrap();
    let config = on(&redis) + RANKED;
    let (one, other) = (Site::start(&config).await, Site::start(&config).await);
    comes_to(&other, "UNPOLLED", "your own must call Poll").await;
    let ann = one.join("ranked", &["ann", "bob"]).await.remove(0);
    let typical =
        async || one.read("/v1/queues/ranked/load").await["typical_wait_seconds"].as_f64();

    let lease = poll(&one, json!({"lease_duration": "60s"})).await.remove(0);
    let release = json!({"releases": [{"lease": lease, "reason": "10.0.0.9 is full"}]});
    other.call("POST /v1/matches:release", release).await;
    comes_to(&one, "FAILING", "10.0.0.9 is full").await;
    let told = one.read(&format!("/v1/tickets/{ann}/explanation")).await;
    assert_eq!(column(&told["findings"], "cause"), json!(["NO_SERVER", "MATCHABLE"]));
    let shown = eventually("the player to be told", async || {
        let ticket = other.ok(&format!("GET /v1/tickets/{ann}"), NONE).await;
        (ticket["search"]["obstacle"] == "no game server is available").then_some(ticket)
    })
    .await;
    let [estimate, waited] =
        ["estimated_wait_seconds", "elapsed_seconds"].map(|it| shown[it].as_f64().unwrap());
    assert!(estimate > waited + 29.9 && !shown.to_string().contains("10.0.0.9"), "{shown}");
    assert_eq!(typical().await, None);

    let lease = poll(&one, json!({"lease_duration": "60s"})).await.remove(0);
    let assign = json!({"assignments": [{"lease": lease, "assignment": {"connection": "here"}}]});
    other.call("POST /v1/matches:assign", assign).await;
    comes_to(&other, "RUNNING", "").await;
    assert!(eventually("a typical wait", typical).await > waited - 0.1);
}

#[tokio::test]
async fn lapsed_leases_and_regions_that_are_out_show_with_their_cause() {
    let site = Site::start(RANKED).await;
    let out = json!({"region": "eu", "problem": "no answer in 5s"});
    poll(&site, json!({"regions": [out, {"region": "us", "max_matches": 9}]})).await;
    comes_to(&site, "DEGRADED", "eu: no answer in 5s").await;

    site.join("ranked", &["ann", "bob"]).await;
    assert_eq!(poll(&site, json!({"lease_duration": "0.1s"})).await.len(), 1);
    comes_to(&site, "FAILING", "lapse").await;
    poll(&site, json!({"regions": [{"problem": "the fleet is full"}]})).await;
    comes_to(&site, "FAILING", "the fleet is full").await;

    site.call("POST /v1/queues/ranked:pause", NONE).await;
    comes_to(&site, "PAUSED", "queue resume ranked").await;
}
