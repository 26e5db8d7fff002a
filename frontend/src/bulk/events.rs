//! A queue's share of the change log, as a stream.
//!
//! Each stream reads the log when its caller asks for more, so nothing piles up behind a slow one.
//! The log is its only buffer, and one that outlasts it is told that it has missed events.

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use futures::{StreamExt, stream::BoxStream};
use matchwright_model::Text;
use matchwright_proto::v1;
use matchwright_store::{Cause, Change, Cursor, Ending, Error, Page, Store, TicketChange};
use prost::Message;
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout_at},
};
use tonic::Status;

use super::statuses::{self, Details, READ_TOGETHER};
use crate::{refusals::Refusal, watch::Watchers};

/// For one tenant at one frontend. Each reads all of the tenant's log.
const MAX_STREAMS: usize = 64;

/// A quiet stream speaks this often, so that its cursor stays fresh and no proxy closes it.
const SILENCE: Duration = Duration::from_secs(10);

/// A message ends at either bound.
const EVENTS_PER_MESSAGE: usize = 1_000;
const MESSAGE_BYTES: usize = 1 << 20;

pub(super) type Events = BoxStream<'static, Result<v1::QueueEvents, Status>>;

pub(super) struct Followers {
    store: Store,
    watchers: Arc<Watchers>,
    places: Arc<Semaphore>,
}

impl Followers {
    pub(super) fn new(store: Store, watchers: Arc<Watchers>) -> Self {
        Self { store, watchers, places: Arc::new(Semaphore::new(MAX_STREAMS)) }
    }

    pub(super) async fn follow(
        &self,
        queue: Text,
        from: Option<Cursor>,
    ) -> Result<Events, Refusal> {
        let place = self.places.clone().try_acquire_owned();
        let place = place.map_err(|_| Refusal::TooManyStreams(MAX_STREAMS))?;
        let (store, watchers) = (self.store.clone(), self.watchers.clone());
        let mut growth = watchers.growth();
        let (mut page, mut end) = read(&store, from.clone()).await?;
        let mut missed = page.reset && from.is_some();
        let mut start = from.filter(|_| !missed).unwrap_or_else(|| end.clone());

        let messages = async_stream::try_stream! {
            let (_place, mut speak_by) = (place, Instant::now());
            loop {
                let news = news_of(&queue, std::mem::take(&mut page.changes));
                let mut message = v1::QueueEvents { missed, ..Default::default() };
                let mut bytes = 0;
                for changes in news.chunks(READ_TOGETHER) {
                    for event in watchers.patiently(|| events(&store, changes)).await? {
                        if message.events.len() == EVENTS_PER_MESSAGE || bytes > MESSAGE_BYTES {
                            // The log has no place in the middle of a page to resume from.
                            (message.cursor, bytes) = (start.to_string(), 0);
                            yield std::mem::take(&mut message);
                        }
                        let event = event?;
                        bytes += event.encoded_len();
                        message.events.push(event);
                    }
                }
                if missed || !news.is_empty() || Instant::now() >= speak_by {
                    yield v1::QueueEvents { cursor: end.to_string(), ..message };
                    speak_by = Instant::now() + SILENCE;
                }
                if page.caught_up {
                    _ = timeout_at(speak_by, watchers.grown(&mut growth)).await;
                }
                start = end;
                (page, end) = watchers.patiently(|| read(&store, Some(start.clone()))).await?;
                missed = page.reset;
            }
        };
        Ok(messages.boxed())
    }
}

async fn read(store: &Store, after: Option<Cursor>) -> Result<(Page, Cursor), Error> {
    let mut feed = after.map_or_else(|| store.feed(), |cursor| store.feed_from(cursor));
    let page = feed.next().await?;
    Ok((page, feed.cursor().unwrap_or_default()))
}

fn news_of(queue: &Text, changes: Vec<Change>) -> Vec<TicketChange> {
    let is_news = |cause| {
        use Cause::*;
        matches!(cause, Created | CheckStarted | Assigned | Joined | Returned(_) | Ended(_))
    };
    let of_queue = changes.into_iter().filter_map(|change| match change {
        Change::Ticket(change) if change.queue.as_ref() == Some(queue) => Some(change),
        _ => None,
    });
    of_queue.filter(|change| is_news(change.cause)).collect()
}

/// Whether the ticket has more to show than the log has.
fn needs_a_read(change: &TicketChange) -> bool {
    match change.cause {
        Cause::Assigned | Cause::Joined => change.assignment.is_none(),
        Cause::Ended(ending) => ending != Ending::Cancelled,
        cause => cause == Cause::CheckStarted,
    }
}

/// Each event is made only when it is asked for, since one may hold much private data.
async fn events(
    store: &Store,
    changes: &[TicketChange],
) -> Result<impl Iterator<Item = Result<v1::QueueEvent, Refusal>>, Error> {
    let ids = changes.iter().filter(|change| needs_a_read(change)).map(|change| change.id.clone());
    let tickets = store.ticket_statuses(Vec::from_iter(ids)).await?.into_iter().flatten();
    let tickets = HashMap::from_iter(tickets.map(|ticket| (ticket.id.clone(), ticket)));
    let details = Details::of(store, tickets.values()).await?;
    Ok(changes.iter().filter_map(move |change| {
        let state = change.state?;
        // One that has moved on since has a later event, which tells the rest.
        let unmoved = tickets.get(&change.id).filter(|ticket| {
            let same_match = state.has_ended() || ticket.match_id == change.match_id;
            needs_a_read(change) && ticket.state == state && same_match
        });
        let status = match unmoved {
            Some(ticket) => details.status(ticket),
            None => statuses::logged(change, state),
        };
        let time = Some(change.time.into());
        Some(status.map(|status| v1::QueueEvent { time, ticket: Some(status) }))
    }))
}
