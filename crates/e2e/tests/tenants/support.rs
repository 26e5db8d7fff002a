//! What staff can see with a `support` key, while the store has it and afterwards.

use matchwright_config::Config;
use matchwright_server::{CancellationToken, Tenants};
use tokio::net::TcpSocket;

use crate::rig::*;

const PAIRS: &str = "[queues.lobby]\nfunction = 'pairs'\ntick = '20ms'";

fn ids(page: &Value) -> Vec<String> {
    let matches = page["matches"].as_array().into_iter().flatten();
    matches.map(|it| it["id"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn support_sees_where_a_match_is_played_and_nothing_to_join_it_with() {
    let site = Site::undirected(Backing::Memory, PAIRS).await;
    let [game, director, support] =
        ["game", "director", "support"].map(|it| site.caller("red", it));
    let ticket = game.enqueue(player("lobby", "ann", 1500.0)).await;
    game.enqueue(player("lobby", "bob", 1500.0)).await;
    let lease = eventually("a match", async || {
        let poll = director.ok_backend("POST /v1/queues:poll", json!({"queues": ["lobby"]})).await;
        poll["result"]["claimed"].get("lease").cloned()
    });
    let lease = lease.await;
    let pass =
        json!({"@type": "type.googleapis.com/google.protobuf.StringValue", "value": "s3cret"});
    let assignment = json!({
        "connection": "10.0.0.5:7777",
        "extensions": {"pass": pass},
        "private": {"ann": {"token": "s3cret"}},
    });
    let assignments = json!({"assignments": [{"lease": lease, "assignment": assignment}]});
    director.ok_backend("POST /v1/matches:assign", assignments).await;

    let made = lease["match_id"].as_str().unwrap();
    for (line, body) in [
        (format!("GET /v1/tickets/{ticket}"), NONE),
        (format!("GET /v1/frontendservice/tickets/{ticket}"), NONE),
        ("POST /v1/tickets:batchGet".into(), json!({"ids": [ticket]})),
        ("GET /v1/players/ann".into(), NONE),
        (format!("GET /v1/matches/{made}"), NONE),
    ] {
        assert_has(game.ok_frontend(&line, body.clone()).await.to_string(), "s3cret");
        let shown = support.ok_frontend(&line, body).await.to_string();
        assert!(shown.contains("10.0.0.5:7777") && !shown.contains("s3cret"), "{line}: {shown}");
    }
    for path in [format!("matches/{made}/explanation"), "matches:recent".into()] {
        let shown = support.ok_backend(&format!("GET /v1/{path}"), NONE).await.to_string();
        assert!(shown.contains(made) && !shown.contains("s3cret"), "{path}: {shown}");
    }
}

#[tokio::test]
async fn what_the_store_has_forgotten_is_still_explained_and_listed() {
    let brief = "store.match_retention = '4s'\ntickets.assigned_delete_timeout = '4s'";
    let site = Site::start(Backing::Memory, &format!("{brief}\n{PAIRS}")).await;
    let (game, support) = (site.caller("red", "game"), site.caller("red", "support"));
    let first = game.play("lobby", ["ann", "bob"]).await;
    let (ticket, made) = (first["id"].as_str().unwrap(), first["match"]["id"].as_str().unwrap());
    let explained =
        async |path: &str| support.ok_backend(&format!("GET /v1/{path}/explanation"), NONE).await;
    let of_match = explained(&format!("matches/{made}")).await;
    eventually("the store to forget", async || {
        let (ticket, player) = (format!("GET /v1/tickets/{ticket}"), "GET /v1/players/ann");
        let both = [game.frontend(&ticket, NONE).await.0, game.frontend(player, NONE).await.0];
        (both == [404; 2]).then_some(())
    })
    .await;
    assert_eq!(explained(&format!("matches/{made}")).await["match"], of_match["match"]);
    let of_ticket = explained(&format!("tickets/{ticket}")).await;
    assert_eq!([&of_ticket["state"], &of_ticket["match_id"]], ["ASSIGNED", made]);
    let foreign = format!("GET /v1/matches/{made}/explanation");
    assert_eq!(site.caller("blue", "support").backend(&foreign, NONE).await.0, 404);

    // More in one round than the store samples, and asked for before history has them.
    let tickets = Vec::from_iter((0..80).map(|n| player("lobby", &format!("p{n}"), 1500.0)));
    let created =
        game.ok_frontend("POST /v1/tickets:batchCreate", json!({"tickets": tickets})).await;
    game.assigned(created["results"][79]["status"]["id"].as_str().unwrap()).await;
    let all = eventually("every match", async || {
        let (mut all, mut token) = (Vec::new(), String::new());
        loop {
            let line = format!("GET /v1/matches:recent?page_size=7&page_token={token}");
            let page = support.ok_backend(&line, NONE).await;
            assert_eq!(page.get("missing"), None);
            all.extend(ids(&page));
            let Some(next) = page["next_page_token"].as_str() else { break };
            token = next.into();
        }
        Some(all).filter(|all| all.len() >= 41)
    });
    let all = all.await;
    assert_eq!(all, ids(&support.ok_backend("GET /v1/matches:recent?page_size=99", NONE).await));
    assert_eq!((all.len(), &*all[40]), (41, made));
    assert_eq!(ids(&support.ok_backend("GET /v1/matches:recent?player=bob", NONE).await), [made]);
    assert_eq!(support.backend("GET /v1/matches:recent?page_token=x", NONE).await.0, 400);
}

#[tokio::test]
async fn a_backend_without_history_starts_and_says_what_is_missing() {
    let nobody = TcpSocket::new_v4().unwrap();
    nobody.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let down = format!("history.url = 'postgres://{}/history'", nobody.local_addr().unwrap());
    for (setting, cause) in [("", "give it the frontends' history.url"), (&*down, "unavailable")] {
        let mut config = Config::from_toml(setting).unwrap().on_free_ports();
        config.sandbox.cache_dir = Some(compiled_folder());
        let (tenants, stop) = (Tenants::open(&config).unwrap(), CancellationToken::new());
        let server = matchwright_backend::start(&config, &tenants, stop.clone()).await.unwrap();
        let _stopping = stop.drop_guard();
        let ports = Ports { grpc: server.grpc_addr(), http: server.http_addr() };
        let staff = Client::new(&Clients::new(ports, ports, ports));
        let (page, (status, refusal)) = tokio::join!(
            staff.ok_backend("GET /v1/matches:recent", NONE),
            staff.backend("GET /v1/matches/old/explanation", NONE),
        );
        assert_has(page["missing"].as_str().unwrap(), cause);
        assert!(status == 404 && refusal.to_string().contains(cause), "{refusal}");
    }
}
