//! Keeps one script in flight. Whatever arrives meanwhile shares the next, so batches grow with
//! the load.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use matchwright_model::Id;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use super::{
    BYTES_PER_REQUEST, STEPS_PER_REQUEST,
    link::{Link, Primary},
    pace::Pace,
    wire::Encode,
};
use crate::{
    Clock, Error, MAX_UNAVAILABLE_REGIONS, Settings,
    settings::{ENDED_AGE, LOG_AGE, LOGGED_ASSIGNMENT_BYTES, MAX_TICKETS_TOLD},
};

static SCRIPT: LazyLock<redis::Script> = LazyLock::new(|| {
    redis::Script::new(concat!(
        include_str!("script/tables.lua"),
        include_str!("script/records.lua"),
        include_str!("script/log.lua"),
        include_str!("script/stages.lua"),
        include_str!("script/players.lua"),
        include_str!("script/tickets.lua"),
        include_str!("script/backfills.lua"),
        include_str!("script/claims.lua"),
        include_str!("script/openings.lua"),
        include_str!("script/matches.lua"),
        include_str!("script/checks.lua"),
        include_str!("script/queues.lua"),
        include_str!("script/main.lua"),
    ))
});

const REPLICA_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct Request {
    pub(super) steps: usize,
    /// The steps, encoded as one list.
    pub(super) list: Vec<u8>,
    pub(super) reply: oneshot::Sender<Result<Vec<u8>, Error>>,
    /// Held here, since a request stays in the queue even if its caller leaves.
    pub(super) _room: OwnedSemaphorePermit,
}

pub(super) struct Batcher {
    link: Link,
    keys: Vec<String>,
    settings: Settings,
    clock: Option<Arc<dyn Clock>>,
    healthy: bool,
}

impl Batcher {
    pub(super) fn new(
        link: Link,
        keys: Vec<String>,
        settings: Settings,
        clock: Option<Arc<dyn Clock>>,
    ) -> Self {
        Self { link, keys, settings, clock, healthy: true }
    }

    pub(super) async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Request>) {
        let mut pace = Pace::default();
        while let Some(first) = inbox.recv().await {
            pace.wait_for_company(|| first.steps + inbox.len()).await;
            let mut batch = gather(first, &mut inbox);
            let outcome = self.execute(&batch).await;
            self.report(outcome.as_ref().err());
            match outcome {
                Ok(answers) => {
                    batch
                        .into_iter()
                        .zip(answers)
                        .for_each(|(request, answer)| _ = request.reply.send(Ok(answer)));
                }
                Err(error) => {
                    if matches!(error, Error::Unavailable(_)) {
                        // Those who queued behind it would otherwise each sit out a timeout too.
                        batch.extend(std::iter::from_fn(|| inbox.try_recv().ok()));
                    }
                    batch
                        .into_iter()
                        .for_each(|request| _ = request.reply.send(Err(error.clone())));
                }
            }
        }
    }

    /// Never repeats a script whose answer was lost, because it may have run.
    async fn execute(&self, batch: &[Request]) -> Result<Vec<Vec<u8>>, Error> {
        if !self.link.is_connected() {
            self.check_eviction().await?;
        }
        loop {
            let mut call = SCRIPT.prepare_invoke();
            call.key(&self.keys).arg(self.header());
            batch.iter().for_each(|request| _ = call.arg(&request.list));
            // No answer means that the script spent its run on deadlines, and took no step.
            if let (Some((wrote, answers)), primary) = self.link.script(&call).await? {
                if wrote && self.settings.wait_replicas > 0 {
                    self.wait_for_replicas(primary).await?;
                }
                return Ok(answers);
            }
        }
    }

    /// `WAIT` covers the writes of its own connection only.
    async fn wait_for_replicas(&self, mut primary: Primary) -> Result<(), Error> {
        let wanted = self.settings.wait_replicas;
        let wait = redis::cmd("WAIT").arg(wanted).arg(REPLICA_TIMEOUT.as_millis() as u64).take();
        match self.link.follow_up::<u32>(&mut primary, &wait, REPLICA_TIMEOUT).await {
            Ok(reached) if reached >= wanted => Ok(()),
            Ok(reached) => Err(Error::Unavailable(format!(
                "a write reached {reached} of the {wanted} replicas in store.wait_replicas"
            ))),
            // As when the primary has just been demoted. The write may stand or not.
            Err(Error::Failed(cause)) => Err(Error::Unavailable(cause)),
            Err(error) => Err(error),
        }
    }

    async fn check_eviction(&self) -> Result<(), Error> {
        // Some hosted Redis servers refuse INFO, which is no reason to stop.
        let info: String =
            match self.link.command(redis::cmd("INFO").arg("memory"), Duration::ZERO).await {
                Err(Error::Failed(_)) => String::new(),
                info => info?,
            };
        if info.contains("maxmemory_policy:allkeys") {
            tracing::warn!(
                "Redis may evict any key, which would lose tickets; set its maxmemory-policy to noeviction"
            );
        }
        Ok(())
    }

    /// What `script/tables.lua` reads from its first argument.
    fn header(&self) -> Vec<u8> {
        let settings = &self.settings;
        let mut header = Vec::with_capacity(160);
        [
            &Id::random() as &dyn Encode,
            &self.clock.as_ref().map(|clock| clock.now()),
            &settings.pending_release_timeout,
            &settings.assigned_delete_timeout,
            &settings.lifetime,
            &settings.backfill_lifetime(),
            &ENDED_AGE,
            &settings.match_retention,
            &LOG_AGE,
            &settings.cooldowns.steps,
            &settings.cooldowns.forget_after,
            &(MAX_TICKETS_TOLD as u64),
            &(MAX_UNAVAILABLE_REGIONS as u64),
            &(LOGGED_ASSIGNMENT_BYTES as u64),
        ]
        .encode(&mut header);
        header
    }

    /// Logs an outage when it starts and when it ends, not once for each call.
    fn report(&mut self, error: Option<&Error>) {
        match (std::mem::replace(&mut self.healthy, error.is_none()), error) {
            (true, Some(error)) => tracing::error!(%error, "calls to Redis are failing"),
            (false, None) => tracing::info!("Redis answers again"),
            _ => {}
        }
    }
}

fn gather(first: Request, inbox: &mut mpsc::UnboundedReceiver<Request>) -> Vec<Request> {
    let (mut steps, mut bytes) = (first.steps, first.list.len());
    let mut batch = vec![first];
    while steps < 2 * STEPS_PER_REQUEST
        && bytes < 4 * BYTES_PER_REQUEST
        && let Ok(next) = inbox.try_recv()
    {
        (steps, bytes) = (steps + next.steps, bytes + next.list.len());
        batch.push(next);
    }
    batch
}
