//! What staff do after launch, by HTTP and by command.

use super::{import::ratings, *};

async fn audit(clients: &Clients) -> Vec<String> {
    let url = format!("http://{}/v1/audit-events", clients.backend_ports.http);
    let list = clients.web().get(url).send().await.unwrap().json::<Value>().await.unwrap();
    let events = &list["events"];
    let line =
        |it: &Value| ["action", "subject", "detail"].map(|key| it[key].as_str().unwrap()).join(" ");
    events.as_array().unwrap().iter().rev().map(line).collect()
}

async fn queues(clients: &Clients, id: &str) -> (u16, Value) {
    clients.http("POST /v1/tickets", player("teams", id, 1.0)).await
}

#[tokio::test]
async fn corrections_move_the_leaderboard_and_are_audited_once_until_an_erasure() {
    let game = Deployment::start(Backing::Memory, &RATED).await.directed();
    assert_eq!(get(&game, "ratings/duel").await["players"], 0);
    assert_refused(game.http("GET /v1/ratings/typo", NONE).await, 404, "no queue uses it");
    let duel = Duel::play(&game, ["ann", "bob"]).await;
    let (amend, draw) = (
        format!("POST /v1/matches/{}/amend", duel.id),
        json!({"ranks": [1, 1], "reason": "ann lagged"}),
    );
    assert_refused(game.http(&amend, draw.clone()).await, 400, "no result to amend");
    duel.report(&game).await;
    assert_eq!(get(&game, "ratings/duel/bob").await["rank"], 2);

    let refund = json!({"delta": 25, "reason": "a refund", "idempotency_key": "case-1"});
    for _ in 0..2 {
        game.ok(&amend, draw.clone()).await;
        game.ok("POST /v1/ratings/duel/cat/adjust", refund.clone()).await;
        game.ok("POST /v1/players/ann/ban", json!({"duration": "60s", "reason": "lag switch"}))
            .await;
    }
    let page = get(&game, "ratings/duel?page_size=2").await;
    assert_eq!(
        page["ratings"][0],
        json!({"ladder": "duel", "player": "cat", "rating": 1225, "games": 0, "rank": 1})
    );
    let rest = format!("ratings/duel?page_token={}", page["next_page_token"].as_str().unwrap());
    assert_eq!(get(&game, &rest).await["ratings"][0]["rank"], 2);
    assert_eq!(get(&game, "ratings/duel/bob?min_games=1").await["rank"], 1);
    assert_eq!(get(&game, "players/bob/history").await["corrections"][0]["reason"], "ann lagged");
    assert_eq!(audit(&game).await.len(), 3);

    game.ok("DELETE /v1/players/ann", NONE).await;
    let amended = format!("AMEND_RESULT {} ranks [1, 1]: [erased] lagged", duel.id);
    let left =
        [&*amended, "ADJUST_RATING cat +25 on duel: a refund", "BAN_PLAYER [erased] [erased]"];
    assert_eq!(audit(&game).await, left);
    assert_eq!(queues(&game, "ann").await.0, 200);
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn a_ban_holds_for_every_way_in_and_outlives_the_store() {
    let data = tempfile::TempDir::new().unwrap();
    let data_dir = format!("data_dir={}", data.path().display());
    let fleet = Fleet::start(&[&data_dir]).await;
    let (game, party) =
        (&fleet.clients, json!({"queue": "teams", "players": [{"id": "bob"}, {"id": "ann"}]}));
    let ticket = game.enqueue(party.clone()).await;
    game.ok("POST /v1/players/ann/ban", json!({"duration": "3600s", "reason": "aimbot"})).await;
    assert_eq!(game.state(&ticket).await, "CANCELLED");

    assert_refused(game.http("POST /v1/tickets", party.clone()).await, 400, "is banned");
    let bulk = game.ok("POST /v1/tickets:batchCreate", json!({"tickets": [party]})).await;
    assert_eq!(bulk["results"][0]["error"]["code"], 9, "{bulk}");
    assert_eq!(queues(game, "bob").await.0, 200);

    fleet.redis.command::<()>(&["FLUSHALL"]);
    eventually("the ban to be back", async || {
        let (_, reply) = queues(game, "ann").await;
        reply["message"].as_str().filter(|message| message.contains("is banned")).map(drop)
    })
    .await;
    game.ok("POST /v1/players/ann/ban", json!({"duration": "3600s", "reason": "aimbot"})).await;
    let [restored] = &audit(game).await[..] else { panic!("the repeat should restore one event") };
    assert!(restored.starts_with("BAN_PLAYER ann until") && restored.ends_with("aimbot"));
    game.ok("DELETE /v1/players/ann/ban?reason=appeal", NONE).await;
    assert_eq!(queues(game, "ann").await.0, 200);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn staff_run_a_season_from_the_command_line() {
    let temporary = tempfile::TempDir::new().unwrap();
    let folder = temporary.path();
    let data_dir = format!("data_dir={}", folder.join("data").display());
    let game = Deployment::start(Backing::Memory, &[RATED[0], RATED[1], RATED[2], &data_dir])
        .await
        .directed();
    let duel = Duel::play(&game, ["=ann", "bob"]).await;
    duel.report(&game).await;
    let run = async |line: &str| {
        let place = format!(" --frontend {}", game.frontend_ports.grpc);
        let line = line.to_owned() + if line.contains("--data-dir") { "" } else { &place };
        let (code, said) = ratings(folder, &line).await;
        assert_eq!(code, 0, "{line}: {said}");
        said
    };
    assert_eq!(run(&format!("amend {} --void --reason crash", duel.id)).await["voided"], true);
    assert_eq!(run("adjust duel bob -100 --reason smurf --idempotency-key 1").await["rank"], 2);
    assert_eq!(run("season duel two --keep 0.5").await["carried"], 2);
    assert_eq!(run("season two three --keep 0.5 --start 1200 --data-dir data").await["carried"], 2);
    assert_eq!(audit(&game).await.iter().filter(|it| it.starts_with("START_SEASON")).count(), 2);

    run("export --ladder three --out three.csv").await;
    run("import three.csv --ladder copy --data-dir data").await;
    let top = run("top copy").await["ratings"].take();
    assert_eq!((&top[0]["player"], &top[1]["rating"]), (&json!("=ann"), &json!(1175)));

    run("ban bob --duration 7d --reason smurf").await;
    assert_eq!(run("show bob --data-dir data").await["ban"]["reason"], "smurf");
    run("unban bob").await;
    assert_eq!(queues(&game, "bob").await.0, 200);
}
