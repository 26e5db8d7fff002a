//! Every call as JSON, on the three services.

use prost::Message;
use prost_types::{
    DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet,
    field_descriptor_proto::{Label, Type},
};

use super::*;

on_both_stores!(a_ticket_goes_its_whole_way_as_json, a_backfill_goes_its_whole_way_as_json);

/// `line` is a method and what follows `/v1/`, which also says which service is meant.
fn request(rig: &Rig, line: &str) -> reqwest::RequestBuilder {
    let (method, path) = line.split_once(' ').unwrap();
    let ports = match path.split('/').next().unwrap() {
        "backendservice" => rig.backend_ports,
        "queryservice" => rig.query_ports,
        _ => rig.frontend_ports,
    };
    rig.web().request(method.parse().unwrap(), format!("http://{}/v1/{path}", ports.http))
}

/// The status, and each line of the reply.
async fn lines(request: reqwest::RequestBuilder) -> (u16, Vec<Value>) {
    let response = request.send().await.unwrap();
    let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
    (status, text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

async fn send(rig: &Rig, line: &str, body: Value) -> (u16, Vec<Value>) {
    let request = request(rig, line);
    lines(if body.is_null() { request } else { request.json(&body) }).await
}

/// The only line of a reply that must succeed.
async fn ok(rig: &Rig, line: &str, body: Value) -> Value {
    let (status, mut reply) = send(rig, line, body).await;
    assert_eq!((status, reply.len()), (200, 1), "{line}: {reply:?}");
    reply.remove(0)
}

fn fetch_body(rig: &Rig) -> Value {
    let config = json!({"host": "127.0.0.1", "port": rig.stand_in.address.port(), "type": "REST"});
    json!({"config": config, "profile": {}})
}

async fn a_ticket_goes_its_whole_way_as_json(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let numbers = json!({"nan": "NaN", "top": "Infinity", "zero": 0});
    let level = json!({"@type": "type.googleapis.com/google.protobuf.Int64Value", "value": "7"});
    let given =
        json!({"searchFields": {"doubleArgs": numbers}, "extensions": {"level": level}, "x": 1});
    let made = ok(&rig, "POST frontendservice/tickets", json!({"ticket": given})).await;
    let id = made["id"].as_str().unwrap();
    let create_time = rig.get(id).await.unwrap().create_time.unwrap().to_string();
    let expected = json!({
        "id": id,
        "search_fields": {"double_args": numbers},
        "extensions": {"level": level},
        "create_time": create_time,
    });
    assert_eq!(made, expected);
    let path = format!("frontendservice/tickets/{id}");
    assert_eq!(ok(&rig, &format!("GET {path}"), NONE).await, made);

    let filter = json!({"double_arg": "top", "min": "1", "max": "Infinity", "exclude": "MIN"});
    let pool = json!({"pool": {"double_range_filters": [filter]}});
    let found = ok(&rig, "POST queryservice/tickets:query", pool.clone()).await;
    assert_eq!(found, json!({"result": {"tickets": [made]}}));

    for (release, body) in [("release", json!({"ticket_ids": [id]})), ("releaseall", NONE)] {
        let function = async {
            rig.stand_in.run().await.propose(&proposal("1", &[&rig.get(id).await.unwrap()]));
        };
        let fetch = ok(&rig, "POST backendservice/matches:fetch", fetch_body(&rig));
        let fetched = json!({"result": {"match": {"match_id": "1", "tickets": [made]}}});
        assert_eq!(tokio::join!(fetch, function).0, fetched);
        assert_eq!(
            send(&rig, "POST queryservice/ticketids:query", pool.clone()).await,
            (200, vec![])
        );
        assert_eq!(
            ok(&rig, &format!("POST backendservice/tickets:{release}"), body).await,
            json!({})
        );
        let found = ok(&rig, "POST queryservice/ticketids:query", pool.clone()).await;
        assert_eq!(found, json!({"result": {"ids": [id]}}));
    }

    let group = json!({"ticket_ids": [id, "gone"], "assignment": {"connection": "server"}});
    let assigned =
        ok(&rig, "POST backendservice/tickets:assign", json!({"assignments": [group]})).await;
    assert_eq!(assigned, json!({"failures": [{"ticket_id": "gone", "cause": "TICKET_NOT_FOUND"}]}));

    // The headers come with the first line, so by then the watch has begun.
    let watch = request(&rig, &format!("GET {path}/assignments")).send().await.unwrap();
    assert_eq!(ok(&rig, &format!("DELETE {path}"), NONE).await, json!({}));
    let gone = json!({"code": 5, "message": format!("Ticket id: {id} not found")});
    let told = watch.error_for_status().unwrap().text().await.unwrap();
    let told = Vec::from_iter(told.lines().map(|line| line.parse::<Value>().unwrap()));
    let first = json!({"result": {"assignment": {"connection": "server"}}});
    assert_eq!(told, [first, json!({"error": gone})]);
    assert_eq!(send(&rig, &format!("GET {path}"), NONE).await, (404, vec![gone]));
}

async fn a_backfill_goes_its_whole_way_as_json(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let made = ok(&rig, "POST frontendservice/backfills", json!({"backfill": {}})).await;
    assert_eq!(made["generation"], "1");
    let path = format!("frontendservice/backfills/{}", made["id"].as_str().unwrap());

    let update = json!({"id": made["id"], "generation": 9, "search_fields": {}});
    let updated = ok(&rig, "PATCH frontendservice/backfills", json!({"backfill": update})).await;
    assert_eq!((&updated["generation"], &updated["search_fields"]), (&json!("2"), &json!({})));
    assert_eq!(ok(&rig, &format!("GET {path}"), NONE).await, updated);
    let found = ok(&rig, "POST queryservice/backfills:query", json!({"pool": {}})).await;
    assert_eq!(found, json!({"result": {"backfills": [updated]}}));

    let body = json!({"backfill_id": "the path wins", "assignment": {}});
    let done = ok(&rig, &format!("POST {path}/acknowledge"), body).await;
    assert_eq!(done, json!({"backfill": updated}));
    assert_eq!(ok(&rig, &format!("DELETE {path}"), NONE).await, json!({}));
    assert_eq!(send(&rig, &format!("GET {path}"), NONE).await.0, 404);
}

#[tokio::test]
async fn errors_have_open_matchs_statuses_and_shapes() {
    let rig = Rig::start(Backing::Memory, &[]).await;
    let (deep, long) = ("[".repeat(100_000), " ".repeat((8 << 20) + 1));
    let (create, fetch) = ("POST frontendservice/tickets", "POST backendservice/matches:fetch");
    for (line, body, status, code, part) in [
        (create, "", 400, "/code", ".ticket is required"),
        (create, "{", 400, "/code", ""),
        (create, &format!(r#"{{"ticket":{deep}"#), 400, "/code", "nested"),
        (create, &long, 400, "/code", "limit"),
        (fetch, "{}", 400, "/error/code", ".config is required"),
        (fetch, r#"{"config":{"type":"SOAP"}}"#, 400, "/code", "SOAP"),
        ("POST queryservice/tickets:query", "", 400, "/error/code", "pool"),
        ("GET frontendservice/tickets/x/assignments", "", 404, "/error/code", "x not found"),
        ("GET queryservice/tickets:query", "", 501, "/code", ""),
        ("GET backendservice/nothing", "", 404, "/code", ""),
    ] {
        let (got, reply) = lines(request(&rig, line).body(body.to_owned())).await;
        let codes = [(400, 3), (404, 5), (501, 12)];
        let expected = codes.iter().find(|known| known.0 == status).unwrap().1;
        assert_eq!((got, reply[0].pointer(code)), (status, Some(&json!(expected))), "{line}");
        assert_has(&reply[0], part);
    }

    // A failure is a 500 unless a match came first.
    for (proposals, status) in [(0, 500), (1, 200)] {
        let function = async {
            let run = rig.stand_in.run().await;
            (0..proposals).for_each(|_| run.propose(&proposal("1", &[])));
            run.answer.fail("out of maps");
        };
        let ((got, reply), ()) = tokio::join!(send(&rig, fetch, fetch_body(&rig)), function);
        assert_eq!((got, reply.len()), (status, proposals + 1));
        assert_eq!(reply[proposals]["error"]["code"], 2);
        assert_has(&reply[proposals], "out of maps");
        assert_eq!(reply[proposals]["error"]["details"][0]["reason"], "FUNCTION_FAILED");
    }
}

#[tokio::test]
async fn headers_pass_through_the_gateway() {
    let rig = Rig::start(Backing::Memory, &[ENDLESS_REGISTRATION]).await;
    let create = || request(&rig, "POST frontendservice/tickets").body(r#"{"ticket":{}}"#);
    let keyed =
        || lines(create().header("Idempotency-Key", "k").header("Matchwright-Players", "ann"));
    assert_eq!(keyed().await, keyed().await);
    assert_eq!(lines(create().header("Matchwright-Players", "ann")).await.0, 409);

    let fetch = request(&rig, "POST backendservice/matches:fetch").json(&fetch_body(&rig));
    assert_eq!(lines(fetch.header("Grpc-Timeout", "50m")).await.0, 504);
}

#[tokio::test]
async fn a_director_that_hangs_up_cancels_its_function() {
    let rig = Rig::start(Backing::Memory, &[ENDLESS_REGISTRATION]).await;
    let run = tokio::select! {
        reply = send(&rig, "POST backendservice/matches:fetch", fetch_body(&rig)) => panic!("{reply:?}"),
        run = rig.stand_in.run() => run,
    };
    run.answer.cancelled().await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn health_checks_ask_the_store_only_with_a_query() {
    let mut rig = Rig::start(Backing::Redis, &[]).await;
    for with_query in [200, 503] {
        for ports in [rig.frontend_ports, rig.query_ports, rig.backend_ports] {
            let get = |query| rig.web().get(format!("http://{}/healthz{query}", ports.http)).send();
            assert_eq!(get("").await.unwrap().text().await.unwrap(), "ok");
            assert_eq!(get("?readiness=true").await.unwrap().status(), with_query);
        }
        if with_query == 200 {
            rig.live.redis.as_mut().unwrap().stop();
        }
    }
}

/// A descriptor set that defines `game.Loadout { string weapon = 1; }`.
fn loadout_descriptors() -> tempfile::NamedTempFile {
    let field = FieldDescriptorProto {
        name: Some("weapon".into()),
        number: Some(1),
        label: Some(Label::Optional.into()),
        r#type: Some(Type::String.into()),
        ..Default::default()
    };
    let message =
        DescriptorProto { name: Some("Loadout".into()), field: vec![field], ..Default::default() };
    let file = FileDescriptorProto {
        name: Some("game.proto".into()),
        package: Some("game".into()),
        syntax: Some("proto3".into()),
        message_type: vec![message],
        ..Default::default()
    };
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, FileDescriptorSet { file: vec![file] }.encode_to_vec()).unwrap();
    saved
}

#[tokio::test]
async fn a_games_own_payloads_cross_json_without_loss() {
    let (descriptors, payload) = (loadout_descriptors(), custom(b"\x0a\x03bow"));
    let described = format!("gateway.descriptors=[{:?}]", descriptors.path());
    for (settings, shown) in [
        (&[][..], json!({"@type": payload.type_url, "value": "CgNib3c="})),
        (&[&*described], json!({"@type": payload.type_url, "weapon": "bow"})),
    ] {
        let rig = Rig::start(Backing::Memory, settings).await;
        for form in [&shown, &json!({"type_url": payload.type_url, "value": "CgNib3c="})] {
            let body = json!({"ticket": {"extensions": {"loadout": form}}});
            let made = ok(&rig, "POST frontendservice/tickets", body).await;
            let stored = rig.get(made["id"].as_str().unwrap()).await.unwrap();
            assert_eq!(stored.extensions["loadout"], payload);
            let found = ok(&rig, "POST queryservice/tickets:query", json!({"pool": {}})).await;
            assert_eq!(found["result"]["tickets"][0]["extensions"]["loadout"], shown);
        }

        // The same goes for calls out to a REST function.
        let reply = json!({"result": {"proposal": {"extensions": {"loadout": shown}}}});
        let (address, mut requests) =
            canned("}}}}", http_reply("200 OK", &reply.to_string())).await;
        let mut fetch = remote(Wire::Rest, address, "");
        fetch.profile.as_mut().unwrap().extensions.insert("loadout".into(), payload.clone());
        assert_eq!(rig.matches(fetch).await[0].extensions["loadout"], payload);
        assert_has(requests.recv().await.unwrap(), &shown.to_string());
    }
}
