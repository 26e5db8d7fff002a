//! A tenant can make the servers call only what the operator has listed for it.

use matchwright_proto::openmatch::function_config::Type;
use tonic::{Code, Status};

use crate::{mock::Mock, rig::*};

const KINDS: [Type; 2] = [Type::Grpc, Type::Rest];

async fn fetch(
    site: &Site,
    tenant: &str,
    mock: &Mock,
    host: &str,
    kind: Type,
) -> Result<(), Status> {
    let request = site.caller(tenant, "director").request(mock.as_function(host, kind));
    site.clients.fetch(request).await.1
}

#[tokio::test]
async fn a_function_is_called_only_for_the_tenants_that_it_is_listed_for() {
    let (mock, unlisted) = (Mock::plain(), Mock::plain());
    let site = Site::undirected(Backing::Memory, "").await;
    let refused = async |tenant, mock: &Mock, host| {
        for kind in KINDS {
            let status = fetch(&site, tenant, mock, host, kind).await.unwrap_err();
            assert_eq!(status.code(), Code::PermissionDenied, "{status}");
            assert!(status.message().contains(&format!("tenants.{tenant}.allowed_hosts")));
        }
        assert_eq!(mock.take_calls(), []);
    };
    refused("red", &mock, "127.0.0.1").await;

    let listing = format!("[tenants.red]\nallowed_hosts = ['127.0.0.1:{}']\n", mock.port);
    site.rewrite(|text| text + &listing).await;
    for kind in KINDS {
        fetch(&site, "red", &mock, "127.0.0.1", kind).await.unwrap();
    }
    assert_eq!(mock.take_calls().len(), 2);
    refused("blue", &mock, "127.0.0.1").await;
    refused("red", &unlisted, "127.0.0.1").await;
    for same_mock in ["localhost", "", "127.1", "2130706433", "::ffff:127.0.0.1"] {
        refused("red", &mock, same_mock).await;
    }

    site.rewrite(|text| text.replace(&listing, "")).await;
    refused("red", &mock, "127.0.0.1").await;
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let hidden = Mock::plain();
    let listed = Mock::redirecting_to(&hidden);
    let config = format!("backend.allowed_hosts = ['127.0.0.1:{}']", listed.port);
    let site = Site::undirected(Backing::Memory, &config).await;
    for kind in KINDS {
        fetch(&site, "blue", &listed, "127.0.0.1", kind).await.unwrap_err();
    }
    assert_eq!((listed.take_calls().len(), hidden.take_calls().len()), (2, 0));
}

#[tokio::test]
async fn a_queue_can_name_its_tenant_s_allocators_and_no_address() {
    let (fleet, theirs) = (Mock::plain(), Mock::plain());
    let config = format!(
        "allocators.fleet = {{ kind = 'webhook', url = 'http://127.0.0.1:{}/allocate' }}\n\
         [tenants.blue]\nallocators = []",
        fleet.port
    );
    let site = Site::start(Backing::Memory, &config).await;
    let apply = async |tenant, keys: &str| {
        let definition = format!("function = 'duel'\ntick = '20ms'\n{keys}");
        let body = json!({"definition": definition});
        site.caller(tenant, "deploy").backend("POST /v1/queues/ranked:apply", body).await
    };
    let url = format!("http://127.0.0.1:{}/allocate", theirs.port);
    for (tenant, keys, expected) in [
        ("blue", "allocator = 'fleet'".into(), "there is no allocator"),
        ("red", format!("allocator = '{url}'"), "there is no allocator"),
        ("red", format!("allocator = {{ kind = 'webhook', url = '{url}' }}"), "not a table"),
        ("red", format!("allocators.fleet.url = '{url}'"), "is not a setting"),
        ("red", format!("evaluator = '{url}'"), "must be a name"),
        ("red", format!("shadow.function = '{url}'"), "must be a name"),
    ] {
        let (status, reply) = apply(tenant, &keys).await;
        assert!(status == 400 && reply.to_string().contains(expected), "{keys}: {reply}");
    }

    assert_eq!(apply("red", "allocator = 'fleet'").await.0, 200);
    // A region is the one part of a match that an allocator is asked about.
    let (game, region) = (site.caller("red", "game"), format!("127.0.0.1:{}", theirs.port));
    let ticket = |id| json!({"queue": "ranked", "players": [{"id": id, "attributes": {"rating": 1}, "rtt_ms": {&region: 20}}]});
    let first = eventually("the queue", async || {
        game.frontend("POST /v1/tickets", ticket("ann")).await.1["id"].as_str().map(String::from)
    });
    let first = first.await;
    game.enqueue(ticket("bob")).await;
    assert_eq!(game.assigned(&first).await["assignment"]["connection"], "server:7777");
    let order: Value = serde_json::from_str(&fleet.take_calls()[0].1).unwrap();
    assert_eq!((&order["tenant"], &order["region"]), (&json!("red"), &json!(region)));
    assert_eq!(theirs.take_calls(), []);
}
