//! Starting, upgrading, and losing the database.

use futures::future::join_all;

use super::*;

async fn start_together_then_meet_a_newer_schema(location: &str) {
    let config = Config::from_toml(location).unwrap();
    let opened = join_all((0..6).map(|_| Database::open(&config, "default"))).await;
    for database in &opened {
        assert_eq!(patiently(|| database.as_ref().unwrap().past_match("m")).await, Ok(None));
    }

    let mut session = opened[0].as_ref().unwrap().session(sql::Access::Write).await.unwrap();
    let upgraded = session.script("INSERT INTO schema_versions VALUES (99)").await;
    session.end(upgraded).await.unwrap();
    let refusal = Database::open(&config, "default").await.err().unwrap().to_string();
    assert!(refusal.contains("schema version 99") && refusal.contains("upgrade"), "{refusal}");
}

#[tokio::test]
async fn sqlite_is_set_up_once_and_a_newer_schema_is_refused() {
    let folder = TempDir::new().unwrap();
    start_together_then_meet_a_newer_schema(&format!("data_dir = {:?}", folder.path())).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn postgres_is_set_up_once_and_a_newer_schema_is_refused() {
    let server = PostgresServer::start();
    start_together_then_meet_a_newer_schema(&format!("history.url = {:?}", server.url())).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_acknowledged_result_survives_a_crash_and_an_outage_loses_none() {
    let mut server = PostgresServer::start();
    server.query("ALTER SYSTEM SET synchronous_commit = off");
    server.query("ALTER SYSTEM SET wal_writer_delay = '10s'");
    server.stop();
    let rig = Rig::open(format!("history.url = {:?}", server.url()), TempDir::new().unwrap()).await;
    assert!(rig.database.is_away());

    let (first, second) = (duel("first", "ann", "bob"), duel("second", "ann", "cat"));
    server.restart();
    patiently(|| rig.report(&first, ranks(&[1, 2]))).await.unwrap();
    server.stop();
    assert!(matches!(rig.report(&second, ranks(&[1, 2])).await, Err(Error::Unavailable(_))));

    server.restart();
    assert!(patiently(|| rig.database.result("first")).await.unwrap().is_some());
    for game in [&first, &second, &second] {
        rig.report(game, ranks(&[1, 2])).await.unwrap();
    }
    assert_eq!((rig.duel("ann").await.unwrap().1, rig.database.is_away()), (2, false));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_tenant_that_is_stuck_in_erasures_holds_up_only_itself() {
    let server = PostgresServer::start();
    let location = format!("history.url = {:?}\nhistory.connections = 4", server.url());
    let rig = Rig::open(location, TempDir::new().unwrap()).await;
    let [red, blue] = ["red", "blue"].map(|name| rig.database.for_tenant(name).rationed());
    let (game, report) = (duel("m", "ann", "bob"), ranks(&[1, 2]));
    // Makes the partitions, for which every tenant does wait.
    patiently(|| rig.report(&game, report.clone())).await.unwrap();

    let _stuck = red.session(sql::Access::Erase).await.unwrap();
    let flood = join_all((0..20).map(|_| red.erase("ann", START)));
    let blue = Results::start(blue);
    tokio::select! {
        biased;
        _ = flood => panic!("blue waited until red's erasures had given up"),
        result = blue.settle(rig.played(&game), report, START) => {
            assert_eq!(result.unwrap().changes.len(), 2);
        }
    }
}

#[tokio::test]
async fn the_first_release_can_still_open_the_schema() {
    let rig = Rig::sqlite().await;
    let newest =
        rig.database.read(sql!("SELECT max(version) AS version FROM schema_versions")).await;
    assert_eq!(newest.unwrap()[0].int("version"), Some(1));
}

#[tokio::test]
async fn a_full_disk_is_named_with_its_fix_and_loses_no_result() {
    let rig = Rig::sqlite().await;
    let heavy = v1::Match {
        properties: object(json!({"map": "x".repeat(100_000)})),
        ..duel("m", "ann", "bob")
    };
    rig.script("PRAGMA max_page_count = 1").await;
    let refusal = rig.report(&heavy, ranks(&[1, 2])).await.unwrap_err().to_string();
    assert!(refusal.contains("is full; free some space"), "{refusal}");

    rig.script("PRAGMA max_page_count = 10000").await;
    assert_eq!(rig.report(&heavy, ranks(&[1, 2])).await.unwrap().changes[0].games(), 1);
}

#[tokio::test]
async fn sqlite_takes_results_first_and_then_each_tenant_in_turn() {
    use sql::Access::{Record, Results, Write};

    let rig = Rig::sqlite().await;
    let [red, blue] = ["red", "blue"].map(|name| rig.database.for_tenant(name).rationed());
    let (busy, order) = (red.session(Record).await.unwrap(), parking_lot::Mutex::new(Vec::new()));
    let writers = [
        ("red", &red, Write),
        ("red", &red, Record),
        ("blue", &blue, Record),
        ("result", &blue, Results),
    ];
    let writing = join_all(writers.map(async |(name, database, access)| {
        let _session = database.session(access).await.unwrap();
        order.lock().push(name);
    }));
    tokio::join!(biased; writing, async { drop(busy) });
    assert_eq!(*order.lock(), ["result", "blue", "red", "red"]);
}

#[tokio::test]
async fn a_database_that_cannot_be_used_is_named_without_its_password() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("history.sqlite"), "words ".repeat(100)).unwrap();
    for (location, words) in [
        (format!("data_dir = {:?}", folder.path()), "not a database"),
        ("history.url = 'postgres://ann:se/cret@127.0.0.1:x/db'".into(), "percent-encode"),
    ] {
        let opened = Database::open(&Config::from_toml(&location).unwrap(), "default").await;
        let refusal = opened.err().unwrap().to_string();
        assert!(refusal.contains(words) && !refusal.contains("cret"), "{refusal}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn sqlites_files_are_their_owners_alone_even_if_they_were_not() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::sqlite().await;
    rig.seed(&[("ann", 1300.0)]).await;
    let files =
        ["", "-wal", "-shm"].map(|it| rig.folder.path().join(format!("history.sqlite{it}")));
    assert_eq!(files.each_ref().map(|file| mode(file)), [0o600; 3]);

    for file in &files {
        std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o644)).unwrap();
    }
    assert_eq!(rig.another().await.standings(&["ann"]).await.unwrap().len(), 1);
    assert_eq!(files.each_ref().map(|file| mode(file)), [0o600; 3]);
}

#[tokio::test]
async fn an_erased_player_is_in_none_of_sqlites_files() {
    let rig = Rig::sqlite().await;
    rig.report(&duel("m", "zed-7", "bob"), ranks(&[1, 2])).await.unwrap();
    rig.database.erase("zed-7", START).await.unwrap();
    let files = ["history.sqlite", "history.sqlite-wal"];
    let bytes = files.map(|name| std::fs::read(rig.folder.path().join(name)).unwrap()).concat();
    let text = String::from_utf8_lossy(&bytes);
    assert_eq!((text.contains("zed-7"), text.contains("bob")), (false, true));
}
