//! Our outage is nobody's absence. Silence is held against a caller only if some frontend could
//! have heard them throughout, so frontends keep showing the store that they are there.

use std::time::Duration;

use matchwright_model::Time;

use super::Draft;
use crate::format::Ticket;

/// A longer gap in the frontends' attendance is an outage.
const LONGEST_GAP: Duration = Duration::from_secs(1);

/// Frontends of earlier releases do not attend, so one that is gone for good must not hold off
/// deadlines for ever. A longer outage still counts once it ends.
const LONGEST_WAIT: Duration = Duration::from_secs(3_600);

const LONGEST_GRACE: Duration = Duration::from_mins(10);

/// Heartbeats come every third of a timeout, so an outage that can swallow two earns a whole
/// timeout. Short ones earn little, or the absent would never expire while they recur.
fn grace(outage: Duration) -> Duration {
    outage.saturating_mul(3).min(LONGEST_GRACE)
}

impl Draft<'_> {
    pub(crate) fn attend(&mut self) {
        self.tally.attended = self.now;
        if let Some(outage) = self.gap() {
            (self.tally.resumed, self.tally.grace_end) = (self.now, self.after(grace(outage)));
        }
    }

    /// How long no frontend has attended, if one ever did and that is an outage.
    fn gap(&self) -> Option<Duration> {
        let attended = Some(self.totals.attended).filter(|time| *time != Time::default())?;
        Some(self.now.since(attended)).filter(|gap| *gap > LONGEST_GAP)
    }

    /// The new end of a `silence` that has run out at `deadline`, if an outage fell within it. It
    /// then counts from the end of the outage, as far as the grace goes.
    pub(super) fn reprieve(&self, deadline: Time, silence: Duration) -> Option<Time> {
        let (resumed, grace_end) = match self.gap().filter(|gap| *gap < LONGEST_WAIT) {
            Some(so_far) => (self.now, self.totals.grace_end.max(self.after(grace(so_far)))),
            None => (self.totals.resumed, self.totals.grace_end),
        };
        let later = grace_end.min(resumed + silence);
        (deadline <= self.now && later > deadline).then_some(later)
    }

    /// Gives a ticket that has missed its heartbeats longer, if it is due a reprieve.
    pub(super) fn excuse(&self, ticket: &mut Ticket) -> bool {
        let silence = ticket.vanishes.zip(ticket.heartbeat_timeout);
        let later = silence.and_then(|(deadline, timeout)| self.reprieve(deadline, timeout));
        ticket.vanishes = later.or(ticket.vanishes);
        later.is_some()
    }
}
