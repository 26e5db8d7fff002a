//! Where game servers come from.

use super::{
    reader::Section,
    values::{one_of, text},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AllocatorConfig {
    /// A fixed list, never empty, of servers that each host any number of matches.
    Static { servers: Vec<GameServer> },
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameServer {
    /// What players are told to connect to.
    pub address: String,
    /// `None` for a server that takes matches of any region.
    pub region: Option<String>,
}

pub(super) fn allocator(mut section: Section<'_>) -> AllocatorConfig {
    const EXAMPLE: &str = r#"[{ address = "10.0.0.5:7777", region = "eu" }]"#;

    section.required("kind", r#"write kind = "static""#, one_of(&[("static", ())]));
    let servers = section.list("servers", EXAMPLE).unwrap_or_else(|| {
        section.refuse("servers", &format!("is required, as in {EXAMPLE}"));
        Vec::new()
    });
    let servers = servers.into_iter().filter_map(|mut server| {
        let region = server.optional("region", text);
        let address = server.required("address", "players connect to it", text)?;
        Some(GameServer { address, region })
    });
    AllocatorConfig::Static { servers: servers.collect() }
}

/// The keys under `[director]`, apart from its backend.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AllocationConfig {}

pub(super) fn allocation(_section: Section<'_>) -> AllocationConfig {
    AllocationConfig {}
}
