//! Tenants and keys that change under running servers.

use matchwright_proto::openmatch::WatchAssignmentsRequest;
use tonic::Code;

use crate::rig::*;

on_both_stores!(a_suspended_tenant_is_cut_off_and_resumes_with_its_tickets);

const COUNTS: &str = "GET /v1/ticket-counts";

async fn events(site: &Site, caller: &Client, id: &str) -> reqwest::Response {
    let line = format!("GET /v1/tickets/{id}/events");
    caller.send(site.clients.frontend_ports.http, &line, NONE).await.error_for_status().unwrap()
}

async fn last_event(events: reqwest::Response) -> Value {
    let text = events.text().await.unwrap();
    serde_json::from_str(text.rsplit("data: ").next().unwrap()).unwrap()
}

async fn a_suspended_tenant_is_cut_off_and_resumes_with_its_tickets(backing: Backing) {
    let site = Site::start(backing, "").await;
    let (red, blue) = (site.caller("red", "game"), site.caller("blue", "game"));
    let ann = red.enqueue(player("duel", "ann", 1500.0)).await;
    let cat = blue.enqueue(player("duel", "cat", 1500.0)).await;
    let (cut, spared) = (events(&site, &red, &ann).await, events(&site, &blue, &cat).await);
    let watch = red.request(WatchAssignmentsRequest { ticket_id: ann.clone() });
    let mut watch = site.clients.frontend().watch_assignments(watch).await.unwrap().into_inner();

    site.suspend("red", true).await;
    let (status, refusal) = red.frontend(COUNTS, NONE).await;
    assert!(status == 403 && refusal.to_string().contains("red is suspended"), "{refusal}");
    assert_eq!(last_event(cut).await, refusal);
    let end = patiently("the watch to end", watch.message()).await.unwrap_err();
    assert_eq!(end.code(), Code::PermissionDenied);
    patiently("red's services to stop", site.tenants.get("red").unwrap().stopped()).await;

    blue.enqueue(player("duel", "dan", 1500.0)).await;
    assert_eq!(last_event(spared).await["state"], "ASSIGNED");

    site.suspend("red", false).await;
    red.enqueue(player("duel", "bob", 1500.0)).await;
    red.assigned(&ann).await;
}

#[tokio::test]
async fn a_key_is_replaced_and_only_its_own_streams_end() {
    let site = Site::start(Backing::Memory, "").await;
    let (old, new) = (site.caller("red", "game"), site.caller("next", "game"));
    let entry = key_entry("next", "game").replace("tenants.next", "tenants.red");
    assert_eq!(new.frontend(COUNTS, NONE).await.0, 401);
    site.rewrite(|text| text + &entry).await;

    let ann = old.enqueue(player("duel", "ann", 1500.0)).await;
    let (cut, spared) = (events(&site, &old, &ann).await, events(&site, &new, &ann).await);
    site.rewrite(|text| text.replace(&key_entry("red", "game"), "")).await;
    assert_eq!(old.frontend(COUNTS, NONE).await.0, 401);
    assert_eq!(last_event(cut).await["code"], Code::Unauthenticated as i32);
    new.enqueue(player("duel", "bob", 1500.0)).await;
    assert_eq!(last_event(spared).await["state"], "ASSIGNED");
}

#[tokio::test]
async fn a_new_tenant_is_served_and_directed_and_a_removed_one_stops() {
    let site = Site::start(Backing::Memory, "").await;
    let blue = site.tenants.get("blue").unwrap();
    site.rewrite(|text| {
        let without =
            ROLES.iter().fold(text, |text, role| text.replace(&key_entry("blue", role), ""));
        without + &key_entry("green", "game")
    })
    .await;
    site.caller("green", "game").play("duel", ["ann", "bob"]).await;
    assert_eq!(site.caller("blue", "game").frontend(COUNTS, NONE).await.0, 401);
    assert_eq!(site.caller("operator", "game").of("blue").frontend(COUNTS, NONE).await.0, 404);
    patiently("blue's services to stop", blue.stopped()).await;
}

#[tokio::test]
async fn no_reload_lets_in_calls_without_a_key() {
    let site = Site::undirected(Backing::Memory, "").await;
    let lone = key_entry("red", "game");
    for text in [format!("auth.anonymous_tenant = 'red'\n{lone}"), "[tenants.default]".into()] {
        site.rewrite(|_| text).await;
        assert_eq!(site.anonymous().frontend(COUNTS, NONE).await.0, 401);
    }
    assert_eq!(site.caller("red", "game").frontend(COUNTS, NONE).await.0, 401);
}

#[tokio::test]
async fn naming_another_anonymous_tenant_closes_the_old_one_and_does_not_open_the_new() {
    let site = Site::undirected(Backing::Memory, "auth.anonymous_tenant = 'red'").await;
    site.anonymous().ok_frontend(COUNTS, NONE).await;
    site.rewrite(|text| text.replace("= 'red'", "= 'blue'")).await;
    assert_eq!(site.anonymous().frontend(COUNTS, NONE).await.0, 401);
}
