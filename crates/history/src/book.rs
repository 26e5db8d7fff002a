//! Some players' ratings, which a transaction reads once, changes in memory and writes once.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Duration,
};

use matchwright_model::Time;
use matchwright_ratings::Rating;
use sha2::{Digest, Sha256};

use crate::{
    Error,
    ratings::{Key, STANDING_COLUMNS, Standing},
    sql::{Insert, Lookup, Row, Session, values},
};

/// A rating remembers this many tickets, by this many bytes of a hash.
const TICKETS: usize = 8;
const MARK_BYTES: usize = 6;

/// For this long after a season's start, changes to the old ladder reach the new one.
const HANDOVER: Duration = Duration::from_hours(7 * 24);

pub(crate) struct Book {
    tenant: String,
    /// By player, with one for each ladder.
    entries: BTreeMap<String, Vec<Entry>>,
    /// Those in their handover.
    seasons: Vec<Season>,
}

struct Entry {
    standing: Standing,
    /// Latest first.
    counted_tickets: Vec<u8>,
    /// The points that came from the season before.
    carried: Option<f64>,
    is_changed: bool,
}

/// A ladder that began as a soft reset of another.
#[derive(Debug, Clone)]
pub(crate) struct Season {
    pub(crate) ladder: String,
    pub(crate) source: String,
    pub(crate) keep: f64,
    pub(crate) start: f64,
    pub(crate) start_rd: f64,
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
        now: Time,
    ) -> Result<Self, Error> {
        let since = now.micros() - HANDOVER.as_micros() as i64;
        let seasons = Lookup::new(
            "SELECT * FROM seasons WHERE tenant = ? AND time > ?",
            players.first().map(|_| values![tenant, since]),
        );
        let text = format!(
            "SELECT {STANDING_COLUMNS}, counted_tickets, carried FROM ratings
             WHERE tenant = ? AND player = ?"
        );
        let stored = Lookup::new(text, players.into_iter().map(|player| values![tenant, player]));
        let [rows, seasons] = session.look_up([stored, seasons]).await?;
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        for row in rows {
            entries.entry(row.string("player")).or_default().push(Entry {
                standing: Standing::of(&row),
                counted_tickets: row.bytes("counted_tickets").into(),
                carried: row.real("carried"),
                is_changed: false,
            });
        }
        Ok(Self {
            tenant: tenant.into(),
            entries,
            seasons: seasons.iter().map(Season::of).collect(),
        })
    }

    fn entry(&self, (player, ladder): &Key) -> Option<&Entry> {
        self.entries.get(player)?.iter().find(|entry| entry.standing.ladder == *ladder)
    }

    pub(crate) fn standing(&self, key: &Key) -> Option<&Standing> {
        self.entry(key).map(|entry| &entry.standing)
    }

    /// Whether the ticket has lately moved any of the player's ratings.
    pub(crate) fn has_counted(&self, player: &str, ticket: &str) -> bool {
        let (mark, own) = (mark(ticket), self.entries.get(player).into_iter().flatten());
        own.flat_map(|entry| entry.counted_tickets.chunks(MARK_BYTES)).any(|known| known == mark)
    }

    /// Sets a rating after a game.
    pub(crate) fn set(&mut self, key: &Key, rating: Rating, ticket: Option<&str>, now: Time) {
        self.write(key, rating, now).standing.update_time = now;
        self.correct(key, rating, ticket, now);
    }

    /// Sets a rating, and leaves the player as idle as they were.
    pub(crate) fn correct(&mut self, key: &Key, rating: Rating, ticket: Option<&str>, now: Time) {
        let counted = &mut self.write(key, rating, now).counted_tickets;
        counted.splice(..0, ticket.map(mark).unwrap_or_default());
        counted.truncate(TICKETS * MARK_BYTES);
        for season in self.seasons.clone() {
            self.carry(&season, key, now);
        }
    }

    /// Brings the new season's share of a rating up to date, beside whatever was won there since.
    pub(crate) fn carry(&mut self, season: &Season, old_key: &Key, now: Time) {
        let Some((ladder, old)) = season.ladder_after(&old_key.1).zip(self.standing(old_key))
        else {
            return;
        };
        let (key, old) = ((old_key.0.clone(), ladder), old.rating);
        let share = season.keep * (old.rating - season.start);
        let (so_far, carried) = match self.entry(&key) {
            Some(entry) if entry.carried == Some(share) => return,
            Some(entry) => (entry.standing.rating, entry.carried.unwrap_or(0.0)),
            None => {
                let rd = old.rd + (1.0 - season.keep) * (season.start_rd - old.rd).max(0.0);
                (Rating { rating: season.start, rd, games: 0, ..old }, 0.0)
            }
        };
        let (least, most) = Rating::RATINGS.into_inner();
        let rating =
            Rating { rating: (so_far.rating - carried + share).clamp(least, most), ..so_far };
        self.write(&key, rating, now).carried = Some(share);
        // No season leads back to an earlier one, so this ends.
        self.correct(&key, rating, None, now);
    }

    fn write(&mut self, (player, ladder): &Key, rating: Rating, now: Time) -> &mut Entry {
        let own = self.entries.entry(player.clone()).or_default();
        let place = own.iter().position(|entry| entry.standing.ladder == *ladder);
        let place = place.unwrap_or_else(|| {
            let (player, ladder) = (player.clone(), ladder.clone());
            let standing = Standing { player, ladder, rating, update_time: now };
            own.push(Entry {
                standing,
                counted_tickets: Vec::new(),
                carried: None,
                is_changed: true,
            });
            own.len() - 1
        });
        let entry = &mut own[place];
        (entry.standing.rating, entry.is_changed) = (rating, true);
        entry
    }

    pub(crate) fn changes(self) -> Insert {
        let changed = self.entries.into_values().flatten().filter(|entry| entry.is_changed);
        let rows = changed.map(|Entry { standing, counted_tickets, carried, .. }| {
            let mut row = standing.row(&self.tenant);
            row.extend(values![counted_tickets, carried]);
            row
        });
        let into = format!("ratings (tenant, {STANDING_COLUMNS}, counted_tickets, carried)");
        Insert::new(into, rows).on_conflict(format!(
            "{}, counted_tickets = excluded.counted_tickets, carried = excluded.carried",
            Standing::REPLACE
        ))
    }
}

impl Season {
    pub(crate) fn of(row: &Row) -> Self {
        let [keep, start, start_rd] =
            ["keep", "start", "start_rd"].map(|column| row.real(column).unwrap_or_default());
        Self { ladder: row.string("ladder"), source: row.string("source"), keep, start, start_rd }
    }

    pub(crate) fn insert(&self, tenant: &str, now: Time) -> Insert {
        let row =
            values![tenant, &self.ladder, &self.source, self.keep, self.start, self.start_rd, now];
        Insert::new("seasons (tenant, ladder, source, keep, start, start_rd, time)", [row])
    }

    /// What an old ladder, or one of its roles', is in this season.
    pub(crate) fn ladder_after(&self, old: &str) -> Option<String> {
        let role = old.strip_prefix(&self.source)?;
        (role.is_empty() || role.starts_with('.')).then(|| format!("{}{role}", self.ladder))
    }
}

impl fmt::Display for Season {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, keep, start, .. } = self;
        write!(f, "from {source}, keeping {keep} of each rating's distance from {start}")
    }
}
