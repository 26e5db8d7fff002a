use super::*;

on_both_databases!(pages_of_matches_skip_and_repeat_none_under_any_filter);

async fn pages_of_matches_skip_and_repeat_none_under_any_filter(rig: Rig) {
    // A round gives its matches one time, so pages end among equals.
    let games = Vec::from_iter((0..24_u64).map(|n| {
        let (queue, first) =
            (["duel", "teams"][n as usize % 2], ["ann", "bob", "cy"][n as usize % 3]);
        later(game(&format!("m{n:02}"), queue, &[&[first], &["zed"]]), Duration::from_secs(n / 5))
    }));
    rig.record(vec![], &Vec::from_iter(&games)).await;
    let other = rig.database.for_tenant("other");
    let foreign = vec![rig.played(&duel("foreign", "ann", "zed"))];
    other.record(&Batch { tickets: vec![], matches: foreign }, None).await.unwrap();

    let listed = async |queue: &str, player: &str, seconds: Option<[u64; 2]>| {
        let time = |end: usize| seconds.map(|it| (START + Duration::from_secs(it[end])).into());
        let mut request = v1::ListRecentMatchesRequest {
            queue: queue.into(),
            player: player.into(),
            page_size: 3,
            start_time: time(0),
            end_time: time(1),
            ..Default::default()
        };
        let mut numbers = Vec::<u64>::new();
        loop {
            let filter = MatchFilter::of(&request).unwrap();
            let page = rig.database.list_matches(&filter).await.unwrap();
            numbers.extend(page.iter().take(3).map(|game| game.id[1..].parse::<u64>().unwrap()));
            if page.len() <= 3 {
                return numbers;
            }
            request.page_token = MatchPlace::of(&page[2]).token();
        }
    };
    let those = |keep: fn(&u64) -> bool| Vec::from_iter((0..24).rev().filter(keep));
    assert_eq!(listed("", "", None).await, those(|_| true));
    assert_eq!(listed("teams", "", None).await, those(|n| n % 2 == 1));
    assert_eq!(listed("", "ann", None).await, those(|n| n % 3 == 0));
    assert_eq!(listed("duel", "ann", None).await, those(|n| n % 6 == 0));
    assert_eq!(listed("", "", Some([1, 3])).await, those(|n| (5..15).contains(n)));
    assert_eq!(listed("", "zed", Some([1, 3])).await, those(|n| (5..15).contains(n)));
    assert_eq!(listed("none", "", None).await, [0; 0]);
}
