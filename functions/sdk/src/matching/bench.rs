//! The tickets from which one lobby is picked.

use std::ops::Range;

use super::{
    Lobby, Roles, Seekers, Shape,
    lanes::{Lane, Lanes},
    lobby::Member,
    marks::Marks,
    swaps::weakest_and_strongest,
    teammates::{Avoids, Evenness, TeamRules},
};

/// Tickets gathered from each shelf beyond those that could fill the match.
pub(super) const SPARES: usize = 3;
/// Tickets of each shelf that may turn a search down before it moves on.
pub(super) const REFUSALS: usize = 32;
/// Rounds of substitution.
const SUBSTITUTIONS: usize = 3;
/// A kind is the seats that a party takes, inverted so that larger ones come first, above its roles' kind.
const ROLE_BITS: u32 = 20;
const LARGEST_SIZE: usize = (u32::MAX >> ROLE_BITS) as usize;

/// What lobbies are built from and judged by. The lists have an item for each ticket.
pub(super) struct Traits {
    /// Tickets with near values play together.
    pub values: Vec<f64>,
    pub strengths: Vec<f64>,
    pub roles: Option<Roles>,
    pub marks: Option<Marks>,
    pub evenness: Evenness,
}

impl Traits {
    #[inline]
    pub(super) fn team_rules<'a>(&'a self, avoids: Option<&'a Avoids>) -> TeamRules<'a> {
        let (roles, marks) = (self.roles.as_ref(), self.marks.as_ref());
        TeamRules { roles, avoids, marks, evenness: self.evenness }
    }

    /// The same for tickets that can stand in for each other. Larger parties come first, and then
    /// players who take fewer roles.
    pub(super) fn exact_kind(&self, seekers: &Seekers, ticket: usize) -> u32 {
        self.kind(seekers, ticket, Shelving::ByRoles)
    }

    #[inline]
    pub(super) fn kind(&self, seekers: &Seekers, ticket: usize, shelving: Shelving) -> u32 {
        let size = seekers[ticket].seats;
        let roles = self.roles.as_ref().filter(|_| size == 1 || shelving == Shelving::ByRoles);
        (LARGEST_SIZE.saturating_sub(size) as u32) << ROLE_BITS
            | roles.map_or(0, |roles| roles.kind(ticket))
    }

    pub(super) fn lanes(&self, seekers: &Seekers, shelving: Shelving) -> Lanes {
        let kinds = seekers.tickets().map(|ticket| self.kind(seekers, ticket, shelving));
        Lanes::new(seekers, &self.values, &Vec::from_iter(kinds))
    }

    pub(super) fn member(&self, seekers: &Seekers, ticket: usize, team: usize) -> Member {
        Member::new(seekers, ticket, team, self.strengths[ticket])
    }
}

/// Which parties share a shelf. Lone players are always shelved by their roles.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shelving {
    /// Few shelves, so a search is quick, but the nearest parties may all take the wrong roles.
    BySize,
    /// A shelf for each mix of roles, of which there may be hundreds.
    ByRoles,
}

/// Tickets that can stand in for each other, nearest first.
#[derive(Clone)]
pub(super) struct Row {
    pub size: usize,
    pub places: Range<usize>,
}

/// Enough of each kind of ticket to fill a match, so that no glut of one kind hides another.
#[derive(Default)]
pub(super) struct Bench {
    pub tickets: Vec<usize>,
    /// In the order of their kinds.
    pub rows: Vec<Row>,
    /// The row that begins with the ticket that the lobby is built around.
    pub anchor_row: usize,
    pub players: usize,
    /// Whether a shelf had more parties in reach than were gathered.
    pub left_parties_out: bool,
    /// The roles that the first of those on each shelf take.
    pub roles_left_out: u8,
    /// Whether any of the tickets avoids another.
    has_avoiders: bool,
    /// Whether tickets were left out that could be neither teammates nor opponents of the first.
    pub left_avoided_out: bool,
}

impl Bench {
    /// Who avoids whom, if that matters among these tickets.
    #[inline]
    pub(super) fn avoids<'a>(&self, seekers: &'a Seekers) -> Option<&'a Avoids> {
        if self.has_avoiders { seekers.avoids.as_ref() } else { None }
    }

    /// Gathers the nearest tickets of a lane that may play with `anchor`. Gives the steps taken.
    pub(super) fn gather(
        &mut self,
        (lanes, lane, shelving): (&mut Lanes, Lane, Shelving),
        (seekers, traits): (&Seekers, &Traits),
        anchor: usize,
        shape: Shape,
    ) -> usize {
        self.tickets.clear();
        self.rows.clear();
        (self.players, self.left_parties_out, self.roles_left_out) = (0, false, 0);
        (self.has_avoiders, self.left_avoided_out) = (false, false);
        let avoids = seekers.avoids.as_ref();
        let own_kind = traits.kind(seekers, anchor, shelving);
        let (reach, mut steps) = (seekers.reach(anchor), 0);
        // Spares are for substitution, which needs ratings, and for getting round blocks.
        let spares = if seekers.rated || seekers.any_blocks() { SPARES } else { 0 };
        for place in 0..lanes.shelves(lane).len() {
            let shelf = lanes.shelves(lane)[place];
            let (size, start) =
                (LARGEST_SIZE - (shelf.kind >> ROLE_BITS) as usize, self.tickets.len());
            if size > shape.team_size {
                continue;
            }
            if shelf.kind == own_kind {
                self.anchor_row = self.rows.len();
                self.tickets.push(anchor);
            }
            // Parties of one size differ in their roles, so it takes more of them to have a choice.
            let unalike = size > 1 && traits.roles.is_some() && shelving == Shelving::BySize;
            let wanted = (shape.team_size / size * shape.teams + spares) << usize::from(unalike);
            // Those who can only be opponents must not crowd out those who can be teammates.
            let mut opponents = shape.team_size / size * (shape.teams - 1);

            for (other, gap) in lanes.nearest(seekers, anchor, lane, shelf).take(wanted + REFUSALS)
            {
                steps += 1;
                if gap > reach {
                    break;
                }
                let in_window = !seekers.rated || gap <= seekers.window(anchor, other);
                if !in_window || seekers.blocked(anchor, other) {
                    continue;
                }
                if avoids.is_some_and(|avoids| {
                    steps += Avoids::STEPS;
                    avoids.between(anchor, other)
                }) {
                    let Some(left) = opponents.checked_sub(1) else {
                        self.left_avoided_out = true;
                        continue;
                    };
                    opponents = left;
                }
                if self.tickets.len() - start >= wanted {
                    self.left_parties_out |= size > 1;
                    self.roles_left_out |= traits.roles.as_ref().map_or(0, |r| r.taken_by(other));
                    break;
                }
                self.tickets.push(other);
                if size == 1 && self.tickets.len() - start >= wanted {
                    break;
                }
            }
            let places = start..self.tickets.len();
            self.players += places.len() * size;
            steps += 4;
            match &traits.roles {
                Some(roles) if unalike => steps += self.add_rows_by_roles(roles, size, start),
                _ if places.is_empty() => {}
                _ => self.rows.push(Row { size, places }),
            }
        }
        steps + avoids.map_or(0, |avoids| self.set_avoiders_apart(avoids))
    }

    /// Gives a row of its own to each ticket that avoids another or is avoided, since no other can
    /// stand in for it. Gives the steps taken.
    fn set_avoiders_apart(&mut self, avoids: &Avoids) -> usize {
        let (mut apart, mut steps) = (vec![false; self.tickets.len()], self.tickets.len() / 4);
        for (a, &own) in self.tickets.iter().enumerate().filter(|(_, own)| avoids.any_by(**own)) {
            steps += self.tickets.len() / 2;
            for (b, &other) in self.tickets.iter().enumerate() {
                if a == b || (apart[a] && apart[b]) {
                    continue;
                }
                steps += Avoids::STEPS;
                if avoids.between(own, other) {
                    (apart[a], apart[b], self.has_avoiders) = (true, true, true);
                }
            }
        }
        if !self.has_avoiders {
            return steps;
        }
        let anchor = self.rows[self.anchor_row].places.start;
        for Row { size, places } in std::mem::take(&mut self.rows) {
            let mut start = places.start;
            for run in apart[places].chunk_by(|a, b| !a && !b) {
                if start == anchor {
                    self.anchor_row = self.rows.len();
                }
                self.rows.push(Row { size, places: start..start + run.len() });
                start += run.len();
            }
        }
        steps
    }

    /// Makes a row of each kind among the tickets from `start` on, in the order of their nearest.
    /// Gives the steps taken.
    fn add_rows_by_roles(&mut self, roles: &Roles, size: usize, mut start: usize) -> usize {
        let mut looks = 0;
        while let Some(&nearest) = self.tickets.get(start) {
            let mut end = start + 1;
            for place in start + 1..self.tickets.len() {
                if roles.kind(self.tickets[place]) == roles.kind(nearest) {
                    self.tickets[end..=place].rotate_right(1);
                    end += 1;
                }
            }
            looks += self.tickets.len() - start;
            self.rows.push(Row { size, places: start..end });
            start = end;
        }
        looks / 4
    }

    /// Replaces members of a full lobby with others of their rows, until the team gap is at most
    /// `enough` or nothing narrows it. Gives whether anything changed.
    pub(super) fn substitute(
        &self,
        lobby: &mut Lobby,
        (seekers, traits): (&Seekers, &Traits),
        strengths: &[f64],
        enough: f64,
        steps: &mut usize,
    ) -> bool {
        for round in 0..SUBSTITUTIONS {
            let totals = lobby.totals(|member| strengths[member.ticket]);
            let (weak, strong) = weakest_and_strongest(&totals);
            let lead = totals[strong] - totals[weak];
            let (mut least, mut best) = (lead, None);
            for row in self.rows.iter().filter(|row| row.places.len() > 1) {
                let row = &self.tickets[row.places.clone()];
                let in_play = |member: &Member| [weak, strong].contains(&member.team);
                for (place, member) in lobby.members.iter().enumerate().skip(1) {
                    if least <= enough * lobby.shape.team_size as f64 {
                        break;
                    }
                    if !in_play(member)
                        || member.size != seekers[row[0]].seats
                        || !row.contains(&member.ticket)
                    {
                        continue;
                    }
                    *steps += row.len() / 2;
                    let side = if member.team == strong { 1.0 } else { -1.0 } * member.size as f64;
                    let seated = strengths[member.ticket] + member.role_shift;
                    for &spare in row {
                        let left = (lead + side * (strengths[spare] - seated)).abs();
                        let clashes = |other| other == spare || seekers.blocked(spare, other);
                        if left < least && !lobby.tickets().any(clashes) {
                            (least, best) = (left, Some((place, spare)));
                        }
                    }
                }
            }
            let Some((place, spare)) = best else { return round > 0 };
            let (team, roles) = (lobby.members[place].team, traits.roles.as_ref());
            let rules = &traits.team_rules(None);
            let newcomer = traits.member(seekers, spare, team);
            let replaced = std::mem::replace(&mut lobby.members[place], newcomer);
            lobby.seat(team, rules, steps);
            // The spare was chosen by its plain rating, which may not be that of its seat.
            let by_role = |roles: &Roles| lobby.team(team).any(|t| roles.rates_by_role(t));
            if roles.is_some_and(by_role)
                && lobby.team_gap_in(strengths) * lobby.shape.team_size as f64 >= lead
            {
                lobby.members[place] = replaced;
                lobby.seat(team, rules, steps);
                return round > 0;
            }
        }
        true
    }

    /// Every ticket, starting with the one that the lobby is built around.
    pub(super) fn anchor_first(&self) -> Vec<usize> {
        let mut tickets = self.tickets.clone();
        tickets[..=self.rows[self.anchor_row].places.start].rotate_right(1);
        tickets
    }
}
