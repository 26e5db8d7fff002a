use super::{checks::checked, *};

on_every_store!(
    heartbeats_count_afresh_from_the_end_of_an_outage,
    nobody_vanishes_while_no_frontend_attends,
    a_quiet_store_expires_the_absent_on_time,
    a_ready_check_starts_over_after_an_outage,
    a_lease_outlasts_an_outage_by_a_moment,
    a_lapsed_lease_returns_those_who_could_not_be_heard,
    a_backfill_outlasts_an_outage,
    short_stalls_give_the_absent_little_longer,
);

const TIMEOUT: Duration = Duration::from_secs(9);

async fn attended(backing: Backing, beating: &[&str]) -> Rig {
    let rig = Rig::new(backing);
    rig.store.attend().await.unwrap();
    let new = |id: &&str| NewTicket { heartbeat_timeout: Some(TIMEOUT), ..ticket(id) };
    rig.store.create_tickets(beating.iter().map(new).collect()).await.unwrap();
    rig
}

/// Lets time pass with a frontend there.
async fn attend_for(rig: &Rig, mut span: Duration) {
    rig.store.attend().await.unwrap();
    while !span.is_zero() {
        let step = span.min(seconds(1));
        rig.advance(step);
        rig.store.attend().await.unwrap();
        span -= step;
    }
}

async fn heartbeats_count_afresh_from_the_end_of_an_outage(backing: Backing) {
    // One that ends before the deadline has still cost heartbeats.
    for outage in [seconds(7), seconds(10), seconds(7_200)] {
        let rig = attended(backing, &["there", "gone"]).await;
        rig.advance(outage);
        attend_for(&rig, TIMEOUT - MICROSECOND).await;
        assert_eq!(rig.states(["there", "gone"]).await, [SEARCHING; 2]);
        rig.store.heartbeat("there".into(), None).await.unwrap();
        rig.advance(MICROSECOND);
        assert_eq!(rig.states(["there", "gone"]).await, [SEARCHING, EXPIRED]);
    }
}

async fn nobody_vanishes_while_no_frontend_attends(backing: Backing) {
    let rig = attended(backing, &["a"]).await;
    for _ in 0..5 {
        rig.advance(TIMEOUT);
        sweep(&rig.store).await;
    }
    assert_eq!(rig.states(["a"]).await, [SEARCHING]);
    rig.assert_drains().await;
}

async fn a_quiet_store_expires_the_absent_on_time(backing: Backing) {
    let rig = attended(backing, &[]).await;
    rig.advance(seconds(30));
    attend_for(&rig, seconds(1)).await;
    let new = NewTicket { heartbeat_timeout: Some(TIMEOUT), ..ticket("a") };
    rig.store.create_ticket(new).await.unwrap();
    attend_for(&rig, TIMEOUT - MICROSECOND).await;
    assert_eq!(rig.states(["a"]).await, [SEARCHING]);
    rig.advance(MICROSECOND);
    assert_eq!(rig.states(["a"]).await, [EXPIRED]);
}

async fn short_stalls_give_the_absent_little_longer(backing: Backing) {
    let (rig, stall) = (attended(backing, &["a"]).await, Duration::from_millis(1_100));
    attend_for(&rig, seconds(7)).await;
    rig.advance(stall);
    attend_for(&rig, 3 * stall - MICROSECOND).await;
    assert_eq!(rig.states(["a"]).await, [SEARCHING]);
    rig.advance(MICROSECOND);
    assert_eq!(rig.states(["a"]).await, [EXPIRED]);
}

async fn a_ready_check_starts_over_after_an_outage(backing: Backing) {
    let (rig, all) = (attended(backing, &[]).await, ["early", "late", "absent"]);
    rig.create(&all).await;
    rig.claim_new(NewMatch { ready_check: Some(seconds(10)), ..checked("m", &all) }).await;
    rig.confirm("m", seconds(60)).await;
    rig.accept("early", None).await;
    rig.advance(seconds(12));
    assert_eq!(rig.renew("m", seconds(60)).await, LeaseState::Confirming);

    rig.advance(seconds(3));
    attend_for(&rig, seconds(10) - MICROSECOND).await;
    assert_eq!(rig.accept("late", None).await, Answer::Taken);
    rig.advance(MICROSECOND);
    assert_eq!(rig.states(all).await, [SEARCHING, SEARCHING, EXPIRED]);
    assert_eq!(rig.cooldown("player late").await, None);
    assert!(rig.cooldown("player absent").await.is_some());
}

async fn a_lease_outlasts_an_outage_by_a_moment(backing: Backing) {
    let rig = attended(backing, &[]).await;
    rig.create(&["a", "b"]).await;
    rig.claim_match("kept", &["a"]).await;
    rig.claim_match("orphan", &["b"]).await;
    rig.advance(LEASE + seconds(10));
    sweep(&rig.store).await;
    attend_for(&rig, Duration::from_millis(1_500) - MICROSECOND).await;
    assert_eq!(rig.renew("kept", LEASE).await, LeaseState::Held);
    rig.advance(MICROSECOND);
    assert_eq!(rig.states(["a", "b"]).await, [PROPOSED, SEARCHING]);
}

async fn a_lapsed_lease_returns_those_who_could_not_be_heard(backing: Backing) {
    let rig = attended(backing, &["a", "b"]).await;
    rig.claim_new(NewMatch { ready_check: Some(seconds(2)), ..checked("m", &["a", "b"]) }).await;
    rig.confirm("m", LEASE).await;
    rig.advance(seconds(20));
    attend_for(&rig, Duration::from_millis(1_500)).await;
    assert_eq!(rig.states(["a", "b"]).await, [SEARCHING; 2]);
    assert_eq!(rig.renew("m", LEASE).await, ended(Setback::Lapsed));
    assert_eq!(rig.cooldown("player a").await, None);
}

async fn a_backfill_outlasts_an_outage(backing: Backing) {
    let rig =
        Rig::with(backing, Settings { pending_release_timeout: seconds(5), ..Settings::default() });
    rig.store.attend().await.unwrap();
    rig.store.create_backfill("b".into(), Default::default()).await.unwrap();
    rig.advance(seconds(60));
    attend_for(&rig, seconds(4) - MICROSECOND).await;
    assert!(rig.store.backfill("b".into()).await.unwrap().is_some());
    rig.advance(MICROSECOND);
    assert_eq!(rig.store.backfill("b".into()).await.unwrap(), None);
}

#[tokio::test]
async fn heartbeats_that_the_store_cannot_take_are_an_outage() {
    let rig = attended(Backing::Memory, &["a"]).await;
    attend_for(&rig, seconds(5)).await;
    for _ in 0..6 {
        rig.advance(seconds(1));
        rig.store.heard::<()>(Err(Error::Unavailable("the disk is full".into()))).unwrap_err();
        rig.store.attend().await.unwrap();
    }
    attend_for(&rig, TIMEOUT - MICROSECOND).await;
    assert_eq!(rig.states(["a"]).await, [SEARCHING]);
    rig.advance(MICROSECOND);
    assert_eq!(rig.states(["a"]).await, [EXPIRED]);
}
