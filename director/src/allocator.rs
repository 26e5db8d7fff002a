//! Where game servers come from.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use async_trait::async_trait;
use matchwright_proto::v1::Match;
use matchwright_service::{
    Config,
    config::{AllocatorConfig, GameServer},
};

/// The allocators that a queue may name. The empty name is that of a queue with none.
pub(crate) type Allocators = HashMap<String, Arc<dyn Allocator>>;

/// Finds a game server for a match. Calls run side by side, and one whose match ends is dropped.
#[async_trait]
pub(crate) trait Allocator: Send + Sync {
    async fn allocate(&self, game: &Match) -> Result<Allocation, NoServer>;
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Allocation {
    pub(crate) connection: String,
    /// Empty when neither the server nor the match names one.
    pub(crate) region: String,
}

/// Why a match got no server, in words for the operator.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NoServer(pub(crate) String);

pub(crate) fn from_config(config: &Config) -> Allocators {
    let mut allocators = Allocators::from([(String::new(), Arc::new(ByMatchId) as _)]);
    for (name, allocator) in &config.allocators {
        let allocator = match allocator {
            AllocatorConfig::Static { servers } => Arc::new(StaticList::new(servers)),
        };
        allocators.insert(name.clone(), allocator);
    }
    allocators
}

fn best_region(game: &Match) -> String {
    game.regions.first().cloned().unwrap_or_default()
}

/// For games that host their own matches, and need only a name to meet under.
struct ByMatchId;

#[async_trait]
impl Allocator for ByMatchId {
    async fn allocate(&self, game: &Match) -> Result<Allocation, NoServer> {
        Ok(Allocation { connection: game.id.clone(), region: best_region(game) })
    }
}

/// Servers that take turns, within the best of a match's regions that has any.
struct StaticList {
    all: Turns,
    by_region: HashMap<String, Turns>,
    regionless: Turns,
}

#[derive(Default)]
struct Turns {
    servers: Vec<GameServer>,
    taken: AtomicUsize,
}

impl Turns {
    fn next(&self) -> Option<&GameServer> {
        let turn = self.taken.fetch_add(1, Ordering::Relaxed);
        self.servers.get(turn.checked_rem(self.servers.len())?)
    }
}

impl StaticList {
    fn new(servers: &[GameServer]) -> Self {
        let (mut by_region, mut regionless) = (HashMap::<_, Turns>::new(), Turns::default());
        for server in servers {
            let turns = match &server.region {
                Some(region) => by_region.entry(region.clone()).or_default(),
                None => &mut regionless,
            };
            turns.servers.push(server.clone());
        }
        Self { all: Turns { servers: servers.into(), ..Turns::default() }, by_region, regionless }
    }
}

#[async_trait]
impl Allocator for StaticList {
    async fn allocate(&self, game: &Match) -> Result<Allocation, NoServer> {
        let fallback = if game.regions.is_empty() { &self.all } else { &self.regionless };
        let turns = game.regions.iter().find_map(|region| self.by_region.get(region));
        let server = turns.unwrap_or(fallback).next().ok_or_else(|| {
            NoServer(format!("no server is in any of the match's regions {:?}", game.regions))
        })?;
        let region = server.region.clone().unwrap_or_else(|| best_region(game));
        Ok(Allocation { connection: server.address.clone(), region })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERVERS: &str = r#"
        [allocators.regional]
        kind = "static"
        servers = [
            { address = "eu1", region = "eu" },
            { address = "us1", region = "us" },
            { address = "eu2", region = "eu" },
        ]
        [allocators.mixed]
        kind = "static"
        servers = [{ address = "any1" }, { address = "eu1", region = "eu" }]
    "#;

    #[tokio::test]
    async fn servers_take_turns_in_the_best_region_that_has_one() {
        let allocators = from_config(&Config::from_toml(SERVERS).unwrap());
        for (allocator, regions, expected) in [
            ("regional", "asia eu us", Some(("eu1", "eu"))),
            ("regional", "us eu", Some(("us1", "us"))),
            ("regional", "eu", Some(("eu2", "eu"))),
            ("regional", "eu", Some(("eu1", "eu"))),
            ("regional", "", Some(("eu1", "eu"))),
            ("regional", "", Some(("us1", "us"))),
            ("regional", "asia", None),
            ("mixed", "asia eu", Some(("eu1", "eu"))),
            ("mixed", "asia us", Some(("any1", "asia"))),
            ("", "us eu", Some(("m1", "us"))),
        ] {
            let regions: Vec<_> = regions.split_whitespace().map(String::from).collect();
            let game = Match { id: "m1".into(), regions, ..Match::default() };
            let found = allocators[allocator].allocate(&game).await.ok();
            let found = found.as_ref().map(|found| (&*found.connection, &*found.region));
            assert_eq!(found, expected, "{allocator} {:?}", game.regions);
        }
    }
}
