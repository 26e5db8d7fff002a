//! A tenant's `ladders`, and the `changes` that staff make to results, ratings and players.
//!
//! The frontend serves these as its API and the backend for the console, so both make the same
//! checks and leave the same audit events.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod changes;
mod error;
mod ladders;

use std::sync::Arc;

pub use error::{Error, history_status};
use matchwright_history::{Database, Rater, StoreClock};
use matchwright_server::{Tenant, catalog::Catalog};
use matchwright_store::Store;

/// Clones share it.
#[derive(Clone)]
pub struct Desk {
    tenant: Arc<str>,
    store: Store,
    database: Database,
    catalog: Catalog,
    clock: StoreClock,
    /// Where this process remembers ratings, if it does.
    rater: Option<Rater>,
    /// Each event rewrites the whole audit list, so a burst of changes takes turns.
    auditing: Arc<tokio::sync::Mutex<()>>,
}

impl Desk {
    pub fn new(
        tenant: &Tenant,
        database: Database,
        catalog: Catalog,
        clock: StoreClock,
        rater: Option<Rater>,
    ) -> Self {
        let (tenant, store) = (tenant.name().into(), tenant.store().clone());
        Self { tenant, store, database, catalog, clock, rater, auditing: Arc::default() }
    }

    pub fn tenant(&self) -> &str {
        &self.tenant
    }

    pub fn database(&self) -> &Database {
        &self.database
    }
}
