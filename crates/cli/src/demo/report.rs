use std::time::Duration;

use matchwright_proto::v1::Match;
use matchwright_wording::{counted, grouped, table};
use serde::Serialize;

use super::{crowd::Crowd, play::Tally};

const SAMPLES: usize = 5;

#[derive(Serialize)]
pub(super) struct Report {
    /// The sum of `matched`, `unmatched`, `unfinished` and `not_sent`.
    players: usize,
    matched: usize,
    matches: usize,
    unmatched: usize,
    /// Sent, but not heard of again in time.
    unfinished: usize,
    not_sent: usize,
    queue: String,
    seconds: f64,
    wait_seconds: Option<Spread>,
    /// Between the means of a match's best and worst team.
    rating_gap: Option<Spread>,
    samples: Vec<Sample>,
}

#[derive(Serialize)]
struct Spread {
    median: f64,
    p95: f64,
    max: f64,
}

#[derive(Serialize)]
struct Sample {
    region: String,
    /// Each team's players' ratings.
    ratings: Vec<Vec<f64>>,
    rating_gap: f64,
}

impl Report {
    pub(super) fn new(queue: &str, crowd: &Crowd, tally: Tally, took: Duration) -> Self {
        let matches: Vec<_> = tally.matches.iter().map(|game| Sample::of(game, crowd)).collect();
        let matched = tally.waits.len();
        Self {
            players: crowd.size(),
            matched,
            matches: matches.len(),
            unmatched: tally.cancelled,
            unfinished: crowd.arrived() - matched - tally.cancelled,
            not_sent: crowd.size() - crowd.arrived(),
            queue: queue.into(),
            seconds: took.as_millis() as f64 / 1_000.0,
            wait_seconds: Spread::of(tally.waits),
            rating_gap: Spread::of(matches.iter().map(|game| game.rating_gap).collect()),
            // From the whole run, and not only the easy first round.
            samples: {
                let step = matches.len().div_ceil(SAMPLES).max(1);
                matches.into_iter().step_by(step).collect()
            },
        }
    }

    pub(super) fn to_text(&self) -> String {
        let players = |count| counted(count, "player", "players");
        let mut text = format!(
            "Matched {} of {} into {} in {:.1} s, in the queue {}.\n",
            grouped(self.matched),
            players(self.players),
            counted(self.matches, "match", "matches"),
            self.seconds,
            self.queue,
        );
        for (count, fate) in [
            (self.unmatched, "found no match before the demo ended, and left the queue"),
            (self.unfinished, "had no answer when time ran out"),
            (self.not_sent, "could not be sent in the time"),
        ] {
            if count > 0 {
                text += &format!("{} {fate}.\n", players(count));
            }
        }
        if let (Some(wait), Some(gap)) = (&self.wait_seconds, &self.rating_gap) {
            let heading = ["Region", "Gap", "Ratings"].map(String::from);
            let samples = table([heading].into_iter().chain(self.samples.iter().map(Sample::row)));
            let spreads = table([
                ["", "Median", "95th percentile", "Most"].map(String::from),
                wait.row("Wait", |seconds| format!("{seconds:.1} s")),
                gap.row("Rating gap", |points| format!("{points:.0}")),
            ]);
            text += &format!("\nSome of the matches:\n{samples}\nAll of them:\n{spreads}");
            text += "\nTo be quick, the demo widens each search about ten times faster than the stock queue does.";
        }
        text
    }
}

impl Spread {
    fn of(mut values: Vec<f64>) -> Option<Self> {
        values.sort_by(f64::total_cmp);
        let at = |percent: usize| {
            values.get((values.len() * percent).div_ceil(100).checked_sub(1)?).copied()
        };
        Some(Self { median: at(50)?, p95: at(95)?, max: at(100)? })
    }

    fn row(&self, name: &str, show: fn(f64) -> String) -> [String; 4] {
        [name.into(), show(self.median), show(self.p95), show(self.max)]
    }
}

impl Sample {
    fn of(game: &Match, crowd: &Crowd) -> Self {
        let teams = game.teams.iter().map(|team| team.players.iter());
        let ratings: Vec<Vec<f64>> = teams
            .map(|seats| seats.filter_map(|seat| crowd.rating_of(&seat.id)).collect())
            .collect();
        let means = ratings.iter().map(|team| team.iter().sum::<f64>() / team.len() as f64);
        let rating_gap = means.clone().fold(f64::MIN, f64::max) - means.fold(f64::MAX, f64::min);
        Self { region: game.region.clone(), ratings, rating_gap }
    }

    fn row(&self) -> [String; 3] {
        let teams = self
            .ratings
            .iter()
            .map(|team| Vec::from_iter(team.iter().map(f64::to_string)).join(" "));
        [self.region.clone(), format!("{:.0}", self.rating_gap), Vec::from_iter(teams).join(" vs ")]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let spread = Spread::of((1..=40).rev().map(f64::from).collect()).unwrap();
        assert_eq!((spread.median, spread.p95, spread.max), (20.0, 38.0, 40.0));
        assert!(Spread::of(Vec::new()).is_none());
    }
}
