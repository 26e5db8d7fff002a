//! docs/games/tickets.md.

use super::*;

on_both_stores!(
    a_decline_returns_the_others_who_then_play,
    a_no_show_is_expired_and_cools,
    a_ticket_whose_heartbeats_stop_expires,
);

const PAIRS: [&str; 2] = ["queues.q.function=pairs", "queues.q.tick=1ms"];

async fn start(backing: Backing, settings: &[&str]) -> Deployment {
    Deployment::start(backing, &[&PAIRS[..], &["cooldowns.steps=10m"], settings].concat()).await
}

async fn a_decline_returns_the_others_who_then_play(backing: Backing) {
    let live = start(backing, &["queues.q.ready_check=10m"]).await;
    let answer = async |ticket: &str, verb: &str, body: Value| {
        live.http(&format!("POST /v1/tickets/{ticket}/{verb}"), body).await
    };
    let duo = live.enqueue(json!({"queue": "q", "players": [{"id": "ann"}, {"id": "bob"}]})).await;
    let cat = live.enqueue(player("q", "cat", 1500.0)).await;
    let created = shown(&live, &cat).await["create_time"].clone();
    let first = claim(&live, "q").await;
    assert!(first.needs_confirming);
    assert_eq!(assign(&live, assignment(&first, "early", &[])).await, LeaseState::Confirming);
    assert_eq!(confirm(&live, &first).await.state(), LeaseState::Confirming);

    let (_, accepted) = answer(&duo, "accept", json!({"player": "ann"})).await;
    let check = &accepted["ready_check"];
    assert_eq!(
        json!([check["players"], check["accepted"], check["awaited"]]),
        json!([3, 1, ["bob"]])
    );
    assert!(!accepted.to_string().contains("\"cat\""), "opponents stay hidden: {accepted}");
    assert_refused(answer(&duo, "accept", json!({"player": "cat"})).await, 400, "cat");
    assert_eq!(answer(&duo, "decline", json!({"player": "bob"})).await.1["state"], "CANCELLED");
    let ended = confirm(&live, &first).await;
    assert_eq!((ended.state(), &*ended.reason), (LeaseState::Ended, "a player declined the match"));
    assert_eq!(answer(&cat, "accept", json!({})).await.0, 400);
    assert_refused(
        live.http("POST /v1/tickets", player("q", "bob", 1500.0)).await,
        400,
        "cooldown",
    );

    let ann = live.enqueue(player("q", "ann", 1500.0)).await;
    let second = claim(&live, "q").await;
    confirm(&live, &second).await;
    for ticket in [&ann, &cat, &cat] {
        assert_eq!(answer(ticket, "accept", json!({})).await.0, 200);
    }
    assert_eq!(confirm(&live, &second).await.state(), LeaseState::Held);
    assert_eq!(assign(&live, assignment(&second, "server", &[])).await, LeaseState::Assigned);
    let played = shown(&live, &cat).await;
    assert_eq!((&played["state"], &played["create_time"]), (&json!("ASSIGNED"), &created));
}

async fn a_no_show_is_expired_and_cools(backing: Backing) {
    let live = start(backing, &["queues.q.ready_check=20ms"]).await;
    let ann = live.enqueue(player("q", "ann", 1500.0)).await;
    live.enqueue(player("q", "bob", 1500.0)).await;
    let claimed = claim(&live, "q").await;
    let ended = eventually("the check to run out", async || {
        Some(confirm(&live, &claimed).await).filter(|status| status.state() == LeaseState::Ended)
    });
    assert_eq!(ended.await.reason, "a player did not accept the match in time");
    let ticket = shown(&live, &ann).await;
    assert!(ticket["state"] == "EXPIRED" && ticket["reason"].to_string().contains("in time"));
    assert_refused(
        live.http("POST /v1/tickets", player("q", "ann", 1500.0)).await,
        400,
        "cooldown",
    );
}

async fn a_ticket_whose_heartbeats_stop_expires(backing: Backing) {
    let live = start(backing, &["queues.q.heartbeat_timeout=20ms"]).await;
    let ann = live.enqueue(player("q", "ann", 1500.0)).await;
    let ticket = live.ok(&format!("GET /v1/tickets/{ann}?wait=60s"), NONE).await;
    assert!(ticket["state"] == "EXPIRED" && ticket["reason"].to_string().contains("heartbeat"));
    live.enqueue(player("q", "ann", 1500.0)).await;
}
