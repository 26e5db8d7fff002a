//! Filling teams seat by seat, with tickets that doom no rule and that the quotas want.

use super::{
    lane::{Lane, Walk},
    plan::{Axis, Plan},
    searcher::{Mark, Searcher},
    teams::{fill_rank, with_room},
    traits::{Age, Trait, Who},
    venture::Venture,
};
use crate::{
    lineup::Lineup,
    rule_set::{Size, TOLERANCE},
};

/// The tickets that one draft passes over for being too far off in a number that is not the axis.
const MOST_OUT_OF_BAND: usize = 2000;

/// The order in which a draft takes its candidates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Taste {
    /// By the rule set's sorts, and then by age.
    Preferred,
    Nearest,
    /// At random, and at times from anywhere within reach.
    Random,
}

pub(super) struct Draft<'d, 'a> {
    searcher: &'d mut Searcher<'a>,
    lane: &'d mut Lane,
    plan: &'d Plan<'a>,
    venture: &'d Venture,
    limits: Vec<Size>,
    pub(super) lineup: Lineup,
    /// Those of the venture's traits.
    sieves: Vec<usize>,
    walk: Walk,
    /// Places in the lane, which are tried before any others.
    shortlist: Vec<usize>,
    has_more: bool,
    out_of_band: usize,
    /// How many more tickets the rules may turn down.
    patience: usize,
}

/// What a quota still asks of the teams that it counts with one.
struct Demand {
    attribute: usize,
    text: Option<u32>,
    missing: f64,
    spare: f64,
    room: usize,
    /// Its minimum, if it counts that team alone.
    own_least: Option<f64>,
}

impl<'d, 'a> Draft<'d, 'a> {
    pub(super) fn new(
        searcher: &'d mut Searcher<'a>,
        lane: &'d mut Lane,
        plan: &'d Plan<'a>,
        venture: &'d Venture,
    ) -> Self {
        lane.limit_memory();
        searcher.drafts += 1;
        searcher.judge.spend(4000);
        let on_axis =
            plan.bands.iter().filter(|it| plan.axis == Axis::Near(it.attribute, it.party));
        let reach = on_axis.map(|band| band.width(venture.age)).fold(f64::INFINITY, f64::min);
        Self {
            walk: lane.walk(searcher.judge.request().anchor, reach + TOLERANCE, plan, searcher),
            sieves: venture.traits.iter().map(|&wanted| lane.sieve(wanted, searcher)).collect(),
            limits: searcher.limits(venture.age),
            lineup: searcher.start(),
            searcher,
            lane,
            plan,
            venture,
            shortlist: Vec::new(),
            has_more: false,
            out_of_band: 0,
            patience: 0,
        }
    }

    pub(super) fn total(&self) -> Size {
        Size::total(&self.limits)
    }

    /// Lists candidates up to so many players. Gives the players found, with those who are in.
    pub(super) fn list(&mut self, players: usize, taste: Taste) -> usize {
        let (anchor, crowd) = (self.searcher.judge.request().anchor, self.searcher.crowd);
        if taste == Taste::Random && self.searcher.dice.below(2) == 0 {
            self.walk = self.lane.elsewhere(&self.walk, self.searcher);
        }
        let mut found =
            self.lineup.players() + usize::from(anchor < crowd.tickets) * crowd.size(anchor);
        let (mut walk, sieves) = (self.walk.clone(), self.sieves.clone());
        while !self.has_more
            && let Some(place) = self.next(&mut walk, &sieves)
        {
            self.shortlist.push(place);
            found += crowd.size(self.lane.ticket(place));
            self.has_more = found >= players;
        }
        found
    }

    /// Seats the anchor and fills the teams as far as it can. False if no team takes the anchor.
    pub(super) fn fill(&mut self, taste: Taste, patience: usize) -> bool {
        self.patience = patience;
        let lane = &*self.lane;
        match taste {
            Taste::Preferred => {
                self.searcher.sort_candidates(&mut self.shortlist, |it| lane.ticket(it))
            }
            Taste::Nearest => {}
            Taste::Random => self.searcher.dice.shuffle(&mut self.shortlist),
        }
        if !self.seat_anchor(taste) {
            return false;
        }
        let mut open = Vec::from_iter(0..self.limits.len());
        while self.patience > 0 && !self.searcher.is_exhausted() {
            let (sizes, limits) = (self.lineup.sizes(), &self.limits);
            self.searcher.judge.spend(200 + 70 * open.len());
            open.retain(|&team| sizes[team] < limits[team].max);
            // A team's last seats are the hardest to fill, so they get the first pick.
            let short = open.iter().copied().filter(|&team| sizes[team] < limits[team].min);
            let tightest = short.min_by_key(|&team| limits[team].max - sizes[team]);
            let by_order =
                || open.iter().copied().min_by_key(|&it| fill_rank(it, &self.lineup, limits));
            let Some(team) = tightest.or_else(by_order) else { break };
            if !self.recruit(team, 1) && !self.trade_up(team) {
                open.retain(|&other| other != team);
            }
        }
        true
    }

    /// The shortlist's tickets that were not seated.
    pub(super) fn bench(&mut self) -> Vec<usize> {
        let mut seated = Vec::from_iter(self.lineup.parties());
        seated.sort_unstable();
        self.searcher.judge.spend(200 * (seated.len() + self.shortlist.len()));
        let tickets = self.shortlist.iter().map(|&place| self.lane.ticket(place));
        tickets.filter(|ticket| seated.binary_search(ticket).is_err()).collect()
    }

    fn seat_anchor(&mut self, taste: Taste) -> bool {
        let (anchor, crowd) = (self.searcher.judge.request().anchor, self.searcher.crowd);
        if anchor >= crowd.tickets {
            return self.doomed().is_none();
        }
        let mut teams = Vec::from_iter(with_room(crowd.size(anchor), &self.lineup, &self.limits));
        match taste {
            Taste::Random => self.searcher.dice.shuffle(&mut teams),
            _ => teams.sort_by_key(|&team| fill_rank(team, &self.lineup, &self.limits)),
        }
        self.searcher.judge.spend(200 * teams.len());
        teams.into_iter().any(|team| {
            self.lineup.add(anchor, team, crowd);
            let fits = self.doomed().is_none();
            if !fits {
                self.lineup.remove(anchor, team, crowd);
            }
            fits
        })
    }

    /// Seats a party of at least so many players in a team, for the first quota that is short.
    fn recruit(&mut self, team: usize, least: usize) -> bool {
        let (crowd, demands) = (self.searcher.crowd, self.demands(team));
        let most =
            (self.limits[team].max - self.lineup.sizes()[team]).min(self.searcher.largest_party);
        let mut traits = Vec::new();
        if least > 1 || most < self.searcher.largest_party {
            traits.push(Trait::Players { least, most });
        }
        let has = |it: &Demand, who| Trait::Has { attribute: it.attribute, text: it.text, who };
        traits.extend(demands.iter().filter(|it| it.spare < 1.0).map(|it| has(it, Who::Nobody)));
        for (attribute, _) in self.plan.alike_in_team.iter().filter(|(_, it)| it.contains(&team)) {
            traits.extend(self.lineup.teams()[team].first().map(|&mate| {
                let text = Some(crowd.columns[*attribute].texts(crowd.players(mate).start)[0]);
                Trait::Has { attribute: *attribute, text, who: Who::Everybody }
            }));
        }
        if !self.plan.pruning.is_empty() {
            let (team, age) = (self.searcher.twins[team], Age::new(self.venture.age));
            traits.push(Trait::Suits { team, age });
        }
        if let Some(demand) = demands.iter().find(|demand| demand.missing > 0.0) {
            let wanted = [&[has(demand, Who::Somebody)], &traits[..]].concat();
            let is_met = self.seat_first(team, &wanted, &demands);
            // Another team may yet meet a quota that counts several.
            if is_met || demand.own_least.is_some() {
                return is_met;
            }
        }
        self.seat_first(team, &traits, &demands)
    }

    /// Swaps one of a team's tickets for a larger party, where none is small enough for its gap.
    fn trade_up(&mut self, team: usize) -> bool {
        let (anchor, crowd) = (self.searcher.judge.request().anchor, self.searcher.crowd);
        let mut members = self.lineup.teams()[team].clone();
        members.retain(|&it| {
            it != anchor && it < crowd.tickets && crowd.size(it) < self.searcher.largest_party
        });
        members.sort_by_key(|&member| crowd.size(member));
        members.dedup_by_key(|member| crowd.size(*member));
        self.searcher.judge.spend(1000);
        members.into_iter().any(|member| {
            self.lineup.remove(member, team, crowd);
            let is_replaced = self.recruit(team, crowd.size(member) + 1);
            match is_replaced {
                true => self.searcher.marks[member] = Mark::default(),
                false => self.lineup.add(member, team, crowd),
            }
            is_replaced
        })
    }

    fn seat_first(&mut self, team: usize, traits: &[Trait], demands: &[Demand]) -> bool {
        let own = traits.iter().map(|&wanted| self.lane.sieve(wanted, self.searcher));
        let sieves = Vec::from_iter(self.sieves.iter().copied().chain(own));
        self.searcher.judge.spend(1000 + 25 * self.shortlist.len());
        for listed in 0..self.shortlist.len() {
            let place = self.shortlist[listed];
            if self.may_try(place, team)
                && self.lane.passes(place, &sieves[self.sieves.len()..], self.plan, self.searcher)
                && self.seat(place, team, demands)
            {
                return true;
            }
        }
        let mut walk = self.walk.clone();
        while self.has_more
            && self.patience > 0
            && let Some(place) = self.next(&mut walk, &sieves)
        {
            if self.may_try(place, team) && self.seat(place, team, demands) {
                return true;
            }
        }
        false
    }

    fn next(&mut self, walk: &mut Walk, sieves: &[usize]) -> Option<usize> {
        let (anchor, crowd) = (self.searcher.judge.request().anchor, self.searcher.crowd);
        while self.out_of_band < MOST_OUT_OF_BAND && !self.searcher.is_exhausted() {
            let place = self.lane.next(walk, sieves, self.plan, self.searcher)?;
            let ticket = self.lane.ticket(place);
            let mut off_axis = self
                .plan
                .bands
                .iter()
                .filter(|it| self.plan.axis != Axis::Near(it.attribute, it.party));
            self.searcher.judge.spend(50 + 150 * self.plan.bands.len());
            let is_far = off_axis.any(|band| {
                let value = |party| crowd.number(party, band.attribute, band.party);
                (value(ticket) - value(anchor)).abs() > band.width(self.venture.age) + TOLERANCE
            });
            if !is_far && ticket != anchor {
                return Some(place);
            }
            self.out_of_band += 1;
        }
        None
    }

    #[inline]
    fn may_try(&self, place: usize, team: usize) -> bool {
        let mark = self.searcher.marks[self.lane.ticket(place)];
        let is_out = mark.draft == self.searcher.drafts
            && mark.team.is_none_or(|it| usize::from(it) == team);
        !is_out && self.patience > 0
    }

    fn seat(&mut self, place: usize, team: usize, demands: &[Demand]) -> bool {
        let (ticket, crowd) = (self.lane.ticket(place), self.searcher.crowd);
        let mut mark = Mark { draft: self.searcher.drafts, team: Some(team as u8) };
        let mut is_seated = self.leaves_room_for(demands, ticket, team);
        if is_seated {
            self.lineup.add(ticket, team, crowd);
            let rule = self.doomed();
            is_seated = rule.is_none();
            mark.team
                .take_if(|_| rule.is_none_or(|rule| self.searcher.set.rules[rule].ignores_teams));
            if !is_seated {
                self.lineup.remove(ticket, team, crowd);
            }
        }
        self.searcher.marks[ticket] = mark;
        self.patience -= usize::from(!is_seated);
        is_seated
    }

    fn doomed(&mut self) -> Option<usize> {
        let (judge, at) = (&mut self.searcher.judge, (self.venture.age, self.venture.region));
        let rules = [&self.plan.apart, &self.plan.pruning];
        rules.into_iter().find_map(|rules| judge.doomed(rules, &self.lineup, at))
    }

    fn demands(&mut self, team: usize) -> Vec<Demand> {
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
    fn leaves_room_for(&mut self, demands: &[Demand], ticket: usize, team: usize) -> bool {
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
