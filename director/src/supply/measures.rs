//! The metrics and spans of allocations.

use std::sync::Arc;

use matchwright_server::telemetry::{Span, metrics, on_scrape};
use tokio::time::Instant;

use super::Supply;
use crate::allocator::{Allocation, Cause, Failure};

impl Supply {
    pub(super) fn watch_regions(self: &Arc<Self>) {
        on_scrape(self, |supply| async move {
            for region in supply.regions.all() {
                let labels = [&*supply.tenant, &*supply.name, &*region.name];
                metrics::REGION_OUT.raise_to(labels, region.is_out().into());
            }
        });
    }

    pub(super) async fn measured(
        &self,
        region: &str,
        asking: impl Future<Output = Result<Allocation, Failure>>,
    ) -> Result<Allocation, Failure> {
        let (tenant, allocator) = (&*self.tenant, &*self.name);
        let (began, span) = (Instant::now(), Span::start("allocate"));
        span.text("matchwright.allocator", allocator).text("matchwright.region", region);
        let answer = asking.await;
        let failure = answer.as_ref().err().map(|failure| label(failure.kind));
        metrics::ALLOCATIONS.add([tenant, allocator, region, failure.unwrap_or("ok")], 1.0);
        metrics::ALLOCATION_TIME
            .observe([tenant, allocator, region], began.elapsed().as_secs_f64());
        failure.into_iter().for_each(|cause| span.fail(cause));
        answer
    }
}

fn label(kind: Cause) -> &'static str {
    match kind {
        Cause::Full => "full",
        Cause::Busy => "busy",
        Cause::Unknown => "unknown",
        Cause::Handshake => "handshake",
        Cause::Refused => "refused",
        Cause::Fatal => "fatal",
        Cause::Unusable => "unusable",
    }
}
