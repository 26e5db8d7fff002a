//! Cycles run one after another in a lane, and lanes run side by side.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::{
    OwnedSemaphorePermit, Semaphore,
    mpsc::{self, UnboundedReceiver, UnboundedSender},
};

use super::cycle::{self, Call, CycleRules};
use crate::refusal::Refusal;

/// In a cycle or waiting for one, over all lanes. One whose caller has left counts until its
/// cycle ends, so a limit on open streams would not bound them.
const MAX_CALLS: usize = 10_000;

pub(super) struct Lanes {
    rules: CycleRules,
    /// Only lanes with work are here, so names that callers choose cannot pile up.
    busy: Mutex<HashMap<String, UnboundedSender<Call>>>,
    places: Arc<Semaphore>,
}

impl Lanes {
    pub(super) fn new(rules: CycleRules) -> Arc<Self> {
        Arc::new(Self { rules, busy: Mutex::default(), places: Semaphore::new(MAX_CALLS).into() })
    }

    pub(super) fn take_place(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        self.places.clone().try_acquire_owned().map_err(|_| Refusal::Busy("FetchMatches calls"))
    }

    /// The call joins the lane's cycle if that is still registering, and otherwise its next.
    pub(super) fn join(self: &Arc<Self>, lane: String, call: Call) {
        let mut busy = self.busy.lock();
        // A lane whose task panicked takes no calls, and is replaced.
        let unsent = match busy.get(&lane) {
            Some(calls) => calls.send(call).err().map(|unsent| unsent.0),
            None => Some(call),
        };
        if let Some(first) = unsent {
            let (calls, waiting) = mpsc::unbounded_channel();
            busy.insert(lane.clone(), calls);
            tokio::spawn(self.clone().drive(lane, first, waiting));
        }
    }

    async fn drive(
        self: Arc<Self>,
        lane: String,
        mut first: Call,
        mut waiting: UnboundedReceiver<Call>,
    ) {
        loop {
            cycle::run(&self.rules, first, &mut waiting).await;
            // Under the lock, so that no call arrives between the last look and the lane's end.
            let mut busy = self.busy.lock();
            let Ok(next) = waiting.try_recv() else {
                busy.remove(&lane);
                return;
            };
            first = next;
        }
    }
}
