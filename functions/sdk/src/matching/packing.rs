//! The ways to fill every seat from a bench.
//!
//! Teams are filled in turn. Each starts with the nearest ticket left and is completed with the
//! largest parties that fit, which saves lone players for the gaps that only they can fill. Since
//! the tickets of a row are alike, the search is over rows and stays small.

use super::{
    Lobby, Seekers, Shape, Shortfall,
    bench::{Bench, Traits},
    supply::Supply,
    teammates::Avoids,
};

pub(super) struct Packing<'a> {
    bench: &'a Bench,
    seekers: &'a Seekers<'a>,
    traits: &'a Traits,
    prefer_premades: bool,
    /// Given each full lobby and the step count. It returns `true` to end the search.
    visit: &'a mut dyn FnMut(&Lobby, &mut usize) -> bool,
    lobby: Lobby,
    rows: Vec<RowState>,
    /// Where there are roles.
    supply: Option<Supply>,
    /// Whether a team may take only its share of each row of parties, and whether that mattered.
    sharing: bool,
    share_refused: bool,
    /// How often a block list has stood in the way.
    clashes: usize,
    /// Whether avoiding has.
    avoided: bool,
    steps: usize,
    max_steps: usize,
}

#[derive(Clone, Copy)]
struct RowState {
    /// The place on the bench of the first ticket not yet passed.
    next: usize,
    /// The team from which on every lobby with this row has been tried.
    spent_from: usize,
    /// The last team that took from the row, and how many.
    taken: (usize, usize),
}

impl<'a> Packing<'a> {
    /// Shows `visit` the full lobbies, likeliest first, for the usual steps and `extra_steps`. Gives
    /// the steps taken, and what to say if there was no lobby.
    pub(super) fn search(
        bench: &'a Bench,
        (seekers, traits): (&'a Seekers<'a>, &'a Traits),
        shape: Shape,
        prefer_premades: bool,
        extra_steps: usize,
        visit: &'a mut dyn FnMut(&Lobby, &mut usize) -> bool,
    ) -> (usize, Shortfall) {
        let mut steps = 0;
        let supply =
            traits.roles.as_ref().map(|roles| Supply::new(roles, bench, shape, &mut steps));
        let state = |next| RowState { next, spent_from: usize::MAX, taken: (0, 0) };
        let mut packing = Self {
            rows: bench.rows.iter().map(|row| state(row.places.start)).collect(),
            lobby: Lobby::new(shape, Vec::with_capacity(shape.seats())),
            sharing: prefer_premades,
            share_refused: false,
            clashes: 0,
            avoided: false,
            max_steps: 0,
            steps,
            supply,
            bench,
            seekers,
            traits,
            prefer_premades,
            visit,
        };
        loop {
            let usual_steps = 4000 + shape.seats() * (shape.seats() + 16);
            packing.max_steps = packing.steps + usual_steps + extra_steps;
            let ended = packing.has_supply(0) && packing.pick(bench.anchor_row, 0, shape.team_size);
            let ran_out = ended && packing.steps > packing.max_steps;
            if (ended && !ran_out) || !packing.sharing || !packing.share_refused {
                let shortfall = match (ran_out, packing.avoided) {
                    (true, _) => Shortfall::Undecided,
                    (_, true) => Shortfall::Avoided,
                    _ => Shortfall::Fit,
                };
                return (packing.steps, shortfall);
            }
            packing.sharing = false;
        }
    }

    fn has_more(&self, row: usize) -> bool {
        let state = &self.rows[row];
        state.spent_from == usize::MAX && state.next < self.bench.rows[row].places.end
    }

    /// Whether the tickets left could have the roles for this team and the later ones.
    fn has_supply(&mut self, team: usize) -> bool {
        let Some(supply) = &mut self.supply else { return true };
        self.steps += self.rows.len() * supply.steps();
        supply.open(team, |row| match self.rows[row] {
            RowState { spent_from: usize::MAX, next, .. } => self.bench.rows[row].places.end - next,
            _ => 0,
        })
    }

    fn open_team(&mut self, team: usize) -> bool {
        if team == self.lobby.shape.teams {
            return (self.visit)(&self.lobby, &mut self.steps);
        }
        let mut ended = false;
        while !ended
            && self.has_supply(team)
            && let Some(row) = self.best_opener()
        {
            ended = self.pick(row, team, self.lobby.shape.team_size);
            self.rows[row].spent_from = team;
        }
        let spent_here = self.rows.iter_mut().filter(|row| row.spent_from == team);
        spent_here.for_each(|row| row.spent_from = usize::MAX);
        ended
    }

    /// The row with the nearest ticket, or the oldest of equally near ones. Where premades prefer
    /// premades, it is of the size most like that of the first team's largest party.
    fn best_opener(&mut self) -> Option<usize> {
        let first_team = self.lobby.members.iter().take_while(|member| member.team == 0);
        let largest = first_team.map(|member| member.size).max().filter(|_| self.prefer_premades);
        let (values, anchor) = (&self.traits.values, self.lobby.members[0].ticket);
        let mut best = None;
        for row in (0..self.rows.len()).filter(|&row| self.has_more(row)) {
            let ticket = self.bench.tickets[self.rows[row].next];
            let unlike = largest.map_or(0, |size| size.abs_diff(self.bench.rows[row].size));
            let rank =
                (unlike, (values[ticket] - values[anchor]).abs(), self.seekers.place(ticket));
            if best.is_none_or(|(known, _)| rank < known) {
                best = Some((rank, row));
            }
        }
        self.steps += self.rows.len() / 2;
        best.map(|(_, row)| row)
    }

    /// Seats the next ticket of a row in a team with `free` seats, and goes on from there.
    fn pick(&mut self, row: usize, team: usize, free: usize) -> bool {
        let (before, size) = (self.rows[row], self.bench.rows[row].size);
        let taken = if before.taken.0 == team { before.taken.1 + 1 } else { 1 };
        let places = self.bench.rows[row].places.clone();
        if self.sharing && size > 1 && (taken - 1) * self.lobby.shape.teams >= places.len() {
            self.share_refused = true;
            return false;
        }
        let end = if self.lobby.members.is_empty() { places.start + 1 } else { places.end };
        let mut ended = false;
        for place in before.next..end {
            let (ticket, clashes) = (self.bench.tickets[place], self.clashes);
            self.steps += 2;
            ended = self.steps > self.max_steps;
            if !ended && !self.clashes_with_lobby(ticket) && !self.clashes_with_team(ticket, team) {
                self.rows[row] = RowState { next: place + 1, taken: (team, taken), ..before };
                self.lobby.members.push(self.traits.member(self.seekers, ticket, team));
                let opens = free == self.lobby.shape.team_size;
                ended = self.add_roles(team, row, free - size)
                    && self.complete(team, free - size, if opens { 0 } else { row });
                self.supply.iter_mut().for_each(|supply| supply.remove(team, row));
                self.lobby.members.pop();
            }
            // The next ticket of the row would fare no better, unless a block was in the way.
            if ended || self.clashes == clashes {
                break;
            }
        }
        self.rows[row] = before;
        ended
    }

    fn complete(&mut self, team: usize, free: usize, from_row: usize) -> bool {
        if free == 0 {
            return self.open_team(team + 1);
        }
        self.steps += (self.rows.len() - from_row) / 4;
        for row in from_row..self.rows.len() {
            if self.bench.rows[row].size > free || !self.has_more(row) {
                continue;
            }
            if self.supply.as_ref().is_some_and(|supply| !supply.could_complete(team, row)) {
                break;
            }
            if self.pick(row, team, free) {
                return true;
            }
        }
        false
    }

    fn clashes_with_lobby(&mut self, ticket: usize) -> bool {
        if !self.seekers.any_blocks() {
            return false;
        }
        let clash = self.lobby.tickets().any(|other| self.seekers.blocked(ticket, other));
        self.steps += self.lobby.members.len();
        self.clashes += usize::from(clash);
        clash
    }

    /// Tickets that avoid or are avoided have rows to themselves, so none is passed over for good.
    #[inline]
    fn clashes_with_team(&mut self, ticket: usize, team: usize) -> bool {
        let Some(avoids) = self.bench.avoids(self.seekers) else { return false };
        let mut own = self.lobby.members.iter().rev().take_while(|member| member.team == team);
        self.steps += Avoids::STEPS * own.clone().count();
        let clash = own.any(|member| avoids.between(ticket, member.ticket));
        self.avoided |= clash;
        clash
    }

    /// Counts the ticket that was just seated. Gives whether its team's roles fit, and the lobby
    /// could still be filled.
    fn add_roles(&mut self, team: usize, row: usize, free: usize) -> bool {
        let (Some(roles), Some(supply)) = (&self.traits.roles, &mut self.supply) else {
            return true;
        };
        self.steps += 2 * supply.steps();
        let possible = supply.add(team, row, free);
        if !possible || roles.count() <= Supply::EXACT_UP_TO {
            return possible;
        }
        self.steps += self.lobby.shape.team_size;
        let own = self.lobby.members.iter().rev().take_while(|member| member.team == team);
        roles.fit(&mut own.map(|member| member.ticket))
    }
}
