//! Which finished tickets and matches may go before their time, and in what order.

use std::time::Duration;

use matchwright_model::{Id, Time};

use super::Draft;
use crate::{
    format::{Kind, Match, Note, Pack, Ticket},
    records::State,
};

/// The note of how far history has got. Without it, nothing waits for history.
const RECORDED: &str = "recorded-until";
const RECORDED_LIFE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usefulness {
    /// It has ended, or its match has a result.
    Over,
    /// Its game may still be being played.
    Playing,
}

/// A ticket or match that has finished. These sort in the order in which they go.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spare {
    pub(crate) usefulness: Usefulness,
    pub(crate) since: Time,
    pub(crate) kind: Kind,
    pub(crate) id: Id,
    pub(crate) bytes: u64,
    /// Whether history keeps it.
    pub(crate) is_recorded: bool,
}

impl Spare {
    pub(crate) fn of_ticket(id: &Id, ticket: &Ticket) -> Option<Self> {
        let is_playing = ticket.state == State::Assigned;
        ticket.state.is_finished().then(|| Self {
            usefulness: if is_playing { Usefulness::Playing } else { Usefulness::Over },
            since: ticket.since,
            kind: Kind::Ticket,
            id: id.clone(),
            bytes: ticket.size,
            is_recorded: !ticket.players.is_empty() || ticket.match_id.is_some(),
        })
    }

    pub(crate) fn of_match(id: &Id, game: &Match, retention: Duration) -> Option<Self> {
        // One that does not say when it was assigned goes by when it is due.
        let by_due = || {
            Time::from_micros(
                game.due.unwrap_or_default().micros().saturating_sub(retention.as_micros() as i64),
            )
        };
        let is_playing = game.setback.is_none() && !game.finished;
        game.lease_end.is_none().then(|| Self {
            usefulness: if is_playing { Usefulness::Playing } else { Usefulness::Over },
            since: game.since.unwrap_or_else(by_due),
            kind: Kind::Match,
            id: id.clone(),
            bytes: game.size,
            is_recorded: game.assignment.is_some(),
        })
    }
}

impl Draft<'_> {
    /// Even a full store takes this, since it is what lets room be made.
    pub(crate) fn record_until(&mut self, time: Time) {
        let latest = self.recorded_until().map_or(time, |known| known.max(time));
        self.save(RECORDED, &Note { body: latest.packed(), due: self.after(RECORDED_LIFE) });
    }

    pub(crate) fn recorded_until(&mut self) -> Option<Time> {
        Time::unpack(&mut &*self.get_note(RECORDED)?)
    }

    /// Removes it, unless it has been given more to keep since it was found.
    pub(crate) fn remove_spare(&mut self, spare: &Spare) -> Option<()> {
        let is_same = |found: Option<Spare>| found.is_some_and(|it| it.since == spare.since);
        let id = &spare.id;
        if spare.kind == Kind::Ticket {
            let ticket = self.ticket(id).filter(|it| is_same(Spare::of_ticket(id, it)))?;
            self.remove_ticket(id, &ticket);
        } else {
            let retention = self.settings.match_retention;
            let game = self.game(id).filter(|it| is_same(Spare::of_match(id, it, retention)))?;
            self.remove_match(id, &game);
        }
        Some(())
    }

    /// Brings forward the end of a match that was assigned under a longer retention.
    pub(crate) fn shorten_retention(&mut self, id: &Id) {
        let Some(game) = self.game(id).filter(|it| it.lease_end.is_none()) else { return };
        let end = game.since.unwrap_or(self.now) + self.settings.match_retention;
        if game.due.is_some_and(|due| due > end) {
            self.save(id, &Match { due: Some(end), ..game });
        }
    }
}
