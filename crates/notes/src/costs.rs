//! What the runs of each version of one function cost.

use std::{collections::BTreeMap, time::Duration};

use matchwright_model::Time;
use matchwright_proto::v1;
use prost::Message;

use crate::note::{Note, time_of};

/// A little more than the 100 versions that one function keeps.
const VERSIONS: usize = 110;

/// An error may name players, so it must not stay for as long as its function runs.
const ERROR_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, PartialEq, Message)]
pub struct Costs {
    /// Not by version, since the config's version 1 may be another file after a restart.
    #[prost(btree_map = "string, message", tag = "1")]
    pub by_hash: BTreeMap<String, v1::RunCosts>,
}

pub fn note(function: &str) -> String {
    format!("costs:{function}")
}

impl Costs {
    pub fn of(sha256: &str, costs: v1::RunCosts) -> Self {
        Self { by_hash: [(sha256.into(), costs)].into() }
    }
}

impl Note for Costs {
    const LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

    fn absorb(&mut self, news: &Self) {
        for (hash, costs) in &news.by_hash {
            add(self.by_hash.entry(hash.clone()).or_default(), costs);
        }
        let now =
            news.by_hash.values().map(|it| time_of(it.last_run_time)).max().unwrap_or_default();
        self.by_hash.values_mut().for_each(|costs| forget_old_error(costs, now));
        while self.by_hash.len() > VERSIONS {
            let stalest = self.by_hash.iter().min_by_key(|(_, it)| time_of(it.last_run_time));
            let stalest = stalest.map(|(hash, _)| hash.clone()).unwrap_or_default();
            self.by_hash.remove(&stalest);
        }
    }
}

pub(crate) fn add(sum: &mut v1::RunCosts, more: &v1::RunCosts) {
    sum.runs += more.runs;
    sum.failures += more.failures;
    sum.total_fuel += more.total_fuel;
    sum.total_millis += more.total_millis;
    sum.max_fuel = sum.max_fuel.max(more.max_fuel);
    sum.max_memory_bytes = sum.max_memory_bytes.max(more.max_memory_bytes);
    sum.max_millis = sum.max_millis.max(more.max_millis);
    if time_of(more.last_run_time) > time_of(sum.last_run_time) {
        sum.last_run_time = more.last_run_time;
    }
    if time_of(more.last_error_time) > time_of(sum.last_error_time) {
        (sum.last_error, sum.last_error_time) = (more.last_error.clone(), more.last_error_time);
    }
    forget_old_error(sum, time_of(sum.last_run_time));
}

fn forget_old_error(costs: &mut v1::RunCosts, now: Time) {
    if now.since(time_of(costs.last_error_time)) > ERROR_LIFE {
        costs.last_error.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(hash: &str, hour: u64, fuel: u64, error: Option<&str>) -> Costs {
        let now = (Time::default() + Duration::from_hours(hour)).into();
        let costs = v1::RunCosts {
            runs: 1,
            failures: error.is_some().into(),
            total_fuel: fuel as f64,
            max_fuel: fuel,
            last_run_time: Some(now),
            last_error: error.unwrap_or_default().into(),
            last_error_time: error.map(|_| now),
            ..Default::default()
        };
        Costs::of(hash, costs)
    }

    #[test]
    fn runs_add_up_in_any_order_and_an_error_is_forgotten_after_a_day() {
        let mut costs = run("a", 3, 10, Some("later"));
        costs.absorb(&run("a", 2, 30, Some("earlier")));
        costs.absorb(&run("a", 4, 5, None));
        let sum = &costs.by_hash["a"];
        assert_eq!((sum.runs, sum.failures, sum.total_fuel, sum.max_fuel), (3, 2, 45.0, 30));
        assert_eq!(sum.last_error, "later");

        costs.absorb(&run("b", 28, 1, None));
        assert_eq!((costs.by_hash["a"].failures, &*costs.by_hash["a"].last_error), (2, ""));
    }
}
