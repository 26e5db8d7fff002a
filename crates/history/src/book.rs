//! Some players' ratings, which a transaction reads once, changes in memory and writes once.

use std::collections::{BTreeMap, BTreeSet};

use matchwright_model::Time;
use matchwright_ratings::Rating;
use sha2::{Digest, Sha256};

use crate::{
    Error,
    ratings::{Key, STANDING_COLUMNS, Standing},
    sql::{Insert, Lookup, Session, Value, values},
};

/// A rating remembers this many tickets, by this many bytes of a hash.
const TICKETS: usize = 8;
const MARK_BYTES: usize = 6;

pub(crate) struct Book {
    tenant: String,
    /// By player, with one for each ladder.
    entries: BTreeMap<String, Vec<Entry>>,
}

struct Entry {
    standing: Standing,
    /// Latest first.
    counted_tickets: Vec<u8>,
    is_changed: bool,
}

fn mark(ticket: &str) -> Vec<u8> {
    Sha256::digest(ticket)[..MARK_BYTES].into()
}

impl Book {
    /// The session must have locked the ratings.
    pub(crate) async fn open(
        session: &mut Session,
        tenant: &str,
        players: BTreeSet<&str>,
    ) -> Result<Self, Error> {
        let text = format!(
            "SELECT {STANDING_COLUMNS}, counted_tickets FROM ratings WHERE tenant = ? AND player = ?"
        );
        let stored = Lookup::new(text, players.into_iter().map(|player| values![tenant, player]));
        let [rows] = session.look_up([stored]).await?;
        let mut book = Self { tenant: tenant.into(), entries: BTreeMap::new() };
        for row in rows {
            let (standing, counted_tickets) =
                (Standing::of(&row), row.bytes("counted_tickets").into());
            let own = book.entries.entry(standing.player.clone()).or_default();
            own.push(Entry { standing, counted_tickets, is_changed: false });
        }
        Ok(book)
    }

    pub(crate) fn standing(&self, (player, ladder): &Key) -> Option<&Standing> {
        let mut own = self.entries.get(player)?.iter().map(|entry| &entry.standing);
        own.find(|standing| standing.ladder == *ladder)
    }

    /// Whether the ticket has lately moved any of the player's ratings.
    pub(crate) fn has_counted(&self, player: &str, ticket: &str) -> bool {
        let (mark, own) = (mark(ticket), self.entries.get(player).into_iter().flatten());
        own.flat_map(|entry| entry.counted_tickets.chunks(MARK_BYTES)).any(|known| known == mark)
    }

    pub(crate) fn set(&mut self, key: &Key, rating: Rating, ticket: Option<&str>, now: Time) {
        let (player, ladder) = key.clone();
        let own = self.entries.entry(player.clone()).or_default();
        let mut counted_tickets = ticket.map(mark).unwrap_or_default();
        if let Some(place) = own.iter().position(|entry| entry.standing.ladder == ladder) {
            counted_tickets.extend(own.swap_remove(place).counted_tickets);
            counted_tickets.truncate(TICKETS * MARK_BYTES);
        }
        let standing = Standing { player, ladder, rating, update_time: now };
        own.push(Entry { standing, counted_tickets, is_changed: true });
    }

    pub(crate) fn changes(self) -> Insert {
        let changed = self.entries.into_values().flatten().filter(|entry| entry.is_changed);
        let rows = changed.map(|Entry { standing, counted_tickets, .. }| {
            let mut row = standing.row(&self.tenant);
            row.push(Value::Bytes(counted_tickets));
            row
        });
        Insert::new(format!("ratings (tenant, {STANDING_COLUMNS}, counted_tickets)"), rows)
            .on_conflict(format!(
                "{}, counted_tickets = excluded.counted_tickets",
                Standing::REPLACE
            ))
    }
}
