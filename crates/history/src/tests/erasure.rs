use super::*;

on_both_databases!(
    an_erased_player_is_nowhere_and_opponents_keep_their_ratings,
    what_was_on_its_way_does_not_bring_them_back,
    a_long_history_goes_whole,
    rating_changes_go_though_their_match_has_expired,
    an_id_that_is_a_word_of_the_game_takes_only_its_seat,
    a_reason_cannot_name_whom_the_roster_has_lost,
    one_who_joins_after_their_erasure_is_rated,
    a_leaver_stays_one_whichever_roster_is_written_last,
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
    assert!(rig.opponents(&["bob"], 3, START).await.is_empty());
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

async fn an_id_that_is_a_word_of_the_game_takes_only_its_seat(rig: Rig) {
    for player in ["tank", "rating", "gap"] {
        let mut game = duel(player, player, "bob");
        game.teams[1].players[0].properties = object(json!({"role": "tank"}));
        let numbers = [("rating_gap".into(), 4.0)].into();
        game.explanation = Some(v1::Explanation { numbers, notes: vec![] });
        rig.record(vec![], &[&game]).await;
        rig.database.erase(player, START).await.unwrap();
        game.teams[0].players[0] = v1::Seat::default();
        assert_eq!(rig.database.past_match(player).await, Ok(Some(game)));
    }
}

async fn a_reason_cannot_name_whom_the_roster_has_lost(rig: Rig) {
    let mut game = duel("voided", "zed-7", "bob");
    scrub::scrub(&mut game, "zed-7");
    let voided = rig.report(&game, Report::Void { reason: "zed-7 cheated".into() }).await.unwrap();
    assert!(voided.voided && !rig.everything().await.contains("zed-7"));
}

async fn one_who_joins_after_their_erasure_is_rated(rig: Rig) {
    let mut joined = game("joined", "duel", &[&["ann", "before", "back"], &["bob"]]);
    let mut tickets = Vec::new();
    for (seat, queued) in joined.teams[0].players[1..].iter_mut().zip([START, START + 2 * DAY]) {
        seat.joined_late = true;
        rig.database.erase(&seat.id, START + DAY).await.unwrap();
        tickets
            .push(TicketNews { create_time: queued, ..ticket(&seat.ticket_id, &[&seat.id], &[]) });
    }
    rig.record(tickets, &[&joined]).await;
    let changes = rig.report(&joined, ranks(&[1, 2])).await.unwrap().changes;
    assert_eq!(Vec::from_iter(changes.iter().map(|it| &it.player)), ["ann", "back", "bob"]);
}

async fn a_leaver_stays_one_whichever_roster_is_written_last(rig: Rig) {
    let (whole, mut left) = (duel("m", "ann", "bob"), duel("m", "ann", "bob"));
    left.teams[0].players[0].left = true;
    for roster in [&whole, &left, &whole] {
        rig.record(vec![], &[roster]).await;
    }
    assert_eq!(rig.database.past_match("m").await, Ok(Some(left)));
}

async fn rating_changes_go_though_their_match_has_expired(mut rig: Rig) {
    rig.config.history.retention.rating_changes = None;
    rig.database = rig.another().await;
    for game in [duel("old", "zed-7", "bob"), later(duel("new", "zed-7", "bob"), 60 * DAY)] {
        rig.report(&game, ranks(&[1, 2])).await.unwrap();
    }
    rig.database.expire(START + 100 * DAY).await.unwrap();
    assert_eq!(rig.database.erase("zed-7", START + 100 * DAY).await.unwrap().matches(), 1);
    let everything = rig.everything().await;
    assert!(everything.contains("\"old\"") && !everything.contains("zed-7"), "{everything}");
}

async fn a_long_history_goes_whole(rig: Rig) {
    let games = Vec::from_iter((0..130).map(|n| duel(&n.to_string(), "zed-7", "bob")));
    let tickets = (0..210).map(|n| ticket(&n.to_string(), &["zed-7"], &[]));
    rig.record(tickets.collect(), &Vec::from_iter(&games)).await;
    let erased = rig.database.erase("zed-7", START).await.unwrap();
    assert_eq!((erased.matches(), erased.tickets()), (130, 210));
    assert!(!rig.everything().await.contains("zed-7"));
}
