//! What the servers share about queues: whose turn it is, regions that are out, and notes.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Text, Time};

use super::Draft;
use crate::{
    format::{Note, Outages, Table, digits, from_digits},
    settings::MAX_UNAVAILABLE_REGIONS,
};

impl Draft<'_> {
    pub(crate) fn take_turn(&mut self, queue: &str, tick: Duration) -> Option<Duration> {
        let next = self.get(Table::Turns, queue).and_then(|next| from_digits(&next));
        // More than a tick is left only when the tick was shortened since.
        let left = next.map(|next| next.since(self.now)).filter(|it| !it.is_zero() && *it <= tick);
        if left.is_none() {
            self.put(Table::Turns.key(queue), Some(digits(self.after(tick))));
        }
        left
    }

    pub(crate) fn report_region(&mut self, queue: &Text, region: &Text, out_for: Duration) -> bool {
        let mut out = self.remove::<Outages>(queue).unwrap_or_default();
        out.regions.retain(|(other, back)| other != region && *back > self.now);
        let is_taken = out_for.is_zero() || out.regions.len() < MAX_UNAVAILABLE_REGIONS;
        if is_taken && !out_for.is_zero() {
            out.regions.push((region.clone(), self.after(out_for)));
        }
        if let Some(due) = out.regions.iter().map(|(_, back)| *back).max() {
            self.save(queue, &Outages { due, ..out });
        }
        is_taken
    }

    /// Sorted.
    pub(crate) fn get_regions(&mut self, queue: &Text) -> Vec<Text> {
        let mut regions = self.load::<Outages>(queue).unwrap_or_default().regions;
        regions.sort_unstable();
        let out = regions.into_iter().filter(|(_, back): &(_, Time)| *back > self.now);
        out.map(|(region, _)| region).collect()
    }

    pub(crate) fn post_note(&mut self, name: &Text, body: &Bytes, life: Duration) {
        self.needs_room_to_begin(0);
        self.save(name, &Note { body: body.clone(), due: self.after(life) });
    }

    pub(crate) fn get_note(&mut self, name: &str) -> Option<Bytes> {
        Some(self.load::<Note>(name)?.body)
    }
}
