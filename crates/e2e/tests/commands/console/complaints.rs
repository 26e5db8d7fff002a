//! A bad evening, over Redis: the allocator fails, and then a player complains.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use axum::{Router, http::StatusCode, routing::post};
use tokio::net::TcpListener;

use super::*;

/// As a path, a browser would drop it.
const DOTS: &str = "..";
const MARKUP: &str = "<img src=x> & 100%";

/// A webhook's URL. Its fleet is full until the flag is set.
async fn allocator() -> (String, Arc<AtomicBool>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let has_room = Arc::new(AtomicBool::new(false));
    let flag = has_room.clone();
    let answer = move || {
        std::future::ready(if flag.load(Relaxed) {
            (StatusCode::OK, r#"{"connection": "10.0.0.5:7777"}"#)
        } else {
            (StatusCode::TOO_MANY_REQUESTS, r#"{"message": "every server is taken"}"#)
        })
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/", post(answer))).into_future());
    (url, has_room)
}

async fn sign_in(browser: &mut Browser, key: &str) {
    browser.shows(&["This server needs a key"]).await;
    browser.enter(key).await;
}

/// Opens a correction's form, fills in its fields, and sends it.
async fn correct(browser: &mut Browser, button: &str, fields: &[&str], reason: &str) {
    browser.choose(button).await;
    browser.shows(&["audit list of red"]).await;
    for text in fields {
        browser.fill(text).await;
    }
    browser.value("document.querySelector('[name=reason]').focus()").await;
    browser.enter(reason).await;
}

#[tokio::test]
#[ignore = "needs Chromium, redis-server and the built binaries"]
async fn staff_see_a_failing_allocator_and_then_settle_a_complaint() {
    let (redis, data) = (Backing::Redis.start().unwrap(), tempfile::tempdir().unwrap());
    let (url, has_room) = allocator().await;
    let keys = ["game", "deploy", "support"].map(|role| key_of("red", role)).concat();
    let config = format!(
        "redis = {:?}\ndata_dir = {:?}\n\
         queues.ranked = {{ function = 'duel', tick = '50ms', allocator = 'own', \
                            rating.model = 'elo' }}\n\
         allocators.own = {{ kind = 'webhook', url = '{url}' }}\n\
         director.failover = {{ hold_off = '300ms', max_hold_off = '300ms' }}\n{keys}",
        redis.url(),
        data.path(),
    );
    let (server, mut browser) = tokio::join!(Server::start(&config), Browser::start());
    let (_backend, console) = server.second_backend().await;
    for id in [DOTS, MARKUP] {
        server.join("red-game", "ranked", (id, 1500, "eu")).await;
    }
    server.post("red-deploy", "/v1/queues/teams:pause", json!({})).await;
    let trial = "function = 'duel'\nexperiment.params.target_wait = '9s'";
    server.post("red-deploy", "/v1/queues/tried:apply", json!({"definition": trial})).await;

    browser.open(&console).await;
    sign_in(&mut browser, "red-support").await;
    let troubles = ["Failing ranked Its matches get no", "every server is taken", "Paused teams"];
    browser.shows(&troubles).await;
    assert_eq!(
        server.get("red-support", "/v1/queues/ranked/load").await.1["typical_wait_seconds"],
        NONE
    );
    assert_has(&server.status("red-support", &[]).await.1, "every server is taken");
    has_room.store(true, Relaxed);
    assert!(!browser.shows(&["ranked Running"]).await.contains("Failing"));
    browser.choose("See how its sides compare").await;
    browser.shows(&["Experiment in tried", "Side B", "B against A"]).await;

    let made = server.matches("red-deploy", 1).await.remove(0);
    let result = format!("/v1/matches/{made}/result");
    server.frontend("red-game", &result, json!({"ranks": [2, 1]})).await;
    let waiting = server.join("red-game", "ranked", (DOTS, 1500, "eu")).await;
    browser.resize(360).await;
    browser.find(DOTS).await;
    let seen =
        browser.shows(&[&waiting, "duel@1 says: nobody", &made, "Lost", "1200 → 1180"]).await;
    assert!(["Amend", "Void", "Adjust", "Ban", "Functions"].iter().all(|it| !seen.contains(it)));
    browser.assert_fits().await;

    browser.choose("Forget key").await;
    sign_in(&mut browser, "red-game").await;
    browser.shows(&["Ladders", "2 players", &format!("1 {MARKUP}"), "2 .."]).await;
    browser.assert_fits().await;
    browser.choose(DOTS).await;
    correct(&mut browser, "Amend", &["1", "2"], MARKUP).await;
    browser.shows(&["The result is amended", "Won Corrected", MARKUP]).await;
    correct(&mut browser, "Void", &[], "a cheat").await;
    browser.shows(&["Match voided"]).await;

    // The first reply is lost, so the form is sent twice.
    let lose_one = "const real = fetch; window.fetch = (address, options) => options.body \
        ? real(address, options).then(() => { window.fetch = real; throw new Error(); }) \
        : real(address, options)";
    browser.value(lose_one).await;
    correct(&mut browser, "Adjust rating", &["25"], "a refund").await;
    browser.shows(&["It is safe to send this form again"]).await;
    browser.assert_fits().await;
    browser.press("Enter").await;
    browser.shows(&["Their rating on ranked is now 1225", "Rating adjusted"]).await;

    correct(&mut browser, "Ban", &["2"], "abuse").await;
    browser.shows(&["Banned until", "Cancelled"]).await;
    browser.assert_fits().await;
    correct(&mut browser, "Lift ban", &[], "an appeal").await;
    browser.shows(&["Ban lifted"]).await;
    server.join("red-game", "ranked", (DOTS, 1500, "eu")).await;

    let (_, audit) = server.get("red-deploy", "/v1/audit-events?limit=6").await;
    let events = audit["events"].as_array().unwrap();
    let reasons = ["an appeal", "abuse", "a refund", "a cheat", MARKUP];
    for (event, reason) in events.iter().zip(reasons) {
        assert_has(&event["detail"], reason);
    }
    assert_eq!(events.len(), 6);
    assert_eq!(browser.value("document.querySelectorAll('main img').length").await, 0);
    assert_eq!(browser.complaints(), [&NONE; 0]);

    let signpost = reqwest::get(server.frontend_url("/")).await.unwrap().text().await.unwrap();
    assert_has(&signpost, "/console");
}
