//! Keeps recordings of a sample of rounds on the shelf, and of every failed one. They are written
//! in the background, so no round waits for that.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use matchwright_config::RecordingsConfig;
use matchwright_host::{self as host, Decision, Input};
use matchwright_model::{Id, Time};
use matchwright_notes::{
    cut,
    erasure::Erased,
    recordings::{self, INDEX, Index, RoundSort, blob},
};
use matchwright_proto::v1::{ExperimentSide, QueueNotice, RecordingSummary};
use matchwright_recording::{ModuleId, Outcome, Recording};
use matchwright_server::CancellationToken;
use matchwright_store::{Error, Store};
use parking_lot::Mutex;
use prost::Message;
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use super::error::RoundError;
use crate::{
    blocking::off_thread,
    modules::{Configured, ModuleVersion},
};

/// Each holds its round's tickets in memory. Past this, rounds go unrecorded.
const BACKLOG: usize = 32;

const ERROR_BYTES: usize = 200;

pub(crate) struct Recorder {
    writer: Writer,
    jobs: mpsc::Sender<Job>,
}

#[derive(Clone)]
struct Writer {
    config: RecordingsConfig,
    store: Store,
}

enum Job {
    Record(Box<Played>),
    /// Answered once all before it are done.
    Flush(oneshot::Sender<()>),
}

/// A round that has been run.
#[derive(Clone)]
pub(crate) struct Played {
    pub(crate) input: Arc<Input>,
    pub(crate) round: Arc<host::Round>,
    pub(crate) function: Configured,
    pub(crate) evaluator: Configured,
    /// Whether the function proposed a new backfill, which fails the round.
    pub(super) opens_backfill: bool,
    pub(crate) experiment: Option<ExperimentSide>,
}

/// When a queue's rounds of each sort were last recorded.
#[derive(Default)]
pub(crate) struct LastSamples(Mutex<BTreeMap<RoundSort, Instant>>);

impl Recorder {
    pub(crate) fn start(
        config: &RecordingsConfig,
        store: &Store,
        shutdown: &CancellationToken,
    ) -> Self {
        let writer = Writer { config: config.clone(), store: store.clone() };
        let (jobs, inbox) = mpsc::channel(BACKLOG);
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(writer.clone().run(inbox)));
        Self { writer, jobs }
    }

    /// Queues a round for recording if it failed, or if a sample of its sort is due.
    pub(crate) fn sample(&self, played: &Played, sampled: &LastSamples) {
        let (config, sort) = (&self.writer.config, RoundSort::of(&played.summary()));
        let mut sampled = sampled.0.lock();
        let is_due = |interval| sampled.get(&sort).is_none_or(|last| last.elapsed() >= interval);
        // Samples leave half of the backlog to failures.
        let is_wanted = sort == RoundSort::Failed
            || (config.interval.is_some_and(is_due) && self.jobs.capacity() > BACKLOG / 2);
        if is_wanted
            && config.per_queue > 0
            && self.jobs.try_send(Job::Record(played.clone().into())).is_ok()
        {
            sampled.insert(sort, Instant::now());
        }
    }

    /// Newest first, with every round that this backend has run so far.
    pub(crate) async fn list(&self) -> Result<Vec<RecordingSummary>, Error> {
        let (flushed, done) = oneshot::channel();
        _ = self.jobs.send(Job::Flush(flushed)).await;
        _ = done.await;
        let Writer { config, store } = &self.writer;
        let (stored, now) = (store.shelf().note(INDEX).await?, store.now().await?);
        Ok(Index::read(stored.as_deref(), now, config).recordings.into_iter().rev().collect())
    }

    pub(crate) async fn file(&self, id: &str) -> Result<Option<Bytes>, Error> {
        let could_be_ours = id.len() <= 64 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !could_be_ours {
            return Ok(None);
        }
        self.writer.store.shelf().blob(&blob(id)).await
    }
}

impl Writer {
    async fn run(self, mut inbox: mpsc::Receiver<Job>) {
        let mut last_error = String::new();
        while let Some(job) = inbox.recv().await {
            let played = match job {
                Job::Record(played) => played,
                Job::Flush(flushed) => {
                    _ = flushed.send(());
                    continue;
                }
            };
            let queue = played.input.name.clone();
            if let Err(error) = self.write(*played).await.map_err(|error| error.to_string())
                && error != last_error
            {
                tracing::warn!(queue, error, "a round could not be recorded");
                last_error = error;
            }
        }
    }

    async fn write(&self, played: Played) -> anyhow::Result<()> {
        let (shelf, config) = (self.store.shelf(), &self.config);
        let (summary, now, input) = (played.summary(), played.input.now, played.input.clone());
        if self.names_the_erased(&input).await? {
            return Ok(());
        }
        let file = off_thread(move || played.into_recording().encode()).await?;
        anyhow::ensure!(
            file.len() <= config.max_bytes / 4,
            "its file is over a quarter of recordings.max_bytes; raise that"
        );
        let (id, size_bytes) = (Id::random().to_string(), file.len() as u32);
        shelf.put_blob(&blob(&id), file.into(), Some(config.max_age)).await?;

        let (summary, mut dropped) = (RecordingSummary { id, size_bytes, ..summary }, Vec::new());
        let add = |stored: Option<&[u8]>| {
            let mut index = Index::read(stored, now, config);
            dropped = index.add(summary.clone(), config);
            Some(index.encode_to_vec())
        };
        let listed = shelf.edit_note(INDEX, config.max_age, add).await;
        // A file that is not listed would count against no limit.
        for id in if listed.is_ok() { dropped } else { vec![summary.id.clone()] } {
            shelf.remove_blob(&blob(&id)).await?;
        }
        listed?;
        // An erasure since the first look may have read the list before this was on it.
        if self.names_the_erased(&input).await? {
            recordings::remove(shelf, config, &summary.id).await?;
        }
        Ok(())
    }

    async fn names_the_erased(&self, input: &Arc<Input>) -> Result<bool, Error> {
        let (erased, input) = (Erased::read(self.store.shelf()).await?, input.clone());
        Ok(off_thread(move || names_any(&input, &erased)).await)
    }
}

impl Played {
    pub(crate) fn decision(&self) -> Result<&Decision, RoundError> {
        let (function, evaluator) = (&self.function.module, &self.evaluator.module);
        match &self.round.outcome {
            Ok(_) if self.opens_backfill => {
                Err(RoundError::OpenedBackfill { label: function.label.clone() })
            }
            Ok(decision) => Ok(decision),
            Err(host::RoundError::Function(error)) => {
                Err(RoundError::function(function, error.clone().into()))
            }
            Err(host::RoundError::Evaluator(error)) => {
                Err(RoundError::evaluator(evaluator, error.clone().into()))
            }
        }
    }

    /// The text of its failure.
    pub(crate) fn error(&self) -> Option<String> {
        self.decision().err().map(|error| error.to_string())
    }

    /// What the function said about the queue, if the round ended well.
    pub(crate) fn notices(&self) -> Vec<QueueNotice> {
        let notices = self.decision().into_iter().flat_map(|decision| &decision.output.notices);
        let notices = notices.cloned();
        notices
            .map(|it| QueueNotice { code: it.code, text: it.text, numbers: it.numbers })
            .collect()
    }

    /// All but the id and the size.
    fn summary(&self) -> RecordingSummary {
        RecordingSummary {
            queue: self.input.name.clone(),
            time: Some(self.input.now.into()),
            function: self.function.module.label.clone(),
            experiment: self.experiment.clone(),
            tickets: self.input.tickets.len() as u32,
            matches: self.decision().map_or(0, |decision| decision.matches.len() as u32),
            error: cut(&self.error().unwrap_or_default(), ERROR_BYTES).into(),
            ..Default::default()
        }
    }

    fn into_recording(self) -> Recording {
        let id = |module: &ModuleVersion| ModuleId {
            label: module.label.clone(),
            sha256: module.code.sha256().into(),
        };
        Recording {
            outcome: Outcome::of(&self.input, &self.round),
            input: Input::clone(&self.input),
            function: id(&self.function.module),
            evaluator: id(&self.evaluator.module),
            evaluator_parameters: self.evaluator.parameters,
            experiment: self.experiment,
            limits: self.function.module.code.limits().clone(),
        }
    }
}

/// A player who has come back is recorded again.
fn names_any(input: &Input, erased: &Erased) -> bool {
    let seated = input.backfills.iter().flat_map(|it| &it.seated).map(|player| &player.id);
    let mut others = input.recent_opponents.values().flatten().chain(seated);
    let backfills = input.backfills.iter().filter_map(|it| it.open_match().search_fields.as_ref());
    input.tickets.iter().any(|ticket| {
        ticket.players().iter().any(|it| erased.covers(&it.id, ticket.fields.create_time))
    }) || others.any(|id| erased.covers(id, Time::default()))
        || backfills.flat_map(|fields| &fields.tags).any(|tag| erased.are_named_in(tag))
        || (!erased.is_empty() && erased.are_named_in(&String::from_utf8_lossy(&input.memory)))
}
