//! Whether a queue's players get matches: what its rounds report, and what all backends make of it.

use std::convert::Infallible;

use matchwright_model::{Text, Time};
use matchwright_notes::{
    cut,
    health::{Condition, Health, REPORT_INTERVAL, Signs},
    time_of,
};
use matchwright_proto::v1;
use matchwright_server::telemetry::metrics;
use matchwright_store::Error;
use tokio::time::{Duration, Instant, sleep};

use super::queue::Queue;
use crate::round::Matchmaker;

const ERROR_BYTES: usize = 1 << 10;

/// Most rounds are over by then, and so is loading a module that was compiled before.
const PROMPT: Duration = Duration::from_millis(250);

/// What is known at one moment of all of a tenant's queues.
pub(crate) struct Checkup {
    signs: Signs,
    now: Time,
}

impl Checkup {
    pub(crate) async fn of(matchmaker: &Matchmaker) -> Result<Self, Error> {
        // A full Redis takes no notes, and can still be read.
        _ = matchmaker.journal.flush().await;
        let store = &matchmaker.store;
        let (signs, now) = tokio::try_join!(Signs::read(store.shelf()), store.now())?;
        Ok(Self { signs, now })
    }
}

impl Queue {
    /// Also gives the regions that are out.
    pub(super) async fn health(&self, checkup: &Checkup) -> Result<(Health, Vec<Text>), Error> {
        let out = self.matchmaker.store.unavailable_regions(self.name.as_str().into()).await?;
        let mut health =
            checkup.signs.health(&self.name, &self.config, self.is_paused(), checkup.now);
        if health.condition == Condition::Running && !out.is_empty() {
            let cause = format!("a director has taken out {}", out.join(", "));
            health.condition = Condition::FewServers;
            health.cause = cut(&cause, ERROR_BYTES).into();
        }
        Ok((health, out))
    }

    pub(crate) async fn add_health(
        &self,
        status: &mut v1::QueueStatus,
        checkup: &Checkup,
    ) -> Result<(), Error> {
        let (Health { condition, cause, since }, out) = self.health(checkup).await?;
        status.set_state(condition.state());
        (status.cause, status.since) = (cause, since.map(Into::into));
        status.last_round = checkup.signs.last_round(&self.name, self.config.tick, checkup.now);
        status.queue.get_or_insert_default().unavailable_regions =
            out.into_iter().map(Into::into).collect();
        Ok(())
    }

    pub(super) async fn sample_state(&self, checkup: &Checkup) {
        let Ok((health, _)) = self.health(checkup).await else { return };
        let state = health.condition.state().as_str_name().to_lowercase();
        metrics::QUEUE_STATE.raise_to([self.matchmaker.tenant.name(), &self.name, &state], 1.0);
    }

    /// Tells the journal that the queue is being polled, and how its round ended.
    pub(super) fn report(
        &self,
        now: Time,
        tickets: usize,
        error: &str,
        notices: Vec<v1::QueueNotice>,
    ) {
        let (tickets, error) = (tickets as u32, cut(error, ERROR_BYTES).into());
        self.publish(now, v1::LastRound { tickets, error, notices, ..Default::default() });
    }

    /// Keeps a long round from looking like a director that has gone.
    pub(super) async fn reporting_during<T>(&self, round: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            outcome = round => outcome,
            never = self.keep_reporting() => match never {},
        }
    }

    async fn keep_reporting(&self) -> Infallible {
        sleep(PROMPT).await;
        if self.plan.uncompiled().is_none() {
            sleep(REPORT_INTERVAL).await;
        }
        loop {
            if let Ok(now) = self.matchmaker.store.now().await {
                let last = self.reported.lock().clone().map(|(_, last)| last).unwrap_or_default();
                let compiling = self.plan.uncompiled().unwrap_or_default().into();
                self.publish(now, v1::LastRound { compiling, ..last });
            }
            sleep(REPORT_INTERVAL).await;
        }
    }

    fn publish(&self, now: Time, round: v1::LastRound) {
        let mut reported = self.reported.lock();
        let is_known = |(at, last): &(Instant, v1::LastRound)| {
            at.elapsed() < REPORT_INTERVAL
                && (&last.error, &last.compiling) == (&round.error, &round.compiling)
                && last
                    .notices
                    .iter()
                    .map(|it| &it.code)
                    .eq(round.notices.iter().map(|it| &it.code))
        };
        if !reported.as_ref().is_some_and(is_known) {
            // A round's time is that of its start, which is before what was reported during it.
            let time = reported.as_ref().map_or(now, |(_, last)| now.max(time_of(last.time)));
            let round = v1::LastRound { time: Some(time.into()), ..round };
            self.matchmaker.journal.round(&self.name, round.clone());
            *reported = Some((Instant::now(), round));
        }
    }
}
