//! The waits of a claimed match's players, which count once it is assigned.

use std::time::Duration;

use matchwright_model::Segment;
use matchwright_server::telemetry::{is_measuring, metrics};
use tokio::time::Instant;

/// The tickets of a claimed match, as they count if it is assigned.
#[derive(Default)]
pub(super) struct Entrants {
    /// Each with its wait when the round `began`.
    pub(super) tickets: Vec<(Segment, Duration)>,
    pub(super) began: Option<Instant>,
    pub(super) gap: Option<f64>,
}

impl Entrants {
    /// Counts them in the metrics as assigned so long `ago`, and gives their waits.
    pub(super) fn measure(
        mut self,
        tenant: &str,
        queue: &str,
        ago: Duration,
    ) -> Vec<(Segment, Duration)> {
        let placing = self.began.map(|began| began.elapsed().saturating_sub(ago));
        for (segment, wait) in &mut self.tickets {
            *wait += placing.unwrap_or_default();
            if is_measuring() {
                with_labels(tenant, queue, segment, |labels| {
                    metrics::WAIT.observe(labels, wait.as_secs_f64());
                    self.gap.into_iter().for_each(|gap| metrics::TEAM_GAP.observe(labels, gap));
                });
            }
        }
        self.tickets
    }
}

pub(super) fn with_labels(
    tenant: &str,
    queue: &str,
    segment: &Segment,
    record: impl FnOnce([&str; 4]),
) {
    let band = segment.band.map(|band| band.to_string()).unwrap_or_default();
    record([tenant, queue, &segment.region, &band]);
}
