use std::time::Duration;

use matchwright_model::Time;
use prost::Message;

/// A note that the shelf holds and that backends add to. `erasure` must clear each field that
/// holds a function's words.
pub trait Note: Message + Default {
    /// From its last change.
    const LIFE: Duration;

    /// Merges in what has happened since.
    fn absorb(&mut self, news: &Self);
}

/// A message's time, with none as the earliest.
pub fn time_of(stamp: Option<prost_types::Timestamp>) -> Time {
    stamp.unwrap_or_default().into()
}

pub fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
