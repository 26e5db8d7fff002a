//! The players of a running match, as a function that looks for joiners sees them.

use std::{collections::BTreeMap, sync::Arc};

use matchwright_proto::v1;
use prost_types::Struct;

use crate::{Attributes, QUEUE_ARGUMENT, Text, Ticket, attributes::Value, seats_of};

/// A player in a backfill's match.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Seated {
    pub id: Text,
    pub team: u32,
    /// They have claimed a seat, and may yet fail to take it.
    pub arriving: bool,
    pub own: Attributes,
    /// Their ticket's, which its party shares.
    pub shared: Arc<Attributes>,
    /// Sorted by region.
    pub rtt_ms: Box<[(Text, f64)]>,
}

impl Seated {
    /// Those who play in a match now, team after team: no leaver, no bot and nobody who was erased.
    pub fn all_in(roster: &v1::Match) -> Vec<Self> {
        // They were checked when the ticket came.
        let read = |given: Option<&Struct>| Attributes::from_struct(given).unwrap_or_default();
        let by_ticket = roster.ticket_attributes.iter();
        let by_ticket =
            BTreeMap::from_iter(by_ticket.map(|(id, all)| (id, Arc::new(read(Some(all))))));
        let none = Arc::default();
        let playing = seats_of(roster).filter(|(_, seat)| !seat.left && !seat.id.is_empty());
        let players = playing.map(|(index, seat)| Self {
            id: seat.id.as_str().into(),
            team: index.team as u32,
            arriving: false,
            own: read(seat.attributes.as_ref()),
            shared: by_ticket.get(&seat.ticket_id).unwrap_or(&none).clone(),
            rtt_ms: seat
                .rtt_ms
                .iter()
                .map(|(region, rtt)| (region.as_str().into(), *rtt))
                .collect(),
        });
        players.collect()
    }

    /// As [`Seated::all_in`], but in these `lists` of ids a ticket's count beside its player's own,
    /// as they do while it waits. Under a rule set they only ever stand in.
    pub fn with_whole_lists(roster: &v1::Match, lists: [&str; 2]) -> Vec<Self> {
        let mut players = Self::all_in(roster);
        for player in players.iter_mut().filter(|_| roster.matchmaker_layout.is_none()) {
            lists.into_iter().for_each(|name| player.join_lists(name));
        }
        players
    }

    fn join_lists(&mut self, name: &str) {
        if self.own.has(name) && self.shared.has(name) {
            let ids = ids_in(&self.own, name).chain(ids_in(&self.shared, name));
            let joined = (Text::from(name), Value::TextList(ids.collect()));
            let others = self.own.iter().filter(|(other, _)| *other != name);
            let others = others.map(|(other, value)| (Text::from(other), value.clone()));
            self.own = others.chain([joined]).collect();
        }
    }

    /// Where to look for an attribute: among their own, or else their ticket's.
    pub fn attributes_for(&self, name: &str) -> &Attributes {
        if self.own.has(name) { &self.own } else { &self.shared }
    }

    /// About what all their columns take.
    pub fn bytes(&self) -> usize {
        self.id.len() + self.own.bytes() + self.shared.bytes() + size_of_val(&*self.rtt_ms)
    }
}

/// The ids in an attribute that is a list of them, or a single one.
pub(crate) fn ids_in(all: &Attributes, name: &str) -> impl Iterator<Item = Text> {
    let listed = all.text_list(name).unwrap_or_default().iter().cloned();
    let number = all.number(name).map(|id| Text::from(id.to_string().as_str()));
    listed.chain(all.text(name).map(Text::from)).chain(number)
}

/// For a match's `ticket_attributes`: what these tickets say beside their players.
pub fn ticket_attributes(tickets: &[&Ticket]) -> BTreeMap<String, Struct> {
    let of_each = tickets.iter().filter_map(|ticket| {
        let added = ticket.attributes().filter(|&given| {
            let lacks = |own: &Attributes| own.iter().all(|it| it != given);
            given.0 != QUEUE_ARGUMENT
                && ticket.players().iter().any(|player| lacks(ticket.attributes_of(player)))
        });
        let fields = BTreeMap::from_iter(added.map(|(name, value)| (name.into(), value.into())));
        (!fields.is_empty()).then(|| (ticket.id.to_string(), Struct { fields }))
    });
    of_each.collect()
}
