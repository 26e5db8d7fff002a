//! The separate binaries, while the database or a frontend goes away.

use matchwright_testkit::PostgresServer;

use super::*;

fn another_frontend(fleet: &Fleet, settings: &[&str]) -> Process {
    let url = fleet.redis.url();
    let settings = settings.iter().flat_map(|setting| ["--set", setting]);
    Process::start(
        "matchwright-frontend",
        &Vec::from_iter(["--redis", &url].into_iter().chain(settings)),
    )
}

async fn clients_of(frontend: &Process, fleet: &Fleet) -> Clients {
    let Clients { query_ports, backend_ports, .. } = fleet.clients;
    Clients::new(frontend.ports("frontend").await, query_ports, backend_ports)
}

async fn matched(clients: &Clients) -> Value {
    get(clients, "service-levels").await["queues"][0]["matched"].clone()
}

#[tokio::test]
#[ignore = "needs PostgreSQL, redis-server and the built binaries"]
async fn matching_goes_on_while_the_database_is_down_and_nothing_is_lost() {
    let mut database = PostgresServer::start();
    let url = format!("history.url={}", database.url().replace("postgres@", "postgres:hunter2@"));
    let strict = "queues.teams.rating={model='elo', needs_database=true}";
    let settings = [&RATED[..], &[&url, strict]].concat();
    let fleet = Fleet::start(&settings).await;
    let (game, _director) = (&fleet.clients, fleet.director());
    let earlier = Duel::play(game, ["ann", "bob"]).await;
    assert_eq!(earlier.report(game).await.0, 200);

    database.stop();
    let started_meanwhile = another_frontend(&fleet, &settings);
    let other = clients_of(&started_meanwhile, &fleet).await;
    let warning = started_meanwhile.logged(&["history database is unavailable"]).await;
    assert!(!warning.to_string().contains("hunter2"), "{warning}");
    // Neither frontend has seen these ratings, and neither makes one up.
    for (frontend, id) in [(game, "dan"), (&other, "ann")] {
        let refusal = frontend.http("POST /v1/tickets", player("duel", id, 0.0)).await;
        assert_refused(refusal, 503, "cannot be read");
    }
    let duel = Duel::play(game, ["ann", "bob"]).await;
    let seats = &get(game, &format!("matches/{}", duel.id)).await["teams"][duel.team]["players"];
    assert_eq!(seats[0]["attributes"]["rating"], 1220);
    assert_refused(duel.report(game).await, 503, "try again");
    assert_refused(
        game.http("POST /v1/tickets", player("teams", "cat", 0.0)).await,
        503,
        "try again",
    );

    database.restart();
    let report = async |clients| {
        eventually("a result", async || Some(duel.report(clients).await).filter(|it| it.0 != 503))
            .await
    };
    let (here, there) = tokio::join!(report(game), report(&other));
    assert_eq!((here.0, &here), (200, &there));
    assert_eq!(standing(&other, "ann").await.1, 2);
    // Only the first frontend saw the earlier duel, and the other may write the later one sooner.
    for ticket in [&earlier.tickets[1], &duel.tickets[1]] {
        assert!(trail(&other, ticket, "MATCHED").await.starts_with("QUEUED PROPOSED"));
    }
    assert_eq!(matched(&other).await, 4);
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn when_the_recording_frontend_is_killed_another_goes_on_from_its_place() {
    let folder = tempfile::TempDir::new().unwrap();
    let data_dir = format!("data_dir={}", folder.path().display());
    let settings = [&RATED[..], &[&data_dir]].concat();
    let mut fleet = Fleet::start(&settings).await;
    let _director = fleet.director();
    let before = Duel::play(&fleet.clients, ["ann", "bob"]).await;
    trail(&fleet.clients, &before.tickets[0], "MATCHED").await;

    // The next frontend starts after these tickets, so only the saved place leads it to them.
    let first = fleet.clients.enqueue(player("duel", "cat", 0.0)).await;
    let second = fleet.clients.enqueue(player("duel", "dan", 0.0)).await;
    fleet.frontend.kill().await;
    let successor = another_frontend(&fleet, &settings);
    let game = clients_of(&successor, &fleet).await;

    for ticket in [&first, &second] {
        // It may record the trail's end before it takes over and goes back for the start.
        let is_whole =
            async || trail(&game, ticket, "MATCHED").await.starts_with("QUEUED PROPOSED");
        eventually("a whole trail", async || is_whole().await.then_some(())).await;
    }
    assert_eq!(matched(&game).await, 4);
    assert_eq!(before.report(&game).await.0, 200);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_stopping_server_writes_what_it_has_and_only_a_data_folder_keeps_it() {
    let folder = tempfile::TempDir::new().unwrap();
    let serve = async |arguments: &[&str]| {
        let server = Process::start("matchwright serve", arguments);
        let ports = server.ports("frontend").await;
        (Clients::new(ports, ports, ports), server)
    };
    let kept = ["--data-dir", folder.path().to_str().unwrap()];
    let (game, mut server) = serve(&kept).await;
    let ticket = game.enqueue(player("duel", "ann", 1500.0)).await;
    server.terminate();
    assert!(server.exit().await.success());

    let (game, _server) = serve(&kept).await;
    assert_eq!(get(&game, &format!("tickets/{ticket}/trail")).await["players"], json!(["ann"]));
    serve(&["--set", "data_dir=none"])
        .await
        .1
        .logged(&["temporary file that ends with this process"])
        .await;
}
