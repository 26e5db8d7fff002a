//! Takes an erased player off the shelf, where backends keep recordings, and what functions said
//! and remember.
//!
//! The frontend marks the player as erased and then clears what is there. A backend looks at the
//! marks after it writes, so whichever of the two comes second removes the id.

mod memory;
mod notes;
mod recordings;

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use matchwright_config::RecordingsConfig;
use matchwright_model::Time;
use matchwright_store::{Error, Shelf};
use prost::Message;
use sha2::{Digest, Sha256};

pub use self::memory::memory_names;

const NOTE: &str = "erased";

/// Longer than a ticket that names them as an opponent waits, by default.
const MARK_LIFE: Duration = Duration::from_hours(1);
const MARKS: usize = 10_000;

#[derive(Clone, PartialEq, Message)]
struct Marks {
    /// Newest first.
    #[prost(message, repeated, tag = "1")]
    marks: Vec<Mark>,
}

#[derive(Clone, Copy, PartialEq, Message)]
struct Mark {
    #[prost(fixed64, tag = "1")]
    hash: u64,
    /// Of the id, so that it can be looked for in a text.
    #[prost(uint32, tag = "2")]
    bytes: u32,
    #[prost(int64, tag = "3")]
    micros: i64,
}

/// The players who were erased lately.
#[derive(Default)]
pub struct Erased {
    times: HashMap<u64, Time>,
    lengths: BTreeSet<usize>,
}

/// It is safe to repeat.
pub async fn erase(
    shelf: &Shelf,
    config: &RecordingsConfig,
    player: &str,
    now: Time,
) -> Result<(), Error> {
    let mark = Mark { hash: hash(player), bytes: player.len() as u32, micros: now.micros() };
    let add = |stored: Option<&[u8]>| {
        let is_current = |it: &Mark| now.since(Time::from_micros(it.micros)) < MARK_LIFE;
        let earlier = marks(stored).into_iter().filter(|it| it.hash != mark.hash && is_current(it));
        Some(
            Marks { marks: [mark].into_iter().chain(earlier).take(MARKS).collect() }
                .encode_to_vec(),
        )
    };
    shelf.edit_note(NOTE, MARK_LIFE, add).await?;
    let erased = Erased::of([mark]);
    for name in shelf.note_names().await? {
        match notes::kind(&name) {
            "memory" => memory::remove_naming(shelf, &name, player).await?,
            _ => erased.clear_note(shelf, &name).await?,
        }
    }
    recordings::remove_naming(shelf, config, player).await
}

impl Erased {
    pub async fn read(shelf: &Shelf) -> Result<Self, Error> {
        Ok(Self::of(marks(shelf.note(NOTE).await?.as_deref())))
    }

    fn of(marks: impl IntoIterator<Item = Mark>) -> Self {
        let entry = |it: Mark| ((it.hash, Time::from_micros(it.micros)), it.bytes as usize);
        let (times, lengths) = marks.into_iter().map(entry).unzip();
        Self { times, lengths }
    }

    pub fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    /// Whether the player was erased at `time` or later.
    pub fn covers(&self, player: &str, time: Time) -> bool {
        self.lengths.contains(&player.len())
            && self.times.get(&hash(player)).is_some_and(|erased| time <= *erased)
    }

    /// Whether an id stands in it as a word: `ann` is in "ann's team", and not in "joanna".
    pub fn are_named_in(&self, text: &str) -> bool {
        let starts = text.char_indices().map(|(start, _)| text.split_at(start));
        starts.filter(|(before, _)| !before.ends_with(char::is_alphanumeric)).any(|(_, rest)| {
            let mut cuts = self.lengths.iter().filter_map(|&length| rest.split_at_checked(length));
            cuts.any(|(word, after)| {
                !after.starts_with(char::is_alphanumeric) && self.times.contains_key(&hash(word))
            })
        })
    }
}

fn marks(stored: Option<&[u8]>) -> Vec<Mark> {
    Marks::decode(stored.unwrap_or_default()).unwrap_or_default().marks
}

fn hash(player: &str) -> u64 {
    Sha256::digest(player).iter().take(8).fold(0, |all, &byte| all << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn marks_find_an_id_as_a_word_and_do_not_hold_it() {
        let (shelf, config) = (Shelf::default(), matchwright_config::Config::default().recordings);
        let at = |minutes| Time::default() + Duration::from_mins(minutes);
        for (player, minutes) in [("long ago", 0), ("ann", 70), ("zoë d'arc", 80)] {
            erase(&shelf, &config, player, at(minutes)).await.unwrap();
        }
        let erased = Erased::read(&shelf).await.unwrap();
        for text in ["ann", "ann's team", "é wait.ann", "(zoë d'arc)"] {
            assert!(erased.are_named_in(text), "{text}");
        }
        for text in ["", "joanna", "anné", "zoë d'arcy", "long ago"] {
            assert!(!erased.are_named_in(text), "{text}");
        }
        assert_eq!([70, 71].map(|minutes| erased.covers("ann", at(minutes))), [true, false]);
        assert!(
            !String::from_utf8_lossy(&shelf.note(NOTE).await.unwrap().unwrap()).contains("ann")
        );
    }
}
