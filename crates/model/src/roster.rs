//! How a running match's roster changes. Seats are only ever added, so each keeps its place.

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

impl SeatIndex {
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
        for index in &joiners.seats {
            if let Some(seat) = index.find_in(&mut roster) {
                (seat.left, seat.replaced) = (true, true);
            }
        }
        for (team, new) in roster.teams.iter_mut().zip(decode(joiners.body.clone())?.teams) {
            let late = new.players.into_iter().map(|seat| v1::Seat { joined_late: true, ..seat });
            team.players.extend(late);
        }
    }
    Ok(roster.encode_to_vec().into())
}
