//! One queue, as this backend runs it.

use std::sync::{Arc, atomic::AtomicU32};

use matchwright_config::{DirectorKind, QueueConfig};
use matchwright_proto::v1;
use matchwright_recording::sha256;
use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::Instant};

use super::{
    backlog::{Backlog, RoundSize},
    ledger::Ledger,
    plan::Plan,
    seniority::Seniority,
};
use crate::{
    culprits::Culprits,
    modules::Configured,
    round::{LastSamples, Matchmaker, ModulePair, Round, RoundError, RoundKind},
};

/// One definition of a queue with one set of modules. A change makes a new one, and a round that
/// has begun ends with the old.
pub(crate) struct Queue {
    pub(super) name: String,
    pub(super) config: Arc<QueueConfig>,
    pub(super) plan: Plan,
    pub(super) role: Role,
    pub(super) matchmaker: Arc<Matchmaker>,
    /// The last round's error, so that it is logged once and not every tick. The lock is held
    /// through a round, so that a function slower than its tick does not pile up runs.
    pub(super) last_error: Arc<tokio::sync::Mutex<String>>,
    /// When the journal was last told of a round, and what.
    pub(super) reported: Mutex<Option<(Instant, v1::LastRound)>>,
    pub(super) ledger: Arc<Ledger>,
    /// Since when polls have had room for none of its matches.
    pub(super) withheld_since: Mutex<Option<Instant>>,
    /// How many rounds in a row the function has failed.
    pub(super) failures: AtomicU32,
    pub(super) round_size: Mutex<RoundSize>,
    pub(super) backlog: Mutex<Backlog>,
    pub(super) culprits: Mutex<Culprits>,
    pub(super) seniority: Mutex<Seniority>,
    pub(super) sampled: LastSamples,
    pub(super) shadow_turns: Arc<Semaphore>,
    /// Held while a shadow of this queue runs or waits for its turn.
    pub(super) shadowing: Arc<tokio::sync::Mutex<()>>,
}

/// Its part in an experiment.
pub(super) enum Role {
    /// It has no experiment, or one that lacks a module.
    Plain,
    Control(Challenge),
    /// With the function that it runs against.
    Candidate(Configured),
}

pub(super) struct Challenge {
    pub(super) candidate: Arc<Queue>,
    /// As [`matchwright_experiment::Experiment`] has them.
    pub(super) keys: String,
    pub(super) setup: String,
}

impl Challenge {
    /// `None` if a side lacks a module.
    pub(super) fn new(control: &Queue, candidate: Queue) -> Option<Self> {
        let (a, b) = (control.modules().ok()?, candidate.modules().ok()?);
        let modules = [&a.function, &b.function, &a.evaluator].map(|it| {
            let parameters = serde_json::from_str::<serde_json::Value>(&it.parameters);
            (it.module.code.sha256(), parameters.unwrap_or_default())
        });
        let keys = sha256(control.config.experiment.as_ref()?.identity.as_bytes());
        let mut setup = serde_json::json!([keys, modules, control.config.tick.as_secs_f64()]);
        setup.sort_all_objects();
        Some(Self {
            keys,
            setup: sha256(setup.to_string().as_bytes()),
            candidate: candidate.into(),
        })
    }
}

impl Queue {
    pub(super) fn challenge(&self) -> Option<&Challenge> {
        if let Role::Control(challenge) = &self.role { Some(challenge) } else { None }
    }

    pub(super) fn round(&self, kind: RoundKind) -> Round<'_> {
        Round::new(&self.matchmaker, kind, &self.name)
    }

    pub(super) fn modules(&self) -> Result<&ModulePair, RoundError> {
        Ok(self.plan.modules.as_ref().map_err(Clone::clone)?)
    }

    /// As `NAME@VERSION`, if there is such a function.
    pub(super) fn function_label(&self) -> String {
        let label = self.plan.modules.as_ref().map(|modules| modules.function.module.label.clone());
        label.unwrap_or_else(|_| self.config.function.to_string())
    }

    pub(super) fn is_paused(&self) -> bool {
        self.matchmaker.catalog.is_paused(&self.name)
    }

    pub(super) fn describe(&self) -> v1::Queue {
        let director = match self.config.director {
            DirectorKind::Stock => v1::queue::Director::Stock,
            DirectorKind::Custom => v1::queue::Director::Custom,
        };
        v1::Queue {
            name: self.name.clone(),
            function: self.function_label(),
            tick: self.config.tick.try_into().ok(),
            director: director.into(),
            allocator: self.config.allocator.clone().unwrap_or_default(),
            ready_check: self.config.ready_check.and_then(|time| time.try_into().ok()),
            paused: self.is_paused(),
            ..Default::default()
        }
    }
}
