use super::{checks::checked, log::started_feed, *};

on_every_store!(
    a_ticket_lasts_while_its_heartbeats_come,
    a_vanished_ticket_leaves_its_claim,
    a_ready_check_takes_over_from_heartbeats,
    fresh_pings_void_nothing_and_overwrite_nothing,
);

const TIMEOUT: Duration = Duration::from_secs(6);

async fn rig_with(backing: Backing, beating: &[&str]) -> Rig {
    let rig = Rig::new(backing);
    let new = |id: &&str| NewTicket { heartbeat_timeout: Some(TIMEOUT), ..ticket(id) };
    rig.store.create_tickets(beating.iter().map(new).collect()).await.unwrap();
    rig
}

async fn beat(rig: &Rig, id: &str, refresh: Option<(u64, &'static str)>) -> Beat {
    let refresh = refresh.map(|(version, body)| (version, body.into()));
    rig.store.heartbeat(id.into(), refresh).await.unwrap().unwrap().0
}

async fn a_ticket_lasts_while_its_heartbeats_come(backing: Backing) {
    let rig = rig_with(backing, &["a"]).await;
    let mut feed = started_feed(&rig.store).await;
    for _ in 0..3 {
        rig.advance(TIMEOUT - MICROSECOND);
        assert_eq!(beat(&rig, "a", None).await, Beat::Heard);
    }
    rig.advance(TIMEOUT);
    assert_eq!(beat(&rig, "a", Some((1, "late"))).await, Beat::Finished);
    assert_eq!(story(&mut feed).await, ["a vanished"]);
    let gone = rig.get("a").await;
    assert_eq!((gone.state, gone.ending), (State::Expired, Some(Ending::Vanished)));
    assert!(gone.reason.unwrap().contains("heartbeat") && gone.body == body("a"));
    assert_eq!(rig.store.heartbeat("unknown".into(), None).await.unwrap(), None);
    rig.assert_drains().await;
}

async fn a_vanished_ticket_leaves_its_claim(backing: Backing) {
    let rig = rig_with(backing, &["a", "b", "c", "d"]).await;
    rig.claim_new(NewMatch { duration: seconds(60), ..new_match("m", &["a", "b"]) }).await;
    rig.claim("x", &["c", "d"]).await;
    rig.advance(seconds(1));
    beat(&rig, "b", None).await;
    beat(&rig, "d", None).await;
    rig.advance(TIMEOUT - seconds(1));
    assert_eq!(rig.states(["a", "b", "c", "d"]).await, [EXPIRED, SEARCHING, EXPIRED, PROPOSED]);
    assert_eq!(rig.renew("m", LEASE).await, ended(Setback::TicketLeft));
    assert_eq!(rig.cooldown("player a").await, None);
}

async fn a_ready_check_takes_over_from_heartbeats(backing: Backing) {
    let rig = rig_with(backing, &["gone", "slow", "absent"]).await;
    rig.claim_new(checked("m", &["gone", "slow", "absent"])).await;
    rig.confirm("m", seconds(60)).await;
    rig.accept("gone", None).await;
    rig.advance(seconds(9));
    assert_eq!(rig.states(["gone", "slow", "absent"]).await, [CONFIRMING; 3]);
    rig.accept("slow", None).await;

    let mut feed = started_feed(&rig.store).await;
    rig.advance(seconds(1));
    sweep(&rig.store).await;
    assert_eq!(story(&mut feed).await, ["absent no_show", "gone vanished", "slow other_no_show"]);
}

async fn fresh_pings_void_nothing_and_overwrite_nothing(backing: Backing) {
    let rig = rig_with(backing, &["a"]).await;
    let mut feed = started_feed(&rig.store).await;
    let edit = async |version| rig.store.edit_ticket("a".into(), version, "edit".into()).await;
    assert_eq!(beat(&rig, "a", Some((1, "pings"))).await, Beat::Heard);
    assert_eq!(edit(1).await.unwrap(), None);
    let edited = edit(2).await.unwrap().unwrap();
    assert_eq!(beat(&rig, "a", Some((2, "before the edit"))).await, Beat::Stale);
    assert_eq!(rig.get("a").await.body, "edit");

    assert_eq!(beat(&rig, "a", Some((3, "more pings"))).await, Beat::Heard);
    let tickets = vec![TicketVersion { id: "a".into(), revision: Some(edited.revision) }];
    assert!(rig.claim_new(NewMatch { tickets, ..new_match("m", &[]) }).await);
    assert_eq!(beat(&rig, "a", Some((4, "last pings"))).await, Beat::Heard);
    assert_eq!(rig.renew("m", LEASE).await, LeaseState::Held);
    assert_eq!(rig.get("a").await.body, "last pings");
    assert_eq!(story(&mut feed).await, ["a refreshed", "a edited", "a refreshed", "a claimed"]);
}
