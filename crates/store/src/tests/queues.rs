use super::*;

on_every_store!(
    a_queue_has_one_turn_a_tick,
    a_region_is_out_for_one_queue_and_comes_back_by_itself,
    only_so_many_regions_can_be_out,
    a_note_is_replaced_and_then_expires,
);

async fn a_queue_has_one_turn_a_tick(backing: Backing) {
    let rig = Rig::new(backing);
    let turn =
        async |queue: &str, tick| rig.store.take_turn(queue.into(), seconds(tick)).await.unwrap();
    assert_eq!([turn("duel", 5).await, turn("teams", 5).await], [None, None]);
    rig.advance(seconds(2));
    assert_eq!(turn("duel", 5).await, Some(seconds(3)));
    assert_eq!(turn("teams", 1).await, None, "a shortened tick counts at once");
    rig.advance(seconds(3));
    assert_eq!([turn("duel", 5).await, turn("duel", 5).await], [None, Some(seconds(5))]);
}

async fn report(rig: &Rig, regions: &[(&str, u64)]) -> Vec<bool> {
    let report = |&(region, out): &(&str, u64)| ("duel".into(), region.into(), seconds(out));
    rig.store.report_regions(regions.iter().map(report).collect()).await.unwrap()
}

async fn a_region_is_out_for_one_queue_and_comes_back_by_itself(backing: Backing) {
    let rig = Rig::new(backing);
    let out =
        async |queue: &str| rig.store.unavailable_regions(queue.into()).await.unwrap().join(" ");
    report(&rig, &[("us", 90), ("eu", 20), ("asia", 20), ("us", 10), ("never", 0)]).await;
    assert_eq!([out("duel").await, out("teams").await], ["asia eu us", ""]);
    rig.advance(seconds(10));
    assert_eq!(out("duel").await, "asia eu");
    report(&rig, &[("asia", 0)]).await;
    assert_eq!(out("duel").await, "eu");
    rig.advance(seconds(10));
    assert_eq!((out("duel").await, rig.size().await), (String::new(), 0));
}

async fn only_so_many_regions_can_be_out(backing: Backing) {
    let rig = Rig::new(backing);
    let names: Vec<String> = (0..MAX_UNAVAILABLE_REGIONS).map(|at| at.to_string()).collect();
    let all: Vec<_> = names.iter().map(|name| (name.as_str(), 10)).collect();
    assert!(!report(&rig, &all).await.contains(&false));
    let more = [("more", 10), ("0", 20), ("1", 0), ("more", 10)];
    assert_eq!(report(&rig, &more).await, [false, true, true, true]);
}

async fn a_note_is_replaced_and_then_expires(backing: Backing) {
    let rig = Rig::new(backing);
    let post = async |body: Bytes, ttl| rig.store.post_note("n".into(), body, seconds(ttl)).await;
    post(body("first"), 100).await.unwrap();
    post(body("second"), 5).await.unwrap();
    assert!(post(vec![0; (1 << 20) + 1].into(), 5).await.is_err());
    rig.advance(seconds(5) - MICROSECOND);
    assert_eq!(rig.store.note("n".into()).await.unwrap(), Some(body("second")));
    rig.advance(MICROSECOND);
    assert_eq!((rig.store.note("n".into()).await.unwrap(), rig.size().await), (None, 0));
}
