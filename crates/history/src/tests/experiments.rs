use matchwright_experiment::{Entry, Tally};

use super::*;

on_both_databases!(an_experiment_counts_each_ending_once);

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
