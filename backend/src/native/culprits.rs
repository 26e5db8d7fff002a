//! What a queue learns from each round: how large the next may be, and which tickets fail it.

use std::sync::Arc;

use matchwright_host::Input;
use parking_lot::Mutex;

use super::{facts, queue::Queue};
use crate::{
    culprits::{Culprits, Rounds},
    modules::Configured,
    round::{Matchmaker, Played},
};

impl Rounds for Queue {
    const ENDS_CULPRITS: bool = true;

    fn culprits(&self) -> &Mutex<Culprits> {
        &self.culprits
    }

    fn matchmaker(&self) -> &Matchmaker {
        &self.matchmaker
    }

    fn played_with(&self) -> Option<(Configured, Option<Configured>)> {
        let modules = self.modules().ok()?;
        Some((modules.function.clone(), Some(modules.evaluator.clone())))
    }

    fn add_facts(input: &mut Input) {
        input.asked_about = facts::rows_to_ask_about(input.tickets.len());
        facts::add_backgrounds(input);
    }

    fn restore_room(&self, room: usize) {
        self.round_size.lock().restore(room);
    }
}

impl Queue {
    /// Shrinks or grows the next round by how this one went, and has a failure looked into.
    pub(super) fn learn_from(self: &Arc<Self>, played: &Played) {
        let (input, mut culprits) = (&played.input, self.culprits.lock());
        let awaits_fallback = played.failure().is_some() && self.awaits_fallback();
        match (played.failure(), played.decision()) {
            // A version that the queue can leave is blamed before any ticket is.
            (Some(error), _) if awaits_fallback && !error.is_limit() => {}
            (Some(error), _) if culprits.suspects_in(input) == 0 => {
                self.backlog.lock().failed();
                let room = self.round_size.lock().failed(input.weight(), error);
                // A candidate is stopped, and no ticket is blamed for it.
                if !awaits_fallback && !self.is_candidate() {
                    culprits.failed(input, error, room);
                }
            }
            (Some(error), _) => culprits.failed(input, error, self.room()),
            (_, Ok(decision)) => {
                self.round_size.lock().passed(input.weight(), !decision.matches.is_empty());
                culprits.passed(input, &decision.matches);
            }
            _ => {}
        }
        culprits.follow_up(self);
    }
}
