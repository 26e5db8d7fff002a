//! A ticket from its creation to its end.

use futures::{StreamExt, stream};

use super::*;

on_both_stores!(
    a_created_ticket_keeps_all_but_its_id_and_is_in_the_next_query,
    a_bad_create_is_refused_in_open_matchs_words,
    a_deleted_ticket_is_gone_at_once_whatever_its_state,
    a_delete_touches_nothing_but_a_ticket,
    groups_are_assigned_and_missing_tickets_listed_in_order,
    a_bad_assign_is_refused_in_open_matchs_words_and_writes_nothing,
    an_assigned_ticket_is_deleted_a_timeout_after_its_latest_assignment,
    a_watch_tells_each_new_assignment_until_the_ticket_goes,
    a_ticket_is_never_seen_between_two_states,
);

fn not_found(id: &str) -> String {
    format!("Ticket id: {id} not found")
}

async fn a_created_ticket_keeps_all_but_its_id_and_is_in_the_next_query(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let given = om::Ticket {
        id: "my-own".into(),
        extensions: [("loadout".into(), custom(b"\xff\x00"))].into(),
        persistent_field: [("".into(), Any::default())].into(),
        ..ticket(&[("", -0.5), ("skill", f64::INFINITY)], &["twice", "twice", ""])
    };
    let made = rig.create(given.clone()).await;
    assert_server_made(&made.id);
    assert!(made.create_time.is_some());
    assert_eq!(made, om::Ticket { id: made.id.clone(), create_time: made.create_time, ..given });
    assert_eq!(rig.get(&made.id).await.unwrap(), made);

    let [empty] = rig.tickets().await;
    assert_eq!(empty.search_fields, None);
    assert_eq!(rig.ticket_pages(Some(everything())).await.unwrap(), [[made, empty]]);
}

async fn a_bad_create_is_refused_in_open_matchs_words(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let create =
        async |ticket| rig.frontend().create_ticket(om::CreateTicketRequest { ticket }).await;
    let timed = om::Ticket { create_time: Some(Default::default()), ..Default::default() };
    let assigned = om::Ticket { assignment: Some(Default::default()), ..timed.clone() };
    for (ticket, message) in [
        (None, ".ticket is required"),
        (Some(assigned), "tickets cannot be created with an assignment"),
        (Some(timed), "tickets cannot be created with create time set"),
    ] {
        assert_refused(create(ticket).await, Code::InvalidArgument, message);
    }

    let of_size = |bytes| Some(om::Ticket { extensions: ballast(bytes), ..Default::default() });
    assert_invalid(create(of_size(128 << 10)).await, "over the limit of 131072");
    assert_eq!(create(of_size(4 << 20)).await.unwrap_err().code(), Code::ResourceExhausted);
    assert_eq!(rig.active().await, NOBODY);
    create(of_size(127 << 10)).await.unwrap();
}

async fn a_deleted_ticket_is_gone_at_once_whatever_its_state(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [active, pending, assigned] = rig.tickets().await;
    rig.claim(&[&pending]).await;
    rig.assign(&[&assigned.id], "server").await;
    for id in [&*active.id, &pending.id, &assigned.id, "unknown", ""] {
        rig.delete(id).await;
        assert_refused(rig.get(id).await, Code::NotFound, &not_found(id));
        assert_refused(rig.watch(id).await, Code::NotFound, &not_found(id));
    }
    rig.release(ids(&[&pending])).await;
    assert_eq!(rig.active().await, NOBODY);
    assert_eq!(rig.counts().await, [0, 0, 0]);
}

async fn a_delete_touches_nothing_but_a_ticket(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [kept] = rig.tickets().await;
    let backfill = rig.create_backfill(Default::default()).await;
    let keys = rig.live.redis.iter().flat_map(|redis| redis.command::<Vec<String>>(&["KEYS", "*"]));
    for id in keys.chain([backfill.id.clone(), "*".into()]) {
        rig.delete(&id).await;
        assert_refused(rig.get(&id).await, Code::NotFound, &not_found(&id));
    }
    rig.delete_backfill(&kept.id).await.unwrap();
    assert_eq!(rig.active().await, ids(&[&kept]));
    assert_eq!(rig.get_backfill(&backfill.id).await.unwrap(), backfill);
}

async fn groups_are_assigned_and_missing_tickets_listed_in_order(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a, b, c, gone, also_gone, bystander] = rig.tickets().await;
    rig.claim(&[&b, &also_gone]).await;
    rig.delete(&gone.id).await;
    rig.delete(&also_gone.id).await;

    let groups =
        vec![group(&[&also_gone, &b], "one"), group(&[], "none"), group(&[&a, &gone, &c], "two")];
    let missing = [&also_gone, &gone].map(|ticket| om::AssignmentFailure {
        ticket_id: ticket.id.clone(),
        cause: om::assignment_failure::Cause::TicketNotFound.into(),
    });
    assert_eq!(rig.assign_groups(groups).await.unwrap(), missing);
    for (ticket, connection) in [(&a, "two"), (&b, "one"), (&c, "two")] {
        assert_eq!(rig.connection(ticket).await.unwrap(), connection);
    }
    assert_eq!(rig.active().await, ids(&[&bystander]));

    assert_eq!(rig.assign_groups(vec![]).await.unwrap(), []);
    assert_eq!(rig.assign(&[&a.id], "").await, []);
    assert_eq!(rig.get(&a.id).await.unwrap(), om::Ticket { assignment: Some(assignment("")), ..a });
}

async fn a_bad_assign_is_refused_in_open_matchs_words_and_writes_nothing(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a] = rig.tickets().await;
    let twice = format!("Ticket id {} is assigned multiple times in one assign tickets call", a.id);
    for (groups, message) in [
        (vec![Default::default()], "AssignmentGroup.Assignment is required"),
        (vec![group(&[&a], "x"), Default::default()], "AssignmentGroup.Assignment is required"),
        (vec![group(&[&a, &a], "x"), Default::default()], &twice),
        (vec![group(&[&a], "x"), group(&[&a], "y")], &twice),
        (vec![group(&[], "x"), group(&[], "y")], "AssignmentGroupTicketIds is empty"),
    ] {
        assert_refused(rig.assign_groups(groups).await, Code::InvalidArgument, message);
    }
    assert_eq!(rig.active().await, [a.id]);
}

async fn an_assigned_ticket_is_deleted_a_timeout_after_its_latest_assignment(backing: Backing) {
    const TIMEOUT: Duration = Duration::from_millis(400);
    let rig = Rig::start(backing, &["tickets.assigned_delete_timeout=400ms"]).await;
    let [a, b] = rig.tickets().await;
    let mut latest = Instant::now();
    rig.assign(&[&a.id], "first").await;
    tokio::time::sleep(TIMEOUT / 2).await;
    let again = Instant::now();
    // On a busy machine the ticket may have gone already.
    if rig.assign(&[&a.id], "second").await.is_empty() {
        latest = again;
    }
    let gone = eventually("the ticket to go", async || rig.get(&a.id).await.err()).await;
    assert!(latest.elapsed() >= TIMEOUT);
    assert_eq!((gone.code(), gone.message()), (Code::NotFound, &*not_found(&a.id)));

    // It goes on time, and not at some later sweep.
    rig.assign(&[&b.id], "first").await;
    tokio::time::sleep(TIMEOUT).await;
    assert_refused(rig.get(&b.id).await, Code::NotFound, &not_found(&b.id));
}

async fn a_watch_tells_each_new_assignment_until_the_ticket_goes(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a] = rig.tickets().await;
    let mut early = rig.watch(&a.id).await.unwrap();
    rig.claim(&[&a]).await;
    rig.assign(&[&a.id], "").await;
    let mut late = rig.watch(&a.id).await.unwrap();
    for watch in [&mut early, &mut late] {
        assert_eq!(pushed(watch).await.unwrap(), "");
    }

    // An equal assignment is not news.
    for connection in ["", "moved"] {
        rig.assign(&[&a.id], connection).await;
    }
    for watch in [&mut early, &mut late] {
        assert_eq!(pushed(watch).await.unwrap(), "moved");
    }
    rig.assign(&[&a.id], "moved").await;
    rig.delete(&a.id).await;
    for watch in [&mut early, &mut late] {
        assert_refused(pushed(watch).await, Code::NotFound, &not_found(&a.id));
    }
}

async fn a_ticket_is_never_seen_between_two_states(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let tickets: [_; 30] = rig.tickets().await;
    for ticket in &tickets {
        let look = async {
            while rig.connection(ticket).await.is_none() {
                assert_eq!(rig.counts().await.iter().sum::<u64>(), 30);
            }
            assert!(!rig.active().await.contains(&ticket.id), "assigned, and still offered");
        };
        let id = [&*ticket.id];
        patiently("the assignment", futures::future::join(look, rig.assign(&id, "server"))).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn idle_watchers_cost_the_store_nothing_and_block_nobody() {
    const WATCHERS: usize = 1_000;
    let rig = Rig::start(Backing::Redis, &[]).await;
    let watching = stream::iter(0..WATCHERS).map(async |_| {
        let [ticket] = rig.tickets().await;
        (rig.watch(&ticket.id).await.unwrap(), ticket.id)
    });
    let (mut watches, ids): (Vec<_>, Vec<_>) = watching.buffer_unordered(50).unzip().await;

    let figure = |name: &str| -> usize {
        let info: String = rig.live.redis.as_ref().unwrap().command(&["INFO"]);
        info.lines().find_map(|line| line.strip_prefix(name)).unwrap().parse().unwrap()
    };
    // The indexes may still be fetching the new tickets, but a poll for each watcher never ends.
    eventually("a second in which Redis hears too few bytes to name every ticket", async || {
        let before = figure("total_net_input_bytes:");
        tokio::time::sleep(Duration::from_secs(1)).await;
        (figure("total_net_input_bytes:") - before < 20 * WATCHERS).then_some(())
    })
    .await;
    assert!(figure("connected_clients:") < 20);

    rig.tickets::<1>().await;
    rig.assign(&Vec::from_iter(ids.iter().map(String::as_str)), "server").await;
    for watch in &mut watches {
        assert_eq!(pushed(watch).await.unwrap(), "server");
    }
}
