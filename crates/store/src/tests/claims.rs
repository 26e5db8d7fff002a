use matchwright_model::PrivateEntry;

use super::*;

on_every_store!(
    a_claim_takes_all_or_none,
    a_claim_lapses_and_the_wait_is_kept,
    a_release_by_holder_spares_a_later_claim,
    an_assignment_is_overwritten_and_then_expires,
    all_or_none_assigns_nobody_beside_a_missing_ticket,
    a_lease_fences_assign_and_release,
    a_lease_lasts_while_it_is_renewed,
    open_match_calls_respect_leases,
    an_assigned_match_outlives_its_tickets,
    an_ended_lease_says_why_for_a_minute,
    a_forgotten_player_cannot_be_looked_up,
);

async fn a_claim_takes_all_or_none(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b", "c"]).await;
    assert!(rig.claim("x", &["a", "b"]).await);
    for refused in [["c", "b"], ["c", "unknown"], ["c", "c"]] {
        assert!(
            !rig.claim("y", &refused).await && !rig.claim_match("m", &refused).await,
            "{refused:?}"
        );
    }
    assert_eq!(rig.states(["a", "b", "c"]).await, [PROPOSED, PROPOSED, SEARCHING]);
}

async fn a_claim_lapses_and_the_wait_is_kept(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    let before = rig.get("a").await;
    rig.claim("x", &["a"]).await;

    rig.advance(seconds(60) - MICROSECOND);
    assert_eq!(rig.states(["a"]).await, [PROPOSED]);
    rig.advance(MICROSECOND);
    assert_eq!(rig.get("a").await, TicketRecord { waited: seconds(60), ..before });
}

async fn a_release_by_holder_spares_a_later_claim(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b"]).await;
    rig.claim("early", &["a"]).await;
    rig.claim("late", &["b"]).await;
    rig.store.release_tickets(ids(&["a", "b", "unknown"]), Some("early".into())).await.unwrap();
    assert_eq!(rig.states(["a", "b"]).await, [SEARCHING, PROPOSED]);
}

async fn an_assignment_is_overwritten_and_then_expires(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    let gone = rig.store.assign_tickets(vec![group(&["x", "a", "y"], "")]).await.unwrap();
    assert_eq!((gone, rig.get("a").await.assignment), (ids(&["x", "y"]), Some(Bytes::new())));

    rig.advance(seconds(599));
    rig.store.assign_tickets(vec![group(&["a"], "second")]).await.unwrap();
    rig.advance(seconds(599));
    let cancelled = rig.store.cancel_ticket("a".into()).await.unwrap().unwrap();
    assert_eq!((cancelled.assignment, cancelled.waited), (Some("second".into()), Duration::ZERO));
    rig.advance(seconds(1));
    assert_eq!(rig.states(["a"]).await, [None]);
}

async fn all_or_none_assigns_nobody_beside_a_missing_ticket(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b", "c"]).await;
    rig.store.delete_ticket("a".into()).await.unwrap();
    let sets = vec![vec![group(&["b"], "1"), group(&["a"], "1")], vec![group(&["c"], "2")]];
    assert_eq!(rig.store.assign_all_or_none(sets).await.unwrap(), [ids(&["a"]), vec![]]);
    assert_eq!(rig.states(["a", "b", "c"]).await, [CANCELLED, SEARCHING, ASSIGNED]);
}

async fn a_lease_fences_assign_and_release(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b"]).await;
    rig.claim_match("m", &["a", "b"]).await;
    let forged = Lease { token: "guess".into(), ..lease("m") };
    assert_eq!(rig.assign_match(forged.clone(), "theirs").await, LeaseState::Ended(None));
    assert_eq!(rig.store.release_matches(vec![forged]).await.unwrap(), [LeaseState::Ended(None)]);
    assert_eq!(rig.store.assigned_match("m".into()).await.unwrap(), None);

    assert_eq!(rig.assign_match(lease("m"), "first").await, LeaseState::Assigned);
    assert_eq!(rig.assign_match(lease("m"), "repeat").await, LeaseState::Assigned);
    assert_eq!(rig.store.release_matches(vec![lease("m")]).await.unwrap(), [LeaseState::Assigned]);
    let ticket = rig.get("b").await;
    assert_eq!((ticket.assignment, ticket.match_id), (Some("first".into()), Some("m".into())));
}

async fn a_lease_lasts_while_it_is_renewed(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    rig.claim_match("m", &["a"]).await;
    for _ in 0..50 {
        rig.advance(LEASE - MICROSECOND);
        assert_eq!(
            rig.store.renew_matches(vec![lease("m")], LEASE).await.unwrap(),
            [LeaseState::Held]
        );
    }
    rig.advance(LEASE);
    assert!(rig.claim_match("next", &["a"]).await);
    assert_eq!(rig.assign_match(lease("m"), "late").await, ended(Setback::Lapsed));
    assert_eq!(rig.get("a").await.match_id, Some("next".into()));
}

async fn open_match_calls_respect_leases(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b", "c", "d", "plain"]).await;
    rig.claim_match("m", &["a", "b"]).await;
    rig.claim_match("n", &["c", "d"]).await;
    rig.claim("x", &["plain"]).await;
    rig.store.release_tickets(ids(&["a"]), None).await.unwrap();
    rig.store.release_all_tickets().await.unwrap();
    assert_eq!(rig.states(["a", "plain"]).await, [PROPOSED, SEARCHING]);

    rig.store.delete_ticket("a".into()).await.unwrap();
    rig.store.assign_tickets(vec![group(&["c"], "elsewhere")]).await.unwrap();
    assert_eq!(rig.states(["a", "b", "c", "d"]).await, [CANCELLED, SEARCHING, ASSIGNED, SEARCHING]);
    assert_eq!(
        rig.store.renew_matches(vec![lease("m"), lease("n")], LEASE).await.unwrap(),
        [ended(Setback::TicketLeft); 2]
    );
}

async fn an_assigned_match_outlives_its_tickets(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    rig.claim_match("m", &["a"]).await;
    rig.assign_match(lease("m"), "server").await;

    rig.advance(seconds(24 * 3600) - MICROSECOND);
    let kept = MatchRecord {
        id: "m".into(),
        body: "roster".into(),
        assignment: "server".into(),
        region: "eu".into(),
        revision: 1,
        ..MatchRecord::default()
    };
    assert_eq!(
        rig.store.player("player a".into()).await.unwrap(),
        PlayerRecord { ticket: None, latest_match: Some(kept), cooldown: None }
    );
    rig.advance(MICROSECOND);
    assert_eq!(rig.store.assigned_match("m".into()).await.unwrap(), None);
}

async fn an_ended_lease_says_why_for_a_minute(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    rig.claim_match("m", &["a"]).await;
    rig.store.release_matches(vec![lease("m")]).await.unwrap();
    rig.advance(seconds(60) - MICROSECOND);
    assert_eq!(rig.renew("m", LEASE).await, ended(Setback::Released));
    rig.advance(MICROSECOND);
    assert_eq!(rig.renew("m", LEASE).await, LeaseState::Ended(None));
}

async fn a_forgotten_player_cannot_be_looked_up(backing: Backing) {
    let rig = Rig::new(backing);
    let entry = |id: &str| PrivateEntry {
        ticket: id.into(),
        player: format!("player {id}").into(),
        data: body(id),
    };
    rig.create(&["a", "b", "c", "d", "e"]).await;
    rig.claim_match("m", &["a", "b", "c"]).await;
    let private = ["a", "b", "c"].map(entry).into();
    let given = MatchAssignment { lease: lease("m"), private, ..MatchAssignment::default() };
    rig.store.assign_matches(vec![given]).await.unwrap();
    rig.claim_match("n", &["d", "e"]).await;

    let erase = async |revision| {
        let erased =
            rig.store.erase_from_match("m".into(), revision, "new".into(), "player b".into());
        erased.await.unwrap()
    };
    assert_eq!([erase(2).await, erase(1).await, erase(1).await], [false, true, false]);
    assert_eq!(rig.store.player("player b".into()).await.unwrap().latest_match, None);
    for player in ["player a", "player d"] {
        rig.store.forget_player(player.into()).await.unwrap();
        let nothing = PlayerRecord { ticket: None, latest_match: None, cooldown: None };
        assert_eq!(rig.store.player(player.into()).await.unwrap(), nothing);
    }
    let kept = rig.store.assigned_match("m".into()).await.unwrap().unwrap();
    assert_eq!((kept.body, kept.private), ("new".into(), vec![entry("c")]));
    assert_eq!(rig.states(["d", "e"]).await, [CANCELLED, SEARCHING]);
}
