//! What the recorder has read and not yet written.

use std::collections::VecDeque;

use matchwright_store::Cursor;

use crate::Batch;

pub(super) struct Unwritten {
    pub(super) batch: Batch,
    /// Where the log may be taken up again once this is written.
    pub(super) end: Option<Cursor>,
    bytes: usize,
}

/// Oldest first. Past its limit it drops the oldest, and counts what they held.
pub(super) struct Backlog {
    entries: VecDeque<Unwritten>,
    bytes: usize,
    max_bytes: usize,
    lost: Lost,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Lost {
    pub(super) events: usize,
    pub(super) matches: usize,
}

impl Backlog {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { entries: VecDeque::new(), bytes: 0, max_bytes, lost: Lost::default() }
    }

    /// Whether it had to drop any.
    pub(super) fn push(&mut self, batch: Batch, end: Option<Cursor>) -> bool {
        let bytes = size_of::<Unwritten>() + batch.bytes();
        self.bytes += bytes;
        self.entries.push_back(Unwritten { batch, end, bytes });
        let before = self.entries.len();
        while self.bytes > self.max_bytes && self.entries.len() > 1 {
            self.lose_oldest();
        }
        self.entries.len() < before
    }

    pub(super) fn oldest(&self) -> Option<&Unwritten> {
        self.entries.front()
    }

    pub(super) fn remove_oldest(&mut self) -> Option<Batch> {
        let entry = self.entries.pop_front()?;
        self.bytes -= entry.bytes;
        Some(entry.batch)
    }

    pub(super) fn lose_oldest(&mut self) {
        let batch = self.remove_oldest().unwrap_or_default();
        self.lost.events += batch.tickets.iter().map(|news| news.trail.events.len()).sum::<usize>();
        self.lost.matches += batch.matches.len();
    }

    /// What has been lost since this was last asked, if anything.
    pub(super) fn take_lost(&mut self) -> Option<Lost> {
        Some(std::mem::take(&mut self.lost)).filter(|lost| *lost != Lost::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TicketNews;

    #[test]
    fn past_its_limit_it_drops_the_oldest_and_counts_them() {
        let batch = |number: usize| {
            let mut news = TicketNews::default();
            (news.trail.id, news.trail.events) = (number.to_string(), vec![Default::default(); 2]);
            Batch { tickets: vec![news], matches: Vec::new() }
        };
        let mut backlog = Backlog::new(3 * (size_of::<Unwritten>() + batch(0).bytes()));
        assert_eq!((0..10).filter(|&number| backlog.push(batch(number), None)).count(), 7);

        assert_eq!(backlog.take_lost(), Some(Lost { events: 14, matches: 0 }));
        assert_eq!(backlog.take_lost(), None);
        let kept =
            std::iter::from_fn(|| Some(backlog.remove_oldest()?.tickets[0].trail.id.clone()));
        assert_eq!(Vec::from_iter(kept), ["7", "8", "9"]);
    }
}
