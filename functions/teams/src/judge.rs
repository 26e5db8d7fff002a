//! Whether a full lobby is good enough to play now.

use matchwright_sdk::matching::{
    Draft, Lobby, Obstacle, Seekers, Verdict,
    internal::{Holding, Target},
};

use crate::params::Teams;

/// Why a full lobby was rejected. The lesser of two is nearer to being played.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Flaw {
    Holding(Holding),
    /// None was sought, and will not be for so many seconds.
    NotDue(f64),
    /// Its cost.
    ShortOfAim(f64),
    /// By how much it is under the floor.
    Quality(f64),
    TeamGap(f64),
}

/// What a lobby is judged by.
pub(crate) struct Measures {
    pub team_gap: f64,
    pub team_gap_limit: f64,
    pub mean_wait: f64,
    pub terms: [f64; 3],
    pub quality: f64,
    pub floor: f64,
}

pub(crate) struct Judge<'a> {
    params: &'a Teams,
    target: Option<&'a Target>,
    /// Each ticket's rating, with some of what its party adds taken off.
    aimed: Vec<f64>,
    is_busy: bool,
    /// A team gap that is not worth narrowing.
    pub close_enough: f64,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(params: &'a Teams, target: Option<&'a Target>, seekers: &Seekers) -> Self {
        // What a party rating adds is a guess. Aiming halfway keeps teams even if it is wrong,
        // as long as the limit on the team gap leaves room for that.
        let most = if target.is_some() { 0.0 } else { params.aim.discount };
        let most = most.min(params.team_gap.limit(0.0) / 2.0);
        let discount = |ticket| most.min(seekers[ticket].party_allowance / 2.0);
        let aimed = seekers.tickets().map(|t| seekers[t].rating - discount(t)).collect();

        // Only players who can match count: not those given up, nor those without a region.
        let mut lacking = params.aim.busy_matches.saturating_mul(params.seats());
        let mut able =
            seekers.tickets().filter(|&t| seekers.is_free(t) && seekers.regions().any(t));
        let is_busy = able.any(|ticket| {
            lacking = lacking.saturating_sub(seekers[ticket].size);
            lacking == 0
        });
        let close_enough = params.aim.base.min(params.team_gap.limit(0.0)) / 2.0;
        Self { params, target, aimed, is_busy, close_enough }
    }

    pub(crate) fn improve(&self, draft: &mut Draft) {
        draft.split();
        if draft.substitute(&self.aimed, self.close_enough) {
            draft.split();
        }
    }

    pub(crate) fn measure(&self, lobby: &Lobby, seekers: &Seekers) -> Measures {
        let (quality, oldest) = (&self.params.quality, &seekers[seekers.oldest(lobby.tickets())]);
        let (team_gap, mean_wait) = (lobby.team_gap(), lobby.mean(|ticket| seekers[ticket].wait));
        let rtt_ms = seekers.regions().worst_rtt_ms(lobby.tickets()).unwrap_or_default();
        let terms = quality.terms(team_gap, rtt_ms, mean_wait);
        // Waiting alone cannot lift every lobby over the floor, so `max_wait` removes it.
        let overdue = lobby.tickets().any(|ticket| seekers[ticket].overdue.is_some());
        let floor = if overdue { 0.0 } else { quality.floor(mean_wait) };
        let team_gap_limit = self.params.team_gap.limit(oldest.wait);
        Measures { team_gap, team_gap_limit, mean_wait, terms, quality: terms.iter().sum(), floor }
    }

    /// Keeps the least `flaw` of the lobbies that it rejects.
    pub(crate) fn verdict(
        &self,
        lobby: &Lobby,
        seekers: &Seekers,
        flaw: &mut Option<Flaw>,
    ) -> Verdict {
        match self.cost(lobby, seekers) {
            Ok(cost) if cost <= self.params.aim.base => Verdict::Take,
            Ok(cost) => Verdict::Keep(cost),
            Err(found) => {
                *flaw = flaw.filter(|known| *known < found).or(Some(found));
                Verdict::Reject
            }
        }
    }

    fn cost(&self, lobby: &Lobby, seekers: &Seekers) -> Result<f64, Flaw> {
        let Teams { aim, prefer_premades, roles, .. } = self.params;
        let Measures { team_gap, team_gap_limit, quality, floor, .. } =
            self.measure(lobby, seekers);
        if team_gap > team_gap_limit {
            return Err(Flaw::TeamGap(team_gap));
        }
        if quality < floor {
            return Err(Flaw::Quality(floor - quality));
        }
        if let Some(target) = self.target {
            let cost = target.cost(seekers, lobby);
            let holding = target.holding(seekers, lobby.tickets(), cost);
            return holding.map_or(Ok(cost), |holding| Err(Flaw::Holding(holding)));
        }
        let premade_gap = if *prefer_premades { lobby.premade_gap() } else { 0 };
        let off_role_gap = if roles.is_empty() { 0 } else { lobby.off_role_gap() };
        let cost = lobby.team_gap_in(&self.aimed)
            + aim.premade_weight * premade_gap as f64
            + aim.off_role_weight * off_role_gap as f64;
        let settles_at = aim.settles_at(cost);
        let holds_out =
            |ticket: usize| seekers[ticket].wait < settles_at && seekers[ticket].overdue.is_none();
        if self.is_busy && lobby.tickets().all(holds_out) {
            return Err(Flaw::ShortOfAim(cost));
        }
        Ok(cost)
    }

    pub(crate) fn obstacle(&self, flaw: Flaw, wait: f64) -> Obstacle {
        let Teams { aim, team_gap, spread, sides, .. } = self.params;
        match flaw {
            Flaw::Holding(holding) => holding.obstacle(),
            Flaw::NotDue(seconds) => Obstacle::new("tickets that have waited longer choose first")
                .clears_in(Some(seconds)),
            Flaw::ShortOfAim(cost) => Obstacle::new("holding out for more even teams")
                .clears_in(Some(aim.settles_at(cost) - wait)),
            Flaw::Quality(_) => Obstacle::new("the best lobby in reach is under the quality floor"),
            Flaw::TeamGap(gap) => {
                let clears_in = team_gap.allows_at(gap).map(|at| at - wait);
                let (gap, limit) = (gap.ceil() as u64, team_gap.limit(wait) as u64);
                let teams = if sides.is_empty() { "teams" } else { "sides" };
                let spread = if spread.is_empty() { "" } else { " that spread the marked players" };
                let text = format!(
                    "the best {teams} in reach{spread} differ by {gap} points; {limit} are allowed"
                );
                Obstacle::new(text).clears_in(clears_in)
            }
        }
    }
}
