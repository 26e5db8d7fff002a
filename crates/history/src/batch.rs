//! What the recorder hands to the database.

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
    pub create_time: Time,
    pub segment: Segment,
    /// That of its match, once it has one.
    pub rating_gap: Option<f64>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.tickets.is_empty() && self.matches.is_empty()
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let tickets =
            self.tickets.iter().map(|news| size_of_val(news) + 3 * news.trail.encoded_len());
        tickets.chain(self.matches.iter().map(|played| 10 * played.game.encoded_len())).sum()
    }
}
