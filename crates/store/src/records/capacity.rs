//! How much one tenant may keep in the store.

/// Each server checks it against the totals that it last saw, so several can pass it by a batch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capacity {
    /// Tickets that are searching, proposed or confirming.
    pub tickets: u64,
    pub bytes: u64,
}

/// What counts against a [`Capacity`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stored {
    pub tickets: u64,
    /// Of tickets, matches and backfills, until they age out.
    pub bytes: u64,
}
