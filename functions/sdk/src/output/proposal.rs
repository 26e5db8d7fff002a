use std::{borrow::Borrow, fmt::Display};

use serde::Serialize;

use super::Output;
use crate::{Extension, wire};

/// A match being proposed. It counts from the moment [`Output::propose`] starts it.
pub struct Proposal<'a> {
    output: &'a mut Output,
    number: u32,
}

impl<'a> Proposal<'a> {
    #[inline]
    pub(crate) fn start(output: &'a mut Output) -> Self {
        let number = output.team_counts.len() as u32;
        output.team_counts.push(0);
        Self { output, number }
    }

    /// Adds a team made of these tickets, which may be none. Teams are numbered from 0.
    pub fn team(&mut self, tickets: impl IntoIterator<Item: Borrow<usize>>) -> &mut Self {
        let output = &mut *self.output;
        let before = output.tickets.len();
        output.tickets.extend(tickets.into_iter().map(|ticket| *ticket.borrow() as u32));
        output.ticket_counts.push((output.tickets.len() - before) as u32);
        output.team_counts[self.number as usize] += 1;
        self
    }

    /// Where proposals share a ticket, the default evaluator keeps the one with the higher score.
    #[inline]
    pub fn score(&mut self, score: f64) -> &mut Self {
        self.output.scores.push(self.number, score);
        self
    }

    /// Adds a region that every player accepts. Add the best first.
    #[inline]
    pub fn region(&mut self, region: &str) -> &mut Self {
        self.output.regions.push_str(self.number, region);
        self
    }

    /// Adds a named number to the explanation: a gap, a window, a term of the score.
    #[inline(always)]
    pub fn explain(&mut self, name: &str, value: f64) -> &mut Self {
        self.output.explained.column(name).push(self.number, value);
        self
    }

    /// Adds a short note to the explanation.
    pub fn note(&mut self, note: impl Display) -> &mut Self {
        self.output.notes.push_text(self.number, &note);
        self
    }

    /// Sets a property of the match, such as its map, for the game server and the players.
    #[track_caller]
    pub fn property(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        self.output.properties.column(name).push_json(self.number, &value);
        self
    }

    /// Sets a property of one player's seat, such as a role. `player` is a row of
    /// [`crate::Input::players`].
    #[track_caller]
    pub fn player_property(
        &mut self,
        player: usize,
        name: &str,
        value: impl Serialize,
    ) -> &mut Self {
        let (players, values) = self.output.player_properties.column(name);
        players.push(player as u32);
        values.push_json(self.number, &value);
        self
    }

    /// Seats bots in a team.
    pub fn bots(&mut self, team: usize, count: usize) -> &mut Self {
        (0..count).for_each(|_| _ = self.bot(team));
        self
    }

    /// Seats one bot in a team, to give it properties.
    pub fn bot(&mut self, team: usize) -> Bot<'_> {
        let number = self.output.bots.owners.len() as u32;
        self.output.bots.push(self.number, team as u32);
        Bot { output: self.output, number }
    }

    /// Says that a team starts short, by so many players. A queue with `auto_backfill` then offers
    /// those places, and so may the game server. A proposal may have 1,000.
    pub fn empty_places(&mut self, team: usize, count: usize) -> &mut Self {
        if count > 0 {
            let (teams, counts) = &mut self.output.empty_places;
            teams.push(team as u32);
            counts.push(self.number, count as u32);
        }
        self
    }

    /// Sets an extension of the match.
    pub fn extension(&mut self, name: &str, value: Extension) -> &mut Self {
        self.extend(None, name, value)
    }

    /// Sets an extension on one of the match's tickets, as an Open Match director will receive it.
    /// The stored ticket does not change.
    pub fn ticket_extension(&mut self, ticket: usize, name: &str, value: Extension) -> &mut Self {
        self.extend(Some(ticket as u32), name, value)
    }

    /// Opens one of Open Match's backfills, so that later tickets can join this match. In a queue,
    /// use [`Proposal::empty_places`].
    pub fn open_backfill(&mut self) -> BackfillEdit<'_> {
        self.backfill(None)
    }

    /// Sends the tickets to a running match: a row of [`crate::Input::backfills`].
    pub fn fill_backfill(&mut self, backfill: usize) -> BackfillEdit<'_> {
        self.backfill(Some(backfill as u32))
    }

    fn extend(&mut self, ticket: Option<u32>, name: &str, value: Extension) -> &mut Self {
        let (proposal, name, value) = (self.number, name.into(), value.into_wire());
        self.output.extensions.push(wire::ProposalExtension { proposal, ticket, name, value });
        self
    }

    fn backfill(&mut self, row: Option<u32>) -> BackfillEdit<'_> {
        BackfillEdit(self.output.backfills.push_mut(wire::ProposalBackfill {
            proposal: self.number,
            row,
            clear: false,
            numbers: Vec::new(),
            texts: Vec::new(),
            tags: Vec::new(),
            extensions: Vec::new(),
        }))
    }
}

/// A bot's seat in a proposal.
pub struct Bot<'a> {
    output: &'a mut Output,
    number: u32,
}

impl Bot<'_> {
    /// Sets a property of the seat, such as a role or a difficulty.
    #[track_caller]
    pub fn property(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        self.output.bot_properties.column(name).push_json(self.number, &value);
        self
    }
}

/// A backfill as it should be once its proposal is accepted. What is not set here stays as it is.
pub struct BackfillEdit<'a>(&'a mut wire::ProposalBackfill);

impl BackfillEdit<'_> {
    /// Drops the search fields and extensions that the backfill had before this run.
    pub fn clear(&mut self) -> &mut Self {
        self.0.clear = true;
        self
    }

    pub fn number(&mut self, name: &str, value: f64) -> &mut Self {
        self.0.numbers.push((name.into(), value));
        self
    }

    pub fn text(&mut self, name: &str, value: &str) -> &mut Self {
        self.0.texts.push((name.into(), value.into()));
        self
    }

    pub fn tag(&mut self, tag: &str) -> &mut Self {
        self.0.tags.push(tag.into());
        self
    }

    pub fn extension(&mut self, name: &str, value: Extension) -> &mut Self {
        self.0.extensions.push((name.into(), value.into_wire()));
        self
    }
}
