//! The regions that tickets accept, and the choice among those that they share.

use super::lists::{Lists, higher, sort_short};
use crate::Strings;

/// The region that tickets without any pings share.
pub(super) const UNNAMED: usize = usize::MAX;

/// A ticket's ping to a region that it accepts.
#[derive(Debug, Clone, Copy)]
pub(super) struct Accepted {
    pub region: usize,
    pub doubts: u8,
    pub rtt_ms: f64,
}

/// A region that several tickets accept.
#[derive(Debug, Clone, Copy)]
pub(super) struct SharedRegion {
    /// With the worst of their pings, and all of their doubts.
    pub worst: Accepted,
    pub farthest_ticket: usize,
}

/// [`Regions`] in the making.
pub(super) struct Access {
    accepted: Lists<Accepted>,
    nearest_first: Lists<usize>,
}

impl Access {
    pub(super) fn new(tickets: usize) -> Self {
        let (mut accepted, mut nearest_first) =
            (Lists::with_capacity(tickets), Lists::with_capacity(tickets));
        // Memory that stays untouched costs nothing, whereas growing copies.
        accepted.reserve(4 * tickets);
        nearest_first.reserve(4 * tickets);
        Self { accepted, nearest_first }
    }

    /// Adds the next ticket's regions.
    #[inline(always)]
    pub(super) fn push(&mut self, regions: impl Iterator<Item = Accepted>) {
        regions.for_each(|region| self.accepted.push(region));
        let row = self.accepted.open_row();
        sort_short(row, |to| to.region);
        let codes = row.iter().map(|to| to.region.wrapping_add(1));
        self.nearest_first.push_row(codes.clone());
        if row.len() > 1 {
            let ranked = self.nearest_first.row_mut(self.nearest_first.rows() - 1);
            // Counting takes no branch that the processor could guess wrong, as a sort would.
            for (place, (own, code)) in row.iter().zip(codes).enumerate() {
                let (before, after) = row.split_at(place);
                let nearer = before.iter().filter(|other| other.rtt_ms <= own.rtt_ms).count()
                    + after[1..].iter().filter(|other| other.rtt_ms < own.rtt_ms).count();
                ranked[nearer] = code;
            }
        }
        self.accepted.end_row();
    }
}

/// The regions that each ticket accepts at this moment. Pings include their penalties.
pub struct Regions {
    names: Strings,
    /// In the order of the regions' codes.
    pub(super) accepted: Lists<Accepted>,
    /// Each code is one higher here, which makes the unnamed region's 0.
    pub(super) nearest_first: Lists<usize>,
}

/// The unnamed region's name is empty.
#[inline]
pub(super) fn name(names: &Strings, region: usize) -> &str {
    if region == UNNAMED { "" } else { &names[region] }
}

impl Regions {
    pub(super) fn new(names: Strings, Access { accepted, nearest_first }: Access) -> Self {
        Self { names, accepted, nearest_first }
    }

    pub(super) fn name(&self, region: usize) -> &str {
        name(&self.names, region)
    }

    /// Of named regions, whose codes are below this.
    pub(super) fn count(&self) -> usize {
        self.names.len()
    }

    /// The code of the region at this place among those that a ticket accepts, nearest first.
    #[inline]
    pub(super) fn nearest(&self, ticket: usize, place: usize) -> usize {
        self.nearest_first[ticket].get(place).map_or(UNNAMED, |code| code.wrapping_sub(1))
    }

    #[inline]
    pub(super) fn to(&self, ticket: usize, region: usize) -> Option<&Accepted> {
        let accepted = &self.accepted[ticket];
        // Halving pays only in a long list.
        let from =
            if accepted.len() > 6 { accepted.partition_point(|to| to.region < region) } else { 0 };
        accepted[from..].iter().find(|to| to.region >= region).filter(|to| to.region == region)
    }

    /// The same tickets, each with only the regions to `keep`.
    pub(super) fn filtered(&self, keep: impl Fn(usize, &Accepted) -> bool) -> Self {
        let mut access = Access::new(self.accepted.rows());
        let Access { accepted, nearest_first } = &mut access;
        for ticket in 0..self.accepted.rows() {
            let (before, codes) = (&self.accepted[ticket], &self.nearest_first[ticket]);
            before.iter().filter(|to| keep(ticket, to)).for_each(|&to| accepted.push(to));
            let kept = &*accepted.open_row();
            for &code in codes {
                let is_kept = |to: &Accepted| to.region.wrapping_add(1) == code;
                if kept.len() == codes.len() || kept.iter().any(is_kept) {
                    nearest_first.push(code);
                }
            }
            accepted.end_row();
            nearest_first.end_row();
        }
        Self::new(self.names.clone(), access)
    }

    /// Whether a ticket accepts any region.
    #[inline]
    pub fn any(&self, ticket: usize) -> bool {
        !self.accepted[ticket].is_empty()
    }

    /// Whether a ticket has no pings at all, and so plays in the unnamed region.
    pub(super) fn is_unnamed(&self, ticket: usize) -> bool {
        self.nearest_first[ticket] == [0]
    }

    /// A ticket's ping to a region, if it accepts that region. A ticket without pings accepts any.
    pub fn rtt_ms(&self, ticket: usize, region: &str) -> Option<f64> {
        let named = |to: &&Accepted| to.region == UNNAMED || self.name(to.region) == region;
        self.accepted[ticket].iter().find(named).map(|to| to.rtt_ms)
    }

    /// A number for a ticket's best region, and its ping to the next best that it accepts.
    #[doc(hidden)]
    pub fn home(&self, ticket: usize) -> Option<(usize, f64)> {
        let home = self.nearest_first[ticket].first()?.wrapping_sub(1);
        let others = self.accepted[ticket].iter().filter(|to| to.region != home);
        Some((home, others.map(|to| to.rtt_ms).fold(f64::INFINITY, f64::min)))
    }

    /// Two tickets' pings, to the region that both accept where the worse of the two is lowest.
    #[inline]
    pub fn of_pair(&self, a: usize, b: usize) -> Option<(f64, f64)> {
        let (mut best, mut lowest) = (None, f64::INFINITY);
        let mut others = &self.accepted[b];
        for own in &self.accepted[a] {
            if let Some(other) = advance(&mut others, own.region) {
                let worse = higher(own.rtt_ms, other.rtt_ms);
                if worse < lowest {
                    (best, lowest) = (Some((own.rtt_ms, other.rtt_ms)), worse);
                }
            }
        }
        best
    }

    /// The lowest worst ping over the regions that all of these tickets accept.
    pub fn worst_rtt_ms(&self, tickets: impl IntoIterator<Item = usize>) -> Option<f64> {
        let mut shared = Vec::new();
        self.shared(tickets.into_iter(), &mut shared);
        shared.first().map(|best| best.worst.rtt_ms)
    }

    /// The regions that all of these tickets accept, lowest worst ping first.
    pub(super) fn shared(
        &self,
        mut tickets: impl Iterator<Item = usize>,
        into: &mut Vec<SharedRegion>,
    ) {
        into.clear();
        let Some(first) = tickets.next() else { return };
        into.extend(
            self.accepted[first]
                .iter()
                .map(|&worst| SharedRegion { worst, farthest_ticket: first }),
        );
        for ticket in tickets {
            let mut own = &self.accepted[ticket];
            into.retain_mut(|shared| {
                let Some(to) = advance(&mut own, shared.worst.region) else { return false };
                shared.worst.doubts |= to.doubts;
                if to.rtt_ms > shared.worst.rtt_ms {
                    (shared.worst.rtt_ms, shared.farthest_ticket) = (to.rtt_ms, ticket);
                }
                true
            });
        }
        sort_short(into, |shared| shared.worst.rtt_ms);
    }
}

/// Drops the regions before `region`, and gives that one if it is next.
#[inline]
fn advance(accepted: &mut &[Accepted], region: usize) -> Option<Accepted> {
    while let [next, rest @ ..] = accepted {
        if next.region >= region {
            return (next.region == region).then_some(*next);
        }
        *accepted = rest;
    }
    None
}
