use super::*;

on_both_databases!(
    an_erased_player_is_nowhere_and_opponents_keep_their_ratings,
    what_was_on_its_way_does_not_bring_them_back,
    a_long_history_goes_whole,
);

/// A match that names `zed-7` wherever it can.
fn wordy(id: &str) -> v1::Match {
    let mut game = duel(id, "zed-7", "bob");
    game.properties = object(json!({"captain": "zed-7", "tags": {"zed-7": 1}, "map": "amazed-7"}));
    game.teams[1].players[0].attributes = object(json!({"rating": 1200, "blocks": ["zed-7"]}));
    game.explanation = Some(v1::Explanation {
        numbers: [("wait.zed-7".into(), 4.0), ("gap".into(), 0.0)].into(),
        notes: vec!["zed-7's window took in bob".into()],
    });
    game.extensions.insert(
        "lobby".into(),
        prost_types::Any { type_url: "x".into(), value: b"\n\x05zed-7".into() },
    );
    game
}

fn tickets() -> Vec<TicketNews> {
    let mut party = ticket("party", &["zed-7", "cat"], &[(Kind::TimedOut, 5)]);
    party.trail.events[1].reason = "zed-7 has no role".into();
    vec![ticket("solo", &["zed-7"], &[(Kind::Matched, 3)]), party]
}

async fn assert_gone(rig: &Rig) {
    let everything = rig.everything().await;
    assert!(
        everything.contains("amazed-7") && everything.contains("[erased]'s window took in bob")
    );
    assert!(!everything.replace("amazed-7", "").contains("zed-7"), "{everything}");
    assert_eq!(rig.database.trail("solo").await, Ok(None));
    let party = rig.database.trail("party").await.unwrap().unwrap();
    assert_eq!(
        (party.players, party.events.len(), party.latency.len()),
        (vec!["cat".into()], 2, 1)
    );
    assert!(rig.database.recent_opponents(&["bob"], 3, START).await.unwrap().is_empty());
}

async fn an_erased_player_is_nowhere_and_opponents_keep_their_ratings(rig: Rig) {
    let (played, voided) = (wordy("played"), wordy("voided"));
    rig.record(tickets(), &[&played]).await;
    let told =
        v1::PlayerReport { id: "zed-7".into(), performance: Some(2.0), ..Default::default() };
    let report = Report::Result { ranks: vec![1, 2], players: vec![told] };
    rig.report(&played, report.clone()).await.unwrap();
    rig.report(&voided, Report::Void { reason: "zed-7 cheated".into() }).await.unwrap();
    let (bob, levels) = (rig.history("bob").await, rig.levels().await);

    let erased = rig.database.erase("zed-7", START + DAY).await.unwrap();
    assert_eq!((erased.ratings(), erased.matches(), erased.tickets()), (1, 2, 2));
    assert_gone(&rig).await;
    assert_eq!((rig.history("bob").await, rig.levels().await), (bob, levels));

    let scrubbed = rig.database.past_match("played").await.unwrap().unwrap();
    assert_eq!(rig.report(&scrubbed, report).await.unwrap().changes.len(), 1);
    assert_eq!(rig.database.erase("zed-7", START + DAY).await.unwrap().matches(), 0);
}

async fn what_was_on_its_way_does_not_bring_them_back(rig: Rig) {
    rig.another().await.erase("zed-7", START + DAY).await.unwrap();
    rig.record(tickets(), &[&wordy("recorded")]).await;
    rig.report(&wordy("played"), ranks(&[1, 2])).await.unwrap();
    rig.report(&wordy("voided"), Report::Void { reason: "zed-7 cheated".into() }).await.unwrap();
    assert_gone(&rig).await;
    assert_eq!(rig.duel("bob").await, Some((1180.0, 1)));

    rig.report(&later(duel("new", "zed-7", "cat"), 2 * DAY), ranks(&[1, 2])).await.unwrap();
    assert_eq!(rig.duel("zed-7").await, Some((1220.0, 1)));
}

async fn a_long_history_goes_whole(rig: Rig) {
    let games = Vec::from_iter((0..130).map(|n| duel(&n.to_string(), "zed-7", "bob")));
    let tickets = (0..210).map(|n| ticket(&n.to_string(), &["zed-7"], &[]));
    rig.record(tickets.collect(), &Vec::from_iter(&games)).await;
    let erased = rig.database.erase("zed-7", START).await.unwrap();
    assert_eq!((erased.matches(), erased.tickets()), (130, 210));
    assert!(!rig.everything().await.contains("zed-7"));
}
