//! What a person sees in the browser. Everything is done by keyboard.

use std::{io::ErrorKind, net::TcpListener};

use super::*;

const SECTIONS: [(&str, &str); 6] = [
    ("Waiting", "Longest first"),
    ("Matches", "Newest first"),
    ("Ladders", "No queue has a ladder"),
    ("Functions", "Live versions"),
    ("Usage", "Across the deployment"),
    ("Queues", "Tickets searching"),
];

#[track_caller]
fn assert_only_read(browser: &Browser, server: &Server) {
    let (requests, own) = (browser.requests(), format!("GET {}", server.url("/")));
    assert!(requests.iter().any(|request| request.ends_with("/v1/overview")), "{requests:?}");
    assert!(requests.iter().all(|request| request.starts_with(&own)), "{requests:?}");
    assert_eq!(browser.complaints(), [&NONE; 0]);
}

#[tokio::test]
#[ignore = "needs Chromium and the built binaries"]
async fn it_follows_players_from_an_empty_queue_to_their_match_and_outlives_the_server() {
    let (mut server, mut browser) = tokio::join!(Server::start(""), Browser::start());
    browser.open(&server.url("/")).await;
    browser.shows(&["default", "duel Running 0", "Nobody has queued lately", "curl http"]).await;
    for stop in ["Skip to the content", "Matchwright", "Queues", "Waiting"] {
        browser.press("Tab").await;
        assert_eq!(browser.value("document.activeElement.textContent").await, stop);
    }

    browser.choose("duel").await;
    for who in [("ann", 1500, "eu"), ("bob", 1540, "eu")] {
        server.join("", "duel", who).await;
    }
    let lonely = server.join("", "duel", ("cy", 2850, "sa")).await;
    let made = server.matches("", 1).await.remove(0);
    let cells = ["Band eu sa", "2800–2999 No match 1 waiting", "1400–1599", "none waiting"];
    browser.shows(&[&["duel Running 1", &lonely], &cells[..]].concat()).await;
    assert_eq!(browser.value("document.activeElement.textContent").await, "duel", "focus stays");

    browser.choose(&lonely).await;
    let told = ["Obstacle duel@1 says:", "Rating window has reached its maximum", "Ping limit"];
    browser.shows(&told).await;
    browser.choose("Matches").await;
    browser.shows(&["1 v 1 eu", "Rating gap 40"]).await;
    browser.choose(&made).await;
    browser.shows(&["Rating gap 40", "Team 1", "ann", "rating 1540", "Worst ping 20 ms"]).await;
    browser.find("nobody/?#").await;
    browser.shows(&["There is no player, ticket or match nobody/?#"]).await;
    browser.open(&server.url("/console#queues?queue=gone")).await;
    browser.shows(&["This cannot be shown", "There is no queue \"gone\""]).await;

    browser.resize(360).await;
    for (section, content) in SECTIONS {
        browser.choose(section).await;
        browser.shows(&[content]).await;
        browser.assert_fits().await;
    }
    let mut backgrounds = Vec::new();
    for value in ["light", "dark"] {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": value}]});
        browser.call("Emulation.setEmulatedMedia", features).await;
        backgrounds.push(browser.value("getComputedStyle(document.body).backgroundColor").await);
    }
    assert_ne!(backgrounds[0], backgrounds[1]);

    server.process.kill().await;
    browser.shows(&["The backend cannot be reached. This is how things stood", &lonely]).await;
    assert_only_read(&browser, &server);
}

#[tokio::test]
#[ignore = "needs Chromium and the built binaries"]
async fn markup_stays_text_and_nothing_is_fetched_from_elsewhere() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", elsewhere.local_addr().unwrap());
    let markup = format!("\"><img src={address}>");
    let fixture = repository_file("functions/fixtures/function/function.wasm");
    let config = format!("functions.fixture.path = {fixture:?}");
    let (server, mut browser) = tokio::join!(Server::start(&config), Browser::start());
    for (queue, mode) in [("chatty", "echo"), ("broken", "error"), ("wary", "remember")] {
        let definition = json!({"function": "fixture", "params": {"mode": mode}}).to_string();
        let apply = format!("/v1/queues/{queue}:apply");
        server.post("", &apply, json!({"definition": definition})).await;
        server.join("", queue, (&format!("{queue}{markup}"), 1500, &markup)).await;
    }
    for id in [&markup, "bob"] {
        server.join("", "duel", (id, 1500, &markup)).await;
    }
    let made = server.matches("", 1).await.remove(0);

    let in_log = format!("<img src={address}>");
    for (place, parts) in [
        ("queues?queue=broken", [&markup, "broken Failing", "Its last round failed"]),
        ("queues?queue=wary", [&format!("+wary{markup}"), "wary Has a notice", "It had seen"]),
        (&format!("player?id={markup}"), [&markup, "Last matches", &made]),
        ("waiting", [&markup, "chatty", "broken"]),
        ("matches", [&markup, &made, "1 v 1"]),
        (&format!("explain?id={made}"), [&markup, "bob", "Team 2"]),
        ("functions?name=fixture", [&in_log, "Failure broken", "Last failure"]),
        (&format!("explain?id={markup}"), [&markup, "Not found", "There is no ticket"]),
    ] {
        browser.open(&server.url(&format!("/console#{place}"))).await;
        browser.shows(&parts).await;
        assert_eq!(browser.value("document.querySelectorAll('main img').length").await, 0);
    }
    assert_only_read(&browser, &server);

    // Were a later change to try either, the browser would refuse.
    let parse = "try { document.body.innerHTML = '<b>'; } catch (error) { error.name }";
    assert_eq!(browser.value(parse).await, "TypeError");
    let fetch = format!(
        "new Promise((done) => {{ \
           addEventListener('securitypolicyviolation', (it) => \
             it.blockedURI.startsWith('http') && done(it.effectiveDirective)); \
           fetch('{address}').catch(() => {{}}); }})"
    );
    assert_eq!(browser.value(&fetch).await, "connect-src");
    elsewhere.set_nonblocking(true).unwrap();
    assert_eq!(elsewhere.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
#[ignore = "needs Chromium and the built binaries"]
async fn it_asks_for_a_key_and_shows_that_keys_tenant_only() {
    let keys = ["red", "blue"].map(|tenant| key_of(tenant, "game") + &key_of(tenant, "deploy"));
    let director = key_of("red", "director");
    let operator = key_of("operator", "deploy").replace("tenants.operator.", "auth.operator_");
    let config =
        format!("[tenants.red.quotas]\nwaiting_tickets = 4\n{}{director}{operator}", keys.concat());
    let (server, mut browser) = tokio::join!(Server::start(&config), Browser::start());
    let mut ids = Vec::new();
    for tenant in ["red", "blue"] {
        let (key, region) = (format!("{tenant}-game"), format!("{tenant}land"));
        for id in ["ann", "bob"] {
            server.join(&key, "duel", (id, 1500, &region)).await;
        }
        let lonely = server.join(&key, "duel", ("cy", 2850, &region)).await;
        ids.push([lonely, server.matches(&format!("{tenant}-deploy"), 1).await.remove(0)]);
    }
    let [[red_ticket, red_match], blue] = &ids[..] else { unreachable!() };

    browser.open(&server.url("/console")).await;
    assert!(!browser.shows(&["This server needs a key"]).await.contains("duel"));
    for (key, refusal) in [("unknown", "key is unknown"), ("red-director", "takes a key with")] {
        browser.enter(key).await;
        browser.shows(&["This server needs a key", refusal]).await;
    }

    browser.enter("red-deploy").await;
    let mut seen = browser.shows(&["Band redland", red_ticket]).await;
    browser.choose("Matches").await;
    seen += &browser.shows(&[red_match]).await;
    browser.choose("Usage").await;
    seen += &browser.shows(&["Usage of red", "not finished 1 4 25%"]).await;
    assert!(!seen.contains("blue") && blue.iter().all(|id| !seen.contains(id)), "{seen}");
    for id in blue {
        browser.find(id).await;
        browser.shows(&[&format!("There is no player, ticket or match {id}")]).await;
    }
    browser.open(&server.url("/console#queues?tenant=blue")).await;
    browser.shows(&["The tenant blue is not one that this key is good for"]).await;

    browser.choose("Forget key").await;
    browser.shows(&["This server needs a key"]).await;
    assert_eq!(browser.value("sessionStorage.length + localStorage.length").await, 0);
    browser.enter("blue-deploy").await;
    assert!(!browser.shows(&["Band blueland", &blue[0]]).await.contains("redland"));

    browser.choose("Forget key").await;
    browser.shows(&["This server needs a key"]).await;
    browser.enter("operator-deploy").await;
    browser.shows(&["Band blueland"]).await;
    browser.value("document.querySelector('select').focus()").await;
    browser.press("r").await;
    assert!(!browser.shows(&["Band redland"]).await.contains("blueland"));
    let strays = "[...document.links].filter((it) => !it.hash.includes('tenant=red')).length";
    assert_eq!(browser.value(strays).await, 0);
    browser.find("cy").await;
    browser.shows(&[red_ticket]).await;
    // As when a link is passed on: the page is new, and blue is its first tenant.
    browser.value("document.body.textContent = ''; location.reload()").await;
    browser.shows(&["Player cy", red_ticket]).await;
    assert!(browser.requests().iter().all(|request| !request.contains("-deploy")));
    assert_only_read(&browser, &server);
}
