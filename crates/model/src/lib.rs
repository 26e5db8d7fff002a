//! What is matched: tickets and their players, backfills, and the filters that select them.
//!
//! Everything here is plain data. It is checked once, where it enters, and is then shared by the
//! index, the function host and the services.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod annex;
mod any;
mod assignment;
mod attributes;
mod backfill;
mod body;
mod draft;
mod fields;
mod id;
mod invalid;
pub mod json;
mod ladders;
pub mod limits;
mod matchmaker_data;
mod nearest;
pub mod outlook;
mod party;
mod pem;
mod pool;
mod printable;
mod roster;
mod seated;
mod segment;
pub mod storage;
mod ticket;
mod time;
mod traits;

pub use annex::{PartyRatings, Points};
pub use any::{pack, unpack};
pub use assignment::*;
pub use attributes::{Attributes, Value};
pub use backfill::*;
pub use body::{FILE_END_ARGUMENT, LEAVES_ARGUMENT, PARTY_EXTENSION, QUEUE_ARGUMENT};
pub use compact_str::CompactString as Text;
pub use fields::Fields;
pub use id::Id;
pub use invalid::Invalid;
pub use ladders::{RatingScheme, rate_seats_by_role};
pub use matchmaker_data::{matchmaker_layout, with_matchmaker_data};
pub use nearest::{hint, nearest};
pub use party::{Background, Player, SIZE_ARGUMENT, check_player, implied_size};
pub use pem::{NotPem, pem_text};
pub use pool::{NumberRange, Pool};
pub use printable::printable;
pub use roster::*;
pub use seated::{Seated, ticket_attributes};
pub use segment::Segment;
pub use ticket::Ticket;
pub use time::Time;
pub use traits::{OPEN_PREFIX, TraitNames, Traits};
