//! What is kept by player: their latest ticket and match, and their cooldown.

use std::time::Duration;

use matchwright_model::Text;

use super::{Draft, stages::Stage};
use crate::{
    format::{Cooldown, Table},
    records::{Ending, PlayerRecord},
};

impl Draft<'_> {
    pub(super) fn penalise(&mut self, player: &Text) {
        let rules = &self.settings.cooldowns;
        let mut cooldown = self.load::<Cooldown>(player).unwrap_or_default();
        cooldown.offences = (cooldown.offences + 1).min(rules.steps.len() as u64);
        let Some(step) = rules.steps[..cooldown.offences as usize].last() else { return };
        cooldown.ends = self.after(*step);
        cooldown.due = self.after(*step + rules.forget_after);
        self.tally.cooling = self.tally.cooling.max(cooldown.ends);
        self.save(player, &cooldown);
    }

    pub(super) fn cooldown_left(&mut self, player: &Text) -> Option<Duration> {
        Some(self.load::<Cooldown>(player)?.ends.since(self.now)).filter(|left| !left.is_zero())
    }

    pub(crate) fn get_player(&mut self, id: &Text) -> PlayerRecord {
        PlayerRecord {
            ticket: self.follow(Table::PlayerTickets, id).and_then(|it| self.get_ticket(&it)),
            latest_match: self.follow(Table::PlayerMatches, id).and_then(|it| self.get_match(&it)),
            cooldown: self.cooldown_left(id),
        }
    }

    pub(crate) fn forget_player(&mut self, player: &Text) {
        if let Some(id) = self.follow(Table::PlayerTickets, player) {
            match self.ticket(&id) {
                Some(ticket) if ticket.state.is_finished() => {}
                Some(ticket) => self.pull_into(&id, ticket, Stage::Ended(Ending::Cancelled, None)),
                None => self.discard_if_damaged(&id),
            }
        }
        if let Some(id) = self.follow(Table::PlayerMatches, player)
            && let Some(mut game) = self.game(&id)
        {
            game.private.retain(|entry| entry.player != *player);
            self.save(&id, &game);
        }
        self.put(Table::PlayerTickets.key(player), None);
        self.put(Table::PlayerMatches.key(player), None);
        self.remove::<Cooldown>(player);
    }
}
