//! All that the clients and the game servers were told, as plain data.

use std::{collections::BTreeMap, time::Duration};

pub(crate) use matchwright_proto::v1::ticket::State;

/// Time since the act began.
pub(crate) type Moment = Duration;

/// The time within which something happened: from a call's first attempt to its answer, say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) from: Moment,
    pub(crate) until: Moment,
}

impl Span {
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.from <= other.until && other.from <= self.until
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.from <= other.from && other.until <= self.until
    }
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Every ticket whose creation was acknowledged, by id.
    pub(crate) tickets: BTreeMap<String, Ticket>,
    /// Every match for which a game server was asked, by id.
    pub(crate) matches: BTreeMap<String, Match>,
    /// What the query services listed of the parked tickets.
    pub(crate) listings: Vec<Listing>,
    /// How many games each player's rating counts at the end.
    pub(crate) games: BTreeMap<String, u32>,
    /// Each pair of tickets that went through Open Match's calls, with any promise that it saw broken.
    pub(crate) open_match: Vec<(Span, Result<(), String>)>,
    pub(crate) losses: Vec<Loss>,
    /// Calls that got no answer, or UNAVAILABLE, and were repeated.
    pub(crate) failures: Vec<(Span, String)>,
    pub(crate) rolling_restarts: Vec<Span>,
    /// Crashes, and answers that no fault explains.
    pub(crate) mishaps: Vec<String>,
    /// Tickets acknowledged before this were given up on, if they had not finished.
    pub(crate) overdue_before: Moment,
    /// The entries in each Redis key before the first ticket, and after all had aged out.
    pub(crate) sizes: Option<(Sizes, Sizes)>,
}

pub(crate) type Sizes = BTreeMap<String, u64>;

/// What a ticket's player does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Habit {
    /// Waits for a match in a queue with no ready check.
    Plays,
    /// Joins that queue, and cancels at about the time of being matched.
    Quits,
    Accepts,
    Declines,
    /// Waits in a queue that nobody runs, and cancels later.
    Parks,
    /// Sends none of the heartbeats that their queue requires.
    FallsSilent,
}

#[derive(Debug, Clone)]
pub(crate) struct Ticket {
    /// Also its idempotency key. Each player queues once.
    pub(crate) player: String,
    pub(crate) habit: Habit,
    pub(crate) created: Span,
    /// When its player first tried to cancel or decline.
    pub(crate) left: Option<Moment>,
    /// Each time that it looked different.
    pub(crate) sightings: Vec<Sighting>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Sighting {
    pub(crate) at: Moment,
    /// `None` for NOT_FOUND.
    pub(crate) shown: Option<Shown>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Shown {
    pub(crate) state: State,
    pub(crate) create_time: Moment,
    pub(crate) waited: Duration,
    pub(crate) match_id: Option<String>,
}

impl Sighting {
    pub(crate) fn state(&self) -> Option<State> {
        self.shown.as_ref().map(|shown| shown.state)
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.state().is_some_and(|state| state >= State::Assigned)
    }

    /// What must never change once a ticket is finished.
    pub(crate) fn standing(&self) -> Option<(State, Option<&str>)> {
        self.shown.as_ref().map(|shown| (shown.state, shown.match_id.as_deref()))
    }
}

impl Ticket {
    /// As last seen. `None` if it has vanished.
    pub(crate) fn state(&self) -> Option<State> {
        self.sightings.last()?.state()
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.state().is_some_and(|state| state < State::Assigned)
    }

    /// Whether it was seen to finish, and later to stand otherwise.
    pub(crate) fn was_undone(&self) -> bool {
        self.reversals().next().is_some()
    }

    /// Each finished sighting that the next one contradicts, other than by NOT_FOUND.
    pub(crate) fn reversals(&self) -> impl Iterator<Item = (&Sighting, &Sighting)> {
        self.sightings.iter().zip(self.sightings.iter().skip(1)).filter(|(before, after)| {
            before.is_finished() && after.shown.is_some() && before.standing() != after.standing()
        })
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Match {
    /// The id of each ticket, with its player's.
    pub(crate) seats: Vec<(String, String)>,
    /// When a game server was first asked for. Its assignment comes later.
    pub(crate) allocated: Moment,
    /// When anyone first saw it assigned.
    pub(crate) assigned: Option<Moment>,
    /// When the store turned out to have it no more.
    pub(crate) missed: Option<Moment>,
    /// A director told the fleet that it will not be played.
    pub(crate) freed: bool,
    /// Its result was acknowledged.
    pub(crate) reported: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Listing {
    pub(crate) asked: Span,
    pub(crate) tickets: Vec<String>,
}

/// A time at which Redis itself may have forgotten writes. Nothing else excuses a broken promise.
#[derive(Debug, Clone)]
pub(crate) struct Loss {
    pub(crate) span: Span,
    pub(crate) reach: Reach,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Everything written until the span's end: a flush.
    Everything,
    /// What was written during the span.
    Recent,
    /// Of that, only what no caller was told of, as waiting for replicas ensures.
    Untold,
}

impl Loss {
    /// Whether it can have taken a write that was made in `written`, seen, and missed at `noticed`.
    pub(crate) fn covers(&self, written: Span, noticed: Moment) -> bool {
        let reached = match self.reach {
            Reach::Everything => written.from <= self.span.until,
            Reach::Recent => written.overlaps(self.span),
            Reach::Untold => false,
        };
        reached && noticed >= self.span.from
    }

    /// A flush can only remove. Any other loss can also bring back an earlier state.
    pub(crate) fn rolls_back(&self) -> bool {
        self.reach != Reach::Everything
    }
}
