//! Tokens for one ticket or one match. The tests play the director of the queue `lobby`.

use matchwright_server::auth::{Reach, Rule};
use tonic::{Code, transport::Endpoint};

use crate::rig::*;

const LOBBY: &str = r#"
    [queues.lobby]
    function = "pairs"
    tick = "1ms"
    director = "custom"
    ready_check = "10m"
    rating.model = "elo"
"#;

fn party(players: &[&str]) -> Value {
    json!({"queue": "lobby", "players": Vec::from_iter(players.iter().map(|id| json!({"id": id})))})
}

async fn mint(site: &Site, subject: &str, body: Value) -> String {
    let reply =
        site.caller("red", "game").ok_frontend(&format!("POST /v1/{subject}/token"), body).await;
    reply["token"].as_str().unwrap().into()
}

fn url(site: &Site, path: &str) -> String {
    format!("http://{}{path}", site.clients.frontend_ports.http)
}

/// Ann and bob as a party, and cat alone, in a ready check. Gives their tickets and the lease.
async fn confirming(site: &Site) -> ([String; 2], Value) {
    let game = site.caller("red", "game");
    let tickets = [game.enqueue(party(&["ann", "bob"])).await, game.enqueue(party(&["cat"])).await];
    let lease = eventually("a match", async || {
        let poll = json!({"queues": ["lobby"], "lease_duration": "60s"});
        let first = site.caller("red", "director").ok_backend("POST /v1/queues:poll", poll).await;
        first["result"]["claimed"].get("lease").cloned()
    });
    let lease = lease.await;
    let confirm = json!({"leases": [lease], "lease_duration": "60s"});
    site.caller("red", "director").ok_backend("POST /v1/matches:confirm", confirm).await;
    (tickets, lease)
}

async fn assign(site: &Site, lease: &Value) {
    let private = ["ann", "bob", "cat"].map(|id| (id, json!({"pass": format!("pass-of-{id}")})));
    let assignment = json!({"connection": "10.0.0.5:7777", "private": Value::from_iter(private)});
    let request = json!({"assignments": [{"lease": lease, "assignment": assignment}]});
    let reply = site.caller("red", "director").ok_backend("POST /v1/matches:assign", request).await;
    assert_eq!(reply["results"][0]["state"], "ASSIGNED");
}

fn passes_in(text: &str) -> Vec<&'static str> {
    ["ann", "bob", "cat"].into_iter().filter(|id| text.contains(&format!("pass-of-{id}"))).collect()
}

#[tokio::test]
async fn a_member_speaks_and_sees_only_for_themselves() {
    let site = Site::undirected(Backing::Memory, LOBBY).await;
    let ([duo, solo], lease) = confirming(&site).await;
    let subject = format!("tickets/{duo}");
    let anns = mint(&site, &subject, json!({"player": "ann"})).await;
    let (ann, call) = (site.bearer(&anns), |name: &str| format!("POST /v1/{subject}/{name}"));
    let events = url(&site, &format!("/v1/{subject}/events?access_token={anns}"));
    let events = site.clients.web().get(events).send().await.unwrap();

    for name in ["accept", "decline", "heartbeat"] {
        assert_eq!(ann.frontend(&call(name), json!({"player": "bob"})).await.0, 403, "{name}");
    }
    let ticket = ann.ok_frontend(&call("heartbeat"), json!({"rtt_ms": {"eu": 20}})).await;
    assert_eq!([0, 1].map(|at| &ticket["players"][at]["rtt_ms"]["eu"]), [&json!(20), &NONE]);
    let ticket = ann.ok_frontend(&call("accept"), NONE).await;
    assert_eq!(ticket["ready_check"]["awaited"], json!(["bob"]));

    let both = site.bearer(&mint(&site, &subject, json!({"whole_party": true})).await);
    both.ok_frontend(&call("accept"), NONE).await;
    let cat = site.bearer(&mint(&site, &format!("tickets/{solo}"), NONE).await);
    cat.ok_frontend(&format!("POST /v1/tickets/{solo}/accept"), NONE).await;
    assign(&site, &lease).await;

    assert_eq!(passes_in(&events.text().await.unwrap()), ["ann"]);
    let get = format!("GET /v1/{subject}");
    for line in [&get, &call("heartbeat"), &call("accept"), &format!("DELETE /v1/{subject}")] {
        let ticket = ann.ok_frontend(line, NONE).await;
        assert_eq!(passes_in(&ticket.to_string()), ["ann"], "{line}");
        assert_eq!(ticket["players"][0]["attributes"]["rating"], 1200);
        assert_eq!(ticket["players"][1], json!({"id": "bob"}), "{line}");
    }
    assert_eq!(both.ok_frontend(&get, NONE).await["players"][1]["attributes"]["rating"], 1200);
    assert_eq!(passes_in(&both.ok_frontend(&get, NONE).await.to_string()), ["ann", "bob"]);
}

#[tokio::test]
async fn a_player_cannot_give_themselves_a_head_start() {
    let site = Site::undirected(Backing::Memory, LOBBY).await;
    let game = site.caller("red", "game");
    let subject = format!("tickets/{}", game.enqueue(party(&["ann"])).await);
    let ann = site.bearer(&mint(&site, &subject, NONE).await);
    let boost = json!({"attributes": {"head_start": 600}});
    for (line, status) in [
        (format!("PATCH /v1/{subject}"), 403),
        (format!("POST /v1/{subject}/heartbeat"), 400),
        ("POST /v1/tickets".into(), 403),
    ] {
        assert_eq!(ann.frontend(&line, boost.clone()).await.0, status, "{line}");
    }
    let ticket = game.ok_frontend(&format!("GET /v1/{subject}"), NONE).await;
    assert!(!ticket.to_string().contains("head_start"), "{ticket}");
}

#[tokio::test]
async fn a_member_who_leaves_a_ready_check_pays_for_it_alone() {
    for way in ["POST /v1/tickets/ID/decline", "DELETE /v1/tickets/ID"] {
        let site = Site::undirected(Backing::Memory, LOBBY).await;
        let ([duo, _], _) = confirming(&site).await;
        let ann =
            site.bearer(&mint(&site, &format!("tickets/{duo}"), json!({"player": "ann"})).await);
        assert_eq!(ann.ok_frontend(&way.replace("ID", &duo), NONE).await["state"], "CANCELLED");

        let game = site.caller("red", "game");
        let cools = async |id| {
            game.ok_frontend(&format!("GET /v1/players/{id}"), NONE).await["cooldown_seconds"]
                != NONE
        };
        assert_eq!((cools("ann").await, cools("bob").await), (true, false), "{way}");
    }
}

#[tokio::test]
async fn a_token_changes_no_party_sees_nothing_of_a_joiner_and_ends_when_its_player_leaves() {
    let site = Site::undirected(Backing::Memory, LOBBY).await;
    let game = site.caller("red", "game");
    let subject = format!("tickets/{}", game.enqueue(party(&["ann"])).await);
    let ann = site.bearer(&mint(&site, &subject, NONE).await);
    let line = |verb: &str| format!("{verb} /v1/{subject}");
    let join = json!({"add_players": [{"id": "bob"}]});
    assert_eq!(ann.frontend(&line("PATCH"), join.clone()).await.0, 403);
    game.ok_frontend(&line("PATCH"), join).await;
    assert_eq!(ann.ok_frontend(&line("GET"), NONE).await["players"][1], json!({"id": "bob"}));

    game.ok_frontend(&line("PATCH"), json!({"remove_players": ["ann"]})).await;
    for verb in ["GET", "DELETE"] {
        assert_eq!(ann.frontend(&line(verb), NONE).await.0, 403, "{verb}");
    }
    assert_eq!(ann.frontend(&(line("POST") + "/heartbeat"), NONE).await.0, 400);
    assert_eq!(game.ok_frontend(&line("GET"), NONE).await["state"], "SEARCHING");
}

#[tokio::test]
async fn a_game_server_runs_its_own_match() {
    let site = Site::undirected(Backing::Memory, LOBBY).await;
    let (tickets, lease) = confirming(&site).await;
    let subject = format!("matches/{}", lease["match_id"].as_str().unwrap());
    // As an allocator would, before the assignment.
    let server = site.bearer(&mint(&site, &subject, NONE).await);
    for id in tickets {
        site.caller("red", "game")
            .ok_frontend(&format!("POST /v1/tickets/{id}/accept"), NONE)
            .await;
    }
    assign(&site, &lease).await;

    let call = async |verb: &str, path: &str, body| {
        server.ok_frontend(&format!("{verb} /v1/{subject}{path}"), body).await
    };
    assert_eq!(passes_in(&call("GET", "", NONE).await.to_string()), ["ann", "bob", "cat"]);
    call("POST", "/backfill", json!({"leavers": ["bob"]})).await;
    assert_eq!(call("GET", "/backfill", NONE).await["open"], true);
    assert_eq!(call("DELETE", "/backfill", NONE).await["open"], false);
    call("POST", "/result", json!({"ranks": [1, 2]})).await;
    assert_eq!(call("GET", "/result", NONE).await["ranks"], json!([1, 2]));
    assert_eq!(server.frontend(&format!("POST /v1/{subject}/void"), NONE).await.0, 409);
}

/// Every request that names a ticket or a match has the id as its first field.
#[derive(Clone, prost::Message)]
struct Named {
    #[prost(string, tag = "1")]
    id: String,
}

#[tokio::test]
async fn on_every_method_a_token_reaches_only_what_it_is_for() {
    let site = Site::undirected(Backing::Memory, LOBBY).await;
    let game = site.caller("red", "game");
    let (own, other) = (game.enqueue(party(&["ann"])).await, game.enqueue(party(&["bob"])).await);
    let Clients { frontend_ports, query_ports, backend_ports, .. } = site.clients;
    let channels = [frontend_ports, query_ports, backend_ports]
        .map(|it| Endpoint::from_shared(format!("http://{}", it.grpc)).unwrap().connect_lazy());
    let reached = async |token: &str, id: &str| {
        let mut methods = Vec::new();
        for rule in Rule::all().iter().filter(|rule| rule.reach != Reach::Public) {
            for channel in &channels {
                let mut grpc = tonic::client::Grpc::new(channel.clone());
                grpc.ready().await.unwrap();
                let request = site.bearer(token).request(Named { id: id.into() });
                let codec = tonic_prost::ProstCodec::<Named, ()>::default();
                let reply = grpc.server_streaming(request, rule.path.parse().unwrap(), codec).await;
                let code = reply.map_or_else(|status| status.code(), |_| Code::Ok);
                if ![Code::PermissionDenied, Code::Unimplemented].contains(&code) {
                    methods.push(rule.method());
                }
            }
        }
        methods.sort_unstable();
        methods.join(" ")
    };

    let token = mint(&site, &format!("tickets/{own}"), NONE).await;
    assert_eq!(reached(&token, &other).await, "");
    assert_eq!(
        reached(&token, &own).await,
        "AcceptMatch CancelTicket DeclineMatch GetTicket Heartbeat WatchTicket"
    );
    // For a match that has a ticket's id.
    let token = mint(&site, &format!("matches/{other}"), NONE).await;
    assert_eq!(reached(&token, &own).await, "");
    assert_eq!(
        reached(&token, &other).await,
        "CloseBackfill GetBackfill GetMatch GetResult OpenBackfill ReportResult VoidMatch"
    );
    let untouched = game.ok_frontend(&format!("GET /v1/tickets/{other}"), NONE).await;
    assert_eq!(untouched["state"], "SEARCHING");
}

#[tokio::test]
async fn a_token_ends_with_its_time_its_tenant_and_its_key() {
    let site = Site::undirected(Backing::Memory, LOBBY).await;
    let subject = format!("tickets/{}", site.caller("red", "game").enqueue(party(&["ann"])).await);
    let get = format!("GET /v1/{subject}");
    let brief = mint(&site, &subject, json!({"lifetime": "1s"})).await;
    let events = url(&site, &format!("/v1/{subject}/events?access_token={brief}"));
    let events = site.clients.web().get(events).send().await.unwrap().text().await.unwrap();
    assert!(events.trim_end().lines().last().unwrap().contains("has expired"), "{events}");
    assert_eq!(site.bearer(&brief).frontend(&get, NONE).await.0, 401);

    let ann = site.bearer(&mint(&site, &subject, NONE).await);
    site.suspend("red", true).await;
    assert_eq!(ann.frontend(&get, NONE).await.0, 403);
    site.suspend("red", false).await;
    assert_eq!(ann.frontend(&get, NONE).await.0, 200);
    let hash = |key: String| matchwright_config::Secret::new(key).hash().to_string();
    site.rewrite(|toml| toml.replace(&hash(key("red", "game")), &hash("another".into()))).await;
    assert_eq!(ann.frontend(&get, NONE).await.0, 401);
}

#[tokio::test]
async fn a_request_for_a_token_is_checked() {
    let site = Site::undirected(Backing::Memory, LOBBY).await;
    let game = site.caller("red", "game");
    let line = format!("POST /v1/tickets/{}/token", game.enqueue(party(&["ann", "bob"])).await);
    for (body, start) in [
        (NONE, "player: is required for a party"),
        (json!({"player": "cat"}), "player: \"cat\" is not on this ticket"),
        (json!({"player": "ann", "whole_party": true}), "whole_party: cannot go with player"),
        (json!({"player": "ann", "lifetime": "86401s"}), "lifetime: must be from"),
        (json!({"player": "ann", "lifetime": "-5s"}), "lifetime: must be from"),
    ] {
        let (status, reply) = game.frontend(&line, body).await;
        assert!(status == 400 && reply["message"].as_str().unwrap().starts_with(start), "{reply}");
    }
    assert_eq!(site.caller("blue", "game").frontend(&line, json!({"player": "ann"})).await.0, 404);
    let long = format!("POST /v1/matches/{}/token", "x".repeat(2_560));
    assert_eq!(game.frontend(&long, NONE).await.0, 400);
}

#[tokio::test]
async fn a_page_of_another_origin_may_use_a_token_and_not_a_key() {
    let site = Site::undirected(Backing::Memory, LOBBY).await;
    let subject = format!("tickets/{}", site.caller("red", "game").enqueue(party(&["ann"])).await);
    let (token, key) = (mint(&site, &subject, NONE).await, key("red", "game"));
    let (web, ticket) = (site.clients.web(), url(&site, &format!("/v1/{subject}")));
    let ask = |verb| {
        web.request(reqwest::Method::OPTIONS, &ticket).header("access-control-request-method", verb)
    };
    for (request, status, is_shared) in [
        (ask("DELETE"), 204, true),
        (ask("PATCH"), 204, true),
        (web.patch(&ticket).bearer_auth(&token), 403, true),
        (web.get(&ticket).bearer_auth(&token), 200, true),
        (web.get(format!("{ticket}?wait=0s&access_token={token}")), 200, true),
        (web.get(format!("{ticket}?access_token={token}x")), 401, true),
        (web.get(&ticket).bearer_auth(&key), 200, false),
        (web.get(format!("{ticket}?access_token={key}")), 401, false),
    ] {
        let reply = request.send().await.unwrap();
        let shared = reply.headers().contains_key("access-control-allow-origin");
        assert_eq!((reply.status().as_u16(), shared), (status, is_shared), "{}", reply.url());
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn frontends_that_share_the_secret_take_each_others_tokens() {
    let data = tempfile::tempdir().unwrap();
    let settings = format!("data_dir = {:?}\n{LOBBY}", data.path());
    let site = Site::undirected(Backing::Redis, &settings).await;
    let game = site.caller("red", "game");
    let subject = format!("tickets/{}", game.enqueue(party(&["ann"])).await);
    // Frontends with no folder in common have no secret in common either.
    let apart = Site::undirected(Backing::Redis, "data_dir = 'none'").await;
    let (status, reply) =
        apart.caller("red", "game").frontend("POST /v1/matches/m/token", NONE).await;
    assert!(status == 400 && reply.to_string().contains("auth.token_secret"), "{reply}");

    let [old, new] = ["o", "n"].map(|letter| letter.repeat(32));
    site.rewrite(|toml| format!("auth.token_secret = {old:?}\n{toml}")).await;
    let token = mint(&site, &subject, NONE).await;
    let folder = tempfile::tempdir().unwrap();
    let (config, redis) = (folder.path().join("config.toml"), site.redis.as_ref().unwrap().url());
    std::fs::write(&config, config_text(&settings)).unwrap();
    for (secrets, status) in [(json!([new, old]), 200), (json!(new), 401)] {
        let secrets = format!("auth.token_secret={secrets}");
        let arguments =
            ["--config", config.to_str().unwrap(), "--redis", &redis, "--set", &secrets];
        let other = Process::start("matchwright-frontend", &arguments);
        let get = format!("http://{}/v1/{subject}", other.ports("frontend").await.http);
        let reply = site.clients.web().get(get).bearer_auth(&token).send().await.unwrap();
        assert_eq!(reply.status(), status);
    }
}
