//! The name of one figure, such as `wait.p95` or `abandoned[region=eu]`.

use std::{fmt, ops::Range, str::FromStr};

use matchwright_model::{Invalid, hint, nearest};

use crate::catalogue::{Better, By, EXPLAIN, Group, MEASURES, Measure, STATISTICS, Unit, rounded};

/// Kept few, since the significance test gets stricter with each metric that it covers.
pub const USUAL_METRICS: [&str; 9] = [
    "wait.p50",
    "wait.p95",
    "wait.p99",
    "team_gap.mean",
    "team_gap.p95",
    "spread.mean",
    "ping.mean",
    "matched",
    "with_bots",
];

/// Stands for each group of a division.
const EVERY_GROUP: &str = "*";

/// Tickets and their matches, of which metrics can be taken.
pub trait Figures: Sized {
    /// Over all of them, whatever group the metric names.
    fn figure(&self, metric: &Metric) -> Option<f64>;

    fn groups(&self, by: By) -> Vec<(Group, Self)>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Metric {
    /// `None` for a number of the function's explanations.
    measure: Option<&'static Measure>,
    /// The measure's name, or the explained number's.
    name: String,
    statistic: Option<&'static str>,
    group: Option<(By, String)>,
}

#[derive(Debug, thiserror::Error)]
pub enum MetricError {
    #[error("there is no metric {}; {hint}", Invalid::quote(.given))]
    Unknown { given: String, hint: String },
    #[error(
        "name a group as [band=2000], [region=eu], [party_size=5], [role=tank] or [period=10m]"
    )]
    Group,
    #[error("name a period by its start, as in [period=10m], or several as in [period=10m..30m]")]
    Period,
}

impl FromStr for Metric {
    type Err = MetricError;

    fn from_str(text: &str) -> Result<Self, MetricError> {
        let (path, group) = match text.trim().split_once('[') {
            Some((path, group)) => (path.trim_end(), Some(read_group(group)?)),
            None => (text.trim(), None),
        };
        let (name, statistic) = match path.rsplit_once('.') {
            Some((name, last)) => (name, STATISTICS.into_iter().find(|&known| known == last)),
            None => (path, None),
        };
        if let (Some((EXPLAIN, name)), Some(_)) = (name.split_once('.'), statistic) {
            return Ok(Self { measure: None, name: name.into(), statistic, group });
        }
        let meant = nearest_metric(path);
        if meant.as_deref() != Some(path) {
            let hint = match meant {
                Some(meant) => format!("the nearest is {}", Invalid::quote(&meant)),
                None => hint(path, MEASURES.iter().map(|measure| measure.name)),
            };
            return Err(MetricError::Unknown { given: path.into(), hint });
        }
        let measure = MEASURES.iter().find(|measure| measure.name == name);
        Ok(Self { measure, name: name.into(), statistic, group })
    }
}

/// `text` is what follows the opening bracket.
fn read_group(text: &str) -> Result<(By, String), MetricError> {
    let parts = text.strip_suffix(']').and_then(|inside| inside.split_once('='));
    let group = parts.and_then(|(by, group)| {
        let by = By::ALL.into_iter().find(|known| known.name() == by.trim())?;
        Some((by, group.trim().to_owned()))
    });
    match group.ok_or(MetricError::Group)? {
        (By::Period, wanted) if wanted != EVERY_GROUP && starts(&wanted).is_none() => {
            Err(MetricError::Period)
        }
        group => Ok(group),
    }
}

/// The seconds at which the periods start that `10m`, `10m..30m` or `10m..` names.
fn starts(text: &str) -> Option<Range<i64>> {
    let seconds = |text: &str| {
        let with_unit = || humantime::parse_duration(text).ok()?.as_secs().try_into().ok();
        text.trim().parse::<u32>().ok().or_else(with_unit).map(i64::from)
    };
    match text.split_once("..") {
        Some((from, "")) => Some(seconds(from)?..i64::MAX),
        Some((from, until)) => Some(seconds(from)?..seconds(until)?),
        None => seconds(text).map(|start| start..start + 1),
    }
}

/// The valid metric that `path` most resembles, which is `path` itself if it is valid.
fn nearest_metric(path: &str) -> Option<String> {
    let (name, statistic) = path.split_once('.').unwrap_or((path, "p95"));
    if name == EXPLAIN {
        return Some(format!("{path}.p95"));
    }
    let meant = nearest(name, MEASURES.iter().map(|measure| measure.name))?;
    Some(match MEASURES.iter().find(|measure| measure.name == meant)?.has_statistics {
        false => meant.into(),
        true => format!("{meant}.{}", nearest(statistic, STATISTICS).unwrap_or("p95")),
    })
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = self.measure.is_none().then_some(EXPLAIN);
        let parts = start.into_iter().chain([self.name.as_str()]).chain(self.statistic);
        f.write_str(&Vec::from_iter(parts).join("."))?;
        self.group.iter().try_for_each(|(by, group)| write!(f, "[{}={group}]", by.name()))
    }
}

impl Metric {
    /// Of its measure, or of its explained number.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn statistic(&self) -> Option<&'static str> {
        self.statistic
    }

    pub fn is_explained(&self) -> bool {
        self.measure.is_none()
    }

    /// What it divides the tickets by, if it names a group.
    pub fn division(&self) -> Option<By> {
        self.group.as_ref().map(|&(by, _)| by)
    }

    /// Whether an experiment on a live queue measures it.
    pub fn is_live(&self) -> bool {
        self.measure.is_some_and(|measure| measure.is_live)
            && match self.division() {
                None => true,
                Some(By::Band | By::Region | By::PartySize) => self.name != "favourite_won",
                Some(By::Role | By::Period) => false,
            }
    }

    pub fn unit(&self) -> Unit {
        self.measure.map_or(Unit::Number, |measure| measure.unit)
    }

    pub fn better(&self) -> Better {
        self.measure.map_or(Better::Neither, |measure| measure.better)
    }

    /// As in "median wait".
    pub fn words(&self) -> String {
        let subject = self.measure.map_or(self.name.as_str(), |measure| measure.words);
        let words = match self.statistic {
            None => subject.into(),
            Some("p50") => format!("median {subject}"),
            Some("min") => format!("lowest {subject}"),
            Some("max") => format!("highest {subject}"),
            Some(statistic) => format!("{statistic} {subject}"),
        };
        match &self.group {
            Some((by, group)) => format!("{words} ({} {group})", by.name().replace('_', " ")),
            None => words,
        }
    }

    /// `None` when there is no data for it. Over every group, it is the worst group's.
    pub fn value(&self, sample: &impl Figures) -> Option<f64> {
        self.extreme(sample, self.better() != Better::Higher)
    }

    /// The highest or the lowest figure of the groups that it names and that have data.
    pub(crate) fn extreme(&self, sample: &impl Figures, highest: bool) -> Option<f64> {
        let Some((by, wanted)) = &self.group else { return sample.figure(self).map(rounded) };
        let starts = starts(wanted).filter(|_| *by == By::Period);
        let is_named = |group: &Group| match (group, &starts) {
            (Group::Number(start), Some(starts)) => starts.contains(start),
            _ => wanted == EVERY_GROUP || group.to_string() == *wanted,
        };
        let named = sample.groups(*by).into_iter().filter(|(group, _)| is_named(group));
        let figures = named.filter_map(|(_, sample)| sample.figure(self).map(rounded));
        figures.reduce(if highest { f64::max } else { f64::min })
    }
}
