//! Choosing who plays on which side, among the tickets gathered for one lobby.
//!
//! Sides are filled in turn, largest first. What a search varies most is its last choices, and
//! those of the smallest side move the team gap most.

use super::{MAX_SIDES, Side, SideAim, Sides};
use crate::matching::{
    Seekers, Shortfall,
    lists::sorted_places,
    lobby::{Member, extremes},
    teammates::Avoids,
};

/// The steps that may go into finding any lobby, into better ones, and into swaps. The first two
/// grow with the candidates.
const STEPS_TO_FIND: usize = 6_000;
const STEPS_TO_IMPROVE: usize = 900;
const STEPS_TO_SWAP: usize = 20_000;
const STEPS_PER_CANDIDATE: usize = 8;

/// The tickets that could play on each side.
pub(super) struct Candidates {
    by_side: Vec<Vec<Member>>,
    /// For each ticket of the run, a bit for each side that has it.
    sides_of: Vec<u8>,
    is_seated: Vec<bool>,
}

impl Candidates {
    pub(super) fn new(sides: usize, tickets: usize) -> Self {
        let (sides_of, is_seated) = (vec![0; tickets], vec![false; tickets]);
        Self { by_side: vec![Vec::new(); sides], sides_of, is_seated }
    }

    pub(super) fn clear(&mut self) {
        for member in self.by_side.iter_mut().flat_map(|side| side.drain(..)) {
            self.sides_of[member.ticket] = 0;
        }
    }

    /// Of like tickets, add the nearest first.
    pub(super) fn add(&mut self, member: Member) {
        self.sides_of[member.ticket] |= 1 << member.team;
        self.by_side[member.team].push(member);
    }

    /// Puts first those whose favourite a side is, then larger parties, which saves lone players
    /// for the gaps, and then those whom fewer other sides could use.
    fn sort(&mut self) {
        for side in &mut self.by_side {
            let key = |member: &Member| {
                let sides = self.sides_of[member.ticket];
                u64::from(member.off_role > 0) << 32
                    | u64::from(!(member.size as u16)) << 16
                    | u64::from(sides.count_ones()) << 8
                    | u64::from(sides)
            };
            let places = sorted_places(&Vec::from_iter(side.iter().map(key)));
            *side = places.into_iter().map(|place| side[place]).collect();
        }
    }
}

/// What lobbies are compared by, in this order. Less is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Merit {
    bots: usize,
    /// The players who are not on their favourite side. Over the limit on the gap, all of them.
    off_side: usize,
    gap: f64,
}

impl Merit {
    /// Whether to look no further, when so many players cannot have their favourite.
    pub(super) fn will_do(&self, off_side: usize, aim: SideAim) -> bool {
        self.bots == 0 && self.off_side <= off_side && self.gap <= aim.enough
    }
}

type Found = (Merit, Vec<Member>);

pub(super) struct Search<'a> {
    seekers: &'a Seekers<'a>,
    sides: &'a Sides,
    candidates: &'a mut Candidates,
    aim: SideAim,
    with_bots: bool,
    members: Vec<Member>,
    /// For each side: its members' total rating, its empty seats, and the seats that its candidates
    /// could still take.
    totals: [f64; MAX_SIDES],
    free: [usize; MAX_SIDES],
    supply: [usize; MAX_SIDES],
    off_side: usize,
    best: Option<Found>,
    /// Counts the lobbies and the clashes met. A dead end with neither is one for all like tickets.
    events: usize,
    avoided: bool,
    steps: usize,
    max_steps: usize,
    steps_to_improve: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        seekers: &'a Seekers<'a>,
        sides: &'a Sides,
        candidates: &'a mut Candidates,
        aim: SideAim,
        with_bots: bool,
    ) -> Self {
        candidates.sort();
        let (mut free, mut supply, mut count) = ([0; MAX_SIDES], [0; MAX_SIDES], 0);
        for (side, own) in candidates.by_side.iter().enumerate() {
            free[side] = sides.all[side].size;
            supply[side] = own.iter().map(|member| member.size).sum();
            count += own.len();
        }
        Self {
            members: Vec::new(),
            totals: [0.0; MAX_SIDES],
            off_side: 0,
            best: None,
            events: 0,
            avoided: false,
            steps: 30 + 5 * count,
            max_steps: STEPS_TO_FIND + count * (count + STEPS_PER_CANDIDATE),
            steps_to_improve: STEPS_TO_IMPROVE + count * STEPS_PER_CANDIDATE,
            seekers,
            sides,
            candidates,
            aim,
            with_bots,
            free,
            supply,
        }
    }

    /// The best lobby that begins with `first`, and the steps taken. `by_size` has the sides,
    /// smallest first.
    pub(super) fn run(
        mut self,
        first: Member,
        by_size: &[usize],
    ) -> (Result<Found, Shortfall>, usize) {
        self.count(&first, true);
        self.members.push(first);
        if !self.with_bots && self.most_seats() < self.free.iter().sum() {
            return (Err(Shortfall::Sides), self.steps);
        }
        let ran_out = self.fill(by_size, 0);
        let Some((merit, members)) = self.best.take() else {
            let shortfall = match (ran_out, self.avoided) {
                (true, _) => Shortfall::Undecided,
                (_, true) => Shortfall::Avoided,
                _ => Shortfall::Fit,
            };
            return (Err(shortfall), self.steps);
        };
        if merit.gap <= self.aim.limit {
            return (Ok((merit, members)), self.steps);
        }
        members[1..].iter().for_each(|member| self.count(member, true));
        self.members = members;
        self.max_steps = self.steps + STEPS_TO_SWAP;
        while self.swap() {}
        (Ok((self.merit(), self.members)), self.steps)
    }

    /// The seats that the candidates could take, if each plays only once.
    fn most_seats(&self) -> usize {
        let Candidates { by_side, sides_of, .. } = &*self.candidates;
        let once = |m: &&Member| sides_of[m.ticket].trailing_zeros() as usize == m.team;
        by_side.iter().flatten().filter(once).map(|m| self.seekers[m.ticket].seats).sum()
    }

    /// Completes the last of the `open` sides with its candidates from `start` on, and then the
    /// others. Gives whether the search is over.
    fn fill(&mut self, open: &[usize], start: usize) -> bool {
        let Some((&side, later)) = open.split_last() else { return self.consider() };
        if self.free[side] == 0 {
            return self.fill(later, 0);
        }
        let mut dead_end = None;
        for place in start..self.candidates.by_side[side].len() {
            self.steps += 1;
            if self.steps > self.max_steps {
                return true;
            }
            let member = self.candidates.by_side[side][place];
            let ticket = member.ticket;
            let kind = Some((self.seekers[ticket].seats, self.candidates.sides_of[ticket]));
            if member.size > self.free[side]
                || self.candidates.is_seated[ticket]
                || kind == dead_end
            {
                continue;
            }
            let events = self.events;
            if self.clashes(&member) {
                self.events += 1;
                continue;
            }
            self.seat(member);
            let enough = self.with_bots || later.iter().all(|&s| self.supply[s] >= self.free[s]);
            let over = enough && self.fill(open, place + 1);
            self.unseat();
            if over {
                return true;
            }
            dead_end = if self.events == events { kind } else { None };
        }
        self.with_bots && self.fill(later, 0)
    }

    fn consider(&mut self) -> bool {
        let merit = self.merit();
        (self.events, self.steps) = (self.events + 1, self.steps + 3);
        if self.best.is_none() {
            self.max_steps = self.steps + self.steps_to_improve;
        }
        if self.best.as_ref().is_none_or(|(best, _)| merit < *best) {
            self.steps += 2 + self.members.len() / 8;
            self.best = Some((merit, self.members.clone()));
        }
        merit.will_do(self.members[0].off_role.into(), self.aim)
    }

    /// Bots count as the mean of the players.
    fn merit(&self) -> Merit {
        let (sides, bots) = (&self.sides.all, self.free.iter().sum::<usize>());
        let mean = match bots {
            0 => 0.0,
            _ => self.totals.iter().sum::<f64>() / (Side::seats(sides) - bots) as f64,
        };
        let mean_of =
            |s: usize| (self.totals[s] + mean * self.free[s] as f64) / sides[s].size as f64;
        let (weakest, strongest) = extremes((0..sides.len()).map(mean_of));
        let gap = strongest - weakest;
        Merit {
            bots,
            off_side: if gap <= self.aim.limit { self.off_side } else { usize::MAX },
            gap,
        }
    }

    /// Whether a block keeps a ticket out of the lobby, or avoiding keeps it off its side.
    fn clashes(&mut self, own: &Member) -> bool {
        let (seekers, avoids) = (self.seekers, self.seekers.avoids.as_ref());
        if avoids.is_none() && !seekers.any_blocks() {
            return false;
        }
        self.steps += self.members.len() * if avoids.is_some() { Avoids::STEPS } else { 1 };
        let mut others = self.members.iter().filter(|other| other.ticket != own.ticket);
        let avoided = avoids.is_some_and(|avoids| {
            others.clone().any(|it| it.team == own.team && avoids.between(own.ticket, it.ticket))
        });
        self.avoided |= avoided;
        avoided || others.any(|other| seekers.blocked(own.ticket, other.ticket))
    }

    fn seat(&mut self, member: Member) {
        self.steps += 4;
        self.set_seated(member.ticket, true);
        self.count(&member, true);
        self.members.push(member);
    }

    fn unseat(&mut self) {
        let Some(member) = self.members.pop() else { return };
        self.set_seated(member.ticket, false);
        self.count(&member, false);
    }

    fn set_seated(&mut self, ticket: usize, is_seated: bool) {
        self.candidates.is_seated[ticket] = is_seated;
        for (side, (own, supply)) in self.sides.all.iter().zip(&mut self.supply).enumerate() {
            if self.candidates.sides_of[ticket] >> side & 1 == 1 {
                let seats = self.seekers[ticket].seats.min(own.size);
                *supply = if is_seated { *supply - seats } else { *supply + seats };
            }
        }
    }

    /// Counts a member as it comes or goes.
    fn count(&mut self, member: &Member, comes: bool) {
        let (side, off_side) = (member.team, usize::from(member.off_role));
        if comes {
            self.totals[side] += member.total();
            (self.free[side], self.off_side) =
                (self.free[side] - member.size, self.off_side + off_side);
        } else {
            self.totals[side] -= member.total();
            (self.free[side], self.off_side) =
                (self.free[side] + member.size, self.off_side - off_side);
        }
    }

    /// Makes two members change sides, if that is better. The search has varied few of the seats of
    /// large sides.
    fn swap(&mut self) -> bool {
        let before = self.merit();
        for (a, b) in (1..self.members.len()).flat_map(|a| (1..a).map(move |b| (a, b))) {
            self.steps += 1;
            if self.steps > self.max_steps {
                break;
            }
            if self.members[a].team == self.members[b].team {
                continue;
            }
            let old = [self.members[a], self.members[b]];
            self.steps += 2;
            let could_go = |own: &Member, to: &Member| {
                let member = self.sides.member(self.seekers, own.ticket, to.team);
                let is_candidate = self.candidates.sides_of[own.ticket] >> to.team & 1 == 1;
                (is_candidate && member.size == to.size).then_some(member)
            };
            let Some(new) = could_go(&old[0], &old[1]).zip(could_go(&old[1], &old[0])) else {
                continue;
            };
            self.replace([a, b], new.into());
            if self.merit().gap < before.gap && !self.clashes(&new.0) && !self.clashes(&new.1) {
                return true;
            }
            self.replace([a, b], old);
        }
        false
    }

    fn replace(&mut self, places: [usize; 2], new: [Member; 2]) {
        self.steps += 6;
        for (place, new) in places.into_iter().zip(new) {
            let old = std::mem::replace(&mut self.members[place], new);
            self.count(&old, false);
        }
        new.iter().for_each(|member| self.count(member, true));
    }
}
