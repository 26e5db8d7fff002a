//! How pings are checked, smoothed and estimated.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use matchwright_model::limits;
use matchwright_proto::v1::Location;

use crate::reading::{
    reader::Section,
    values::{duration, existing_file, or_none, within},
};

#[derive(Debug, Clone)]
pub struct LatencyConfig {
    /// The weight of a new sample: above 0, up to 1.
    pub smoothing: f64,
    pub stale_after: Duration,
    pub max_rtt: Duration,
    /// A MaxMind-format database that places addresses.
    pub geoip_file: Option<PathBuf>,
    /// Where each region's game servers are.
    pub regions: BTreeMap<String, Location>,
}

pub(crate) fn latency(mut section: Section<'_>) -> LatencyConfig {
    let regions: BTreeMap<_, _> =
        section.entries("regions").into_iter().filter_map(region).collect();
    if regions.len() > limits::PING_REGIONS {
        section.refuse("regions", &format!("has over {} regions", limits::PING_REGIONS));
    }
    let latency = LatencyConfig {
        smoothing: section.get("smoothing", "0.3", within(0.01..=1.0)),
        stale_after: section.get("stale_after", "30s", duration),
        max_rtt: section.get("max_rtt", "2s", duration),
        geoip_file: section.get("geoip_file", "none", or_none(existing_file)),
        regions,
    };
    if latency.geoip_file.is_some() && latency.regions.is_empty() {
        let problem = "is of no use until regions have places; set latency.regions.NAME.latitude \
                       and longitude";
        section.refuse("geoip_file", problem);
    }
    latency
}

fn region((name, mut section): (String, Section<'_>)) -> Option<(String, Location)> {
    let advice = "give the place of the region's servers, in degrees";
    let latitude = section.required("latitude", advice, within(-90.0..=90.0));
    let longitude = section.required("longitude", advice, within(-180.0..=180.0));
    Some((name, Location { latitude: latitude?, longitude: longitude? }))
}
