//! What is kept by player: their latest ticket and match, and their cooldown.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Text, Time};

use super::{Kind, Ledger, unlink};
use crate::{Ending, Setback, records::StoredPlayer};

#[derive(Default)]
pub(super) struct Cooldown {
    offences: usize,
    until: Time,
    /// When the offences are forgotten.
    due: Option<Time>,
}

impl Ledger {
    pub(super) fn penalise(&mut self, player: &Text) {
        let (rules, id) = (&self.settings.cooldowns, Id::from(player.as_str()));
        if rules.steps.is_empty() {
            return;
        }
        let cooldown = self.cooldowns.entry(id.clone()).or_default();
        cooldown.offences = rules.steps.len().min(cooldown.offences + 1);
        cooldown.until = self.now + rules.steps[cooldown.offences - 1];
        let forgotten = cooldown.until + rules.forget_after;
        self.deadlines.set(Kind::Cooldown, &id, &mut cooldown.due, Some(forgotten));
    }

    pub(super) fn cooldown_left(&self, player: &Text) -> Option<Duration> {
        let until = self.cooldowns.get(player.as_str())?.until;
        (until > self.now).then(|| until.since(self.now))
    }

    pub(super) fn forget_offences(&mut self, player: &Id) {
        if let Some(mut cooldown) = self.cooldowns.remove(player) {
            self.deadlines.set(Kind::Cooldown, player, &mut cooldown.due, None);
        }
    }

    pub(crate) fn get_player(&self, id: Text) -> StoredPlayer {
        StoredPlayer {
            ticket: self.player_tickets.get(&id).and_then(|ticket| self.get_ticket(ticket.clone())),
            latest_match: self
                .player_matches
                .get(&id)
                .and_then(|latest| self.get_match(latest.clone())),
            cooldown: self.cooldown_left(&id),
        }
    }

    pub(crate) fn erase_from_match(
        &mut self,
        id: Id,
        revision: u64,
        roster: Bytes,
        player: Text,
    ) -> bool {
        if !self.replace_roster(&id, revision, roster) {
            return false;
        }
        let Some(running) = self.running(&id) else { return false };
        running.record.private.retain(|entry| entry.player != player);
        running.players.retain(|other| *other != player);
        unlink(&mut self.player_matches, &player, &id);
        if let Some(opening) = self.changing(&id) {
            opening.players.retain(|other| *other != player);
        }
        true
    }

    pub(crate) fn forget_player(&mut self, id: Text) {
        if let Some(ticket) = self.player_tickets.remove(&id)
            && self.state_of(&ticket).is_some_and(|state| !state.is_finished())
        {
            self.pull_out(&ticket, Ending::Cancelled, Setback::TicketLeft);
        }
        if let Some(latest) = self.player_matches.remove(&id)
            && let Some(running) = self.running(&latest)
        {
            running.record.private.retain(|entry| entry.player != id);
        }
        self.forget_offences(&id.as_str().into());
    }
}
