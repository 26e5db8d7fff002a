//! What a ticket, a match or a result adds to an experiment.
//!
//! A ticket counts for the period in which it joined, whoever then matched it. A match counts for the
//! side that made it.

use std::time::Duration;

use matchwright_evidence::{By, Ending, Expectation, Group, gap, mean};
use matchwright_model::{Segment, Time, limits::ID_BYTES};
use matchwright_proto::v1;
use prost_types::{Struct, value::Kind};

use crate::{
    part::{Part, RESULTS},
    record::Experiment,
    schedule::{Side, Turn},
    tally::Tally,
};

/// A ticket's time in a queue, up to its ending or until now.
pub struct Visit<'a> {
    pub ticket_id: &'a str,
    pub joined: Time,
    pub wait: Duration,
    pub ending: Ending,
    pub players: usize,
    pub segment: &'a Segment,
    /// The match that it was assigned to.
    pub game: Option<&'a v1::Match>,
}

/// Something to add to one of an experiment's tallies.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub experiment: String,
    #[prost(string, tag = "2")]
    pub part: String,
    #[prost(message, required, tag = "3")]
    pub tally: Tally,
}

impl Entry {
    /// Takes back an entry for a result, which has been amended.
    pub fn withdrawn(self) -> Self {
        let Tally { results, won, .. } = self.tally;
        Self { tally: Tally { withdrawn: results, won: -won, ..Tally::default() }, ..self }
    }

    /// For a result, in which the match's favourite took this share of first place.
    pub fn of_result(game: &v1::Match, won: f64) -> Option<Self> {
        let (mark, tally) =
            (game.experiment.as_ref()?, Tally { results: 1, won, ..Tally::default() });
        let part = Part::of(Turn { side: Side::named(&mark.side)?, pair: mark.pair })?;
        Some(Self { experiment: mark.id.clone(), part: format!("{part}{RESULTS}"), tally })
    }
}

impl Experiment {
    /// For a ticket, and for its match if it is the first in that.
    pub fn entries(&self, visit: &Visit<'_>) -> Vec<Entry> {
        let parts = self.parts(visit, &self.divisions()).into_iter();
        let entry = |(part, tally): (Part, _)| Entry {
            experiment: self.id.clone(),
            part: part.to_string(),
            tally,
        };
        parts.map(entry).collect()
    }

    /// Those by which its limits divide the tickets.
    pub fn divisions(&self) -> Vec<By> {
        let grouped = self.stop_if.iter().filter(|limit| limit.contains('['));
        let asked = grouped.filter_map(|it| it.parse::<Expectation>().ok()?.metric().division());
        let asked = Vec::from_iter(asked);
        By::ALL.into_iter().filter(|by| asked.contains(by)).collect()
    }

    pub(crate) fn parts(&self, visit: &Visit<'_>, divisions: &[By]) -> Vec<(Part, Tally)> {
        let mut parts = Vec::new();
        // A pause is neither side's doing.
        if self.was_paused_between(visit.joined, visit.joined + visit.wait) {
            return parts;
        }
        let mut count = |turn: Turn, tally: Tally, is_in_whole: bool| {
            let groups = divisions.iter().filter(|_| turn.side == Side::B);
            parts.extend(groups.map(|&by| (Part::Group(by, visit.group(by)), tally.clone())));
            parts.extend(Part::of(turn).filter(|_| is_in_whole).map(|part| (part, tally)));
        };
        let made_by = visit.game.and_then(|game| game.experiment.as_ref());
        let made_by = made_by.filter(|mark| mark.id == self.id);
        let maker = made_by.and_then(|mark| Side::named(&mark.side));
        let is_in_time = self.end().is_none_or(|end| visit.joined < end);
        if let Some(turn) = self.schedule.of_ticket(visit.joined).filter(|_| is_in_time) {
            let crossed = u64::from(visit.game.is_some() && maker != Some(turn.side));
            count(turn, Tally { crossed, ..visit.tally(self.schedule.tick()) }, true);
        }
        if let (Some(game), Some(side)) = (visit.game, maker)
            && founders(game).any(|seat| seat.ticket_id == visit.ticket_id)
        {
            let is_first = founders(game).next().is_some_and(|it| it.ticket_id == visit.ticket_id);
            count(Turn { side, pair: made_by.and_then(|it| it.pair) }, of_match(game), is_first);
        }
        parts
    }
}

impl Visit<'_> {
    fn tally(&self, tick: Duration) -> Tally {
        let players = [(self.ending.label().into(), self.players as u64)].into();
        let mut tally = Tally { tickets: 1, players, ..Tally::default() };
        // The short waits of those who are turned away at once would flatter the rest.
        if self.ending != Ending::GivenUp || self.wait > 2 * tick {
            (0..self.players).for_each(|_| tally.waits.add(self.wait.as_secs_f64()));
        }
        if let Some(game) = self.game {
            let region = [&game.region].into_iter().chain(&game.regions).find(|it| !it.is_empty());
            let own = seats(game).filter(|seat| seat.ticket_id == self.ticket_id);
            own.filter_map(|seat| seat.rtt_ms.get(region?)).for_each(|&ms| tally.pings.add(ms));
        }
        tally
    }

    fn group(&self, by: By) -> String {
        let Segment { region, band } = self.segment;
        let group = match (by, band) {
            (By::Band, Some(low)) => Group::Number(*low),
            (By::PartySize, _) => Group::Number(self.players as i64),
            (By::Region, _) if !region.is_empty() => {
                Group::Name(region[..region.floor_char_boundary(ID_BYTES)].into())
            }
            _ => Group::None,
        };
        group.to_string()
    }
}

fn seats(game: &v1::Match) -> impl Iterator<Item = &v1::Seat> {
    game.teams.iter().flat_map(|team| &team.players)
}

fn is_founder(seat: &v1::Seat) -> bool {
    !seat.bot && !seat.joined_late
}

/// The players with whom it was made.
fn founders(game: &v1::Match) -> impl Iterator<Item = &v1::Seat> {
    seats(game).filter(|seat| is_founder(seat))
}

fn of_match(game: &v1::Match) -> Tally {
    let name = game.rating.as_ref().map(|it| it.attribute.as_str()).filter(|it| !it.is_empty());
    let number = |holder: Option<&Struct>| match holder?.fields.get(name.unwrap_or("rating"))?.kind
    {
        Some(Kind::NumberValue(rating)) if rating.is_finite() => Some(rating),
        _ => None,
    };
    let rating = |seat: &v1::Seat| {
        number(seat.attributes.as_ref()).or(number(game.ticket_attributes.get(&seat.ticket_id)))
    };
    let means = game.teams.iter().filter_map(|team| {
        mean(team.players.iter().filter(|seat| is_founder(seat)).filter_map(rating))
    });
    let with_bots = u64::from(seats(game).any(|seat| seat.bot));
    let mut tally = Tally { matches: 1, with_bots, ..Tally::default() };
    gap(means).into_iter().for_each(|gap| tally.team_gaps.add(gap));
    gap(founders(game).filter_map(rating)).into_iter().for_each(|gap| tally.spreads.add(gap));
    tally
}
