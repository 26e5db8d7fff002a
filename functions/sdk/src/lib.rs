//! Write match functions and evaluators for Matchwright.
//!
//! A function is a struct of parameters with a `run` method. It compiles to WebAssembly for the
//! server, and natively for `cargo test`:
//!
//! ```
//! use matchwright_sdk::{prelude::*, testing::{Round, Ticket}};
//!
//! #[derive(Deserialize, JsonSchema)]
//! struct Lobbies {
//!     /// Tickets in one match.
//!     #[schemars(range(min = 1))]
//!     size: usize,
//! }
//!
//! impl MatchFunction for Lobbies {
//!     fn run(&self, input: &Input, output: &mut Output) -> Result {
//!         for pool in input.pools() {
//!             for lobby in pool.tickets.chunks_exact(self.size) {
//!                 output.propose().team(lobby);
//!             }
//!         }
//!         Ok(())
//!     }
//! }
//!
//! export_function!(Lobbies);
//!
//! let round = Round::new().tickets(["ann", "bob", "cy"].map(Ticket::new));
//! assert_eq!(round.run(&Lobbies { size: 2 }).unwrap().teams(), [[["ann", "bob"]]]);
//! ```
//!
//! `schemars`, `serde` and `serde_json` are part of this crate's interface, so it keeps to version 1
//! of each until its own next incompatible release.

mod candidates;
mod columns;
mod entry;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod guest;
mod input;
pub mod matching;
mod output;
pub mod parameters;
mod seated;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
mod wire;

pub use candidates::Candidates;
pub use columns::{NumberMaps, Numbers, RowLists, Strings, TextLists, Texts};
pub use entry::{Attribute, Entry, Extension};
pub use input::{Input, Parties, Ping, Pings, Pool, Table};
pub use output::{BackfillEdit, Bot, MEMORY_BYTES, Notice, Output, Proposal, Waiting};
pub use schemars;
use schemars::JsonSchema;
pub use seated::Seated;
use serde::de::DeserializeOwned;
pub use serde_json;

/// What nearly every module needs.
pub mod prelude {
    pub use schemars::{self, JsonSchema};
    pub use serde::{Deserialize, Serialize};

    pub use crate::{
        Candidates, Evaluator, Input, MatchFunction, Output, Result, export_evaluator,
        export_function, log, parameters::Seconds,
    };
}

/// An error's text reaches the module's author. `Err("why".into())` makes one.
pub type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Proposes matches. The implementing type is the function's parameters.
pub trait MatchFunction: DeserializeOwned + JsonSchema {
    /// After an error nothing in `output` counts, and the tickets keep searching.
    fn run(&self, input: &Input, output: &mut Output) -> Result;

    /// Refuses parameters that have the right types and still make no sense.
    fn validate(&self) -> Result {
        Ok(())
    }

    /// Parameters to lay under those that were given, table by table, before they are read. With
    /// this, one parameter can choose the defaults of others.
    fn preset(_given: &serde_json::Value) -> Option<serde_json::Value> {
        None
    }

    /// Refuses parameters that must not be given together. It sees them before any default.
    fn check_given(_given: &serde_json::Value) -> Result {
        Ok(())
    }
}

/// Chooses among proposals. The implementing type is the evaluator's parameters.
pub trait Evaluator: DeserializeOwned + JsonSchema {
    /// Returns the proposals to accept, each once, best first.
    fn run(&self, candidates: &Candidates) -> Result<Vec<usize>>;

    /// Refuses parameters that have the right types and still make no sense.
    fn validate(&self) -> Result {
        Ok(())
    }
}

/// Adds a line to the run's log. [`log!`] formats one.
pub fn log_line(line: &str) {
    wire::log(line);
}

/// Like `println!`, for the run's log. A run that floods its log fails, so never log per ticket.
#[macro_export]
macro_rules! log {
    ($($format:tt)*) => { $crate::log_line(&::std::format!($($format)*)) };
}

/// Makes a [`MatchFunction`] the one that this crate's WebAssembly module runs.
#[macro_export]
macro_rules! export_function {
    ($function:ty) => {
        $crate::export!(MatchFunction, function, $function);
    };
}

/// Makes an [`Evaluator`] the one that this crate's WebAssembly module runs.
#[macro_export]
macro_rules! export_evaluator {
    ($evaluator:ty) => {
        $crate::export!(Evaluator, evaluator, $evaluator);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export {
    ($kind:ident, $world:ident, $module:ty) => {
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            type MatchwrightExport = $crate::guest::Export<$module>;
    $crate::guest::$world::export!(MatchwrightExport with_types_in $crate::guest::$world);
        };
        // Natively nothing is exported; this keeps a private type from counting as dead code.
        const _: () = _ = <$module as $crate::$kind>::run;
    };
}
