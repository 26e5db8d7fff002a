//! Whether a lineup is a valid match, and how far it is from one.

mod batch;
mod measured;
mod values;
mod verdict;

use self::{measured::Scales, verdict::Verdict};
use crate::{
    crowd::{Crowd, Reporters},
    lineup::{Lineup, Request},
    rule_set::{Rule, RuleSet, Size, Statement, Test},
};

/// What one rule is judged on.
#[derive(Clone, Copy)]
struct Case<'a> {
    lineup: &'a Lineup,
    crowd: &'a Crowd,
    age: f64,
    region: Option<usize>,
    /// Whether more players may join. Then only a failure that they cannot mend counts.
    is_partial: bool,
}

pub(crate) struct Judge<'a> {
    set: &'a RuleSet,
    crowd: &'a Crowd,
    request: Request<'a>,
    /// About how much fuel the run's searches have used. They add their own share.
    pub(crate) spent: u64,
    scales: Scales,
    /// The rules that bind alone in every region, the latest to fail first.
    plain: Vec<usize>,
    /// The other rules that are the same in every region, and then those that are not.
    linked: Vec<usize>,
    regional: Vec<usize>,
    /// By rule, as last judged.
    verdicts: Vec<Verdict>,
    /// The teams' limits for the request, and the stage that they are of.
    limits: (Vec<Size>, Option<f64>),
    regions: Vec<usize>,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(set: &'a RuleSet, crowd: &'a Crowd) -> Self {
        let (mut plain, mut linked, mut regional) = (Vec::new(), Vec::new(), Vec::new());
        for (place, rule) in set.rules.iter().enumerate() {
            match rule.test {
                Test::Sort(_) => {}
                _ if rule.is_regional => regional.push(place),
                Test::Compound(_) => linked.push(place),
                _ if rule.binds => plain.push(place),
                _ => linked.push(place),
            }
        }
        Self {
            set,
            crowd,
            request: Request::default(),
            spent: 0,
            scales: Scales::new(crowd.texts),
            plain,
            linked,
            regional,
            verdicts: vec![Verdict::HOLDS; set.rules.len()],
            limits: (Vec::new(), None),
            regions: Vec::new(),
        }
    }

    pub(crate) fn request(&self) -> Request<'a> {
        self.request
    }

    /// Judges for this request from now on.
    pub(crate) fn begin(&mut self, request: Request<'a>) {
        if self.request.game.is_some() || request.game.is_some() {
            self.limits.1 = None;
        }
        self.request = request;
    }

    #[inline]
    pub(crate) fn spend(&mut self, fuel: usize) {
        self.spent += fuel as u64;
    }

    /// The wait by which a lineup's expansions go, unless another is assumed.
    pub(crate) fn true_age(&self, lineup: &Lineup) -> f64 {
        // Tickets are numbered from the oldest.
        let tickets = lineup.parties().filter(|&party| party < self.crowd.tickets);
        let by_oldest = self.set.algorithm.oldest_sets_age;
        let deciding = if by_oldest { tickets.min() } else { tickets.max() };
        let waits = deciding.map(|ticket| self.crowd.waits[ticket]).into_iter();
        let waits = waits.chain(self.request.game.map(|game| game.wait));
        waits.reduce(if by_oldest { f64::max } else { f64::min }).unwrap_or(0.0)
    }

    pub(crate) fn age(&self, lineup: &Lineup) -> f64 {
        self.request.assumed_age.unwrap_or_else(|| self.true_age(lineup))
    }

    /// The sizes that teams may have at an age.
    pub(crate) fn limits(&mut self, age: f64) -> &[Size] {
        let stage = self.set.stage_at(age);
        if self.limits.1 != Some(stage) {
            self.spend(300 + 150 * self.set.teams.len());
            self.limits = (self.set.sizes_at(stage), Some(stage));
            if let Some(game) = self.request.game {
                for (size, &places) in self.limits.0.iter_mut().zip(&game.places) {
                    size.max = size.max.min(places);
                    size.min = if game.knows_players { size.min } else { 0 };
                }
            }
        }
        &self.limits.0
    }

    pub(crate) fn is_valid(&mut self, lineup: &Lineup) -> bool {
        self.penalty(lineup, 0.0) == 0.0
    }

    /// 0 for a valid match, and more the further it is from one. Counting stops above `ceiling`.
    pub(crate) fn penalty(&mut self, lineup: &Lineup, ceiling: f64) -> f64 {
        let age = self.age(lineup);
        let lacks_joiner = lineup.players() == self.request.seated().len();
        let misfit = (lineup.misfit(self.limits(age)) + usize::from(lacks_joiner)) as f64;
        self.spend(300 + 60 * lineup.teams().len() + 20 * lineup.players());
        if misfit > ceiling {
            return misfit;
        }
        misfit + self.rules_penalty(self.case(lineup, age), ceiling - misfit, |_| true)
    }

    /// Whether every rule holds, whatever the teams' sizes.
    pub(crate) fn passes_rules(&mut self, lineup: &Lineup, age: f64) -> bool {
        self.spend(200);
        self.rules_penalty(self.case(lineup, age), 0.0, |_| true) == 0.0
    }

    /// Whether the rules hold that do not care who is in which team.
    pub(crate) fn suits_in_some_split(&mut self, lineup: &Lineup, age: f64) -> bool {
        self.rules_penalty(self.case(lineup, age), 0.0, |rule| rule.ignores_teams) == 0.0
    }

    /// The first of `rules` that fails in a way that no further ticket can mend.
    pub(crate) fn doomed(
        &mut self,
        rules: &[usize],
        lineup: &Lineup,
        (age, region): (f64, Option<usize>),
    ) -> Option<usize> {
        let case = Case { region, is_partial: true, ..self.case(lineup, age) };
        rules.iter().copied().find(|&rule| !self.verdict(rule, case).holds())
    }

    /// The first of `rules` that fails as the lineup stands. None may be regional or compound.
    pub(crate) fn first_failing(
        &mut self,
        rules: &[usize],
        lineup: &Lineup,
        age: f64,
    ) -> Option<usize> {
        let case = self.case(lineup, age);
        rules.iter().copied().find(|&rule| !self.verdict(rule, case).holds())
    }

    /// The regions in which a valid match's rules hold, each with the worst ping, best first.
    pub(crate) fn regions(&mut self, lineup: &Lineup) -> Vec<(usize, f64)> {
        let (case, pings) = (self.case(lineup, self.age(lineup)), &self.crowd.pings);
        self.weigh_linked(case, |_| true);
        self.find_regions(lineup);
        let mut regions = Vec::new();
        for place in 0..self.regions.len() {
            let region = self.regions[place];
            if self.weigh_regional(Case { region: Some(region), ..case }, |_| true) == 0.0 {
                let worst =
                    lineup.parties().filter_map(|party| Some(pings.to(party, region)?.worst));
                regions.push((region, worst.fold(0.0, f64::max)));
            }
        }
        regions.sort_by(|a, b| a.1.total_cmp(&b.1));
        regions
    }

    /// Whether each rule fails at an age, in the region that comes nearest to suiting the lineup.
    pub(crate) fn failures(&mut self, lineup: &Lineup, age: f64) -> Vec<bool> {
        let case = self.case(lineup, age);
        for place in 0..self.plain.len() {
            self.weigh(self.plain[place], case, |_| true);
        }
        self.weigh_linked(case, |_| true);
        let (_, region) = self.best_region(case, |_| true);
        self.weigh_regional(Case { region, ..case }, |_| true);
        self.verdicts.iter().map(|verdict| !verdict.holds()).collect()
    }

    fn case<'b>(&self, lineup: &'b Lineup, age: f64) -> Case<'b>
    where
        'a: 'b,
    {
        Case { lineup, crowd: self.crowd, age, region: None, is_partial: false }
    }

    fn rules_penalty(&mut self, case: Case, ceiling: f64, counts: fn(&Rule) -> bool) -> f64 {
        let mut penalty = 0.0;
        for place in 0..self.plain.len() {
            penalty += self.weigh(self.plain[place], case, counts);
            if penalty > ceiling {
                self.plain.swap(0, place);
                return penalty;
            }
        }
        penalty += self.weigh_linked(case, counts);
        if penalty > ceiling || self.regional.is_empty() {
            return penalty;
        }
        penalty + self.best_region(case, counts).0
    }

    /// The lowest penalty of the regional rules, and where. With no region, latency rules fail.
    fn best_region(&mut self, case: Case, counts: fn(&Rule) -> bool) -> (f64, Option<usize>) {
        self.find_regions(case.lineup);
        let mut best = (f64::INFINITY, None);
        for place in 0..=self.regions.len() {
            let region = self.regions.get(place).copied();
            let penalty = self.weigh_regional(Case { region, ..case }, counts);
            if penalty < best.0 {
                best = (penalty, region);
            }
            if penalty == 0.0 {
                break;
            }
        }
        best
    }

    /// Those that every player with pings reports, or a running match's own.
    fn find_regions(&mut self, lineup: &Lineup) {
        let (pings, regions) = (&self.crowd.pings, &mut self.regions);
        regions.clear();
        if let Some(own) = self.request.game.and_then(|game| game.regions.as_ref()) {
            return regions.extend(own);
        }
        let mut parties = lineup.parties().filter(|&it| pings.reporters(it) != Reporters::None);
        let first = parties.next().map_or(&[][..], |party| pings.of(party));
        let is_shared = |&region: &usize| {
            pings.is_available[region] && parties.clone().all(|it| pings.to(it, region).is_some())
        };
        regions.extend(first.iter().map(|ping| ping.region).filter(is_shared));
        self.spend(200 + 70 * first.len() * lineup.players());
    }

    fn weigh_linked(&mut self, case: Case, counts: fn(&Rule) -> bool) -> f64 {
        (0..self.linked.len()).map(|place| self.weigh(self.linked[place], case, counts)).sum()
    }

    fn weigh_regional(&mut self, case: Case, counts: fn(&Rule) -> bool) -> f64 {
        (0..self.regional.len()).map(|place| self.weigh(self.regional[place], case, counts)).sum()
    }

    /// Notes a rule's verdict for the compounds after it, and gives its penalty if it binds.
    fn weigh(&mut self, place: usize, case: Case, counts: fn(&Rule) -> bool) -> f64 {
        let rule = &self.set.rules[place];
        self.spend(60);
        if !counts(rule) {
            return 0.0;
        }
        self.verdicts[place] = self.verdict(place, case);
        if rule.binds { self.verdicts[place].penalty() } else { 0.0 }
    }

    fn verdict(&mut self, rule: usize, case: Case) -> Verdict {
        let walk = 200 + 30 * case.lineup.teams().len() + 70 * case.lineup.players();
        let (verdict, fuel) = match &self.set.rules[rule].test {
            Test::Measured(rule) => self.scales.judge(rule, case),
            Test::BatchDistance { attribute, is_text: true, .. } => {
                (batch::same_text(*attribute, case), walk)
            }
            Test::BatchDistance { attribute, party, max, .. } => {
                (batch::spread(*attribute, *party, max.at(case.age).unwrap_or(0.0), case), walk)
            }
            Test::Latency(rule) => (batch::latency(rule, case), 2 * walk),
            Test::Compound(statement) => (self.statement(statement), 0),
            Test::Sort(_) => (Verdict::HOLDS, 0),
        };
        self.spend(fuel);
        verdict
    }

    fn statement(&mut self, statement: &Statement) -> Verdict {
        self.spend(100);
        let joined = match statement {
            Statement::Rule(rule) => return self.verdicts[*rule],
            Statement::Not(inner) => return !self.statement(inner),
            Statement::And(parts) => parts.iter().map(|it| self.statement(it)).reduce(Verdict::and),
            Statement::Or(parts) => parts.iter().map(|it| self.statement(it)).reduce(Verdict::or),
            Statement::ExactlyOne(parts) => {
                let start = (Verdict::HOLDS, Verdict::FAILS);
                let (_, one) = parts.iter().fold(start, |(none, one), part| {
                    let part = self.statement(part);
                    (none.and(!part), one.and(!part).or(none.and(part)))
                });
                Some(one)
            }
        };
        joined.unwrap_or(Verdict::HOLDS)
    }
}
