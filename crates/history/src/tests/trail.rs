use super::*;

on_both_databases!(
    a_batch_written_twice_counts_once,
    a_large_batch_is_written_whole_in_slices,
    whoever_joins_a_party_is_listed_after_the_rest,
    the_favourite_is_held_to_its_prediction,
    a_lease_passes_on_with_its_progress,
);

async fn a_batch_written_twice_counts_once(rig: Rig) {
    use Kind::*;
    let steps = [(Proposed, 2), (Confirming, 2), (Released, 9), (Proposed, 9), (Matched, 10)];
    let party = ticket("party", &["bob", "ann"], &steps);
    let unrated =
        TicketNews { segment: Segment::default(), ..ticket("far", &["cat"], &[(Matched, 400)]) };
    let endings = [Matched, Matched, Cancelled, TimedOut, Declined].into_iter().enumerate();
    let others = endings.map(|(n, kind)| ticket(&n.to_string(), &["dan"], &[(kind, 30)]));
    rig.record(vec![party.clone()], &[]).await;
    let batch =
        Batch { tickets: others.chain([party.clone(), unrated]).collect(), matches: Vec::new() };
    let another = rig.another().await;
    let both = [&rig.database, &another].map(|it| patiently(|| it.record(&batch, None)));
    futures::future::try_join_all(both).await.unwrap();

    let mut expected = party.trail;
    expected.latency.reverse();
    assert_eq!(rig.database.trail("party").await, Ok(Some(expected)));
    assert_eq!(rig.database.trail("none").await, Ok(None));

    let levels = rig.levels().await;
    let ([whole], [unrated, rated]) = (&levels.queues[..], &levels.segments[..]) else {
        panic!("{levels:?}")
    };
    assert_eq!((whole.tickets(), whole.wait_seconds.unwrap().max()), (7, 400.0));
    assert_eq!((&*unrated.region, unrated.band, unrated.matched()), ("", None, 1));
    assert_eq!((&*rated.region, rated.band, rated.tickets()), ("eu", Some(1200), 6));
    assert_eq!((rated.abandonment_rate(), rated.decline_rate()), (2.0 / 6.0, 0.25));
    let (waits, gaps) = (rated.wait_seconds.unwrap(), rated.rating_gap.unwrap());
    assert_eq!((waits.mean(), gaps.mean()), (70.0 / 3.0, 40.0));
    assert!((waits.p50() - 30.0).abs() < 0.3, "{waits:?}");

    let within = async |queue: &str, end: Duration| {
        let window = Duration::from_mins(5).try_into().ok();
        let request = v1::GetServiceLevelsRequest {
            queue: queue.into(),
            window,
            end_time: Some((START + end).into()),
        };
        let levels = rig.database.service_levels(&request, START).await.unwrap();
        levels.queues.first().map_or(0, |it| it.tickets())
    };
    assert_eq!(within("duel", Duration::from_mins(5)).await, 6);
    assert_eq!(within("duel", Duration::from_mins(10)).await, 1);
    assert_eq!(within("teams", Duration::from_mins(5)).await, 0);
}

async fn a_large_batch_is_written_whole_in_slices(mut rig: Rig) {
    rig.database = rig.database.rationed();
    let tickets = (0..600).map(|n| ticket(&n.to_string(), &["ann"], &[(Kind::Matched, 3)]));
    let games = Vec::from_iter((0..50).map(|n| duel(&n.to_string(), "ann", "bob")));
    rig.record(tickets.collect(), &Vec::from_iter(&games)).await;
    assert_eq!(rig.levels().await.queues[0].matched(), 600);
    assert_eq!(rig.history("bob").await.matches.len(), 50);
}

async fn whoever_joins_a_party_is_listed_after_the_rest(rig: Rig) {
    rig.record(vec![ticket("t", &["ann", "bob"], &[])], &[]).await;
    let changed = TicketNews { party: Party::Changed, ..ticket("t", &["ann", "cat"], &[]) };
    for _ in 0..2 {
        rig.record(vec![changed.clone()], &[]).await;
    }
    assert_eq!(rig.database.trail("t").await.unwrap().unwrap().players, ["ann", "bob", "cat"]);
}

async fn the_favourite_is_held_to_its_prediction(rig: Rig) {
    for (n, order) in [[1, 2], [1, 2], [2, 1], [1, 1]].iter().enumerate() {
        rig.seed(&[("ann", 1900.0), ("bob", 1500.0)]).await;
        rig.report(&duel(&n.to_string(), "ann", "bob"), ranks(order)).await.unwrap();
    }
    rig.report(&duel("even", "cat", "dan"), ranks(&[1, 2])).await.unwrap();

    let [level] = &rig.levels().await.segments[..] else { panic!() };
    assert_eq!((level.band, level.results(), level.favourite_won()), (Some(1600), 4, 2.5 / 4.0));
    assert!((level.favourite_predicted() - 10.0 / 11.0).abs() < 1e-9);
}

async fn a_lease_passes_on_with_its_progress(rig: Rig) {
    let [first, second] = [(); 2].map(|()| Lease::new("chore", Duration::from_secs(6)));
    let turn = async |lease, seconds| {
        rig.database.take_turn(lease, START + Duration::from_secs(seconds)).await.unwrap()
    };
    let save = async |lease, place| {
        rig.database.record(&Batch::default(), Some((lease, place))).await.unwrap()
    };
    assert_eq!((turn(&first, 0).await, turn(&second, 5).await), (Turn::Ours(None), Turn::Theirs));
    save(&first, "here").await;
    assert_eq!(turn(&second, 7).await, Turn::Ours(Some("here".into())));

    save(&first, "too late").await;
    rig.database.give_up_turn(&first).await.unwrap();
    assert_eq!(turn(&first, 8).await, Turn::Theirs);
    rig.database.give_up_turn(&second).await.unwrap();
    assert_eq!(turn(&first, 8).await, Turn::Ours(Some("here".into())));
}
