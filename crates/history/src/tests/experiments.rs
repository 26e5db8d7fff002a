use matchwright_experiment::{Entry, Evidence, Experiment, Tally};

use super::*;

on_both_databases!(an_experiment_counts_each_ending_once, the_favourites_wins_follow_amendments);

fn marked(id: &str) -> v1::Match {
    let mark = v1::ExperimentSide { id: id.into(), side: "b".into(), pair: Some(3) };
    v1::Match { experiment: Some(mark), ..Default::default() }
}

async fn an_experiment_counts_each_ending_once(rig: Rig) {
    let entry = |id| Entry::of_result(&marked(id), 1.0).unwrap();
    for (name, id) in [("t1", "new"), ("t1", "new"), ("t2", "new"), ("t3", "old")] {
        let ended = ticket(name, &[name], &[(Kind::Cancelled, 5)]);
        let tickets = vec![TicketNews { experiments: vec![entry(id)], ..ended }];
        rig.database.record(&Batch { tickets, matches: Vec::new() }, None).await.unwrap();
    }
    let mut twice = Tally::default();
    (0..2).for_each(|_| twice.add(&entry("new").tally));
    let stored = async |id| rig.database.experiment_tallies("duel", id).await.unwrap();
    assert_eq!(stored("old").await.len(), 1);

    rig.database.forget_experiments("duel", ["new", ""]).await.unwrap();
    assert_eq!(
        (stored("new").await, stored("old").await),
        (vec![(entry("new").part, twice)], vec![])
    );
}

async fn the_favourites_wins_follow_amendments(rig: Rig) {
    rig.seed(&[("ann", 1_600.0), ("bob", 1_400.0)]).await;
    let [first, second] = ["first", "second"]
        .map(|id| v1::Match { experiment: marked("new").experiment, ..duel(id, "ann", "bob") });
    let second = later(second, DAY);
    for game in [&first, &second] {
        rig.report(game, ranks(&[1, 2])).await.unwrap();
    }
    for (ranks, share) in [(vec![2, 1], 0.5), (vec![], 1.0), (vec![], 1.0), (vec![1, 1], 0.75)] {
        let (id, void, reason) = (first.id.clone(), ranks.is_empty(), "a cheat".into());
        let request = v1::AmendResultRequest { id, ranks, void, reason, players: Vec::new() };
        rig.database.amend(&first, rig.played(&first).queue, &request, &staff(1)).await.unwrap();
        let stored = rig.database.experiment_tallies("duel", "new").await.unwrap();
        let report = Evidence::new(Experiment::default(), stored, START).report();
        assert_eq!(report.metrics["favourite_won"].b, Some(share));
    }
}
