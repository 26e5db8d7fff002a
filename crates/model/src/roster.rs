//! How a running match's roster changes. Seats are only ever added, so each keeps its place.

use std::collections::BTreeSet;

use bytes::Bytes;
use matchwright_proto::v1;
use prost::Message;
use prost_types::value::Kind;

use crate::Invalid;

/// A seat's place in a match's teams.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeatIndex {
    pub team: u64,
    pub seat: u64,
}

/// Places that nobody has held are numbered from here, past the end of any roster.
const FIRST_EMPTY_PLACE: u64 = 1_000_000;

impl SeatIndex {
    /// Numbers for a team's empty places. They only tell its open ones apart.
    pub fn empty_places(team: u64) -> impl Iterator<Item = Self> {
        (FIRST_EMPTY_PLACE..).map(move |seat| Self { team, seat })
    }

    pub fn is_empty_place(self) -> bool {
        self.seat >= FIRST_EMPTY_PLACE
    }

    pub fn find_in(self, roster: &mut v1::Match) -> Option<&mut v1::Seat> {
        roster.teams.get_mut(self.team as usize)?.players.get_mut(self.seat as usize)
    }
}

/// Every seat of a match, team after team.
pub fn seats_of(roster: &v1::Match) -> impl Iterator<Item = (SeatIndex, &v1::Seat)> {
    (0..).zip(&roster.teams).flat_map(|(team, members)| {
        (0..).zip(&members.players).map(move |(seat, found)| (SeatIndex { team, seat }, found))
    })
}

/// Numbers for those of a match's empty places that are not among the `open` seats.
pub fn unopened_places(roster: &v1::Match, open: &BTreeSet<SeatIndex>) -> Vec<SeatIndex> {
    let of_teams = (0..).zip(&roster.teams).flat_map(|(team, members)| {
        let opened = open.iter().filter(|it| it.team == team && it.is_empty_place()).count();
        let unused = SeatIndex::empty_places(team).filter(|index| !open.contains(index));
        unused.take((members.empty_places as usize).saturating_sub(opened))
    });
    of_teams.collect()
}

/// Gives a match's teams the names in its property `team_names`.
pub fn name_teams(game: &mut v1::Match) {
    let names = game.properties.as_ref().and_then(|all| all.fields.get("team_names"));
    let Some(Kind::ListValue(names)) = names.and_then(|names| names.kind.as_ref()) else { return };
    for (team, name) in game.teams.iter_mut().zip(&names.values) {
        if let Some(Kind::StringValue(name)) = &name.kind {
            team.name.clone_from(name);
        }
    }
}

/// A seat's property `role`, or else an empty text.
pub fn role_of(seat: &v1::Seat) -> &str {
    let role = seat.properties.as_ref().and_then(|properties| properties.fields.get("role"));
    match role.and_then(|role| role.kind.as_ref()) {
        Some(Kind::StringValue(role)) => role,
        _ => "",
    }
}

/// Players who entered a running match together.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Joiners {
    /// A `matchwright.v1.Match` of them alone, with each in the team that they join.
    pub body: Bytes,
    /// The seats that they take over.
    pub seats: Vec<SeatIndex>,
}

/// A stored `matchwright.v1.Match`, with joiners at the end of their teams.
pub fn with_joiners(body: Bytes, joined: &[Joiners]) -> Result<Bytes, Invalid> {
    if joined.is_empty() {
        return Ok(body);
    }
    let decode =
        |body| v1::Match::decode(body).map_err(|error| Invalid::new("match", error.to_string()));
    let mut roster = decode(body)?;
    for joiners in joined {
        seat_joiners(&mut roster, decode(joiners.body.clone())?, &joiners.seats);
    }
    Ok(roster.encode_to_vec().into())
}

/// Adds the players of `joiners` at the end of their teams, in place of whoever had these seats.
pub fn seat_joiners(roster: &mut v1::Match, joiners: v1::Match, seats: &[SeatIndex]) {
    for index in seats {
        if let Some(seat) = index.find_in(roster) {
            (seat.left, seat.replaced) = (true, true);
        } else if let Some(team) = roster.teams.get_mut(index.team as usize) {
            team.empty_places = team.empty_places.saturating_sub(1);
        }
    }
    roster.ticket_attributes.extend(joiners.ticket_attributes);
    for (team, new) in roster.teams.iter_mut().zip(joiners.teams) {
        let late = new.players.into_iter().map(|seat| v1::Seat { joined_late: true, ..seat });
        team.players.extend(late);
    }
}
