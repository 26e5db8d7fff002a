//! Metrics and traces. Both belong to the process, and do nothing until [`crate::run`] finds them
//! asked for in the config.
//!
//! [`metrics`] lists what is measured. Counters and histograms are added to as things happen.
//! Gauges are emptied at each scrape and filled again by whatever asked for [`on_scrape`], so none
//! outlives what it describes.

mod calls;
mod family;
pub mod metrics;
mod port;
mod scrape;
mod traces;

pub(crate) use calls::Call;
pub use family::{Counter, Gauge, Histogram, is_measuring};
use matchwright_config::Config;
pub use port::watch_readiness;
pub use scrape::on_scrape;
use tokio_util::sync::CancellationToken;
pub use traces::Span;

/// Opens the operator's port, which stays open through the drain, and connects to the collector.
pub(crate) async fn start(config: &Config, shutdown: &CancellationToken) -> anyhow::Result<()> {
    if let Some(port) = config.metrics.port {
        family::start_measuring(config.metrics.max_series);
        // Beyond loopback, scrapers have names of their own for it.
        let is_loopback = config.metrics.listen.to_canonical().is_loopback();
        let host_names = if is_loopback { &config.host_names[..] } else { &[] };
        port::open((config.metrics.listen, port).into(), host_names, shutdown.clone()).await?;
    }
    traces::start(config)
}

/// Sends the spans that are left.
pub(crate) async fn finish() {
    traces::finish().await;
}
