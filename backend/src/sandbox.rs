//! A module with its parameters, run off the async threads.

use matchwright_host::{Input, Output, PoolRows, Proposal};
use matchwright_model::Pool;
use matchwright_query::Selection;
use matchwright_store::{Error, Store, TicketVersion};

use crate::registry::{Entry, ModuleError};

/// For the host's own work. A module's goes through [`Code::run`](crate::registry::Code::run).
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Configured {
    pub(crate) entry: Entry,
    /// A JSON object.
    pub(crate) parameters: String,
}

impl Configured {
    /// Has the module check the parameters, so that a mistake is refused before any round.
    pub(crate) async fn check(&self) -> Result<(), ModuleError> {
        if self.entry.code.is_stock() && self.parameters == "{}" {
            return Ok(());
        }
        let (code, parameters) = (&self.entry.code, self.parameters.clone());
        let module = code.module().await?;
        Ok(code.run(move |limits| module.check_parameters(&parameters, limits)).await?)
    }

    /// What this function is given when `pools` have made `selection`.
    pub(crate) fn input(&self, name: String, pools: &[Pool], selection: Selection) -> Input {
        let Selection { tickets, backfills, now } = selection;
        let rows = pools.iter().zip(tickets.rows).zip(backfills.rows);
        let pools = rows.map(|((pool, tickets), backfills)| PoolRows {
            name: pool.name.clone(),
            tickets,
            backfills,
        });
        Input {
            name,
            pools: pools.collect(),
            tickets: tickets.records,
            backfills: backfills.records,
            parameters: self.parameters.clone(),
            now,
            seed: rand::random(),
            ..Input::default()
        }
    }
}

/// Ends the tickets that a function has given up, unless they have changed since it saw them.
pub(crate) async fn give_up(store: &Store, input: &Input, output: &Output) -> Result<(), Error> {
    let ended = output.given_up.iter().map(|ended| {
        let ticket = &input.tickets[ended.row];
        (ticket.id.clone(), ticket.revision, ended.reason.as_str().into())
    });
    let ended = Vec::from_iter(ended);
    store.give_up_tickets(ended).await.map(drop)
}

/// A proposal's tickets as its function saw them, so that an edit since then fails the claim.
pub(crate) fn versions(proposal: &Proposal) -> Vec<TicketVersion> {
    proposal
        .tickets()
        .map(|ticket| TicketVersion { id: ticket.id.clone(), revision: Some(ticket.revision) })
        .collect()
}
