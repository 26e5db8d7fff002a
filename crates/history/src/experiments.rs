//! The tallies of queues' experiments. They hold no player's id.

use std::collections::BTreeMap;

use matchwright_experiment::{Entry, Tally};
use prost::Message;

use crate::{
    Database, Error,
    error::unreadable,
    sql::{Insert, Lookup, Row, Session, sql, values},
};

/// An experiment has 128 tallies of its periods. The rest are of groups, which callers name.
const MAX_TALLIES: usize = 2_000;

fn tally_of(row: &Row) -> Result<Tally, Error> {
    Tally::decode(row.bytes("tally")).map_err(unreadable)
}

impl Database {
    /// Each entry comes with its queue. This reads, adds and writes, so the session must be the only
    /// recorder, or for results hold the ratings.
    pub(crate) async fn tally_experiments(
        &self,
        session: &mut Session,
        entries: Vec<(&str, Entry)>,
    ) -> Result<(), Error> {
        let mut sums = BTreeMap::<_, Tally>::new();
        for (queue, entry) in &entries {
            sums.entry([*queue, entry.experiment.as_str(), entry.part.as_str()])
                .or_default()
                .add(&entry.tally);
        }
        if sums.is_empty() {
            return Ok(());
        }
        let key = |&[queue, id, part]: &[&str; 3]| values![&self.tenant, queue, id, part];
        let stored = Lookup::new(
            "SELECT * FROM experiment_tallies
             WHERE tenant = ? AND queue = ? AND experiment = ? AND part = ?",
            sums.keys().map(key),
        );
        let [stored] = session.look_up([stored]).await?;
        for row in &stored {
            let place = ["queue", "experiment", "part"].map(|it| row.text(it).unwrap_or_default());
            sums.entry(place).or_default().add(&tally_of(row)?);
        }
        let rows = sums.iter().map(|(place, sum)| {
            let mut row = key(place);
            row.push(sum.encode_to_vec().into());
            row
        });
        let sums = Insert::new("experiment_tallies (tenant, queue, experiment, part, tally)", rows)
            .on_conflict("(tenant, queue, experiment, part) DO UPDATE SET tally = excluded.tally");
        session.insert([sums]).await.map(drop)
    }

    /// Each under the name of its part.
    pub async fn experiment_tallies(
        &self,
        queue: &str,
        id: &str,
    ) -> Result<Vec<(String, Tally)>, Error> {
        let text = "SELECT part, tally FROM experiment_tallies
            WHERE tenant = ? AND queue = ? AND experiment = ? ORDER BY part LIMIT ?";
        let rows = self.read(sql!(text, &self.tenant, queue, id, MAX_TALLIES)).await?;
        rows.iter().map(|row| Ok((row.string("part"), tally_of(row)?))).collect()
    }

    /// Removes the tallies of all of a queue's experiments but two.
    pub async fn forget_experiments(&self, queue: &str, kept: [&str; 2]) -> Result<(), Error> {
        let text = "DELETE FROM experiment_tallies
            WHERE tenant = ? AND queue = ? AND experiment <> ? AND experiment <> ?";
        self.change(sql!(text, &self.tenant, queue, kept[0], kept[1])).await.map(drop)
    }
}
