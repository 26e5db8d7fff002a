//! The running total of stored bytes.

use super::Ledger;
use crate::{Capacity, Excess, Stored};

#[derive(Default)]
pub(super) struct Total(u64);

impl Total {
    /// Something that counted for `from` bytes now counts for `to`.
    pub(super) fn shift(&mut self, from: u64, to: u64) {
        self.0 = (self.0 + to).saturating_sub(from);
    }
}

impl Ledger {
    pub(crate) fn measure(&self) -> Stored {
        let tickets = self.counts.searching + self.counts.proposed + self.counts.confirming;
        Stored { tickets, bytes: self.bytes.0 }
    }

    /// There is always room for nothing.
    pub(crate) fn has_room(&self, bytes: u64, ceiling: u64) -> bool {
        bytes == 0 || self.bytes.0 + bytes <= ceiling
    }

    /// What one more ticket of so many bytes would pass.
    pub(super) fn excess(&self, bytes: u64, capacity: Capacity) -> Option<Excess> {
        if self.measure().tickets >= capacity.tickets {
            return Some(Excess::Tickets { limit: capacity.tickets });
        }
        (!self.has_room(bytes, capacity.bytes)).then_some(Excess::Bytes { limit: capacity.bytes })
    }
}
