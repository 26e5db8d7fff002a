//! Everything that is measured, with its name, its unit and how it is taken.

use super::Sample;
use crate::record::{Ending, MatchRow, mean};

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

#[derive(Debug)]
pub(super) struct Measure {
    pub(super) name: &'static str,
    /// For a sentence.
    pub(super) words: &'static str,
    pub(super) unit: Unit,
    pub(super) better: Better,
    pub(super) source: Source,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Source {
    Single(fn(&Sample<'_>) -> Option<f64>),
    /// The share of players whose ticket ended so.
    Ending(Ending),
    PerPlayer(fn(&Sample<'_>) -> Vec<f64>),
    PerMatch(fn(&MatchRow) -> Option<f64>),
}

const fn measure(
    name: &'static str,
    words: &'static str,
    (unit, better): (Unit, Better),
    source: Source,
) -> Measure {
    Measure { name, words, unit, better, source }
}

const COUNT: (Unit, Better) = (Unit::Number, Better::Neither);
const LOSS: (Unit, Better) = (Unit::Share, Better::Lower);
const GAP: (Unit, Better) = (Unit::Points, Better::Lower);

pub(super) static MEASURES: [Measure; 26] = {
    use Better::*;
    use Source::{PerMatch, PerPlayer, Single};
    use Unit::*;
    [
        measure("tickets", "tickets", COUNT, Single(|it| Some(it.tickets.len() as f64))),
        measure("players", "players", COUNT, Single(|it| Some(it.players(|_| true)))),
        measure("matches", "matches", COUNT, Single(|it| Some(it.matches.len() as f64))),
        measure("matched", "players matched", (Share, Higher), Source::Ending(Ending::Matched)),
        measure("abandoned", "players who abandon", LOSS, Source::Ending(Ending::Abandoned)),
        measure("declined", "players who decline", LOSS, Source::Ending(Ending::Declined)),
        measure("given_up", "players given up", LOSS, Source::Ending(Ending::GivenUp)),
        measure("expired", "players expired", LOSS, Source::Ending(Ending::Expired)),
        measure(
            "still_waiting",
            "players left waiting",
            LOSS,
            Source::Ending(Ending::StillWaiting),
        ),
        measure("with_bots", "matches with bots", LOSS, Single(with_bots)),
        measure("off_role", "players off their favourite role", LOSS, Single(off_role)),
        measure("uneven_premades", "matches with uneven premades", LOSS, Single(uneven_premades)),
        measure(
            "uneven_off_role",
            "matches with uneven off-role counts",
            LOSS,
            Single(uneven_off_role),
        ),
        measure("favourite_won", "wins by the favourite", LOSS, Single(favourite_won)),
        measure("wait", "wait", (Seconds, Lower), PerPlayer(waits)),
        measure("top_wait", "wait of the top 1%", (Seconds, Lower), PerPlayer(top_waits)),
        measure("team_gap", "team gap", GAP, PerMatch(|it| it.team_gap)),
        measure("skill_gap", "skill gap", GAP, PerMatch(|it| it.skill_gap)),
        measure("spread", "lobby spread", GAP, PerMatch(|it| it.spread)),
        measure("party_gap", "party gap", GAP, PerMatch(|it| it.party_gap)),
        measure("party_spread", "party spread", GAP, PerMatch(|it| it.party_spread)),
        measure("ping", "ping", (Milliseconds, Lower), PerPlayer(pings)),
        measure("match_size", "match size", COUNT, PerMatch(|it| Some(it.players.into()))),
        measure("teams", "teams per match", COUNT, PerMatch(|it| Some(it.teams.into()))),
        measure("bots", "bots per match", (Number, Lower), PerMatch(|it| Some(it.bots.into()))),
        measure("score", "score", COUNT, PerMatch(|it| it.score)),
    ]
};

fn with_bots(sample: &Sample<'_>) -> Option<f64> {
    mean(sample.matches.iter().map(|game| (game.bots > 0).into()))
}

/// Of those who were seated in a role.
fn off_role(sample: &Sample<'_>) -> Option<f64> {
    let off = sample.tickets.iter().filter_map(|ticket| ticket.off_role).map(f64::from);
    Some(off.reduce(|sum, more| sum + more)? / sample.players(|ticket| ticket.off_role.is_some()))
}

fn uneven_premades(sample: &Sample<'_>) -> Option<f64> {
    mean(sample.matches.iter().filter_map(|game| game.premade_gap).map(|gap| (gap > 1.0).into()))
}

fn uneven_off_role(sample: &Sample<'_>) -> Option<f64> {
    mean(sample.matches.iter().filter_map(|game| game.off_role_gap).map(|gap| (gap > 0.0).into()))
}

fn favourite_won(sample: &Sample<'_>) -> Option<f64> {
    mean(sample.matches.iter().filter_map(|game| game.favourite_won).map(f64::from))
}

/// Those who left or still wait count with the time that they spent. Those who were turned away
/// at once do not count, since their waits of nothing would flatter the rest.
fn waits(sample: &Sample<'_>) -> Vec<f64> {
    let waited = sample.tickets.iter().filter(|ticket| !ticket.refused);
    waited.flat_map(|ticket| std::iter::repeat_n(ticket.wait, ticket.players.into())).collect()
}

/// The waits of the hundredth of the players whose parties have the highest mean rating.
fn top_waits(sample: &Sample<'_>) -> Vec<f64> {
    let waited = sample.tickets.iter().filter(|ticket| !ticket.refused);
    let rated = waited.filter_map(|it| Some((it.rating?, it.wait, it.players.into())));
    let mut players = Vec::from_iter(
        rated.flat_map(|(rating, wait, count)| std::iter::repeat_n((rating, wait), count)),
    );
    // Stable, so that a tie goes by arrival and not by wait.
    players.sort_by(|a, b| b.0.total_cmp(&a.0));
    players[..players.len().div_ceil(100)].iter().map(|&(_, wait)| wait).collect()
}

fn pings(sample: &Sample<'_>) -> Vec<f64> {
    sample.tickets.iter().flat_map(|ticket| sample.run.pings_of(ticket)).collect()
}
