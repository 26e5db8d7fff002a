use std::time::Duration;

use matchwright_model::storage::Error;

use super::Store;
use crate::records::{Cursor, Page};

/// One reader's way through the change log.
pub struct Feed {
    store: Store,
    cursor: Option<Cursor>,
}

impl Store {
    /// A new reader of the change log.
    pub fn feed(&self) -> Feed {
        Feed { store: self.clone(), cursor: None }
    }

    /// A reader that goes on where another stopped, if the log still reaches back so far.
    pub fn feed_from(&self, cursor: Cursor) -> Feed {
        Feed { store: self.clone(), cursor: Some(cursor) }
    }
}

impl Feed {
    /// The end of the last page, for [`Store::feed_from`].
    pub fn cursor(&self) -> Option<Cursor> {
        self.cursor.clone()
    }

    /// Reads on. A call that fails or is dropped loses nothing.
    pub async fn next(&mut self) -> Result<Page, Error> {
        let (page, end) = self.store.tables().read_log(self.cursor.as_ref()).await?;
        self.cursor = Some(end);
        Ok(page)
    }

    /// Returns once the log has grown, or after `at_most`. Costs nothing meanwhile.
    pub async fn wait(&mut self, at_most: Duration) -> Result<(), Error> {
        let Some(cursor) = &self.cursor else { return Ok(()) };
        self.store.tables().wait_for_log(cursor, at_most).await
    }
}
