//! One round of a queue, up to the proposals that its evaluator accepts.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use matchwright_host::{self as host, Input, Matcher, Proposal};
use matchwright_model::Time;
use matchwright_query::{SelectError, Selection};
use matchwright_store::Error;
use tokio::time::Instant;

use super::{Queue, backfills, facts, plan::Modules};
use crate::{
    activity::Ran,
    measures::{self, Ending},
    recorder::Played,
    registry::{Entry, ModuleError, Use},
    sandbox::give_up,
};

/// How often the shelf hears that a queue is being polled, while its rounds end alike.
const REPORT_INTERVAL: Duration = Duration::from_secs(4);

/// Whether a last round of this age means that no director is polling. A round may be slow, and is
/// reported only now and then.
pub(super) fn is_overdue(age: Duration, tick: Duration) -> bool {
    age > 2 * tick + 3 * REPORT_INTERVAL
}

/// Why a round made no matches. All but the store's are for the function's author.
#[derive(Debug, thiserror::Error)]
pub(super) enum RoundError {
    #[error("{0}")]
    Function(String),
    #[error("{0}")]
    Other(String),
    #[error(transparent)]
    Store(#[from] Error),
}

impl Queue {
    pub(super) async fn run_round(self: &Arc<Self>) -> Result<Vec<Proposal>, RoundError> {
        let measured = measures::Round::begin(self.shared.tenant.name(), &self.name);
        let (seen, outcome) = match self.select().await {
            Ok(selection) => {
                let seen = (selection.now, selection.tickets.records.len());
                (Some(seen), measured.span.within(self.decide(selection)).await)
            }
            Err(error) => (None, Err(error)),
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
            None => (self.shared.store.now().await?, 0),
        };
        self.report(now, tickets, &error);
        match &outcome {
            Err(RoundError::Function(_)) => self.count_failure(),
            Ok(_) if tickets > 0 => self.failures.store(0, Relaxed),
            _ => {}
        }
        outcome
    }

    pub(super) fn modules(&self) -> Result<&Modules, RoundError> {
        self.plan.modules.as_ref().map_err(|missing| RoundError::Other(missing.clone()))
    }

    pub(super) async fn select(&self) -> Result<Selection, RoundError> {
        match self.shared.index.select(&self.config.pools).await {
            Ok(selection) => Ok(self.rate_guests(selection).await),
            Err(SelectError::Store(error)) => Err(RoundError::Store(error)),
            Err(error) => Err(RoundError::Other(error.to_string())),
        }
    }

    pub(super) async fn input(&self, mut selection: Selection) -> Result<Input, RoundError> {
        let (function, pools) = (&self.modules()?.function, &self.config.pools);
        backfills::offer(&self.name, pools, &self.shared.store, &mut selection).await?;
        let mut input = function.input(self.name.clone(), pools, selection);
        facts::add(&mut input, &self.config, &self.shared.store).await?;
        Ok(input)
    }

    async fn decide(self: &Arc<Self>, selection: Selection) -> Result<Vec<Proposal>, RoundError> {
        let modules = self.modules()?;
        if selection.tickets.records.is_empty() {
            return Ok(Vec::new());
        }
        let played = modules.play(self.input(selection).await?).await?;
        self.note_runs(&played);
        self.shared.recorder.sample(&played, &self.sampled);
        self.start_shadow(&played);

        let decision = match (&played.round.outcome, played.error) {
            (Ok(decision), None) => decision,
            (Err(host::RoundError::Evaluator(_)), error) => {
                return Err(RoundError::Other(error.unwrap_or_default()));
            }
            (_, error) => return Err(RoundError::Function(error.unwrap_or_default())),
        };
        give_up(&self.shared.store, &played.input, &decision.output).await?;
        facts::publish_searches(&played.input, decision, &self.shared.store).await;
        Ok(decision.matches.clone())
    }

    /// Adds both modules' runs to their logs and costs, and to the metrics.
    fn note_runs(&self, Played { input, round, function, evaluator, error }: &Played) {
        let (ran_for, now, shared) = (self.name.as_str(), input.now, &self.shared);
        let (of_function, of_evaluator) = match &round.outcome {
            Ok(_) => (None, None),
            Err(host::RoundError::Function(error)) => (Some(error), None),
            Err(host::RoundError::Evaluator(error)) => (None, Some(error)),
        };
        // A function that ran well may still have proposed what a queue cannot do.
        let error = match &round.outcome {
            Ok(_) => error.clone(),
            Err(_) => of_function.map(ToString::to_string),
        };
        let (logs, cost) = (&round.logs, round.cost);
        let evaluating = round.evaluator_cost.map_or(Duration::ZERO, |cost| cost.time);
        shared.activity.ran(&function.entry, Ran { ran_for, now, logs, error, cost: Some(cost) });
        measures::ran_earlier(shared, &function.entry, cost, of_function, evaluating);

        let Some(cost) = round.evaluator_cost else { return };
        let (logs, error) = (&round.evaluator_logs, of_evaluator.map(ToString::to_string));
        shared.activity.ran(&evaluator.entry, Ran { ran_for, now, logs, error, cost: Some(cost) });
        measures::ran_earlier(shared, &evaluator.entry, cost, of_evaluator, Duration::ZERO);
    }

    fn report(&self, now: Time, tickets: usize, error: &str) {
        let mut reported = self.reported.lock();
        if reported
            .as_ref()
            .is_none_or(|(at, last)| last != error || at.elapsed() >= REPORT_INTERVAL)
        {
            *reported = Some((Instant::now(), error.into()));
            self.shared.activity.round(&self.name, now, tickets, error);
        }
    }

    /// Falls back each time that the limit is reached, so an attempt that fails is made again.
    fn count_failure(self: &Arc<Self>) {
        let failures = self.failures.fetch_add(1, Relaxed).wrapping_add(1);
        let (Some(limit), Ok(modules)) = (self.config.fall_back_after, self.modules()) else {
            return;
        };
        if self.plan.is_pinned || self.plan.fallback.is_some() || !failures.is_multiple_of(limit) {
            return;
        }
        let (queue, failing) = (self.clone(), modules.function.entry.clone());
        tokio::spawn(async move {
            let (registry, used) =
                (&queue.shared.registry, Use::function(&queue.name, &queue.config));
            if let Err(refusal) = registry.fall_back(&failing, used).await
                && failures == limit
            {
                let what = format!(
                    "keeps failing, and the queue {} cannot fall back: {refusal}",
                    queue.name
                );
                registry.announce(&failing, &queue.name, &what).await;
            }
        });
    }
}

impl Modules {
    /// Runs the round, which changes nothing.
    pub(super) async fn play(&self, input: Input) -> Result<Played, RoundError> {
        let Self { function, evaluator } = self.clone();
        let blame = |entry: &Entry, sort: fn(String) -> RoundError, error| match error {
            ModuleError::Store(error) => RoundError::Store(error),
            error => sort(format!("{}: {error}", entry.label)),
        };
        let compiled =
            tokio::join!(function.entry.code.function(), evaluator.entry.code.evaluator());
        let matcher = Matcher {
            label: function.entry.label.clone(),
            function: compiled.0.map_err(|it| blame(&function.entry, RoundError::Function, it))?,
            evaluator: compiled.1.map_err(|it| blame(&evaluator.entry, RoundError::Other, it))?,
            evaluator_parameters: evaluator.parameters.clone(),
            limits: function.entry.code.limits(),
        };
        let input = Arc::new(input);
        let round = function.entry.code.run({
            let input = input.clone();
            move |_| Arc::new(matcher.round(input))
        });
        let (round, label) = (round.await, &function.entry.label);
        let error = match &round.outcome {
            Ok(decision) => {
                backfills::check(&decision.output.proposals).err().map(|it| format!("{label} {it}"))
            }
            Err(host::RoundError::Function(error)) => Some(format!("{label}: {error}")),
            Err(host::RoundError::Evaluator(error)) => {
                Some(format!("{}: {error}", evaluator.entry.label))
            }
        };
        Ok(Played { input, round, function, evaluator, error })
    }
}
