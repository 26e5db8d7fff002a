//! The webhook allocator against a hook that answers as it is told.

use std::io::{BufRead, BufReader, Read, Write};

use axum::{
    extract,
    http::{HeaderMap, StatusCode},
};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use super::*;

const SERVER: &str = r#"{"connection": "10.0.0.5:7777"}"#;

#[derive(Default)]
struct Hook {
    /// For the next calls, last first. After them comes `SERVER`.
    replies: Vec<(u16, String)>,
    calls: Vec<(HeaderMap, String)>,
}

fn open(url: &str, settings: &str) -> Arc<Supply> {
    let config =
        format!("[allocators.a]\nkind = 'webhook'\nurl = '{url}'\ntimeout = '1m'\n{settings}");
    supply::from_config(&Config::from_toml(&config).unwrap(), "default").unwrap()["a"].clone()
}

async fn start(replies: &[(u16, &str)], settings: &str) -> (Arc<Mutex<Hook>>, Arc<Supply>) {
    let replies = replies.iter().rev().map(|&(status, body)| (status, body.into())).collect();
    let hook = Arc::new(Mutex::new(Hook { replies, ..Hook::default() }));
    let answer = async |hook: extract::State<Arc<Mutex<Hook>>>, headers, body| {
        let mut hook = hook.lock();
        hook.calls.push((headers, body));
        let (status, body) = hook.replies.pop().unwrap_or((200, SERVER.into()));
        (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")], body)
    };
    let routes = axum::Router::new().fallback(answer).with_state(hook.clone());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/allocate?key=hunter2", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    (hook, open(&url, settings))
}

#[tokio::test]
async fn a_call_carries_the_match_the_token_and_a_signature() {
    let reply =
        r#"{"connection": "h:1", "region": "eu-2", "private": {"ann": {"seat": 4}}, "x": 1}"#;
    let (hook, supply) =
        start(&[(200, reply)], "bearer_token = 'b'\nsigning_secret = \"s\\n\"").await;
    let mut placement = Placement::new(game("m1", "duel", "eu"));
    let found = supply.find(&mut placement).await.unwrap();
    assert_eq!((&*found.assignment.connection, &*found.region), ("h:1", "eu-2"));
    assert_eq!(found.assignment.private["ann"].fields["seat"], 4.0.into());
    supply.free(&placement.game, "a player left").await;

    let bodies = Vec::from_iter(hook.lock().calls.iter().map(|(headers, body)| {
        assert_eq!(headers["authorization"], "Bearer b");
        let signature = headers["matchwright-signature"].to_str().unwrap();
        let (time, given) = signature.strip_prefix("t=").unwrap().split_once(",v1=").unwrap();
        let mut mac = Hmac::<sha2::Sha256>::new_from_slice(b"s").unwrap();
        mac.update(format!("{time}.{body}").as_bytes());
        assert_eq!(given, hex::encode(mac.finalize().into_bytes()));
        body.parse::<Value>().unwrap()
    }));
    let teams = json!([{"players": [{"id": "ann"}]}, {"players": [{"bot": true}]}]);
    let whole = json!({"id": "m1", "queue": "duel", "teams": teams, "regions": ["eu"]});
    let expected = json!([
        {"action": "allocate", "tenant": "default", "region": "eu", "match": whole},
        {"action": "release", "tenant": "default", "reason": "a player left", "match": {"id": "m1", "queue": "duel"}},
    ]);
    assert_eq!(json!(bodies), expected);
}

#[tokio::test]
async fn each_reply_is_retried_or_fatal_as_documented_and_no_reason_holds_a_secret() {
    let padded = format!("{SERVER}{}", " ".repeat(2 << 20));
    let heavy = json!({"connection": "h", "private": {"ann": {"k": "x".repeat(200_000)}}});
    let heavy = heavy.to_string();
    // The reply, the calls that it takes, whether the region is out, and whether to release.
    for (status, body, words, expected) in [
        (429, "", "429 Too Many Requests", (1, false, false)),
        (503, "<p>Bearer hunter2</p>", "503 Service Unavailable", (3, false, true)),
        (408, "", "408", (3, false, true)),
        (400, r#"{"message": "no such\nmap"}"#, r"(no such\nmap)", (1, false, false)),
        (401, "", "check bearer_token", (1, true, false)),
        (404, "", "check the url", (1, true, false)),
        (307, "", "redirects are not followed", (1, true, false)),
        (200, "hunter2", "is not JSON", (1, true, true)),
        (200, r#"{"address": "h:1"}"#, "has no connection", (1, true, true)),
        (200, r#"{"connection": "h", "region": 7}"#, "must have a region", (1, true, true)),
        (
            200,
            r#"{"connection": "h", "private": {"ann": "hunter2"}}"#,
            "an object",
            (1, true, true),
        ),
        (
            200,
            r#"{"connection": "h", "private": {"bob": {}}}"#,
            "not in the match",
            (1, true, true),
        ),
        (200, &padded, "over the limit of 1048576 bytes", (1, true, true)),
        (200, &heavy, "an assignment of over 131072 bytes", (1, true, true)),
    ] {
        let (hook, supply) = start(&[(status, body); 3], "bearer_token = 'hunter2'").await;
        let mut placement = Placement::new(game("m1", "duel", "eu"));
        let NoServer(reason) = supply.find(&mut placement).await.unwrap_err();
        assert!(reason.contains(words) && !reason.contains("hunter2"), "{reason}");
        let calls = hook.lock().calls.len();
        assert_eq!(
            (calls, !supply.out().is_empty(), placement.may_hold_a_server),
            expected,
            "{reason}"
        );
    }
}

#[tokio::test]
async fn a_retry_repeats_the_call_and_a_full_region_gives_way_to_the_next() {
    let (hook, supply) = start(&[(500, ""), (429, "")], "").await;
    assert_eq!(find(&supply, "m1", "eu us").await.unwrap(), "10.0.0.5:7777 in us");
    let calls = &hook.lock().calls;
    assert_eq!((calls.len(), &calls[0].1), (3, &calls[1].1));
}

#[tokio::test]
async fn https_is_checked_against_the_configured_authority() {
    let (certificate, key, authority) = agones_stand_in::server_certificate("127.0.0.1");
    #[allow(deprecated, reason = "the provider that the director uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = (rustls::ServerConfig::builder_with_provider(provider))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], key.serialize_der().try_into().unwrap());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (tls, url) =
        (Arc::new(tls.unwrap()), format!("https://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for socket in listener.incoming() {
            let session = rustls::ServerConnection::new(tls.clone()).unwrap();
            let mut stream = BufReader::new(rustls::StreamOwned::new(session, socket.unwrap()));
            if stream.read_line(&mut String::new()).is_ok() {
                let reply =
                    format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{SERVER}", SERVER.len());
                stream.get_mut().write_all(reply.as_bytes()).unwrap();
                _ = stream.read_to_end(&mut Vec::new());
                return;
            }
        }
    });

    let folder = tempfile::tempdir().unwrap();
    let trusting = |authority: &str| {
        let path = folder.path().join("ca.pem");
        std::fs::write(&path, authority).unwrap();
        open(&url, &format!("ca = '{}'", path.display()))
    };
    let stranger = agones_stand_in::server_certificate("127.0.0.1").2;
    assert_fails(find(&trusting(&stranger), "m1", "eu").await, "TLS failed: invalid peer cert");
    assert_eq!(find(&trusting(&authority), "m1", "").await.unwrap(), "10.0.0.5:7777 in ");
}

#[tokio::test]
async fn new_matchmaker_data_is_posted_until_it_arrives() {
    let (hook, supply) = start(&[(503, "")], "").await;
    let game = Match { id: "m1".into(), matchmaker_data: "{}".into(), ..Match::default() };
    supply.update(&game).await;
    let bodies =
        Vec::from_iter(hook.lock().calls.iter().map(|(_, body)| body.parse::<Value>().unwrap()));
    let update = json!({"action": "update", "tenant": "default", "match": {"id": "m1", "matchmaker_data": "{}"}});
    assert_eq!(bodies, [update.clone(), update]);
}
