//! The database that all tenants share, and the removal of its old rows.

use std::time::Duration;

use matchwright_config::Config;
use matchwright_history::{Database, Error, Lease, Turn};
use matchwright_model::Time;
use matchwright_server::{CancellationToken, Tenants};

use crate::purge::NO_TENANT;

/// How often old history is looked for, and how long one frontend has that job to itself.
pub(super) const EXPIRY_INTERVAL: Duration = Duration::from_mins(10);
const EXPIRY_LEASE: Duration = Duration::from_hours(1);

pub(crate) async fn open_database(
    config: &Config,
    tenants: &Tenants,
    stop: &CancellationToken,
) -> Result<Database, Error> {
    if config.history.url.is_none() && config.data_dir.is_none() {
        tracing::warn!(
            "ratings and history are in a temporary file that ends with this process; \
             to keep them, give --data-dir or set history.url"
        );
    }
    let database = Database::open(config, NO_TENANT).await?;
    let expiring = keep_expiring(database.clone(), tenants.clone());
    tokio::spawn(stop.clone().run_until_cancelled_owned(expiring));
    Ok(database)
}

async fn keep_expiring(database: Database, tenants: Tenants) {
    let lease = Lease::new("expiry", EXPIRY_LEASE);
    loop {
        // An outage has been logged already.
        if let Some(now) = store_time(&tenants).await
            && let Err(error) = expire(&database, &lease, now).await
            && !matches!(error, Error::Unavailable(_))
        {
            tracing::error!(%error, "old history cannot be removed");
        }
        tokio::time::sleep(EXPIRY_INTERVAL).await;
    }
}

/// Not this machine's, which if it ran ahead would remove rows early.
async fn store_time(tenants: &Tenants) -> Option<Time> {
    let tenant = tenants.all().into_iter().min_by_key(|tenant| tenant.config().suspended)?;
    tenant.store().now().await.ok()
}

async fn expire(database: &Database, lease: &Lease, now: Time) -> Result<(), Error> {
    if database.take_turn(lease, now).await? == Turn::Theirs {
        return Ok(());
    }
    let outcome = database.expire(now).await;
    database.give_up_turn(lease).await?;
    outcome
}
