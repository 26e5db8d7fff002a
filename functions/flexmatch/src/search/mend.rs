//! Making a drafted lineup valid, by changes that bring it no further from being so.

use std::cmp::Reverse;

use super::searcher::Searcher;
use crate::{lineup::Lineup, rule_set::Size};

/// Of the tickets that could be left out, so many are tried.
const DROPS_TRIED: usize = 8;
const SWAPS_TRIED: usize = 3;

/// One ticket's step from a team to another. `None` is the bench.
#[derive(Clone, Copy)]
struct Move {
    ticket: usize,
    from: Option<usize>,
    to: Option<usize>,
}

impl Searcher<'_> {
    /// Whether the lineup could be made valid. It takes tickets from `bench`, and leaves some out
    /// only when `patience` changes in a row have not helped.
    pub(super) fn mend(
        &mut self,
        lineup: &mut Lineup,
        mut bench: Vec<usize>,
        evened: Option<usize>,
        mut patience: usize,
    ) -> bool {
        let limits = self.limits(self.judge.age(lineup));
        let mut tickets = Vec::from_iter(lineup.parties().filter(|&it| it < self.crowd.tickets));
        tickets.sort_unstable();
        let in_order = self.in_fill_order(&mut tickets, &limits);
        if in_order.players() == lineup.players() && self.judge.is_valid(&in_order) {
            *lineup = in_order;
            return true;
        }
        let mut penalty = self.judge.penalty(lineup, f64::INFINITY);
        // Teams of one size take a ticket less from each before anything is gained.
        let (mut lowest, mut futile, most_futile) = (penalty, 0, limits.len() + patience / 8);
        while futile <= most_futile {
            for _ in 0..2 * limits.len() {
                let attribute = evened.filter(|_| penalty > 0.0);
                let swap = |it| self.swap_closer(lineup, it, penalty, SWAPS_TRIED + patience / 8);
                let Some(next) = attribute.and_then(swap) else { break };
                penalty = next;
            }
            if self.climb(lineup, &mut bench, (&limits, patience), penalty) == 0.0 {
                return true;
            }
            let Some(next) = self.drop_one(lineup, &limits) else { break };
            futile = if next < 0.98 * lowest { 0 } else { futile + 1 };
            (lowest, penalty, patience) = (lowest.min(next), next, patience / 2);
        }
        false
    }

    /// Tries random changes, and keeps those that do no harm. Gives the penalty that is left.
    fn climb(
        &mut self,
        lineup: &mut Lineup,
        bench: &mut Vec<usize>,
        (limits, patience): (&[Size], usize),
        mut penalty: f64,
    ) -> f64 {
        let (mut seated, mut futile) = (lineup.tickets(self.crowd), 0);
        // A few tickets allow only so many changes.
        let patience = patience.min(2 * seated.len().max(1) * (seated.len() + bench.len()));
        for _ in 0..8 * patience {
            if penalty == 0.0 || futile >= patience || self.is_exhausted() {
                break;
            }
            futile += 1;
            self.judge.spend(900);
            let Some(moves) = (0..4).find_map(|_| self.draw(lineup, &seated, bench, limits)) else {
                continue;
            };
            let before = lineup.players();
            moves.iter().flatten().for_each(|&step| self.apply(step, lineup));
            let next = self.judge.penalty(lineup, penalty);
            if next > penalty || (next == penalty && lineup.players() < before) {
                let undo = |&Move { ticket, from, to }: &Move| Move { ticket, from: to, to: from };
                moves.iter().flatten().for_each(|step| self.apply(undo(step), lineup));
                continue;
            }
            for step in moves.iter().flatten() {
                bench.retain(|&ticket| ticket != step.ticket);
                bench.extend(step.to.is_none().then_some(step.ticket));
            }
            self.judge.spend(500 + 50 * (bench.len() + seated.len()));
            (seated, futile) =
                (lineup.tickets(self.crowd), if next < penalty { 0 } else { futile });
            penalty = next;
        }
        penalty
    }

    /// A ticket goes to a team, perhaps in place of one there. `None` if the draw makes no sense.
    fn draw(
        &mut self,
        lineup: &Lineup,
        seated: &[(usize, usize)],
        bench: &[usize],
        limits: &[Size],
    ) -> Option<[Option<Move>; 2]> {
        let (crowd, dice) = (self.crowd, &mut self.dice);
        let from_bench =
            !bench.is_empty() && (limits.len() == 1 || seated.is_empty() || dice.below(2) == 0);
        let (ticket, from) = match from_bench {
            true => (dice.pick(bench), None),
            false => {
                seated.get(dice.below(seated.len().max(1))).map(|&(it, team)| (it, Some(team)))?
            }
        };
        let (team, size) = (dice.below(limits.len()), crowd.size(ticket));
        let fits = |team: usize, out: usize, added: usize| {
            lineup.sizes()[team] + added <= limits[team].max + out
        };
        if from == Some(team) {
            return None;
        }
        let step = Some(Move { ticket, from, to: Some(team) });
        let members = &lineup.teams()[team];
        if fits(team, 0, size) && (members.is_empty() || dice.below(2) == 0) {
            return Some([step, None]);
        }
        let other = *members.get(dice.below(members.len().max(1)))?;
        let may_go = match from {
            Some(from) => fits(from, size, crowd.size(other)),
            None => other != self.judge.request().anchor,
        };
        let back = Move { ticket: other, from: Some(team), to: from };
        (other < crowd.tickets && may_go && fits(team, crowd.size(other), size))
            .then_some([step, Some(back)])
    }

    fn apply(&self, Move { ticket, from, to }: Move, lineup: &mut Lineup) {
        from.inspect(|&team| lineup.remove(ticket, team, self.crowd));
        to.inspect(|&team| lineup.add(ticket, team, self.crowd));
    }

    /// Leaves out for good the ticket that is missed least, if the teams can spare one. Gives the penalty.
    fn drop_one(&mut self, lineup: &mut Lineup, limits: &[Size]) -> Option<f64> {
        let (crowd, anchor) = (self.crowd, self.judge.request().anchor);
        let spare = lineup.players().saturating_sub(Size::total(limits).min);
        let mut tickets = lineup.tickets(crowd);
        self.judge.spend(500 + 400 * tickets.len());
        tickets.retain(|&(ticket, _)| ticket != anchor && crowd.size(ticket) <= spare);
        self.dice.shuffle(&mut tickets);
        let above_min = |team: usize| lineup.sizes()[team].saturating_sub(limits[team].min);
        tickets.sort_by_key(|&(ticket, team)| (Reverse(above_min(team)), crowd.size(ticket)));
        let mut best = (f64::INFINITY, None);
        for &(ticket, team) in tickets.iter().take(DROPS_TRIED) {
            lineup.remove(ticket, team, crowd);
            let penalty = self.judge.penalty(lineup, best.0);
            lineup.add(ticket, team, crowd);
            if penalty < best.0 {
                best = (penalty, Some((ticket, team)));
            }
        }
        let (ticket, team) = best.1.filter(|_| !self.is_exhausted())?;
        lineup.remove(ticket, team, crowd);
        Some(best.0)
    }
}
