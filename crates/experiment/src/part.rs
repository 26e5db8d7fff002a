//! The names under which an experiment's tallies are kept.

use std::fmt;

use matchwright_evidence::By;

use crate::schedule::Side;

/// Pairs of periods are dealt in turn into so many units of the test. An experiment then takes the
/// same room and time after a week as after an hour, and to swap a unit is still to swap pairs.
pub(crate) const UNITS: u32 = 32;

/// Results have rows of their own, since another writer adds them.
const RESULTS: &str = " results";

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Part {
    Unit(u32, Side),
    Results(u32, Side),
    /// Of B's, over all its periods. Only those that a limit may ask for are kept.
    Group(By, String),
}

impl Part {
    pub(crate) fn read(name: &str) -> Option<Self> {
        if let Some((by, group)) = name.split_once('=') {
            return Some(Self::Group(
                By::ALL.into_iter().find(|it| it.name() == by)?,
                group.into(),
            ));
        }
        let (unit, side) = name.trim_end_matches(RESULTS).split_once(' ')?;
        Some(Self::Unit(unit.parse().ok()?, Side::named(side)?))
    }
}

/// Units start with a digit, so they sort before groups.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit(pair, side) => write!(f, "{} {}", pair % UNITS, side.name()),
            Self::Results(pair, side) => write!(f, "{} {}{RESULTS}", pair % UNITS, side.name()),
            Self::Group(by, group) => write!(f, "{}={group}", by.name()),
        }
    }
}
