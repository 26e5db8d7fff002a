//! One stock director, for all tenants or for one.

use axum::{Router, routing::post};
use tokio::{net::TcpListener, sync::watch};

use crate::rig::*;

#[tokio::test]
async fn a_tenant_whose_allocations_hang_holds_up_no_other() {
    let (hanging, mut hangs) = watch::channel(false);
    let allocate = async move |order: String| {
        if order.contains("slowpoke") {
            hanging.send_replace(true);
            std::future::pending::<()>().await;
        }
        r#"{"connection": "127.0.0.1:7777"}"#
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/", post(allocate))).into_future());
    let extra = format!(
        "allocators.fleet = {{ kind = 'webhook', url = '{url}', timeout = '1h', concurrency = 1 }}\n\
         queues.duel.allocator = 'fleet'"
    );
    let site = Site::start(Backing::Memory, &extra).await;

    let red = site.caller("red", "game");
    let stuck = red.enqueue(player("duel", "slowpoke", 1500.0)).await;
    red.enqueue(player("duel", "bob", 1500.0)).await;
    patiently("red's allocation", hangs.wait_for(|hangs| *hangs)).await.unwrap();
    let served = site.caller("blue", "game").play("duel", ["ann", "bob"]).await;
    assert_eq!(served["assignment"]["connection"], "127.0.0.1:7777");
    assert_ne!(red.ticket(&stuck).await["state"], "ASSIGNED");
}

#[tokio::test]
async fn a_director_with_a_tenants_key_serves_that_tenant_alone() {
    let site = Site::undirected(Backing::Memory, "").await;
    let (red, blue) = (site.caller("red", "game"), site.caller("blue", "game"));
    let waiting = blue.enqueue(player("duel", "ann", 1500.0)).await;
    blue.enqueue(player("duel", "bob", 1500.0)).await;

    site.direct("red");
    red.play("duel", ["ann", "bob"]).await;
    red.play("duel", ["cat", "dan"]).await;
    assert_eq!(blue.ticket(&waiting).await["state"], "SEARCHING");
    site.direct("blue");
    blue.assigned(&waiting).await;
}
