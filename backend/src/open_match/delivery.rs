//! The way from a cycle to one caller. A cycle never waits for a caller to read, and a match that
//! is known not to have reached its caller is released.

use std::{sync::Arc, time::Duration};

use futures::{Stream, stream};
use matchwright_model::Id;
use matchwright_proto::openmatch::FetchMatchesResponse;
use matchwright_server::CancellationToken;
use matchwright_store::{Claimed, Store};
use tokio::{
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
    time::Instant,
};

use super::{failure::Failure, proposal::Proposal};

struct Delivery {
    proposal: Arc<Proposal>,
    claimed: Claimed,
    /// When the claim ends. From then on its tickets may be in another match.
    lapses: Instant,
}

/// What a call's claims are made with.
#[derive(Clone)]
pub(super) struct Terms {
    pub(super) store: Store,
    pub(super) holder: Id,
    pub(super) pending_timeout: Duration,
}

/// Where the cycle puts a call's matches.
pub(super) struct Outbox {
    deliveries: UnboundedSender<Result<Delivery, Failure>>,
    left: CancellationToken,
    terms: Terms,
}

/// Where the caller's stream reads them.
struct Inbox {
    deliveries: UnboundedReceiver<Result<Delivery, Failure>>,
    left: CancellationToken,
    terms: Terms,
}

pub(super) fn open(
    terms: Terms,
) -> (Outbox, impl Stream<Item = Result<FetchMatchesResponse, Failure>>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let left = CancellationToken::new();
    let inbox = Inbox { deliveries: receiver, left: left.clone(), terms: terms.clone() };
    let replies = stream::unfold(inbox, |mut inbox| async { Some((inbox.next().await?, inbox)) });
    (Outbox { deliveries: sender, left, terms }, replies)
}

impl Outbox {
    pub(super) fn holder(&self) -> &Id {
        &self.terms.holder
    }

    pub(super) fn caller_left(&self) -> impl Future<Output = ()> + use<> {
        self.left.clone().cancelled_owned()
    }

    /// `asked` is a moment before the store made the claim.
    pub(super) fn send(&self, proposal: Arc<Proposal>, claimed: Claimed, asked: Instant) {
        let delivery = Delivery { proposal, claimed, lapses: asked + self.terms.pending_timeout };
        if let Err(unsent) = self.deliveries.send(Ok(delivery)) {
            self.terms.give_back(unsent.0.into_iter().collect());
        }
    }

    pub(super) fn end(self, failure: Option<Failure>) {
        if let Some(failure) = failure {
            tracing::warn!(error = ?failure.to_string(), "a FetchMatches call failed");
            _ = self.deliveries.send(Err(failure));
        }
    }
}

impl Inbox {
    async fn next(&mut self) -> Option<Result<FetchMatchesResponse, Failure>> {
        loop {
            match self.deliveries.recv().await? {
                Ok(Delivery { proposal, claimed, lapses }) if Instant::now() < lapses => {
                    return Some(Ok(FetchMatchesResponse {
                        r#match: Some(proposal.delivered(claimed)),
                    }));
                }
                Ok(_) => tracing::warn!(
                    "a caller read so slowly that a match's claim lapsed; the match is dropped"
                ),
                Err(failure) => return Some(Err(failure)),
            }
        }
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.left.cancel();
        self.deliveries.close();
        self.terms
            .give_back(std::iter::from_fn(|| self.deliveries.try_recv().ok()).flatten().collect());
    }
}

impl Terms {
    fn give_back(&self, mut undelivered: Vec<Delivery>) {
        undelivered.retain(|delivery| Instant::now() < delivery.lapses);
        if undelivered.is_empty() {
            return;
        }
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        let Self { store, holder, .. } = self.clone();
        // If the store fails here, the claims still lapse by themselves.
        runtime.spawn(async move {
            let tickets = undelivered
                .iter()
                .flat_map(|delivery| delivery.proposal.tickets())
                .map(|ticket| ticket.id)
                .collect();
            store.release_tickets(tickets, Some(holder)).await?;
            for opened in
                undelivered.iter().filter_map(|delivery| delivery.proposal.opened_backfill())
            {
                store.delete_backfill(opened.clone()).await?;
            }
            Ok::<_, matchwright_store::Error>(())
        });
    }
}
