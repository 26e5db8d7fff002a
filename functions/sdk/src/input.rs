use std::ops::Range;

use crate::{
    Entry, Extension, NumberMaps, Numbers, RowLists, Seated, Strings, TextLists, Texts,
    columns::{flags, span, waits, widen},
    wire,
};

/// What a match function is given. Each call copies from the host, so fetch a column once, outside
/// your loops.
pub struct Input(pub(crate) wire::Input);

/// The rows that pass one set of filters, oldest first. Pools may overlap.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pool {
    pub name: String,
    pub tickets: Vec<usize>,
    pub backfills: Vec<usize>,
}

impl Input {
    /// Parties waiting for a match. Row 0 has waited longest.
    pub fn tickets(&self) -> Table<'_> {
        Table { input: &self.0, table: wire::Table::Tickets }
    }

    /// The tickets' players, party by party. [`Input::parties`] says whose is which.
    pub fn players(&self) -> Table<'_> {
        Table { input: &self.0, table: wire::Table::Players }
    }

    /// Free places on running game servers. Row 0 is the oldest.
    pub fn backfills(&self) -> Table<'_> {
        Table { input: &self.0, table: wire::Table::Backfills }
    }

    /// The players who are in the backfills' matches already.
    pub fn seated(&self) -> Seated<'_> {
        Seated::new(&self.0)
    }

    pub fn pools(&self) -> Vec<Pool> {
        let pool = |pool: wire::Pool| Pool {
            name: pool.name,
            tickets: widen(pool.tickets),
            backfills: widen(pool.backfills),
        };
        self.0.pools().into_iter().map(pool).collect()
    }

    pub fn parties(&self) -> Parties {
        Parties(self.0.party_offsets())
    }

    pub fn pings(&self) -> Pings {
        Pings { rtt_ms: NumberMaps::new(self.0.pings()), quality: self.0.ping_quality() }
    }

    /// For each player, the players of this run whom they lately played against, latest first.
    pub fn recent_opponents(&self) -> RowLists {
        RowLists::new(self.0.recent_opponents())
    }

    /// Regions where no game server can be had at present.
    pub fn unavailable_regions(&self) -> Vec<String> {
        self.0.unavailable_regions()
    }

    /// The tickets for which someone wants [`crate::Output::report_waiting`].
    pub fn asked_about(&self) -> Vec<usize> {
        widen(self.0.asked_about())
    }

    /// What this queue's last run of this module left with [`crate::Output::remember`]. It is empty
    /// at first, after a run that failed, and whenever it was lost. The parameters may have changed
    /// since, and any time may have passed: a queue with no tickets runs no function.
    pub fn memory(&self) -> Vec<u8> {
        self.0.memory()
    }

    /// The name of the queue, or of the Open Match profile.
    pub fn name(&self) -> String {
        self.0.name()
    }

    pub fn profile_extension(&self, name: &str) -> Option<Extension> {
        self.0.profile_extension(name).map(Extension::from_wire)
    }

    /// Microseconds since 1970. It stands still during a run.
    pub fn now(&self) -> i64 {
        self.0.now()
    }

    /// The run's only source of randomness.
    pub fn seed(&self) -> u64 {
        self.0.seed()
    }
}

/// Tickets, players or backfills, read a column at a time. A player has the create time, tags and
/// extensions of their ticket.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    input: &'a wire::Input,
    table: wire::Table,
}

impl Table<'_> {
    pub fn len(self) -> usize {
        self.input.count(self.table) as usize
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn ids(self) -> Strings {
        Strings::new(self.input.ids(self.table))
    }

    /// How many seconds each row has waited.
    pub fn waits(self) -> Vec<f64> {
        waits(self.input.now(), self.create_times())
    }

    /// Microseconds since 1970.
    pub fn create_times(self) -> Vec<i64> {
        self.input.create_times(self.table)
    }

    /// Whether any row has an attribute of this name, of any kind. Ask before you fetch a column
    /// that most games never fill: this is far cheaper.
    pub fn has_attribute(self, name: &str) -> bool {
        self.input.has_attribute(self.table, name)
    }

    pub fn numbers(self, name: &str) -> Numbers {
        Numbers(self.input.numbers(self.table, name))
    }

    pub fn texts(self, name: &str) -> Texts {
        Texts::new(self.input.texts(self.table, name))
    }

    pub fn text_lists(self, name: &str) -> TextLists {
        TextLists::new(self.input.text_lists(self.table, name))
    }

    pub fn number_maps(self, name: &str) -> NumberMaps {
        NumberMaps::new(self.input.number_maps(self.table, name))
    }

    pub fn has_tag(self, tag: &str) -> Vec<bool> {
        flags(self.input.has_tag(self.table, tag))
    }

    pub fn tags(self) -> TextLists {
        TextLists::new(self.input.tags(self.table))
    }

    /// One whole row. Row for row, this is far slower than a column.
    pub fn entry(self, row: usize) -> Entry {
        Entry::from_wire(self.input.entry(self.table, row as u32))
    }

    pub fn extension(self, row: usize, name: &str) -> Option<Extension> {
        self.input.extension(self.table, row as u32, name).map(Extension::from_wire)
    }
}

/// Which players are on which ticket.
#[derive(Debug, Clone)]
pub struct Parties(Vec<u32>);

impl Parties {
    /// A ticket's rows in [`Input::players`], leader first. Never empty.
    #[inline]
    pub fn players(&self, ticket: usize) -> Range<usize> {
        span(&self.0, ticket)
    }

    #[inline]
    pub fn size(&self, ticket: usize) -> usize {
        self.players(ticket).len()
    }

    #[inline]
    pub fn leader(&self, ticket: usize) -> usize {
        self.players(ticket).start
    }

    /// The ticket that a player is on.
    pub fn ticket_of(&self, player: usize) -> usize {
        self.0.partition_point(|&first| first as usize <= player) - 1
    }
}

/// Every player's round-trip times.
#[derive(Debug, Clone)]
pub struct Pings {
    rtt_ms: NumberMaps,
    quality: wire::PingQuality,
}

/// One player's round-trip time to one region.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Ping {
    /// A place in [`Pings::regions`].
    pub region: usize,
    /// Finite, and not negative.
    pub rtt_ms: f64,
    pub age_seconds: f64,
    /// A guess from the player's location, not a measurement.
    pub estimated: bool,
}

impl Pings {
    /// Every region that some player has a ping to.
    pub fn regions(&self) -> &Strings {
        self.rtt_ms.keys().dictionary()
    }

    /// A player's pings, in the order of the regions' names.
    #[inline(always)]
    pub fn of(&self, player: usize) -> impl ExactSizeIterator<Item = Ping> + Clone {
        let span = self.rtt_ms.keys().span(player);
        let quality =
            self.quality.age_seconds[span.clone()].iter().zip(&self.quality.estimated[span]);
        let pings = self.rtt_ms.keys().codes(player).zip(self.rtt_ms.values(player));
        pings.zip(quality).map(|((region, &rtt_ms), (&age_seconds, &estimated))| Ping {
            region,
            rtt_ms,
            age_seconds,
            estimated: estimated != 0,
        })
    }

    pub fn rtt_ms(&self, player: usize, region: &str) -> Option<f64> {
        self.rtt_ms.get(player, region)
    }
}
