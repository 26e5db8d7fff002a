//! A ticket as its players see it from one moment to the next.

mod outlooks;

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream::BoxStream};
use matchwright_model::{Id, Segment, Text, Time};
use matchwright_proto::v1;
use matchwright_server::catalog::Catalog;
use matchwright_store::{MatchRecord, State, Store, TicketRecord};
use outlooks::Outlooks;
use tokio::time::{Instant, timeout, timeout_at};
use tonic::Status;

use crate::{
    refusals::Refusal,
    views,
    watch::{Interest, Watchers},
};

/// How often a stream repeats a ticket that has not changed, with its times brought up to date.
const REFRESH: Duration = Duration::from_secs(1);

/// Streams repeat themselves on a common beat, so that many share a wake-up and a write.
const BEAT: Duration = Duration::from_millis(20);

/// While the store is away, a stream still speaks this often, so that no proxy closes it.
const SILENCE: Duration = Duration::from_secs(10);

/// nginx and most load balancers give up on a reply after 60 s.
const LONGEST_HOLD: Duration = Duration::from_secs(55);

pub(crate) type Updates = BoxStream<'static, Result<v1::Ticket, Status>>;

pub(crate) struct Statuses {
    store: Store,
    catalog: Catalog,
    watchers: Arc<Watchers>,
    outlooks: Outlooks,
    first_beat: Instant,
}

/// One reading of a ticket, from which it can be shown until it changes.
#[derive(Clone)]
struct Reading {
    ticket: v1::Ticket,
    state: State,
    /// Of the body that `ticket` shows.
    version: u64,
    taken: Instant,
    create_time: Time,
    waited: Duration,
    check_left: Option<Duration>,
    /// Of a searching ticket in a queue that exists.
    place: Option<(Text, Segment)>,
}

impl Reading {
    fn of(stored: &TicketRecord, ticket: v1::Ticket, place: Option<(Text, Segment)>) -> Self {
        let TicketRecord { state, version, create_time, waited, .. } = *stored;
        let check_left = stored.ready_check.as_ref().and_then(|check| check.left);
        Self {
            ticket,
            state,
            version,
            taken: Instant::now(),
            create_time,
            waited,
            check_left,
            place,
        }
    }
}

impl Statuses {
    pub(crate) fn new(store: Store, catalog: Catalog, watchers: Arc<Watchers>) -> Arc<Self> {
        let (outlooks, first_beat) = (Outlooks::default(), Instant::now());
        Arc::new(Self { store, catalog, watchers, outlooks, first_beat })
    }

    pub(crate) async fn stored(&self, id: &Id) -> Result<TicketRecord, Refusal> {
        self.store.ticket(id.clone()).await?.ok_or_else(|| Refusal::NoTicket(id.clone()))
    }

    pub(crate) async fn show(&self, stored: &TicketRecord) -> Result<v1::Ticket, Refusal> {
        let assigned = views::match_of(&self.store, stored).await?;
        Ok(self.after(Duration::ZERO, self.reading(stored, assigned).await?).await)
    }

    /// The ticket once its players have something to do, or as it is after `wait`.
    pub(crate) async fn await_news(&self, id: &Id, wait: Duration) -> Result<v1::Ticket, Refusal> {
        let until = Instant::now() + wait.min(LONGEST_HOLD);
        let watch = (!wait.is_zero()).then(|| self.watchers.watch(id.clone(), Interest::Prompts));
        let mut ticket = self.stored(id).await?;
        if let Some(mut watch) = watch.filter(|_| !is_news(&ticket)) {
            // `None` when the ticket is gone or the server is stopping.
            let news = async {
                loop {
                    let ticket = watch.changed().await.ok()??;
                    if is_news(&ticket) {
                        return Some(ticket);
                    }
                }
            };
            ticket = match timeout_at(until, news).await {
                Ok(Some(ticket)) => ticket,
                _ => self.stored(id).await?,
            };
        }
        self.show(&ticket).await
    }

    /// The stream makes each message when its reader asks for it, so nothing piles up behind one
    /// that is slow: it gets the ticket as it is by then.
    pub(crate) async fn follow(self: Arc<Self>, id: Id) -> Result<Updates, Refusal> {
        let mut watch = self.watchers.watch(id.clone(), Interest::Everything);
        let stored = self.stored(&id).await?;
        let assigned = views::match_of(&self.store, &stored).await?;
        let mut reading = self.reading(&stored, assigned).await?;
        let updates = async_stream::try_stream! {
            let mut changed = false;
            loop {
                yield self.after(reading.taken.elapsed(), reading.clone()).await;
                if reading.state.is_finished() {
                    break;
                }
                changed = changed || timeout_at(self.next_refresh(), watch.woken()).await.is_ok();
                if changed && let Ok(new) = Box::pin(timeout(SILENCE, self.read_again(&id, &reading))).await {
                    (reading, changed) = (new?, false);
                }
            }
        };
        Ok(updates.boxed())
    }

    fn next_refresh(&self) -> Instant {
        let beats = (self.first_beat.elapsed() + REFRESH).as_millis() / BEAT.as_millis();
        self.first_beat + Duration::from_millis((beats * BEAT.as_millis()) as u64)
    }

    /// The body is read and decoded again only if it is a new one.
    async fn read_again(&self, id: &Id, last: &Reading) -> Result<Reading, Refusal> {
        let status =
            self.watchers.patiently(|| self.store.ticket_statuses(vec![id.clone()])).await?;
        if let Some(stored) = status.into_iter().flatten().next()
            && stored.version == last.version
            && stored.state != State::Searching
        {
            let assigned =
                self.watchers.patiently(|| views::match_of(&self.store, &stored)).await?;
            let ticket = views::with_status(last.ticket.clone(), &stored, assigned)?;
            return Ok(Reading::of(&stored, ticket, None));
        }
        let stored = self.watchers.patiently(|| self.store.ticket(id.clone())).await?;
        let stored = stored.ok_or_else(|| Refusal::NoTicket(id.clone()))?;
        let assigned = self.watchers.patiently(|| views::match_of(&self.store, &stored)).await?;
        self.reading(&stored, assigned).await
    }

    async fn reading(
        &self,
        stored: &TicketRecord,
        assigned: Option<MatchRecord>,
    ) -> Result<Reading, Refusal> {
        let decoded = views::decode(stored)?;
        let ticket = views::native_ticket(stored, &decoded, assigned)?;
        let queue = match stored.state {
            State::Searching if !ticket.queue.is_empty() => self.catalog.queue(&ticket.queue).await,
            _ => None,
        };
        let place = queue.map(|queue| (Text::new(&ticket.queue), queue.segment_of(&decoded)));
        Ok(Reading::of(stored, ticket, place))
    }

    /// The ticket as it is some time after a reading, if it has not changed.
    async fn after(&self, passed: Duration, reading: Reading) -> v1::Ticket {
        let Reading { mut ticket, state, .. } = reading;
        let waited = reading.waited + if state.is_finished() { Duration::ZERO } else { passed };
        ticket.elapsed_seconds = Some(views::seconds(waited));
        if let Some(check) = &mut ticket.ready_check {
            let left = reading.check_left.map(|left| left.saturating_sub(passed));
            check.seconds_left = left.map(views::seconds);
        }
        if state == State::Searching {
            let now = reading.create_time + waited;
            let (outlook, segment) = match reading.place {
                Some((queue, segment)) => {
                    (self.outlooks.of(&queue, &self.store, &self.catalog, now).await, segment)
                }
                None => Default::default(),
            };
            let mut estimate = outlook.waits.estimate(&segment, waited, now);
            ticket.search = outlook.searches.of(&ticket.id, waited, now);
            if let Some(standstill) = &outlook.standstill {
                estimate = estimate.max(waited + standstill.expected_for);
                let search = ticket.search.get_or_insert_default();
                (search.obstacle, search.clears_in_seconds) = (standstill.obstacle.into(), None);
            }
            ticket.estimated_wait_seconds = Some(views::seconds(estimate));
        }
        ticket
    }
}

fn is_news(ticket: &TicketRecord) -> bool {
    let is_asked = ticket.ready_check.as_ref().is_some_and(|check| !check.awaited.is_empty());
    is_asked || ticket.state.is_finished()
}
