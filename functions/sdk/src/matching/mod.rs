//! What the stock functions are made of, for your own functions too.
//!
//! | Part | Its job |
//! |---|---|
//! | [`Rules`] | Parameters for windows, pings, parties, agreement and long waits |
//! | [`Seekers`] | Applies them to tickets, fills running matches, starts proposals, and reports on the rest |
//! | [`LobbyBuilder`] | Packs parties into even teams, with [`Roles`] if you like |
//! | [`SideBuilder`] | Packs them into unlike [`Sides`], such as one against four |
//! | [`best_pairs`] | Maximum-weight matching |
//!
//! Items that this reference does not show serve the stock functions, and may change in any release.
//!
//! This function makes even 2v2 matches, and has every setting that the stock functions share:
//!
//! ```
//! use matchwright_sdk::{matching::*, prelude::*, testing::{Round, Ticket}};
//!
//! #[derive(Deserialize, JsonSchema)]
//! struct Doubles {
//!     #[serde(flatten)]
//!     rules: Rules,
//! }
//!
//! const SHAPE: Shape = Shape::new(2, 2);
//!
//! impl MatchFunction for Doubles {
//!     fn run(&self, input: &Input, output: &mut Output) -> Result {
//!         let mut seekers = Seekers::read(input, &self.rules, Needs::rated(2), output);
//!         let ratings: Vec<_> = seekers.tickets().map(|ticket| seekers[ticket].rating).collect();
//!         let mut builder = LobbyBuilder::new(&seekers, ratings.clone(), ratings, None);
//!         let mut judge = |draft: &mut Draft| {
//!             draft.split();
//!             Verdict::Keep(draft.lobby().team_gap())
//!         };
//!         for oldest in seekers.by_wait() {
//!             if seekers.is_free(oldest)
//!                 && let Ok(lobby) = builder.build(&seekers, oldest, SHAPE, 4, &mut judge)
//!             {
//!                 builder.propose(&lobby, &mut seekers, output).score(-lobby.team_gap());
//!             }
//!         }
//!         for ticket in seekers.by_wait() {
//!             if seekers.starts_with_bots(ticket, SHAPE.seats()) {
//!                 let lobby = builder.build_with_bots(&seekers, ticket, SHAPE, f64::INFINITY);
//!                 builder.propose(&lobby, &mut seekers, output);
//!             }
//!         }
//!         seekers.finish(input, output, &mut |_| Obstacle::new("too few players are in reach"));
//!         Ok(())
//!     }
//!
//!     fn validate(&self) -> Result {
//!         self.rules.validate()
//!     }
//! }
//!
//! let players = [("ann", 1500), ("bob", 1510), ("cy", 1520), ("dee", 1530)];
//! let tickets = players.map(|(id, rating)| Ticket::new(id).number("rating", rating));
//! let outcome = Round::new().tickets(tickets).run_json::<Doubles>("{}").unwrap();
//! assert_eq!(outcome.teams(), [[["ann", "dee"], ["bob", "cy"]]]);
//! ```

mod applicants;
mod attributes;
mod bench;
mod blossom;
mod builder;
#[cfg(test)]
mod dice;
mod groups;
mod head_starts;
mod hints;
mod id_lists;
mod joining;
mod lanes;
mod limits;
mod lists;
mod lobby;
mod marks;
mod outcome;
mod packing;
mod pairing;
mod party;
mod pings;
mod reading;
mod regions;
mod roles;
mod rules;
mod seating;
mod seekers;
mod shortfall;
mod sides;
mod split;
mod spreading;
mod supply;
mod swaps;
mod target;
mod teammates;

pub use attributes::player_numbers;
pub use builder::{Draft, LobbyBuilder, Verdict};
pub use groups::Agreement;
pub use limits::Override;
pub use lobby::{Lobby, Shape};
pub use marks::{Marks, Spread};
pub use outcome::Obstacle;
pub use pairing::{Entrant, Pairing, best_pairs};
pub use party::{PartyMethod, PartyRating};
pub use regions::Regions;
pub use roles::Roles;
pub use rules::{MAX_NUMBER, OnMaxWait, PingRules, Rules, Window, Windows};
pub use seekers::{Needs, Seeker, Seekers};
pub use shortfall::Shortfall;
pub use sides::{Side, SideAim, SideBuilder, Sides};

/// The stock functions' own parts, which may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use super::{
        attributes::Labels,
        hints::log_absent,
        id_lists::IdLists,
        lanes::{Lane, Lanes, Nearest, Shelf},
        lists::Lists,
        rules::{at_most, ordered, show_defaults},
        target::{
            Goal, Holding, Places, Target, check_beside_target, target_preset, validate_target,
        },
    };
}
