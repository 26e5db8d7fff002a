//! What the stock functions are made of, for your own functions too.

mod attributes;
mod bench;
mod blocks;
mod blossom;
mod builder;
#[cfg(test)]
mod dice;
mod groups;
mod lanes;
mod limits;
mod lists;
mod lobby;
mod outcome;
mod packing;
mod pairing;
mod party;
mod pings;
mod regions;
mod roles;
mod rules;
mod seekers;
mod split;

pub use attributes::{Labels, player_numbers};
pub use builder::{Draft, LobbyBuilder, Shortfall, Verdict};
pub use groups::Agreement;
pub use lanes::{Lane, Lanes, Nearest, Shelf};
pub use limits::Override;
pub use lists::Lists;
pub use lobby::{Lobby, Shape};
pub use outcome::Obstacle;
pub use pairing::{Entrant, Pairing, best_pairs};
pub use party::{PartyMethod, PartyRating};
pub use regions::Regions;
pub use roles::Roles;
pub use rules::{
    MAX_NUMBER, OnMaxWait, PingRules, Rules, Window, Windows, at_most, ordered, show_defaults,
};
pub use seekers::{Needs, Seeker, Seekers};
