//! Each setting's name, kind and default.

use tracing::level_filters::LevelFilter;

use super::{
    BackendConfig, Config, Cycles, DirectorConfig, Evaluator, FrontendConfig, GatewayConfig,
    LogConfig, LogFormat, Ports, QueryConfig, SandboxConfig, StoreConfig, TicketsConfig,
    addresses::{AllowedHosts, grpc_url, host_name, redis_url},
    allocators, cooldowns, director, history, latency, queues, recordings, telemetry, tenants, tls,
};
use crate::reading::{
    Layers,
    reader::{Reader, Section},
    tree::{Node, Origin},
    values::{
        bytes, duration, duration_or_zero, existing_file, flag, ip, list, one_of, or_none, params,
        path, single, whole,
    },
};

pub(crate) fn read(mut root: Section<'_>) -> Config {
    let mut warnings = Vec::new();
    let allocators = root.named("allocators", |_, section| Some(allocators::allocator(section)));
    let (auth, tenants) = tenants::read(&mut root, &allocators);
    tls::lend(Config {
        redis: root.get("redis", "none", or_none(redis_url)),
        listen: root.get("listen", "127.0.0.1", ip),
        host_names: root.get("host_names", "[]", list(host_name)),
        max_connection_age: root.get("max_connection_age", "5m", or_none(duration)),
        data_dir: root.get("data_dir", "none", or_none(path)),
        drain_delay: root.get("drain_delay", "0s", duration_or_zero),
        shutdown_timeout: root.get("shutdown_timeout", "10s", duration_or_zero),
        tls: tls::tls(root.section("tls")),
        log: log(root.section("log")),
        metrics: telemetry::metrics(root.section("metrics")),
        traces: telemetry::traces(root.section("traces")),
        store: store(root.section("store")),
        tickets: tickets(root.section("tickets")),
        cooldowns: cooldowns::cooldowns(root.section("cooldowns")),
        latency: latency::latency(root.section("latency")),
        history: history::history(root.section("history")),
        recordings: recordings::recordings(root.section("recordings")),
        frontend: FrontendConfig { ports: ports(&mut root.section("frontend"), "50504", "51504") },
        query: query(root.section("query"), &mut warnings),
        backend: backend(root.section("backend")),
        director: director(root.section("director")),
        gateway: GatewayConfig {
            descriptors: root.section("gateway").get("descriptors", "[]", list(existing_file)),
        },
        sandbox: sandbox(root.section("sandbox")),
        functions: root.named("functions", |_, mut function| {
            function.required("path", "name the function's .wasm file", existing_file)
        }),
        queues: root.named("queues", |name, section| queues::queue(name, section, &allocators)),
        allocators,
        auth,
        tenants,
        permitted_allocators: None,
        layers: Layers::default(),
        warnings,
    })
}

/// The keys that have no name of the operator's in them.
pub(crate) fn known() -> Vec<String> {
    let reader = Reader::default();
    read(reader.root(Node::typed("{}", &Origin::Default)));
    reader.known.into_inner().into_keys().collect()
}

fn ports(section: &mut Section<'_>, grpc: &'static str, http: &'static str) -> Ports {
    let port = whole(0..=u16::MAX.into());
    Ports {
        grpc: section.get("grpc_port", grpc, &port),
        http: section.get("http_port", http, &port),
    }
}

fn log(mut section: Section<'_>) -> LogConfig {
    let formats = [("text", LogFormat::Text), ("json", LogFormat::Json)];
    let levels = [
        ("error", LevelFilter::ERROR),
        ("warn", LevelFilter::WARN),
        ("info", LevelFilter::INFO),
        ("debug", LevelFilter::DEBUG),
        ("trace", LevelFilter::TRACE),
    ];
    LogConfig {
        format: section.get("format", "text", one_of(&formats)),
        level: section.get("level", "info", one_of(&levels)),
    }
}

fn store(mut section: Section<'_>) -> StoreConfig {
    let replicas = |node: &Node| {
        single(node, "auto, or a number from 0 to 100", |text| match text.parse() {
            Ok(count @ 0..=100) => Some(Some(count)),
            _ => text.eq_ignore_ascii_case("auto").then_some(None),
        })
    };
    StoreConfig {
        wait_replicas: section.get("wait_replicas", "auto", replicas),
        match_retention: section.get("match_retention", "24h", duration),
    }
}

fn director(mut section: Section<'_>) -> DirectorConfig {
    DirectorConfig {
        backend: section.get("backend", "http://127.0.0.1:50505", grpc_url),
        key: section.get("key", "none", or_none(tenants::secret)),
        allocation: director::allocation(section),
    }
}

fn tickets(mut section: Section<'_>) -> TicketsConfig {
    // Open Match keeps its tickets for ever, and those who move from it count on that.
    let is_stated = section.has("lifetime");
    let native_lifetime = section.get("lifetime", "30m", or_none(duration));
    TicketsConfig {
        pending_release_timeout: section.get("pending_release_timeout", "60s", duration),
        assigned_delete_timeout: section.get("assigned_delete_timeout", "10m", duration),
        lifetime: native_lifetime.filter(|_| is_stated),
        native_lifetime,
    }
}

fn query(mut section: Section<'_>, warnings: &mut Vec<String>) -> QueryConfig {
    let given: i64 = section.get("page_size", "10000", whole(i64::MIN..=i64::MAX));
    // Clamped and not refused, as in Open Match.
    let page_size = given.clamp(10, 10_000);
    if page_size != given {
        warnings
            .push(format!("query.page_size is {given}, outside 10 to 10000; using {page_size}"));
    }
    QueryConfig { ports: ports(&mut section, "50503", "51503"), page_size: page_size as usize }
}

fn backend(mut section: Section<'_>) -> BackendConfig {
    let cycles = [("shared", Cycles::Shared), ("per_profile", Cycles::PerProfile)];
    BackendConfig {
        ports: ports(&mut section, "50505", "51505"),
        registration_interval: section.get("registration_interval", "250ms", duration_or_zero),
        proposal_collection_interval: section.get("proposal_collection_interval", "20s", duration),
        evaluator: section.get("evaluator", "wasm://score", Evaluator::read),
        evaluator_timeout: section.get("evaluator_timeout", "10s", duration),
        evaluator_params: section.get("evaluator_params", "{}", params),
        cycles: section.get("cycles", "shared", one_of(&cycles)),
        keep_ticket_edits: section.get("keep_ticket_edits", "false", flag),
        allowed_hosts: AllowedHosts::read(&mut section),
    }
}

fn sandbox(mut section: Section<'_>) -> SandboxConfig {
    SandboxConfig {
        fuel_base: section.optional("fuel_base", whole(1..=i64::MAX)),
        fuel_per_ticket: section.optional("fuel_per_ticket", whole(0..=i64::MAX)),
        deadline: section.optional("deadline", duration),
        memory_bytes: section.optional("memory_bytes", bytes),
        output_bytes: section.optional("output_bytes", bytes),
        log_bytes: section.optional("log_bytes", bytes),
        cache_dir: section.optional("cache_dir", path),
    }
}
