//! Lets a busy connection send many replies in one write.
//!
//! Tokio runs the task that was woken last first, so each handler that has a reply would be followed
//! at once by its connection, and by a write of its own. Those took a fifth of a busy frontend's time.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    task::Poll,
    time::Duration,
};

use tokio::{task::yield_now, time::Instant};

/// A connection that is woken again within this time is busy. A quiet one has nothing to wait for.
const BURST: Duration = Duration::from_micros(200);

/// Drives a connection, which while it is busy lets the other tasks that are ready go first.
pub(super) fn gathering<F: Future>(mut connection: Pin<&mut F>) -> impl Future<Output = F::Output> {
    let mut last_turn: Option<Instant> = None;
    poll_fn(move |cx| {
        if last_turn.take().is_some_and(|last| last.elapsed() < BURST)
            && pin!(yield_now()).poll(cx).is_pending()
        {
            return Poll::Pending;
        }
        let polled = connection.as_mut().poll(cx);
        last_turn = Some(Instant::now());
        polled
    })
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_busy_connection_takes_the_replies_of_all_ready_handlers_in_one_turn() {
        let (replies, mut outbox) = mpsc::unbounded_channel();
        // It is woken before the handlers run.
        let connection = async move {
            let (waker, mut written) = (replies.clone(), Vec::new());
            tokio::spawn(async move {
                waker.send(0).unwrap();
                tokio::spawn(async move { replies.send(1).unwrap() });
            });
            outbox.recv_many(&mut written, 10).await;
            written
        };
        let connection = tokio::spawn(async { gathering(pin!(connection)).await });
        assert_eq!(connection.await.unwrap(), [0, 1]);
    }
}
