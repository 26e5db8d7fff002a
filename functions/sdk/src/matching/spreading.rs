//! Seating people in a match that bots will complete: as many as fit, and of those ways the one
//! whose fullest and emptiest teams differ least.

use super::{Lobby, Seekers, bench::Traits, lists::sorted_places, teammates::Avoids};

/// A search that first puts each ticket in the emptiest team, and then tries the other ways.
pub(super) struct Spreading<'a> {
    seekers: &'a Seekers<'a>,
    traits: &'a Traits,
    tickets: &'a [usize],
    /// If any of those tickets avoids someone.
    avoids: Option<&'a Avoids>,
    /// For each place in `tickets`, the players from there on.
    players_from: Vec<usize>,
    trial: Lobby,
    /// The people in each team of `trial`, and in all.
    heads: Vec<usize>,
    players: usize,
    best: &'a mut Lobby,
    /// The players of `best`, and by how many its teams differ.
    best_players: usize,
    best_difference: usize,
    steps: Steps,
    /// The steps that may go into other ways than the first.
    patience: usize,
}

/// What a search took to find its first way, and then to look for better ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Steps {
    pub first: usize,
    pub further: usize,
    first_is_done: bool,
}

impl<'a> Spreading<'a> {
    /// Replaces `best` if some of `tickets`, the first among them, make a better lobby. Like
    /// tickets should be neighbours, and larger parties should come first.
    pub(super) fn improve(
        best: &'a mut Lobby,
        tickets: &'a [usize],
        (seekers, traits): (&'a Seekers<'a>, &'a Traits),
        patience: usize,
    ) -> Steps {
        let mut players_from = vec![0; tickets.len() + 1];
        for (place, &ticket) in tickets.iter().enumerate().rev() {
            players_from[place] = players_from[place + 1] + seekers[ticket].seats;
        }
        let (shape, anchor) = (best.shape, best.members[0].ticket);
        let mut search = Self {
            trial: Lobby::new(shape, Vec::new()),
            heads: vec![0; shape.teams],
            players: 0,
            avoids: seekers.avoids.as_ref().filter(|all| tickets.iter().any(|&t| all.any_by(t))),
            best_players: best.seats_taken(),
            best_difference: difference(&best.head_counts()),
            steps: Steps { first: 8 + tickets.len() / 4, ..Steps::default() },
            seekers,
            traits,
            tickets,
            players_from,
            best,
            patience,
        };
        search.seat(0);
        search.best.lead_with(anchor);
        search.steps
    }

    /// Moves a lobby's own tickets between its teams, if that makes it more even.
    pub(super) fn even_out(
        lobby: &mut Lobby,
        (seekers, traits): (&Seekers, &Traits),
        patience: usize,
    ) -> Steps {
        if difference(&lobby.head_counts()) <= 1 {
            return Steps::default();
        }
        let kinds = lobby.tickets().map(|ticket| traits.exact_kind(seekers, ticket).into());
        let places = sorted_places(&Vec::from_iter(kinds));
        let tickets = Vec::from_iter(places.into_iter().map(|place| lobby.members[place].ticket));
        Spreading::improve(lobby, &tickets, (seekers, traits), patience)
    }

    /// Tries the ticket at `place` in each team, emptiest first.
    fn seat(&mut self, place: usize) {
        let (ticket, team_size) = (self.tickets[place], self.trial.shape.team_size);
        let (size, roles) = (self.seekers[ticket].seats, self.traits.roles.as_ref());
        if self.seekers.any_blocks() {
            self.spend(self.trial.members.len());
            if self.trial.tickets().any(|other| self.seekers.blocked(ticket, other)) {
                return;
            }
        }
        let mut tried = None;
        while self.could_improve(place) {
            // Teams with as many people are alike, unless roles or avoiding tell them apart.
            let is_new = |&(heads, team): &(usize, usize)| match tried {
                Some(last) if (roles.is_some() || self.avoids.is_some()) && heads > 0 => {
                    (heads, team) > last
                }
                Some((last, _)) => heads > last,
                None => true,
            };
            tried = self.heads.iter().copied().zip(0..).filter(is_new).min();
            let Some((_, team)) = tried.filter(|(heads, _)| heads + size <= team_size) else {
                return;
            };
            if let Some(avoids) = self.avoids {
                self.spend(self.trial.members.len() / 4 + Avoids::STEPS * self.heads[team]);
                if self.trial.team(team).any(|other| avoids.between(ticket, other)) {
                    continue;
                }
            }
            if let Some(roles) = roles {
                self.spend(2 + self.heads[team] + self.trial.members.len() / 8);
                if !roles.fit(&mut self.trial.team(team).chain([ticket])) {
                    continue;
                }
            }
            self.trial.members.push(self.traits.member(self.seekers, ticket, team));
            (self.heads[team], self.players) = (self.heads[team] + size, self.players + size);
            self.extend(place + 1);
            (self.heads[team], self.players) = (self.heads[team] - size, self.players - size);
            self.trial.members.pop();
        }
    }

    /// Tries each of the tickets from `start` on as the next to be seated, and then none.
    fn extend(&mut self, start: usize) {
        let kind =
            |search: &Self, at: usize| search.traits.exact_kind(search.seekers, search.tickets[at]);
        for place in start..self.tickets.len() {
            self.spend(1);
            // A ticket like the one just left out would fare no better, unless their lists differ.
            let alike = place > start && kind(self, place) == kind(self, place - 1);
            if alike && !self.seekers.any_blocks() && self.avoids.is_none() {
                continue;
            }
            if !self.could_improve(place) {
                break;
            }
            self.seat(place);
        }
        self.steps.first_is_done = true;
        if self.players >= self.best_players {
            let difference = difference(&self.heads);
            if self.players > self.best_players || difference < self.best_difference {
                (self.best_players, self.best_difference) = (self.players, difference);
                self.best.members.clone_from(&self.trial.members);
            }
        }
    }

    /// Whether `trial`, with tickets from `place` on, might be better than `best`.
    fn could_improve(&mut self, place: usize) -> bool {
        let shape = self.trial.shape;
        let most = shape.seats().min(self.players + self.players_from[place]);
        if self.steps.further > self.patience || most < self.best_players {
            return false;
        }
        self.spend(2 + shape.teams / 4);
        if most > self.best_players {
            return true;
        }
        let fullest = self.heads.iter().fold(most.div_ceil(shape.teams), |a, &b| a.max(b));
        let empty_teams = self.heads.iter().filter(|&&heads| heads == 0).count();
        let emptiest = match empty_teams > self.tickets.len() - place {
            true => 0,
            false => (most - fullest).checked_div(shape.teams - 1).unwrap_or(fullest),
        };
        fullest - emptiest < self.best_difference
    }

    fn spend(&mut self, steps: usize) {
        match self.steps.first_is_done {
            true => self.steps.further += steps,
            false => self.steps.first += steps,
        }
    }
}

fn difference(heads: &[usize]) -> usize {
    heads.iter().max().unwrap_or(&0) - heads.iter().min().unwrap_or(&0)
}
