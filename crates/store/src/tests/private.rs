use super::*;

on_every_store!(
    a_private_match_is_offered_until_it_is_assigned,
    a_private_match_is_made_whole_or_not_at_all_and_once_for_a_key,
    a_private_match_ends_for_all_when_one_leaves_or_no_server_comes,
    a_party_changes_and_each_player_keeps_one_ticket,
);

pub(super) fn private(id: &str, tickets: &[&str]) -> NewPrivateMatch {
    NewPrivateMatch {
        id: id.into(),
        queue: "duel".into(),
        body: body(id),
        tickets: tickets.iter().map(|id| ticket(id)).collect(),
        ..NewPrivateMatch::default()
    }
}

fn booked(id: &str) -> Booked {
    Booked::Match { id: id.into(), body: body(id) }
}

async fn offered(rig: &Rig) -> Vec<Id> {
    rig.store.offers("duel".into()).await.unwrap().into_iter().map(|offer| offer.id).collect()
}

async fn take(rig: &Rig, token: &str) -> Option<Lease> {
    let lease = Lease { match_id: "m".into(), token: token.into() };
    let taken = rig.store.take_offers(vec![lease.clone()], LEASE).await.unwrap().remove(0)?;
    assert_eq!(taken.body, body("m"));
    Some(lease)
}

async fn a_private_match_is_offered_until_it_is_assigned(backing: Backing) {
    let rig = Rig::new(backing);
    assert_eq!(rig.store.book_match(private("m", &["a", "b"])).await, Ok(booked("m")));
    assert_eq!(offered(&rig).await, ids(&["m"]));
    let first = take(&rig, "first").await.unwrap();
    assert_eq!((take(&rig, "rival").await, offered(&rig).await), (None, vec![]));

    let again = ended(Setback::OfferedAgain);
    assert_eq!(rig.store.release_matches(vec![first.clone()]).await.unwrap(), [again]);
    assert_eq!(offered(&rig).await, []);
    rig.advance(seconds(1));
    assert_eq!(offered(&rig).await, ids(&["m"]));
    let crashed = take(&rig, "crashed").await.unwrap();
    rig.advance(LEASE);
    assert_eq!(rig.states(["a", "b"]).await, [PROPOSED; 2]);
    assert!(!rig.claim_match("public", &["a"]).await);

    let last = take(&rig, "last").await.unwrap();
    assert_eq!(rig.assign_match(crashed, "stale").await, again);
    assert_eq!(rig.assign_match(last, "server").await, LeaseState::Assigned);
    assert_eq!(rig.assign_match(first, "stale").await, again);
    let found = rig.store.player("player b".into()).await.unwrap().latest_match.unwrap();
    assert_eq!((found.id.as_str(), &*found.assignment), ("m", &b"server"[..]));
    rig.assert_drains().await;
}

async fn a_private_match_is_made_whole_or_not_at_all_and_once_for_a_key(backing: Backing) {
    let rig = Rig::new(backing);
    let book = async |id, tickets| {
        let new = NewPrivateMatch { idempotency_key: Some("key".into()), ..private(id, tickets) };
        rig.store.book_match(new).await
    };
    rig.create(&["b"]).await;
    let busy = Created::PlayerBusy { player: "player b".into(), ticket: "b".into() };
    assert_eq!(book("m", &["a", "b"]).await, Ok(Booked::Refused(busy)));
    rig.store.set_capacity(Some(Capacity { tickets: 3, bytes: 1 << 20 }));
    let too_many = Error::OverQuota(Excess::Tickets { limit: 3 });
    assert_eq!(book("m", &["a", "c", "d"]).await, Err(too_many));
    assert_eq!(rig.states(["a", "c"]).await, [None; 2]);

    assert_eq!(book("m", &["a", "c"]).await, Ok(booked("m")));
    assert_eq!(book("repeat", &["a", "c"]).await, Ok(booked("m")));
    rig.store.cancel_ticket("c".into()).await.unwrap();
    assert_eq!(book("late", &["a", "c"]).await, Ok(Booked::CalledOff));
}

async fn a_private_match_ends_for_all_when_one_leaves_or_no_server_comes(backing: Backing) {
    let rig = Rig::new(backing);
    rig.store.book_match(private("m", &["a", "b"])).await.unwrap();
    rig.store.book_match(private("unserved", &["c"])).await.unwrap();
    let lease = take(&rig, "token").await.unwrap();
    rig.store.cancel_ticket("a".into()).await.unwrap();
    assert_eq!(rig.assign_match(lease, "server").await, ended(Setback::TicketLeft));
    assert_eq!(rig.states(["a", "b", "c"]).await, [CANCELLED, CANCELLED, PROPOSED]);
    assert!(rig.get("b").await.reason.unwrap().contains("another player left"));

    rig.advance(seconds(1_800));
    assert_eq!(rig.states(["c"]).await, [EXPIRED]);
    assert!(rig.get("c").await.reason.unwrap().contains("no game server"));
    rig.assert_drains().await;
}

async fn a_party_changes_and_each_player_keeps_one_ticket(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b"]).await;
    let regroup = async |version, players: [&str; 2]| {
        let players = players.map(Into::into).into();
        rig.store.regroup("a".into(), version, body("new"), players).await.unwrap()
    };
    let ticket_of = async |player: &str| {
        rig.store.player(player.into()).await.unwrap().ticket.map(|ticket| ticket.id)
    };
    let busy = Created::PlayerBusy { player: "player b".into(), ticket: "b".into() };
    assert_eq!(regroup(1, ["player a", "player b"]).await, Some(Err(busy)));
    rig.advance(seconds(5));
    regroup(1, ["player a", "cat"]).await.unwrap().unwrap();
    assert_eq!(regroup(1, ["player a", "dan"]).await, None);
    let changed = regroup(2, ["cat", "dan"]).await.unwrap().unwrap();
    assert_eq!((changed.waited, changed.revision), (seconds(5), 3));
    assert_eq!((ticket_of("player a").await, ticket_of("dan").await), (None, Some("a".into())));

    rig.claim_match("m", &["a", "b"]).await;
    assert_eq!(regroup(3, ["cat", "eve"]).await, None);
    rig.assign_match(lease("m"), "server").await;
    assert!(rig.store.player("cat".into()).await.unwrap().latest_match.is_some());
    rig.assert_drains().await;
}
