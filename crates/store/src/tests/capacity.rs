use matchwright_model::{BackfillBody, PrivateEntry};

use super::*;
use crate::machine::RECORD_BYTES;

on_every_store!(
    a_ticket_has_its_place_until_it_finishes,
    callers_together_cannot_pass_the_capacity,
    bytes_follow_a_ticket_and_its_match,
    a_full_store_takes_nothing_new_but_finishes_what_it_has,
    copies_of_an_assignment_stop_at_twice_the_capacity,
);

fn data(length: u64) -> Bytes {
    vec![0xff; length as usize].into()
}

fn sized(id: &str, length: u64) -> NewTicket {
    NewTicket { body: data(length), ..ticket(id) }
}

fn backfill(length: u64) -> BackfillBody {
    BackfillBody { fields: data(length), persistent: Bytes::new() }
}

fn full<T>(limit: u64) -> Result<T, Error> {
    Err(Error::OverQuota(Excess::Bytes { limit }))
}

impl Rig {
    pub(super) fn allow(&self, tickets: u64, bytes: u64) {
        self.store.set_capacity(Some(Capacity { tickets, bytes }));
    }

    /// The stored bytes, less what so many records count for by themselves.
    async fn data_bytes(&self, records: u64) -> u64 {
        self.store.stored().await.unwrap().bytes - records * RECORD_BYTES
    }

    pub(super) async fn offer(&self, new: NewTicket) -> Option<Excess> {
        match self.store.create_ticket(new).await.unwrap() {
            Created::New { .. } => None,
            Created::OverQuota(excess) => Some(excess),
            other => panic!("{other:?}"),
        }
    }
}

async fn a_ticket_has_its_place_until_it_finishes(backing: Backing) {
    let (rig, refused) = (Rig::new(backing), Some(Excess::Tickets { limit: 2 }));
    rig.allow(2, 1 << 20);
    let keyed = |id| NewTicket { idempotency_key: Some("key".into()), ..ticket(id) };
    assert_eq!([rig.offer(keyed("a")).await, rig.offer(ticket("b")).await], [None, None]);
    assert_eq!(rig.offer(ticket("c")).await, refused);
    assert_eq!(rig.states(["c"]).await, [None]);
    let repeated = rig.store.create_ticket(keyed("a")).await.unwrap();
    assert_eq!(repeated, Created::Repeated(rig.get("a").await));

    assert!(rig.claim_match("m", &["a"]).await);
    assert_eq!(rig.offer(ticket("c")).await, refused);
    assert_eq!(rig.assign_match(lease("m"), "server").await, LeaseState::Assigned);
    assert_eq!([rig.offer(ticket("c")).await, rig.offer(ticket("d")).await], [None, refused]);
    rig.store.cancel_ticket("b".into()).await.unwrap();
    assert_eq!([rig.offer(ticket("d")).await, rig.offer(ticket("e")).await], [None, refused]);
    rig.store.set_capacity(None);
    assert_eq!(rig.offer(ticket("e")).await, None);
}

async fn callers_together_cannot_pass_the_capacity(backing: Backing) {
    let rig = Rig::new(backing);
    rig.allow(25, 1 << 20);
    let mut callers = tokio::task::JoinSet::new();
    for caller in 0..10 {
        let store = rig.store.clone();
        let tickets = (0..10).map(|place| ticket(&format!("{caller}-{place}"))).collect();
        callers.spawn(async move { store.create_tickets(tickets).await.unwrap() });
    }
    let answers = callers.join_all().await.concat();
    assert_eq!(answers.iter().filter(|it| matches!(it, Created::New { .. })).count(), 25);
    assert_eq!(rig.store.stored().await.unwrap().tickets, 25);
}

async fn bytes_follow_a_ticket_and_its_match(backing: Backing) {
    let rig = Rig::new(backing);
    let store = &rig.store;
    store.create_tickets(vec![sized("a", 100), sized("b", 200)]).await.unwrap();
    assert_eq!(rig.data_bytes(2).await, 300);
    store.edit_ticket("a".into(), 1, data(10)).await.unwrap().unwrap();
    assert_eq!(rig.data_bytes(2).await, 210);

    let proposed = |id| NewMatch { body: data(50), traits: data(5), ..new_match(id, &["a", "b"]) };
    assert!(rig.claim_new(proposed("lost")).await);
    // A claimed ticket's heartbeat is the one change of size that is not logged.
    store.heartbeat("b".into(), Some((1, data(20)))).await.unwrap().unwrap();
    assert_eq!(rig.data_bytes(3).await, 30 + 55);
    store.release_matches(vec![lease("lost")]).await.unwrap();
    assert_eq!(rig.data_bytes(3).await, 30);

    assert!(rig.claim_new(proposed("m")).await);
    let private = PrivateEntry { ticket: "a".into(), player: "player a".into(), data: data(7) };
    let (assignment, private) = (data(1_000), vec![private]);
    let given = MatchAssignment { lease: lease("m"), assignment, private, ..Default::default() };
    store.assign_matches(vec![given]).await.unwrap();
    assert_eq!(rig.data_bytes(4).await, 30 + 55 + 7 + 3 * 1_000);
    rig.advance(seconds(600));
    sweep(&rig.store).await;
    assert_eq!(rig.data_bytes(1).await, 55 + 7 + 1_000);
    rig.assert_drains().await;
}

async fn a_full_store_takes_nothing_new_but_finishes_what_it_has(backing: Backing) {
    let (rig, limit) = (Rig::new(backing), 2 * RECORD_BYTES + 2_000);
    rig.allow(100, limit);
    assert_eq!(rig.offer(sized("a", 1_000)).await, None);
    assert_eq!(rig.offer(sized("b", 1_001)).await, Some(Excess::Bytes { limit }));
    assert_eq!(rig.offer(sized("b", 1_000)).await, None);
    assert_eq!(rig.store.create_backfill("f".into(), backfill(0)).await, full(limit));
    assert_eq!(rig.store.edit_ticket("a".into(), 1, data(1_001)).await, full(limit));
    assert_eq!(rig.get("a").await.version, 1);

    rig.store.heartbeat("a".into(), Some((1, data(1_001)))).await.unwrap().unwrap();
    assert!(rig.claim_match("m", &["a", "b"]).await);
    assert!(!rig.claim_match("too late", &["a"]).await);
    assert_eq!(rig.assign_match(lease("m"), "server").await, LeaseState::Assigned);

    // However far over it is, a step that adds nothing is taken.
    rig.allow(0, 1);
    assert_eq!(rig.store.heartbeat("a".into(), None).await.unwrap().unwrap().0, Beat::Finished);
    rig.store.delete_ticket("a".into()).await.unwrap();
    rig.assert_drains().await;
}

async fn copies_of_an_assignment_stop_at_twice_the_capacity(backing: Backing) {
    let (rig, limit) = (Rig::new(backing), 10_000);
    rig.allow(100, limit);
    rig.create(&["a", "b", "c", "d", "e", "f", "g", "h", "i"]).await;
    // Two copies would fit, and three do not.
    let assignment = data(6_000);

    let group = AssignmentGroup { tickets: ids(&["a", "b", "c"]), assignment: assignment.clone() };
    assert_eq!(rig.store.assign_tickets(vec![group]).await, full(limit));

    let (id, body) = ("backfill".into(), backfill(0));
    let opened = BackfillClaim { id, generation: None, body, edits: Vec::new() };
    assert!(rig.claim_with("holder", &["d", "e", "f"], Some(opened)).await);
    let acknowledged = rig.store.acknowledge_backfill("backfill".into(), assignment.clone());
    assert_eq!(acknowledged.await, full(limit));

    // The match keeps a copy too.
    assert!(rig.claim_match("m", &["g", "h"]).await);
    let given = MatchAssignment { lease: lease("m"), assignment, ..Default::default() };
    assert_eq!(rig.store.assign_matches(vec![given]).await, full(limit));
    assert_eq!(rig.states(["a", "d", "g"]).await, [SEARCHING, PROPOSED, PROPOSED]);

    let huge = NewMatch { body: data(2 * limit), ..new_match("huge", &["a"]) };
    assert_eq!(rig.store.claim_matches(vec![huge.clone()]).await, full(limit));
    let both = vec![huge, new_match("small", &["i"])];
    assert_eq!(rig.store.claim_matches(both).await, Ok(vec![false, true]));
}
