//! The running comparison of a queue's function with its shadow.

use std::{collections::BTreeMap, time::Duration};

use matchwright_model::Time;
use matchwright_proto::v1;
use prost::Message;

use crate::{costs, note::Note};

/// A function names its explanations' numbers as it likes, so their count and length are limited.
const NUMBERS: usize = 100;
const NAME_BYTES: usize = 200;

#[derive(Clone, PartialEq, Message)]
pub struct Tally {
    #[prost(int64, optional, tag = "1")]
    pub start_micros: Option<i64>,
    #[prost(uint64, tag = "2")]
    pub rounds: u64,
    #[prost(uint64, tag = "3")]
    pub identical: u64,
    #[prost(uint64, tag = "4")]
    pub skipped: u64,
    #[prost(message, required, tag = "5")]
    pub live: Side,
    #[prost(message, required, tag = "6")]
    pub shadow: Side,
}

#[derive(Clone, PartialEq, Message)]
pub struct Side {
    #[prost(uint64, tag = "1")]
    matches: u64,
    /// In seconds, one for each seated player.
    #[prost(message, required, tag = "2")]
    waits: Sum,
    #[prost(double, tag = "3")]
    longest_wait: f64,
    #[prost(btree_map = "string, message", tag = "4")]
    numbers: BTreeMap<String, Sum>,
    #[prost(message, required, tag = "5")]
    costs: v1::RunCosts,
}

#[derive(Clone, Copy, PartialEq, Message)]
struct Sum {
    #[prost(uint64, tag = "1")]
    count: u64,
    #[prost(double, tag = "2")]
    total: f64,
}

pub fn note(pairing: &str) -> String {
    format!("shadow:{pairing}")
}

impl Note for Tally {
    const LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

    fn absorb(&mut self, news: &Self) {
        self.start_micros = self.start_micros.or(news.start_micros);
        self.rounds += news.rounds;
        self.identical += news.identical;
        self.skipped += news.skipped;
        self.live.absorb(&news.live);
        self.shadow.absorb(&news.shadow);
    }
}

impl Tally {
    pub fn report(&self, queue: &str, live: &str, shadow: &str) -> v1::ShadowReport {
        v1::ShadowReport {
            queue: queue.into(),
            start_time: self.start_micros.map(|micros| Time::from_micros(micros).into()),
            rounds: self.rounds,
            identical_rounds: self.identical,
            skipped_rounds: self.skipped,
            live: Some(self.live.report(live)),
            shadow: Some(self.shadow.report(shadow)),
        }
    }
}

impl Side {
    pub fn new(matches: usize, costs: v1::RunCosts) -> Self {
        Self { matches: matches as u64, costs, ..Self::default() }
    }

    /// Counts a ticket's players, who waited this long for their match.
    pub fn seat(&mut self, players: usize, wait: Duration) {
        let wait = wait.as_secs_f64();
        self.waits.add(Sum { count: players as u64, total: wait * players as f64 });
        self.longest_wait = self.longest_wait.max(wait);
    }

    /// Counts one number of a match's explanation.
    pub fn explain(&mut self, name: &str, total: f64) {
        if total.is_finite() {
            self.add_number(name, Sum { count: 1, total });
        }
    }

    /// The texts that the function wrote.
    pub(crate) fn words(&self) -> impl Iterator<Item = &String> {
        self.numbers.keys().chain([&self.costs.last_error])
    }

    fn absorb(&mut self, news: &Self) {
        self.matches += news.matches;
        self.waits.add(news.waits);
        self.longest_wait = self.longest_wait.max(news.longest_wait);
        news.numbers.iter().for_each(|(name, sum)| self.add_number(name, *sum));
        costs::add(&mut self.costs, &news.costs);
    }

    fn add_number(&mut self, name: &str, more: Sum) {
        if let Some(sum) = self.numbers.get_mut(name) {
            sum.add(more);
        } else if self.numbers.len() < NUMBERS && name.len() <= NAME_BYTES {
            self.numbers.insert(name.into(), more);
        }
    }

    fn report(&self, function: &str) -> v1::ShadowSide {
        let means = self.numbers.iter().filter_map(|(name, sum)| Some((name.clone(), sum.mean()?)));
        v1::ShadowSide {
            function: function.into(),
            matches: self.matches,
            players: self.waits.count,
            mean_wait_seconds: self.waits.mean(),
            max_wait_seconds: self.waits.mean().map(|_| self.longest_wait),
            means: means.collect(),
            costs: Some(self.costs.clone()),
        }
    }
}

impl Sum {
    fn add(&mut self, more: Self) {
        self.count += more.count;
        self.total += more.total;
    }

    fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.total / self.count as f64)
    }
}
