//! Which faults a run injects, and in what order.

use std::{fmt, time::Duration};

use rand::{SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg64;

use crate::ledger::State;

/// An outage that calls sit out, and one that outlasts the store's timeout and every lease.
const BRIEF: Duration = Duration::from_millis(400);
const LONG: Duration = Duration::from_millis(4_500);

/// The share of a whole run that each kind of Redis gets. A failover takes several seconds.
const SINGLE_SHARE: usize = 18;
const GROUP_SHARE: usize = 1;

pub(crate) const STATES: [State; 6] = [
    State::Searching,
    State::Proposed,
    State::Confirming,
    State::Assigned,
    State::Cancelled,
    State::Expired,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Frontend,
    Query,
    Backend,
    Director,
}

impl Role {
    pub(crate) const ALL: [Self; 4] = [Self::Frontend, Self::Query, Self::Backend, Self::Director];

    pub(crate) const SERVERS: [Self; 3] = [Self::Frontend, Self::Query, Self::Backend];

    pub(crate) fn name(self) -> &'static str {
        ["frontend", "query", "backend", "director"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Topology {
    /// `matchwright serve` on a data folder, with no Redis
    None,
    Single,
    Sentinel,
    Cluster,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Kill(Role, State),
    FreezeDirector(State),
    SkewClock(Role, i32),
    RollingRestart,
    DeafClient,
    StopPostgres,
    Redis(RedisFault),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RedisFault {
    Restart,
    RestartFromSnapshot,
    Flush,
    Pause(Duration),
    Cut(Duration),
    LoseReplies,
    Slow,
    TrimLog,
    FailOver(Failover),
    MoveSlot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failover {
    Killed,
    KilledAhead,
    Frozen,
    Planned,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Kill(role, state) => write!(f, "kill -9 a {} at {state:?}", role.name()),
            Self::FreezeDirector(state) => write!(f, "freeze a director at {state:?}"),
            Self::SkewClock(role, hours) => {
                write!(f, "skew a {}'s clock by {hours:+} h", role.name())
            }
            Self::RollingRestart => f.write_str("rolling restart"),
            Self::DeafClient => f.write_str("a client that never reads"),
            Self::StopPostgres => f.write_str("PostgreSQL down"),
            Self::Redis(fault) => fault.fmt(f),
        }
    }
}

impl fmt::Display for RedisFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pause(time) => return write!(f, "pause Redis for {time:?}"),
            Self::Cut(time) => return write!(f, "cut off Redis for {time:?}"),
            Self::Restart => "restart Redis",
            Self::RestartFromSnapshot => "restart Redis from an old snapshot",
            Self::Flush => "flush Redis",
            Self::LoseReplies => "lose Redis's replies",
            Self::Slow => "slow Redis down",
            Self::TrimLog => "trim the log",
            Self::FailOver(Failover::Killed) => "failover: primary killed",
            Self::FailOver(Failover::KilledAhead) => "failover: primary killed, replicas behind",
            Self::FailOver(Failover::Frozen) => "failover: primary frozen, then resumed",
            Self::FailOver(Failover::Planned) => "failover: planned",
            Self::MoveSlot => "move the tenant's slot",
        })
    }
}

/// One deployment, from its start to its audit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Act {
    pub(crate) seed: u64,
    pub(crate) topology: Topology,
    /// As by default. Otherwise `store.wait_replicas` is 0.
    pub(crate) waits_for_replicas: bool,
    pub(crate) breaks_claim: bool,
    pub(crate) faults: Vec<Fault>,
}

impl Act {
    pub(crate) fn new(seed: u64, topology: Topology, faults: Vec<Fault>) -> Self {
        Self { seed, topology, waits_for_replicas: true, breaks_claim: false, faults }
    }

    /// A slow Redis widens the gap between a round's reading and its claim.
    pub(crate) fn with_broken_claim(seed: u64, faults: usize) -> Self {
        let faults = vec![Fault::Redis(RedisFault::Slow); faults];
        Self { breaks_claim: true, ..Self::new(seed, Topology::Single, faults) }
    }
}

impl fmt::Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.topology {
            Topology::Single => f.write_str("one Redis"),
            Topology::None => f.write_str("serve"),
            group if self.waits_for_replicas => write!(f, "{group:?}"),
            group => write!(f, "{group:?}, wait_replicas 0"),
        }
    }
}

/// Deals from shuffled decks, so that every fault comes once before any comes twice.
pub(crate) fn draw(seed: u64, count: usize, topologies: &[Topology], only: &str) -> Vec<Act> {
    let mut decks = Vec::new();
    for &topology in topologies {
        let mut deck = deck(topology);
        deck.retain(|fault| fault.to_string().contains(only));
        match topology {
            _ if deck.is_empty() => {}
            Topology::Single => decks.push((topology, true, SINGLE_SHARE, deck)),
            Topology::None => decks.push((topology, true, 2 * GROUP_SHARE, deck)),
            _ => {
                decks.extend([false, true].map(|wait| (topology, wait, GROUP_SHARE, deck.clone())))
            }
        }
    }
    let mut random = Pcg64::seed_from_u64(seed);
    let (mut left, mut shares) = (count, decks.iter().map(|deck| deck.2).sum::<usize>());
    let mut acts = Vec::new();
    for (topology, waits_for_replicas, share, mut deck) in decks {
        let wanted = left * share / shares;
        (left, shares) = (left - wanted, shares - share);
        let mut faults = Vec::new();
        while faults.len() < wanted {
            deck.shuffle(&mut random);
            faults.extend(deck.iter().take(wanted - faults.len()));
        }
        acts.push(Act { waits_for_replicas, ..Act::new(seed, topology, faults) });
    }
    acts.retain(|act| !act.faults.is_empty());
    acts
}

fn deck(topology: Topology) -> Vec<Fault> {
    use RedisFault::*;

    if topology == Topology::None {
        // Any role is the one process. A director's kill waits for a match to be held.
        let kills = STATES.map(|at| Fault::Kill(Role::Director, at));
        return kills.into_iter().chain([Fault::DeafClient, Fault::StopPostgres]).collect();
    }
    if topology != Topology::Single {
        let ways = [Failover::Killed, Failover::KilledAhead, Failover::Frozen, Failover::Planned];
        let last = if topology == Topology::Cluster { MoveSlot } else { Pause(BRIEF) };
        let of_redis = ways.map(FailOver).into_iter().chain([Flush, TrimLog, last]);
        let kill = Fault::Kill(Role::Backend, State::Proposed);
        return of_redis.map(Fault::Redis).chain([kill]).collect();
    }
    let kills = Role::ALL.into_iter().flat_map(|role| STATES.map(|at| Fault::Kill(role, at)));
    let skews = Role::ALL.into_iter().zip([-49, 3, 49, -3]);
    let outages = [Pause(BRIEF), Pause(LONG), Cut(BRIEF), Cut(LONG), LoseReplies, Slow];
    kills
        .chain([State::Proposed, State::Confirming].map(Fault::FreezeDirector))
        .chain(skews.map(|(role, hours)| Fault::SkewClock(role, hours)))
        .chain([Restart, RestartFromSnapshot, Flush, TrimLog].map(Fault::Redis))
        .chain(outages.map(Fault::Redis))
        .chain([Fault::RollingRestart, Fault::DeafClient, Fault::StopPostgres])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: [Topology; 4] =
        [Topology::None, Topology::Single, Topology::Sentinel, Topology::Cluster];

    #[test]
    fn a_seed_decides_the_plan() {
        assert_eq!(draw(1, 200, &ALL, ""), draw(1, 200, &ALL, ""));
        assert_ne!(draw(1, 200, &ALL, "")[0].faults, draw(2, 200, &ALL, "")[0].faults);
    }

    #[test]
    fn two_hundred_faults_have_every_kind_on_every_redis() {
        let acts = draw(7, 200, &ALL, "");
        assert_eq!(acts.len(), 6);
        for act in acts {
            assert!(deck(act.topology).iter().all(|fault| act.faults.contains(fault)), "{act}");
        }
    }

    #[test]
    fn a_plan_has_as_many_faults_as_were_asked_for() {
        for (count, only) in [(1, ""), (7, "failover"), (200, ""), (33, "kill -9")] {
            let faults = draw(3, count, &ALL, only).into_iter().flat_map(|act| act.faults);
            assert_eq!(faults.filter(|fault| fault.to_string().contains(only)).count(), count);
        }
        assert_eq!(draw(3, 10, &ALL, "earthquake"), []);
    }
}
