//! A match in the making, and what it is made for.

use crate::{crowd::Crowd, rule_set::Size};

/// Parties in teams.
#[derive(Debug, Clone)]
pub(crate) struct Lineup {
    teams: Vec<Vec<usize>>,
    sizes: Vec<usize>,
    players: usize,
}

impl Lineup {
    pub(crate) fn new(teams: usize) -> Self {
        Self { teams: vec![Vec::new(); teams], sizes: vec![0; teams], players: 0 }
    }

    #[inline]
    pub(crate) fn teams(&self) -> &[Vec<usize>] {
        &self.teams
    }

    /// Each team's players.
    #[inline]
    pub(crate) fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    #[inline]
    pub(crate) fn players(&self) -> usize {
        self.players
    }

    #[inline]
    pub(crate) fn parties(&self) -> impl Iterator<Item = usize> + Clone {
        self.teams.iter().flatten().copied()
    }

    /// Those that are tickets and not seated players, each with its team.
    pub(crate) fn tickets(&self, crowd: &Crowd) -> Vec<(usize, usize)> {
        let mut tickets = Vec::with_capacity(self.players);
        for (team, parties) in self.teams.iter().enumerate() {
            tickets.extend(parties.iter().filter(|&&it| it < crowd.tickets).map(|&it| (it, team)));
        }
        tickets
    }

    #[inline]
    pub(crate) fn add(&mut self, party: usize, team: usize, crowd: &Crowd) {
        self.teams[team].push(party);
        self.sizes[team] += crowd.size(party);
        self.players += crowd.size(party);
    }

    /// The party must be in that team.
    #[inline]
    pub(crate) fn remove(&mut self, party: usize, team: usize, crowd: &Crowd) {
        let place = self.teams[team].iter().rposition(|&member| member == party);
        self.teams[team].swap_remove(place.expect("a party is removed from its own team"));
        self.sizes[team] -= crowd.size(party);
        self.players -= crowd.size(party);
    }

    /// Has two parties, each given with its team, change places.
    pub(crate) fn swap(&mut self, a: (usize, usize), b: (usize, usize), crowd: &Crowd) {
        self.remove(a.0, a.1, crowd);
        self.remove(b.0, b.1, crowd);
        self.add(a.0, b.1, crowd);
        self.add(b.0, a.1, crowd);
    }

    pub(crate) fn clear(&mut self) {
        self.teams.iter_mut().for_each(Vec::clear);
        self.sizes.fill(0);
        self.players = 0;
    }

    /// The players that teams lack, or have too many.
    #[inline]
    pub(crate) fn misfit(&self, limits: &[Size]) -> usize {
        let off = |(&size, limit): (&usize, &Size)| {
            limit.min.saturating_sub(size) + size.saturating_sub(limit.max)
        };
        self.sizes.iter().zip(limits).map(off).sum()
    }
}

/// A running match that asks for players.
#[derive(Debug)]
pub(crate) struct Game {
    /// Of its request.
    pub(crate) wait: f64,
    /// Parties, each with its team.
    pub(crate) seated: Vec<(usize, usize)>,
    /// The most players that each team can have, with the seated ones.
    pub(crate) places: Vec<usize>,
    /// Without them, teams have no minimum.
    pub(crate) knows_players: bool,
    /// Where it can be judged, if it names its region: there, or nowhere if nobody has a ping to it.
    pub(crate) regions: Option<Vec<usize>>,
}

/// What one search is for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    /// The party that the match is built around. It is one of `game`'s, or else a ticket.
    pub(crate) anchor: usize,
    pub(crate) game: Option<&'a Game>,
    /// Stands in for every match's own age, to look ahead.
    pub(crate) assumed_age: Option<f64>,
}

impl Request<'_> {
    pub(crate) fn of(anchor: usize) -> Self {
        Self { anchor, ..Self::default() }
    }

    pub(crate) fn seated(&self) -> &[(usize, usize)] {
        self.game.map_or(&[], |game| &game.seated)
    }

    /// Empties a lineup, but for the seated players.
    pub(crate) fn reset(&self, lineup: &mut Lineup, crowd: &Crowd) {
        lineup.clear();
        self.seated().iter().for_each(|&(party, team)| lineup.add(party, team, crowd));
    }
}
