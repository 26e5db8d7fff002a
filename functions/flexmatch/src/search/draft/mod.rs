//! Filling teams seat by seat, with tickets that doom no rule and that the quotas want.

mod demands;
mod recruit;

use super::{
    lane::{Lane, Walk},
    plan::{Axis, Plan},
    searcher::Searcher,
    teams::{fill_rank, with_room},
    venture::Venture,
};
use crate::{
    lineup::Lineup,
    rule_set::{Size, TOLERANCE},
};

/// The tickets that one draft passes over for being outside its bands.
const MOST_OUT_OF_BAND: usize = 2000;

/// The order in which a draft takes its candidates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Taste {
    /// By the rule set's sorts, and then by age.
    Preferred,
    /// Nearest in the lane, or else those who keep the teams even.
    Nearest,
    /// At random, and at times from anywhere within reach.
    Random,
}

pub(super) struct Draft<'d, 'a> {
    searcher: &'d mut Searcher<'a>,
    lane: &'d mut Lane,
    plan: &'d Plan<'a>,
    venture: &'d Venture,
    taste: Taste,
    limits: Vec<Size>,
    pub(super) lineup: Lineup,
    /// Those of the venture's traits.
    sieves: Vec<usize>,
    walk: Walk,
    /// Places in the lane, which are tried before any others.
    shortlist: Vec<usize>,
    has_more: bool,
    /// For each of the plan's bands: the lowest and highest value so far, and its width.
    spans: Vec<(f64, f64, f64)>,
    out_of_band: usize,
    /// How many more tickets the rules may turn down.
    patience: usize,
}

impl<'d, 'a> Draft<'d, 'a> {
    pub(super) fn new(
        searcher: &'d mut Searcher<'a>,
        lane: &'d mut Lane,
        plan: &'d Plan<'a>,
        venture: &'d Venture,
        taste: Taste,
    ) -> Self {
        lane.limit_memory();
        searcher.drafts += 1;
        searcher.judge.spend(4000);
        let on_axis =
            plan.bands.iter().filter(|it| plan.axis == Axis::Near(it.attribute, it.party));
        let reach = on_axis.map(|band| band.width(venture.age)).fold(f64::INFINITY, f64::min);
        let request = searcher.judge.request();
        let mut draft = Self {
            walk: lane.walk(request.anchor, reach + TOLERANCE, plan, searcher),
            spans: plan
                .bands
                .iter()
                .map(|it| (f64::MAX, f64::MIN, it.width(venture.age)))
                .collect(),
            taste,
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
        };
        draft.widen(request.anchor);
        request.seated().iter().for_each(|&(party, _)| draft.widen(party));
        draft
    }

    pub(super) fn total(&self) -> Size {
        Size::total(&self.limits)
    }

    /// Lists candidates up to so many players. Gives the players found, with those who are in.
    pub(super) fn list(&mut self, players: usize) -> usize {
        let (anchor, crowd) = (self.searcher.judge.request().anchor, self.searcher.crowd);
        if self.taste == Taste::Random && self.searcher.dice.below(2) == 0 {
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
    pub(super) fn fill(&mut self, patience: usize) -> bool {
        self.patience = patience;
        let lane = &*self.lane;
        match self.taste {
            Taste::Preferred => {
                self.searcher.sort_candidates(&mut self.shortlist, |it| lane.ticket(it))
            }
            Taste::Nearest => {}
            Taste::Random => self.searcher.dice.shuffle(&mut self.shortlist),
        }
        if !self.seat_anchor() {
            return false;
        }
        // Some rules are met only by small matches.
        let fills_up = self.taste != Taste::Random || self.searcher.dice.below(3) > 0;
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
            let Some(team) = tightest.or_else(|| by_order().filter(|_| fills_up)) else { break };
            if !self.recruit_next(team) && !self.trade_up(team) {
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

    fn seat_anchor(&mut self) -> bool {
        let (anchor, crowd) = (self.searcher.judge.request().anchor, self.searcher.crowd);
        if anchor >= crowd.tickets {
            return self.doomed(&self.plan.for_some).is_none();
        }
        let mut teams = Vec::from_iter(with_room(crowd.size(anchor), &self.lineup, &self.limits));
        match self.taste {
            Taste::Random => self.searcher.dice.shuffle(&mut teams),
            _ => teams.sort_by_key(|&team| fill_rank(team, &self.lineup, &self.limits)),
        }
        self.searcher.judge.spend(200 * teams.len());
        teams.into_iter().any(|team| {
            self.lineup.add(anchor, team, crowd);
            let fits = self.doomed(&self.plan.for_one).is_none();
            if !fits {
                self.lineup.remove(anchor, team, crowd);
            }
            fits
        })
    }

    fn next(&mut self, walk: &mut Walk, sieves: &[usize]) -> Option<usize> {
        while self.out_of_band < MOST_OUT_OF_BAND && !self.searcher.is_exhausted() {
            let place = self.lane.next(walk, sieves, self.plan, self.searcher)?;
            let ticket = self.lane.ticket(place);
            if ticket != self.searcher.judge.request().anchor && self.is_in_bands(ticket) {
                return Some(place);
            }
            self.out_of_band += 1;
        }
        None
    }

    #[inline]
    fn is_in_bands(&mut self, ticket: usize) -> bool {
        self.searcher.judge.spend(50 + 120 * self.spans.len());
        self.plan.bands.iter().zip(&self.spans).all(|(band, &(low, high, width))| {
            let value = self.searcher.crowd.number(ticket, band.attribute, band.party);
            value - low <= width + TOLERANCE && high - value <= width + TOLERANCE
        })
    }

    fn widen(&mut self, party: usize) {
        self.searcher.judge.spend(150 * self.spans.len());
        for (band, (low, high, _)) in self.plan.bands.iter().zip(&mut self.spans) {
            let value = self.searcher.crowd.number(party, band.attribute, band.party);
            (*low, *high) = (low.min(value), high.max(value));
        }
    }

    fn doomed(&mut self, rules: &[usize]) -> Option<usize> {
        self.searcher.judge.doomed(rules, &self.lineup, (self.venture.age, self.venture.region))
    }
}
