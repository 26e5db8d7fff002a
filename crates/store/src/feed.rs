use std::time::Duration;

use matchwright_model::{Id, Time};

use crate::{Error, State, Store, operation::ReadLog, redis::Listener, store::Engine};

/// Something that changed. The log says only what; a reader fetches what it needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// A ticket entered this state or was rewritten in it. `None` when it is gone.
    Ticket(Id, Option<State>),
    Backfill(Id),
}

/// The next stretch of the log.
#[derive(Debug)]
pub struct Page {
    /// The log does not reach back to the last page: it was trimmed or flushed, or Redis failed
    /// over. Whatever the reader knew may be wrong. A feed's first page is always so.
    pub reset: bool,
    pub changes: Vec<Change>,
    /// Whether this page reaches the end of the log.
    pub caught_up: bool,
    /// The store's time when it was read.
    pub now: Time,
}

/// The last entry that a reader has seen. Entry numbers alone can look unbroken after a flush or a
/// failover, so each entry also has a random token.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cursor {
    pub(crate) millis: u64,
    pub(crate) number: u64,
    pub(crate) token: Id,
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
    pub(crate) fn new(store: Store) -> Self {
        Self { store, cursor: None, listener: Listener::default() }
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
