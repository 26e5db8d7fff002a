//! What the quotas ask of a draft.

use super::Draft;

/// What a quota still asks of the teams that it counts with one.
pub(super) struct Demand {
    pub(super) attribute: usize,
    pub(super) text: Option<u32>,
    pub(super) missing: f64,
    pub(super) spare: f64,
    room: usize,
    /// Its minimum, if it counts that team alone.
    pub(super) own_least: Option<f64>,
}

impl Draft<'_, '_> {
    pub(super) fn demands(&mut self, team: usize) -> Vec<Demand> {
        let (crowd, lineup, limits) = (self.searcher.crowd, &self.lineup, &self.limits);
        self.searcher.judge.spend(self.plan.quotas.len() * (400 + 80 * lineup.players()));
        let demands = self.plan.quotas.iter().filter_map(|quota| {
            let (teams, (text, least, most)) = (quota.teams(&team)?, quota.at(self.venture.age));
            let parties = teams.iter().flat_map(|&team| &lineup.teams()[team]);
            let count = parties.map(|&it| crowd.holders(it, quota.attribute, text)).sum::<usize>();
            let room = |&team: &usize| limits[team].max.saturating_sub(lineup.sizes()[team]);
            Some(Demand {
                attribute: quota.attribute,
                text,
                missing: least - count as f64,
                spare: most - count as f64,
                room: teams.iter().map(room).sum(),
                own_least: (teams.len() == 1).then_some(least.max(0.0)),
            })
        });
        demands.collect()
    }

    /// Whether the quotas can still be met once a ticket is seated.
    pub(super) fn leaves_room_for(
        &mut self,
        demands: &[Demand],
        ticket: usize,
        team: usize,
    ) -> bool {
        let (crowd, size) = (self.searcher.crowd, self.searcher.crowd.size(ticket));
        self.searcher.judge.spend(200 + demands.len() * (60 + 80 * size));
        let (mut missing_here, mut least_here) = (0.0, 0.0);
        for demand in demands {
            let brings = crowd.holders(ticket, demand.attribute, demand.text) as f64;
            let missing = (demand.missing - brings).max(0.0);
            if brings > demand.spare || missing + size as f64 > demand.room as f64 {
                return false;
            }
            if let Some(least) = demand.own_least {
                (missing_here, least_here) = (missing_here + missing, least_here + least);
            }
        }
        // Where the quotas ask for more players than a team has, some must meet two.
        let most = self.limits[team].max;
        least_here > most as f64
            || missing_here + (self.lineup.sizes()[team] + size) as f64 <= most as f64
    }
}
