use matchwright_testkit::RedisServer;
use serde_json::{Value, json};

use crate::run;

fn counts(report: &Value) -> Value {
    json!(
        ["players", "matched", "matches", "unmatched", "unfinished", "not_sent"]
            .map(|key| &report[key])
    )
}

#[test]
fn it_accounts_for_every_player() {
    let ran = run("demo --players 41 --json");
    let report = ran.json(0);
    assert_eq!(counts(&report), json!([41, 40, 20, 1, 0, 0]));
    assert!(ran.stderr.contains(" joined, "), "{}", ran.stderr);

    let sample = &report["samples"][0];
    let [a, b] = [0, 1].map(|team| sample["ratings"][team][0].as_f64().unwrap());
    assert_eq!(sample["rating_gap"], (a - b).abs());
}

#[test]
fn its_summary_tells_of_those_left_over() {
    let summary = run("demo --queue buckets --players 27").stdout;
    assert!(summary.starts_with("Matched 24 of 27 players into 2 matches in "), "{summary}");
    assert!(
        summary.contains("\n3 players found no match") && summary.contains("Rating gap"),
        "{summary}"
    );
}

#[test]
#[ignore = "needs redis-server"]
fn two_demos_on_one_redis_keep_to_their_own_players() {
    let redis = RedisServer::start();
    let line = format!("demo --queue buckets --players 29 --json --redis {}", redis.url());
    let reports = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| run(&line))).map(|demo| demo.join().unwrap().json(0))
    });
    for report in reports {
        assert_eq!(counts(&report), json!([29, 24, 2, 5, 0, 0]));
    }
    assert!(redis.command::<String>(&["INFO", "commandstats"]).contains("cmdstat_xadd"));
    assert_eq!(redis.command::<Vec<String>>(&["KEYS", "*"]), [""; 0]);
}

#[test]
fn a_redis_that_is_away_is_named_without_its_password() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let ran = run(&format!("demo --redis redis://:hunter2@{closed}"));
    ran.assert_refused(1, &format!("cannot use redis://***@{closed}"));
    assert!(!ran.stderr.contains("hunter2"));
}
