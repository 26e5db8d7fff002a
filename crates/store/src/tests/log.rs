use super::*;

matchwright_testkit::on_both_stores!(
    a_feed_gives_every_change_in_order,
    a_reader_far_behind_is_told_and_an_idle_one_is_not,
    a_wait_ends_on_a_change,
);

pub(super) async fn started_feed(store: &Store) -> Feed {
    let mut feed = store.feed();
    assert!(feed.next().await.unwrap().reset);
    feed
}

async fn a_feed_gives_every_change_in_order(backing: Backing) {
    let rig = Rig::new(backing);
    let mut feed = started_feed(&rig.store).await;
    rig.create(&["a"]).await;
    rig.claim("x", &["a"]).await;
    rig.store.create_backfill("fill".into(), Default::default()).await.unwrap();
    rig.advance(seconds(60));

    let page = feed.next().await.unwrap();
    let (ticket, backfill) =
        (|state| Change::Ticket("a".into(), state), Change::Backfill("fill".into()));
    assert_eq!(
        page.changes,
        [ticket(SEARCHING), ticket(PROPOSED), backfill.clone(), backfill, ticket(SEARCHING)]
    );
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
    assert_eq!(idle.next().await.unwrap().changes, [Change::Ticket("b".into(), SEARCHING)]);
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
