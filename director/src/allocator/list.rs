//! The allocators that call nobody.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicUsize, Ordering},
};

use async_trait::async_trait;
use matchwright_config::GameServer;
use matchwright_proto::v1::Match;

use super::{Allocation, Allocator, Cause, Failure, Order, best_region};

/// For games that host their own matches, and need only a name to meet under.
pub(crate) struct ByMatchId;

#[async_trait]
impl Allocator for ByMatchId {
    fn regions_for(&self, game: &Match) -> Vec<String> {
        vec![best_region(game)]
    }

    fn is_instant(&self) -> bool {
        true
    }

    async fn allocate(&self, order: Order<'_>) -> Result<Allocation, Failure> {
        Ok(Allocation::at(&order.game.id, order.region))
    }
}

/// Servers that take turns, within the best of a match's regions that has any.
pub(super) struct StaticList {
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
    pub(super) fn new(servers: &[GameServer]) -> Self {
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
    fn regions_for(&self, game: &Match) -> Vec<String> {
        let listed = game.regions.iter().find(|region| self.by_region.contains_key(*region));
        let any_will_do = game.regions.is_empty() || !self.regionless.servers.is_empty();
        Vec::from_iter(listed.cloned().or_else(|| any_will_do.then(|| best_region(game))))
    }

    fn is_instant(&self) -> bool {
        true
    }

    async fn allocate(&self, Order { region, .. }: Order<'_>) -> Result<Allocation, Failure> {
        let fallback = if region.is_empty() { &self.all } else { &self.regionless };
        let turns = self.by_region.get(region).unwrap_or(fallback);
        let server = turns.next().ok_or_else(|| Cause::Full.because("no server is listed"))?;
        Ok(Allocation::at(&server.address, server.region.as_deref().unwrap_or(region)))
    }
}

#[cfg(test)]
mod tests {
    use matchwright_config::Config;

    use super::*;
    use crate::supply::{self, Placement};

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
        let config = Config::from_toml(SERVERS).unwrap();
        let supplies = supply::from_config(&config, "default").unwrap();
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
            let found = supplies[allocator].find(&mut Placement::new(game.clone())).await.ok();
            let found = found.as_ref().map(|found| (&*found.assignment.connection, &*found.region));
            assert_eq!(found, expected, "{allocator} {:?}", game.regions);
        }
    }
}
