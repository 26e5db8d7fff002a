//! Spreading marked players, such as newcomers or the two best, over the teams.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Lobby, Seekers, Shape,
    attributes::{player_numbers, switches},
    hints::log_absent,
    lists::{Lists, sort_key, sorted_places},
    lobby::Member,
    rules::at_most,
};
use crate::{Input, Result};

/// The kinds of mark: one for each attribute, and the last for the best players.
const KINDS: usize = 8;
const BEST: usize = KINDS - 1;

/// Players of whom each team should have as many as the next, as far as parties allow.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Spread {
    /// Up to 7 attributes, such as `newcomer`. Players who have one on are spread over the teams.
    pub attributes: Vec<String>,
    /// So many of a match's highest-rated players are spread over the teams.
    pub best: usize,
}

impl Spread {
    pub fn is_empty(&self) -> bool {
        self.attributes.is_empty() && self.best == 0
    }

    /// Refuses a parameter `spread` that can do nothing in matches of this shape.
    pub fn validate(&self, shape: Shape) -> Result {
        at_most("spread.attributes", self.attributes.len(), BEST)?;
        if !self.is_empty() && (shape.teams == 1 || shape.team_size == 1) {
            return Err("spread: needs several teams of several players; remove it".into());
        }
        let (best, most) = (self.best, shape.seats().saturating_sub(2));
        if best == 1 || best > most {
            let problem = format!("spread.best: {best} spreads nobody; give 2 to {most}, or 0");
            return Err(problem.into());
        }
        Ok(())
    }

    /// `None` if nobody is marked.
    pub fn read(&self, input: &Input, seekers: &Seekers) -> Option<Marks> {
        if self.is_empty() {
            return None;
        }
        let parties = seekers.parties();
        let mut counts = vec![MarkCounts::default(); seekers.tickets().len()];
        for (kind, name) in self.attributes.iter().take(BEST).enumerate() {
            let Some(marked) = switches(input, parties, name) else {
                log_absent(input, "spread.attributes", name);
                continue;
            };
            for (ticket, counts) in counts.iter_mut().enumerate() {
                let own = marked[parties.players(ticket)].iter().filter(|&&on| on == Some(true));
                own.for_each(|_| counts.add(kind));
            }
        }
        let mut ratings = Lists::with_capacity(counts.len());
        if self.best > 0 {
            let all = player_numbers(input, parties, &seekers.rules.rating_attribute);
            seekers
                .tickets()
                .for_each(|t| ratings.push_row(all[parties.players(t)].iter().copied()));
        }
        let any = self.best > 0 || counts.iter().any(|counts| counts.any());
        any.then_some(Marks { counts, best: self.best, ratings })
    }
}

/// Who is marked in one run, for [`LobbyBuilder::spread`](super::LobbyBuilder::spread).
pub struct Marks {
    /// For each ticket. Who is best depends on the lobby.
    counts: Vec<MarkCounts>,
    best: usize,
    /// Those of each ticket's players, if the best are spread.
    ratings: Lists<f64>,
}

/// How many of a ticket's players have each kind of mark.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(align(8))]
pub(super) struct MarkCounts([u8; KINDS]);

impl MarkCounts {
    fn add(&mut self, kind: usize) {
        self.0[kind] = self.0[kind].saturating_add(1);
    }

    pub(super) fn any(self) -> bool {
        self != Self::default()
    }
}

/// How many players of each team have each kind of mark.
pub(super) struct TeamMarks(Vec<[u32; KINDS]>);

impl TeamMarks {
    /// Whether the crowding would fall if two members changed places.
    pub(super) fn eased_by_swapping(&self, a: &Member, b: &Member) -> bool {
        let change = |kind: usize| {
            let moved = i64::from(b.marks.0[kind]) - i64::from(a.marks.0[kind]);
            moved * (i64::from(self.0[a.team][kind]) - i64::from(self.0[b.team][kind]) + moved)
        };
        a.marks != b.marks && (0..KINDS).map(change).sum::<i64>() < 0
    }
}

impl Lobby {
    /// Gives the members their marks, as is due after any has come or gone.
    #[inline]
    pub(super) fn mark(&mut self, marks: Option<&Marks>) {
        let Some(marks) = marks else { return };
        self.members.iter_mut().for_each(|member| member.marks = marks.counts[member.ticket]);
        if marks.best == 0 {
            return;
        }
        let (mut owners, mut keys) = (Vec::new(), Vec::new());
        for (place, member) in self.members.iter().enumerate() {
            for &rating in &marks.ratings[member.ticket] {
                owners.push(place);
                keys.push(sort_key(-rating));
            }
        }
        for player in sorted_places(&keys).into_iter().take(marks.best) {
            self.members[owners[player]].marks.add(BEST);
        }
    }

    pub(super) fn marks_by_team(&self) -> TeamMarks {
        let mut teams = vec![[0; KINDS]; self.shape.teams];
        for member in self.members.iter().filter(|member| member.marks.any()) {
            let counts = teams[member.team].iter_mut().zip(member.marks.0);
            counts.for_each(|(count, own)| *count += u32::from(own));
        }
        TeamMarks(teams)
    }

    /// The sum of the squares of the teams' counts, which is least when those are even.
    #[inline]
    pub(super) fn crowding(&self, marks: Option<&Marks>) -> u32 {
        marks
            .map_or(0, |_| self.marks_by_team().0.iter().flatten().map(|count| count * count).sum())
    }

    /// The crowding if no party stood in the way.
    pub(super) fn least_crowding(&self) -> u32 {
        let (counts, teams) = (self.marks_by_team().0, self.shape.teams as u32);
        let least = |kind: usize| {
            let all: u32 = counts.iter().map(|team| team[kind]).sum();
            let (each, over) = (all / teams, all % teams);
            teams * each * each + over * (2 * each + 1)
        };
        (0..KINDS).map(least).sum()
    }
}
