//! Each setting's type and default. `keys` reads the top level, and each other file one section.

mod addresses;
mod allocators;
mod cooldowns;
mod director;
mod experiment;
mod function;
mod history;
pub(crate) mod keys;
mod latency;
mod match_rating;
pub(crate) mod queues;
mod quotas;
mod recordings;
mod rule_set;
mod telemetry;
mod tenants;
mod tls;

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    path::PathBuf,
    time::Duration,
};

pub use addresses::{Address, AllowedHosts, SecretUrl};
pub use allocators::*;
pub use director::*;
pub use experiment::ExperimentConfig;
pub use function::{Evaluator, FunctionRef};
pub use history::*;
pub use latency::*;
use matchwright_store::Cooldowns;
pub use queues::*;
pub use quotas::Quotas;
pub use recordings::*;
pub use telemetry::*;
pub use tenants::{AuthConfig, TenantConfig};
pub use tls::TlsConfig;
use tracing::level_filters::LevelFilter;

use crate::{
    credentials::Secret,
    reading::{Layers, Params},
};

/// Every setting. `docs/reference/configuration.md` describes each.
#[derive(Debug, Clone)]
pub struct Config {
    /// `None` keeps all state in `data_dir`, or else in this process's memory.
    pub redis: Option<SecretUrl>,
    pub listen: IpAddr,
    /// Besides `localhost`, the names by which callers without a key know the server.
    pub host_names: Vec<String>,
    pub max_connection_age: Option<Duration>,
    pub data_dir: Option<PathBuf>,
    /// How long a server that is told to stop serves on while it reports that it is not ready.
    pub drain_delay: Duration,
    pub shutdown_timeout: Duration,
    pub tls: TlsConfig,
    pub log: LogConfig,
    pub metrics: MetricsConfig,
    pub traces: TracesConfig,
    pub store: StoreConfig,
    pub tickets: TicketsConfig,
    pub cooldowns: Cooldowns,
    pub latency: LatencyConfig,
    pub history: HistoryConfig,
    pub recordings: RecordingsConfig,
    pub frontend: FrontendConfig,
    pub query: QueryConfig,
    pub backend: BackendConfig,
    pub director: DirectorConfig,
    pub gateway: GatewayConfig,
    pub sandbox: SandboxConfig,
    /// The file of each of the operator's own modules, by name.
    pub functions: BTreeMap<String, PathBuf>,
    pub allocators: BTreeMap<String, AllocatorConfig>,
    pub queues: BTreeMap<String, QueueConfig>,
    /// As they were at the start. A server's `Tenants` has both as they are now.
    pub auth: AuthConfig,
    pub tenants: BTreeMap<String, TenantConfig>,
    /// In a tenant's config, the only allocators that its queues may name.
    pub permitted_allocators: Option<BTreeSet<String>>,
    pub layers: Layers,
    /// About settings that were accepted. They wait here until the log is open.
    pub warnings: Vec<String>,
}

impl Config {
    /// The same config with every port left to the system's choice.
    #[must_use]
    pub fn on_free_ports(mut self) -> Self {
        for ports in [&mut self.frontend.ports, &mut self.query.ports, &mut self.backend.ports] {
            *ports = Ports { grpc: 0, http: 0 };
        }
        self
    }
}

/// Port 0 stands for any free one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ports {
    pub grpc: u16,
    pub http: u16,
}

#[derive(Debug, Clone)]
pub struct LogConfig {
    pub format: LogFormat,
    pub level: LevelFilter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Debug, Clone)]
pub struct StoreConfig {
    /// `None` waits for those that keep up.
    pub wait_replicas: Option<u32>,
    pub match_retention: Duration,
}

#[derive(Debug, Clone)]
pub struct TicketsConfig {
    pub pending_release_timeout: Duration,
    pub assigned_delete_timeout: Duration,
    /// Of Open Match's tickets, and of native ones. They differ only by default.
    pub lifetime: Option<Duration>,
    pub native_lifetime: Option<Duration>,
}

#[derive(Debug, Clone)]
pub struct FrontendConfig {
    pub ports: Ports,
}

#[derive(Debug, Clone)]
pub struct QueryConfig {
    pub ports: Ports,
    /// From 10 to 10,000.
    pub page_size: usize,
}

#[derive(Debug, Clone)]
pub struct BackendConfig {
    pub ports: Ports,
    pub registration_interval: Duration,
    pub proposal_collection_interval: Duration,
    pub evaluator: Evaluator,
    pub evaluator_timeout: Duration,
    pub evaluator_params: Params,
    pub cycles: Cycles,
    pub keep_ticket_edits: bool,
    pub allowed_hosts: AllowedHosts,
}

/// Which FetchMatches calls share a cycle and its evaluation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cycles {
    Shared,
    PerProfile,
}

#[derive(Debug, Clone)]
pub struct DirectorConfig {
    /// The backend's gRPC address.
    pub backend: Address,
    pub key: Option<Secret>,
    pub allocation: AllocationConfig,
}

#[derive(Debug, Clone)]
pub struct GatewayConfig {
    pub descriptors: Vec<PathBuf>,
}

/// The limits of one run of a module. `None` leaves the function host's default.
#[derive(Debug, Clone)]
pub struct SandboxConfig {
    pub fuel_base: Option<u64>,
    pub fuel_per_ticket: Option<u64>,
    pub deadline: Option<Duration>,
    pub memory_bytes: Option<usize>,
    pub output_bytes: Option<usize>,
    pub log_bytes: Option<usize>,
    /// For the compiled code of stock modules and the config's.
    pub cache_dir: Option<PathBuf>,
}
