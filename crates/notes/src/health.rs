//! Whether a queue's players get matches. Statuses, metrics, explanations and players' estimates all
//! take this one judgement, from notes that every server can read.

use std::time::Duration;

use matchwright_config::{DirectorKind, QueueConfig};
use matchwright_model::Time;
use matchwright_proto::v1::{self, queue_status::State};
use matchwright_store::{Error, Shelf};
use prost::Message;

use crate::{
    note::time_of,
    placements::{self, Placements, Trouble},
    rounds::{self, LastRounds},
};

/// How often a round is reported, unless it ends otherwise than the one before.
pub const REPORT_INTERVAL: Duration = Duration::from_secs(4);

/// What has been noted of all of a tenant's queues.
#[derive(Default)]
pub struct Signs {
    rounds: LastRounds,
    placements: Placements,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Running,
    Paused,
    Unpolled,
    Compiling,
    RoundsFail,
    NoServers,
    FewServers,
}

pub struct Health {
    pub condition: Condition,
    /// A clause for staff. It may quote a function or an allocator, so players are not shown it.
    pub cause: String,
    pub since: Option<Time>,
}

impl Condition {
    pub fn state(self) -> State {
        match self {
            Self::Running => State::Running,
            Self::Paused => State::Paused,
            Self::Unpolled => State::Unpolled,
            Self::Compiling => State::Compiling,
            Self::RoundsFail | Self::NoServers => State::Failing,
            Self::FewServers => State::Degraded,
        }
    }
}

impl Signs {
    /// A note that cannot be read says nothing.
    pub async fn read(shelf: &Shelf) -> Result<Self, Error> {
        let (rounds, placements) =
            tokio::try_join!(shelf.note(rounds::NOTE), shelf.note(placements::NOTE))?;
        Ok(Self {
            rounds: LastRounds::decode(rounds.unwrap_or_default()).unwrap_or_default(),
            placements: Placements::decode(placements.unwrap_or_default()).unwrap_or_default(),
        })
    }

    pub fn last_round(&self, queue: &str, tick: Duration, now: Time) -> Option<v1::LastRound> {
        let round = self.rounds.by_queue.get(queue)?;
        let overdue = now.since(time_of(round.time)) > 2 * tick + 3 * REPORT_INTERVAL;
        Some(v1::LastRound { overdue, ..round.clone() })
    }

    pub fn health(&self, name: &str, queue: &QueueConfig, is_paused: bool, now: Time) -> Health {
        let health = |condition, cause, since| Health { condition, cause, since };
        let round = self.last_round(name, queue.tick, now);
        let last_time = round.as_ref().map(|round| time_of(round.time));
        if is_paused {
            let cause = format!(
                "it takes tickets and makes no matches until `matchwright queue resume {name}`"
            );
            return health(Condition::Paused, cause, last_time);
        }
        let Some(round) = round.filter(|round| !round.overdue) else {
            let advice = match queue.director {
                DirectorKind::Stock => "check that matchwright-director runs and reaches a backend",
                DirectorKind::Custom => "its director is \"custom\", so your own must call Poll",
            };
            let cause = format!("no director is polling it; {advice}");
            return health(Condition::Unpolled, cause, last_time);
        };
        if !round.compiling.is_empty() {
            let cause = format!("its round waits while {} is compiled", round.compiling);
            return health(Condition::Compiling, cause, None);
        }
        if !round.error.is_empty() {
            let cause = format!("its last round failed: {}", round.error);
            return health(Condition::RoundsFail, cause, None);
        }
        let placing = self.placements.by_queue.get(name);
        match placing.and_then(|it| Some((it.trouble(queue.tick, now)?, &it.cause))) {
            Some((Trouble::Total { since }, cause)) => {
                let cause = format!("its matches get no game server: {cause}");
                health(Condition::NoServers, cause, Some(since))
            }
            Some((Trouble::Partial, cause)) => {
                health(Condition::FewServers, format!("game servers are short: {cause}"), None)
            }
            None => health(Condition::Running, String::new(), None),
        }
    }
}
