//! The players of a match, and how evenly they are set against each other. Ratings and sizes come
//! from their tickets: only who sits where, in which role, is the function's word.

use foldhash::HashMap;
use matchwright_config::QueueConfig;
use matchwright_host::Proposal;
use matchwright_model::{Attributes, Player, Ticket};

use crate::record::{MatchRow, gap, mean};

/// Team by team, and party by party. Bots have none.
pub(crate) struct Seats<'p>(Vec<Seat<'p>>);

pub(crate) struct Seat<'p> {
    pub(crate) team: usize,
    /// Of its ticket.
    row: usize,
    pub(crate) role: Option<&'p str>,
    /// `None` unless it has a role, and its player a favourite.
    is_off_role: Option<bool>,
    rating: Option<f64>,
    /// The rating in its role, or else the plain one.
    strength: Option<f64>,
}

impl<'p> Seats<'p> {
    pub(crate) fn of(proposal: &'p Proposal, queue: &QueueConfig) -> Self {
        let roles = proposal.seat_texts("role").map(|(row, place, role)| ((row, place), role));
        let (roles, name) = (HashMap::from_iter(roles), queue.rating_attribute());
        let places = proposal.teams().enumerate();
        let places = places.flat_map(|(team, rows)| rows.iter().map(move |&row| (team, row)));
        let mut seats = Vec::new();
        for ((team, row), ticket) in places.zip(proposal.tickets()) {
            for (place, player) in ticket.players().iter().enumerate() {
                let (role, rating) =
                    (roles.get(&(row, place)).copied(), number(ticket, player, name));
                let in_role =
                    role.and_then(|role| number(ticket, player, &format!("{name}.{role}")));
                let is_off_role = role.and_then(|role| {
                    Some(role != favourite(ticket, player, queue.role_attribute())?)
                });
                let strength = in_role.or(rating);
                seats.push(Seat { team, row, role, is_off_role, rating, strength });
            }
        }
        Self(seats)
    }

    /// One for each of the proposal's tickets, in their order.
    pub(crate) fn parties(&self) -> impl Iterator<Item = &[Seat<'p>]> {
        parties(&self.0)
    }

    /// With the figures that follow from the seats.
    pub(crate) fn row(&self) -> MatchRow {
        let teams = || self.0.chunk_by(|a, b| a.team == b.team);
        let ratings = || self.0.iter().filter_map(|seat| seat.rating);
        let by_parties = |team: &[Seat<'_>]| {
            let each = parties(team).filter_map(|party| {
                Some(std::iter::repeat_n(party_rating(party, |it| it.strength)?, party.len()))
            });
            mean(each.flatten())
        };
        let largest_party = |team: &[Seat<'_>]| Some(parties(team).map(<[_]>::len).max()? as f64);
        let off_roles = teams().map(|team| f64::from(off_role(team).unwrap_or(0)));
        MatchRow {
            players: self.0.len() as u32,
            mean_rating: mean(ratings()),
            team_gap: gap(teams().filter_map(|team| mean(team.iter().filter_map(|it| it.strength)))),
            spread: gap(ratings()),
            party_gap: gap(teams().filter_map(by_parties)),
            party_spread: gap(self
                .parties()
                .filter_map(|party| party_rating(party, |it| it.rating))),
            premade_gap: gap(teams().filter_map(largest_party)),
            off_role_gap: off_role(&self.0).and_then(|_| gap(off_roles)),
            ..MatchRow::default()
        }
    }
}

fn parties<'s, 'p>(seats: &'s [Seat<'p>]) -> impl Iterator<Item = &'s [Seat<'p>]> {
    seats.chunk_by(|a, b| a.row == b.row)
}

/// How many are off their favourite role. `None` if none of them could be.
pub(crate) fn off_role(seats: &[Seat<'_>]) -> Option<u32> {
    seats.iter().filter_map(|seat| seat.is_off_role).map(u32::from).reduce(|sum, one| sum + one)
}

/// The stock functions' default, whatever the queue sets, so that every run has one yardstick.
fn party_rating(party: &[Seat<'_>], of: impl Fn(&Seat<'_>) -> Option<f64>) -> Option<f64> {
    let (mean, spread) = (mean(party.iter().filter_map(&of))?, gap(party.iter().filter_map(&of)));
    let bonus = (8.0 * (party.len() - 1) as f64).min(40.0);
    Some(spread.map_or(mean, |spread| (mean + bonus + 0.05 * spread).round()))
}

/// A player's own, or else their ticket's.
fn attribute<'t, T>(
    ticket: &'t Ticket,
    player: &'t Player,
    find: impl Fn(&'t Attributes) -> Option<T>,
) -> Option<T> {
    find(ticket.attributes_of(player)).or_else(|| ticket.attribute(find))
}

pub(crate) fn number(ticket: &Ticket, player: &Player, name: &str) -> Option<f64> {
    attribute(ticket, player, |all| all.number(name)).filter(|number| number.is_finite())
}

/// The first of the roles that a player lists.
pub(crate) fn favourite<'t>(ticket: &'t Ticket, player: &'t Player, name: &str) -> Option<&'t str> {
    let first = |all: &'t Attributes| Some(all.text_list(name)?.first()?.as_str());
    attribute(ticket, player, |all| all.text(name).or_else(|| first(all)))
}
