//! Removes the old rows of all tenants, on one frontend at a time.

use std::time::Duration;

use matchwright_model::Time;

use crate::{Database, Error, Lease, Turn};

/// How often old history is looked for, and how long one frontend has that job to itself.
const EXPIRY_INTERVAL: Duration = Duration::from_mins(10);
const EXPIRY_LEASE: Duration = Duration::from_hours(1);

/// Never returns. `now` gives the time, or `None` while that cannot be had.
pub async fn keep_expiring<F: Future<Output = Option<Time>>>(
    database: Database,
    now: impl Fn() -> F,
) {
    let lease = Lease::new("expiry", EXPIRY_LEASE);
    loop {
        // An outage has been logged already.
        if let Some(now) = now().await
            && let Err(error) = expire(&database, &lease, now).await
            && !matches!(error, Error::Unavailable(_))
        {
            tracing::error!(%error, "old history cannot be removed");
        }
        tokio::time::sleep(EXPIRY_INTERVAL).await;
    }
}

async fn expire(database: &Database, lease: &Lease, now: Time) -> Result<(), Error> {
    if database.take_turn(lease, now).await? == Turn::Theirs {
        return Ok(());
    }
    let outcome = database.expire(now).await;
    database.give_up_turn(lease).await?;
    outcome
}
