use super::*;

on_every_store!(
    a_ticket_is_read_back_exactly,
    a_player_has_one_unfinished_ticket,
    a_repeated_key_returns_the_first_ticket,
    an_edit_keeps_the_place_and_voids_older_reads,
    an_ended_ticket_is_readable_for_a_minute,
    a_lifetime_ends_only_searching_tickets,
    a_clock_set_back_reorders_nothing_and_stops_nothing,
    thousands_of_deadlines_fall_due_at_once,
);

async fn a_ticket_is_read_back_exactly(backing: Backing) {
    let rig = Rig::new(backing);
    let create_time = rig.clock.now();
    rig.create(&["a", "b"]).await;
    rig.advance(seconds(3));

    let expected = TicketRecord {
        id: "b".into(),
        state: State::Searching,
        sequence: create_time.micros() as u64 + 1,
        revision: 1,
        create_time,
        waited: seconds(3),
        body: body("b"),
        assignment: None,
        match_id: None,
        reason: None,
        version: 1,
        ending: None,
        ready_check: None,
    };
    assert_eq!(rig.get("b").await, expected);
    assert_eq!(rig.states(["", "c", "state"]).await, [None; 3]);
}

async fn a_player_has_one_unfinished_ticket(backing: Backing) {
    let rig = Rig::new(backing);
    let party = |id| NewTicket { players: vec!["new".into(), "player a".into()], ..ticket(id) };
    rig.create(&["a"]).await;

    let busy = Created::PlayerBusy { player: "player a".into(), ticket: "a".into() };
    assert_eq!(rig.store.create_ticket(party("b")).await.unwrap(), busy);
    assert!(rig.claim_match("m", &["a"]).await);
    assert_eq!(rig.store.create_ticket(party("b")).await.unwrap(), busy);
    assert_eq!(
        rig.store.player("new".into()).await.unwrap(),
        PlayerRecord { ticket: None, latest_match: None, cooldown: None }
    );

    rig.assign_match(lease("m"), "server").await;
    assert!(matches!(rig.store.create_ticket(party("b")).await.unwrap(), Created::New { .. }));
    rig.advance(seconds(600));
    let player = rig.store.player("player a".into()).await.unwrap();
    assert_eq!((&*player.ticket.unwrap().id, &*player.latest_match.unwrap().id), ("b", "m"));
}

async fn a_repeated_key_returns_the_first_ticket(backing: Backing) {
    let rig = Rig::new(backing);
    let create = async |id, is_native| {
        let new = NewTicket {
            idempotency_key: Some("key".into()),
            is_native,
            players: vec!["ann".into()],
            ..ticket(id)
        };
        match rig.store.create_ticket(new).await.unwrap() {
            Created::Repeated(first) => first.id,
            _ => id.into(),
        }
    };
    assert_eq!([create("a", false).await, create("b", false).await], *ids(&["a", "a"]));
    rig.store.delete_ticket("a".into()).await.unwrap();
    assert_eq!([create("c", true).await, create("d", false).await], *ids(&["a", "d"]));
    rig.advance(seconds(60));
    assert_eq!(
        &*create("e", true).await,
        "d",
        "the first ticket's end must not free the key's later use"
    );

    let stranger = NewTicket { idempotency_key: Some("key".into()), ..ticket("f") };
    assert!(matches!(rig.store.create_ticket(stranger).await.unwrap(), Created::New { .. }));
}

async fn an_edit_keeps_the_place_and_voids_older_reads(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    let before = rig.get("a").await;

    let edited = rig.store.edit_ticket("a".into(), 1, "new".into()).await.unwrap();
    assert_eq!(
        edited,
        Some(TicketRecord { revision: 2, version: 2, body: "new".into(), ..before })
    );
    assert_eq!(rig.store.edit_ticket("a".into(), 1, "lost".into()).await.unwrap(), None);
    assert_eq!(
        rig.store.give_up_tickets(vec![("a".into(), 1, "old".into())]).await.unwrap(),
        [false]
    );

    let at = |revision| Claim {
        tickets: vec![TicketVersion { id: "a".into(), revision }],
        ..Claim::default()
    };
    let claimed = rig.store.claim_tickets(vec![at(Some(1)), at(Some(2))]).await.unwrap();
    assert!(claimed[0].is_none() && claimed[1].is_some());
    assert_eq!(rig.store.edit_ticket("a".into(), 2, "late".into()).await.unwrap(), None);
}

async fn an_ended_ticket_is_readable_for_a_minute(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b"]).await;
    rig.advance(seconds(2));
    rig.store.cancel_ticket("a".into()).await.unwrap();
    assert_eq!(
        rig.store.give_up_tickets(vec![("b".into(), 1, "no rating".into())]).await.unwrap(),
        [true]
    );

    rig.advance(seconds(60) - MICROSECOND);
    rig.store.delete_ticket("b".into()).await.unwrap();
    assert_eq!(rig.states(["a", "b"]).await, [CANCELLED, EXPIRED]);
    let given_up = rig.get("b").await;
    assert_eq!((given_up.waited, given_up.reason.as_deref()), (seconds(2), Some("no rating")));
    rig.advance(MICROSECOND);
    assert_eq!(rig.states(["a", "b"]).await, [None, None]);
}

async fn a_lifetime_ends_only_searching_tickets(backing: Backing) {
    let rig =
        Rig::with(backing, Settings { native_lifetime: Some(seconds(2)), ..Settings::default() });
    rig.create(&["idle", "claimed"]).await;
    rig.store.create_ticket(NewTicket { is_native: false, ..ticket("open match") }).await.unwrap();
    assert!(rig.claim("x", &["claimed"]).await);

    rig.advance(seconds(2));
    assert_eq!(rig.states(["idle", "claimed", "open match"]).await, [EXPIRED, PROPOSED, SEARCHING]);
    rig.store.release_tickets(ids(&["claimed"]), None).await.unwrap();
    assert_eq!(
        rig.get("claimed").await.reason.unwrap(),
        "no match was found within the ticket's lifetime"
    );
}

async fn a_clock_set_back_reorders_nothing_and_stops_nothing(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    rig.claim_match("m", &["a"]).await;
    let before = rig.clock.now();
    *rig.clock.0.lock() = Time::from_micros(before.micros() - 3_600_000_000);
    assert_eq!(rig.store.now().await.unwrap(), before);

    rig.advance(seconds(2));
    assert_eq!(rig.states(["a"]).await, [SEARCHING], "the lease must still lapse");
    rig.advance(seconds(36_000));
    assert_eq!(rig.store.now().await.unwrap(), rig.clock.now());
}

async fn thousands_of_deadlines_fall_due_at_once(backing: Backing) {
    let rig = Rig::new(backing);
    let names: Vec<String> = (0..9_000).map(|number| number.to_string()).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    rig.create(&names).await;
    assert!(rig.claim("x", &names).await);

    rig.advance(seconds(60));
    rig.create(&["late"]).await;
    assert_eq!(rig.states(["8999"]).await, [SEARCHING]);
    let counts = rig.store.counts().await.unwrap();
    assert!(counts.proposed > 8_000, "a call waited for the backlog: {counts:?}");
    rig.store.delete_ticket("late".into()).await.unwrap();
    sweep(&rig.store).await;
    assert_eq!(
        rig.store.counts().await.unwrap(),
        Counts { searching: 9_000, proposed: 0, confirming: 0, assigned: 0 }
    );
    let found: std::collections::HashSet<_> =
        rig.store.searching_tickets().await.unwrap().into_iter().map(|ticket| ticket.id).collect();
    assert_eq!(found.len(), 9_000);

    assert!(rig.claim("x", &names).await);
    rig.store.release_all_tickets().await.unwrap();
    assert_eq!(rig.store.counts().await.unwrap().searching, 9_000);
}
