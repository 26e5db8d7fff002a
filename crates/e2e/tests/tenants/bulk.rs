//! Bulk reads of large tickets.

use crate::rig::*;

on_both_stores!(a_batch_is_read_only_until_its_reply_is_full);

async fn a_batch_is_read_only_until_its_reply_is_full(backing: Backing) {
    let site = Site::undirected(backing, "").await;
    let (game, director) = (site.caller("red", "game"), site.caller("red", "director"));
    let tickets = Vec::from_iter((0..130).map(|id| player("duel", &id.to_string(), 1500.0)));
    let batch = async |call: &str, body| {
        let reply = game.ok_frontend(&format!("POST /v1/tickets:batch{call}"), body).await;
        reply["results"].as_array().unwrap().clone()
    };
    let created = batch("Create", json!({"tickets": tickets})).await;
    let ids = Vec::from_iter(created.iter().map(|result| &result["status"]["id"]));
    let group =
        json!({"ticket_ids": &ids[..26], "assignment": {"connection": "x".repeat(125_000)}});
    let assign = json!({"assignments": [group]});
    director.ok_backend("POST /v1/backendservice/tickets:assign", assign).await;

    let states = |results: Vec<Value>| {
        let state = |it: &Value| match it["error"]["code"].as_i64() {
            Some(code) => code.to_string(),
            None => it["status"]["state"].as_str().unwrap().to_owned(),
        };
        Vec::from_iter(results.iter().map(state))
    };
    let first = states(batch("Get", json!({"ids": ids})).await);
    let expected = [&["ASSIGNED"; 25][..], &["8"], &["SEARCHING"; 74], &["8"; 30]].concat();
    assert_eq!(first, expected);
    let again = states(batch("Get", json!({"ids": &ids[25..]})).await);
    assert_eq!(again, [&["ASSIGNED"][..], &["SEARCHING"; 104]].concat());
    let cancelled = states(batch("Cancel", json!({"ids": &ids[25..]})).await);
    assert_eq!(cancelled, [&["ASSIGNED"][..], &["CANCELLED"; 104]].concat());
}
