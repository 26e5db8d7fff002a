//! One scrape: the gauges are filled, and then every metric is written out.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use parking_lot::Mutex;
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, text},
    registry::Registry,
};

use super::{family::is_measuring, metrics};

/// Well within Prometheus' usual 10 s, so that a store that hangs costs only its own gauges.
const SAMPLING_TIMEOUT: Duration = Duration::from_secs(3);

/// Gives `None` once its subject is gone.
type Sampler = Box<dyn Fn() -> Option<BoxFuture<'static, ()>> + Send>;

static SAMPLERS: Mutex<Vec<Sampler>> = Mutex::new(Vec::new());
/// Scrapes share the gauges, so they take turns.
static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// Has `sample` fill gauges before each scrape, for as long as `subject` lives.
pub fn on_scrape<T, F>(subject: &Arc<T>, sample: impl Fn(Arc<T>) -> F + Send + 'static)
where
    T: Send + Sync + 'static,
    F: Future<Output = ()> + Send + 'static,
{
    if is_measuring() {
        let subject = Arc::downgrade(subject);
        SAMPLERS.lock().push(Box::new(move || Some(sample(subject.upgrade()?).boxed())));
    }
}

/// Every metric, as OpenMetrics text.
pub(super) async fn scrape() -> anyhow::Result<String> {
    let turn = TURN.lock().await;
    let now = Instant::now();
    metrics::ALL.iter().for_each(|family| family.tidy(now));
    metrics::BUILD.raise_to([env!("CARGO_PKG_VERSION")], 1.0);

    let mut samples = Vec::new();
    SAMPLERS.lock().retain(|sampler| sampler().map(|sample| samples.push(sample)).is_some());
    _ = tokio::time::timeout(SAMPLING_TIMEOUT, join_all(samples)).await;

    let write = move || {
        let _turn = turn;
        let (mut registry, mut page) = (Registry::with_prefix("matchwright"), String::new());
        registry.register_collector(Box::new(Everything));
        text::encode(&mut page, &registry).map(|()| page)
    };
    Ok(tokio::task::spawn_blocking(write).await??)
}

#[derive(Debug)]
struct Everything;

impl Collector for Everything {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        metrics::ALL.iter().try_for_each(|family| family.encode(&mut encoder))
    }
}
