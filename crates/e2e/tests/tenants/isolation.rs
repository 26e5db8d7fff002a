//! Two tenants that use the same names see nothing of each other.

use matchwright_proto::v1::{PushFunctionRequest, registry_client::RegistryClient};

use matchwright_e2e::modules::{FAILS, tiny};

use crate::rig::*;

on_both_stores!(tickets_matches_and_ratings_are_apart, functions_queues_and_logs_are_apart);

async fn tickets_matches_and_ratings_are_apart(backing: Backing) {
    let site = Site::start(backing, "queues.duel.rating.model = 'elo'").await;
    let (red, blue) = (site.caller("red", "game"), site.caller("blue", "game"));

    // These two would be a perfect match, and the earlier pair must be played first to be one.
    let ann = red.enqueue(player("duel", "ann", 1500.0)).await;
    let played = blue.play("duel", ["bob", "ann"]).await;
    assert_eq!(red.ticket(&ann).await["state"], "SEARCHING");
    let game = played["match"]["id"].as_str().unwrap();
    for line in [
        format!("GET /v1/tickets/{ann}"),
        format!("GET /v1/tickets/{ann}/events"),
        format!("POST /v1/tickets/{ann}/heartbeat"),
        format!("GET /v1/frontendservice/tickets/{ann}"),
    ] {
        assert_eq!(blue.frontend(&line, NONE).await.0, 404, "{line}");
    }

    let pool = async |tenant| {
        let director = site.caller(tenant, "director");
        director.query("POST /v1/queryservice/ticketids:query", json!({"pool": {}})).await
    };
    assert_eq!(pool("blue").await, (200, NONE));
    blue.frontend(&format!("DELETE /v1/tickets/{ann}"), NONE).await;
    let steal = json!({"assignments": [{"ticket_ids": [ann], "assignment": {"connection": "x"}}]});
    site.caller("blue", "director")
        .ok_backend("POST /v1/backendservice/tickets:assign", steal)
        .await;
    assert_eq!(pool("red").await, (200, json!({"result": {"ids": [ann]}})));

    let (report, ranks) = (format!("POST /v1/matches/{game}/result"), json!({"ranks": [1, 2]}));
    assert_eq!(red.frontend(&report, ranks.clone()).await.0, 404);
    blue.ok_frontend(&report, ranks).await;
    for line in [format!("GET /v1/matches/{game}"), format!("GET /v1/matches/{game}/result")] {
        assert_eq!(
            (red.frontend(&line, NONE).await.0, blue.frontend(&line, NONE).await.0),
            (404, 200)
        );
    }
    let explain = format!("GET /v1/matches/{game}/explanation");
    site.caller("blue", "deploy").ok_backend(&explain, NONE).await;
    assert_eq!(site.caller("red", "deploy").backend(&explain, NONE).await.0, 404);

    let games =
        async |it: &Client| it.ok_frontend("GET /v1/ratings/duel/ann", NONE).await["games"].take();
    assert_eq!((games(&red).await, games(&blue).await), (json!(0), json!(1)));
    red.ok_frontend("DELETE /v1/players/bob", NONE).await;
    assert_eq!(blue.ok_frontend("GET /v1/ratings/duel/bob", NONE).await["games"], 1);
}

async fn functions_queues_and_logs_are_apart(backing: Backing) {
    let site = Site::start(backing, "").await;
    let (red, blue) = (site.caller("red", "deploy"), site.caller("blue", "deploy"));
    let address = format!("http://{}", site.clients.backend_ports.grpc);
    let mut registry = RegistryClient::connect(address).await.unwrap();
    for name in ["duel", "secret"] {
        let push =
            PushFunctionRequest { name: name.into(), module: tiny(FAILS), ..Default::default() };
        registry.push_function(red.request(tokio_stream::iter([push]))).await.unwrap();
    }
    let definition = json!({"definition": "function = 'secret'"});
    red.ok_backend("POST /v1/queues/own:apply", definition.clone()).await;
    assert_eq!(blue.backend("POST /v1/queues/own:apply", definition).await.0, 400);

    let pushed = red.ok_backend("GET /v1/functions/secret", NONE).await;
    let module = format!("GET /v1/modules/{}", pushed["versions"][0]["sha256"].as_str().unwrap());
    for line in
        ["GET /v1/functions/secret", "GET /v1/functions/secret/logs", "GET /v1/queues/own", &module]
    {
        assert_eq!((red.backend(line, NONE).await.0, blue.backend(line, NONE).await.0), (200, 404));
    }
    for line in ["GET /v1/functions", "GET /v1/queues:describe"] {
        assert!(red.ok_backend(line, NONE).await.to_string().contains("secret"));
        assert!(!blue.ok_backend(line, NONE).await.to_string().contains("secret"));
    }

    // Red has broken its own `duel`, and blue's is still the stock one.
    site.caller("red", "game").enqueue(player("duel", "ann", 1500.0)).await;
    let fails = async |it: &Client| {
        it.ok_backend("GET /v1/functions/duel/logs", NONE).await.to_string().contains("boom")
    };
    eventually("red's failure", async || fails(&red).await.then_some(())).await;
    red.ok_backend("POST /v1/queues/duel:pause", NONE).await;
    site.caller("blue", "game").play("duel", ["ann", "bob"]).await;
    assert!(!fails(&blue).await);
}

#[tokio::test]
async fn a_tenant_has_only_the_allocators_that_the_operator_gives_it() {
    let extra = "allocators.fleet = { kind = 'static', servers = [{ address = '127.0.0.1:7777' }] }\n\
                 queues.hosted = { function = 'duel', allocator = 'fleet' }\n\
                 [tenants.blue]\nallocators = []";
    let site = Site::undirected(Backing::Memory, extra).await;
    let queues = async |tenant| {
        let listed = site.caller(tenant, "director").ok_backend("GET /v1/queues", NONE).await;
        let names =
            listed["queues"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
        Vec::from_iter(names).join(" ")
    };
    let apply = async |tenant| {
        let definition = json!({"definition": "function = 'duel'\nallocator = 'fleet'"});
        site.caller(tenant, "deploy").backend("POST /v1/queues/own:apply", definition).await.0
    };
    assert_eq!((apply("red").await, apply("blue").await), (200, 400));
    assert_eq!(queues("red").await, "buckets duel hosted own teams");
    assert_eq!(queues("blue").await, "buckets duel teams");

    site.rewrite(|text| text.replace("[tenants.blue]", "[tenants.red]")).await;
    let swapped = async || {
        let (red, blue) = (queues("red").await, queues("blue").await);
        (red == "buckets duel teams" && blue == "buckets duel hosted teams").then_some(())
    };
    eventually("the allocator to change hands", swapped).await;
}
