//! What a poll asks for: only the matches that the allocator can soon place.

use std::{collections::HashMap, time::Duration};

use matchwright_proto::v1::{Match, PollRequest, RegionRoom};

use super::{Placement, Supply, health::Standing, room::LEAST_TRUSTED};

/// Beyond the tick, so that the allocator does not stand idle during the next round.
const SLACK: Duration = Duration::from_millis(500);

impl Supply {
    /// How far ahead a queue with this tick claims.
    pub(crate) fn horizon(&self, tick: Duration) -> Duration {
        (tick + SLACK).min(self.rules.timeout / 3)
    }

    /// A poll with the room that each region has for this queue.
    pub(crate) fn vacancies(&self, queue: &str, horizon: Duration) -> PollRequest {
        let all = self.regions.all();
        let known = HashMap::<_, _>::from_iter(all.iter().map(|it| (it.name.as_str(), it)));
        let is_instant = self.allocator.is_instant();
        let standing = |name: &str| known.get(name).map_or(Standing::Good, |it| it.standing());
        let is_out = |name: &str| matches!(standing(name), Standing::Out { .. });
        let room = |name: &str| match known.get(name) {
            _ if is_out(name) => 0,
            Some(region) => region.lanes.room(queue, region.pace.lock().capacity(horizon)),
            None => LEAST_TRUSTED,
        };
        let names = known.keys().copied().filter(|name| !name.is_empty()).chain([""]);
        let regions = names.filter_map(|name| {
            let regions = Vec::from_iter((!name.is_empty()).then(|| name.to_owned()));
            let serving = self.allocator.regions_for(&Match { regions, ..Match::default() });
            let matches = match serving[..] {
                // A match that has no other region is what takes it out.
                [] => usize::from(!is_out(name)),
                _ if is_instant && !is_out(name) => return None,
                _ => serving.iter().map(|name| room(name)).sum(),
            };
            let overflow = serving.iter().all(|name| standing(name) != Standing::Good);
            let problems = serving.iter().map(|name| known.get(name.as_str())?.problem());
            let problem = problems.collect::<Option<Vec<_>>>().and_then(|mut all| all.pop());
            let (max_matches, problem) = (matches as u32, problem.unwrap_or_default());
            Some(RegionRoom { region: name.into(), max_matches, overflow, problem })
        });
        PollRequest {
            queues: vec![queue.into()],
            regions: regions.collect(),
            max_matches_per_region: (!is_instant).then_some(LEAST_TRUSTED as u32),
            ..PollRequest::default()
        }
    }

    /// Counts a match against the region that it is bound for, until it asks for a server.
    pub(crate) fn expect(&self, placement: &mut Placement) {
        if !self.allocator.is_instant() {
            let regions = self.regions_for(&placement.game).unwrap_or_default();
            let first = regions.iter().find(|region| !region.is_out());
            placement.lane = first.map(|region| region.lanes.join(&placement.game.queue));
        }
    }

    /// Whether another director might do better just now.
    pub(crate) fn is_strained(&self) -> bool {
        self.regions.all().iter().any(|it| it.is_out() || it.calls.available_permits() == 0)
    }
}
