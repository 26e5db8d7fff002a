//! Private matches, which are made from given teams and not by a round.

use bytes::Bytes;
use matchwright_model::{Id, Text, Time};

use super::{Created, NewTicket};

#[derive(Debug, Clone, Default)]
pub struct NewPrivateMatch {
    pub id: Id,
    pub queue: Text,
    pub body: Bytes,
    pub regions: Vec<Text>,
    /// No player is on two of them.
    pub tickets: Vec<NewTicket>,
    /// Counts only among the private matches with the same first player.
    pub idempotency_key: Option<Text>,
    /// A secret for its directors.
    pub seed: Text,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Booked {
    /// The new match, or the earlier one that its idempotency key belongs to.
    Match { id: Id, body: Bytes },
    /// The key's match was cancelled, or got no server.
    CalledOff,
    /// As one of its tickets would have been.
    Refused(Created),
}

/// A private match that waits for a director.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    pub create_time: Time,
    pub id: Id,
    pub regions: Vec<Text>,
}

/// A private match that a director has just been given.
#[derive(Debug, Clone, PartialEq)]
pub struct TakenOffer {
    pub body: Bytes,
    pub seed: Text,
}
