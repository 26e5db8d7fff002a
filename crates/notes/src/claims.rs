//! The ids of one queue's latest matches. Which of them were assigned is for the store to say.

use std::{cmp::Reverse, time::Duration};

use matchwright_proto::v1;
use prost::Message;

use crate::note::{Note, time_of};

/// The newest are all kept, and of older ones only one a second. A busy queue's list thus still
/// reaches back to matches that have passed their ready checks.
const UNTHINNED: usize = 25;
const KEPT: usize = 150;

#[derive(Clone, PartialEq, Message)]
pub struct Claims {
    /// Newest first.
    #[prost(message, repeated, tag = "1")]
    pub claims: Vec<Claim>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Claim {
    #[prost(string, tag = "1")]
    pub match_id: String,
    /// When the match was made.
    #[prost(int64, tag = "2")]
    pub micros: i64,
}

pub fn note(queue: &str) -> String {
    format!("claims:{queue}")
}

impl Claims {
    pub fn of(claimed: &[v1::ClaimedMatch]) -> Self {
        let new = claimed.iter().filter(|it| it.joins.is_empty());
        let claims = new.filter_map(|it| it.r#match.as_ref()).take(UNTHINNED).map(|made| Claim {
            match_id: made.id.clone(),
            micros: time_of(made.create_time).micros(),
        });
        Self { claims: claims.collect() }
    }
}

impl Note for Claims {
    const LIFE: Duration = Duration::from_secs(24 * 60 * 60);

    fn absorb(&mut self, news: &Self) {
        self.claims.extend_from_slice(&news.claims);
        self.claims.sort_by_key(|claim| Reverse(claim.micros));
        let mut older = self.claims.split_off(UNTHINNED.min(self.claims.len()));
        older.dedup_by_key(|claim| claim.micros / 1_000_000);
        self.claims.extend(older.into_iter().take(KEPT - UNTHINNED));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round(second: i64, matches: usize) -> Claims {
        let create_time = Some(prost_types::Timestamp { seconds: second, nanos: 0 });
        let claimed = (0..matches).map(|n| v1::ClaimedMatch {
            r#match: Some(v1::Match { id: format!("{n}"), create_time, ..Default::default() }),
            ..Default::default()
        });
        Claims::of(&Vec::from_iter(claimed))
    }

    #[test]
    fn a_frozen_note_is_read() {
        let note = Claims::decode(&b"\x0a\x07\x0a\x02m1\x10\xe8\x07"[..]).unwrap();
        assert_eq!(note.claims, [Claim { match_id: "m1".into(), micros: 1_000 }]);
    }

    #[test]
    fn a_busy_queue_keeps_its_newest_matches_and_reaches_back_two_minutes() {
        let mut note = Claims::default();
        (0..=1_000).for_each(|second| note.absorb(&round(second, 250)));
        // As from a backend that flushes late.
        note.absorb(&round(990, 250));

        let seconds = Vec::from_iter(note.claims.iter().map(|claim| claim.micros / 1_000_000));
        assert_eq!(seconds[..UNTHINNED], [1_000; UNTHINNED]);
        assert_eq!(seconds[UNTHINNED..], Vec::from_iter((875..1_000).rev()));
    }
}
