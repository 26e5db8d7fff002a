//! Tickets that a failover of the store has put in two matches.

use futures::future::join_all;

use super::*;

on_both_databases!(
    a_ticket_in_two_matches_counts_in_the_first_result,
    a_void_match_or_one_that_they_missed_does_not_use_a_ticket_up,
    results_that_arrive_together_count_a_ticket_once,
);

/// The first player is there on the same ticket in every match.
fn on_one_ticket(mut game: v1::Match) -> v1::Match {
    game.teams[0].players[0].ticket_id = "twice".into();
    game
}

fn changed(result: &v1::MatchResult) -> Vec<&str> {
    result.changes.iter().map(|change| change.player.as_str()).collect()
}

async fn a_ticket_in_two_matches_counts_in_the_first_result(rig: Rig) {
    let made_first = on_one_ticket(duel("first", "ann", "bob"));
    let made_second = on_one_ticket(later(duel("second", "ann", "cat"), 6 * DAY));
    let counted = rig.report(&made_second, ranks(&[1, 2])).await.unwrap();
    assert_eq!(changed(&counted), ["ann", "cat"]);

    let repeat = rig.report(&made_first, ranks(&[1, 2])).await.unwrap();
    assert_eq!(changed(&repeat), ["bob"]);
    assert_eq!(rig.report(&made_first, ranks(&[1, 2])).await, Ok(repeat));
    assert_eq!(rig.duel("ann").await, Some((1220.0, 1)));

    rig.report(&duel("next", "ann", "bob"), ranks(&[1, 2])).await.unwrap();
    assert_eq!(rig.duel("ann").await.unwrap().1, 2);
}

async fn a_void_match_or_one_that_they_missed_does_not_use_a_ticket_up(rig: Rig) {
    let [void, missed, played] =
        ["void", "missed", "played"].map(|id| on_one_ticket(duel(id, "ann", "bob")));
    rig.report(&void, Report::Void { reason: String::new() }).await.unwrap();
    let absent =
        v1::PlayerReport { id: "ann".into(), participation: Some(0.0), ..Default::default() };
    rig.report(&missed, Report::Result { ranks: vec![2, 1], players: vec![absent] }).await.unwrap();
    assert_eq!(changed(&rig.report(&played, ranks(&[1, 2])).await.unwrap()), ["ann", "bob"]);
    assert_eq!(rig.duel("ann").await.unwrap().1, 1);
}

/// Her two roles have ladders of their own, so the results need not meet at a rating.
async fn results_that_arrive_together_count_a_ticket_once(rig: Rig) {
    for round in 0..10 {
        let games = ["tank", "support"].map(|role| {
            let mut game = game(&format!("{role}-{round}"), "teams", &[&["ann"], &[role]]);
            let ann = &mut game.teams[0].players[0];
            (ann.ticket_id, ann.properties) = (round.to_string(), object(json!({"role": role})));
            game
        });
        let reports = games.iter().map(|game| patiently(|| rig.report(game, ranks(&[1, 2]))));
        assert!(join_all(reports).await.iter().all(Result::is_ok));
    }
    let standings = rig.database.standings(&["ann"]).await.unwrap();
    assert_eq!(standings.iter().map(|it| it.rating.games).sum::<u32>(), 10);
}
