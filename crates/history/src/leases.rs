//! Chores that one process is enough for. Each stays correct if two do it at once.

use std::time::Duration;

use matchwright_model::{Id, Time};

use crate::{
    Database, Error,
    sql::{Access, Statement, sql},
};

/// One process's claim to a chore.
#[derive(Debug, Clone)]
pub struct Lease {
    name: String,
    holder: Id,
    length: Duration,
}

/// Whose turn it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Turn {
    /// With how far the chore had got, whoever did it.
    Ours(Option<String>),
    Theirs,
}

impl Lease {
    pub fn new(name: impl Into<String>, length: Duration) -> Self {
        Self { name: name.into(), holder: Id::random(), length }
    }

    /// Does nothing if someone else has taken over.
    pub(crate) fn saving(&self, tenant: &str, progress: &str) -> Statement {
        let save = "UPDATE leases SET progress = ? WHERE tenant = ? AND name = ? AND holder = ?";
        sql!(save, progress, tenant, &self.name, self.holder.as_str())
    }
}

impl Database {
    /// Takes or renews a lease, unless another holder's is still running.
    pub async fn take_turn(&self, lease: &Lease, now: Time) -> Result<Turn, Error> {
        self.hold(lease, now, now + lease.length).await
    }

    /// Lets another process take over at once.
    pub async fn give_up_turn(&self, lease: &Lease) -> Result<(), Error> {
        self.hold(lease, Time::default(), Time::default()).await.map(drop)
    }

    /// How far a chore has got, whoever does it.
    pub(crate) async fn progress(&self, chore: &str) -> Result<Option<String>, Error> {
        let text = "SELECT progress FROM leases WHERE tenant = ? AND name = ?";
        let rows = self.read(sql!(text, &self.tenant, chore)).await?;
        Ok(rows.first().and_then(|row| row.text("progress")).map(Into::into))
    }

    pub(crate) async fn save_progress(&self, lease: &Lease, progress: &str) -> Result<(), Error> {
        self.change(lease.saving(&self.tenant, progress)).await.map(drop)
    }

    async fn hold(&self, lease: &Lease, now: Time, until: Time) -> Result<Turn, Error> {
        let take = sql!(
            "INSERT INTO leases (tenant, name, holder, end_time) VALUES (?, ?, ?, ?)
             ON CONFLICT (tenant, name) DO UPDATE
             SET holder = excluded.holder, end_time = excluded.end_time
             WHERE leases.holder = excluded.holder OR leases.end_time < ?
             RETURNING progress",
            &self.tenant,
            &lease.name,
            lease.holder.as_str(),
            until,
            now,
        );
        let held = self.call(async {
            let mut session = self.session(Access::Write).await?;
            let held = session.row(take).await;
            session.end(held).await
        });
        Ok(held.await?.map_or(Turn::Theirs, |row| Turn::Ours(row.text("progress").map(Into::into))))
    }
}
