//! What the recorder has read and not yet written. When the store drains faster than the database
//! writes, or the database is away, most of it is kept compressed.

use std::{
    collections::VecDeque,
    io::{self, Read},
    sync::Arc,
};

use flate2::{
    Compression,
    bufread::{DeflateDecoder, DeflateEncoder},
};
use matchwright_config::QueueConfig;
use matchwright_model::{Segment, Time};
use matchwright_proto::v1;
use matchwright_store::Cursor;
use prost::Message;

use crate::{Batch, Party, PlayedMatch, TicketNews};

/// Batches are compressed while it holds more than one part in so many of its limit.
const WHOLE_SHARE: usize = 16;

pub(super) struct Unwritten {
    /// Empty while it is packed.
    pub(super) batch: Batch,
    packed: Option<Packed>,
    /// Where the log may be taken up again once this is written.
    pub(super) end: Option<Cursor>,
    bytes: usize,
    holds: Lost,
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

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether it holds so little that a shutdown could still write it all.
    pub(super) fn is_short(&self) -> bool {
        self.bytes < self.max_bytes / 8
    }

    /// Whether it had to drop any.
    pub(super) fn push(&mut self, batch: Batch, end: Option<Cursor>) -> bool {
        let events = batch.tickets.iter().map(|news| news.trail.events.len()).sum();
        let holds = Lost { events, matches: batch.matches.len() };
        let (bytes, batch, packed) = if self.bytes > self.max_bytes / WHOLE_SHARE {
            let packed = Packed::of(batch);
            (packed.deflated.len(), Batch::default(), Some(packed))
        } else {
            (batch.bytes(), batch, None)
        };
        let bytes = size_of::<Unwritten>() + bytes;
        self.bytes += bytes;
        self.entries.push_back(Unwritten { batch, packed, end, bytes, holds });
        let before = self.entries.len();
        while self.bytes > self.max_bytes && self.entries.len() > 1 {
            self.lose_oldest();
        }
        self.entries.len() < before
    }

    pub(super) fn oldest(&mut self) -> Option<&Unwritten> {
        let entry = self.entries.front_mut()?;
        if let Some(packed) = entry.packed.take() {
            entry.batch = packed.unpack().expect("it was packed here");
        }
        Some(entry)
    }

    pub(super) fn remove_oldest(&mut self) {
        self.bytes -= self.entries.pop_front().map_or(0, |entry| entry.bytes);
    }

    pub(super) fn lose_oldest(&mut self) {
        if let Some(Unwritten { holds, .. }) = self.entries.front() {
            self.lost.events += holds.events;
            self.lost.matches += holds.matches;
        }
        self.remove_oldest();
    }

    /// What has been lost since this was last asked, if anything.
    pub(super) fn take_lost(&mut self) -> Option<Lost> {
        Some(std::mem::take(&mut self.lost)).filter(|lost| *lost != Lost::default())
    }
}

struct Packed {
    /// A [`Flat`].
    deflated: Box<[u8]>,
    /// One for each match.
    queues: Vec<Option<Arc<QueueConfig>>>,
}

#[derive(Message)]
struct Flat {
    #[prost(message, repeated, tag = "1")]
    tickets: Vec<FlatNews>,
    #[prost(message, repeated, tag = "2")]
    matches: Vec<v1::Match>,
}

#[derive(Message)]
struct FlatNews {
    #[prost(message, required, tag = "1")]
    trail: v1::TicketTrail,
    #[prost(enumeration = "Party", tag = "2")]
    party: i32,
    #[prost(int64, tag = "3")]
    create_micros: i64,
    #[prost(string, tag = "4")]
    region: String,
    #[prost(int64, optional, tag = "5")]
    band: Option<i64>,
    #[prost(double, optional, tag = "6")]
    rating_gap: Option<f64>,
    #[prost(bool, tag = "7")]
    is_private: bool,
    #[prost(message, repeated, tag = "8")]
    experiments: Vec<matchwright_experiment::Entry>,
    #[prost(bytes = "vec", tag = "9")]
    arrival: Vec<u8>,
}

impl Packed {
    fn of(batch: Batch) -> Self {
        let flat = |news: TicketNews| FlatNews {
            trail: news.trail,
            party: news.party as i32,
            create_micros: news.create_time.micros(),
            region: news.segment.region.to_string(),
            band: news.segment.band,
            rating_gap: news.rating_gap,
            is_private: news.is_private,
            experiments: news.experiments,
            arrival: news.arrival,
        };
        let (matches, queues) = batch.matches.into_iter().map(|it| (it.game, it.queue)).unzip();
        let whole = Flat { tickets: batch.tickets.into_iter().map(flat).collect(), matches };
        let mut deflated = Vec::new();
        DeflateEncoder::new(&whole.encode_to_vec()[..], Compression::fast())
            .read_to_end(&mut deflated)
            .expect("memory can be read");
        Self { deflated: deflated.into(), queues }
    }

    fn unpack(self) -> io::Result<Batch> {
        let mut whole = Vec::new();
        DeflateDecoder::new(&self.deflated[..]).read_to_end(&mut whole)?;
        let Flat { tickets, matches } = Flat::decode(&whole[..])?;
        let news = |flat: FlatNews| TicketNews {
            party: flat.party(),
            trail: flat.trail,
            create_time: Time::from_micros(flat.create_micros),
            segment: Segment { region: flat.region.as_str().into(), band: flat.band },
            rating_gap: flat.rating_gap,
            is_private: flat.is_private,
            experiments: flat.experiments,
            arrival: flat.arrival,
        };
        let matches = matches.into_iter().zip(self.queues);
        Ok(Batch {
            tickets: tickets.into_iter().map(news).collect(),
            matches: matches.map(|(game, queue)| PlayedMatch::new(game, queue)).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batch(number: usize) -> Batch {
        let event = v1::TicketEvent { match_id: format!("match-{number}"), ..Default::default() };
        let news = |place| TicketNews {
            trail: v1::TicketTrail {
                id: format!("{number}-{place}"),
                events: vec![event.clone(); 2],
                ..Default::default()
            },
            party: Party::Changed,
            create_time: Time::from_micros(place),
            segment: Segment { region: "eu".into(), band: Some(-100) },
            rating_gap: Some(2.5),
            is_private: true,
            experiments: vec![Default::default()],
            arrival: vec![7],
        };
        let game = v1::Match { id: event.match_id.clone(), ..Default::default() };
        Batch { tickets: (0..50).map(news).collect(), matches: vec![PlayedMatch::new(game, None)] }
    }

    fn assert_holds(mut backlog: Backlog, numbers: std::ops::Range<usize>) {
        for number in numbers {
            let kept = &backlog.oldest().unwrap().batch;
            assert_eq!(format!("{kept:?}"), format!("{:?}", batch(number)));
            backlog.remove_oldest();
        }
        assert_eq!((backlog.is_empty(), backlog.bytes), (true, 0));
    }

    #[test]
    fn it_holds_many_times_its_limit_and_gives_all_of_it_back() {
        let mut backlog = Backlog::new(4 * batch(0).bytes());
        assert!((0..40).all(|number| !backlog.push(batch(number), None)));
        assert_holds(backlog, 0..40);
    }

    #[test]
    fn past_its_limit_it_drops_the_oldest_and_counts_them() {
        let mut backlog = Backlog::new(batch(0).bytes() / 2);
        let drops = (0..60).filter(|&number| backlog.push(batch(number), None)).count();
        let Lost { events, matches } = backlog.take_lost().unwrap();
        assert!(drops > 0 && matches >= drops && events == 100 * matches);
        assert_eq!(backlog.take_lost(), None);
        assert_holds(backlog, matches..60);
    }
}
