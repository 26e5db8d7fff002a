//! What the server knows of a ticket beyond what either API shows.

use std::collections::BTreeMap;

use prost::Message;

/// It follows the `openmatch.Ticket` in a body, under field numbers which that passes over.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Annex {
    /// The ticket has a party like a native one, but came through Open Match.
    #[prost(bool, tag = "1000")]
    pub(crate) from_open_match: bool,
    /// By ladder.
    #[prost(btree_map = "string, message", tag = "1001")]
    pub(crate) ladders: BTreeMap<String, PartyRatings>,
}

/// A party's stored ratings on one ladder, in the order of its players.
#[derive(Clone, PartialEq, Message)]
pub struct PartyRatings {
    #[prost(double, repeated, tag = "1")]
    ratings: Vec<f64>,
    #[prost(double, repeated, tag = "2")]
    rds: Vec<f64>,
}

/// A rating and its RD.
pub type Points = (f64, f64);

impl PartyRatings {
    pub(crate) fn of(&self, player: usize) -> Option<Points> {
        Some((*self.ratings.get(player)?, *self.rds.get(player)?))
    }
}

impl FromIterator<Points> for PartyRatings {
    fn from_iter<I: IntoIterator<Item = Points>>(players: I) -> Self {
        let (ratings, rds) = players.into_iter().unzip();
        Self { ratings, rds }
    }
}
