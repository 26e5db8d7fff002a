//! What the recorder hands to the database.

use matchwright_experiment::Entry;
use matchwright_model::{Segment, Time};
use matchwright_proto::v1;
use prost::Message;

use crate::PlayedMatch;

/// A stretch of what happened. No ticket or match is in it twice.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub tickets: Vec<TicketNews>,
    pub matches: Vec<PlayedMatch>,
}

/// What has happened to one ticket.
#[derive(Debug, Clone, Default)]
pub struct TicketNews {
    /// With only the events and samples that are new.
    pub trail: v1::TicketTrail,
    pub party: Party,
    pub create_time: Time,
    pub segment: Segment,
    /// That of its match, once it has one.
    pub rating_gap: Option<f64>,
    /// Its match is private, so it did not wait for one.
    pub is_private: bool,
    /// What its ending adds to its queue's experiments.
    pub experiments: Vec<Entry>,
    /// An encoded `Arrival`, or empty if the ticket was not read.
    pub arrival: Vec<u8>,
}

/// What history has yet to hear of a ticket's players.
#[derive(Debug, Clone, Copy, PartialEq, Eq, prost::Enumeration)]
#[repr(i32)]
pub enum Party {
    New = 0,
    Known = 1,
    /// Some may have joined since it was last written.
    Changed = 2,
}

impl TicketNews {
    /// What it takes to write, in rows of the usual size.
    pub(crate) fn weight(&self) -> usize {
        let v1::TicketTrail { players, events, latency, .. } = &self.trail;
        let bytes = self.trail.encoded_len() + self.arrival.len();
        players.len() + events.len() + latency.len() + bytes / 1_024
    }
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.tickets.is_empty() && self.matches.is_empty()
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let tickets = self.tickets.iter().map(|news| {
            size_of_val(news)
                + news.arrival.len()
                + 3 * news.trail.encoded_len()
                + 1_024 * news.experiments.len()
        });
        tickets.chain(self.matches.iter().map(|played| 10 * played.game.encoded_len())).sum()
    }
}
