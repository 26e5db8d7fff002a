//! Sums over some tickets and matches, which hold no id. They are stored as protobuf.

use std::collections::BTreeMap;

use matchwright_evidence::{Ending, Histogram, Metric};

#[derive(Clone, PartialEq, prost::Message)]
pub struct Tally {
    #[prost(uint64, tag = "1")]
    pub(crate) tickets: u64,
    /// By the label of their ticket's ending.
    #[prost(btree_map = "string, uint64", tag = "2")]
    pub(crate) players: BTreeMap<String, u64>,
    /// Matched tickets, whose match the other side made.
    #[prost(uint64, tag = "3")]
    pub(crate) crossed: u64,
    #[prost(message, required, tag = "4")]
    pub(crate) waits: Histogram,
    #[prost(message, required, tag = "5")]
    pub(crate) pings: Histogram,
    #[prost(uint64, tag = "6")]
    pub(crate) matches: u64,
    #[prost(uint64, tag = "7")]
    pub(crate) with_bots: u64,
    #[prost(message, required, tag = "8")]
    pub(crate) team_gaps: Histogram,
    #[prost(message, required, tag = "9")]
    pub(crate) spreads: Histogram,
    /// Those that had a favourite, and the sum of the favourites' scores.
    #[prost(uint64, tag = "10")]
    pub(crate) results: u64,
    #[prost(double, tag = "11")]
    pub(crate) won: f64,
    /// Of those results, the ones that were amended or voided. `won` is without them.
    #[prost(uint64, tag = "12")]
    pub(crate) withdrawn: u64,
}

/// What a tally holds of one measure, with how many tickets, matches or results that comes from.
pub(crate) enum Reading<'t> {
    Share(f64, u64),
    Values(&'t Histogram, u64),
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        for (ending, players) in &other.players {
            *self.players.entry(ending.clone()).or_default() += players;
        }
        self.tickets += other.tickets;
        self.crossed += other.crossed;
        self.waits.add_all(&other.waits);
        self.pings.add_all(&other.pings);
        self.matches += other.matches;
        self.with_bots += other.with_bots;
        self.team_gaps.add_all(&other.team_gaps);
        self.spreads.add_all(&other.spreads);
        self.results += other.results;
        self.won += other.won;
        self.withdrawn += other.withdrawn;
    }

    pub(crate) fn all_players(&self) -> u64 {
        self.players.values().sum()
    }

    pub(crate) fn players_who(&self, ending: Ending) -> u64 {
        self.players.get(ending.label()).copied().unwrap_or(0)
    }

    /// `None` without data.
    pub(crate) fn reading(&self, measure: &str) -> Option<Reading<'_>> {
        let share = |part: f64, whole: u64, cases| {
            (whole > 0).then(|| Reading::Share(part / whole as f64, cases))
        };
        // A party's players wait together, and so are one case.
        let (values, most_cases) = match measure {
            "wait" => (&self.waits, self.tickets),
            "ping" => (&self.pings, self.tickets),
            "team_gap" => (&self.team_gaps, self.matches),
            "spread" => (&self.spreads, self.matches),
            "with_bots" => return share(self.with_bots as f64, self.matches, self.matches),
            "favourite_won" => {
                let results = self.results.saturating_sub(self.withdrawn);
                return share(self.won.max(0.0).min(results as f64), results, results);
            }
            ending => {
                let players = self.players.get(ending).copied().unwrap_or(0);
                return share(players as f64, self.all_players(), self.tickets);
            }
        };
        Some(Reading::Values(values, values.count().min(most_cases)))
    }

    pub(crate) fn figure(&self, metric: &Metric) -> Option<f64> {
        match (self.reading(metric.name())?, metric.statistic()) {
            (Reading::Share(share, _), _) => Some(share),
            (Reading::Values(values, _), Some("mean")) => values.mean(),
            (Reading::Values(values, _), Some("max")) => values.max(),
            (Reading::Values(values, _), _) => values.percentile(percent_of(metric).unwrap_or(0.0)),
        }
    }
}

/// The 95 of `wait.p95`.
pub(crate) fn percent_of(metric: &Metric) -> Option<f64> {
    metric.statistic()?.strip_prefix('p')?.parse().ok()
}
