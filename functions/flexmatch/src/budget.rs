//! How much fuel a run's searches may use, and who gets it. Amounts are estimates that the searches
//! keep themselves, since a module cannot read its fuel.

use crate::{
    dice::Dice,
    search::{EXACT_UP_TO, Effort},
};

/// With what is allowed for obstacles, these stay below the sandbox's default.
const FOR_A_RUN: u64 = 1_000_000_000;
/// So few tickets cost next to nothing to read and explain, and are owed an exact search.
const FOR_A_SMALL_RUN: u64 = 1_300_000_000;
const FOR_EACH_TICKET: u64 = 10_000;
const FOR_EACH_TICKET_MATCHED: u64 = 30_000;

/// What thorough searches may use in vain, at first and for each anchor after that.
const PATIENCE: i64 = 30_000_000;
const PATIENCE_FOR_EACH_ANCHOR: i64 = 3_000;
/// Beyond that, one anchor in so many gets a thorough search by lot.
const LOTS: usize = 64;

pub(crate) struct Budget {
    /// Of the fuel spent in the whole run.
    limit: u64,
    /// The tickets and backfills in the pools that have not begun.
    unbegun: u64,
    /// The fuel spent at which the present pool began, and at which it must end.
    pool: (u64, u64),
    patience: i64,
}

impl Budget {
    /// `turns` counts each ticket and backfill once for each of its pools.
    pub(crate) fn new(tickets: usize, turns: usize) -> Self {
        let base = if tickets <= EXACT_UP_TO { FOR_A_SMALL_RUN } else { FOR_A_RUN };
        let limit = base + FOR_EACH_TICKET * tickets as u64;
        Self { limit, unbegun: turns as u64, pool: (0, 0), patience: PATIENCE }
    }

    /// Gives a pool its share of what is left.
    pub(crate) fn begin_pool(&mut self, turns: usize, spent: u64) {
        let share = self.limit.saturating_sub(spent) / self.unbegun.max(1) * turns as u64;
        self.unbegun -= turns as u64;
        self.pool = (spent, spent + share);
    }

    /// Of the present pool's share.
    pub(crate) fn left(&self, spent: u64) -> u64 {
        self.pool.1.saturating_sub(spent)
    }

    pub(crate) fn is_half_gone(&self, spent: u64) -> bool {
        spent > self.pool.0.midpoint(self.pool.1)
    }

    pub(crate) fn effort(&mut self, dice: &mut Dice) -> Effort {
        self.patience += PATIENCE_FOR_EACH_ANCHOR;
        if self.patience > 0 || dice.below(LOTS) == 0 { Effort::THOROUGH } else { Effort::QUICK }
    }

    /// Accounts for a search, which matched so many tickets.
    pub(crate) fn settle(&mut self, fuel: u64, matched: usize) {
        if matched > 0 {
            // Where matches take effort, so does finding out that there is none.
            self.patience += fuel as i64 / 6;
            self.limit += FOR_EACH_TICKET_MATCHED * matched as u64;
            self.pool.1 += FOR_EACH_TICKET_MATCHED * matched as u64;
        } else if self.patience > 0 {
            self.patience -= fuel as i64;
        }
    }
}
