//! A module with its parameters, run off the async threads.

use std::sync::Arc;

use anyhow::Context;
use matchwright_host::{
    Candidate, EvaluatorInput, Input, Kind, LoadError, Module, PoolRows, Proposal, Run,
};
use matchwright_model::{Id, Pool, Text, Time};
use matchwright_query::Selection;
use matchwright_service::config::{FunctionRef, Params};
use matchwright_store::{Error, Store, TicketVersion};
use parking_lot::Mutex;

use crate::registry::{Entry, ModuleError, Registry};

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

#[derive(Clone)]
pub(crate) struct Configured {
    pub(crate) entry: Arc<Entry>,
    /// A JSON object.
    parameters: String,
    /// What its last run logged. A queue's module often says the same on every tick.
    last_logs: Arc<Mutex<Vec<String>>>,
}

/// What a match function decided, before the store has heard of it.
pub(crate) struct Proposed {
    pub(crate) proposals: Vec<Proposal>,
    pub(crate) given_up: GivenUp,
}

pub(crate) struct GivenUp(Vec<(Id, u64, Text)>);

impl GivenUp {
    pub(crate) async fn expire(self, store: &Store) -> Result<(), Error> {
        store.give_up_tickets(self.0).await.map(drop)
    }
}

/// A proposal's tickets as its function saw them, so that an edit since then fails the claim.
pub(crate) fn versions(proposal: &Proposal) -> Vec<TicketVersion> {
    proposal
        .tickets()
        .map(|ticket| TicketVersion { id: ticket.id.clone(), revision: Some(ticket.revision) })
        .collect()
}

impl Configured {
    /// Has the module check the parameters, so that a mistake is refused before any round.
    pub(crate) async fn new(entry: Arc<Entry>, parameters: String) -> Result<Self, ModuleError> {
        let configured = Self { entry, parameters, last_logs: Arc::default() };
        if configured.entry.is_stock && configured.parameters == "{}" {
            return Ok(configured);
        }
        off_thread(move || {
            configured
                .entry
                .module()?
                .check_parameters(&configured.parameters, &configured.entry.limits)?;
            Ok(configured)
        })
        .await
    }

    /// `keys` are where the config names the module and its parameters.
    pub(crate) async fn from_config(
        registry: &Registry,
        kind: Kind,
        reference: &FunctionRef,
        parameters: &Params,
        keys: [String; 2],
    ) -> anyhow::Result<Self> {
        let [module_key, parameters_key] = keys;
        let entry = registry.find(reference, kind).context(module_key)?;
        Self::new(entry, serde_json::to_string(parameters)?).await.context(parameters_key)
    }

    /// Runs a match function. `input` has its name and extensions; the rest is filled in here.
    pub(crate) fn propose(
        &self,
        input: Input,
        pools: &[Pool],
        selection: Selection,
    ) -> Result<Proposed, ModuleError> {
        let Module::Function(function) = self.entry.module()? else {
            return Err(LoadError::Exports.into());
        };
        let Selection { tickets, backfills, now } = selection;
        let rows = pools.iter().zip(tickets.rows).zip(backfills.rows);
        let input = Arc::new(Input {
            pools: rows
                .map(|((pool, tickets), backfills)| PoolRows {
                    name: pool.name.clone(),
                    tickets,
                    backfills,
                })
                .collect(),
            tickets: tickets.records,
            backfills: backfills.records,
            parameters: self.parameters.clone(),
            now,
            seed: rand::random(),
            ..input
        });
        let output = self.logged(&input.name, function.run(input.clone(), &self.entry.limits))?;
        let given_up = output.given_up.into_iter().map(|ended| {
            let ticket = &input.tickets[ended.row];
            (ticket.id.clone(), ticket.revision, ended.reason.into())
        });
        Ok(Proposed { given_up: GivenUp(given_up.collect()), proposals: output.proposals })
    }

    /// Runs an evaluator, and gives the places of the candidates that it accepts.
    pub(crate) fn evaluate(
        &self,
        name: &str,
        candidates: Vec<Candidate>,
        now: Time,
    ) -> Result<Vec<usize>, ModuleError> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let Module::Evaluator(evaluator) = self.entry.module()? else {
            return Err(LoadError::Exports.into());
        };
        let input = EvaluatorInput {
            candidates,
            parameters: self.parameters.clone(),
            now,
            seed: rand::random(),
        };
        self.logged(name, evaluator.run(input, &self.entry.limits))
    }

    fn logged<T>(&self, name: &str, run: Run<T>) -> Result<T, ModuleError> {
        let module = self.entry.label.as_str();
        if std::mem::replace(&mut *self.last_logs.lock(), run.logs.clone()) != run.logs {
            run.logs.iter().for_each(|line| tracing::info!(module, ran_for = name, "{line}"));
        }
        tracing::debug!(module, ran_for = name, fuel = run.cost.fuel, time = ?run.cost.time, "a module ran");
        Ok(run.result?)
    }
}
