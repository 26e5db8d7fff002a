//! How pings are checked, smoothed and estimated.

use super::reader::Section;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LatencyConfig {}

pub(super) fn latency(_section: Section<'_>) -> LatencyConfig {
    LatencyConfig {}
}
