//! Everything that is measured, with its name and its unit, and the groups that it is divided by.

use std::fmt;

use matchwright_model::Text;

pub const STATISTICS: [&str; 7] = ["mean", "min", "p50", "p90", "p95", "p99", "max"];

/// The key under which the numbers of the function's explanations are measured.
pub const EXPLAIN: &str = "explain";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Milliseconds,
    /// Of rating.
    Points,
    /// From 0 to 1.
    Share,
    Number,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Better {
    Lower,
    Higher,
    Neither,
}

/// A way to divide tickets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum By {
    Band,
    Region,
    PartySize,
    /// The favourite of the party's leader.
    Role,
    /// When they joined.
    Period,
}

/// One part of such a division.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// The low end of a band, a party's size, or the second at which a period starts.
    Number(i64),
    Name(Text),
    /// Tickets with no rating, region or role.
    None,
}

/// How a ticket ended. Its label names the share of players whose tickets ended so.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Matched,
    /// Its players ran out of patience.
    Abandoned,
    /// One of its players declined a match, or did not answer.
    Declined,
    GivenUp,
    /// It reached `tickets.lifetime`.
    Expired,
    StillWaiting,
}

impl Ending {
    pub fn label(self) -> &'static str {
        match self {
            Self::Matched => "matched",
            Self::Abandoned => "abandoned",
            Self::Declined => "declined",
            Self::GivenUp => "given_up",
            Self::Expired => "expired",
            Self::StillWaiting => "still_waiting",
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Measure {
    pub name: &'static str,
    /// For a sentence.
    pub(crate) words: &'static str,
    pub(crate) unit: Unit,
    pub(crate) better: Better,
    /// It has a value for each player or match, so a metric names one of its [`STATISTICS`].
    pub(crate) has_statistics: bool,
    /// An experiment on a live queue measures it too.
    pub is_live: bool,
}

const fn single(
    name: &'static str,
    words: &'static str,
    (unit, better): (Unit, Better),
) -> Measure {
    Measure { name, words, unit, better, has_statistics: false, is_live: false }
}

const fn each(name: &'static str, words: &'static str, kind: (Unit, Better)) -> Measure {
    Measure { has_statistics: true, ..single(name, words, kind) }
}

const fn live(measure: Measure) -> Measure {
    Measure { is_live: true, ..measure }
}

const COUNT: (Unit, Better) = (Unit::Number, Better::Neither);
const LOSS: (Unit, Better) = (Unit::Share, Better::Lower);
const GAP: (Unit, Better) = (Unit::Points, Better::Lower);
const WAIT: (Unit, Better) = (Unit::Seconds, Better::Lower);

pub static MEASURES: [Measure; 26] = [
    single("tickets", "tickets", COUNT),
    single("players", "players", COUNT),
    single("matches", "matches", COUNT),
    live(single("matched", "players matched", (Unit::Share, Better::Higher))),
    live(single("abandoned", "players who abandon", LOSS)),
    live(single("declined", "players who decline", LOSS)),
    live(single("given_up", "players given up", LOSS)),
    live(single("expired", "players expired", LOSS)),
    live(single("still_waiting", "players left waiting", LOSS)),
    live(single("with_bots", "matches with bots", LOSS)),
    single("off_role", "players off their favourite role", LOSS),
    single("uneven_premades", "matches with uneven premades", LOSS),
    single("uneven_off_role", "matches with uneven off-role counts", LOSS),
    live(single("favourite_won", "wins by the favourite", LOSS)),
    live(each("wait", "wait", WAIT)),
    each("top_wait", "wait of the top 1%", WAIT),
    live(each("team_gap", "team gap", GAP)),
    each("skill_gap", "skill gap", GAP),
    live(each("spread", "lobby spread", GAP)),
    each("party_gap", "party gap", GAP),
    each("party_spread", "party spread", GAP),
    live(each("ping", "ping", (Unit::Milliseconds, Better::Lower))),
    each("match_size", "match size", COUNT),
    each("teams", "teams per match", COUNT),
    each("bots", "bots per match", (Unit::Number, Better::Lower)),
    each("score", "score", COUNT),
];

impl Unit {
    pub const ALL: [Self; 5] =
        [Self::Seconds, Self::Milliseconds, Self::Points, Self::Share, Self::Number];

    pub fn name(self) -> &'static str {
        match self {
            Self::Seconds => "seconds",
            Self::Milliseconds => "milliseconds",
            Self::Points => "points",
            Self::Share => "share",
            Self::Number => "number",
        }
    }
}

impl By {
    pub const ALL: [Self; 5] =
        [Self::Band, Self::Region, Self::PartySize, Self::Role, Self::Period];

    pub fn name(self) -> &'static str {
        match self {
            Self::Band => "band",
            Self::Region => "region",
            Self::PartySize => "party_size",
            Self::Role => "role",
            Self::Period => "period",
        }
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
            Self::None => f.write_str("none"),
        }
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The highest less the lowest of two or more.
pub fn gap(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = values.into_iter();
    let (first, second) = (values.next()?, values.next()?);
    let ends = (first.min(second), first.max(second));
    let (low, high) = values.fold(ends, |(low, high), it| (low.min(it), high.max(it)));
    Some(high - low)
}

/// Without the noise in its last digits.
pub fn rounded(value: f64) -> f64 {
    if value.abs() < 1e9 { (value * 1e9).round() / 1e9 + 0.0 } else { value }
}
