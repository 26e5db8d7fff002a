//! Where metrics are served and traces are sent.

use std::net::IpAddr;

use super::Address;
use crate::reading::{
    reader::Section,
    tree::Node,
    values::{Parsed, ip, or_none, single, whole, within},
};

#[derive(Debug, Clone)]
pub struct MetricsConfig {
    /// `None` measures nothing. There is no default port, since processes may share a machine.
    pub port: Option<u16>,
    /// Apart from `listen`, so that opening the API to tenants does not open this too.
    pub listen: IpAddr,
    /// Of one metric and one tenant.
    pub max_series: usize,
}

#[derive(Debug, Clone)]
pub struct TracesConfig {
    /// A collector's OTLP/gRPC port. `None` records nothing.
    pub endpoint: Option<Address>,
    pub sample_ratio: f64,
}

pub(crate) fn metrics(mut section: Section<'_>) -> MetricsConfig {
    MetricsConfig {
        port: section.get("port", "none", or_none(whole(0..=u16::MAX.into()))),
        listen: section.get("listen", "127.0.0.1", ip),
        max_series: section.get("max_series", "1000", whole(1..=100_000)),
    }
}

pub(crate) fn traces(mut section: Section<'_>) -> TracesConfig {
    TracesConfig {
        endpoint: section.get("endpoint", "none", or_none(collector)),
        sample_ratio: section.get("sample_ratio", "1", within(0.0..=1.0)),
    }
}

fn collector(node: &Node) -> Parsed<Address> {
    single(node, "a collector's OTLP/gRPC address, as in http://127.0.0.1:4317", |text| {
        Address::from_url(text)
    })
}
