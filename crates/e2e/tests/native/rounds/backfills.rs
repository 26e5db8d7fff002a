//! docs/games/backfills.md.

use super::*;

on_both_stores!(
    a_leaver_is_replaced_on_the_same_server,
    nobody_joins_a_player_whom_they_block_or_who_blocks_them,
    joiners_alone_take_the_ready_check,
    a_backfill_keeps_to_its_queue_and_its_pool,
    a_bots_seat_is_offered_until_the_result,
    a_bad_request_opens_nothing,
);

const DUEL: &str = "queues.duel.tick=1ms";

/// Assigns the queue's next match, and gives its path.
async fn play(clients: &Clients, queue: &str) -> String {
    let claimed = claim(clients, queue).await;
    confirm(clients, &claimed).await;
    let made = claimed.r#match.as_ref().unwrap();
    let seats = made.teams.iter().flat_map(|team| &team.players);
    for seat in seats.filter(|_| claimed.needs_confirming) {
        clients.ok(&format!("POST /v1/tickets/{}/accept", seat.ticket_id), json!({})).await;
    }
    assert_eq!(assign(clients, assignment(&claimed, "server", &[])).await, LeaseState::Assigned);
    format!("/v1/matches/{}", made.id)
}

/// The path of a duel of ann and bob.
async fn duel(clients: &Clients) -> String {
    clients.enqueue(player("duel", "ann", 1500.0)).await;
    clients.enqueue(player("duel", "bob", 1520.0)).await;
    play(clients, "duel").await
}

/// Each team's seats, as their ids and marks.
async fn roster(clients: &Clients, path: &str) -> Vec<String> {
    let made = clients.ok(&format!("GET {path}"), NONE).await;
    let seat = |seat: &Value| {
        let marks = ["bot", "left", "replaced", "joined_late"].into_iter();
        let words = seat["id"].as_str().into_iter().chain(marks.filter(|mark| seat[mark] == true));
        Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
    };
    let team = |team: &Value| {
        Vec::from_iter(team["players"].as_array().unwrap().iter().map(seat)).join(", ")
    };
    let mut teams = Vec::from_iter(made["teams"].as_array().unwrap().iter().map(team));
    teams.sort();
    teams
}

async fn a_leaver_is_replaced_on_the_same_server(backing: Backing) {
    let live = Deployment::start(backing, &[DUEL]).await;
    let path = duel(&live).await;
    let open = async |body: Value| live.ok(&format!("POST {path}/backfill"), body).await;
    open(json!({"leavers": ["bob"], "attributes": {"map": "ice"}})).await;
    let opened = open(json!({"leavers": ["bob"]})).await;
    let team = format!("open.{}", opened["seats"][0]["team"]);
    let seen = json!({"queue": "duel", "region": "eu", "rating": 1500, "map": "ice", team: 1});
    assert_eq!((&opened["open"], &opened["attributes"]), (&json!(true), &seen));

    // Neither the leaver nor someone far from the match's rating is put in it.
    let bob = live.enqueue(player("duel", "bob", 1520.0)).await;
    live.enqueue(player("duel", "pro", 9000.0)).await;
    for _ in 0..8 {
        assert_eq!(round(&live, "duel").await, (vec![], String::new()));
    }
    live.delete(&bob).await;

    let cat = live.enqueue(player("duel", "cat", 1490.0)).await;
    let joining = claim(&live, "duel").await;
    assert_eq!(format!("/v1/matches/{}", joining.joins), path);
    let dan = live.enqueue(player("duel", "dan", 1500.0)).await;
    assert_eq!(round(&live, "duel").await.0, [], "the one seat is taken");
    assert_eq!(assign(&live, assignment(&joining, "", &["cat"])).await, LeaseState::Assigned);

    let ticket = shown(&live, &cat).await;
    assert_eq!(ticket["match"]["id"], joining.joins);
    let expected = json!({"connection": "server", "private": {"cat": {"token": "for cat"}}});
    assert_eq!(ticket["assignment"], expected);
    assert_eq!(roster(&live, &path).await, ["ann", "bob left replaced, cat joined_late"]);
    let repeated = open(json!({"leavers": ["bob"]})).await;
    assert_eq!((&repeated["open"], &repeated["joiners"]), (&json!(false), &json!(["cat"])));
    assert_eq!(live.state(&dan).await, "SEARCHING");
}

async fn nobody_joins_a_player_whom_they_block_or_who_blocks_them(backing: Backing) {
    let live = Deployment::start(backing, &[DUEL]).await;
    let enqueue = async |name: &str, blocked: &[&str]| {
        let mut ticket = player("duel", name, 1500.0);
        ticket["players"][0]["attributes"]["blocked"] = json!(blocked);
        if name == "ann" {
            ticket["attributes"] = json!({"blocked": "fay"});
        }
        live.enqueue(ticket).await
    };
    enqueue("ann", &["cat"]).await;
    enqueue("bob", &["eve"]).await;
    let path = play(&live, "duel").await;
    live.ok(&format!("POST {path}/backfill"), json!({"leavers": ["bob"]})).await;

    // The list of ann's ticket counts beside her own.
    enqueue("fay", &["cat", "dan", "eve"]).await;
    enqueue("cat", &["dan"]).await;
    enqueue("dan", &["ann"]).await;
    // Blocks to and from the leaver no longer count.
    enqueue("eve", &["bob"]).await;
    play(&live, "duel").await;
    assert_eq!(roster(&live, &path).await, ["ann", "bob left replaced, eve joined_late"]);
}

async fn joiners_alone_take_the_ready_check(backing: Backing) {
    let live = Deployment::start(backing, &[DUEL, "queues.duel.ready_check=10m"]).await;
    let path = duel(&live).await;
    live.ok(&format!("POST {path}/backfill"), json!({"leavers": ["bob"]})).await;
    let cat = live.enqueue(player("duel", "cat", 1500.0)).await;
    confirm(&live, &claim(&live, "duel").await).await;
    assert_eq!(shown(&live, &cat).await["ready_check"]["players"], 1);
    assert_eq!(live.ok(&format!("GET {path}/backfill"), NONE).await["seats"][0]["claimed"], true);
    live.ok(&format!("POST /v1/tickets/{cat}/decline"), json!({})).await;

    let dan = live.enqueue(player("duel", "dan", 1500.0)).await;
    let joining = claim(&live, "duel").await;
    assert_eq!(live.ok(&format!("DELETE {path}/backfill"), NONE).await["open"], false);
    assert!(confirm(&live, &joining).await.reason.contains("backfill"));
    assert_eq!(live.state(&dan).await, "SEARCHING");

    live.ok(&format!("POST {path}/backfill"), json!({"leavers": ["bob"]})).await;
    play(&live, "duel").await;
    assert_eq!(roster(&live, &path).await, ["ann", "bob left replaced, dan joined_late"]);
}

async fn a_backfill_keeps_to_its_queue_and_its_pool(backing: Backing) {
    let settings = [
        DUEL,
        "queues.q.function=duel",
        "queues.q.tick=1ms",
        r#"queues.q.pools=[{name = "red", tags = ["red"]}, {name = "blue", tags = ["blue"]}]"#,
        r#"queues.q.params.agree=[{attribute = "mode"}]"#,
    ];
    let live = Deployment::start(backing, &settings).await;
    let enqueue = async |name: &str, tag: &str, mode: &str| {
        let mut ticket = player("q", name, 1500.0);
        (ticket["tags"], ticket["attributes"]) = (json!([tag]), json!({"mode": mode}));
        live.enqueue(ticket).await
    };
    enqueue("ann", "red", "flag").await;
    enqueue("bob", "red", "flag").await;
    let path = play(&live, "q").await;
    let opened = live.ok(&format!("POST {path}/backfill"), json!({"leavers": ["bob"]})).await;

    live.enqueue(player("duel", "other queue", 1500.0)).await;
    enqueue("other pool", "blue", "flag").await;
    enqueue("other mode", "red", "race").await;
    assert_eq!([round(&live, "duel").await.0, round(&live, "q").await.0], [[], []]);
    let open_match = format!("/v1/frontendservice/backfills/{}", opened["id"].as_str().unwrap());
    assert_eq!(live.http(&format!("GET {open_match}"), NONE).await.0, 404);
    live.ok(&format!("DELETE {open_match}"), NONE).await;

    enqueue("cat", "red", "flag").await;
    play(&live, "q").await;
    assert_eq!(roster(&live, &path).await, ["ann", "bob left replaced, cat joined_late"]);
}

async fn a_bots_seat_is_offered_until_the_result(backing: Backing) {
    let params = r#"queues.buckets.params={team_size = 2, max_wait = "1ms"}"#;
    let live = Deployment::start(backing, &["queues.buckets.tick=1ms", params]).await;
    live.enqueue(player("buckets", "ann", 1500.0)).await;
    let claimed = eventually("bots", async || round(&live, "buckets").await.0.pop()).await;
    assign(&live, assignment(&claimed, "server", &[])).await;
    let path = format!("/v1/matches/{}", claimed.r#match.unwrap().id);
    let opened = live.ok(&format!("POST {path}/backfill"), json!({"all_bots": true})).await;
    assert_eq!(opened["seats"].as_array().unwrap().len(), 3);

    live.enqueue(player("buckets", "bob", 1500.0)).await;
    play(&live, "buckets").await;
    assert_eq!(roster(&live, &path).await, ["ann, bot", "bot left replaced, bot, bob joined_late"]);

    live.ok(&format!("POST {path}/result"), json!({"ranks": [1, 2]})).await;
    assert_eq!(live.ok(&format!("GET {path}/backfill"), NONE).await["open"], false);
    let late = live.http(&format!("POST {path}/backfill"), json!({"all_bots": true})).await;
    assert_refused(late, 400, "has a result");
}

async fn a_bad_request_opens_nothing(backing: Backing) {
    let live = Deployment::start(backing, &[DUEL]).await;
    let path = duel(&live).await;
    for (body, problem) in [
        (json!({}), "name at least one"),
        (json!({"leavers": ["bob", "zed"]}), r#"leavers[1]: "zed" is not a player"#),
        (json!({"seats": [{"team": 1, "seat": 1}]}), "team 1 has no seat 1"),
        (json!({"leavers": ["bob"], "lifetime": "0s"}), "lifetime: must be"),
        (json!({"leavers": ["bob"], "attributes": {"open.0": 5}}), "leave it out"),
        (json!({"leavers": ["bob"], "attributes": {"maps": ["ice"]}}), "a number or a text"),
    ] {
        assert_refused(live.http(&format!("POST {path}/backfill"), body).await, 400, problem);
    }
    for line in ["POST", "DELETE"].map(|method| format!("{method} /v1/matches/none/backfill")) {
        assert_refused(live.http(&line, NONE).await, 404, "there is no match");
    }
    assert_eq!(live.ok(&format!("GET {path}/backfill"), NONE).await["open"], false);
    assert_eq!(roster(&live, &path).await, ["ann", "bob"]);
}
