//! Follows the store's log into the database. No request and no round waits for it.
//!
//! Where frontends share a store, a lease in the database picks one to do this. That only saves
//! work: writing a batch twice changes nothing, so a frontend records unless it has been told that
//! another does, and all of them do while the database is away.
//!
//! After a gap, in the log or in the backlog, it reads every match without a result from the store
//! again. Only then may the store evict them, since a result needs its match.

use std::{collections::VecDeque, time::Duration};

use matchwright_config::SecretUrl;
use matchwright_model::{Id, Time};
use matchwright_store::{Cursor, Feed, Page, TicketChange};
use sha2::{Digest, Sha256};
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    Sources,
    backlog::Backlog,
    eviction,
    news::{self, Gatherer},
};
use crate::{Batch, Error, Lease, Turn};

/// Changes are left to gather for this long, so that they share a transaction.
const GATHERING: Duration = Duration::from_millis(300);
const CHANGES_IN_A_BATCH: usize = 1_000;
const MATCHES_IN_A_BATCH: usize = 200;

/// The lease is far shorter than the log, so that whoever takes over finds its place there.
const RENEWAL: Duration = Duration::from_secs(2);
const LEASE: Duration = Duration::from_secs(6);

/// Reading and writing take turns of at most about this long, between which the lease is renewed.
const TURN: Duration = Duration::from_secs(1);

const BACKLOG_BYTES: usize = 128 << 20;
const LOSS_REPORTS: Duration = Duration::from_secs(30);

pub(super) struct Follower {
    sources: Sources,
    /// `None` for a store that no other process sees.
    lease: Option<Lease>,
    renewed: Option<Instant>,
    /// Whether it holds the lease.
    leads: bool,
    is_stopping: bool,
    /// `None` while another frontend records.
    feed: Option<Feed>,
    /// Changes that the feed has passed, and whose tickets have yet to be read.
    unread: VecDeque<TicketChange>,
    gatherer: Gatherer,
    backlog: Backlog,
    inbox: mpsc::Receiver<Batch>,
    loss_reported: Option<Instant>,
    gap: Gap,
    /// All that happened up to this time has been read.
    read_until: Time,
    /// All that happened up to this time has been written.
    recorded: watch::Sender<Time>,
}

/// Whether the store may have matches that history lacks and the feed will not bring.
#[derive(PartialEq)]
enum Gap {
    None,
    Open,
    /// The store may have lost bans too. Those of the players after this one are left to restore.
    Banning(String),
    /// These are left to read.
    Closing(Vec<Id>),
}

impl Follower {
    /// Finds the log's end first, so that the first ticket is recorded too.
    pub(super) async fn start(
        sources: Sources,
        redis: Option<&SecretUrl>,
        inbox: mpsc::Receiver<Batch>,
    ) -> Self {
        let mut feed = sources.store.feed();
        if let Ok(Ok(page)) = timeout(Duration::from_secs(1), feed.next()).await {
            sources.clock.set(page.now);
        }
        // Deployments with different stores may share a database. The URL shown has no password.
        let lease = redis.map(|url| {
            let store = hex::encode(&Sha256::digest(url.to_string())[..8]);
            Lease::new(format!("recorder of {store}"), LEASE)
        });
        Self {
            sources,
            inbox,
            // A store in a data folder may have outlived a process that was killed.
            gap: if lease.is_none() { Gap::Open } else { Gap::None },
            read_until: Time::default(),
            recorded: watch::Sender::default(),
            lease,
            renewed: None,
            leads: false,
            is_stopping: false,
            feed: Some(feed),
            unread: VecDeque::new(),
            gatherer: Gatherer::default(),
            backlog: Backlog::new(BACKLOG_BYTES),
            loss_reported: None,
        }
    }

    pub(super) async fn run(self, shutdown: CancellationToken) {
        let telling = eviction::keep_telling(self.sources.store.clone(), self.recorded.subscribe());
        tokio::join!(shutdown.run_until_cancelled(telling), self.record(&shutdown));
    }

    async fn record(mut self, shutdown: &CancellationToken) {
        while !shutdown.is_cancelled() {
            self.settle_turn().await;
            let is_healthy = self.catch_up().await;
            if is_healthy && (self.leads || self.lease.is_none()) {
                _ = self.close_gap().await;
                if self.gap == Gap::None && self.backlog.is_empty() {
                    self.recorded.send_replace(self.read_until);
                }
            }
            self.report_losses();
            shutdown.run_until_cancelled(self.rest(is_healthy)).await;
        }
        self.is_stopping = true;
        while self.catch_up().await && !self.backlog.is_empty() {}
        while !self.backlog.is_empty() {
            self.backlog.lose_oldest();
        }
        self.loss_reported = None;
        self.report_losses();
        if let Some(lease) = self.lease.as_ref().filter(|_| self.leads) {
            _ = self.sources.database.give_up_turn(lease).await;
        }
    }

    /// Whether the database took what it was given.
    async fn catch_up(&mut self) -> bool {
        // The store logs its own outages, and the feed keeps its place.
        let is_behind = self.read().await == Ok(false);
        while let Ok(batch) = self.inbox.try_recv() {
            self.queue(batch, None);
        }
        // The log forgets, and the backlog does not, so reading comes first.
        self.write(if is_behind { Duration::ZERO } else { TURN }).await
    }

    fn queue(&mut self, batch: Batch, end: Option<Cursor>) {
        if self.backlog.push(batch, end) {
            (self.gap, self.gatherer) = (Gap::Open, Gatherer::default());
        }
    }

    /// Reads some of the matches that the gap may hide, unless newer things are waiting to be written.
    async fn close_gap(&mut self) -> Result<(), Error> {
        let (Sources { store, database, tenant, .. }, started) =
            (self.sources.clone(), Instant::now());
        while self.backlog.is_empty() && started.elapsed() < TURN {
            match &mut self.gap {
                Gap::None => break,
                Gap::Open => self.gap = Gap::Banning(String::new()),
                Gap::Banning(after) => {
                    self.gap = match database.restore_bans(&store, after).await? {
                        Some(last) => Gap::Banning(last),
                        None => Gap::Closing(store.unfinished_match_ids().await?),
                    };
                }
                Gap::Closing(ids) if ids.is_empty() => self.gap = Gap::None,
                Gap::Closing(ids) => {
                    let rest = ids.len().saturating_sub(MATCHES_IN_A_BATCH);
                    let batch = news::matches(&store, &*tenant, ids[rest..].to_vec()).await?;
                    ids.truncate(rest);
                    self.queue(batch, None);
                    self.write(TURN).await;
                }
            }
        }
        Ok(())
    }

    async fn rest(&mut self, is_healthy: bool) {
        if is_healthy && !self.sources.database.is_away() {
            if !self.backlog.is_empty() {
                return;
            }
            if let Some(feed) = &mut self.feed {
                _ = feed.wait(RENEWAL).await;
            }
        }
        sleep(GATHERING).await;
    }

    /// Takes or renews the lease, and starts or stops following the log to suit.
    async fn settle_turn(&mut self) {
        let Sources { database, store, clock, .. } = self.sources.clone();
        if database.is_away() && database.ping().await.is_err() {
            self.feed.get_or_insert_with(|| store.feed());
            return;
        }
        let Some(lease) = &self.lease else { return };
        if self.renewed.is_some_and(|time| time.elapsed() < RENEWAL) {
            return;
        }
        self.renewed = Some(Instant::now());
        let Ok(now) = store.now().await else { return };
        clock.set(now);
        match database.take_turn(lease, now).await {
            Ok(Turn::Ours(saved)) if self.leads => self.mark_place(saved),
            Ok(Turn::Ours(place)) => self.take_over(place.and_then(|it| it.parse().ok())).await,
            Ok(Turn::Theirs) => {
                // The other may have started later, or lost what it read during an outage.
                _ = self.read().await;
                (self.leads, self.feed, self.gatherer) = (false, None, Gatherer::default());
            }
            Err(_) => _ = self.feed.get_or_insert_with(|| store.feed()),
        }
    }

    /// Goes on from where the last recorder got to, if the log still reaches there.
    async fn take_over(&mut self, place: Option<Cursor>) {
        let store = self.sources.store.clone();
        (self.gap, self.read_until) = (Gap::Open, Time::default());
        if let Some(place) = place {
            let mut resumed = store.feed_from(place);
            let Ok(page) = resumed.next().await else { return };
            if page.reset {
                tracing::warn!(
                    "the store's log no longer reaches where history was last written; \
                     the trails of any tickets in between have a gap"
                );
            } else {
                (self.feed, self.gap) = (Some(resumed), Gap::None);
                self.take(page);
            }
        }
        self.leads = true;
        self.feed.get_or_insert_with(|| store.feed());
        _ = self.read().await;
        self.mark_place(None);
    }

    /// Moves the saved place past entries that were of no interest, before the log drops it.
    fn mark_place(&mut self, saved: Option<String>) {
        let place = self.feed.as_ref().and_then(Feed::cursor);
        if self.unread.is_empty() && place.as_ref().map(Cursor::to_string) != saved {
            self.queue(Batch::default(), place);
        }
    }

    fn take(&mut self, page: Page) {
        self.sources.clock.set(page.now);
        self.unread.extend(page.changes.into_iter().filter_map(news::of_interest));
    }

    /// Whether it reached the end of the log.
    async fn read(&mut self) -> Result<bool, matchwright_store::Error> {
        let started = Instant::now();
        self.gather().await?;
        while let Some(feed) = &mut self.feed {
            let had_place = feed.cursor().is_some();
            let page = feed.next().await?;
            if page.reset {
                (self.gap, self.gatherer) = (Gap::Open, Gatherer::default());
            }
            if page.reset && had_place {
                tracing::warn!(
                    "the store's log has lost entries, so some tickets' trails have a gap"
                );
            }
            let (caught_up, now) = (page.caught_up, page.now);
            self.take(page);
            self.gather().await?;
            if caught_up {
                // More may yet happen in the same microsecond.
                self.read_until = Time::from_micros(now.micros() - 1);
            }
            if caught_up || started.elapsed() > TURN {
                return Ok(caught_up);
            }
        }
        Ok(true)
    }

    async fn gather(&mut self) -> Result<(), matchwright_store::Error> {
        while !self.unread.is_empty() {
            let Sources { store, tenant, .. } = &self.sources;
            let count = self.unread.len().min(CHANGES_IN_A_BATCH);
            let changes = &self.unread.make_contiguous()[..count];
            let batch = self.gatherer.gather(store, &**tenant, changes).await?;
            self.unread.drain(..count);
            let end = self.feed.as_ref().and_then(Feed::cursor);
            self.queue(batch, end.filter(|_| self.unread.is_empty()));
        }
        Ok(())
    }

    /// Writes one batch, and then more for as long as `turn`.
    async fn write(&mut self, turn: Duration) -> bool {
        let (database, started) = (&self.sources.database, Instant::now());
        let can_wait = self.backlog.is_short() && !self.is_stopping;
        while let Some(entry) = self.backlog.oldest() {
            // While there is a gap, whoever takes over must find it too.
            let end = entry.end.as_ref().filter(|_| self.gap == Gap::None).map(Cursor::to_string);
            let progress = self.lease.as_ref().zip(end.as_deref());
            let written = match progress {
                None if entry.batch.is_empty() => Ok(()),
                _ => database.record_paced(&entry.batch, progress, can_wait).await,
            };
            match written {
                Ok(()) => self.backlog.remove_oldest(),
                Err(Error::Unavailable(_) | Error::Misconfigured(_)) => return false,
                Err(error) => {
                    tracing::error!(%error, "the database refused a batch of history");
                    self.backlog.lose_oldest();
                    self.gatherer = Gatherer::default();
                }
            }
            if started.elapsed() >= turn {
                break;
            }
        }
        true
    }

    fn report_losses(&mut self) {
        if self.loss_reported.is_none_or(|time| time.elapsed() > LOSS_REPORTS)
            && let Some(lost) = self.backlog.take_lost()
        {
            self.loss_reported = Some(Instant::now());
            tracing::warn!(
                ticket_events = lost.events,
                matches = lost.matches,
                "history that could not be written was dropped; matches are read from the store again"
            );
        }
    }
}
