//! Faults of Matchwright's own processes.

use std::time::Duration;

use rustix::process::Signal;
use tokio::{sync::broadcast::error::RecvError, task::JoinSet, time::sleep_until};

use super::Injector;
use crate::{
    ledger::{Habit, Moment, State},
    plan::Role,
    rig::{COPIES, Held, PATIENCE, patiently, within},
};

/// A held match whose players have not seen its state by then has probably lapsed.
const AIMING: Duration = Duration::from_secs(2);

/// Stalls that recur make a director take longer leases, for up to this long after the last.
const STALLS_FORGOTTEN: Duration = Duration::from_secs(10);

/// How long no call must have failed before a rolling restart, so that any failure is its own.
const CALM: Duration = Duration::from_secs(1);

impl Injector<'_> {
    /// Kills the process that is closest to a ticket in that state.
    pub(super) async fn kill(&mut self, role: Role, state: State) -> anyhow::Result<()> {
        let directs = matches!(role, Role::Backend | Role::Director);
        let (copy, held) = if directs && matches!(state, State::Proposed | State::Confirming) {
            if let Some(repaired) = self.redis_repaired {
                sleep_until(repaired + STALLS_FORGOTTEN).await;
            }
            let held = self.hold(state).await?;
            (held.director, Some(held))
        } else {
            let frontend = self.await_change(state).await?;
            (if role == Role::Frontend { frontend } else { self.any_copy() }, None)
        };
        let killed = self.journal.now();
        self.rig.remove((role, copy))?.end(Signal::KILL).await?;
        *self.report.kills.entry((role, state)).or_default() += 1;

        // With no restart meanwhile, because a backend that is soon back would save the match.
        if let Some(held) = held.filter(|_| self.rig.redis.is_some())
            && let Some(freed) = self.await_freedom(&held.tickets, state, killed).await
        {
            self.report.recoveries.entry(role).or_default().push(freed - killed);
        }
        self.rig.start((role, copy), 0).await.map(drop)
    }

    /// The director wakes with a server in hand for a match whose players have gone elsewhere.
    pub(super) async fn freeze_director(&mut self, state: State) -> anyhow::Result<()> {
        let held = self.hold(state).await?;
        let (director, tickets) =
            (self.rig.process((Role::Director, held.director)), held.tickets.clone());
        director.signal(Signal::STOP)?;
        drop(held);
        // If they never finish, the wait that follows every fault reports it.
        within(PATIENCE, || {
            tickets.iter().all(|id| !self.journal.ledger().tickets[id].is_waiting())
        })
        .await;
        director.signal(Signal::CONT)
    }

    /// The clock stays wrong until that process is next replaced.
    pub(super) async fn skew_clock(&mut self, role: Role, hours: i32) -> anyhow::Result<()> {
        let place = (role, self.any_copy());
        self.rig.remove(place)?.end(Signal::KILL).await?;
        self.rig.start(place, hours).await.map(drop)
    }

    /// As Kubernetes does it: a new process is ready and gets the new connections before the old
    /// one gets SIGTERM.
    pub(super) async fn restart_all(&mut self) -> anyhow::Result<()> {
        let journal = self.journal.clone();
        within(PATIENCE, || {
            let last_failure = journal.ledger().failures.last().map(|(call, _)| call.until);
            last_failure.is_none_or(|time| time + CALM < journal.now())
        })
        .await;
        let (began, mut stopping) = (journal.now(), JoinSet::new());
        for place in Role::ALL.into_iter().flat_map(|role| (0..COPIES).map(move |it| (role, it))) {
            if let Some(old) = self.rig.start(place, 0).await? {
                stopping.spawn(async move { (place.0.name(), old.end(Signal::TERM).await) });
            }
        }
        // A frontend would give its streams the whole of shutdown_timeout.
        self.deaf_client = None;
        for (role, status) in stopping.join_all().await {
            let status = status?;
            if !status.success() {
                journal.mishap(format!("a {role} ended on SIGTERM with {status}"));
            }
        }
        journal.ledger().rolling_restarts.push(journal.since(began));
        Ok(())
    }

    /// Waits for a ticket to enter a state, and gives the frontend that said so.
    async fn await_change(&self, state: State) -> anyhow::Result<usize> {
        let mut changes = self.journal.changes.subscribe();
        let seen = async {
            loop {
                match changes.recv().await {
                    Ok((entered, frontend)) if entered == state => return Ok(frontend),
                    Ok(_) | Err(RecvError::Lagged(_)) => {}
                    Err(closed) => return Err(closed.into()),
                }
            }
        };
        patiently(&format!("a ticket to be {state:?}"), seen).await?
    }

    /// Has a director wait for a game server, with the match's tickets in that state.
    async fn hold(&self, state: State) -> anyhow::Result<Held> {
        let habit = if state == State::Confirming { Habit::Accepts } else { Habit::Plays };
        let aim = async {
            loop {
                let held = self.rig.fleet.hold(habit).await?;
                let is_there = |id| self.journal.ledger().tickets[id].state() == Some(state);
                if within(AIMING, || held.tickets.iter().all(is_there)).await {
                    return Ok(held);
                }
            }
        };
        patiently(&format!("a match to be {state:?}"), aim).await?
    }

    /// When the last of these players saw their ticket leave a state.
    async fn await_freedom(&self, ids: &[String], state: State, after: Moment) -> Option<Moment> {
        let left = |id: &String| {
            let ledger = self.journal.ledger();
            let mut sightings = ledger.tickets[id].sightings.iter();
            sightings.find(|it| it.at > after && it.state() != Some(state)).map(|it| it.at)
        };
        within(PATIENCE, || ids.iter().all(|id| left(id).is_some())).await;
        ids.iter().map(left).collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}
