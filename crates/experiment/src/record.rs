//! What the shelf holds of a queue's experiments, as protobuf. Every server reads the same one.

use matchwright_evidence::Expectation;
use matchwright_model::Time;
use matchwright_proto::v1::{self, experiment::State};
use prost::Message;

use crate::schedule::{Schedule, Turn};

/// Only a ticket that has yet to be counted needs a pause, so the oldest can go.
const KEPT_PAUSES: usize = 16;

#[derive(Clone, PartialEq, Message)]
pub struct Record {
    #[prost(message, optional, tag = "1")]
    pub latest: Option<Experiment>,
    #[prost(message, optional, tag = "2")]
    pub previous: Option<Experiment>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Experiment {
    #[prost(string, tag = "1")]
    pub id: String,
    /// A hash of the queue's `experiment.*` keys. Empty once they have left its definition.
    #[prost(string, tag = "2")]
    pub keys: String,
    /// A hash of those, and of all that the two sides run.
    #[prost(string, tag = "3")]
    pub setup: String,
    #[prost(message, required, tag = "4")]
    pub schedule: Schedule,
    /// As `NAME@VERSION`.
    #[prost(string, tag = "5")]
    pub function_a: String,
    #[prost(string, tag = "6")]
    pub function_b: String,
    #[prost(string, repeated, tag = "7")]
    pub stop_if: Vec<String>,
    #[prost(enumeration = "State", tag = "8")]
    pub state: i32,
    #[prost(string, tag = "9")]
    pub reason: String,
    #[prost(int64, optional, tag = "10")]
    pub end_micros: Option<i64>,
    /// The latest of its queue's, oldest first.
    #[prost(message, repeated, tag = "11")]
    pub pauses: Vec<Pause>,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Pause {
    #[prost(int64, tag = "1")]
    start_micros: i64,
    #[prost(int64, optional, tag = "2")]
    end_micros: Option<i64>,
}

impl Record {
    /// One that cannot be read is as none, and the next experiment replaces it.
    pub fn read(stored: Option<&[u8]>) -> Self {
        stored.and_then(|bytes| Self::decode(bytes).ok()).unwrap_or_default()
    }

    /// The latest first.
    pub fn experiments(&self) -> impl Iterator<Item = &Experiment> {
        self.latest.iter().chain(&self.previous)
    }

    pub fn running(&self) -> Option<&Experiment> {
        self.latest.as_ref().filter(|latest| latest.state() == State::Running)
    }

    /// Ends the one that is running, if any.
    pub fn end(&mut self, state: State, reason: &str, now: Time) {
        if let Some(running) = self.running_mut() {
            running.set_state(state);
            (running.reason, running.end_micros) = (reason.into(), Some(now.micros()));
        }
    }

    pub fn running_mut(&mut self) -> Option<&mut Experiment> {
        self.latest.as_mut().filter(|latest| latest.state() == State::Running)
    }

    pub fn start(&mut self, experiment: Experiment) {
        self.previous =
            self.latest.replace(Experiment { state: State::Running.into(), ..experiment });
    }
}

impl Experiment {
    pub fn set_paused(&mut self, is_paused: bool, now: Time) {
        let open = self.pauses.last_mut().filter(|last| last.end_micros.is_none());
        match (open, is_paused) {
            (Some(open), false) => open.end_micros = Some(now.micros()),
            (None, true) => {
                self.pauses.push(Pause { start_micros: now.micros(), end_micros: None });
                self.pauses.drain(..self.pauses.len().saturating_sub(KEPT_PAUSES));
            }
            _ => {}
        }
    }

    pub(crate) fn was_paused_between(&self, from: Time, to: Time) -> bool {
        self.pauses.iter().any(|pause| {
            pause.start_micros <= to.micros()
                && pause.end_micros.is_none_or(|end| from.micros() < end)
        })
    }

    pub(crate) fn end(&self) -> Option<Time> {
        self.end_micros.map(Time::from_micros)
    }

    pub(crate) fn limits(&self) -> impl Iterator<Item = Expectation> {
        self.stop_if.iter().filter_map(|limit| limit.parse().ok())
    }

    /// What a round's matches say of it.
    pub fn mark(&self, Turn { side, pair }: Turn) -> v1::ExperimentSide {
        v1::ExperimentSide { id: self.id.clone(), side: side.name().into(), pair }
    }

    pub fn describe(&self, now: Time) -> v1::Experiment {
        let side = self.end().is_none().then(|| self.schedule.of_round(now).side.name());
        v1::Experiment {
            id: self.id.clone(),
            state: self.state,
            reason: self.reason.clone(),
            start_time: Some(self.schedule.start().into()),
            end_time: self.end().map(Into::into),
            function_a: self.function_a.clone(),
            function_b: self.function_b.clone(),
            share: self.schedule.share(),
            period: self.schedule.period().try_into().ok(),
            side: side.unwrap_or_default().into(),
        }
    }
}
