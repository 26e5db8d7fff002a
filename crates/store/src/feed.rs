use std::{fmt, str::FromStr, time::Duration};

use bytes::Bytes;
use matchwright_model::{Id, Invalid, Text, Time};

use crate::{Cause, Error, State, Store, operation::ReadLog, redis::Listener, store::Engine};

/// Something that changed. The log says little more than what; a reader fetches the rest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Ticket(TicketChange),
    /// One of Open Match's.
    Backfill(Id),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TicketChange {
    pub id: Id,
    /// The state that it entered or stayed in. `None` when it is gone.
    pub state: Option<State>,
    pub time: Time,
    pub cause: Cause,
    /// The native match that it is in, or has just fallen out of.
    pub match_id: Option<Id>,
    /// Whether it names players, as every native ticket does.
    pub has_players: bool,
    /// The queue that it was created for.
    pub queue: Option<Text>,
    /// The assignment that it was given, if that is small and has no private part.
    pub assignment: Option<Bytes>,
}

/// The next stretch of the log.
#[derive(Debug)]
pub struct Page {
    /// The log does not reach back to the last page: it was trimmed or flushed, or Redis failed
    /// over. Whatever the reader knew may be wrong. A new feed's first page is always so.
    pub reset: bool,
    pub changes: Vec<Change>,
    /// Whether this page reaches the end of the log.
    pub caught_up: bool,
    /// The store's time when it was read.
    pub now: Time,
}

/// The last entry that a reader has seen. Entry numbers alone can look unbroken after a flush or a
/// failover, so each entry also has a random token. It can be saved as text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cursor {
    pub(crate) millis: u64,
    pub(crate) number: u64,
    pub(crate) token: Id,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.millis, self.number, self.token)
    }
}

impl FromStr for Cursor {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        // The script's numbers are exact only so far.
        let whole = |digits: &str| digits.parse().ok().filter(|number: &u64| *number < 1 << 53);
        let mut parts = text.splitn(3, '-');
        let mut read = || {
            let (millis, number) = (whole(parts.next()?)?, whole(parts.next()?)?);
            Some(Self { millis, number, token: parts.next()?.into() })
        };
        read().ok_or_else(|| Invalid::new("cursor", "is not one that a feed gave"))
    }
}

pub(crate) struct LogPage {
    pub(crate) page: Page,
    pub(crate) end: Cursor,
}

/// One reader's way through the change log.
pub struct Feed {
    store: Store,
    cursor: Option<Cursor>,
    listener: Listener,
}

impl Feed {
    pub(crate) fn new(store: Store, cursor: Option<Cursor>) -> Self {
        Self { store, cursor, listener: Listener::default() }
    }

    /// The end of the last page, for [`Store::feed_from`].
    pub fn cursor(&self) -> Option<Cursor> {
        self.cursor.clone()
    }

    /// Reads on, after applying due deadlines. A call that fails or is dropped loses nothing.
    pub async fn next(&mut self) -> Result<Page, Error> {
        let LogPage { page, end } =
            self.store.run_one(ReadLog { after: self.cursor.clone() }).await?;
        self.cursor = Some(end);
        Ok(page)
    }

    /// Returns once the log has grown, or after `at_most`. Costs nothing meanwhile.
    pub async fn wait(&mut self, at_most: Duration) -> Result<(), Error> {
        let Some(cursor) = &self.cursor else { return Ok(()) };
        match self.store.engine() {
            Engine::Memory(memory) => {
                _ = tokio::time::timeout(at_most, memory.log_passes(cursor)).await;
                Ok(())
            }
            Engine::Redis(redis) => self.listener.wait(redis, cursor, at_most).await,
        }
    }
}
