//! A tenant's tables in the data folder, as the SQLite file `tickets/FORMAT/TENANT.sqlite`.
//!
//! It has one table, of the keys and bytes that Redis would hold. A write outlasts the process at
//! once, and a power cut after the next [`File::sync`].

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bytes::Bytes;
use matchwright_model::storage::Error;
use matchwright_shelf::files;
use rusqlite::{Connection, ErrorCode, params};

use super::memory::Memory;
use crate::format::{Key, Meta, Pack, Table, VERSION};

/// The exclusive lock is what makes one process the owner. What is deleted is overwritten, so that an
/// erased player's id does not linger.
const SETUP: &str = "
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = 16777216;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS records (
        kind TEXT NOT NULL, name TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (kind, name)
    ) WITHOUT ROWID;
    COMMIT;";

/// For the last owner to finish stopping.
const HANDOVER: Duration = Duration::from_secs(2);

const META: (&str, &str) = ("meta", "state");

pub(super) struct File {
    path: PathBuf,
    database: Connection,
    is_synced: bool,
    /// Whether its journal may hold old pages.
    has_journal: bool,
}

impl File {
    pub(super) fn path(folder: &Path, tenant: &str) -> PathBuf {
        folder.join(format!("tickets/{VERSION}/{}.sqlite", files::file_name(tenant)))
    }

    /// Also gives all that it holds.
    pub(super) fn open(path: PathBuf) -> Result<(Self, Memory), Error> {
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::Misconfigured(format!(
                "cannot keep tickets in {}: {cause}; check that the disk has room, and that this \
                 user may change the folder",
                path.display()
            ))
        };
        // Closing a file drops this process's locks on it, so an existing one is left alone.
        if !path.exists() {
            let made = path.parent().into_iter().try_for_each(files::create_folder);
            made.and_then(|()| files::open_file(&path)).map_err(|error| unusable(&error))?;
        }
        match load(&path) {
            Ok((database, memory)) => {
                Ok((Self { path, database, is_synced: true, has_journal: true }, memory))
            }
            Err(error) => Err(match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseBusy) => Error::Misconfigured(format!(
                    "another process owns the tickets in {}; stop it, give this one a folder of its \
                     own with --data-dir, or let both share a Redis with --redis",
                    path.display()
                )),
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                    Error::Misconfigured(format!(
                        "{} is damaged: {error}; restore it, or move it and its -wal file aside, which \
                     loses its tickets and matches, and no ratings, history, modules or queues",
                        path.display()
                    ))
                }
                _ => unusable(&error),
            }),
        }
    }

    /// Wholly or not at all. Turns and notes are soon made again, and are not worth a write.
    pub(super) fn write<'a>(
        &mut self,
        meta: Meta,
        entries: impl IntoIterator<Item = (&'a Key, &'a Option<Bytes>)>,
    ) -> Result<(), Error> {
        let is_kept = |((table, name), _): &(&Key, _)| match table {
            Table::Turns | Table::Notes => false,
            Table::Deadlines => !name.starts_with(crate::format::Kind::Note as u8 as char),
            _ => true,
        };
        let entries = Vec::from_iter(entries.into_iter().filter(is_kept));
        if entries.is_empty() {
            return Ok(());
        }
        (self.is_synced, self.has_journal) = (false, true);
        let written = self.database.transaction().and_then(|all| {
            let mut put = all.prepare_cached("REPLACE INTO records VALUES (?, ?, ?)")?;
            let mut remove =
                all.prepare_cached("DELETE FROM records WHERE kind = ? AND name = ?")?;
            put.execute(params![META.0, META.1, &*meta.packed()])?;
            for ((table, name), value) in entries {
                match value {
                    Some(value) => put.execute(params![table.name(), name.as_str(), &**value])?,
                    None => remove.execute(params![table.name(), name.as_str()])?,
                };
            }
            drop((put, remove));
            all.commit()
        });
        written.map_err(|error| self.failure(&error))
    }

    /// A busy journal overwrites itself, and a quiet one is emptied.
    pub(super) fn sync(&mut self) -> Result<(), Error> {
        if self.has_journal {
            let mode = if self.is_synced { "TRUNCATE" } else { "PASSIVE" };
            let synced = self.database.execute_batch(&format!("PRAGMA wal_checkpoint({mode})"));
            synced.map_err(|error| self.failure(&error))?;
            (self.has_journal, self.is_synced) = (!self.is_synced, true);
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) -> Result<(), Error> {
        let clear = "DELETE FROM records; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)";
        self.database.execute_batch(clear).map_err(|error| self.failure(&error))
    }

    /// Has SQLite find its disk full past so many pages.
    #[cfg(test)]
    pub(super) fn limit(&self, pages: u32) {
        self.database.pragma_update(None, "max_page_count", pages).unwrap();
    }

    fn failure(&self, error: &rusqlite::Error) -> Error {
        let path = self.path.display();
        Error::Unavailable(format!(
            "cannot write to {path}: {error}; if its disk is full, make room"
        ))
    }
}

fn load(path: &Path) -> rusqlite::Result<(Connection, Memory)> {
    let (database, mut memory) = (Connection::open(path)?, Memory::default());
    database.busy_timeout(HANDOVER)?;
    database.execute_batch(SETUP)?;
    let mut all = database.prepare("SELECT kind, name, value FROM records")?;
    let mut rows = all.query([])?;
    while let Some(row) = rows.next()? {
        let (kind, name) = (row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str()?);
        let mut value = row.get_ref(2)?.as_bytes()?;
        if (kind, name) == META {
            memory.meta = Meta::unpack(&mut value).unwrap_or_default();
        } else if let Some((table, _)) = Table::ALL.into_iter().find(|table| table.1 == kind) {
            memory.write((table.key(name), Some(Bytes::copy_from_slice(value))));
        }
    }
    drop(rows);
    drop(all);
    Ok((database, memory))
}
