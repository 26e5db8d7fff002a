//! Results that arrive together, and so share a transaction.

use futures::future::join_all;

use super::*;

on_both_databases!(
    a_group_rates_as_its_results_would_have_one_by_one,
    repeats_within_a_group_count_once,
    a_result_that_the_database_refuses_fails_alone,
);

async fn together(
    rig: &Rig,
    reports: &[(v1::Match, Report)],
) -> Vec<Result<v1::MatchResult, Error>> {
    // Makes the partitions, for which the reports would otherwise race.
    rig.database.expire(START).await.unwrap();
    let results = Results::start(rig.database.clone());
    let settle =
        |(game, report): &(_, Report)| results.settle(rig.played(game), report.clone(), START);
    join_all(reports.iter().map(settle)).await
}

async fn a_group_rates_as_its_results_would_have_one_by_one(mut rig: Rig) {
    let reports = Vec::from_iter((0..24_u32).map(|n| {
        let players = [n % 5, (n + 1 + n % 3) % 5].map(|number| format!("p{number}"));
        // Ids that fall, so that the order of arrival is not theirs.
        let game = game(&format!("m{}", 99 - n), "glicko", &[&[&players[0]], &[&players[1]]]);
        (game, ranks(&[n % 3, 1]))
    }));
    let (grouped, levels) = (together(&rig, &reports).await, rig.levels().await);
    for outcome in &grouped {
        let result = outcome.as_ref().unwrap();
        assert_eq!(rig.database.result(&result.id).await.unwrap().as_ref(), Some(result));
    }

    rig.database = rig.database.for_tenant("singly");
    for ((game, report), grouped) in reports.into_iter().zip(grouped) {
        assert_eq!(rig.report(&game, report).await, grouped);
    }
    assert_eq!(rig.levels().await.queues[0].results, levels.queues[0].results);
}

async fn repeats_within_a_group_count_once(rig: Rig) {
    let (old, new) = (duel("old", "ann", "bob"), duel("new", "ann", "bob"));
    let earlier = rig.report(&old, ranks(&[1, 2])).await;
    let reports = [(&new, [1, 2]), (&old, [1, 2]), (&new, [2, 1]), (&new, [0, 5])];
    let outcomes = together(&rig, &reports.map(|(game, it)| (game.clone(), ranks(&it)))).await;
    assert!(outcomes[0].is_ok() && matches!(outcomes[2], Err(Error::Conflict(_))), "{outcomes:?}");
    assert_eq!([&outcomes[1], &outcomes[3]], [&earlier, &outcomes[0]]);
    assert_eq!(rig.duel("ann").await.unwrap().1, 2);
}

async fn a_result_that_the_database_refuses_fails_alone(rig: Rig) {
    rig.report(&game("m", "teams", &[&["eve"], &["fay"]]), ranks(&[1, 2])).await.unwrap();
    rig.script("CREATE UNIQUE INDEX one_ladder_each ON ratings (player)").await;
    let games = [duel("a", "ann", "bob"), duel("b", "ann", "eve"), duel("c", "ann", "cat")];
    let outcomes = together(&rig, &games.map(|game| (game, ranks(&[1, 2])))).await;
    assert!(matches!(outcomes[..], [Ok(_), Err(Error::Failed(_)), Ok(_)]), "{outcomes:?}");
    assert_eq!((rig.duel("ann").await.unwrap().1, rig.database.result("b").await), (2, Ok(None)));
}

#[tokio::test]
async fn trails_are_slowed_only_for_another_tenants_results() {
    let rig = Rig::sqlite().await;
    let [red, blue] = ["red", "blue"].map(|name| rig.database.for_tenant(name).rationed());
    assert!(!blue.delays_results());
    let played = rig.played(&duel("m", "ann", "bob"));
    Results::start(red.clone()).settle(played, ranks(&[1, 2]), START).await.unwrap();
    assert!(blue.delays_results() && !red.delays_results());
}
