//! What one tenant may use. `docs/reference/configuration.md` describes each figure.

use std::time::Duration;

use crate::reading::{
    reader::{Reader, Section},
    tree::{Node, Origin},
    values::{Parsed, bytes, duration, whole},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quotas {
    pub requests_per_second: u64,
    pub open_streams: u64,
    pub waiting_tickets: u64,
    pub stored_bytes: u64,
    /// In the SQL database.
    pub history_bytes: u64,
    /// Names that have been pushed.
    pub modules: u64,
    /// Of every kept version of every name.
    pub module_bytes: u64,
    /// Applied ones. The config's own do not count.
    pub queues: u64,
    /// How many modules may be running at once.
    pub sandbox_runs: u64,
    /// These three take the place of the `sandbox.*` keys of the same names.
    pub fuel_base: Option<u64>,
    pub fuel_per_ticket: Option<u64>,
    pub memory_bytes: Option<usize>,
    /// In an hour.
    pub compile_time: Duration,
    /// Of one compile.
    pub compile_memory_bytes: u64,
}

impl Quotas {
    /// What a registry can hold, with or without tenants. No quota may be higher.
    pub const MOST_MODULES: u64 = 200;
    pub const MOST_MODULE_BYTES: u64 = 1 << 30;
    pub const MOST_QUEUES: u64 = 500;
}

impl Default for Quotas {
    fn default() -> Self {
        quotas(Reader::default().root(Node::typed("{}", &Origin::Default)))
    }
}

/// A quarter of the runs that a process has room for.
const MOST_SANDBOX_RUNS: i64 = 128;

pub(crate) fn quotas(mut section: Section<'_>) -> Quotas {
    let (any, up_to) = (|| whole(0..=i64::MAX), |most: u64| whole(0..=most as i64));
    Quotas {
        requests_per_second: section.get("requests_per_second", "10000", whole(1..=i64::MAX)),
        open_streams: section.get("open_streams", "100000", any()),
        waiting_tickets: section.get("waiting_tickets", "500000", any()),
        // Redis's Lua counts exactly up to here.
        stored_bytes: section.get("stored_bytes", "4GiB", bytes_up_to(1 << 50)),
        history_bytes: section.get("history_bytes", "256GiB", bytes_up_to(1 << 50)),
        modules: section.get("modules", "100", up_to(Quotas::MOST_MODULES)),
        module_bytes: section.get("module_bytes", "512MiB", bytes_up_to(Quotas::MOST_MODULE_BYTES)),
        queues: section.get("queues", "200", up_to(Quotas::MOST_QUEUES)),
        sandbox_runs: section.get("sandbox_runs", "8", whole(1..=MOST_SANDBOX_RUNS)),
        fuel_base: section.optional("fuel_base", whole(1..=i64::MAX)),
        fuel_per_ticket: section.optional("fuel_per_ticket", any()),
        memory_bytes: section.optional("memory_bytes", bytes),
        compile_time: section.get("compile_time", "15m", duration),
        compile_memory_bytes: section.get("compile_memory_bytes", "2GiB", bytes) as u64,
    }
}

fn bytes_up_to(most: u64) -> impl Fn(&Node) -> Parsed<u64> {
    move |node| match bytes(node)? as u64 {
        given if given <= most => Ok(given),
        given => Err(format!("must be at most {most} bytes, not {given}").into()),
    }
}
