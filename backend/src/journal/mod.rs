//! The journal: logs and costs of modules, last rounds, placements, latest matches and shadows.
//!
//! A round only adds to memory here. Every second that is merged into notes on the shelf, where
//! all backends read it. So a backend or store that fails loses a second of logs and figures.

mod repeats;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use matchwright_host::Cost;
use matchwright_model::Time;
use matchwright_notes::{
    Note,
    claims::{self, Claim, Claims},
    costs::{self, Costs},
    cut,
    erasure::Erased,
    logs::{self, Log},
    placements::{self, Placements, Placing},
    rounds::{self, LastRounds},
    shadow::{self, Tally},
};
use matchwright_proto::v1::{self, log_line::Kind};
use matchwright_server::CancellationToken;
use matchwright_store::{Error, Shelf};
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::repeats::Repeats;

const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
const ERROR_BYTES: usize = 500;
const TIDY_INTERVAL: Duration = Duration::from_secs(60);

pub(crate) struct Journal {
    tenant: String,
    shelf: Shelf,
    pending: Mutex<Pending>,
    has_news: Notify,
    repeats: Mutex<Repeats>,
    /// Held through a flush, so that a reader who flushes sees all that came before it.
    flushing: tokio::sync::Mutex<()>,
}

/// By the name of the note.
#[derive(Default)]
struct Pending {
    claims: HashMap<String, Claims>,
    costs: HashMap<String, Costs>,
    logs: HashMap<String, Log>,
    shadows: HashMap<String, Tally>,
    rounds: HashMap<String, LastRounds>,
    placements: HashMap<String, Placements>,
}

/// The version of a module that logs and costs are filed under.
#[derive(Clone, Copy)]
pub(crate) struct Author<'a> {
    /// `None` for a file that the config names by its path. Nothing is stored about those.
    pub(crate) name: Option<&'a str>,
    /// As `NAME@VERSION`.
    pub(crate) label: &'a str,
    pub(crate) sha256: &'a str,
}

impl Author<'_> {
    fn log_note(self) -> Option<String> {
        Some(logs::note(self.name?, self.sha256))
    }
}

/// What a run of a module left behind.
pub(crate) struct RunReport<'a> {
    /// The queue or the Open Match profile.
    pub(crate) ran_for: &'a str,
    pub(crate) now: Time,
    pub(crate) logs: &'a [String],
    pub(crate) error: Option<String>,
    /// `None` for a shadow, whose costs are counted apart.
    pub(crate) cost: Option<Cost>,
}

impl Journal {
    pub(crate) fn start(tenant: &str, shelf: &Shelf, shutdown: &CancellationToken) -> Arc<Self> {
        let (pending, has_news, repeats, flushing) = Default::default();
        let (tenant, shelf) = (tenant.into(), shelf.clone());
        let journal = Arc::new(Self { tenant, shelf, pending, has_news, repeats, flushing });
        let (flusher, shutdown) = (journal.clone(), shutdown.clone());
        tokio::spawn(async move {
            shutdown
                .run_until_cancelled(async {
                    tokio::join!(flusher.keep_flushing(), flusher.keep_tidying())
                })
                .await;
            _ = flusher.flush().await;
        });
        journal
    }

    pub(crate) fn ran(&self, author: Author<'_>, ran: RunReport<'_>) {
        let (module, ran_for) = (author.label, cut(ran.ran_for, 200));
        let error = &ran.error;
        if let Some(cost) = ran.cost {
            tracing::debug!(module, ran_for, fuel = cost.fuel, time = ?cost.time, "a module ran");
            if let Some(name) = author.name {
                let news = Costs::of(author.sha256, of_run(cost, ran.now, error.as_deref()));
                self.add(|pending| &mut pending.costs, costs::note(name), &news);
            }
        }
        if self.repeats.lock().is_news(module, ran_for, ran.logs, error.as_deref()) {
            ran.logs
                .iter()
                .for_each(|line| tracing::info!(tenant = self.tenant, module, ran_for, "{line}"));
            let output = ran.logs.iter().map(|line| (Kind::Output, line.as_str()));
            let lines = output.chain(error.as_deref().map(|error| (Kind::Failure, error)));
            self.log(author, &Log::of(ran_for, ran.now, lines));
        }
    }

    pub(crate) fn event(&self, author: Author<'_>, queue: &str, now: Time, text: String) {
        tracing::info!(tenant = self.tenant, module = author.label, "{text}");
        self.log(author, &Log::of(queue, now, [(Kind::Event, text.as_str())].into_iter()));
    }

    pub(crate) fn round(&self, queue: &str, round: v1::LastRound) {
        let news = LastRounds { by_queue: [(queue.into(), round)].into() };
        self.add(|pending| &mut pending.rounds, rounds::NOTE.into(), &news);
    }

    pub(crate) fn placed(&self, queue: &str, placing: Placing) {
        let news = Placements { by_queue: [(queue.into(), placing)].into() };
        self.add(|pending| &mut pending.placements, placements::NOTE.into(), &news);
    }

    pub(crate) fn claimed(&self, queue: &str, claimed: &[v1::ClaimedMatch]) {
        if !claimed.is_empty() {
            self.add(|pending| &mut pending.claims, claims::note(queue), &Claims::of(claimed));
        }
    }

    /// `pairing` tells one pair of live function and shadow from another.
    pub(crate) fn shadowed(&self, pairing: &str, news: &Tally) {
        self.add(|pending| &mut pending.shadows, shadow::note(pairing), news);
    }

    /// Of each version, by its hash.
    pub(crate) async fn costs(&self, name: &str) -> Result<BTreeMap<String, v1::RunCosts>, Error> {
        Ok(self.read::<Costs>(&costs::note(name)).await?.by_hash)
    }

    pub(crate) async fn lines(
        &self,
        author: Author<'_>,
        now: Time,
    ) -> Result<Vec<v1::LogLine>, Error> {
        let Some(note) = author.log_note() else { return Ok(Vec::new()) };
        Ok(self.read::<Log>(&note).await?.current(now))
    }

    /// Newest first.
    pub(crate) async fn claims(&self, queue: &str) -> Result<Vec<Claim>, Error> {
        Ok(self.read::<Claims>(&claims::note(queue)).await?.claims)
    }

    pub(crate) async fn tally(&self, pairing: &str) -> Result<Tally, Error> {
        self.read(&shadow::note(pairing)).await
    }

    /// Merges what this backend holds in memory into the shelf. Readers call it first.
    pub(crate) async fn flush(&self) -> Result<(), Error> {
        let _flushing = self.flushing.lock().await;
        let Pending { claims, costs, logs, shadows, rounds, placements } =
            std::mem::take(&mut *self.pending.lock());
        self.write(rounds).await?;
        self.write(placements).await?;
        self.write(logs).await?;
        self.write(costs).await?;
        self.write(claims).await?;
        self.write(shadows).await
    }

    fn log(&self, author: Author<'_>, news: &Log) {
        if let Some(note) = author.log_note() {
            self.add(|pending| &mut pending.logs, note, news);
        }
    }

    fn add<N: Note>(
        &self,
        of: fn(&mut Pending) -> &mut HashMap<String, N>,
        name: String,
        news: &N,
    ) {
        of(&mut self.pending.lock()).entry(name).or_default().absorb(news);
        self.has_news.notify_one();
    }

    async fn read<N: Note>(&self, name: &str) -> Result<N, Error> {
        Ok(decode(self.shelf.note(name).await?.as_deref()))
    }

    async fn write<N: Note>(&self, notes: HashMap<String, N>) -> Result<(), Error> {
        for (name, news) in &notes {
            let merge = |stored: Option<&[u8]>| {
                let mut note: N = decode(stored);
                note.absorb(news);
                Some(note.encode_to_vec())
            };
            self.shelf.edit_note(name, N::LIFE, merge).await?;
        }
        if notes.is_empty() {
            return Ok(());
        }
        let erased = Erased::read(&self.shelf).await?;
        for (name, news) in &notes {
            if erased.are_named_in_note(name, &news.encode_to_vec()) {
                erased.clear_note(&self.shelf, name).await?;
            }
        }
        Ok(())
    }

    async fn keep_flushing(&self) {
        let mut was_failing = false;
        loop {
            self.has_news.notified().await;
            tokio::time::sleep(FLUSH_INTERVAL).await;
            let failure = self.flush().await.err();
            if let Some(error) = failure.as_ref().filter(|_| !was_failing) {
                tracing::warn!(%error, "functions' logs and costs are being lost");
            }
            was_failing = failure.is_some();
        }
    }

    async fn keep_tidying(&self) {
        loop {
            if let Err(error) = self.shelf.tidy().await {
                tracing::warn!(%error, "expired logs and recordings could not be removed");
            }
            tokio::time::sleep(TIDY_INTERVAL).await;
        }
    }
}

/// A note that cannot be read starts afresh.
fn decode<N: Note>(stored: Option<&[u8]>) -> N {
    stored.and_then(|bytes| N::decode(bytes).ok()).unwrap_or_default()
}

pub(crate) fn of_run(cost: Cost, now: Time, error: Option<&str>) -> v1::RunCosts {
    let millis = cost.time.as_secs_f64() * 1e3;
    v1::RunCosts {
        runs: 1,
        failures: error.is_some().into(),
        total_fuel: cost.fuel as f64,
        max_fuel: cost.fuel,
        max_memory_bytes: cost.memory_bytes as u64,
        total_millis: millis,
        max_millis: millis,
        last_run_time: Some(now.into()),
        last_error: cut(error.unwrap_or_default(), ERROR_BYTES).into(),
        last_error_time: error.map(|_| now.into()),
    }
}
