//! From a run's rows to its figures.

mod export;
mod sources;

use std::collections::BTreeMap;

pub use matchwright_evidence::{
    Better, By, Expectation, ExpectationError, Group, Metric, MetricError, Unit,
};
pub(crate) use matchwright_evidence::{Difference, MIN_PAIRS, Verdict, differences};
use matchwright_evidence::{EXPLAIN, Figures, STATISTICS, rounded};
use serde::Serialize;
use serde_json::{Map, Value};
use sources::{SOURCES, Source, source_of};

use crate::record::{MatchRow, Run, TicketRow, mean};

/// Some of a run's tickets, with the matches that hold any of them.
pub struct Sample<'r> {
    run: &'r Run,
    tickets: Vec<&'r TicketRow>,
    matches: Vec<&'r MatchRow>,
}

/// Every figure of a sample. As JSON, the path to a figure is its metric's name.
#[derive(Debug, Clone, Serialize)]
pub struct Summary(Map<String, Value>);

impl Run {
    /// All of its tickets.
    pub fn sample(&self) -> Sample<'_> {
        Sample::new(self, self.tickets.iter().collect())
    }

    /// Its tickets in order of arrival, cut into parts of one size.
    pub fn equal_parts(&self, count: usize) -> impl Iterator<Item = Sample<'_>> {
        let edge = move |part: usize| part * self.tickets.len() / count;
        let parts = (0..count).map(move |part| &self.tickets[edge(part)..edge(part + 1)]);
        parts.map(|tickets| Sample::new(self, tickets.iter().collect()))
    }

    /// Its tickets by when they joined, in periods of one length.
    pub fn periods(&self, count: usize) -> impl Iterator<Item = Sample<'_>> {
        let length = (self.span.end - self.span.start) / count as f64;
        let edge = move |period: usize| match self.span.start + length * period as f64 {
            _ if period == count => self.tickets.len(),
            start => self.tickets.partition_point(|ticket| ticket.joined < start),
        };
        let periods = (0..count).map(move |period| &self.tickets[edge(period)..edge(period + 1)]);
        periods.map(|tickets| Sample::new(self, tickets.iter().collect()))
    }

    fn group_of(&self, ticket: &TicketRow, by: By) -> Group {
        let width = f64::from(self.band_width.max(1));
        match (by, ticket.rating) {
            (By::Band, Some(rating)) => Group::Number(((rating / width).floor() * width) as i64),
            (By::Region, _) if !ticket.region.is_empty() => Group::Name(ticket.region.clone()),
            (By::PartySize, _) => Group::Number(ticket.players.into()),
            (By::Role, _) if !ticket.role.is_empty() => Group::Name(ticket.role.clone()),
            (By::Period, _) => {
                // What is left of under half a period joins the last, being too little to judge.
                let last = ((self.span.end - self.span.start) / self.period).round().max(1.0) - 1.0;
                let place = ((ticket.joined - self.span.start) / self.period).floor().min(last);
                Group::Number((place * self.period) as i64)
            }
            _ => Group::None,
        }
    }

    fn pings_of(&self, ticket: &TicketRow) -> impl Iterator<Item = f64> + use<'_> {
        let own = &self.pings[ticket.pings.start as usize..ticket.pings.end as usize];
        // To the microsecond, which is all that was kept.
        own.iter().map(|&ms| (f64::from(ms) * 1e3).round() / 1e3)
    }
}

impl<'r> Sample<'r> {
    fn new(run: &'r Run, tickets: Vec<&'r TicketRow>) -> Self {
        let mut places = Vec::from_iter(tickets.iter().filter_map(|ticket| ticket.game));
        places.sort_unstable();
        places.dedup();
        let matches = places.into_iter().map(|place| &run.matches[place as usize]).collect();
        Self { run, tickets, matches }
    }

    pub fn split(&self, by: By) -> Vec<(Group, Self)> {
        let mut groups = BTreeMap::<Group, Vec<_>>::new();
        for &ticket in &self.tickets {
            groups.entry(self.run.group_of(ticket, by)).or_default().push(ticket);
        }
        groups.into_iter().map(|(group, tickets)| (group, Self::new(self.run, tickets))).collect()
    }

    /// The values of one measure, such as `wait`, in rising order.
    pub fn values(&self, measure: &str) -> Vec<f64> {
        sorted(match source_of(measure) {
            Some(Source::PerPlayer(values)) => values(self),
            Some(Source::PerMatch(value)) => {
                self.matches.iter().copied().filter_map(value).collect()
            }
            _ => Vec::new(),
        })
    }

    pub fn summary(&self) -> Summary {
        let statistics = |values: Vec<f64>| match values[..] {
            [] => Value::Null,
            _ => STATISTICS.iter().map(|&name| (name, number(statistic(name, &values)))).collect(),
        };
        let figures = SOURCES.iter().map(|&(name, source)| match source {
            Source::PerPlayer(_) | Source::PerMatch(_) => statistics(self.values(name)),
            single => number(self.single(single)),
        });
        let names = SOURCES.iter().map(|&(name, _)| name.to_owned());
        let explained = self.run.explanation_names.iter();
        let explained = explained.map(|name| (name.as_str(), statistics(self.explained(name))));
        Summary(names.zip(figures).chain([(EXPLAIN.into(), explained.collect())]).collect())
    }

    fn single(&self, source: Source) -> Option<f64> {
        match source {
            Source::Single(value) => value(self),
            Source::Ending(ending) => (!self.tickets.is_empty())
                .then(|| self.players(|ticket| ticket.ending == ending) / self.players(|_| true)),
            Source::PerPlayer(_) | Source::PerMatch(_) => None,
        }
    }

    fn explained(&self, name: &str) -> Vec<f64> {
        let wanted = self.run.explanation_names.iter().position(|known| known == name);
        let numbers = self.matches.iter().flat_map(|game| &game.explanation);
        sorted(numbers.filter(|it| Some(it.0.into()) == wanted).map(|it| it.1).collect())
    }

    fn players(&self, counts: impl Fn(&TicketRow) -> bool) -> f64 {
        let counted = self.tickets.iter().filter(|ticket| counts(ticket));
        counted.map(|ticket| u64::from(ticket.players)).sum::<u64>() as f64
    }
}

impl Figures for Sample<'_> {
    fn figure(&self, metric: &Metric) -> Option<f64> {
        let name = metric.name();
        match metric.statistic() {
            None => self.single(source_of(name)?),
            Some(wanted) if metric.is_explained() => statistic(wanted, &self.explained(name)),
            Some(wanted) => statistic(wanted, &self.values(name)),
        }
    }

    fn groups(&self, by: By) -> Vec<(Group, Self)> {
        self.split(by)
    }
}

impl Summary {
    /// The figure of a metric such as `abandoned` or `wait.p95`, if there was data for it.
    pub fn get(&self, metric: &str) -> Option<f64> {
        match metric.split_once('.') {
            Some((measure, statistic)) => self.0.get(measure)?.get(statistic)?.as_f64(),
            None => self.0.get(metric)?.as_f64(),
        }
    }
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.retain(|value| value.is_finite());
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// A percentile is the least value that so many of them do not exceed.
fn statistic(name: &str, sorted: &[f64]) -> Option<f64> {
    match name {
        "mean" => mean(sorted.iter().copied()),
        "min" => sorted.first().copied(),
        "max" => sorted.last().copied(),
        _ => {
            let percent: usize = name.strip_prefix('p')?.parse().ok()?;
            sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied()
        }
    }
}

/// Whole numbers stay whole, so that counts read as counts.
fn number(value: Option<f64>) -> Value {
    match value.map(rounded) {
        Some(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => (whole as i64).into(),
        other => other.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::statistic;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let values = Vec::from_iter((1..=20).map(f64::from));
        let figures = super::STATISTICS.map(|name| statistic(name, &values).unwrap());
        assert_eq!(figures, [10.5, 1.0, 10.0, 18.0, 19.0, 20.0, 20.0]);
        assert_eq!(statistic("p50", &[]), None);
    }
}
