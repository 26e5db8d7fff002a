//! What a caller or an operator can ask for beyond Open Match, and that nothing changes otherwise.

use std::collections::HashSet;

use futures::future::join_all;
use om::assignment_failure::Cause;

use super::*;

on_both_stores!(
    concurrent_creates_with_one_key_make_one_ticket,
    a_named_player_has_one_unfinished_ticket,
    all_or_none_leaves_no_game_short_handed,
    a_ticket_ends_with_its_lifetime_and_without_one_stays,
    an_edited_ticket_keeps_its_id_and_place_and_changes_pool,
    tickets_are_counted_by_state,
    a_functions_edits_reach_the_acknowledgement_only_on_request,
);

async fn create_with(rig: &Rig, header: &'static str, value: &str) -> Result<String, Status> {
    let request = om::CreateTicketRequest { ticket: Some(Default::default()) };
    Ok(rig.frontend().create_ticket(with_header(request, header, value)).await?.into_inner().id)
}

async fn concurrent_creates_with_one_key_make_one_ticket(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let made = join_all((0..50).map(|_| create_with(&rig, "idempotency-key", "ann-1"))).await;
    let made = Vec::from_iter(HashSet::<_>::from_iter(made.into_iter().map(Result::unwrap)));
    assert_eq!((made.len(), &rig.active().await), (1, &made));

    rig.delete(&made[0]).await;
    assert_ne!(create_with(&rig, "idempotency-key", "ann-1").await.unwrap(), made[0]);
    join_all((0..50).map(|_| rig.create(Default::default()))).await;
    assert_eq!(rig.active().await.len(), 51);
    assert_invalid(create_with(&rig, "idempotency-key", &"k".repeat(257)).await, "idempotency-key");
}

async fn a_named_player_has_one_unfinished_ticket(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let queue = |players| create_with(&rig, "matchwright-players", players);
    let party = queue("ann, b%C3%B6b%2Cjr, ann").await.unwrap();
    let refused = queue("cat,b%c3%b6b%2cjr").await.unwrap_err();
    assert_eq!(refused.code(), Code::AlreadyExists);
    assert_has(refused.message(), "böb,jr");
    assert_has(refused.message(), &party);
    let cat = queue("cat").await.unwrap();

    rig.assign(&[&party], "server").await;
    rig.delete(&cat).await;
    let racing = join_all((0..20).map(|_| queue("ann,cat"))).await;
    assert_eq!(racing.iter().flatten().count(), 1);
    assert_invalid(queue("%ff").await, "matchwright-players");
}

async fn all_or_none_leaves_no_game_short_handed(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [gone, b, c] = rig.tickets().await;
    rig.claim(&[&gone, &b]).await;
    rig.delete(&gone.id).await;
    let assign = async |unit| {
        let assignments = vec![group(&[&gone, &b], "short"), group(&[&c], "whole")];
        let request =
            with_header(om::AssignTicketsRequest { assignments }, "matchwright-all-or-none", unit);
        let failures = rig.backend().assign_tickets(request).await?.into_inner().failures;
        Ok(Vec::from_iter(failures.into_iter().map(|failure| (failure.cause(), failure.ticket_id))))
    };
    let failures = [(Cause::TicketNotFound, &gone), (Cause::Unknown, &b), (Cause::Unknown, &c)]
        .map(|(cause, ticket)| (cause, ticket.id.clone()));

    assert_invalid(assign("yes").await, "matchwright-all-or-none");
    assert_eq!(assign("call").await.unwrap(), failures);
    assert_eq!(rig.counts().await, [1, 1, 0]);
    assert_eq!(assign("group").await.unwrap(), failures[..2]);
    assert_eq!(rig.connection(&b).await, None);
    assert_eq!(rig.connection(&c).await.unwrap(), "whole");

    assert_eq!(rig.assign(&[&gone.id, &b.id], "short").await.len(), 1);
    assert_eq!(rig.connection(&b).await.unwrap(), "short");
}

async fn a_ticket_ends_with_its_lifetime_and_without_one_stays(backing: Backing) {
    let mortal = Rig::start(backing, &["tickets.lifetime=500ms"]).await;
    let immortal = Rig::start(backing, &[]).await;
    let began = Instant::now();
    let ([stays], [ends]) = (immortal.tickets().await, mortal.tickets().await);
    let watched = async { pushed(&mut mortal.watch(&ends.id).await?).await };
    assert_eq!(watched.await.unwrap_err().code(), Code::NotFound);
    assert!(began.elapsed() >= Duration::from_millis(500));
    assert_eq!(mortal.get(&ends.id).await.unwrap_err().code(), Code::NotFound);
    assert_eq!(mortal.active().await, NOBODY);
    assert_eq!(immortal.active().await, [stays.id]);
}

async fn an_edited_ticket_keeps_its_id_and_place_and_changes_pool(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let older = rig.create(ticket(&[("rating", 1_000.0)], &[])).await;
    let newer = rig.create(ticket(&[("rating", 2_000.0)], &["ranked"])).await;
    let edit = json!({"attributes": {"rating": 2_100}, "add_tags": ["ranked"]});
    rig.ok(&format!("PATCH /v1/tickets/{}", older.id), edit).await;
    let search_fields = ticket(&[("rating", 2_100.0)], &["ranked"]).search_fields;
    let edited = om::Ticket { search_fields, ..older };
    assert_eq!(rig.ticket_pages(Some(tagged("ranked"))).await.unwrap(), [[edited, newer]]);
}

async fn tickets_are_counted_by_state(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let tickets: [_; 10] = rig.tickets().await;
    rig.claim(&Vec::from_iter(&tickets[..5])).await;
    rig.assign(&[&tickets[4].id, &tickets[5].id], "server").await;
    assert_eq!(rig.counts().await, [4, 4, 2]);
}

async fn a_functions_edits_reach_the_acknowledgement_only_on_request(backing: Backing) {
    for keeps in [false, true] {
        let rig = Rig::start(backing, &[&format!("backend.keep_ticket_edits={keeps}")]).await;
        let [a] = rig.tickets().await;
        let edited = om::Ticket { extensions: [("team".into(), custom(b"2"))].into(), ..a.clone() };
        let made = rig.propose(&[filling("1", &[&edited], &Default::default())]).await.remove(0);
        let done = rig.acknowledge(&made.backfill.unwrap().id, "server").await.unwrap();

        let assigned = |ticket| om::Ticket { assignment: Some(assignment("server")), ..ticket };
        assert_eq!(done.tickets, [assigned(if keeps { edited } else { a.clone() })]);
        assert_eq!(rig.get(&a.id).await.unwrap(), assigned(a));
    }
}
