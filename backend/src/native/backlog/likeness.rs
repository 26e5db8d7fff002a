//! Orders that put tickets which may suit each other side by side. The host cannot know what a
//! function looks for, so each pass over a backlog tries another.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use matchwright_model::{Segment, Ticket, Value};
use rand::{Rng, RngExt, seq::IteratorRandom};

pub(super) struct Likeness<'a> {
    grouping: Grouping,
    rating_attribute: &'a str,
    hasher: FixedState,
}

/// What comes before the rating.
enum Grouping {
    Nothing,
    /// All texts and tags together.
    Labels,
    Attribute(String),
    /// In time this brings any two tickets together.
    Chance,
}

impl<'a> Likeness<'a> {
    /// `sample` is one of the tickets, to take the name of an attribute from.
    pub(super) fn of_pass(
        pass: usize,
        rating_attribute: &'a str,
        sample: &Ticket,
        dice: &mut impl Rng,
    ) -> Self {
        let names = attributes(sample).map(|(name, _)| name.to_owned());
        let grouping = match pass % 4 {
            0 => Grouping::Nothing,
            1 => Grouping::Labels,
            2 => names.choose(dice).map_or(Grouping::Chance, Grouping::Attribute),
            _ => Grouping::Chance,
        };
        Self { grouping, rating_attribute, hasher: FixedState::with_seed(dice.random()) }
    }

    pub(super) fn key(&self, ticket: &Ticket) -> [i64; 3] {
        let group = match &self.grouping {
            Grouping::Nothing => 0,
            Grouping::Labels => {
                let texts = attributes(ticket).filter(|(_, value)| matches!(value, Value::Text(_)));
                let tags = self.hasher.hash_one(&ticket.fields.tags) as i64;
                texts.fold(tags, |sum, (_, text)| sum.wrapping_add(self.rank(text)))
            }
            Grouping::Attribute(wanted) => {
                let found = attributes(ticket).find(|(name, _)| name == wanted);
                found.map_or(i64::MAX, |(_, value)| self.rank(value))
            }
            Grouping::Chance => self.hasher.hash_one(&ticket.id) as i64,
        };
        let pings = ticket.players().iter().take(1).flat_map(|leader| ticket.rtt_ms_of(leader));
        let lowest_ping = pings.map(|(_, rtt_ms)| *rtt_ms as i64).min();
        let rating = Segment::of(ticket, self.rating_attribute, 1).band;
        [group, rating.unwrap_or(i64::MAX), lowest_ping.unwrap_or(0)]
    }

    /// Near for near numbers, and equal for equal texts.
    fn rank(&self, value: &Value) -> i64 {
        match value {
            Value::Number(number) => (number * 1e3) as i64,
            Value::Text(text) => self.hasher.hash_one(text) as i64,
            Value::TextList(list) => self.hasher.hash_one(list.first()) as i64,
            Value::NumberMap(map) => self.hasher.hash_one(map.first().map(|(key, _)| key)) as i64,
        }
    }
}

/// The ticket's own, and its leader's.
fn attributes(ticket: &Ticket) -> impl Iterator<Item = (&str, &Value)> {
    let leader = ticket.players().iter().take(1);
    ticket.attributes().chain(leader.flat_map(|leader| ticket.attributes_of(leader).iter()))
}
