//! The director's binary, as queues change under it.

use super::*;

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn a_missing_allocator_is_named_and_a_queue_applied_later_is_directed() {
    let fleet = Fleet::start(&[
        "allocators.list={ kind = 'static', servers = [{ address = 'server' }] }",
        "queues.duel.allocator=list",
    ])
    .await;
    let (game, director) = (&fleet.clients, fleet.director());
    director.logged(&["ERROR", "lacks the queue's allocator", "duel", "list"]).await;

    let url = format!("http://{}/v1/queues/late:apply", game.backend_ports.http);
    let queue = json!({"definition": "function = 'duel'\ntick = '20ms'\nready_check = '10m'"});
    game.web().post(url).json(&queue).send().await.unwrap().error_for_status().unwrap();
    let ann = json!({"id": "ann", "attributes": {"rating": 1500}, "rtt_ms": {"eu": 20}});
    let ticket = json!({"queue": "late", "players": [ann]});
    let known = async || game.http("POST /v1/tickets", ticket.clone()).await.1.get("id").cloned();
    let ann = eventually("the frontend to know the queue", known).await;
    let bob = enqueue(game, "late", "bob").await;
    let assigned = all_accept(game, &[ann.as_str().unwrap(), &bob]).await;
    assert_eq!(assigned["assignment"]["connection"], assigned["match"]["id"]);
}
