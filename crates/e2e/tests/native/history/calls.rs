//! The API, with the services in this process.

use super::*;

on_both_stores!(
    a_result_counts_once_and_feeds_the_next_ticket,
    trails_and_service_levels_follow_the_tickets,
    an_erased_player_leaves_no_trace_in_any_call,
);

async fn start(backing: Backing, settings: &[&str]) -> Deployment {
    Deployment::start(backing, &[&RATED, settings].concat()).await.directed()
}

async fn a_result_counts_once_and_feeds_the_next_ticket(backing: Backing) {
    let game = start(backing, &[]).await;
    assert_eq!(standing(&game, "ann").await, (1200.0, 0));
    assert_refused(game.http("GET /v1/ratings/teams/ann", NONE).await, 404, "rating.model");
    let duel = Duel::play(&game, ["ann", "bob"]).await;
    let seat = &get(&game, &format!("matches/{}", duel.id)).await["teams"][0]["players"][0];
    assert_eq!(seat["attributes"], json!({"rating": 1200, "rd": 350}));

    let result = format!("/v1/matches/{}/result", duel.id);
    let post = async |ranks| game.http(&format!("POST {result}"), json!({"ranks": ranks})).await;
    assert_refused(post(json!([1, 2, 3])).await, 400, "the match needs 2");
    assert_refused(post(json!([])).await, 400, "the match needs 2");
    assert_refused(post(json!([-1, 2])).await, 400, "ranks");
    assert_refused(game.http(&format!("GET {result}"), NONE).await, 404, "no result yet");
    let unknown = game.http("POST /v1/matches/nothing/result", json!({"ranks": [1, 2]})).await;
    assert_refused(unknown, 404, "there is no match");

    let counted = duel.report(&game).await;
    assert_eq!(counted.0, 200);
    assert_eq!(duel.report(&game).await, counted);
    assert_eq!(game.http(&format!("GET {result}"), NONE).await, counted);
    assert_refused(post(json!([1, 1])).await, 409, "already has the result");
    let void = game.http(&format!("POST /v1/matches/{}/void", duel.id), json!({})).await;
    assert_refused(void, 409, "already has the result");
    assert_eq!(
        [standing(&game, "ann").await, standing(&game, "bob").await],
        [(1220.0, 1), (1180.0, 1)]
    );

    let ann = &game.ok("POST /v1/tickets", player("duel", "ann", 3000.0)).await["players"][0];
    assert_eq!(
        (&ann["attributes"]["rating"], &ann["recent_opponents"]),
        (&json!(1220), &json!(["bob"]))
    );
    assert_eq!(ann["attributes"]["rd"].as_f64().unwrap().round(), 247.0);
    let played = &get(&game, "players/ann/history").await["matches"][0];
    assert_eq!((&played["outcome"], played["rating"].as_f64()), (&json!("WON"), Some(1200.0)));
}

async fn trails_and_service_levels_follow_the_tickets(backing: Backing) {
    let game = start(backing, &["queues.duel.ready_check=60s"]).await;
    let ratings =
        json!({"ratings": [{"player": "ann", "rating": 1310}, {"player": "cat", "rating": 1250}]});
    game.ok("POST /v1/ratings/duel:import", ratings).await;
    let enqueue = async |id| game.enqueue(player("duel", id, 0.0)).await;
    let answer = async |ticket: &str, verb| {
        eventually("a check", async || (game.state(ticket).await == "CONFIRMING").then_some(()))
            .await;
        game.ok(&format!("POST /v1/tickets/{ticket}/{verb}"), json!({})).await;
    };

    let impatient = enqueue("dan").await;
    game.ok(&format!("DELETE /v1/tickets/{impatient}"), NONE).await;
    let (ann, bob) = (enqueue("ann").await, enqueue("bob").await);
    answer(&bob, "decline").await;
    let cat = enqueue("cat").await;
    answer(&cat, "accept").await;
    answer(&ann, "accept").await;
    let id = assigned(&game, &ann).await["id"].as_str().unwrap().to_owned();
    game.ok(&format!("POST /v1/matches/{id}/result"), json!({"ranks": [1, 1]})).await;

    assert_eq!(trail(&game, &impatient, "CANCELLED").await, "QUEUED CANCELLED");
    assert!(trail(&game, &bob, "DECLINED").await.ends_with("PROPOSED CONFIRMING DECLINED"));
    let kinds = trail(&game, &ann, "MATCHED").await;
    assert!(
        kinds.contains("CONFIRMING RELEASED PROPOSED") && kinds.starts_with("QUEUED"),
        "{kinds}"
    );
    let latency = &get(&game, &format!("tickets/{ann}/trail")).await["latency"][0];
    assert_eq!((&latency["player"], latency["rtt_ms"]["eu"].as_f64()), (&json!("ann"), Some(20.0)));

    // Tidying up an assigned ticket through Open Match is no abandonment.
    game.delete(&cat).await;
    let last = enqueue("eve").await;
    trail(&game, &last, "QUEUED").await;
    let levels = get(&game, "service-levels?queue=duel&window=600s").await;
    let [level] = &levels["segments"].as_array().unwrap()[..] else { panic!("{levels}") };
    let numbers = ["band", "tickets", "matched", "abandonment_rate", "results", "favourite_won"];
    assert_eq!(
        numbers.map(|name| level[name].as_f64().unwrap()),
        [1200.0, 4.0, 2.0, 0.25, 1.0, 0.5]
    );
    assert_eq!((&level["region"], level["rating_gap"]["max"].as_f64()), (&json!("eu"), Some(60.0)));
    assert_refused(game.http("GET /v1/service-levels?queue=dual", NONE).await, 404, "no queue");
}

async fn an_erased_player_leaves_no_trace_in_any_call(backing: Backing) {
    let game = start(backing, &[]).await;
    let finished = Duel::play(&game, ["bob", "zed-7"]).await;
    finished.report(&game).await;
    let running = Duel::play(&game, ["cat", "zed-7"]).await;

    assert_eq!(game.ok("DELETE /v1/players/zed-7", NONE).await["ratings"], 1);
    assert_eq!(running.report(&game).await.0, 200);
    let next = game.enqueue(player("duel", "bob", 0.0)).await;
    trail(&game, &next, "QUEUED").await;

    for duel in [&finished, &running] {
        let (id, [_, ticket]) = (&duel.id, &duel.tickets);
        for path in
            [format!("matches/{id}"), format!("matches/{id}/result"), format!("tickets/{next}")]
        {
            let shown = get(&game, &path).await.to_string();
            assert!(!shown.contains("zed-7"), "{shown}");
        }
        assert_eq!(game.http(&format!("GET /v1/tickets/{ticket}/trail"), NONE).await.0, 404);
    }
    assert_eq!(get(&game, "players/zed-7/history").await, json!({"id": "zed-7"}));
    assert_eq!(game.http("GET /v1/players/zed-7", NONE).await.0, 404);
    assert_eq!(
        [standing(&game, "bob").await, standing(&game, "zed-7").await],
        [(1220.0, 1), (1200.0, 0)]
    );
}

#[tokio::test]
async fn a_result_closes_the_backfill_and_rates_leavers_and_joiners() {
    let game = start(Backing::Memory, &[]).await;
    let duel = Duel::play(&game, ["ann", "bob"]).await;
    let backfill = format!("/v1/matches/{}/backfill", duel.id);
    game.ok(&format!("POST {backfill}"), json!({"leavers": ["ann"]})).await;
    let cat = game.enqueue(player("duel", "cat", 0.0)).await;
    assert_eq!(assigned(&game, &cat).await["id"], duel.id);

    assert_eq!(duel.report(&game).await.0, 200);
    for (player, rating) in [("ann", 1180.0), ("bob", 1180.0), ("cat", 1210.0)] {
        assert_eq!(standing(&game, player).await, (rating, 1));
    }
    let reopened = game.http(&format!("POST {backfill}"), json!({"leavers": ["bob"]})).await;
    assert_refused(reopened, 400, "nobody can join it");
}

#[tokio::test]
async fn a_long_wait_shows_how_far_the_search_had_widened() {
    let settings = ["queues.duel.params.window={base=0, per_rd=0, per_second=100}"];
    let game =
        Deployment::start(Backing::Memory, &[&RATED[..2], &settings].concat()).await.directed();
    let ann = &game.enqueue(player("duel", "ann", 0.0)).await;
    eventually("a wide search", async || {
        let ticket = get(&game, &format!("tickets/{ann}")).await;
        ticket["search"]["windows"]["rating"].as_f64().filter(|width| *width >= 200.0)
    })
    .await;
    game.enqueue(player("duel", "bob", 0.0)).await;
    trail(&game, ann, "MATCHED").await;
    let widened = &get(&game, &format!("tickets/{ann}/trail")).await["events"][1];
    assert_eq!(widened["kind"], "WIDENED");
    assert!(widened["windows"]["rating"].as_f64() >= Some(100.0), "{widened}");
}

#[tokio::test]
async fn a_player_is_matched_by_the_ladder_of_their_favourite_role() {
    let game = start(
        Backing::Memory,
        &["queues.teams.rating={model='glicko2', roles=['tank', 'support']}"],
    )
    .await;
    for id in ["ann", "bob"] {
        let ratings = json!({"ratings": [{"player": id, "rating": 2100, "rd": 60}]});
        game.ok("POST /v1/ratings/teams.tank:import", ratings).await;
    }
    let players =
        json!([{"id": "ann", "attributes": {"roles": ["tank", "support"]}}, {"id": "bob"}]);
    let ticket = game.ok("POST /v1/tickets", json!({"queue": "teams", "players": players})).await;
    let [ann, bob] = [0, 1].map(|place| &ticket["players"][place]["attributes"]);
    assert_eq!([&ann["rating"], &ann["rd"], &bob["rating"]], [2100, 60, 1800]);
    assert_eq!(ann["role_ratings"], json!({"tank": 2100, "support": 1500}));
}

#[tokio::test]
async fn a_match_that_the_store_has_dropped_still_takes_its_result() {
    let game = start(Backing::Memory, &["store.match_retention=5s"]).await;
    let duel = Duel::play(&game, ["ann", "bob"]).await;
    // History keeps no assignment.
    let shown = eventually("the store to drop it", async || {
        Some(get(&game, &format!("matches/{}", duel.id)).await)
            .filter(|it| it["assignment"].is_null())
    });
    assert!(shown.await["explanation"]["numbers"].is_object());
    assert_eq!(duel.report(&game).await.0, 200);
    assert_eq!(standing(&game, "ann").await, (1220.0, 1));
}
