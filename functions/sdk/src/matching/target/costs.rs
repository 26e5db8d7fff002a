//! What a match costs, in rating points of spread.

use super::{
    Target,
    prospects::{Prospect, Prospects},
    squared,
};
use crate::matching::{
    Lobby, Seekers, Shape,
    lists::{higher, lower},
    lobby::extremes,
    regions::Accepted,
    teammates::{Evenness, unevenness},
};

/// For each point of the gap between two teams.
const TEAM_GAP: f64 = 4.8;
/// And on top, for the square of the points past the gap at which a game is no longer close.
const WIDE_GAP: f64 = 0.3;
const CLOSE_GAP: f64 = 40.0;
/// The cost of a gap of about 150, past which a game is hardly worth playing.
const LOPSIDED: f64 = 5000.0;
/// For each millisecond by which the players' mean ping is over their best. It is less in small
/// matches, whose spreads are narrower.
const PING: f64 = 9.0;
/// For each millisecond of one player's, where that is weighed against their own rating gap.
const LONE_PING: f64 = 2.5;
/// For teams whose largest parties differ by two players.
const UNEVEN_PREMADES: f64 = 75.0;
/// For each player by which the teams' counts of those off their favourite role differ, and for a
/// lobby in which all are.
const UNEVEN_ROLES: f64 = 60.0;
const OFF_ROLE: f64 = 100.0;
/// For each player by which a duel's parties differ.
const UNEVEN_DUEL: f64 = 100.0;

/// Where a match takes in the whole ladder, a point of spread counts for so much more beside the
/// team gap and pings.
const THIN_SPREAD: f64 = 0.7;

/// A par is `PAR` times the usual spread, times the rarity to the power of 3/8. With a power of 1
/// all would wait alike, and the rare would get far worse matches for it.
const PAR: f64 = 0.8;
/// The team gap that is left however many players there are to choose from.
const LEAST_GAP: f64 = 6.5;
/// An isolated ticket pays so many times what its isolation alone would cost, since the nearest
/// who wait are well short of the ladder's end.
const ISOLATION: f64 = 2.0;

/// The wait to hold, and the matches to make.
#[derive(Debug, Clone, Copy)]
pub struct Goal {
    /// The p95 of players' waits, in seconds.
    pub wait: f64,
    pub shape: Shape,
    pub seats: usize,
    /// Whether parties should face parties of like size.
    pub even_premades: bool,
}

pub(super) struct Weights {
    /// What one point of the usual ladder is on this one.
    unit: f64,
    seats: f64,
    team_size: f64,
    team_gap: f64,
    wide_gap: f64,
    pub ping: f64,

    pub lone_ping: f64,
    pub lopsided: f64,
    /// Multiplies the usual spread, for this shape of match.
    spread: f64,
    premades: f64,
    uneven_roles: f64,
    /// Each region's place in `merge_regions`. Empty if there is none.
    groups: Vec<Option<usize>>,
}

impl Weights {
    pub(super) fn new(goal: Goal, prospects: &Prospects, seekers: &Seekers) -> Self {
        let unit = prospects.unit();
        let beside_spread = 1.0 / (1.0 + THIN_SPREAD * lower(prospects.thinness(goal.seats), 1.0));
        // Among many teams some always differ. Where each is one player, their gap is the spread.
        let (seats, rivals) = (goal.seats as f64, goal.shape.teams.saturating_sub(1) as f64);
        let per_rival = if rivals > 0.0 && goal.shape.team_size > 1 { 1.0 / rivals } else { 0.0 };
        // So many players have one gap fewer between them. A small side is hard to even out.
        let closeness = 1.0 - 1.0 / seats.max(2.0);
        let unlike = lower(goal.shape.seats() as f64 / seats, 2.0);
        let (merged, regions) = (&seekers.rules.merge_regions, &seekers.regions);
        let group = |region| {
            merged.iter().position(|group| group.iter().any(|name| name == regions.name(region)))
        };
        Self {
            team_gap: beside_spread * TEAM_GAP * per_rival.sqrt(),
            wide_gap: WIDE_GAP / unit * per_rival.powi(3),
            ping: beside_spread * unit * lower(seats - 0.5, PING),
            lone_ping: unit * LONE_PING,
            lopsided: unit * LOPSIDED,
            spread: PAR * closeness * squared(unlike),
            premades: if goal.even_premades { unit * UNEVEN_PREMADES * per_rival } else { 0.0 },
            uneven_roles: unit * UNEVEN_ROLES * per_rival,
            groups: (0..if merged.is_empty() { 0 } else { regions.count() }).map(group).collect(),
            team_size: goal.shape.team_size as f64,
            unit,
            seats,
        }
    }

    /// A ticket's par, and the price that covers what its isolation is sure to cost a match.
    #[inline]
    pub(super) fn par(&self, prospect: Prospect, size: usize) -> (f64, f64) {
        let Prospect { usual_spread, rarity, isolation, .. } = prospect;
        let spread = self.spread * usual_spread * (rarity * rarity.sqrt()).sqrt().sqrt();
        let size = lower(size as f64, self.seats);
        let caused = isolation + self.of_gap(isolation * size / self.team_size);
        (spread + self.team_gap * LEAST_GAP * self.unit, ISOLATION * caused * self.seats / size)
    }

    #[inline]
    pub(super) fn are_merged(&self, a: usize, b: usize) -> bool {
        let group = |region: usize| self.groups.get(region).copied().flatten();
        group(a).is_some() && group(a) == group(b)
    }

    /// What it costs each of a ticket's players to play in a region that it accepts.
    #[inline]
    fn travel(&self, seekers: &Seekers, ticket: usize, to: &Accepted) -> f64 {
        let extra = to.rtt_ms - seekers[ticket].best_rtt_ms;
        let is_home =
            extra <= 0.0 || self.are_merged(seekers.regions.nearest(ticket, 0), to.region);
        if is_home { 0.0 } else { self.ping * extra }
    }

    /// Whether a team gap is too narrow to be worth a search for a better one.
    pub(super) fn is_trifling(&self, gap: f64) -> bool {
        gap <= LEAST_GAP * self.unit / 2.0
    }

    /// What a lobby costs in any region, apart from what a split can mend: its gap and even roles.
    #[inline]
    pub(super) fn of_mix(&self, lobby: &Lobby) -> f64 {
        let (lowest, highest) = extremes(lobby.members.iter().map(|m| m.strength + m.role_shift));
        let off_role = OFF_ROLE * self.unit * lobby.off_role() as f64 / self.seats;
        highest - lowest + off_role + self.premades * unevenness(lobby.premade_gap())
    }

    /// What a lobby costs in any region, with this team gap.
    #[inline]
    pub(super) fn of_teams(&self, lobby: &Lobby, team_gap: f64) -> f64 {
        let uneven_roles = self.uneven_roles * lobby.off_role_gap() as f64;
        self.of_mix(lobby) + self.of_gap(team_gap) + uneven_roles
    }

    #[inline]
    pub(super) fn of_gap(&self, gap: f64) -> f64 {
        self.team_gap * gap + self.wide_gap * squared(higher(gap - CLOSE_GAP * self.unit, 0.0))
    }

    /// The same weights, for a split.
    pub(super) fn evenness(&self, max_team_gap: f64) -> Evenness {
        let in_gap = |points: f64| if self.team_gap > 0.0 { points / self.team_gap } else { 0.0 };
        let (roles, premades) = (in_gap(self.uneven_roles), in_gap(self.premades));
        Evenness { roles, premades, within: max_team_gap }
    }
}

impl Target {
    /// What it costs each of a ticket's players to play in the region of one of its lanes.
    #[inline]
    pub fn travel_to_lane(&self, seekers: &Seekers, ticket: usize, place: usize) -> f64 {
        self.travel(seekers, ticket, seekers.region_of_lane(ticket, place))
    }

    #[inline]
    pub(super) fn travel(&self, seekers: &Seekers, ticket: usize, region: usize) -> f64 {
        if seekers.regions.nearest(ticket, 0) == region {
            return 0.0;
        }
        let to = seekers.regions.to(ticket, region);
        to.map_or(f64::INFINITY, |to| self.weights.travel(seekers, ticket, to))
    }
    /// What a lobby costs in the region that suits its players best.
    pub fn cost(&self, seekers: &Seekers, lobby: &Lobby) -> f64 {
        let (first, mut travel) = (lobby.members[0].ticket, f64::INFINITY);
        for place in 0..seekers.regions.accepted[first].len() {
            let region = seekers.regions.nearest(first, place);
            travel = lower(travel, lobby.mean(|ticket| self.travel(seekers, ticket, region)));
            if travel == 0.0 {
                break;
            }
        }
        self.weights.of_teams(lobby, lobby.team_gap()) + travel
    }

    /// What a duel costs beside its rating gap. The two share a region.
    #[inline]
    pub fn duel_cost(&self, seekers: &Seekers, a: usize, b: usize) -> f64 {
        let (weights, regions) = (&self.weights, &seekers.regions);
        let (own, other) = regions.of_pair(a, b).unwrap_or_default();
        let extra = own - seekers[a].best_rtt_ms + other - seekers[b].best_rtt_ms;
        let is_home = weights.are_merged(regions.nearest(a, 0), regions.nearest(b, 0));
        let travel = if is_home { 0.0 } else { weights.ping * extra / 2.0 };
        travel + UNEVEN_DUEL * weights.unit * seekers[a].size.abs_diff(seekers[b].size) as f64
    }
}
