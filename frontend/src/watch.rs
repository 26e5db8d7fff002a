//! Wakes those who wait on a ticket. One task follows the change log for all of them, so an idle
//! watcher costs nothing but memory.

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use matchwright_model::Id;
use matchwright_service::{CancellationToken, OrStatus, stopping};
use matchwright_store::{Change, Error, Feed, Page, State, Store, TicketRecord};
use parking_lot::Mutex;
use tokio::{sync::watch, time::sleep};
use tonic::Status;

/// While the log is busy it is read this often, because a wake-up costs more than a change does.
const BUSY_INTERVAL: Duration = Duration::from_millis(10);

/// A flush adds nothing to the log, so even a quiet one is checked this often.
const QUIET_INTERVAL: Duration = Duration::from_secs(1);

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// Which changes wake a watcher. Each wake-up costs a read, so none gets more than it needs.
#[derive(Clone, Copy)]
pub(crate) enum Interest {
    /// The ticket is assigned, has ended or is gone.
    Finish,
    /// That, or a ready check.
    Prompts,
    Everything,
}

impl Interest {
    const ALL: [Self; 3] = [Self::Finish, Self::Prompts, Self::Everything];

    fn covers(self, state: Option<State>) -> bool {
        match self {
            Self::Finish => state.is_none_or(State::is_finished),
            Self::Prompts => state == Some(State::Confirming) || Self::Finish.covers(state),
            Self::Everything => true,
        }
    }
}

pub(crate) struct Watchers {
    store: Store,
    shutdown: CancellationToken,
    /// For each interest.
    by_ticket: Mutex<[HashMap<Id, watch::Sender<()>>; Interest::ALL.len()]>,
}

impl Watchers {
    pub(crate) fn start(store: Store, shutdown: CancellationToken) -> Arc<Self> {
        let watchers =
            Arc::new(Self { store, shutdown: shutdown.clone(), by_ticket: Mutex::default() });
        tokio::spawn(shutdown.run_until_cancelled_owned(watchers.clone().follow()));
        watchers
    }

    /// Start a watch before reading the ticket, and no change can fall between the two.
    pub(crate) fn watch(self: &Arc<Self>, id: Id, interest: Interest) -> Watch {
        let woken =
            self.by_ticket.lock()[interest as usize].entry(id.clone()).or_default().subscribe();
        Watch { watchers: self.clone(), id, interest, woken: Some(woken) }
    }

    /// Reads from the store, sitting out an outage: a watch that failed would only be made again.
    pub(crate) async fn patiently<T, F: Future<Output = Result<T, Error>>>(
        &self,
        read: impl Fn() -> F,
    ) -> Result<T, Status> {
        while !self.shutdown.is_cancelled() {
            match read().await {
                Err(Error::Unavailable(_)) => sleep(RETRY_INTERVAL).await,
                outcome => return outcome.or_status(),
            }
        }
        Err(stopping())
    }

    async fn follow(self: Arc<Self>) {
        let mut feed = self.store.feed();
        loop {
            if self.follow_once(&mut feed).await.is_err() {
                sleep(RETRY_INTERVAL).await;
            }
        }
    }

    async fn follow_once(&self, feed: &mut Feed) -> Result<(), Error> {
        let page = feed.next().await?;
        self.wake(&page);
        if page.changes.is_empty() {
            feed.wait(QUIET_INTERVAL).await?;
        } else if page.caught_up {
            sleep(BUSY_INTERVAL).await;
        }
        Ok(())
    }

    fn wake(&self, page: &Page) {
        for (interest, by_ticket) in Interest::ALL.into_iter().zip(&*self.by_ticket.lock()) {
            if page.reset {
                by_ticket.values().for_each(|watchers| watchers.send_replace(()));
            }
            for change in &page.changes {
                if let Change::Ticket(change) = change
                    && interest.covers(change.state)
                    && let Some(watchers) = by_ticket.get(&change.id)
                {
                    watchers.send_replace(());
                }
            }
        }
    }
}

/// One caller's interest in one ticket.
pub(crate) struct Watch {
    watchers: Arc<Watchers>,
    id: Id,
    interest: Interest,
    /// `None` only while it is being dropped.
    woken: Option<watch::Receiver<()>>,
}

impl Watch {
    /// Returns when the ticket may have changed, or the server is stopping. Safe to cancel.
    pub(crate) async fn woken(&mut self) {
        if let Some(woken) = &mut self.woken {
            self.watchers.shutdown.run_until_cancelled(woken.changed()).await;
        }
    }

    /// The ticket, once it may have changed.
    pub(crate) async fn changed(&mut self) -> Result<Option<TicketRecord>, Status> {
        self.woken().await;
        self.watchers.patiently(|| self.watchers.store.ticket(self.id.clone())).await
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let by_ticket = &mut self.watchers.by_ticket.lock()[self.interest as usize];
        // Under the lock, so that of two watches ending together one sees that it is the last.
        self.woken = None;
        if by_ticket.get(&self.id).is_some_and(watch::Sender::is_closed) {
            by_ticket.remove(&self.id);
        }
    }
}

#[cfg(test)]
mod tests {
    use matchwright_store::{NewTicket, Settings, SystemClock};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn watchers_sleep_until_a_change_and_leave_nothing_behind() {
        let store = Store::memory(Settings::default(), Arc::new(SystemClock));
        let watchers = Watchers::start(store.clone(), CancellationToken::new());
        store.create_ticket(NewTicket { id: "a".into(), ..NewTicket::default() }).await.unwrap();
        sleep(QUIET_INTERVAL).await;

        let [mut first, second] = [(); 2].map(|()| watchers.watch("a".into(), Interest::Finish));
        assert!(tokio::time::timeout(Duration::from_secs(60), first.changed()).await.is_err());
        drop(second);
        store.cancel_ticket("a".into()).await.unwrap();
        assert_eq!(first.changed().await.unwrap().unwrap().state, State::Cancelled);
        drop(first);
        assert!(watchers.by_ticket.lock().iter().all(HashMap::is_empty));
    }
}
