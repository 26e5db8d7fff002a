//! Whether a bench still has the players for the roles that a lobby lacks.
//!
//! A search that learns this only at its last seat tries every order of the seats before it. So
//! players are counted by *groups* of roles: each role, all but each role, and all. A player counts
//! in every group that has a role which they take, and a team needs as many as the group has seats.

use super::{Roles, Shape, bench::Bench, roles::MAX_ROLES};

/// Every list has a count for each group, and most have a run of those for each row or team.
pub(super) struct Supply {
    shape: Shape,
    rows: usize,
    /// In one team.
    seats: Vec<usize>,
    /// For each row of the bench, the players of one of its tickets.
    per_ticket: Vec<usize>,
    /// For each team, those who are in it.
    seated: Vec<usize>,
    /// For each team and row, those who were left in that row and later ones as the team opened.
    ahead: Vec<usize>,
}

impl Supply {
    /// With so few roles the groups are all the sets of roles, so counts tell whether a team fits.
    pub(super) const EXACT_UP_TO: usize = 3;

    pub(super) fn new(roles: &Roles, bench: &Bench, shape: Shape, steps: &mut usize) -> Self {
        let all = u8::MAX >> (8 - roles.count().max(1));
        let mut groups = vec![all];
        for group in (0..roles.count()).flat_map(|role| [1 << role, all ^ 1 << role]) {
            if group != 0 && !groups.contains(&group) {
                groups.push(group);
            }
        }
        let mut per_ticket = vec![0; bench.rows.len() * groups.len()];
        for (row, counts) in bench.rows.iter().zip(per_ticket.chunks_exact_mut(groups.len())) {
            for player in roles.players_of(bench.tickets[row.places.start]) {
                let taken = roles.choices(player).roles;
                for (count, group) in counts.iter_mut().zip(&groups) {
                    *count += usize::from(taken & group != 0);
                }
            }
            *steps += 1 + row.size * groups.len() / 6;
        }
        Self {
            seats: groups.iter().map(|&group| roles.seats_in(group)).collect(),
            seated: vec![0; shape.teams * groups.len()],
            ahead: Vec::new(),
            rows: bench.rows.len(),
            per_ticket,
            shape,
        }
    }

    /// About what one pass over the groups takes.
    pub(super) fn steps(&self) -> usize {
        self.seats.len().div_ceil(5)
    }

    /// Starts a team, with so many tickets `left` in each row. Gives whether they could be enough
    /// for it and the later teams.
    pub(super) fn open(&mut self, team: usize, left: impl Fn(usize) -> usize) -> bool {
        let (groups, start) = (self.seats.len(), self.place(team, 0));
        self.ahead.resize(self.place(team + 1, 0), 0);
        let mut later = &[0; 2 * MAX_ROLES + 1][..groups];
        let runs = self.ahead[start..].chunks_exact_mut(groups);
        for (row, (ahead, each)) in runs.zip(self.per_ticket.chunks_exact(groups)).enumerate().rev()
        {
            let tickets = left(row);
            for ((ahead, each), later) in ahead.iter_mut().zip(each).zip(later) {
                *ahead = later + tickets * each;
            }
            later = ahead;
        }
        let teams = self.shape.teams - team;
        later.iter().zip(&self.seats).all(|(&players, seats)| players >= seats * teams)
    }

    /// Puts a ticket of a row in a team, which then has `free` seats. Gives whether those could
    /// still take what the team lacks, and enough are left for the later teams.
    pub(super) fn add(&mut self, team: usize, row: usize, free: usize) -> bool {
        let (groups, later_teams) = (self.seats.len(), self.shape.teams - team - 1);
        let at_first = &self.ahead[self.place(team, 0)..][..groups];
        let seated = &mut self.seated[team * groups..][..groups];
        let (added, mut possible) = (&self.per_ticket[row * groups..][..groups], true);
        for (group, seats) in self.seats.iter().enumerate() {
            seated[group] += added[group];
            possible &= seated[group] + free >= *seats
                && at_first[group] >= seated[group] + seats * later_teams;
        }
        possible
    }

    pub(super) fn remove(&mut self, team: usize, row: usize) {
        let groups = self.seats.len();
        let seated = &mut self.seated[team * groups..][..groups];
        seated.iter_mut().zip(&self.per_ticket[row * groups..]).for_each(|(all, one)| *all -= one);
    }

    /// Whether this row and the later ones could complete a team.
    pub(super) fn could_complete(&self, team: usize, row: usize) -> bool {
        let seated = &self.seated[team * self.seats.len()..];
        let counts = seated.iter().zip(&self.ahead[self.place(team, row)..]);
        counts.zip(&self.seats).all(|((seated, ahead), &seats)| seated + ahead >= seats)
    }

    fn place(&self, team: usize, row: usize) -> usize {
        (team * self.rows + row) * self.seats.len()
    }
}
