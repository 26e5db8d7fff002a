use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpStream};

use crate::stand_in::{Rig, send};

const CREATE: &str = "POST /v1/frontendservice/tickets";
const FORM: &str = "application/x-www-form-urlencoded";

fn get(script: &str) -> String {
    format!("GET /v1/frontendservice/tickets/{script}")
}

fn watch(script: &str) -> String {
    get(script) + "/assignments"
}

fn result(connection: &str) -> Value {
    json!({"result": {"assignment": {"connection": connection}}})
}

fn assert_refused((status, error): (u16, Value), start: &str) {
    assert_eq!((status, &error["code"]), (400, &json!(3)), "{error}");
    assert!(error["message"].as_str().unwrap().starts_with(start), "{error}");
}

#[tokio::test]
async fn json_goes_in_loosely_and_comes_out_in_one_form() {
    let rig = Rig::start();
    let doubles = |doubles| json!({"search_fields": {"double_args": doubles}});
    let time = |text: &str| json!({"create_time": text});
    let extension = |any| json!({"extensions": {"e": any}});
    let score =
        json!({"@type": "type.googleapis.com/openmatch.DefaultEvaluationCriteria", "score": 1.5});
    let own = json!({"@type": "type.googleapis.com/game.Own", "value": "/wA="});
    for (sent, expected) in [
        (
            json!({"searchFields": {"stringArgs": {"aB": ""}}}),
            json!({"search_fields": {"string_args": {"aB": ""}}}),
        ),
        (json!({"id": "", "unheard_of": [1], "assignment": null, "extensions": {}}), json!({})),
        (json!({"search_fields": {"tags": []}}), json!({"search_fields": {}})),
        (
            doubles(json!({"a": 0, "b": "2.5", "c": 1e300})),
            doubles(json!({"a": 0, "b": 2.5, "c": 1e300})),
        ),
        (
            doubles(json!({"a": "NaN", "b": "Infinity", "c": "-Infinity"})),
            doubles(json!({"a": "NaN", "b": "Infinity", "c": "-Infinity"})),
        ),
        (time("2030-01-01T01:30:00+01:00"), time("2030-01-01T00:30:00Z")),
        (time("2030-01-01T00:00:00.1Z"), time("2030-01-01T00:00:00.100Z")),
        (time("2030-01-01T00:00:00.0001Z"), time("2030-01-01T00:00:00.000100Z")),
        (extension(score.clone()), extension(score)),
        (extension(json!({})), extension(json!({}))),
        (extension(own.clone()), extension(own.clone())),
        (extension(json!({"type_url": own["@type"], "value": "_wA"})), extension(own)),
    ] {
        assert_eq!(rig.call(CREATE, json!({"ticket": sent})).await, (200, expected));
    }
    for generation in [json!(7), json!("7"), json!(7.0)] {
        let sent = json!({"backfill": {"generation": generation}});
        assert_eq!(
            rig.call("PATCH /v1/frontendservice/backfills", sent).await,
            (200, json!({"generation": "7"}))
        );
    }
}

#[tokio::test]
async fn a_bad_body_is_refused_by_its_field() {
    let rig = Rig::start();
    for (body, start) in [
        (r#"{"ticket":"#, "not valid JSON: EOF"),
        ("{} {}", "not valid JSON: trailing"),
        ("[]", "the body must be a JSON object"),
        (r#"{"ticket":{"id":"a","id":"b"}}"#, "ticket.id: is given twice"),
        (
            r#"{"ticket":{"search_fields":{},"searchFields":{}}}"#,
            "ticket.searchFields: cannot be given beside",
        ),
        (
            r#"{"ticket":{"extensions":{"a b":{},"a b":{}}}}"#,
            r#"ticket.extensions["a b"]: is given twice"#,
        ),
        (
            r#"{"ticket":{"search_fields":{"tags":["a",null]}}}"#,
            "ticket.search_fields.tags[1]: must be text",
        ),
        (
            r#"{"ticket":{"search_fields":{"double_args":{"x":"inf"}}}}"#,
            r#"ticket.search_fields.double_args["x"]: must be a number"#,
        ),
        (r#"{"ticket":{"create_time":"2030-01-01"}}"#, "ticket.create_time: must be a time"),
        (
            r#"{"ticket":{"extensions":{"e":{"level":1}}}}"#,
            r#"ticket.extensions["e"]: needs an "@type""#,
        ),
        (
            r#"{"ticket":{"extensions":{"e":{"@type":"x/game.Own","level":1}}}}"#,
            r#"ticket.extensions["e"]: the type "x/game.Own" is not known"#,
        ),
    ] {
        assert_refused(rig.call(CREATE, body).await, start);
    }
    let fractional =
        rig.call("PATCH /v1/frontendservice/backfills", r#"{"backfill":{"generation":1.5}}"#);
    assert_refused(fractional.await, "backfill.generation: must be a 64-bit whole number");
}

#[tokio::test]
async fn a_body_that_is_too_large_or_deep_is_refused() {
    let rig = Rig::start();
    let of_size = |bytes| json!({"ticket": {"id": "x".repeat(bytes)}});
    assert_eq!(rig.call(CREATE, of_size(4_000_000)).await.0, 200);
    assert_refused(
        rig.call(CREATE, of_size(5 << 20)).await,
        "the request's message is over the limit",
    );
    assert_refused(
        rig.call(CREATE, of_size(9 << 20)).await,
        "the request's body is over the limit",
    );
    assert_refused(rig.call(CREATE, "[".repeat(100_000)).await, "[0][0]");
    let many = format!("[{}0]", "0,".repeat(1_000_000));
    assert_refused(rig.call(CREATE, many).await, "[999999]: is past the limit of 1000000 values");

    let chunks = futures::stream::repeat_with(|| Ok::<_, std::io::Error>(vec![b' '; 1 << 20]));
    let unsized_body = reqwest::Body::wrap_stream(futures::StreamExt::take(chunks, 10));
    let (status, mut lines) = send(rig.request(CREATE).body(unsized_body)).await;
    assert_refused((status, lines.remove(0)), "the request's body is over the limit");
}

#[tokio::test]
async fn native_routes_refuse_unknown_fields_and_read_the_query() {
    let rig = Rig::start();
    let player =
        json!({"id": "ann", "attributes": {"rating": 1500, "rd": 0.5}, "rtt_ms": {"eu": 20}});
    let sent = json!({"queue": "duel", "players": [player]});
    let expected =
        json!({"queue": "duel", "players": [player], "tags": ["a b", "c"], "elapsed_seconds": 3});
    assert_eq!(rig.call("POST /v1/tickets?wait=3s&tags=a+b&tags=c", sent).await, (200, expected));
    assert_eq!(
        rig.call("GET /v1/tickets/t?wait=10s", "").await,
        (200, json!({"id": "t", "elapsed_seconds": 10}))
    );

    let misspelt = json!({"players": [{"id": "ann", "rtt": {}}]});
    assert_refused(
        rig.call("POST /v1/tickets", misspelt).await,
        "players[0].rtt: is not a field of Player; the nearest is rtt_ms",
    );
    assert_refused(rig.call("GET /v1/tickets/t?wiat=1s", "").await, "wiat: is not a field");
    assert_refused(
        rig.call("GET /v1/tickets/t?wait=10", "").await,
        r#"wait: must be seconds as in "10s""#,
    );
    assert_refused(rig.call("GET /v1/tickets/t?wait=1s&wait=2s", "").await, "wait: is given twice");
    assert_eq!(rig.call(&get("t?unheard_of=1"), "").await, (200, json!({"id": "t"})));
}

#[tokio::test]
async fn the_path_is_decoded_and_wins_over_the_body() {
    let rig = Rig::start();
    let line = "POST /v1/frontendservice/backfills/a%2Fb%20%C3%AB/acknowledge";
    assert_eq!(
        rig.call(line, json!({"backfillId": "other"})).await,
        (200, json!({"backfill": {"id": "a/b ë"}}))
    );
    assert_refused(rig.call(&get("%FF"), "").await, "the path is not UTF-8");
    assert_eq!(rig.call(CREATE, "").await, (200, json!({})));
    assert_eq!(rig.call("DELETE /v1/frontendservice/tickets/t", "").await, (200, json!({})));
}

#[tokio::test]
async fn only_the_served_routes_exist() {
    let rig = Rig::start();
    for (line, expected) in [
        ("GET /v1/nothing", (404, 5)),
        ("POST /v1/backendservice/tickets:assign", (404, 5)),
        ("GET /v1/frontendservice/tickets", (501, 12)),
        ("POST /v1/frontendservice/tickets/t", (501, 12)),
    ] {
        let (status, error) = rig.call(line, "").await;
        assert_eq!((status, error["code"].as_i64().unwrap()), expected, "{line}");
    }
}

#[tokio::test]
async fn a_posted_form_is_read_as_json_or_stands_for_another_verb() {
    let rig = Rig::start();
    let form = |line| rig.request(line).header("content-type", FORM);
    let as_curl_sends_it = form(CREATE).body(r#"{"ticket":{"id":"a+b&c=%41"}}"#);
    assert_eq!(send(as_curl_sends_it).await, (200, vec![json!({"id": "a+b&c=%41"})]));

    let line = "POST /v1/frontendservice/tickets/t";
    assert_eq!(send(form(line)).await, (200, vec![json!({"id": "t"})]));
    assert_eq!(
        send(form(line).header("x-http-method-override", "delete")).await,
        (200, vec![json!({})])
    );
    assert_eq!(send(rig.request(line).header("x-http-method-override", "DELETE")).await.0, 501);
}

#[tokio::test]
async fn each_code_has_its_status_and_details_are_shown() {
    let rig = Rig::start();
    let statuses = [499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];
    for (code, status) in (1..).zip(statuses) {
        let expected = json!({"code": code, "message": "on purpose"});
        assert_eq!(rig.call(&get(&format!("!{code}")), "").await, (status, expected));
    }
    assert_eq!(
        rig.call(&get("!details"), "").await.1["details"],
        json!([{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "SLOW", "domain": "test"}])
    );
}

#[tokio::test]
async fn a_stream_is_lines_and_its_status_is_that_of_the_first() {
    let rig = Rig::start();
    let error = json!({"error": {"code": 5, "message": "on purpose"}});
    for (script, expected) in [
        ("a,b", (200, vec![result("a"), result("b")])),
        ("nothing", (200, vec![])),
        ("!5", (404, vec![error.clone()])),
        ("a,!5", (200, vec![result("a"), error])),
    ] {
        assert_eq!(send(rig.request(&watch(script))).await, expected);
    }
}

#[tokio::test]
async fn each_line_is_flushed_at_once() {
    let rig = Rig::start();
    let mut response = rig.request(&watch("a,hang,b")).send().await.unwrap();
    assert_eq!(response.headers()["transfer-encoding"], "chunked");
    for connection in ["a", "b"] {
        let chunk = response.chunk().await.unwrap().unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&chunk).unwrap(), result(connection));
        rig.controls.resume.add_permits(1);
    }
}

#[tokio::test]
async fn a_client_that_hangs_up_cancels_its_call() {
    let rig = Rig::start();
    for line in [get("hang"), watch("hang"), watch("a,hang")] {
        let mut socket = TcpStream::connect(rig.server.http_addr()).await.unwrap();
        socket
            .write_all(format!("{line} HTTP/1.1\r\nhost: localhost\r\n\r\n").as_bytes())
            .await
            .unwrap();
        rig.until_hanging(1).await;
        drop(socket);
        rig.until_hanging(0).await;
    }
}

#[tokio::test]
async fn grpc_timeout_ends_a_call_or_a_stream() {
    let rig = Rig::start();
    let within = |timeout, line: String| send(rig.request(&line).header("Grpc-Timeout", timeout));
    let exceeded = json!({"code": 4, "message": "the call's deadline passed"});
    assert_eq!(within("20m", get("hang")).await, (504, vec![exceeded.clone()]));
    assert_eq!(
        within("20m", watch("a,hang")).await,
        (200, vec![result("a"), json!({"error": exceeded})])
    );
    assert_eq!(within("99999999H", get("t")).await.0, 200);
    rig.until_hanging(0).await;

    let (status, mut lines) = within("10 seconds", watch("a")).await;
    assert_refused((status, lines.remove(0)), "Grpc-Timeout must be");
}

#[tokio::test]
async fn headers_become_metadata_and_no_handler_sees_the_key() {
    let rig = Rig::start();
    let request = rig.request("GET /v1/frontendservice/backfills/b");
    let headers =
        [("Authorization", "Bearer k"), ("Grpc-Metadata-Trace", "t"), ("Grpc-Encoding", "gzip")];
    let (_, lines) =
        send(headers.iter().fold(request, |request, &(name, value)| request.header(name, value)))
            .await;

    let metadata = &lines[0]["search_fields"]["string_args"];
    assert_eq!((metadata.get("authorization"), &metadata["trace"]), (None, &json!("t")));
    assert_eq!((metadata.get("host"), metadata.get("grpc-encoding")), (None, None));
}

#[tokio::test]
async fn a_route_of_events_sends_them_whatever_is_accepted() {
    let rig = Rig::start();
    let request = rig.request("GET /v1/tickets/a,b%0A%0Adata:%20c,!14/events");
    let response = request.header("accept", "application/json").send().await.unwrap();
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let expected = r#"data: {"id":"a"}

data: {"id":"b\n\ndata: c"}

event: error
data: {"code":14,"message":"on purpose"}

"#;
    assert_eq!(response.text().await.unwrap(), expected);

    let refusal = json!({"code": 5, "message": "on purpose"});
    assert_eq!(rig.call("GET /v1/tickets/!5/events", "").await, (404, refusal));
}

#[tokio::test]
async fn a_delay_before_retrying_becomes_a_header_in_whole_seconds() {
    let rig = Rig::start();
    for line in [get("!later"), watch("!later")] {
        let response = rig.request(&line).send().await.unwrap();
        assert_eq!(response.headers()["retry-after"], "3", "{line}");
    }
}

#[tokio::test]
async fn an_error_that_will_pass_is_an_event_so_that_a_browser_reconnects() {
    let rig = Rig::start();
    for (script, accepted, status, ending) in [
        ("!14", "*/*", 200, "\"on purpose\"}\nretry: 1000\n\n"),
        ("!later", "*/*", 200, "\nretry: 2100\n\n"),
        ("!8", "text/event-stream", 200, "\nretry: 1000\n\n"),
        ("!8", "*/*", 429, "\"on purpose\"}\n"),
        ("!5", "text/event-stream", 404, "\"on purpose\"}\n"),
    ] {
        let request = rig.request(&format!("GET /v1/tickets/{script}/events"));
        let response = request.header("accept", accepted).send().await.unwrap();
        assert_eq!(response.status(), status, "{script}");
        let text = response.text().await.unwrap();
        assert!(text.ends_with(ending), "{text:?}");
        assert_eq!(text.starts_with("event: error\ndata: {\"code\":"), status == 200, "{text:?}");
    }
}
