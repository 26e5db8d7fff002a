//! What `history.url` may say, and what it may lead to.

use futures::future::join_all;
use matchwright_testkit::{Authority, PostgresPooler};

use super::*;

async fn open(url: &str) -> Result<Database, Error> {
    Database::open(&Config::from_toml(&format!("history.url = {url:?}")).unwrap(), "default").await
}

/// A loaded machine can make a server seem away, so it tries again then.
async fn connect(url: &str) -> Result<(), Error> {
    let started = async || match open(url).await? {
        database if database.is_away() => Err(Error::Unavailable("it started all the same".into())),
        database => database.ping().await,
    };
    patiently(started).await
}

async fn assert_refused(url: &str, words: &str) {
    let outcome = connect(url).await;
    let Err(Error::Misconfigured(refusal)) = &outcome else { panic!("{url}: {outcome:?}") };
    assert!(refusal.contains(words) && !refusal.contains("cret"), "{url}: {refusal}");
}

#[tokio::test]
async fn a_parameter_that_would_be_passed_over_stops_the_start() {
    for (rest, words) in [
        ("ann:secret@127.0.0.1:1/db?ssl=true", r#""ssl", which Matchwright does not know"#),
        ("ann:secret@127.0.0.1:1/db?ssl=true", "or write sslmode"),
        ("ann:secret@127.0.0.1:1/db?sslmod=require", "or write sslmode"),
        ("ann:secret@127.0.0.1:1/db?SSLMODE=require", r#""SSLMODE""#),
        ("ann:secret@127.0.0.1:1/db?sslmode=required", "write verify-full"),
        ("ann:secret@127.0.0.1:1/db?sslmode=", "write verify-full"),
        ("ann:secret@127.0.0.1:1/db?sslmode=require&channel_binding=require", "channel_binding"),
        ("ann:secret@127.0.0.1:1/db?sslrootcert=/no/such/file", "sslrootcert that cannot be read"),
        ("ann:secret@127.0.0.1:1/db#?sslmode=require", "not a valid"),
        ("ann@127.0.0.1:1/db?pasword=secret", "or write password"),
        ("ann:1?secret@127.0.0.1:1/db", "percent-encode"),
    ] {
        assert_refused(&format!("postgres://{rest}"), words).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_wrong_database_login_or_schema_stops_the_start() {
    let server = PostgresServer::start();
    server.query("CREATE ROLE guest LOGIN; CREATE ROLE locked");
    server.query("CREATE DATABASE closed");
    server.query("REVOKE CONNECT ON DATABASE closed FROM PUBLIC");
    let at = format!("127.0.0.1:{}", server.port());
    for (url, words) in [
        (format!("postgres:secret@{at}/typo"), r#"database "typo" does not exist"#),
        (format!("typo:secret@{at}/postgres"), r#"role "typo" does not exist"#),
        (format!("locked@{at}/postgres"), "not permitted to log in"),
        (format!("guest@{at}/closed"), "permission denied"),
        (format!("postgres@{at}/postgres?options=-csearch_path%3Dtypo"), "no schema"),
        (format!("postgres@{at}/postgres?options=-ctypo%3D1"), "typo"),
        (format!("postgres@{at}/postgres?sslmode=require"), "does not support TLS"),
    ] {
        assert_refused(&format!("postgres://{url}"), words).await;
    }
    let usual = "connect_timeout=10&keepalives=1&application_name=a%20b&sslmode=prefer";
    assert_eq!(connect(&format!("{}?{usual}", server.url())).await, Ok(()));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_root_certificate_is_checked_as_libpq_checks_it() {
    let (ours, other) = (Authority::named("ours"), Authority::named("other"));
    let server = PostgresServer::with_tls(&ours.issue(&["db.example"]));
    let url = |mode, root: &Authority| {
        format!("{}?sslmode={mode}&sslrootcert={}", server.url(), root.file().display())
    };
    assert_eq!(connect(&format!("{}?sslmode=require", server.url())).await, Ok(()));
    for mode in ["require", "verify-ca"] {
        assert_eq!(connect(&url(mode, &ours)).await, Ok(()));
        assert_refused(&url(mode, &other), "UnknownIssuer").await;
    }
    assert_refused(&url("verify-full", &ours), "not valid for name").await;
    assert_refused(&format!("{}?sslrootcert=system", server.url()), "UnknownIssuer").await;
    assert_refused(&url("disable", &ours), "pg_hba.conf").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and PgBouncer"]
async fn everything_works_through_pgbouncer_in_transaction_mode() {
    let server = PostgresServer::start();
    let pooler = PostgresPooler::before(&server);
    assert_eq!(connect(&pooler.url()).await, Ok(()));
    for (right, wrong, words) in [
        ("hunter2", "secret", "authentication failed"),
        ("//postgres", "//typo", "check the database, user, password"),
    ] {
        assert_refused(&pooler.url().replace(right, wrong), words).await;
    }
    assert_refused(&format!("{}-typo", pooler.url()), "no such database").await;

    let folder = TempDir::new().unwrap();
    // Few, since each login takes a debug build long.
    let settings = format!("history.connections = 4\nhistory.archive_dir = {:?}", folder.path());
    let rig = &Rig::open(format!("history.url = {:?}\n{settings}", pooler.url()), folder).await;
    let games = Vec::from_iter((0..12).map(|n| duel(&format!("m{n}"), "ann", &format!("p{n}"))));
    rig.record(vec![ticket("t", &["ann"], &[(Kind::Matched, 3)])], &[&games[0]]).await;
    rig.report(&games[0], ranks(&[1, 2])).await.unwrap();
    // With no second try at a read, since a statement that went astray looks like an outage.
    join_all(games.iter().enumerate().map(async |(number, game)| {
        let result = patiently(|| rig.report(game, ranks(&[1, 2]))).await.unwrap();
        for _ in 0..5 {
            assert_eq!(rig.database.result(&game.id).await, Ok(Some(result.clone())));
            assert_eq!(rig.duel(&format!("p{number}")).await.unwrap().1, 1);
        }
    }))
    .await;
    assert_eq!(rig.duel("ann").await.unwrap().1, 12);
    assert_eq!(rig.levels().await.queues[0].matched, Some(1));
    assert_eq!(rig.database.erase("ann", START).await.unwrap().matches, Some(12));
    rig.database.expire(START + 100 * DAY).await.unwrap();
    assert_eq!(rig.database.past_match("m0").await, Ok(None));
    assert!(rig.database.purge().await.unwrap().archives > 0);
}
