use super::*;

matchwright_testkit::on_both_stores!(
    a_feed_gives_every_change_in_order,
    a_reader_far_behind_is_told_and_an_idle_one_is_not,
    a_wait_ends_on_a_change,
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
    rig.advance(seconds(60));

    let page = feed.next().await.unwrap();
    let ticket = |state, time, cause, match_id: Option<&str>| {
        let (id, match_id) = ("a".into(), match_id.map(Into::into));
        Change::Ticket(TicketChange { id, state, time, cause, match_id, has_players: true })
    };
    let expected = [
        ticket(SEARCHING, start, Cause::Created, None),
        ticket(PROPOSED, start, Cause::Claimed, Some("m")),
        Change::Backfill("fill".into()),
        ticket(SEARCHING, rig.clock.now(), Cause::Returned(Setback::Lapsed), Some("m")),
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
    rig.store.now().await.unwrap();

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
