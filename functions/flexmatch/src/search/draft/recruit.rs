//! Finding the ticket for a team's next seats.

use std::{cmp::Reverse, ops::RangeInclusive};

use super::{Draft, Taste, demands::Demand};
use crate::search::{
    searcher::Mark,
    traits::{Age, Trait, Who},
};

/// Of so many candidates, the one who keeps the teams most even is tried first.
const OFFERS: usize = 6;
/// With more texts than this, teammates seldom clash, and a sieve for each text would not pay.
const FEW_TEXTS: usize = 256;

impl Draft<'_, '_> {
    pub(super) fn recruit_next(&mut self, team: usize) -> bool {
        let crowd = self.searcher.crowd;
        // Teams whose largest parties are of one size are the likeliest to have like extremes.
        if self.plan.compares_extremes
            && self.taste != Taste::Preferred
            && (self.taste == Taste::Nearest || self.searcher.drafts.is_multiple_of(2))
        {
            self.searcher.judge.spend(40 * self.lineup.players());
            let largest = self.lineup.parties().map(|it| crowd.size(it)).max().unwrap_or(1);
            let least = if self.lineup.sizes()[team] == 0 { largest } else { 1 };
            if self.recruit(team, least..=largest) {
                return true;
            }
        }
        self.recruit(team, 1..=usize::MAX)
    }

    /// Swaps one of a team's tickets for a larger party, where none is small enough for its gap.
    pub(super) fn trade_up(&mut self, team: usize) -> bool {
        let (anchor, crowd) = (self.searcher.judge.request().anchor, self.searcher.crowd);
        let mut members = self.lineup.teams()[team].clone();
        members.retain(|&it| {
            it != anchor && it < crowd.tickets && crowd.size(it) < self.searcher.largest_party
        });
        members.sort_by_key(|&member| crowd.size(member));
        members.dedup_by_key(|member| crowd.size(*member));
        self.searcher.judge.spend(1000 + 60 * self.lineup.sizes()[team]);
        members.into_iter().any(|member| {
            self.lineup.remove(member, team, crowd);
            let is_replaced = self.recruit(team, crowd.size(member) + 1..=usize::MAX);
            match is_replaced {
                true => self.searcher.marks[member] = Mark::default(),
                false => self.lineup.add(member, team, crowd),
            }
            is_replaced
        })
    }

    /// Seats a party of one of these sizes in a team, for the first quota that is short.
    fn recruit(&mut self, team: usize, sizes: RangeInclusive<usize>) -> bool {
        let (crowd, largest) = (self.searcher.crowd, self.searcher.largest_party);
        let room = self.limits[team].max - self.lineup.sizes()[team];
        let (least, most) = (*sizes.start(), room.min(largest).min(*sizes.end()));
        let (demands, mut traits) = (self.demands(team), Vec::new());
        traits.extend((least > 1 || most < largest).then_some(Trait::Players { least, most }));
        let has = |it: &Demand, who| Trait::Has { attribute: it.attribute, text: it.text, who };
        traits.extend(demands.iter().filter(|it| it.spare < 1.0).map(|it| has(it, Who::Nobody)));
        for &(attribute, teams, who) in &self.plan.among_teammates {
            let heeded = match who {
                _ if !teams.contains(&team) => 0,
                Who::Nobody if crowd.texts > FEW_TEXTS => 0,
                Who::Nobody => 16,
                _ => 1,
            };
            let mates = self.lineup.teams()[team].iter().flat_map(|&mate| crowd.players(mate));
            let texts = mates.take(heeded).map(|mate| crowd.columns[attribute].texts(mate)[0]);
            traits.extend(texts.map(|text| Trait::Has { attribute, text: Some(text), who }));
        }
        if !self.plan.for_one.is_empty() {
            let (team, age) = (self.searcher.twins[team], Age::new(self.venture.age));
            traits.push(Trait::Suits { team, age });
        }
        if let Some(demand) = demands.iter().find(|demand| demand.missing > 0.0) {
            let wanted = [&[has(demand, Who::Somebody)], &traits[..]].concat();
            let is_met = self.seat_one(team, &wanted, &demands);
            // Another team may yet meet a quota that counts several.
            if is_met || demand.own_least.is_some() {
                return is_met;
            }
        }
        self.seat_one(team, &traits, &demands)
    }

    /// Seats the first ticket with these traits that the rules accept.
    fn seat_one(&mut self, team: usize, traits: &[Trait], demands: &[Demand]) -> bool {
        let own = traits.iter().map(|&wanted| self.lane.sieve(wanted, self.searcher));
        let sieves = Vec::from_iter(self.sieves.iter().copied().chain(own));
        self.searcher.judge.spend(1000);
        let (aim, mut offers) = (self.aim(team), Vec::new());
        let (mut listed, mut walk) = (0, self.walk.clone());
        loop {
            while offers.len() < if aim.is_some() { OFFERS } else { 1 } && self.patience > 0 {
                self.searcher.judge.spend(50);
                let (place, untested) = match self.shortlist.get(listed) {
                    Some(&place) => (Some(place), &sieves[self.sieves.len()..]),
                    None => {
                        (self.has_more.then(|| self.next(&mut walk, &sieves)).flatten(), &[][..])
                    }
                };
                let Some(place) = place else { break };
                listed += 1;
                if self.may_try(place, team)
                    && self.lane.passes(place, untested, self.plan, self.searcher)
                    && !offers.contains(&place)
                    && self.is_in_bands(self.lane.ticket(place))
                {
                    offers.push(place);
                }
            }
            let choice = aim.map_or(0, |aim| self.choose(&offers, aim));
            if offers.is_empty() || self.patience == 0 {
                return false;
            }
            if self.seat(offers.remove(choice), team, demands) {
                return true;
            }
        }
    }

    /// `None` unless the teams are to be even, and others have players already.
    fn aim(&mut self, team: usize) -> Option<Aim> {
        let (attribute, distance) = self.plan.evened.filter(|_| self.taste != Taste::Preferred)?;
        let (crowd, lineup) = (self.searcher.crowd, &self.lineup);
        let (size, most) = (lineup.sizes()[team], self.limits[team].max);
        let others = Some(lineup.players() - size).filter(|&others| others > 0)?;
        self.searcher.judge.spend(200 + 60 * lineup.players());
        let own: f64 = lineup.teams()[team].iter().map(|&it| crowd.sum(it, attribute)).sum();
        let all: f64 = lineup.parties().map(|it| crowd.sum(it, attribute)).sum();
        let mean = (all - own) / others as f64;
        let leeway = distance.at(self.venture.age).unwrap_or(0.0) * most as f64;
        Some(Aim { attribute, mean, excess: own - mean * size as f64, leeway })
    }

    /// The largest party that keeps the team within its leeway, since lone players are needed for
    /// last seats. Failing that, the one that brings it nearest.
    fn choose(&mut self, offers: &[usize], aim: Aim) -> usize {
        let crowd = self.searcher.crowd;
        self.searcher.judge.spend(150 * offers.len());
        let ranks = offers.iter().enumerate().map(|(offer, &place)| {
            let (ticket, size) = (self.lane.ticket(place), crowd.size(self.lane.ticket(place)));
            let miss =
                (aim.excess + crowd.sum(ticket, aim.attribute) - aim.mean * size as f64).abs();
            // Numbers that are not negative are in the order of their bits.
            (Reverse(if miss <= aim.leeway { size } else { 0 }), miss.to_bits(), offer)
        });
        ranks.min().map_or(0, |(.., offer)| offer)
    }

    #[inline]
    fn may_try(&self, place: usize, team: usize) -> bool {
        let mark = self.searcher.marks[self.lane.ticket(place)];
        mark.draft != self.searcher.drafts || mark.team.is_some_and(|it| usize::from(it) != team)
    }

    fn seat(&mut self, place: usize, team: usize, demands: &[Demand]) -> bool {
        let (ticket, crowd, plan) = (self.lane.ticket(place), self.searcher.crowd, self.plan);
        let mut mark = Mark { draft: self.searcher.drafts, team: Some(team as u8) };
        let mut is_seated = self.leaves_room_for(demands, ticket, team);
        if is_seated {
            self.lineup.add(ticket, team, crowd);
            let kept = if self.taste == Taste::Random { &[][..] } else { &plan.kept_throughout };
            let broken = self.doomed(&plan.for_some).or_else(|| {
                self.searcher.judge.first_failing(kept, &self.lineup, self.venture.age)
            });
            is_seated = broken.is_none();
            if broken.is_none_or(|rule| self.searcher.set.rules[rule].ignores_teams) {
                mark.team = None;
            }
            match is_seated {
                true => self.widen(ticket),
                false => self.lineup.remove(ticket, team, crowd),
            }
        }
        self.searcher.marks[ticket] = mark;
        self.patience -= usize::from(!is_seated);
        is_seated
    }
}

/// The mean of an attribute in the other teams, and how far this team's sum is above that so far.
#[derive(Clone, Copy)]
struct Aim {
    attribute: usize,
    mean: f64,
    excess: f64,
    /// How far off its sum may end up.
    leeway: f64,
}
