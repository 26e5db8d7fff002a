//! Keeps one tenant's bytes from holding up a Redis, which does one thing at a time.

use std::time::Duration;

use parking_lot::Mutex;
use redis::Value;
use tokio::time::{Instant, sleep_until};

/// What the answer to one read should come to.
const BYTES_PER_READ: f64 = (1 << 20) as f64;
const MOST_KEYS_PER_READ: f64 = 4_096.0;

/// So much of the allowance may be used at once.
const BURST: Duration = Duration::from_secs(1);

pub(super) struct Traffic(Mutex<Books>);

struct Books {
    bytes_per_second: Option<u64>,
    /// When the allowance will have covered all that has been moved.
    paid: Instant,
    /// How many keys would have fitted in the last read that was too large, and when that was.
    fitting: (f64, Instant),
}

impl Traffic {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self(Books { bytes_per_second: None, paid: now, fitting: (MOST_KEYS_PER_READ, now) }.into())
    }

    pub(super) fn limit(&self, bytes_per_second: Option<u64>) {
        self.0.lock().bytes_per_second = bytes_per_second;
    }

    pub(super) fn charge(&self, bytes: usize) {
        let books = &mut *self.0.lock();
        if let Some(rate) = books.bytes_per_second {
            let cost = Duration::from_secs_f64(bytes as f64 / rate.max(1) as f64);
            books.paid = books.paid.max(Instant::now()) + cost;
        }
    }

    /// Call it before a round trip.
    pub(super) async fn sleep_off_debt(&self) {
        let paid = {
            let books = self.0.lock();
            books.bytes_per_second.map(|_| books.paid)
        };
        if let Some(paid) = paid.filter(|paid| *paid > Instant::now() + BURST) {
            sleep_until(paid - BURST).await;
        }
    }

    /// A value's size is known only once it is read. So this falls after a large answer, and then
    /// doubles each second.
    pub(super) fn keys_per_read(&self) -> usize {
        let (keys, since) = self.0.lock().fitting;
        (keys * since.elapsed().as_secs_f64().exp2()).min(MOST_KEYS_PER_READ) as usize
    }

    pub(super) fn note_read(&self, keys: usize, bytes: usize) {
        if bytes as f64 > BYTES_PER_READ {
            let fitting = keys as f64 * BYTES_PER_READ / bytes as f64;
            self.0.lock().fitting = (fitting.max(1.0), Instant::now());
        }
    }
}

/// The data in an answer.
pub(super) fn bytes_in(answer: &Value) -> usize {
    match answer {
        Value::BulkString(bytes) => bytes.len(),
        Value::Array(items) => items.iter().map(bytes_in).sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_bytes_past_a_second_s_allowance_are_waited_for() {
        let traffic = Traffic::new();
        let wait_after = async |bytes| {
            let start = Instant::now();
            traffic.charge(bytes);
            traffic.sleep_off_debt().await;
            start.elapsed().as_secs()
        };
        assert_eq!(wait_after(1 << 40).await, 0);
        traffic.limit(Some(1_000));
        assert_eq!([wait_after(1_000).await, wait_after(3_000).await], [0, 3]);
        advance(Duration::from_secs(60)).await;
        assert_eq!(wait_after(3_000).await, 2, "idling saves nothing up");
    }

    #[tokio::test(start_paused = true)]
    async fn reads_shrink_after_a_large_answer_and_grow_back_slowly() {
        let traffic = Traffic::new();
        traffic.note_read(1_000, 1 << 20);
        assert_eq!(traffic.keys_per_read(), 4_096);
        traffic.note_read(1_000, 1_000 << 17);
        assert_eq!(traffic.keys_per_read(), 8);
        advance(Duration::from_secs(2)).await;
        assert_eq!(traffic.keys_per_read(), 32);
        advance(Duration::from_secs(86_400)).await;
        assert_eq!(traffic.keys_per_read(), 4_096);
    }
}
