//! A backfill from its creation to its end.

use super::*;

on_both_stores!(
    a_backfill_is_created_read_updated_and_deleted,
    a_bad_backfill_call_is_refused,
    a_match_opens_a_backfill_and_its_tickets_wait_for_the_acknowledgement,
    matches_fill_a_backfill_and_one_acknowledgement_assigns_them_all,
    a_match_for_another_generation_or_an_unknown_backfill_is_dropped,
    an_update_or_a_delete_releases_the_waiting_tickets,
    a_ticket_that_has_moved_on_is_no_longer_the_backfills,
    an_expired_backfill_is_unknown_without_a_cycle_and_fails_no_call,
    only_an_acknowledgement_extends_a_backfills_life,
);

/// Four fifths of the pending timeout.
const LIFETIME: Duration = Duration::from_millis(400);
const SHORT_LIVED: &str = "tickets.pending_release_timeout=500ms";

/// A backfill with `mark` in each of the three parts that a caller can set.
fn marked(mark: &str) -> om::Backfill {
    om::Backfill {
        search_fields: ticket(&[], &[mark]).search_fields,
        extensions: [(mark.into(), custom(b"extension"))].into(),
        persistent_field: [(mark.into(), custom(b"persistent"))].into(),
        ..Default::default()
    }
}

/// `body` with the id and create time of `stored`.
fn version(stored: &om::Backfill, generation: i64, body: om::Backfill) -> om::Backfill {
    om::Backfill { id: stored.id.clone(), create_time: stored.create_time, generation, ..body }
}

async fn assert_unknown(rig: &Rig, backfill: &om::Backfill) {
    let message = format!("Backfill id: {} not found", backfill.id);
    assert_refused(rig.get_backfill(&backfill.id).await, Code::NotFound, &message);
    assert_refused(rig.update_backfill(backfill).await, Code::NotFound, &message);
    assert_refused(rig.acknowledge(&backfill.id, "server").await, Code::NotFound, &message);
    assert!(rig.backfills().await.iter().all(|offered| offered.id != backfill.id));
    rig.delete_backfill(&backfill.id).await.unwrap();
}

async fn a_backfill_is_created_read_updated_and_deleted(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let given = om::Backfill { id: "my-own".into(), generation: 7, ..marked("old") };
    let (made, twin) = (rig.create_backfill(given.clone()).await, rig.create_backfill(given).await);
    assert_server_made(&made.id);
    assert!(made.create_time.is_some() && made.id != twin.id);
    assert_eq!(made, version(&made, 1, marked("old")));
    assert_eq!(rig.get_backfill(&made.id).await.unwrap(), made);

    for (generation, body) in [(2, marked("new")), (3, om::Backfill::default())] {
        let create_time = Some(Default::default());
        let update = om::Backfill { create_time, ..version(&made, 42, body.clone()) };
        let expected = version(&made, generation, body);
        assert_eq!(rig.update_backfill(&update).await.unwrap(), expected);
        assert_eq!(rig.get_backfill(&made.id).await.unwrap(), expected);
        assert_eq!(rig.backfills().await, [expected, twin.clone()]);
    }
    rig.delete_backfill(&made.id).await.unwrap();
    assert_unknown(&rig, &made).await;
}

async fn a_bad_backfill_call_is_refused(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let mut frontend = rig.frontend();
    let timed = om::Backfill { create_time: Some(Default::default()), ..Default::default() };
    for (backfill, part) in [(None, "backfill is required"), (Some(timed), "create time")] {
        assert_invalid(
            frontend.create_backfill(om::CreateBackfillRequest { backfill }).await,
            part,
        );
    }
    let nothing = om::UpdateBackfillRequest::default();
    assert_invalid(frontend.update_backfill(nothing).await, "backfill is required");
    assert_invalid(rig.update_backfill(&Default::default()).await, "backfill.id");
    assert_invalid(rig.delete_backfill("").await, "backfill_id");
    assert_invalid(rig.acknowledge("", "server").await, "backfill_id");
    let bare = om::AcknowledgeBackfillRequest { backfill_id: "unknown".into(), assignment: None };
    assert_invalid(frontend.acknowledge_backfill(bare).await, "assignment");
    assert_refused(rig.get_backfill("").await, Code::NotFound, "Backfill id:  not found");
}

async fn a_match_opens_a_backfill_and_its_tickets_wait_for_the_acknowledgement(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a, b] = rig.tickets().await;
    let proposals = [filling("1", &[&a], &marked("a")), filling("2", &[&b], &marked("b"))];
    let matches = rig.propose(&proposals).await;
    let opened = matches[0].backfill.clone().unwrap();
    assert_server_made(&opened.id);
    assert_eq!(matches[0], filling("1", &[&a], &version(&opened, 1, marked("a"))));
    assert_eq!(rig.backfills().await, [opened.clone(), matches[1].backfill.clone().unwrap()]);
    assert_eq!(rig.counts().await, [0, 2, 0]);

    let mut watch = rig.watch(&a.id).await.unwrap();
    assert_eq!(rig.admitted(&opened).await, [a.id]);
    assert_eq!(pushed(&mut watch).await.unwrap(), "running");
    assert_eq!(rig.counts().await, [0, 1, 1]);
}

async fn matches_fill_a_backfill_and_one_acknowledgement_assigns_them_all(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a, deleted, c, later] = rig.tickets().await;
    let made = rig.create_backfill(marked("old")).await;
    let first = filling("1", &[&a, &deleted], &version(&made, 1, marked("new")));
    assert_eq!(rig.propose(std::slice::from_ref(&first)).await, [first]);
    let kept = om::Backfill { persistent_field: made.persistent_field.clone(), ..marked("new") };
    assert_eq!(rig.backfills().await, [version(&made, 2, kept.clone())]);
    rig.propose(&[filling("2", &[&c], &version(&made, 2, marked("new")))]).await;
    assert_eq!(rig.active().await, ids(&[&later]));

    rig.delete(&deleted.id).await;
    let done = rig.acknowledge(&made.id, "server").await.unwrap();
    let assigned = [a, c].map(|it| om::Ticket { assignment: Some(assignment("server")), ..it });
    assert_eq!(done.tickets, assigned);
    assert_eq!(done.backfill.unwrap(), version(&made, 3, kept));
    assert_eq!(rig.get(&assigned[1].id).await.unwrap(), assigned[1]);
    assert_eq!(rig.admitted(&made).await, NOBODY);

    // The assignment is not remembered for those who join later.
    rig.propose(&[filling("3", &[&later], &version(&made, 3, marked("new")))]).await;
    assert_eq!(rig.connection(&later).await, None);
    assert_eq!(rig.admitted(&made).await, [later.id]);
}

async fn a_match_for_another_generation_or_an_unknown_backfill_is_dropped(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a, b] = rig.tickets().await;
    let made = rig.create_backfill(marked("old")).await;
    let deleted = rig.create_backfill(marked("old")).await;
    rig.delete_backfill(&deleted.id).await.unwrap();
    let proposals = [
        filling("zero", &[&a], &version(&made, 0, marked("new"))),
        filling("negative", &[&a], &version(&made, -1, marked("new"))),
        filling("ahead", &[&a], &version(&made, 2, marked("new"))),
        filling("deleted", &[&a], &deleted),
        filling("current", &[&b], &made),
        filling("overtaken", &[&a], &made),
    ];
    assert_eq!(match_ids(&rig.propose(&proposals).await), ["current"]);
    assert_eq!(rig.active().await, [a.id]);
    assert_eq!(rig.backfills().await, [version(&made, 2, marked("old"))]);
}

async fn an_update_or_a_delete_releases_the_waiting_tickets(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a] = rig.tickets().await;
    let made = rig.create_backfill(Default::default()).await;
    assert_eq!(rig.propose(&[filling("1", &[&a], &made)]).await.len(), 1);
    let updated = rig.update_backfill(&made).await.unwrap();
    assert_eq!(rig.active().await, ids(&[&a]));
    assert_eq!(rig.admitted(&made).await, NOBODY);

    assert_eq!(rig.propose(&[filling("1", &[&a], &updated)]).await.len(), 1);
    rig.delete_backfill(&made.id).await.unwrap();
    assert_eq!(rig.active().await, [a.id]);
}

async fn a_ticket_that_has_moved_on_is_no_longer_the_backfills(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [elsewhere, pending, rejoined] = rig.tickets().await;
    let all = [&elsewhere, &pending, &rejoined];
    let mut left = Vec::new();
    for _ in 0..2 {
        let made = rig.propose(&[filling("1", &all, &Default::default())]).await.remove(0);
        left.extend(made.backfill);
        rig.release(ids(&all)).await;
    }
    rig.assign(&[&elsewhere.id], "elsewhere").await;
    rig.claim(&[&pending]).await;
    assert_eq!(rig.propose(&[filling("1", &[&rejoined], &left[0])]).await.len(), 1);

    rig.delete_backfill(&left[1].id).await.unwrap();
    assert_eq!(rig.active().await, NOBODY);
    assert_eq!(rig.admitted(&left[0]).await, [rejoined.id]);
    assert_eq!(rig.connection(&elsewhere).await.unwrap(), "elsewhere");
    assert_eq!(rig.connection(&pending).await, None);
}

async fn an_expired_backfill_is_unknown_without_a_cycle_and_fails_no_call(backing: Backing) {
    let rig = Rig::start(backing, &[SHORT_LIVED]).await;
    let [a] = rig.tickets().await;
    let (asked, proposed) =
        (rig.create_backfill(marked("a")).await, rig.create_backfill(marked("b")).await);
    rig.propose(&[filling("waits", &[&a], &asked)]).await;
    tokio::time::sleep(LIFETIME).await;
    assert_unknown(&rig, &asked).await;
    assert_eq!(rig.active().await, ids(&[&a]));

    // A match is not delivered after its claim has lapsed, which a busy machine can bring about.
    let proposals = [filling("expired", &[&a], &proposed), proposal("plain", &[])];
    let delivered = async || Some(rig.propose(&proposals).await).filter(|made| !made.is_empty());
    assert_eq!(match_ids(&eventually("a match", delivered).await), ["plain"]);
    assert_eq!(rig.active().await, [a.id]);
}

async fn only_an_acknowledgement_extends_a_backfills_life(backing: Backing) {
    let rig = Rig::start(backing, &[SHORT_LIVED]).await;
    let began = Instant::now();
    let (kept, updated) =
        (rig.create_backfill(marked("a")).await, rig.create_backfill(marked("b")).await);
    let mut renewed = began;
    let ended = eventually("the updated backfill to expire", async || {
        let now = Instant::now();
        if rig.acknowledge(&kept.id, "server").await.is_ok() {
            renewed = now;
        }
        rig.update_backfill(&updated).await.err()
    });
    assert_eq!(ended.await.code(), Code::NotFound);
    assert!(began.elapsed() >= LIFETIME);
    assert!(rig.get_backfill(&kept.id).await.is_ok() || renewed.elapsed() >= LIFETIME);
}
