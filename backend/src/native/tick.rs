//! One tick of a queue: its round, up to the proposals that the evaluator accepts.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use matchwright_host::{Input, Proposal};
use matchwright_proto::v1::{ExperimentSide, QueueNotice};
use matchwright_query::Selection;

use super::{backfills, facts, queue::Queue};
use crate::{
    modules::ModuleUse,
    round::{Ending, Round, RoundError, RoundKind},
};

impl Queue {
    /// `mark` is the side that it runs for, in an experiment.
    pub(super) async fn run_round(
        self: &Arc<Self>,
        mark: Option<&ExperimentSide>,
    ) -> Result<Vec<Proposal>, RoundError> {
        let round = self.round(RoundKind::Queue);
        let measured = round.start_timer();
        let mut notices = Vec::new();
        let (seen, is_whole, outcome) = match self.draw().await {
            Ok(drawn) => {
                let (seen, is_whole) =
                    ((drawn.selection.now, drawn.waiting()), drawn.left_out == 0);
                let deciding = self.decide(round, drawn.selection, mark, &mut notices);
                (Some(seen), is_whole, measured.span.within(deciding).await)
            }
            Err(error) => (None, false, Err(error.into())),
        };
        measured.end(match (&outcome, seen) {
            (Ok(_), Some((_, 0))) => Ending::Empty,
            (Ok(_), _) => Ending::Ok,
            (Err(RoundError::Store(_)), _) => Ending::StoreFailed,
            (Err(_), _) => Ending::Failed,
        });
        let error = match &outcome {
            Ok(_) => String::new(),
            Err(RoundError::Store(_)) => return outcome,
            Err(error) => error.to_string(),
        };
        let (now, tickets) = match seen {
            Some(seen) => seen,
            None => (self.matchmaker.store.now().await?, 0),
        };
        self.report(now, tickets, &error, notices);
        match &outcome {
            Err(error) if error.blames_function() || self.is_candidate() => self.count_failure(),
            // To do nothing with a part of the tickets does not show that a function works.
            Ok(matches) if !matches.is_empty() || (is_whole && tickets > 0) => {
                self.failures.store(0, Relaxed)
            }
            _ => {}
        }
        if let Some(failure) = outcome.as_ref().err().and_then(|error| self.failure_of(error)) {
            self.blame_candidate(mark, &failure).await;
        }
        outcome
    }

    /// The round's input, with the queue's own backfills, facts and memory.
    pub(super) async fn input(
        &self,
        round: Round<'_>,
        mut selection: Selection,
    ) -> Result<Input, RoundError> {
        let (function, pools) = (&self.modules()?.function, &self.config.pools);
        let mut openings = self.matchmaker.store.openings_of(self.name.as_str().into()).await?;
        self.culprits.lock().keep_out(&mut openings);
        backfills::offer(
            &self.config,
            openings,
            self.room(),
            &self.matchmaker.store,
            &mut selection,
        )
        .await?;
        let mut input = round.input(function, pools, selection);
        facts::add(&mut input, &self.config, &self.matchmaker.store).await?;
        input.memory = round.recall(self.lane(), function).await;
        Ok(input)
    }

    async fn decide(
        self: &Arc<Self>,
        round: Round<'_>,
        selection: Selection,
        mark: Option<&ExperimentSide>,
        notices: &mut Vec<QueueNotice>,
    ) -> Result<Vec<Proposal>, RoundError> {
        let modules = self.modules()?;
        if selection.tickets.records.is_empty() {
            return Ok(Vec::new());
        }
        let mut played = round.play(modules.clone(), self.input(round, selection).await?).await?;
        played.experiment = mark.cloned();
        self.matchmaker.recorder.sample(&played, &self.sampled);
        self.start_shadow(&played);
        self.learn_from(&played);
        round.remember(self.lane(), &played).await;
        *notices = played.notices();

        let decision = played.decision()?;
        let given_up = self.seconded(&played, &decision.output.given_up).await;
        round.give_up(&played.input, &given_up).await?;
        facts::publish_searches(&played.input, decision, &self.matchmaker.store).await;
        Ok(decision.matches.clone())
    }

    /// Whether more failures in a row would take the queue to an earlier version of its function.
    pub(super) fn awaits_fallback(&self) -> bool {
        let name = self.modules().ok().and_then(|it| it.function.module.name.as_deref());
        self.config.fall_back_after.is_some_and(|limit| self.failures.load(Relaxed) <= limit)
            && !self.plan.is_pinned
            && self.plan.fallback.is_none()
            && name.is_some_and(|name| self.matchmaker.library.before_live(name).is_some())
    }

    /// Tries to fall back after every `fall_back_after` failures, so a failed attempt is repeated.
    fn count_failure(self: &Arc<Self>) {
        let failures = self.failures.fetch_add(1, Relaxed).wrapping_add(1);
        let (Some(limit), Ok(modules)) = (self.config.fall_back_after, self.modules()) else {
            return;
        };
        if self.plan.is_pinned || self.plan.fallback.is_some() || !failures.is_multiple_of(limit) {
            return;
        }
        let (queue, failing) = (self.clone(), modules.function.module.clone());
        tokio::spawn(async move {
            let (library, used) =
                (&queue.matchmaker.library, ModuleUse::function(&queue.name, &queue.config));
            if let Err(refusal) = library.fall_back(&failing, used).await
                && failures == limit
            {
                let what = format!(
                    "keeps failing, and the queue {} cannot fall back: {refusal}",
                    queue.name
                );
                library.announce(&failing, &queue.name, &what).await;
            }
        });
    }
}
