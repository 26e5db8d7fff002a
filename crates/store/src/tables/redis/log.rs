//! The change log on Redis: a stream with an entry for each run of the script.

use std::time::Duration;

use matchwright_model::{Time, storage::Error};
use redis::cmd;

use super::Redis;
use crate::{
    format::unpack_entry,
    records::{Change, Cursor, Page},
    settings::LOG_AGE,
};

const ENTRIES_PER_PAGE: usize = 64;

/// Its id, and then its two fields, each after its name.
type LogEntry = (String, Vec<Vec<u8>>);

fn cursor_at((id, fields): &LogEntry) -> Option<Cursor> {
    format!("{id}-{}", str::from_utf8(fields.get(1)?).ok()?).parse().ok()
}

fn id_of(cursor: &Cursor) -> String {
    format!("{}-{}", cursor.millis, cursor.number)
}

impl Redis {
    pub(super) async fn page(&self, after: Option<&Cursor>) -> Result<(Page, Cursor), Error> {
        if let Some(cursor) = after
            && let Some(page) = self.page_after(cursor).await?
        {
            return Ok(page);
        }
        loop {
            let newest = cmd("XREVRANGE").arg(self.log_key()).arg(("+", "-", "COUNT", 1)).take();
            let (meta, entries): (_, Vec<LogEntry>) = self.with_meta(newest).await?;
            if let Some(entry) = entries.first() {
                let page =
                    Page { reset: true, changes: Vec::new(), caught_up: true, now: meta.now };
                let foreign = || Error::Failed("the log's last entry is not one of ours".into());
                return Ok((page, cursor_at(entry).ok_or_else(foreign)?));
            }
            self.run_script(&self.reader, meta.now, Vec::new()).await?;
        }
    }

    /// `None` if the reader's own entry is gone or is no longer the same, or another is damaged.
    async fn page_after(&self, cursor: &Cursor) -> Result<Option<(Page, Cursor)>, Error> {
        let mut range = cmd("XRANGE");
        range.arg(self.log_key()).arg(id_of(cursor)).arg(("+", "COUNT", ENTRIES_PER_PAGE));
        let (meta, entries): (_, Vec<LogEntry>) = self.with_meta(range).await?;
        let read = || {
            let (own, unread) = entries.split_first()?;
            cursor_at(own).filter(|found| found == cursor)?;
            let mut changes = Vec::new();
            for (_, fields) in unread {
                unpack_entry(fields.get(3)?, &mut changes)?;
            }
            Some((changes, cursor_at(entries.last()?)?))
        };
        let Some((mut changes, end)) = read() else { return Ok(None) };
        if self.writer.waits() {
            // No replica may have it yet. A watcher that reads the ticket waits until one has.
            for change in &mut changes {
                if let Change::Ticket(change) = change {
                    change.assignment = None;
                }
            }
        }
        let caught_up = entries.len() < ENTRIES_PER_PAGE;
        Ok(Some((Page { reset: false, changes, caught_up, now: meta.now }, end)))
    }

    /// It blocks a connection, so it has one to itself.
    pub(super) async fn wait_past(&self, cursor: &Cursor, at_most: Duration) -> Result<(), Error> {
        // Put back only after a whole exchange: a dropped wait leaves its connection blocked.
        let link = self.listeners.lock().pop().unwrap_or_else(|| self.reader.another());
        let mut read = cmd("XREAD");
        read.arg(("COUNT", 1, "BLOCK", (at_most.as_millis() as u64).max(1)));
        read.arg(("STREAMS", self.log_key(), id_of(cursor)));
        link.command::<redis::Value>(&read, at_most).await?;
        self.listeners.lock().push(link);
        Ok(())
    }

    pub(super) async fn trim_log(&self, now: Time) -> Result<(), Error> {
        let old = (now.micros() / 1_000 - LOG_AGE.as_millis() as i64 - 1).max(0);
        // Asked backwards for what precedes its first entry, Redis would walk the whole stream.
        let oldest = cmd("XRANGE").arg(self.log_key()).arg(("-", old, "COUNT", 2)).take();
        if self.command::<Vec<LogEntry>>(&oldest).await?.len() < 2 {
            return Ok(());
        }
        // The newest of the old entries stays: a reader that has missed nothing still stands on it.
        let newest = cmd("XREVRANGE").arg(self.log_key()).arg((old, "-", "COUNT", 1)).take();
        match self.command::<Vec<LogEntry>>(&newest).await?.first() {
            Some((id, _)) => self.command(cmd("XTRIM").arg((self.log_key(), "MINID", id))).await,
            None => Ok(()),
        }
    }
}
