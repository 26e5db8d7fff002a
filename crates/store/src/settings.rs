use std::time::Duration;

/// How long a cancelled or expired ticket stays readable, and an ended lease can say why.
pub(crate) const ENDED_AGE: Duration = Duration::from_secs(60);

/// Up to this many tickets, each accept is logged for every ticket of the match. That grows with
/// the square, so in a larger match only the last one is.
pub(crate) const MAX_TICKETS_TOLD: usize = 100;

/// How many regions one queue can have out at once.
pub const MAX_UNAVAILABLE_REGIONS: usize = 256;

/// An assignment up to this size goes into the log, which saves each watcher a read.
pub(crate) const LOGGED_ASSIGNMENT_BYTES: usize = 256;

/// How far a reader of the log may fall behind before it has to start afresh.
pub(crate) const LOG_AGE: Duration = Duration::from_secs(60);

/// A store's timeouts. Each is fixed for a ticket by the server that starts it running.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    /// How long a claim without a lease holds.
    pub pending_release_timeout: Duration,
    /// How long an assigned ticket stays.
    pub assigned_delete_timeout: Duration,
    /// How long an assigned native match stays.
    pub match_retention: Duration,
    /// The age at which a searching ticket of Open Match's expires.
    pub lifetime: Option<Duration>,
    /// The same for a native one.
    pub native_lifetime: Option<Duration>,
    /// How many Redis replicas must have a write before it is acknowledged. `None` waits for those
    /// that keep up.
    pub wait_replicas: Option<u32>,
    pub cooldowns: Cooldowns,
}

/// What failing a ready check costs a player.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cooldowns {
    /// For the first offence, the second, and so on. The last repeats. With none, it costs nothing.
    pub steps: Vec<Duration>,
    /// How long after the end of their latest cooldown a player's offences are forgotten.
    pub forget_after: Duration,
}

impl Default for Cooldowns {
    fn default() -> Self {
        Self {
            steps: [15, 60, 300, 900, 1_800].map(Duration::from_secs).into(),
            forget_after: Duration::from_secs(3_600),
        }
    }
}

impl Settings {
    /// Shorter than a claim, so that a dead game server's backfill goes before its tickets return.
    pub(crate) fn backfill_lifetime(&self) -> Duration {
        self.pending_release_timeout / 5 * 4
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            pending_release_timeout: Duration::from_secs(60),
            assigned_delete_timeout: Duration::from_secs(600),
            match_retention: Duration::from_secs(24 * 60 * 60),
            lifetime: None,
            native_lifetime: None,
            wait_replicas: None,
            cooldowns: Cooldowns::default(),
        }
    }
}
