//! The tickets from which one lobby is picked.

use std::ops::Range;

use super::{
    Lobby, Roles, Seekers, Shape,
    lanes::{Lane, Lanes},
    lobby::Member,
    split::weakest_and_strongest,
};

/// Tickets gathered from each shelf beyond those that could fill the match.
const SPARES: usize = 3;
/// Tickets of each shelf that may turn a search down before it moves on.
const REFUSALS: usize = 32;
/// Rounds of substitution.
const SUBSTITUTIONS: usize = 3;

/// What lobbies are built from and judged by. The lists have an item for each ticket.
pub(super) struct Traits {
    /// Tickets with near values play together.
    pub values: Vec<f64>,
    pub strengths: Vec<f64>,
    pub roles: Option<Roles>,
}

impl Traits {
    /// Larger parties come first, and then players who take fewer roles.
    pub(super) fn kind(&self, seekers: &Seekers, ticket: usize) -> u32 {
        let roles = self.roles.as_ref().map_or(0, |roles| roles.kind(ticket));
        u32::from(!(seekers[ticket].size as u16)) << 16 | roles
    }

    pub(super) fn member(&self, seekers: &Seekers, ticket: usize, team: usize) -> Member {
        Member { ticket, team, size: seekers[ticket].size, strength: self.strengths[ticket] }
    }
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
}

impl Bench {
    /// Gathers the nearest tickets of a lane that may play with `anchor`. Gives the steps taken.
    pub(super) fn gather(
        &mut self,
        (lanes, lane): (&mut Lanes, Lane),
        (seekers, traits): (&Seekers, &Traits),
        anchor: usize,
        shape: Shape,
    ) -> usize {
        self.tickets.clear();
        self.rows.clear();
        self.players = 0;
        let (own_kind, reach, mut steps) = (traits.kind(seekers, anchor), seekers.reach(anchor), 0);
        // Spares are for substitution, which needs ratings, and for getting round blocks.
        let spares = if seekers.rated || seekers.any_blocks() { SPARES } else { 0 };
        for place in 0..lanes.shelves(lane).len() {
            let shelf = lanes.shelves(lane)[place];
            let (size, start) = (usize::from(!(shelf.kind >> 16) as u16), self.tickets.len());
            if size > shape.team_size {
                continue;
            }
            if shelf.kind == own_kind {
                self.anchor_row = self.rows.len();
                self.tickets.push(anchor);
            }
            // Parties of one size differ in their roles, so it takes more of them to have a choice.
            let unalike = size > 1 && traits.roles.is_some();
            let wanted = (shape.team_size / size * shape.teams + spares) << usize::from(unalike);

            for (other, gap) in lanes.nearest(seekers, anchor, lane, shelf).take(wanted + REFUSALS)
            {
                steps += 1;
                if gap > reach {
                    break;
                }
                let in_window = !seekers.rated || gap <= seekers.window(anchor, other);
                if in_window && !seekers.blocked(anchor, other) {
                    self.tickets.push(other);
                    if self.tickets.len() - start >= wanted {
                        break;
                    }
                }
            }
            let places = start..self.tickets.len();
            self.players += places.len() * size;
            steps += 4;
            if unalike {
                self.rows.extend(places.map(|at| Row { size, places: at..at + 1 }));
            } else if !places.is_empty() {
                self.rows.push(Row { size, places });
            }
        }
        steps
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
                        || member.size != seekers[row[0]].size
                        || !row.contains(&member.ticket)
                    {
                        continue;
                    }
                    *steps += row.len() / 2;
                    let side = if member.team == strong { 1.0 } else { -1.0 } * member.size as f64;
                    for &spare in row {
                        let left =
                            (lead + side * (strengths[spare] - strengths[member.ticket])).abs();
                        let clashes = |other| other == spare || seekers.blocked(spare, other);
                        if left < least && !lobby.tickets().any(clashes) {
                            (least, best) = (left, Some((place, spare)));
                        }
                    }
                }
            }
            let Some((place, spare)) = best else { return round > 0 };
            lobby.members[place] = traits.member(seekers, spare, lobby.members[place].team);
        }
        true
    }

    /// Seats as many as fit, largest parties first, each in the team with the most room.
    pub(super) fn seat_some(&self, (seekers, traits): (&Seekers, &Traits), shape: Shape) -> Lobby {
        let anchor = self.tickets[self.rows[self.anchor_row].places.start];
        let mut lobby = Lobby { shape, members: Vec::new() };
        let mut free = vec![shape.team_size; shape.teams];
        let others = self.tickets.iter().copied().filter(|&ticket| ticket != anchor);
        for ticket in [anchor].into_iter().chain(others) {
            let size = seekers[ticket].size;
            let fits = |roles: &Roles, team| roles.fit(&mut lobby.team(team).chain([ticket]));
            let has_room = |&team: &usize| {
                free[team] >= size && traits.roles.as_ref().is_none_or(|roles| fits(roles, team))
            };
            let team = (0..shape.teams).rev().filter(has_room).max_by_key(|&team| free[team]);
            if let Some(team) = team
                && !lobby.tickets().any(|other| seekers.blocked(ticket, other))
            {
                free[team] -= size;
                lobby.members.push(traits.member(seekers, ticket, team));
            }
        }
        lobby
    }
}
