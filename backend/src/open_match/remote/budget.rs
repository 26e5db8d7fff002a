//! The room that one tenant's remote functions have for their proposals, in all cycles together.

use std::{
    any::Any,
    sync::{Arc, Weak},
};

use foldhash::HashMap;
use parking_lot::Mutex;

pub(crate) const BUDGET_BYTES: usize = 1 << 30;

/// What a proposal costs in memory beside its own bytes.
const OVERHEAD_BYTES: usize = 512;

/// Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Budget(Arc<Mutex<Spent>>);

#[derive(Default)]
struct Spent {
    total: usize,
    /// By the holder's address, which the weak pointer keeps from being used again.
    by_holder: HashMap<usize, (Weak<dyn Any + Send + Sync>, usize)>,
}

impl Budget {
    /// Takes room for one proposal until `holder` is dropped, and says whether there was any.
    pub(crate) fn admit<T: Any + Send + Sync>(&self, holder: &Arc<T>, bytes: usize) -> bool {
        let (bytes, address) = (bytes + OVERHEAD_BYTES, Arc::as_ptr(holder).addr());
        let Spent { total, by_holder } = &mut *self.0.lock();
        if *total + bytes > BUDGET_BYTES || !by_holder.contains_key(&address) {
            by_holder.retain(|_, (holder, _)| holder.strong_count() > 0);
            *total = by_holder.values().map(|(_, bytes)| bytes).sum();
        }
        if *total + bytes > BUDGET_BYTES {
            return false;
        }
        let held = by_holder.entry(address).or_insert_with(|| {
            let holder: Weak<T> = Arc::downgrade(holder);
            (holder, 0)
        });
        held.1 += bytes;
        *total += bytes;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_share_the_room_until_their_proposals_are_dropped() {
        let (budget, first, second) = (Budget::default(), Arc::new(1), Arc::new(2));
        let third = BUDGET_BYTES / 3;
        assert!(budget.admit(&first, third) && budget.admit(&second, third));
        assert!(!budget.admit(&second, third));
        drop(first);
        assert!(budget.admit(&second, third));
        assert!(!budget.admit(&second, third));
    }
}
