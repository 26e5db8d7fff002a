//! Why a ticket waits, and why a match has its players.

use matchwright_e2e::modules::*;

use super::*;

/// The causes of a ticket's wait, and the whole explanation.
async fn why(site: &Site, id: &str) -> (Value, Value) {
    let told = site.read(&format!("/v1/tickets/{id}/explanation")).await;
    (column(&told["findings"], "cause"), told)
}

#[tokio::test]
async fn a_ticket_is_explained_from_its_arrival_to_its_match() {
    let site = Site::start("queues.duel.tick = '1ms'").await;
    let ann = site.enqueue(player("duel", "ann", 1500.0)).await;
    site.enqueue(player("duel", "far", 2900.0)).await;
    let (causes, told) = why(&site, &ann).await;
    assert_eq!((causes, &told["waiting_tickets"]), (json!(["UNPOLLED", "OBSTACLE"]), &json!(2)));
    assert!(told["search"]["windows"]["rating"].as_f64().unwrap() >= 50.0, "{told}");
    assert_has(&told["findings"][1]["text"], "duel@1 says: ");

    site.round("duel").await;
    assert_eq!(why(&site, &ann).await.0, json!(["OBSTACLE"]));
    site.call("POST /v1/queues/duel:pause", NONE).await;
    site.enqueue(player("duel", "bob", 1520.0)).await;
    assert_eq!(why(&site, &ann).await.0, json!(["PAUSED", "MATCHABLE"]));
    assert_eq!(site.state(&ann).await, "SEARCHING");

    site.call("POST /v1/queues/duel:resume", NONE).await;
    let made = site.round("duel").await.0.remove(0);
    let (causes, told) = why(&site, &ann).await;
    assert_eq!(
        (causes, &told["state"], &told["match_id"]),
        (json!(["NOT_SEARCHING"]), &json!("ASSIGNED"), &json!(made.id))
    );

    let told = site.read(&format!("/v1/matches/{}/explanation", made.id)).await;
    assert_eq!(column(&column(&told["teams"], "means"), "rating"), json!([1500, 1520]));
    assert_eq!(
        (&told["match"]["explanation"]["numbers"]["rating_gap"], &told["worst_rtt_ms"]),
        (&json!(20), &json!(20))
    );
    assert!(told["recording_id"].is_string() && told["longest_wait_seconds"].is_number());
    assert_eq!(told["match"]["assignment"], NONE);
    for kind in ["tickets", "matches"] {
        assert_has(
            site.refused(404, &format!("GET /v1/{kind}/none/explanation"), NONE).await,
            "there is no ",
        );
    }
}

#[tokio::test]
async fn what_keeps_a_ticket_from_the_function_is_named() {
    let site = Site::start("").await;
    site.push("idle", &tiny(IDLES)).await.unwrap();
    site.push("broken", &tiny(FAILS)).await.unwrap();
    let pool = "{ name = 'high', ranges.level = { min = 10, below = 20 }, equals.mode = 'ranked', tags = ['eu'] }";
    site.apply("picky", &format!("function = 'idle'\npools = [{pool}]")).await;
    site.apply("broken", "function = 'broken'").await;
    let enqueue = async |id: &str, level: u32, mode: Value, tags: &[&str]| {
        let attributes = json!({"level": level, "mode": mode});
        site.enqueue(json!({"queue": "picky", "players": [{"id": id}], "attributes": attributes, "tags": tags})).await
    };

    let (causes, told) = why(&site, &enqueue("ann", 20, NONE, &[]).await).await;
    assert_eq!(causes, json!(["FILTERED"]));
    for part in [
        r#""level" must be at least 10 and below 20, and its own is the number 20"#,
        r#""mode" must be "ranked", and it has none"#,
        r#"lacks the tag "eu""#,
    ] {
        assert_has(told["findings"][0]["text"].as_str().unwrap(), part);
    }
    site.round("picky").await;
    assert_eq!(
        why(&site, &enqueue("bob", 12, json!("ranked"), &["eu"]).await).await.0,
        json!(["UNREPORTED"])
    );

    let stuck = site.join("broken", &["cy"]).await.remove(0);
    site.round("broken").await;
    let (causes, told) = why(&site, &stuck).await;
    assert_eq!(causes, json!(["FAILING"]));
    assert_has(&told["findings"][0]["text"], "boom");
    assert_eq!(why(&site, &site.create(ticket(&[], &[])).await.id).await.0, json!(["NO_QUEUE"]));
}
