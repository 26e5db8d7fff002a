//! The players of a running match, as a function that looks for joiners sees them.

use matchwright_proto::v1;

use crate::{Attributes, Text, seats_of};

/// A player in a backfill's match.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Seated {
    pub id: Text,
    pub team: u32,
    /// They have claimed a seat, and may yet fail to take it.
    pub arriving: bool,
    pub attributes: Attributes,
    /// Sorted by region.
    pub rtt_ms: Box<[(Text, f64)]>,
}

impl Seated {
    /// Those who play in a match now, team after team: no leaver, no bot and nobody who was erased.
    pub fn all_in(roster: &v1::Match) -> impl Iterator<Item = Self> {
        let playing = seats_of(roster).filter(|(_, seat)| !seat.left && !seat.id.is_empty());
        playing.map(|(index, seat)| Self {
            id: seat.id.as_str().into(),
            team: index.team as u32,
            arriving: false,
            attributes: attributes(seat, roster),
            rtt_ms: seat.rtt_ms.iter().map(|(region, rtt)| (region.into(), *rtt)).collect(),
        })
    }

    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.id.len() + self.attributes.bytes() + size_of_val(&*self.rtt_ms)
    }
}

/// A seat's own attributes and, under other names, its ticket's.
fn attributes(seat: &v1::Seat, roster: &v1::Match) -> Attributes {
    // They were checked when the ticket came.
    let read = |given| Attributes::from_struct(given).unwrap_or_default();
    let own = read(seat.attributes.as_ref());
    let shared = read(roster.ticket_attributes.get(&seat.ticket_id));
    if shared.is_empty() {
        return own;
    }
    let all = own.iter().chain(shared.iter().filter(|(name, _)| !own.has(name)));
    all.map(|(name, value)| (name.into(), value.clone())).collect()
}
