//! What the servers share about queues: whose turn it is, regions that are out, and notes.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Text, Time};

use super::{Kind, Ledger};
use crate::MAX_UNAVAILABLE_REGIONS;

/// One queue's regions that are out, each with when it comes back.
#[derive(Default)]
pub(super) struct Outages {
    regions: Vec<(Text, Time)>,
    due: Option<Time>,
}

#[derive(Default)]
pub(super) struct Note {
    body: Bytes,
    due: Option<Time>,
}

impl Ledger {
    pub(crate) fn take_turn(&mut self, queue: Text, tick: Duration) -> Option<Duration> {
        let left = self.turns.get(&queue).map(|due| due.since(self.now));
        // More than a tick is left only when the tick was shortened since.
        let left = left.filter(|left| !left.is_zero() && *left <= tick);
        if left.is_none() {
            self.turns.insert(queue, self.now + tick);
        }
        left
    }

    pub(crate) fn report_region(&mut self, queue: Text, region: Text, out_for: Duration) -> bool {
        let id = Id::from(queue.as_str());
        let Outages { mut regions, mut due } = self.outages.remove(&id).unwrap_or_default();
        regions.retain(|(other, until)| *other != region && *until > self.now);
        let taken = out_for.is_zero() || regions.len() < MAX_UNAVAILABLE_REGIONS;
        if taken && !out_for.is_zero() {
            regions.push((region, self.now + out_for));
        }
        let last = regions.iter().map(|(_, until)| *until).max();
        self.deadlines.set(Kind::Outages, &id, &mut due, last);
        self.outages.extend(last.map(|_| (id, Outages { regions, due })));
        taken
    }

    pub(crate) fn get_regions(&self, queue: Text) -> Vec<Text> {
        let all = self.outages.get(queue.as_str()).into_iter().flat_map(|out| &out.regions);
        all.filter(|(_, until)| *until > self.now).map(|(region, _)| region.clone()).collect()
    }

    pub(crate) fn post_note(&mut self, name: Text, body: Bytes, ttl: Duration) {
        let id = Id::from(name.as_str());
        let note = self.notes.entry(id.clone()).or_default();
        note.body = body;
        self.deadlines.set(Kind::Note, &id, &mut note.due, Some(self.now + ttl));
    }

    pub(crate) fn get_note(&self, name: Text) -> Option<Bytes> {
        self.notes.get(name.as_str()).map(|note| note.body.clone())
    }
}
