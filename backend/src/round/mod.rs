//! A round, as both APIs run it. Its steps, in order:
//!
//! | Step | What happens |
//! |---|---|
//! | `select` | The pools choose among the waiting tickets, which become a function's input |
//! | `propose` | The match function proposes matches, and may give tickets up |
//! | `evaluate` | The evaluator accepts proposals that share no ticket |
//! | `claim` | The store takes the accepted matches' tickets, unless they have moved on |
//!
//! A queue proposes and evaluates in one go (`play`), and may `record` that. FetchMatches proposes
//! once for each call, and evaluates once for each cycle. Every step is counted in `measure`.
//!
//! A queue selects for itself, in `native/draw.rs`, since its round may hold only a part of its pools.
//! Its function also has a `memory`.

mod claim;
mod error;
mod evaluate;
mod matchmaker;
mod measure;
mod memory;
mod play;
mod propose;
mod record;
mod select;
mod warm_up;

pub(crate) use self::{
    claim::versions,
    error::RoundError,
    matchmaker::Matchmaker,
    measure::Ending,
    play::ModulePair,
    record::{LastSamples, Played},
    select::{keep_rows, remove_rows},
};

#[derive(Clone, Copy)]
pub(crate) struct Round<'a> {
    matchmaker: &'a Matchmaker,
    kind: RoundKind,
    /// Of the queue or the Open Match profile.
    name: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RoundKind {
    Queue,
    FetchMatches,
    /// A queue's round that is run only to look at its result, for a shadow or an explanation.
    /// Its runs are neither logged nor counted.
    Rehearsal,
}

impl<'a> Round<'a> {
    pub(crate) fn new(matchmaker: &'a Matchmaker, kind: RoundKind, name: &'a str) -> Self {
        Self { matchmaker, kind, name }
    }
}
