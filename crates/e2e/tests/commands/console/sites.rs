//! A game's own web page, on another origin than the frontend's.

use axum::{Router, response::Html, routing::get};
use tokio::net::TcpListener;

use super::*;

async fn visit_another_site() -> Browser {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, Router::new().route("/", get(Html("A game")))).into_future(),
    );
    let mut browser = Browser::start().await;
    browser.open(&url).await;
    browser.shows(&["A game"]).await;
    browser
}

/// A ticket's URL, and a token for it.
async fn ticket_and_token(live: &Clients) -> (String, String) {
    let id = live.enqueue(player("duel", "ann", 1500.0)).await;
    let minted = live.ok(&format!("POST /v1/tickets/{id}/token"), NONE).await;
    let url = format!("http://{}/v1/tickets/{id}", live.frontend_ports.http);
    (url, minted["token"].as_str().unwrap().into())
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_page_can_do_what_its_token_allows_and_nothing_without_one() {
    let (live, mut browser) =
        tokio::join!(Deployment::start(Backing::Memory, &[]), visit_another_site());
    let (tickets, body) =
        (format!("http://{}/v1/tickets", live.frontend_ports.http), player("duel", "eve", 1.0));
    let blind = json!({"method": "POST", "mode": "no-cors", "body": body.to_string()});
    assert_eq!(
        browser.value(&format!("fetch('{tickets}', {blind}).then(it => it.type)")).await,
        "opaque"
    );
    assert_eq!(live.http("GET /v1/players/eve", NONE).await.0, 404);

    let ban = json!({"id": "ann", "duration": "60s", "reason": "forged"}).to_string();
    let blind = json!({"method": "POST", "mode": "no-cors", "body": ban});
    let bans = format!("http://{}/v1/staff/ban", live.backend_ports.http);
    assert_eq!(
        browser.value(&format!("fetch('{bans}', {blind}).then(it => it.type)")).await,
        "opaque"
    );
    assert_eq!(live.ok("GET /v1/players/ann/history", NONE).await["ban"], NONE);

    let (url, token) = ticket_and_token(&live).await;
    for (method, said) in [("PATCH", "this token may only"), ("DELETE", "CANCELLED")] {
        let call =
            json!({"method": method, "headers": {"authorization": format!("Bearer {token}")}});
        let reply = browser.value(&format!("fetch('{url}', {call}).then(it => it.text())")).await;
        assert_has(reply.as_str().unwrap(), said);
    }
}

#[tokio::test]
#[ignore = "needs Chromium and redis-server"]
async fn an_event_source_that_opens_in_an_outage_gets_its_ticket_afterwards() {
    let secret = format!("auth.token_secret={}", "s".repeat(32));
    let (mut live, mut browser) =
        (Deployment::start(Backing::Redis, &[&secret]).await, visit_another_site().await);
    let (url, token) = ticket_and_token(&live).await;
    let redis = live.redis.as_mut().unwrap();
    redis.stop();
    let follow = format!(
        "const events = new EventSource('{url}/events?access_token={token}');
         events.onmessage = events.onerror = ({{ data }}) => document.body.append(data ?? '');"
    );
    browser.value(&follow).await;
    browser.shows(&[r#""code":14"#]).await;
    redis.restart();
    browser.shows(&["SEARCHING"]).await;
}
