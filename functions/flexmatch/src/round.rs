//! One run: each ticket and backfill has its turn as the anchor, and matches are proposed.

use matchwright_sdk::{Output, Pool as Rows, Proposal};

use crate::{
    backfills::Backfill,
    budget::Budget,
    lineup::{Lineup, Request},
    rule_set::Priority,
    search::{Pool, Search},
};

/// The tickets that are tried as the anchor of a backfill in which nobody plays.
const FIRST_JOINERS: usize = 8;

#[derive(Clone, Copy)]
enum Turn {
    Ticket(usize),
    Backfill(usize),
}

pub(crate) struct Round<'r, 'a> {
    search: &'r mut Search<'a>,
    /// By row, until they are filled.
    backfills: Vec<Option<&'a Backfill>>,
    budget: Budget,
    output: &'r mut Output,
}

impl<'r, 'a> Round<'r, 'a> {
    pub(crate) fn play(
        search: &'r mut Search<'a>,
        pools: &[Rows],
        backfills: &'a [Option<Backfill>],
        output: &'r mut Output,
    ) {
        let turns = pools.iter().map(|pool| pool.tickets.len() + pool.backfills.len()).sum();
        let budget = Budget::new(search.searcher.crowd.tickets, turns);
        let backfills = backfills.iter().map(Option::as_ref).collect();
        let mut round = Self { search, backfills, budget, output };
        // For each pass over the pools: whether tickets have their turns, and whether backfills do.
        let passes: &[_] = match round.search.searcher.set.algorithm.backfill_priority {
            Priority::High => &[(false, true), (true, false)],
            Priority::Normal => &[(true, true)],
            Priority::Low => &[(true, false), (false, true)],
        };
        for &(of_tickets, of_backfills) in passes {
            for pool in pools {
                let tickets = if of_tickets { &pool.tickets[..] } else { &[] };
                let backfills = if of_backfills { &pool.backfills[..] } else { &[] };
                let turns = round.by_age(tickets, backfills);
                round.search_pool(&pool.tickets, turns);
            }
        }
    }

    fn by_age(&self, tickets: &[usize], backfills: &[usize]) -> Vec<Turn> {
        let backfills = backfills.iter().map(|&row| Turn::Backfill(row));
        let mut turns = Vec::from_iter(backfills.chain(tickets.iter().map(|&it| Turn::Ticket(it))));
        let wait = |turn: &Turn| match *turn {
            Turn::Ticket(ticket) => self.search.searcher.crowd.waits[ticket],
            Turn::Backfill(row) => self.backfills[row].map_or(0.0, |backfill| backfill.game.wait),
        };
        turns.sort_by(|a, b| wait(b).total_cmp(&wait(a)));
        turns
    }

    fn search_pool(&mut self, tickets: &[usize], mut turns: Vec<Turn>) {
        self.budget.begin_pool(turns.len(), self.spent());
        if turns.is_empty() || self.budget.left(self.spent()) == 0 {
            return;
        }
        let (mut pool, mut is_by_lot) = (Pool::new(tickets, &mut self.search.searcher), false);
        for place in 0..turns.len() {
            if pool.free == 0 || self.budget.left(self.spent()) == 0 {
                break;
            }
            // Fuel may not last, and then it must not be the same tickets that go without.
            if !is_by_lot && !pool.is_small && self.budget.is_half_gone(self.spent()) {
                self.search.searcher.dice.shuffle(&mut turns[place..]);
                is_by_lot = true;
            }
            match turns[place] {
                Turn::Ticket(ticket) if self.search.searcher.taken[ticket] => {}
                Turn::Ticket(ticket) => _ = self.answer(Request::of(ticket), None, &mut pool),
                Turn::Backfill(row) => self.fill(row, &mut pool),
            }
        }
    }

    fn fill(&mut self, row: usize, pool: &mut Pool) {
        let Some(backfill) = self.backfills[row] else { return };
        let searcher = &mut self.search.searcher;
        let anchors = match backfill.game.seated.first() {
            Some(&(party, _)) => vec![party],
            None => {
                let free = pool.free_tickets(searcher);
                let mut anchors = Vec::from_iter(free.iter().copied().take(FIRST_JOINERS));
                let later = &free[anchors.len()..];
                anchors.extend(later.iter().take(FIRST_JOINERS).map(|_| searcher.dice.pick(later)));
                anchors
            }
        };
        let request = |anchor| Request { anchor, game: Some(&backfill.game), assumed_age: None };
        if anchors.into_iter().any(|anchor| self.answer(request(anchor), Some(backfill), pool)) {
            self.backfills[row] = None;
        }
    }

    /// Whether a match was found, and proposed.
    fn answer(
        &mut self,
        request: Request<'a>,
        backfill: Option<&Backfill>,
        pool: &mut Pool,
    ) -> bool {
        let (before, effort) = (self.spent(), self.budget.effort(&mut self.search.searcher.dice));
        let fuel = self.budget.left(before) / if pool.is_small { 1 } else { 4 };
        let Some(mut lineup) = self.search.find(request, pool, effort, fuel) else {
            self.budget.settle(self.spent() - before, 0);
            return false;
        };
        self.search.balance(&mut lineup);
        let tickets = lineup.tickets(self.search.searcher.crowd);
        tickets.iter().for_each(|&(ticket, _)| pool.take(ticket, &mut self.search.searcher));
        self.budget.settle(self.spent() - before, tickets.len());
        propose(&lineup, backfill, self.search, self.output.propose());
        true
    }

    fn spent(&self) -> u64 {
        self.search.searcher.judge.spent
    }
}

fn propose(
    lineup: &Lineup,
    backfill: Option<&Backfill>,
    search: &mut Search,
    mut proposal: Proposal,
) {
    let (set, crowd, judge) =
        (search.searcher.set, search.searcher.crowd, &mut search.searcher.judge);
    let is_ticket = |party: &usize| *party < crowd.tickets;
    for team in lineup.teams() {
        let mut tickets = Vec::from_iter(team.iter().copied().filter(is_ticket));
        tickets.sort_unstable();
        proposal.team(tickets);
    }
    let (age, regions) = (judge.age(lineup), judge.regions(lineup));
    let longest_wait = lineup.parties().filter(is_ticket).min().map_or(0.0, |it| crowd.waits[it]);
    proposal.score(longest_wait).explain("longest_wait", longest_wait).explain("match_age", age);
    regions.first().inspect(|(_, worst)| _ = proposal.explain("rtt_ms", *worst));
    if let Some(attribute) = set.algorithm.balanced {
        let teams = lineup.teams().iter().zip(lineup.sizes()).filter(|(_, size)| **size > 0);
        let means = teams.map(|(parties, &size)| {
            parties.iter().map(|&party| crowd.sum(party, attribute)).sum::<f64>() / size as f64
        });
        let gap = means.clone().fold(f64::MIN, f64::max) - means.fold(f64::MAX, f64::min);
        proposal.explain("team_gap", gap);
    }
    if backfill.is_none_or(|backfill| backfill.game.regions.is_none()) {
        regions.iter().for_each(|&(region, _)| _ = proposal.region(&crowd.pings.regions[region]));
    }
    match backfill {
        Some(backfill) => backfill.fill(lineup, &mut proposal),
        None => {
            proposal
                .property("team_names", Vec::from_iter(set.teams.iter().map(|team| &team.name)));
            for (team, (limit, size)) in judge.limits(age).iter().zip(lineup.sizes()).enumerate() {
                proposal.empty_places(team, limit.max - size);
            }
        }
    }
}
