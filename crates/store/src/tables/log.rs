//! The change log in memory.

use std::collections::VecDeque;

use matchwright_model::{Id, Time};

use crate::{
    records::{Change, Cursor, Page},
    settings::LOG_AGE,
};

const MAX_CHANGES: usize = 2_000_000;
const CHANGES_PER_PAGE: usize = 10_000;

pub(super) struct Log {
    /// Tells its cursors from those that were saved before this process started.
    token: Id,
    changes: VecDeque<(Time, Change)>,
    /// How many were dropped from the front.
    trimmed: u64,
}

impl Default for Log {
    fn default() -> Self {
        Self { token: Id::random(), changes: VecDeque::new(), trimmed: 0 }
    }
}

impl Log {
    pub(super) fn end(&self) -> u64 {
        self.trimmed + self.changes.len() as u64
    }

    pub(super) fn push(&mut self, now: Time, change: Change) {
        if self.changes.len() == MAX_CHANGES {
            self.drop_oldest(1);
        }
        self.changes.push_back((now, change));
    }

    /// An empty log whose end differs from this one's, so that waiting readers wake.
    pub(super) fn purged(&self) -> Self {
        Self { trimmed: self.end() + 1, ..Self::default() }
    }

    pub(super) fn trim(&mut self, now: Time) {
        self.drop_oldest(self.changes.partition_point(|(time, _)| now.since(*time) > LOG_AGE));
    }

    fn drop_oldest(&mut self, count: usize) {
        self.changes.drain(..count);
        self.trimmed += count as u64;
    }

    pub(super) fn page(&self, after: Option<&Cursor>, now: Time) -> (Page, Cursor) {
        let own = after.filter(|cursor| cursor.token == self.token && cursor.number <= self.end());
        let start = own.and_then(|cursor| cursor.number.checked_sub(self.trimmed));
        let unread = self.changes.range(start.map_or(self.changes.len(), |it| it as usize)..);
        let left_over = unread.len().saturating_sub(CHANGES_PER_PAGE);
        let changes = unread.take(CHANGES_PER_PAGE).map(|(_, change)| change.clone()).collect();
        let (number, token) = (self.end() - left_over as u64, self.token.clone());
        let page = Page { reset: start.is_none(), changes, caught_up: left_over == 0, now };
        (page, Cursor { millis: 0, number, token })
    }
}
