//! How each measure is taken from a run's rows.

use super::Sample;
use crate::record::{Ending, MatchRow, mean};

#[derive(Debug, Clone, Copy)]
pub(super) enum Source {
    Single(fn(&Sample<'_>) -> Option<f64>),
    /// The share of players whose ticket ended so.
    Ending(Ending),
    PerPlayer(fn(&Sample<'_>) -> Vec<f64>),
    PerMatch(fn(&MatchRow) -> Option<f64>),
}

pub(super) static SOURCES: [(&str, Source); 26] = {
    use Source::{PerMatch, PerPlayer, Single};
    [
        ("tickets", Single(|it| Some(it.tickets.len() as f64))),
        ("players", Single(|it| Some(it.players(|_| true)))),
        ("matches", Single(|it| Some(it.matches.len() as f64))),
        ("matched", Source::Ending(Ending::Matched)),
        ("abandoned", Source::Ending(Ending::Abandoned)),
        ("declined", Source::Ending(Ending::Declined)),
        ("given_up", Source::Ending(Ending::GivenUp)),
        ("expired", Source::Ending(Ending::Expired)),
        ("still_waiting", Source::Ending(Ending::StillWaiting)),
        ("with_bots", Single(with_bots)),
        ("off_role", Single(off_role)),
        ("uneven_premades", Single(uneven_premades)),
        ("uneven_off_role", Single(uneven_off_role)),
        ("favourite_won", Single(favourite_won)),
        ("wait", PerPlayer(waits)),
        ("top_wait", PerPlayer(top_waits)),
        ("team_gap", PerMatch(|it| it.team_gap)),
        ("skill_gap", PerMatch(|it| it.skill_gap)),
        ("spread", PerMatch(|it| it.spread)),
        ("party_gap", PerMatch(|it| it.party_gap)),
        ("party_spread", PerMatch(|it| it.party_spread)),
        ("ping", PerPlayer(pings)),
        ("match_size", PerMatch(|it| Some(it.players.into()))),
        ("teams", PerMatch(|it| Some(it.teams.into()))),
        ("bots", PerMatch(|it| Some(it.bots.into()))),
        ("score", PerMatch(|it| it.score)),
    ]
};

pub(super) fn source_of(measure: &str) -> Option<Source> {
    SOURCES.iter().find(|(name, _)| *name == measure).map(|&(_, source)| source)
}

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

#[cfg(test)]
mod tests {
    #[test]
    fn every_measure_is_taken() {
        let names = matchwright_evidence::MEASURES.each_ref().map(|measure| measure.name);
        assert_eq!(super::SOURCES.map(|(name, _)| name), names);
    }
}
