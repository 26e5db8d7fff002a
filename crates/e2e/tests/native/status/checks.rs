use tonic_types::StatusExt;

use super::*;

on_both_stores!(
    opponents_and_their_tokens_stay_hidden,
    a_decliner_cools_down_and_the_other_keeps_their_wait,
    a_no_show_expires_and_cannot_accept_late,
    a_ticket_that_only_listens_expires_where_heartbeats_are_required,
);

/// All that ann's client can read, as text.
async fn seen_by_ann(live: &Deployment, id: &str) -> String {
    let (ticket, status) = (get(live, id).await, live.ok("GET /v1/players/ann", NONE).await);
    let open_match = live.ok(&format!("GET /v1/frontendservice/tickets/{id}"), NONE).await;
    format!("{ticket} {status} {open_match}")
}

async fn opponents_and_their_tokens_stay_hidden(backing: Backing) {
    let live = start(backing, &[QUICK, READY_CHECK]).await;
    let [ann, bob] = ann_and_bob(&live).await;
    assert_refused(post(&live, &ann, "accept", NONE).await, 9, "NO_READY_CHECK");
    assert_refused(post(&live, "none", "accept", NONE).await, 5, "there is no ticket");

    let claimed = &round(&live).await[0];
    let match_id = claimed["match"]["id"].as_str().unwrap();
    let wait = format!("GET /v1/tickets/{ann}?wait=60s");
    let (prompt, _) = tokio::join!(live.ok(&wait, NONE), confirm(&live, claimed));
    assert_eq!(
        (&prompt["state"], &prompt["ready_check"]["players"]),
        (&json!("CONFIRMING"), &json!(2))
    );
    assert_eq!(live.ok("GET /v1/ticket-counts", NONE).await["confirming"], 2);

    for call in ["accept", "decline"] {
        let answer = post(&live, &ann, call, json!({"player": "bob"})).await;
        assert_refused(answer, 3, "is not on this ticket");
    }
    for body in [json!({"player": "ann"}), NONE] {
        let (status, ticket) = post(&live, &ann, "accept", body).await;
        let check = &ticket["ready_check"];
        assert_eq!((status, &check["accepted"], &check["awaited"]), (200, &json!(1), &NONE));
    }
    assert_eq!(confirm(&live, claimed).await, "CONFIRMING");
    post(&live, &bob, "accept", NONE).await;
    assert_eq!(confirm(&live, claimed).await, "HELD");
    let seen = seen_by_ann(&live, &ann).await;
    assert!([r#""bob""#, &bob, match_id].iter().all(|secret| !seen.contains(secret)), "{seen}");
    assert_eq!(live.http(&format!("GET /v1/matches/{match_id}"), NONE).await.0, 404);

    // Having answered, ann waits on for the assignment.
    let private = json!({"ann": {"token": "ann's key"}, "bob": {"token": "bob's key"}});
    let assigning = assign(&live, claimed, json!({"connection": "eu:7777", "private": private}));
    let (assigned, ()) = tokio::join!(live.ok(&wait, NONE), assigning);
    assert_eq!(assigned["assignment"]["private"], json!({"ann": private["ann"]}));
    let seen = seen_by_ann(&live, &ann).await;
    assert!(seen.contains(r#""bob""#) && !seen.contains("bob's key"), "{seen}");
    let whole = live.ok(&format!("GET /v1/matches/{match_id}"), NONE).await;
    assert_eq!(whole["assignment"]["private"], private);
    assert_refused(post(&live, &ann, "decline", NONE).await, 9, "READY_CHECK_OVER");
}

async fn a_decliner_cools_down_and_the_other_keeps_their_wait(backing: Backing) {
    let settings = [QUICK, READY_CHECK, r#"cooldowns.steps=["10m"]"#];
    let live = start(backing, &settings).await;
    let [ann, bob] = ann_and_bob(&live).await;
    let created = get(&live, &ann).await["create_time"].take();
    confirm(&live, &round(&live).await[0]).await;

    for _ in 0..2 {
        let (status, declined) = post(&live, &bob, "decline", NONE).await;
        assert_eq!((status, &declined["state"]), (200, &json!("CANCELLED")));
    }
    assert_refused(
        post(&live, &ann, "accept", NONE).await,
        9,
        "is over, and the ticket is SEARCHING",
    );
    assert_eq!(get(&live, &ann).await["create_time"], created);

    let party = json!({"queue": "teams", "players": [{"id": "cy"}, {"id": "bob"}]});
    let url = format!("http://{}/v1/tickets", live.frontend_ports.http);
    let response = live.web().post(url).json(&party).send().await.unwrap();
    let seconds: u64 = response.headers()["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((500..=600).contains(&seconds), "{seconds}");
    let refusal: (u16, Value) = (response.status().as_u16(), response.json().await.unwrap());
    assert_refused(refusal.clone(), 9, &format!("queue again in {seconds} s"));
    assert_refused(refusal, 9, r#""reason":"COOLDOWN""#);
    let left = number(&live.ok("GET /v1/players/bob", NONE).await["cooldown_seconds"]);
    assert!((400.0..=seconds as f64).contains(&left));

    let ticket = Some(ticket(&[], &[]));
    let mut request =
        tonic::Request::new(matchwright_proto::openmatch::CreateTicketRequest { ticket });
    request.metadata_mut().insert("matchwright-players", "bob".parse().unwrap());
    let refusal = live.frontend().create_ticket(request).await.unwrap_err();
    assert!(refusal.get_details_retry_info().unwrap().retry_delay.unwrap().as_secs() >= 400);
}

async fn a_no_show_expires_and_cannot_accept_late(backing: Backing) {
    let live = start(backing, &[QUICK, "queues.duel.ready_check=100ms"]).await;
    let [_, bob] = ann_and_bob(&live).await;
    let mut events = Events::open(&live, live.frontend_ports.http, &bob).await;
    confirm(&live, &round(&live).await[0]).await;

    let expired = events.until_state("EXPIRED").await;
    assert!(expired["reason"].as_str().unwrap().contains("did not accept"), "{expired}");
    assert_refused(post(&live, &bob, "accept", NONE).await, 9, "READY_CHECK_OVER");
}

async fn a_ticket_that_only_listens_expires_where_heartbeats_are_required(backing: Backing) {
    let live = start(backing, &["queues.duel.heartbeat_timeout=1s"]).await;
    let elsewhere = live.enqueue(player("teams", "cy", 1500.0)).await;
    let [mut ann, bob] = ann_and_bob(&live).await;
    let mut events = Events::open(&live, live.frontend_ports.http, &bob).await;
    eventually("heartbeats to carry a ticket past the timeout", async || {
        let (_, ticket) = post(&live, &ann, "heartbeat", NONE).await;
        if ticket["state"] != "SEARCHING" {
            // A machine that stalls for a second misses a heartbeat.
            ann = live.enqueue(player("duel", "ann", 1500.0)).await;
            return None;
        }
        (number(&ticket["elapsed_seconds"]) > 1.1).then_some(())
    })
    .await;

    let expired = events.until_state("EXPIRED").await;
    assert!(expired["reason"].as_str().unwrap().contains("heartbeat"), "{expired}");
    assert_eq!(live.state(&elsewhere).await, "SEARCHING");
    assert_eq!(post(&live, &bob, "heartbeat", json!({"rtt_ms": {"eu": 90}})).await, (200, expired));
}
