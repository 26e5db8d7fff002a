//! The bytes that go to and come from a REST function or evaluator.

use super::*;

/// How a chunked request ends.
const LAST_CHUNK: &str = "\r\n0\r\n\r\n";

#[tokio::test]
async fn a_function_is_sent_lower_camel_case_and_may_answer_in_either_style() {
    let rig = Rig::start(Backing::Memory, &[]).await;
    let [a] = rig.tickets().await;
    let replies = [
        json!({"result": {"proposal": {"match_id": "1", "tickets": [{"id": a.id}]}}}),
        json!({"result": {"proposal": {"matchId": "2", "allocateGameserver": true}}, "error": {}}),
    ];
    let reply = http_reply("200 OK", &format!("{}{}\n", replies[0], replies[1]));
    let (address, mut requests) = canned("]}}", reply).await;
    let request = om::FetchMatchesRequest {
        profile: Some(profile(tagged("eu"), NONE)),
        ..remote(Wire::Rest, address, "")
    };
    assert_eq!(match_ids(&rig.matches(request).await), ["1", "2"]);
    assert_eq!(rig.active().await, NOBODY);

    let request = requests.recv().await.unwrap();
    let (head, body) = request.split_once("\r\n\r\n").unwrap();
    assert_has(head, "POST /v1/matchfunction:run HTTP/1.1");
    assert_has(head, "content-type: application/json");
    let pool = json!({"name": "eu", "tagPresentFilters": [{"tag": "eu"}]});
    let expected = json!({"profile": {"name": "eu", "pools": [pool]}});
    assert_eq!(serde_json::from_str::<Value>(body).unwrap(), expected);
}

#[tokio::test]
async fn an_evaluator_is_sent_its_requests_back_to_back_and_may_read_them_all_first() {
    let reply = http_reply("200 OK", r#"{"result":{"match_id":"2"}} {"result":{"matchId":"1"}}"#);
    let (address, mut requests) = canned(LAST_CHUNK, reply).await;
    let rig = Rig::start(Backing::Memory, &[&evaluator_at(Wire::Rest, address)]).await;
    let matches = rig.propose(&[proposal("1", &[]), proposal("2", &[])]).await;
    assert_eq!(match_ids(&matches), ["2", "1"]);

    let request = requests.recv().await.unwrap();
    let (head, chunks) = request.split_once("\r\n\r\n").unwrap();
    assert_has(head, "POST /v1/evaluator/matches:evaluate HTTP/1.1");
    assert_has(head, "transfer-encoding: chunked");
    let body = String::from_iter(chunks.split("\r\n").skip(1).step_by(2));
    assert_eq!(body, r#"{"match":{"matchId":"1"}}{"match":{"matchId":"2"}}"#);
}

#[tokio::test]
async fn a_bad_status_or_body_fails_the_call_and_says_what_was_wrong() {
    let rig = Rig::start(Backing::Memory, &[]).await;
    let deep = format!("{}1{}", r#"{"result":"#.repeat(10_000), "}".repeat(10_000));
    for (status, body, part) in [
        ("500 Internal Server Error", "", "HTTP 500"),
        (
            "503 Service Unavailable",
            r#"{"error":{"code":14,"message":"warming up"}}"#,
            "warming up",
        ),
        ("404 Not Found", r#"{"code":5,"message":"no such route"}"#, "no such route"),
        ("502 Bad Gateway", "<h1>Bad Gateway</h1>", "<h1>Bad Gateway</h1>"),
        ("302 Found\r\nlocation: /elsewhere", "", "HTTP 302"),
        ("200 OK", "<html>", "where a JSON object should start"),
        ("200 OK", r#"{"result":{"#, "in the middle of an object"),
        ("200 OK", "{result}", "is not JSON"),
        ("200 OK", r#"{"proposal":{}}"#, r#"must be {"result""#),
        ("200 OK", r#"{"result":{"proposal":{"teams":2}}}"#, "teams"),
        ("200 OK", r#"{"result":{}}"#, "no proposal"),
        ("200 OK", &deep, "nested"),
    ] {
        let (address, _) = canned("profile", http_reply(status, body)).await;
        let fetch = rig.call(remote(Wire::Rest, address, "")).await;
        fetch.fails(&[&url(Wire::Rest, address), part]).await;
    }

    let (address, _) = canned("", http_reply("500 Internal Server Error", "")).await;
    let rig = Rig::start(Backing::Memory, &[&evaluator_at(Wire::Rest, address)]).await;
    rig.call(rig.request("")).await.fails(&["evaluator", &url(Wire::Rest, address)]).await;
}

#[tokio::test]
async fn a_function_and_an_evaluator_have_the_whole_window_as_over_grpc() {
    let rig = Rig::over(Wire::Rest, Backing::Memory, &[]).await;
    let (fetch, run) = rig.begin("").await;
    // Open Match gives up on REST after three seconds.
    skip_ahead(Duration::from_secs(4)).await;
    run.propose(&proposal("1", &[]));
    drop(run);
    assert_eq!(match_ids(&fetch.matches().await), ["1"]);
}
