//! A tenant's store and quotas, as each scrape finds them.

use std::{sync::Arc, time::Instant};

use super::Tenant;
use crate::telemetry::{metrics, on_scrape};

/// Call it once for each tenant.
pub(super) fn watch_tenant(tenant: &Arc<Tenant>) {
    on_scrape(tenant, |tenant| async move {
        sample_totals(&tenant);
        // Its store may be being purged, and every call of a store can write to it.
        if tenant.config().suspended {
            return;
        }
        // Set first, so that a scrape which times out shows the store as down.
        metrics::STORE_UP.raise_to([tenant.name()], 0.0);
        if sample_store(&tenant).await.is_ok() {
            sample_quotas(&tenant);
        }
    });
}

async fn sample_store(tenant: &Tenant) -> Result<(), matchwright_store::Error> {
    let (name, asked) = (tenant.name(), Instant::now());
    let (counts, ()) = tokio::try_join!(tenant.store().counts(), tenant.account().measure())?;
    metrics::STORE_UP.raise_to([name], 1.0);
    metrics::STORE_TIME.raise_to([name], asked.elapsed().as_secs_f64());
    for (state, count) in [
        ("searching", counts.searching),
        ("proposed", counts.proposed),
        ("confirming", counts.confirming),
        ("assigned", counts.assigned),
    ] {
        metrics::TICKETS.raise_to([name, state], count as f64);
    }
    Ok(())
}

fn sample_totals(tenant: &Tenant) {
    let (name, usage) = (tenant.name(), tenant.account().usage());
    let health = tenant.store().health();
    metrics::STORE_EVICTS.raise_to([name], health.evicts.into());
    metrics::REPLICAS_MISSING.raise_to([name], health.replicas_missing.into());
    metrics::UNREADABLE.set_total([name], health.unreadable as f64);
    metrics::REMOVED_EARLY.set_total([name, "finished"], health.removed_finished as f64);
    metrics::REMOVED_EARLY.set_total([name, "playing"], health.removed_playing as f64);
    metrics::SHED.set_total([name], usage.shed as f64);
    metrics::SANDBOX_TIME.set_total([name], usage.sandbox_time.as_secs_f64());
    metrics::COMPILE_TIME.set_total([name], usage.compile_time.as_secs_f64());
    for it in &usage.quotas {
        metrics::QUOTA_REFUSALS.set_total([name, it.quota.name()], it.refused as f64);
    }
}

fn sample_quotas(tenant: &Tenant) {
    for it in tenant.account().usage().quotas {
        let labels = [tenant.name(), it.quota.name()];
        for (gauge, value) in [(&metrics::QUOTA_USED, it.used), (&metrics::QUOTA_LIMIT, it.limit)] {
            value.into_iter().for_each(|value| gauge.raise_to(labels, value as f64));
        }
    }
}
