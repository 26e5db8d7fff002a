//! What is kept by player: their latest ticket and match, and their cooldown or ban.

use std::time::Duration;

use matchwright_model::Text;

use super::{Draft, stages::Stage};
use crate::{
    format::{Cooldown, Table},
    records::{Ban, Created, Ending, PlayerRecord},
};

/// A lifted ban is remembered for at least this long, in case a copy of it is still on its way.
const LIFTED_AGE: Duration = Duration::from_mins(1);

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

    /// Why a player with a cooldown of `left` gets no ticket.
    pub(super) fn turned_away(&mut self, player: &Text, left: Duration) -> Created {
        let ban = self.load::<Cooldown>(player).and_then(|cooldown| cooldown.ban);
        match ban {
            Some((_, ends)) if ends > self.now => Created::Banned { player: player.clone(), left },
            _ => Created::Cooling { player: player.clone(), left },
        }
    }

    pub(crate) fn ban_player(&mut self, Ban { player, decided, ends }: &Ban) {
        let mut cooldown = self.load::<Cooldown>(player).unwrap_or_default();
        cooldown.ends = match cooldown.ban {
            Some((known, _)) if known > *decided => return,
            // What stood there was that ban, and no cooldown.
            Some((_, old_end)) if old_end == cooldown.ends => *ends,
            _ => cooldown.ends.max(*ends),
        };
        cooldown.ban = Some((*decided, *ends));
        let remembered = self.settings.cooldowns.forget_after.max(LIFTED_AGE);
        cooldown.due = self.after(remembered).max(cooldown.ends + LIFTED_AGE);
        self.tally.cooling = self.tally.cooling.max(cooldown.ends);
        self.save(player, &cooldown);
        if *ends > self.now {
            self.cancel_for(player, Some(&Text::const_new("a player of this ticket was banned")));
        }
    }

    /// Cancels the player's unfinished ticket, with no penalty.
    fn cancel_for(&mut self, player: &Text, reason: Option<&Text>) {
        let Some(id) = self.follow(Table::PlayerTickets, player) else { return };
        match self.ticket(&id) {
            Some(ticket) if ticket.state.is_finished() => {}
            Some(ticket) => self.pull_into(&id, ticket, Stage::Ended(Ending::Cancelled, reason)),
            None => self.discard_if_damaged(&id),
        }
    }

    pub(crate) fn get_player(&mut self, id: &Text) -> PlayerRecord {
        PlayerRecord {
            ticket: self.follow(Table::PlayerTickets, id).and_then(|it| self.get_ticket(&it)),
            latest_match: self.follow(Table::PlayerMatches, id).and_then(|it| self.get_match(&it)),
            cooldown: self.cooldown_left(id),
        }
    }

    pub(crate) fn forget_player(&mut self, player: &Text) {
        self.cancel_for(player, None);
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
