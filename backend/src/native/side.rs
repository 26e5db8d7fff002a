//! Which side of its experiment has a queue.
//!
//! The candidate runs as a second [`Queue`] of the same name and definition. So its failures, the size
//! of its rounds and its suspects are its own, and nothing that it does wrong stays with the queue.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use foldhash::HashSet;
use matchwright_experiment::Side;
use matchwright_host::{GivenUp, Input};
use matchwright_notes::memory::Lane;
use matchwright_proto::v1;

use super::{
    experiments::{record_of, stop},
    queue::{Queue, Role},
};
use crate::{
    blocking::off_thread,
    modules::ModuleError,
    round::{Played, RoundError, RoundKind},
};

/// A round that meets a limit is followed by a smaller one, which may pass.
const LIMIT_FAILURES: u32 = 3;

impl Queue {
    pub(super) fn is_candidate(&self) -> bool {
        matches!(self.role, Role::Candidate(_))
    }

    pub(super) fn lane(&self) -> Lane {
        if self.is_candidate() { Lane::Candidate } else { Lane::Live }
    }

    /// Who runs a round now, and what its matches say of that. The shelf is asked each time, so no
    /// backend runs a candidate that another has stopped.
    pub(super) async fn side_now(self: &Arc<Self>) -> (Arc<Self>, Option<v1::ExperimentSide>) {
        let turn = async {
            let challenge = self.challenge()?;
            let reading = record_of(&self.matchmaker, &self.name);
            let (record, now) = tokio::try_join!(reading, self.matchmaker.store.now()).ok()?;
            let running = record.running().filter(|it| it.setup == challenge.setup)?;
            let turn = running.schedule.of_round(now);
            let side = if turn.side == Side::B { &challenge.candidate } else { self };
            Some((side.clone(), Some(running.mark(turn))))
        };
        turn.await.unwrap_or_else(|| (self.clone(), None))
    }

    /// The tickets that a round may end. A candidate with a misspelt attribute may give everyone up,
    /// so it ends only those that the queue's own function would.
    pub(super) async fn seconded(&self, played: &Played, given_up: &[GivenUp]) -> Vec<GivenUp> {
        let (Role::Candidate(live), [_, ..]) = (&self.role, given_up) else {
            return given_up.into();
        };
        let round = self.round(RoundKind::Rehearsal);
        let (input, parameters) = (played.input.clone(), live.parameters.clone());
        let memory = round.recall(Lane::Live, live).await;
        let input = off_thread(move || Input { parameters, memory, ..Input::clone(&input) }).await;
        let output = round.propose(&live.module, input.into(), None).await.ok();
        let agreed = output.and_then(|run| run.result.ok()).into_iter().flat_map(|it| it.given_up);
        let agreed = HashSet::from_iter(agreed.map(|ended| ended.row));
        given_up.iter().filter(|ended| agreed.contains(&ended.row)).cloned().collect()
    }

    /// Stops the experiment of a candidate whose round has failed.
    pub(super) async fn blame_candidate(&self, mark: Option<&v1::ExperimentSide>, failure: &str) {
        if let Some(mark) = mark.filter(|_| self.is_candidate()) {
            let reason = format!("B's rounds fail: {failure}");
            // If the shelf is away, so is the next turn of B.
            _ = stop(&self.matchmaker, &self.name, &mark.id, &reason).await;
        }
    }

    /// `None` if a candidate gets another try. A module's own words may name players, so they stay in
    /// its log, which an erasure reaches.
    pub(super) fn failure_of(&self, error: &RoundError) -> Option<String> {
        match error {
            RoundError::Function { label, cause: ModuleError::Run(cause) }
            | RoundError::Evaluator { label, cause: ModuleError::Run(cause) } => {
                let is_final = !cause.is_limit() || self.failures.load(Relaxed) >= LIMIT_FAILURES;
                let advice = "`matchwright fn recordings --failed` has the error";
                is_final.then(|| format!("{label} ({}); {advice}", cause.label()))
            }
            RoundError::Store(_) | RoundError::Select(_) => None,
            error => Some(error.to_string()),
        }
    }
}
