use super::*;

on_every_store!(
    a_feed_gives_every_change_in_order,
    a_reader_far_behind_is_told_and_an_idle_one_is_not,
    a_wait_ends_on_a_change,
    a_change_has_its_queue_and_only_a_small_public_assignment,
    a_long_log_comes_whole_in_pages,
    a_saved_cursor_resumes_only_its_own_log,
);

pub(super) async fn started_feed(store: &Store) -> Feed {
    let mut feed = store.feed();
    assert!(feed.next().await.unwrap().reset);
    feed
}

async fn a_feed_gives_every_change_in_order(backing: Backing) {
    let rig = Rig::new(backing);
    let mut feed = started_feed(&rig.store).await;
    let start = rig.clock.now();
    rig.create(&["a"]).await;
    rig.claim_match("m", &["a"]).await;
    rig.store.create_backfill("fill".into(), Default::default()).await.unwrap();
    for step in [LEASE, seconds(50)] {
        rig.advance(step);
        sweep(&rig.store).await;
    }

    let page = feed.next().await.unwrap();
    let ticket = |state, time, cause, match_id: Option<&str>| {
        let (id, match_id) = ("a".into(), match_id.map(Into::into));
        let (has_players, queue, assignment) = (true, None, None);
        Change::Ticket(TicketChange {
            id,
            state,
            time,
            cause,
            match_id,
            has_players,
            queue,
            assignment,
        })
    };
    let expected = [
        ticket(SEARCHING, start, Cause::Created, None),
        ticket(PROPOSED, start, Cause::Claimed, Some("m")),
        Change::Backfill("fill".into()),
        ticket(SEARCHING, start + LEASE, Cause::Returned(Setback::Lapsed), Some("m")),
        Change::Backfill("fill".into()),
    ];
    assert_eq!(page.changes, expected);
    assert_eq!((page.reset, page.caught_up, page.now), (false, true, rig.clock.now()));
    assert_eq!(feed.next().await.unwrap().changes, []);
}

async fn a_reader_far_behind_is_told_and_an_idle_one_is_not(backing: Backing) {
    let rig = Rig::new(backing);
    let mut behind = started_feed(&rig.store).await;
    rig.create(&["a"]).await;
    let mut idle = started_feed(&rig.store).await;
    rig.advance(seconds(3600));
    rig.create(&["b"]).await;
    sweep(&rig.store).await;

    assert!(behind.next().await.unwrap().reset);
    assert_eq!(story(&mut idle).await, ["b created"]);
}

async fn a_saved_cursor_resumes_only_its_own_log(backing: Backing) {
    let (rig, other) = (Rig::new(backing), Rig::new(backing));
    rig.create(&["a"]).await;
    let saved = started_feed(&rig.store).await.cursor().unwrap().to_string();
    rig.create(&["b"]).await;
    assert_eq!(story(&mut rig.store.feed_from(saved.parse().unwrap())).await, ["b created"]);

    for ticket in ["a", "b"] {
        assert!(other.store.feed_from(saved.parse().unwrap()).next().await.unwrap().reset);
        other.create(&[ticket]).await;
    }
    assert!(["", "1-2", "x-1-t"].iter().all(|text| text.parse::<Cursor>().is_err()));
}

async fn a_wait_ends_on_a_change(backing: Backing) {
    let rig = Rig::new(backing);
    let mut feed = started_feed(&rig.store).await;
    feed.wait(Duration::from_millis(1)).await.unwrap();

    let (waited, ()) = tokio::join!(
        tokio::time::timeout(seconds(60), feed.wait(seconds(3600))),
        rig.create(&["a"])
    );
    assert_eq!(waited, Ok(Ok(())));
    assert_eq!(feed.next().await.unwrap().changes.len(), 1);
}

async fn a_change_has_its_queue_and_only_a_small_public_assignment(backing: Backing) {
    let rig = Rig::new(backing);
    let queued = |id| NewTicket { queue: Some("duel".into()), ..ticket(id) };
    rig.store.create_tickets(["small", "large", "private"].map(queued).into()).await.unwrap();
    rig.claim_match("m", &["private"]).await;
    let mut feed = started_feed(&rig.store).await;

    let group = |id: &str, length| AssignmentGroup {
        tickets: vec![id.into()],
        assignment: vec![7; length].into(),
    };
    rig.store.assign_tickets(vec![group("small", 256), group("large", 257)]).await.unwrap();
    let token = matchwright_model::PrivateEntry {
        ticket: "private".into(),
        player: "ann".into(),
        data: "token".into(),
    };
    let given = MatchAssignment {
        lease: lease("m"),
        assignment: "server".into(),
        private: vec![token],
        ..Default::default()
    };
    rig.store.assign_matches(vec![given]).await.unwrap();

    let logged = feed.next().await.unwrap().changes.into_iter().map(|change| {
        let Change::Ticket(change) = change else { panic!("{change:?}") };
        assert_eq!((change.state, change.queue), (Some(State::Assigned), Some("duel".into())));
        change.assignment.map(|assignment| assignment.len())
    });
    assert_eq!(Vec::from_iter(logged), [Some(256), None, None]);
}

async fn a_long_log_comes_whole_in_pages(backing: Backing) {
    let rig = Rig::new(backing);
    let mut feed = started_feed(&rig.store).await;
    let ids = Vec::from_iter((0..12_100).map(|number| format!("{number:060}")));
    let (singly, together) = ids.split_at(100);
    for id in singly {
        rig.create(&[id]).await;
    }
    rig.create(&Vec::from_iter(together.iter().map(String::as_str))).await;

    let (mut seen, mut pages) = (Vec::new(), 0);
    loop {
        let page = feed.next().await.unwrap();
        assert!(!page.reset);
        pages += 1;
        seen.extend(page.changes.into_iter().map(|change| match change {
            Change::Ticket(change) => String::from(&change.id),
            Change::Backfill(id) => panic!("{id}"),
        }));
        if page.caught_up {
            break;
        }
    }
    assert!(pages > 1 && seen == ids, "{pages} pages, {} changes", seen.len());
}
