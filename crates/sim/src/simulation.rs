//! A scenario with its modules, checked and ready to run under any seed.

use std::{sync::Arc, time::Duration};

use matchwright_files::TicketFile;
use matchwright_host::Proposal;
use matchwright_model::{FILE_END_ARGUMENT, Invalid, Time};

use crate::{
    round::Trial,
    scenario::{Scenario, ScenarioError},
};

/// How long a run goes on after measuring ends, for the tickets that still wait.
pub(crate) const FOLLOW_UP: Duration = Duration::from_secs(600);

/// A month of one-second ticks, with room to spare.
const MAX_ROUNDS: f64 = 5e6;

/// Each is measured and reported by itself.
const MAX_PERIODS: f64 = 1e4;

/// Players who queue in one run. Their rows take about 2 GiB.
const MAX_PLAYERS: f64 = 1e7;

#[derive(Debug, Clone)]
pub struct Simulation {
    pub scenario: Scenario,
    pub trial: Trial,
    /// Its tickets arrive in place of the scenario's players.
    pub file: Option<Arc<TicketFile>>,
}

/// Is told of a run's progress and matches as they happen.
pub(crate) trait Observer {
    /// From 0 to 1.
    fn progress(&mut self, share: f64);

    /// A match that is measured, in the order of [`crate::Run::matches`].
    fn matched(&mut self, at: f64, proposal: &Proposal);
}

/// Why a run has no result at all. A failing function is not among these: see [`crate::Run::failure`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the scenario's players make a ticket that a server would refuse: {0}")]
    Ticket(#[from] Invalid),
    #[error("cannot start the simulation: {0}")]
    Start(#[from] std::io::Error),
}

/// A run's clock, which reads zero when it starts.
pub(crate) struct Timing {
    /// When the run starts, on the ticket file's clock.
    pub(crate) start: Time,
    /// When the run starts, in the seconds that reports show: below 0 if there is a warm-up.
    pub(crate) shown_start: f64,
    pub(crate) measures_from: Duration,
    pub(crate) measures_until: Duration,
}

impl Simulation {
    /// Refuses a run that would be too long or too large.
    pub fn new(
        scenario: Scenario,
        trial: Trial,
        file: Option<Arc<TicketFile>>,
    ) -> Result<Self, ScenarioError> {
        let simulation = Self { scenario, trial, file };
        let (Scenario { world, queue, .. }, timing) = (&simulation.scenario, simulation.timing());
        let (span, remedy) = match simulation.file {
            Some(_) => (timing.measured(), "split the file"),
            None => (timing.measures_until, "shorten duration"),
        };
        let rounds = (span + FOLLOW_UP).div_duration_f64(queue.tick);
        if rounds > MAX_ROUNDS {
            return Err(ScenarioError::new(format!(
                "the run could take {rounds:.0} rounds, over the limit of {MAX_ROUNDS}; \
                 lengthen the tick or {remedy}"
            )));
        }
        if timing.measured().as_secs_f64() / simulation.period() > MAX_PERIODS {
            return Err(ScenarioError::new(format!(
                "period: the run would have over {MAX_PERIODS} of them; lengthen it"
            )));
        }
        let per_second = world.rate * world.peak() * world.games.per_session;
        let players = per_second * span.max(FOLLOW_UP).as_secs_f64();
        if simulation.file.is_none() && players > MAX_PLAYERS {
            return Err(ScenarioError::new(format!(
                "up to {players:.0} players would queue, over the limit of {MAX_PLAYERS}; \
                 lower arrivals or shorten duration"
            )));
        }
        Ok(simulation)
    }

    /// What reading the ticket file skipped or assumed.
    pub(crate) fn file_notes(&self) -> &[String] {
        self.file.as_ref().map_or(&[], |file| &file.notes)
    }

    /// In whole seconds. Unless the scenario says, the shortest round length that gives at most 24.
    pub(crate) fn period(&self) -> f64 {
        let least = (self.timing().measured().as_secs_f64() / 24.0).ceil();
        let mut lengths =
            [5.0, 15.0, 60.0, 360.0, 1440.0].into_iter().map(|minutes| minutes * 60.0);
        let given = self.scenario.world.period.map(|period| period.as_secs_f64().ceil());
        given.or_else(|| lengths.find(|&length| length >= least)).unwrap_or(least)
    }

    /// Past the end of real traffic, those who wait would lack the players who came next.
    pub(crate) fn follow_up(&self) -> Duration {
        let last = self.file.as_ref().and_then(|file| file.tickets.last());
        let rest = last.and_then(|ticket| ticket.attribute(|all| all.number(FILE_END_ARGUMENT)));
        let rest = rest.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        rest.map_or(FOLLOW_UP, |rest| rest.min(FOLLOW_UP))
    }

    pub(crate) fn timing(&self) -> Timing {
        let Some(file) = &self.file else {
            let world = &self.scenario.world;
            return Timing {
                start: Time::default(),
                shown_start: -world.warm_up.as_secs_f64(),
                measures_from: world.warm_up,
                measures_until: world.warm_up + world.duration,
            };
        };
        let first = file.tickets.first().map(|one| one.fields.create_time).unwrap_or_default();
        let start = file.time_at(Duration::ZERO).min(first);
        Timing {
            start,
            shown_start: file.seconds_at(start),
            measures_from: first.since(start),
            measures_until: file.last_joined().since(start),
        }
    }
}

impl Timing {
    fn measured(&self) -> Duration {
        self.measures_until - self.measures_from
    }

    pub(crate) fn shown(&self, moment: Duration) -> f64 {
        ((self.shown_start + moment.as_secs_f64()) * 1e6).round() / 1e6
    }
}
