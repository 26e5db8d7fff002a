use std::{collections::BTreeSet, fs};

use super::*;

const REWRITE: &str = "REWRITE_OPENAPI";

async fn served(clients: &Clients, port: SocketAddr) -> Value {
    let request = clients.web().get(format!("http://{port}/openapi.json"));
    request.send().await.unwrap().json().await.unwrap()
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The documents of both ports as one, in which each operation names its server.
async fn whole(clients: &Clients) -> Value {
    let mut whole = served(clients, clients.frontend_ports.http).await;
    let (mut paths, mut schemas, mut tags) = (json!({}), json!({}), Vec::new());
    for (port, url, about) in [
        (clients.frontend_ports.http, "http://127.0.0.1:51504", "The frontend"),
        (clients.backend_ports.http, "http://127.0.0.1:51505", "The backend"),
    ] {
        let part = served(clients, port).await;
        for (path, operations) in entries(&part["paths"]) {
            for (verb, operation) in entries(operations) {
                assert_eq!(paths[path][verb], NONE, "both ports have {verb} {path}");
                paths[path][verb] = operation.clone();
                paths[path][verb]["servers"] = json!([{"url": url, "description": about}]);
            }
        }
        entries(&part["components"]["schemas"]).for_each(|(name, it)| schemas[name] = it.clone());
        tags.extend(part["tags"].as_array().unwrap().iter().cloned());
    }
    schemas.as_object_mut().unwrap().sort_keys();
    (whole["paths"], whole["tags"]) = (paths, tags.into());
    whole["components"]["schemas"] = schemas;
    whole
}

#[tokio::test]
async fn the_committed_document_is_the_served_one_and_has_every_call() {
    let live = start(Backing::Memory, &[]).await;
    let document = whole(&live).await;
    let file = repository_file("docs/openapi.json");
    if std::env::var_os(REWRITE).is_some() {
        fs::write(&file, format!("{document:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert!(committed == document, "docs/openapi.json is old; run this test with {REWRITE}=1");

    let operations = entries(&document["paths"]).flat_map(|(_, operations)| entries(operations));
    let listed = operations.map(|(_, it)| it["operationId"].as_str().unwrap().to_owned());
    let pool = prost_reflect::DescriptorPool::decode(matchwright_proto::DESCRIPTORS).unwrap();
    let services = pool.services().filter(|service| service.package_name() == "matchwright.v1");
    let calls = services.flat_map(|service| {
        Vec::from_iter(service.methods().map(|call| format!("{}_{}", service.name(), call.name())))
    });
    assert_eq!(BTreeSet::from_iter(listed), BTreeSet::from_iter(calls));

    // OpenAPI forbids two paths that differ only in the names of their variables.
    let mut shapes = BTreeSet::new();
    for (path, _) in entries(&document["paths"]) {
        assert!(shapes.insert(Vec::from_iter(path.split(['{', '}']).step_by(2))), "{path}");
    }
    assert_eq!(served(&live, live.query_ports.http).await["paths"], json!({}));
}

fn resolved<'d>(document: &'d Value, part: &'d Value) -> &'d Value {
    part["$ref"].as_str().map_or(part, |link| document.pointer(&link[1..]).unwrap())
}

/// Stricter than JSON Schema in one way: a field that the schema does not mention is a mistake.
fn fits(document: &Value, schema: &Value, value: &Value) -> Result<(), String> {
    let schema = resolved(document, schema);
    let is = |kind: &Value| match kind.as_str().unwrap() {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64(),
        _ => value.is_number(),
    };
    let has_its_type = match &schema["type"] {
        Value::Null => return Ok(()),
        Value::Array(kinds) => is(&kinds[0]),
        kind => is(kind),
    };
    if !has_its_type || schema["enum"].as_array().is_some_and(|names| !names.contains(value)) {
        return Err(format!("{value} is no {schema}"));
    }
    for (name, member) in entries(value) {
        let of_member = schema["properties"].get(name).or(schema.get("additionalProperties"));
        fits(document, of_member.ok_or(format!("{name} is not described"))?, member)?;
    }
    let mut items = value.as_array().into_iter().flatten();
    items.try_for_each(|item| fits(document, &schema["items"], item))
}

/// Makes calls by the document alone, and holds each request and reply to it.
struct Caller<'a> {
    live: &'a Deployment,
    document: Value,
}

impl Caller<'_> {
    /// `ids` fill the variables of the path, in order. Gives the first value of the reply.
    async fn call(&self, operation_id: &str, ids: &[&Value], body: Value, status: u16) -> Value {
        let paths = entries(&self.document["paths"]);
        let (path, verb, operation) = paths
            .flat_map(|(path, all)| entries(all).map(move |(verb, one)| (path, verb, one)))
            .find(|(.., operation)| operation["operationId"] == operation_id)
            .unwrap();
        let port = match operation["servers"][0]["description"].as_str().unwrap() {
            "The frontend" => self.live.frontend_ports.http,
            _ => self.live.backend_ports.http,
        };
        let mut url = format!("http://{port}");
        for (place, part) in path.split(['{', '}']).enumerate() {
            let encoded = |id: &str| String::from_iter(id.bytes().map(|b| format!("%{b:02X}")));
            url += &if place % 2 == 0 {
                part.into()
            } else {
                encoded(ids[place / 2].as_str().unwrap())
            };
        }
        let mut request = self.live.web().request(verb.to_uppercase().parse().unwrap(), url);
        if body != NONE {
            let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
            assert_eq!((schema.is_object(), fits(&self.document, schema, &body)), (true, Ok(())));
            request = request.json(&body);
        }

        let response = request.send().await.unwrap();
        let media_type = response.headers()["content-type"].to_str().unwrap().to_owned();
        let (got, text) = (response.status(), response.text().await.unwrap());
        assert_eq!(got, status, "{operation_id}: {text}");
        let described = &operation["responses"][if status == 200 { "200" } else { "default" }];
        let schema = &resolved(&self.document, described)["content"][&media_type]["schema"];
        assert!(schema.is_object(), "{operation_id} is not described as {media_type}");
        let lines = text.lines().filter(|line| !line.is_empty());
        let values = lines.map(|line| serde_json::from_str(line.trim_start_matches("data: ")));
        let mut values: Vec<Value> = values.collect::<Result<_, _>>().unwrap();
        for value in &values {
            assert_eq!(fits(&self.document, schema, value), Ok(()), "{operation_id}: {value}");
        }
        values.remove(0)
    }

    async fn read(&self, operation_id: &str, ids: &[&Value]) -> Value {
        self.call(operation_id, ids, NONE, 200).await
    }
}

#[tokio::test]
async fn a_client_that_knows_only_the_document_plays_a_match() {
    let live = start(Backing::Memory, &[READY_CHECK, "queues.duel.rating.model=elo"]).await;
    let api = Caller { live: &live, document: whole(&live).await };
    let (duel, ann) = (json!("duel"), json!("steam:7/ann"));
    let mut tickets = Vec::new();
    for id in [ann.as_str().unwrap(), "bob"] {
        let mut created =
            api.call("Frontend_CreateTicket", &[], player("duel", id, 1.0), 200).await;
        tickets.push(created["id"].take());
    }
    api.call("Frontend_CreateTicket", &[], player("duel", "bob", 1.0), 409).await;
    api.call("Frontend_AcceptMatch", &[&tickets[0]], NONE, 400).await;
    api.call("Frontend_Heartbeat", &[&tickets[0]], json!({"rtt_ms": {"us": 80.5}}), 200).await;

    let poll = json!({"queues": ["duel"], "lease_duration": "60s"});
    let claimed = api.call("Backend_Poll", &[], poll, 200).await["result"]["claimed"].take();
    let (lease, made) = (&claimed["lease"], &claimed["match"]["id"]);
    api.call("Backend_Confirm", &[], json!({"leases": [lease], "lease_duration": "60s"}), 200)
        .await;
    for ticket in &tickets {
        api.call("Frontend_AcceptMatch", &[ticket], json!({}), 200).await;
    }
    let assignment = json!({"connection": "eu:7777", "private": {"bob": {"token": "t"}}});
    let assignments = json!({"assignments": [{"lease": lease, "assignment": assignment}]});
    api.call("Backend_Assign", &[], assignments, 200).await;

    assert_eq!(api.read("Frontend_WatchTicket", &[&tickets[1]]).await["assignment"], assignment);
    assert_eq!(api.read("Frontend_GetPlayer", &[&ann]).await["id"], ann);
    api.read("Frontend_GetMatch", &[made]).await;
    api.call("History_ReportResult", &[made], json!({"ranks": [1, 2]}), 200).await;
    assert_eq!(api.read("History_GetRating", &[&duel, &ann]).await["games"], 1);
    api.read("History_GetPlayerHistory", &[&ann]).await;
    api.read("Registry_GetQueue", &[&duel]).await;
    api.read("Registry_GetFunction", &[&duel]).await;
    for call in ["Frontend_CountTickets", "History_GetServiceLevels", "Backend_ListQueues"] {
        api.read(call, &[]).await;
    }

    let ticket = json!({"$ref": "#/components/schemas/Ticket"});
    for wrong in [json!({"colour": 1}), json!({"state": "LOST"}), json!({"tags": [1]})] {
        assert!(fits(&api.document, &ticket, &wrong).is_err(), "{wrong}");
    }
}
