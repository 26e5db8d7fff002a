//! Records that cannot be read.

use super::*;
use crate::commit::{Commit, Exchange};

on_every_store!(
    a_damaged_ticket_fails_only_its_own_calls,
    a_damaged_match_gives_its_tickets_back,
    an_ending_of_a_later_version_is_not_taken_for_a_known_one,
);

pub(super) async fn overwrite(
    rig: &Rig,
    table: Table,
    id: &str,
    edit: impl FnOnce(Bytes) -> Vec<u8>,
) {
    let (key, stored) = rig.store.tables().read(vec![table.key(id)]).await.unwrap().1.remove(0);
    let writes = vec![(key, Some(edit(stored.unwrap()).into()))];
    let commits = vec![Commit { writes, ..Commit::default() }];
    rig.store.tables().exchange(Exchange { commits, ..Exchange::default() }).await.unwrap();
}

async fn a_damaged_ticket_fails_only_its_own_calls(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["bad", "mate", "a", "b"]).await;
    rig.claim_match("m", &["bad", "mate"]).await;
    overwrite(&rig, Table::Tickets, "bad", |stored| stored[..20].into()).await;

    let refusal = rig.store.ticket("bad".into()).await.unwrap_err().to_string();
    assert!(refusal.contains("\"bad\"") && refusal.contains("damaged"), "{refusal}");
    assert_eq!(rig.states(["bad", "a"]).await, [None, SEARCHING]);
    assert_eq!(rig.assign_match(lease("m"), "server").await, ended(Setback::TicketLeft));
    assert_eq!(rig.store.searching_tickets().await.unwrap().len(), 3);
    let claims = vec![new_match("n", &["bad", "mate"]), new_match("o", &["a", "b"])];
    assert_eq!(rig.store.claim_matches(claims).await, Ok(vec![false, true]));
    assert_eq!(rig.offer(NewTicket { id: "again".into(), ..ticket("bad") }).await, None);
    assert!(rig.store.health().unreadable > 0);

    rig.store.delete_ticket("bad".into()).await.unwrap();
    assert_eq!(rig.store.ticket("bad".into()).await, Ok(None));
    let body = rig.store.tables().read(vec![Table::TicketBodies.key("bad")]).await.unwrap().1;
    assert_eq!(body[0].1, None);
}

async fn a_damaged_match_gives_its_tickets_back(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b"]).await;
    rig.claim_match("m", &["a", "b"]).await;
    overwrite(&rig, Table::Matches, "m", |_| "rubbish".into()).await;

    rig.advance(LEASE);
    sweep(&rig.store).await;
    assert_eq!(rig.store.searching_tickets().await.unwrap().len(), 2);
    assert_eq!(rig.store.tables().deadlines(Time::default(), 9).await.unwrap().1, []);
    assert!(matches!(rig.store.assigned_match("m".into()).await, Err(Error::Failed(_))));
}

async fn an_ending_of_a_later_version_is_not_taken_for_a_known_one(backing: Backing) {
    use crate::format::{Pack, Ticket};

    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    rig.store.give_up_tickets(vec![("a".into(), 1, "why".into())]).await.unwrap();
    overwrite(&rig, Table::Tickets, "a", |stored| {
        let ticket = Ticket::unpack(&mut &*stored).unwrap();
        Ticket { ending: Some("banned".into()), ..ticket }.packed().into()
    })
    .await;
    assert_eq!(rig.get("a").await.ending, Some(Ending::Other));
}
