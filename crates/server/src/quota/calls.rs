//! Which calls are let in.

use std::time::Duration;

use matchwright_config::Quotas;
use tokio::time::Instant;

use super::{
    Exceeded, Quota, Refusal,
    bucket::{Allowance, Bucket},
    holders::{Holder, Holders},
};
use crate::auth::Rule;

/// Past this many unanswered calls of one class, the server is not keeping up with the tenant.
pub(super) const CALLS_AT_ONCE: u64 = 4_096;

/// The least rate of a reserved class, which is enough for a director under any quota.
pub(super) const LEAST_RESERVE: u64 = 200;

/// Refusing takes time too. Past this many the refusals come late, which slows a caller who
/// answers each with another call.
pub(super) const PROMPT_REFUSALS: Allowance =
    Allowance { amount: 1_000.0, period: Duration::from_secs(1) };
pub(super) const REFUSAL_DELAY: Duration = Duration::from_millis(100);

/// Each has an allowance of its own, so that a flood of one kind starves no other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Gets the quota itself. The others are reserves beside it.
    Ordinary,
    Finishing,
    Matching,
    Directing,
}

impl Class {
    pub(super) fn of(path: &str) -> Self {
        let Some((service, method)) = path.rsplit_once('/') else { return Self::Ordinary };
        match (service, method) {
            ("/matchwright.v1.Backend", "Poll" | "ListQueues")
            | ("/openmatch.BackendService", "FetchMatches" | "ReleaseAllTickets")
            | ("/openmatch.QueryService", _) => Self::Matching,
            ("/matchwright.v1.Backend" | "/openmatch.BackendService", _) => Self::Directing,
            (
                "/matchwright.v1.Frontend",
                "AcceptMatch" | "DeclineMatch" | "Heartbeat" | "CancelTicket",
            )
            | ("/matchwright.v1.Bulk", "CancelTickets")
            | ("/matchwright.v1.Backfills", "CloseBackfill")
            | ("/matchwright.v1.History", "ReportResult" | "VoidMatch")
            | (
                "/openmatch.FrontendService",
                "DeleteTicket" | "AcknowledgeBackfill" | "DeleteBackfill",
            ) => Self::Finishing,
            _ => Self::Ordinary,
        }
    }

    pub(super) fn allowance(self, quotas: &Quotas) -> Allowance {
        let rate = match self {
            Self::Ordinary => quotas.requests_per_second,
            _ => quotas.requests_per_second.saturating_mul(2).max(LEAST_RESERVE),
        };
        Allowance { amount: rate as f64, period: Duration::from_secs(1) }
    }
}

/// What a call occupies until its reply has ended.
#[derive(Debug, Clone, Copy)]
pub(super) enum Place {
    Stream,
    /// A call that may ask to be held until there is news, which only its message tells.
    MayWait,
    Call(Class),
}

impl Place {
    pub(super) fn of(path: &str) -> Self {
        match (Class::of(path), path.strip_prefix("/matchwright.v1.Frontend/")) {
            (_, Some("CreateTicket" | "GetTicket")) => Self::MayWait,
            (Class::Ordinary, _) if Rule::of(path).is_some_and(|it| it.is_stream) => Self::Stream,
            // A director's streams too: they are short, and its players' must not shut them out.
            (class, _) => Self::Call(class),
        }
    }

    fn class(self) -> Class {
        match self {
            Self::Stream | Self::MayWait => Class::Ordinary,
            Self::Call(class) => class,
        }
    }
}

#[derive(Default)]
pub(super) struct Calls {
    /// By class.
    buckets: [Bucket; 4],
    unanswered: [u64; 4],
    may_wait: u64,
    holders: Holders,
    refusals: Bucket,
    pub(super) streams: u64,
    pub(super) admitted: u64,
    /// Of ordinary calls.
    pub(super) recent: PerSecond,
}

impl Calls {
    /// A holder's own limits come first, so that what they refuse costs the tenant nothing.
    pub(super) fn enter(
        &mut self,
        place: Place,
        holder: Option<&Holder>,
        quotas: &Quotas,
    ) -> Result<(), Refusal> {
        let Some(holder) = holder else { return self.take(place, quotas) };
        self.holders.enter(holder)?;
        self.take(place, quotas).inspect_err(|_| self.holders.leave(holder))
    }

    fn take(&mut self, place: Place, quotas: &Quotas) -> Result<(), Refusal> {
        let class = place.class();
        match place {
            Place::Stream if self.streams >= quotas.open_streams => {
                return Err(Exceeded::new(Quota::OpenStreams, quotas.open_streams).into());
            }
            Place::MayWait if self.may_wait >= quotas.open_streams + CALLS_AT_ONCE => {
                return Err(Refusal::Overloaded("of this tenant's calls"));
            }
            Place::Call(_) if self.unanswered[class as usize] >= CALLS_AT_ONCE => {
                return Err(Refusal::Overloaded("of this tenant's calls"));
            }
            _ => {}
        }
        self.take_request(class, quotas)?;
        *self.count_of(place) += 1;
        Ok(())
    }

    pub(super) fn take_request(&mut self, class: Class, quotas: &Quotas) -> Result<(), Exceeded> {
        self.buckets[class as usize].take_one(class.allowance(quotas)).map_err(|wait| {
            Exceeded::new(Quota::RequestsPerSecond, quotas.requests_per_second).for_another(wait)
        })?;
        self.admitted += 1;
        if class == Class::Ordinary {
            self.recent.count();
        }
        Ok(())
    }

    pub(super) fn delay_of_refusal(&mut self) -> Option<Duration> {
        self.refusals.take_one(PROMPT_REFUSALS).err().map(|_| REFUSAL_DELAY)
    }

    pub(super) fn leave(&mut self, place: Place, holder: Option<&Holder>) {
        *self.count_of(place) -= 1;
        if let Some(holder) = holder {
            self.holders.leave(holder);
        }
    }

    fn count_of(&mut self, place: Place) -> &mut u64 {
        match place {
            Place::Stream => &mut self.streams,
            Place::MayWait => &mut self.may_wait,
            Place::Call(class) => &mut self.unanswered[class as usize],
        }
    }
}

/// Counts events by the whole second.
pub(super) struct PerSecond {
    start: Instant,
    second: u64,
    so_far: u64,
    before: u64,
}

impl Default for PerSecond {
    fn default() -> Self {
        Self { start: Instant::now(), second: 0, so_far: 0, before: 0 }
    }
}

impl PerSecond {
    fn count(&mut self) {
        self.catch_up();
        self.so_far += 1;
    }

    pub(super) fn last_second(&mut self) -> u64 {
        self.catch_up();
        self.before
    }

    fn catch_up(&mut self) {
        let second = self.start.elapsed().as_secs();
        if second != self.second {
            self.before = if second == self.second + 1 { self.so_far } else { 0 };
            (self.second, self.so_far) = (second, 0);
        }
    }
}
