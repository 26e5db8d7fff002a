//! The names under which an experiment's tallies are kept.

use std::fmt;

use matchwright_evidence::By;

use crate::schedule::{Side, Turn};

/// Pairs of periods are dealt in turn into so many units of the test. An experiment then takes the
/// same room and time after a week as after an hour, and to swap a unit is still to swap pairs.
pub(crate) const UNITS: u32 = 32;

/// Results have rows of their own, since another writer adds them.
pub(crate) const RESULTS: &str = " results";

const UNPAIRED: &str = "0 unpaired";

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Part {
    Unit(u32, Side),
    /// B's, outside any pair. It is compared with nothing, but must keep the limits.
    Unpaired,
    /// Of B's, over all its periods. Only those that a limit may ask for are kept.
    Group(By, String),
}

impl Part {
    pub(crate) fn of(turn: Turn) -> Option<Self> {
        match turn.pair {
            Some(pair) => Some(Self::Unit(pair, turn.side)),
            None => (turn.side == Side::B).then_some(Self::Unpaired),
        }
    }

    pub(crate) fn read(name: &str) -> Option<Self> {
        if let Some((by, group)) = name.split_once('=') {
            return Some(Self::Group(
                By::ALL.into_iter().find(|it| it.name() == by)?,
                group.into(),
            ));
        }
        let name = name.trim_end_matches(RESULTS);
        if name == UNPAIRED {
            return Some(Self::Unpaired);
        }
        let (unit, side) = name.split_once(' ')?;
        Some(Self::Unit(unit.parse().ok()?, Side::named(side)?))
    }
}

/// The others start with a digit, so they sort before groups.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit(pair, side) => write!(f, "{} {}", pair % UNITS, side.name()),
            Self::Unpaired => f.write_str(UNPAIRED),
            Self::Group(by, group) => write!(f, "{}={group}", by.name()),
        }
    }
}
