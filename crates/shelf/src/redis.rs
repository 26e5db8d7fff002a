//! The shelf on Redis, over a connection of its own.
//!
//! A table is a hash with a stamp beside it, a note is a string, and a blob is a list of pieces.
//! Notes and blobs expire by themselves, so that an age limit holds even when no server is left.

use std::{sync::LazyLock, time::Duration};

use bytes::Bytes;
use redis::{Cmd, FromRedisValue, Script, ScriptInvocation, cmd};

use super::{FORMAT, Place, ShelfTable, Swap, token};
use matchwright_model::storage::Error;
use matchwright_redis::{Link, Writer};

/// Redis serves everyone else between two pieces of a blob.
const PIECE_BYTES: usize = 256 << 10;

/// How long the pieces of a blob stay if their writer dies before the last.
const DRAFT_LIFE: Duration = Duration::from_secs(10 * 60);

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("shelf.lua")));

pub(super) struct Redis {
    writer: Writer,
    prefix: String,
}

impl Redis {
    pub(super) fn new(url: &str, tenant: &str, wait_replicas: Option<u32>) -> Result<Self, Error> {
        let prefix = format!("mw:{FORMAT}:{{{tenant}}}:shelf");
        Ok(Self { writer: Writer::new(Link::new(url, tenant)?, wait_replicas), prefix })
    }

    pub(super) async fn purge(&self) -> Result<(), Error> {
        for keys in self.writer.link.keys(&format!("{}:", self.prefix)).await?.chunks(1_000) {
            self.command::<()>(cmd("UNLINK").arg(keys)).await?;
        }
        Ok(())
    }

    pub(super) async fn note_names(&self) -> Result<Vec<String>, Error> {
        let prefix = self.key(Place::Note, "");
        let keys = self.writer.link.keys(&prefix).await?;
        Ok(keys.iter().filter_map(|key| key.strip_prefix(&prefix)).map(String::from).collect())
    }

    pub(super) async fn stamp(&self, table: ShelfTable) -> Result<Option<Bytes>, Error> {
        self.bytes(cmd("GET").arg(self.stamp_key(table))).await
    }

    pub(super) async fn entries(&self, table: ShelfTable) -> Result<Vec<(String, Bytes)>, Error> {
        let (mut entries, mut cursor) = (Vec::new(), 0);
        loop {
            let mut scan = cmd("HSCAN");
            scan.arg(self.table_key(table)).arg(cursor).arg("COUNT").arg(20);
            let (next, page): (u64, Vec<(String, Vec<u8>)>) = self.command(&scan).await?;
            entries.extend(page.into_iter().map(|(name, bytes)| (name, bytes.into())));
            if next == 0 {
                return Ok(entries);
            }
            cursor = next;
        }
    }

    pub(super) async fn get(&self, place: Place, name: String) -> Result<Option<Bytes>, Error> {
        match place {
            Place::Entry(table) => {
                self.bytes(cmd("HGET").arg(self.table_key(table)).arg(name)).await
            }
            Place::Note => self.bytes(cmd("GET").arg(self.key(place, &name))).await,
            Place::Blob => self.blob(&self.key(place, &name)).await,
        }
    }

    pub(super) async fn swap(&self, swap: Swap) -> Result<bool, Error> {
        let mut call = SCRIPT.prepare_invoke();
        match swap.place {
            Place::Entry(table) => {
                call.key(self.table_key(table)).key(self.stamp_key(table)).arg("swap_entry")
            }
            place => call.key(self.key(place, &swap.name)).arg("swap_note"),
        };
        for value in [&swap.old, &swap.new] {
            call.arg(u8::from(value.is_some())).arg(value.as_deref().unwrap_or_default());
        }
        match swap.place {
            Place::Entry(_) => call.arg(&swap.name).arg(token()),
            _ => return self.script(call.arg(millis(swap.life))).await,
        };
        // A blob that the entry names went down the same connection, so this covers it too.
        self.writer.inspect().await?;
        let (swapped, primary) = self.writer.link.script(&call).await?;
        self.writer.wait_for_replicas(primary).await.map(|()| swapped)
    }

    pub(super) async fn put_blob(
        &self,
        name: String,
        bytes: Bytes,
        life: Option<Duration>,
    ) -> Result<(), Error> {
        let draft = format!("{}:drafts:{}", self.prefix, token());
        let written = async {
            // An empty blob still needs a piece, since Redis keeps no empty list.
            let pieces = bytes.len().div_ceil(PIECE_BYTES).max(1);
            for start in (0..pieces).map(|piece| piece * PIECE_BYTES) {
                let piece = &bytes[start..bytes.len().min(start + PIECE_BYTES)];
                let mut add = SCRIPT.key(&draft);
                add.arg("add_piece").arg(piece).arg(millis(Some(DRAFT_LIFE)));
                self.script(&add).await?;
            }
            let mut finish = SCRIPT.key(&draft);
            finish.key(self.key(Place::Blob, &name));
            finish.arg("finish_blob").arg(pieces).arg(millis(life));
            let lost = || Error::Unavailable("Redis lost part of a file on its way in".into());
            self.script(&finish).await?.then_some(()).ok_or_else(lost)
        };
        let written = written.await;
        if written.is_err() {
            // If Redis is full, these pieces are what keeps new tickets out.
            _ = self.command::<()>(cmd("UNLINK").arg(&draft)).await;
        }
        written
    }

    pub(super) async fn remove_blob(&self, name: String) -> Result<(), Error> {
        self.command(cmd("UNLINK").arg(self.key(Place::Blob, &name))).await
    }

    pub(super) async fn tidy(&self) -> Result<(), Error> {
        Ok(())
    }

    async fn blob(&self, key: &str) -> Result<Option<Bytes>, Error> {
        let pieces: usize = self.command(cmd("LLEN").arg(key)).await?;
        let mut whole = Vec::new();
        for place in 0..pieces {
            match self.bytes(cmd("LINDEX").arg(key).arg(place)).await? {
                Some(piece) => whole.extend_from_slice(&piece),
                None => return Ok(None),
            }
        }
        Ok((pieces > 0).then(|| whole.into()))
    }

    fn table_key(&self, table: ShelfTable) -> String {
        format!("{}:{}", self.prefix, Place::Entry(table).name())
    }

    fn stamp_key(&self, table: ShelfTable) -> String {
        self.key(Place::Entry(table), "stamp")
    }

    fn key(&self, place: Place, name: &str) -> String {
        format!("{}:{}:{name}", self.prefix, place.name())
    }

    async fn bytes(&self, command: &Cmd) -> Result<Option<Bytes>, Error> {
        Ok(self.command::<Option<Vec<u8>>>(command).await?.map(Bytes::from))
    }

    async fn command<T: FromRedisValue + Send>(&self, command: &Cmd) -> Result<T, Error> {
        self.writer.link.command(command, Duration::ZERO).await
    }

    async fn script(&self, call: &ScriptInvocation<'_>) -> Result<bool, Error> {
        Ok(self.writer.link.script(call).await?.0)
    }
}

/// 0 stands for no limit.
fn millis(life: Option<Duration>) -> u64 {
    life.map_or(0, |life| (life.as_millis() as u64).max(1))
}
