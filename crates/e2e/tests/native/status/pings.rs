use super::*;

on_both_stores!(
    a_location_gives_estimates_until_samples_come,
    a_party_may_ping_all_at_once_and_while_it_is_claimed,
    a_function_is_told_of_estimates_regions_and_recent_opponents,
);

const PLACES: [&str; 3] = [
    QUICK,
    "latency.regions.eu={latitude=50.11,longitude=8.68}",
    "latency.regions.us={latitude=39.04,longitude=-77.49}",
];

fn in_london(id: &str) -> Value {
    json!({"id": id, "attributes": {"rating": 1500}, "location": {"latitude": 51.51, "longitude": -0.13}})
}

async fn a_location_gives_estimates_until_samples_come(backing: Backing) {
    let live = start(backing, &[&PLACES[..], &["latency.stale_after=10m"]].concat()).await;
    let mut ann = in_london("ann");
    ann["address"] = json!("203.0.113.7");
    (ann["estimated_regions"], ann["rtt_time"]) = (json!(["moon"]), json!("2999-01-01T00:00:00Z"));
    let id = live.enqueue(json!({"queue": "duel", "players": [ann]})).await;
    let stored = json!({
        "id": "ann",
        "attributes": {"rating": 1500},
        "rtt_ms": {"eu": 20, "us": 99},
        "estimated_regions": ["eu", "us"],
    });
    assert_eq!(get(&live, &id).await["players"][0], stored);

    let beat = async |body| post(&live, &id, "heartbeat", body).await.1["players"][0].take();
    let first = beat(json!({"rtt_ms": {"eu": 10}})).await;
    assert_eq!(first["rtt_ms"], json!({"eu": 10, "us": 99}));
    assert_eq!(first["estimated_regions"], json!(["us"]));
    let second = beat(json!({"rtt_ms": {"eu": 20, "us": 1}, "location": ann["location"]})).await;
    assert_eq!(second["rtt_ms"], json!({"eu": 13, "us": 39}));
    assert!(second["estimated_regions"] == NONE && second["rtt_time"].is_string());

    for (body, message) in [
        (json!({"rtt_ms": {"eu": "NaN"}}), "must be a number of milliseconds"),
        (json!({"rtt_ms": {"eu": 5}, "player": "eve"}), "is not on this ticket"),
        (json!({"player": "eve"}), "is not on this ticket"),
    ] {
        assert_refused(post(&live, &id, "heartbeat", body).await, 3, message);
    }
    assert_eq!(get(&live, &id).await["players"][0], second);

    let edit = json!({"players": [{"id": "ann", "rtt_ms": {"eu": 1e9}}]});
    let edited = live.ok(&format!("PATCH /v1/tickets/{id}"), edit).await;
    assert_eq!(edited["players"][0]["rtt_ms"], json!({"eu": 2000}));
}

async fn a_party_may_ping_all_at_once_and_while_it_is_claimed(backing: Backing) {
    let live = start(backing, &[QUICK]).await;
    let names = Vec::from_iter((0..20).map(|number| format!("p{number}")));
    let players = Value::from_iter(names.iter().map(|id| json!({"id": id})));
    let party = live.enqueue(json!({"queue": "teams", "players": players})).await;
    let beats = names.iter().zip(1..).map(|(player, rtt)| {
        post(&live, &party, "heartbeat", json!({"player": player, "rtt_ms": {"eu": rtt}}))
    });
    futures::future::join_all(beats).await;
    let players = get(&live, &party).await["players"].take();
    let pings = players.as_array().unwrap().iter().map(|player| player["rtt_ms"]["eu"].clone());
    assert_eq!(Value::from_iter(pings), Value::from_iter(1..=20));

    let [ann, _] = ann_and_bob(&live).await;
    let claimed = &round(&live).await[0];
    let (_, ticket) = post(&live, &ann, "heartbeat", json!({"rtt_ms": {"us": 90}})).await;
    assert_eq!(ticket["players"][0]["rtt_ms"], json!({"eu": 20, "us": 90}));
    assign(&live, claimed, json!({"connection": "eu:7777"})).await;
}

async fn a_function_is_told_of_estimates_regions_and_recent_opponents(backing: Backing) {
    let live = start(backing, &[&PLACES[..], &["queues.duel.params.ping.base=150"]].concat()).await;
    let out = json!({"reports": [{"queue": "duel", "region": "eu", "unavailable_for": "600s"}]});
    direct(&live, "regions:report", out).await;
    let mut ann = in_london("ann");
    ann["recent_opponents"] = json!(["bob"]);
    for player in [ann, in_london("bob")] {
        live.enqueue(json!({"queue": "duel", "players": [player]})).await;
    }

    let made = &round(&live).await[0]["match"];
    assert_eq!(made["regions"], json!(["us"]));
    assert_eq!(made["explanation"]["numbers"]["rematch_penalty"], 100);
    assert!(made["explanation"]["notes"].to_string().contains("was an estimate"), "{made}");
}

#[tokio::test]
async fn pings_go_stale_unless_heartbeats_renew_them() {
    let live = start(Backing::Memory, &[QUICK, "queues.duel.params.ping.stale_after=2"]).await;
    let tickets = ann_and_bob(&live).await;
    let mut events = Events::open(&live, live.frontend_ports.http, &tickets[0]).await;
    events.until(|ticket| number(&ticket["elapsed_seconds"]) > 2.0).await;
    let is_stale = async || {
        let claimed = &round(&live).await[0];
        direct(&live, "matches:release", json!({"releases": [{"lease": claimed["lease"]}]})).await;
        claimed["match"]["explanation"].to_string().contains("was stale")
    };
    assert!(is_stale().await);

    eventually("fresh pings", async || {
        for id in &tickets {
            post(&live, id, "heartbeat", json!({"rtt_ms": {"eu": 20}})).await;
        }
        (!is_stale().await).then_some(())
    })
    .await;
}

#[tokio::test]
async fn an_open_match_party_is_held_to_the_same_rules() {
    let live = start(Backing::Memory, &PLACES).await;
    let create = async |player: Value| {
        let party =
            json!({"@type": "type.googleapis.com/matchwright.v1.Party", "players": [player]});
        let ticket = json!({"ticket": {"extensions": {"party": party}}});
        live.http("POST /v1/frontendservice/tickets", ticket).await
    };
    let (_, created) = create(in_london("ann")).await;
    let ann = &created["extensions"]["party"]["players"][0];
    assert_eq!((&ann["location"], &ann["rtt_ms"]), (&NONE, &json!({"eu": 20, "us": 99})));
    let lost = create(json!({"id": "bob", "address": "home"})).await;
    assert_refused(lost, 3, r#"ticket.extensions[\"party\"].players[0].address: must be"#);

    let plain = live.create(ticket(&[], &[])).await.id;
    assert_eq!(post(&live, &plain, "heartbeat", NONE).await.1["estimated_wait_seconds"], 30);
    let pings = post(&live, &plain, "heartbeat", json!({"rtt_ms": {"eu": 5}})).await;
    assert_refused(pings, 3, "edit its rtt.REGION attributes");
}

#[tokio::test]
async fn an_edit_cannot_replace_a_stored_rating() {
    let live = start(Backing::Memory, &["queues.duel.rating.model=elo"]).await;
    let created = live.ok("POST /v1/tickets", player("duel", "ann", 3000.0)).await;
    let mut attributes = created["players"][0]["attributes"].clone();
    assert_eq!(attributes["rating"], 1200);

    let ann = json!({"id": "ann", "attributes": {"rating": 1, "rd": null, "level": 7}});
    let edit = format!("PATCH /v1/tickets/{}", created["id"].as_str().unwrap());
    attributes["level"] = json!(7);
    assert_eq!(
        live.ok(&edit, json!({"players": [ann]})).await["players"][0]["attributes"],
        attributes
    );
}
