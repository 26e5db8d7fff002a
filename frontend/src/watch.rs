//! Wakes those who wait on a ticket. One task follows the change log for all of them, so an idle
//! watcher costs nothing but memory.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use matchwright_model::Id;
use matchwright_server::CancellationToken;
use matchwright_store::{Cause, Change, Error, Feed, Page, State, Store, TicketRecord};
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use crate::refusals::Refusal;

/// While the log is busy it is read this often, because a wake-up costs more than a change does.
const BUSY_INTERVAL: Duration = Duration::from_millis(10);

/// A flush adds nothing to the log, so even a quiet one is checked this often.
const QUIET_INTERVAL: Duration = Duration::from_secs(1);

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// A change that asks nothing of a ticket's players waits this long for the next. Most are soon
/// followed by one, and the two then cost one read and one message.
const LINGER: Duration = Duration::from_millis(250);

/// Past this many tickets that nobody came to watch, all are forgotten.
const MAX_EXPECTED: usize = 50_000;

/// The assignment that woke a watcher, if the log has all of it and it is of no native match.
type Logged = Option<Bytes>;

/// Which changes wake a watcher. Each wake-up costs a read, so none gets more than it needs.
#[derive(Clone, Copy)]
pub(crate) enum Interest {
    /// The ticket is assigned, has ended or is gone.
    Finish,
    /// That, or a ready check.
    Prompts,
    /// Minor changes too, once they have lingered.
    Everything,
}

fn is_minor(cause: Cause) -> bool {
    matches!(cause, Cause::Claimed | Cause::Accepted | Cause::OtherAccepted | Cause::Refreshed)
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
    waiting: Mutex<Waiting>,
    grown: watch::Sender<()>,
}

#[derive(Default)]
struct Waiting {
    /// For each interest.
    by_ticket: [HashMap<Id, watch::Sender<Logged>>; Interest::ALL.len()],
    /// Tickets made here, which the log has not yet shown to finish.
    expected: HashSet<Id>,
    /// When the watchers of each ticket with a minor change are to be woken.
    lingering: HashMap<Id, Instant>,
}

impl Watchers {
    pub(crate) fn start(store: Store, shutdown: CancellationToken) -> Arc<Self> {
        let (waiting, grown) = Default::default();
        let watchers = Arc::new(Self { store, shutdown: shutdown.clone(), waiting, grown });
        tokio::spawn(shutdown.run_until_cancelled_owned(watchers.clone().follow()));
        watchers
    }

    /// Start a watch before reading the ticket, and no change can fall between the two.
    pub(crate) fn watch(self: &Arc<Self>, id: Id, interest: Interest) -> Watch {
        let mut waiting = self.waiting.lock();
        let woken = waiting.by_ticket[interest as usize].entry(id.clone()).or_default().subscribe();
        let began_unfinished = waiting.expected.remove(&id);
        Watch { watchers: self.clone(), id, interest, began_unfinished, woken: Some(woken) }
    }

    /// Call this before creating a ticket, and its first watch can do without a read.
    pub(crate) fn expect(&self, id: Id) {
        let expected = &mut self.waiting.lock().expected;
        if expected.len() >= MAX_EXPECTED {
            expected.clear();
        }
        expected.insert(id);
    }

    pub(crate) fn stop_expecting(&self, id: &Id) {
        self.waiting.lock().expected.remove(id);
    }

    /// For [`Self::grown`]. Take it before reading the log, and no change can fall between the two.
    pub(crate) fn growth(&self) -> watch::Receiver<()> {
        self.grown.subscribe()
    }

    /// Returns when the log may have grown, or the server is stopping.
    pub(crate) async fn grown(&self, growth: &mut watch::Receiver<()>) {
        self.shutdown.run_until_cancelled(growth.changed()).await;
    }

    /// Reads from the store, sitting out an outage: a watch that failed would only be made again.
    pub(crate) async fn patiently<T, F: Future<Output = Result<T, Error>>>(
        &self,
        read: impl Fn() -> F,
    ) -> Result<T, Refusal> {
        while !self.shutdown.is_cancelled() {
            match read().await {
                Err(Error::Unavailable(_)) => sleep(RETRY_INTERVAL).await,
                outcome => return Ok(outcome?),
            }
        }
        Err(Refusal::Stopping)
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
        let longest_rest = self.wake(&page);
        if page.changes.is_empty() {
            feed.wait(longest_rest).await?;
        } else if page.caught_up {
            sleep(BUSY_INTERVAL).await;
        }
        Ok(())
    }

    /// Says how soon it must be called again.
    fn wake(&self, page: &Page) -> Duration {
        let Waiting { by_ticket, expected, lingering } = &mut *self.waiting.lock();
        let (now, followed) = (Instant::now(), &by_ticket[Interest::Everything as usize]);
        if page.reset {
            expected.clear();
            let all = by_ticket.iter().flat_map(HashMap::values);
            all.for_each(|watchers| _ = watchers.send_replace(None));
        }
        for change in &page.changes {
            let Change::Ticket(change) = change else { continue };
            if is_minor(change.cause) {
                if followed.contains_key(&change.id) {
                    lingering.entry(change.id.clone()).or_insert(now + LINGER);
                }
                continue;
            }
            lingering.remove(&change.id);
            if Interest::Finish.covers(change.state) {
                expected.remove(&change.id);
            }
            let logged = change.assignment.as_ref().filter(|_| change.match_id.is_none());
            for (interest, by_ticket) in Interest::ALL.into_iter().zip(&*by_ticket) {
                if interest.covers(change.state)
                    && let Some(watchers) = by_ticket.get(&change.id)
                {
                    watchers.send_replace(logged.cloned());
                }
            }
        }
        let lingered = lingering.extract_if(|_, until| *until <= now);
        lingered.filter_map(|(id, _)| followed.get(&id)).for_each(|it| _ = it.send_replace(None));
        if page.reset || !page.changes.is_empty() {
            self.grown.send_replace(());
        }
        lingering.values().min().map_or(QUIET_INTERVAL, |until| *until - now)
    }
}

/// One caller's interest in one ticket.
pub(crate) struct Watch {
    watchers: Arc<Watchers>,
    id: Id,
    interest: Interest,
    began_unfinished: bool,
    /// `None` only while it is being dropped.
    woken: Option<watch::Receiver<Logged>>,
}

impl Watch {
    /// Whether it is certain to be woken by the ticket's finish, even without a first read.
    pub(crate) fn began_unfinished(&self) -> bool {
        self.began_unfinished
    }

    /// Returns when the ticket may have changed, or the server is stopping. Safe to cancel.
    pub(crate) async fn woken(&mut self) -> Logged {
        let woken = self.woken.as_mut()?;
        self.watchers.shutdown.run_until_cancelled(woken.changed()).await?.ok()?;
        woken.borrow_and_update().clone()
    }

    pub(crate) async fn read(&self) -> Result<Option<TicketRecord>, Refusal> {
        self.watchers.patiently(|| self.watchers.store.ticket(self.id.clone())).await
    }

    /// The ticket, once it may have changed.
    pub(crate) async fn changed(&mut self) -> Result<Option<TicketRecord>, Refusal> {
        self.woken().await;
        self.read().await
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let by_ticket = &mut self.watchers.waiting.lock().by_ticket[self.interest as usize];
        // Under the lock, so that of two watches ending together one sees that it is the last.
        self.woken = None;
        if by_ticket.get(&self.id).is_some_and(watch::Sender::is_closed) {
            by_ticket.remove(&self.id);
        }
    }
}

#[cfg(test)]
mod tests {
    use matchwright_store::{Claim, NewTicket, Settings, SystemClock, TicketVersion};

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
        assert!(watchers.waiting.lock().by_ticket.iter().all(HashMap::is_empty));
    }

    #[tokio::test(start_paused = true)]
    async fn a_minor_change_is_told_late_or_with_the_next() {
        let store = Store::memory(Settings::default(), Arc::new(SystemClock));
        let watchers = Watchers::start(store.clone(), CancellationToken::new());
        store.create_ticket(NewTicket { id: "a".into(), ..NewTicket::default() }).await.unwrap();
        sleep(QUIET_INTERVAL).await;
        let mut watch = watchers.watch("a".into(), Interest::Everything);
        let mut news = async || {
            let began = Instant::now();
            let ticket = tokio::time::timeout(10 * LINGER, watch.changed()).await.ok()?;
            Some((ticket.unwrap().unwrap().state, began.elapsed().div_duration_f32(LINGER) as u8))
        };
        let tickets = vec![TicketVersion { id: "a".into(), revision: None }];
        let claim =
            || store.claim_tickets(vec![Claim { tickets: tickets.clone(), ..Claim::default() }]);

        claim().await.unwrap();
        assert_eq!(news().await, Some((State::Proposed, 1)));
        store.release_tickets(vec!["a".into()], None).await.unwrap();
        assert_eq!(news().await, Some((State::Searching, 0)));
        claim().await.unwrap();
        store.cancel_ticket("a".into()).await.unwrap();
        assert_eq!([news().await, news().await], [Some((State::Cancelled, 0)), None]);
    }
}
