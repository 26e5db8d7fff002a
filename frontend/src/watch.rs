//! Wakes those who wait on a ticket. One task follows the change log for all of them, so an idle
//! watcher costs nothing but memory.

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use matchwright_model::Id;
use matchwright_service::{CancellationToken, OrStatus, stopping};
use matchwright_store::{Change, Error, Feed, Page, Store, TicketRecord};
use parking_lot::Mutex;
use tokio::{sync::watch, time::sleep};
use tonic::Status;

/// While the log is busy it is read this often, because a wake-up costs more than a change does.
const BUSY_INTERVAL: Duration = Duration::from_millis(10);

/// A flush adds nothing to the log, so even a quiet one is checked this often.
const QUIET_INTERVAL: Duration = Duration::from_secs(1);

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct Watchers {
    store: Store,
    shutdown: CancellationToken,
    by_ticket: Mutex<HashMap<Id, watch::Sender<()>>>,
}

impl Watchers {
    pub(crate) fn start(store: Store, shutdown: CancellationToken) -> Arc<Self> {
        let watchers =
            Arc::new(Self { store, shutdown: shutdown.clone(), by_ticket: Mutex::default() });
        tokio::spawn(shutdown.run_until_cancelled_owned(watchers.clone().follow()));
        watchers
    }

    /// Start a watch before reading the ticket, and no change can fall between the two.
    pub(crate) fn watch(self: &Arc<Self>, id: Id) -> Watch {
        let woken = self.by_ticket.lock().entry(id.clone()).or_default().subscribe();
        Watch { watchers: self.clone(), id, woken: Some(woken) }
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
        let by_ticket = self.by_ticket.lock();
        if page.reset {
            by_ticket.values().for_each(|watchers| watchers.send_replace(()));
        }
        for change in &page.changes {
            if let Change::Ticket(id, state) = change
                && state.is_none_or(|state| state.is_finished())
                && let Some(watchers) = by_ticket.get(id)
            {
                watchers.send_replace(());
            }
        }
    }
}

/// One caller's interest in one ticket.
pub(crate) struct Watch {
    watchers: Arc<Watchers>,
    id: Id,
    /// `None` only while it is being dropped.
    woken: Option<watch::Receiver<()>>,
}

impl Watch {
    /// The ticket, once it may have been assigned, ended or removed.
    pub(crate) async fn changed(&mut self) -> Result<Option<TicketRecord>, Status> {
        let Self { watchers, id, woken } = self;
        if let Some(woken) = woken {
            watchers.shutdown.run_until_cancelled(woken.changed()).await;
        }
        watchers.patiently(|| watchers.store.ticket(id.clone())).await
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut by_ticket = self.watchers.by_ticket.lock();
        // Under the lock, so that of two watches ending together one sees that it is the last.
        self.woken = None;
        if by_ticket.get(&self.id).is_some_and(watch::Sender::is_closed) {
            by_ticket.remove(&self.id);
        }
    }
}

#[cfg(test)]
mod tests {
    use matchwright_store::{NewTicket, Settings, State, SystemClock};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn watchers_sleep_until_a_change_and_leave_nothing_behind() {
        let store = Store::memory(Settings::default(), Arc::new(SystemClock));
        let watchers = Watchers::start(store.clone(), CancellationToken::new());
        store.create_ticket(NewTicket { id: "a".into(), ..NewTicket::default() }).await.unwrap();
        sleep(QUIET_INTERVAL).await;

        let [mut first, second] = [(); 2].map(|()| watchers.watch("a".into()));
        assert!(tokio::time::timeout(Duration::from_secs(60), first.changed()).await.is_err());
        drop(second);
        store.cancel_ticket("a".into()).await.unwrap();
        assert_eq!(first.changed().await.unwrap().unwrap().state, State::Cancelled);
        drop(first);
        assert!(watchers.by_ticket.lock().is_empty());
    }
}
