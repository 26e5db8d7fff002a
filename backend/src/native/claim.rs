//! From a round's accepted proposals to matches that the director holds under a lease.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use matchwright_config::QueueConfig;
use matchwright_model::{Id, Traits, rate_seats_by_role, unopened_places, with_matchmaker_data};
use matchwright_proto::v1::{self, poll_response::Event};
use matchwright_store::{Error, Lease, NewMatch, Shortfall};
use prost::Message;
use tokio::{sync::mpsc, time::Instant};

use super::{
    backfills::{Claimable, TraitReader, roster_of},
    entrants::Entrants,
    queue::Queue,
};
use crate::round::{RoundKind, versions};

/// Leases run from the claim, so matches are claimed only this far ahead of the caller's reading.
pub(super) const CLAIM_BATCH: usize = 250;

/// Claims for all the queues of one poll.
pub(super) struct Claimer {
    pub(super) lease: Duration,
    /// How many more matches its queues may claim between them.
    pub(super) allowance: AtomicUsize,
    pub(super) events: mpsc::Sender<Result<Event, Error>>,
}

impl Queue {
    /// Has the ledger see what becomes of a match.
    pub(super) fn follow(&self, claimed: &v1::ClaimedMatch, entrants: Entrants) {
        if let Some(v1::Lease { match_id, token }) = &claimed.lease {
            let lease = Lease { match_id: match_id.as_str().into(), token: token.as_str().into() };
            self.ledger.claimed(&self.name, lease, entrants);
        }
    }
}

impl Claimer {
    /// Claims and sends proposals in order, until they or the allowance run out or the caller leaves.
    pub(super) async fn claim(
        &self,
        queue: &Queue,
        mark: Option<&v1::ExperimentSide>,
        mut accepted: &[Claimable],
        began: Instant,
    ) -> Result<u32, Error> {
        let (mut sent, traits) = (0, TraitReader::new(&queue.config));
        while !accepted.is_empty() {
            let wanted = accepted.len().min(CLAIM_BATCH);
            let Ok(room) = self.events.reserve_many(wanted).await else { break };
            let allowed = self
                .allowance
                .update(Relaxed, Relaxed, |left| left.saturating_sub(wanted))
                .min(wanted);
            let Some(batch) = accepted.split_off(..allowed).filter(|batch| !batch.is_empty())
            else {
                break;
            };

            let (claims, offers): (Vec<_>, Vec<_>) =
                batch.iter().map(|next| self.offer(queue, mark, &traits, next)).unzip();
            let won = queue.round(RoundKind::Queue).claim_matches(claims).await?;
            let claimed: Vec<_> = offers
                .into_iter()
                .zip(batch)
                .zip(won)
                .filter_map(|(offered, won)| won.then_some(offered))
                .map(|(offer, next)| {
                    queue.follow(&offer, queue.entrants(&next.proposal, &offer, began));
                    offer
                })
                .collect();
            queue.matchmaker.journal.claimed(&queue.name, &claimed);
            sent += claimed.len() as u32;
            self.allowance.fetch_add(allowed - claimed.len(), Relaxed);
            for (offer, place) in claimed.into_iter().zip(room) {
                place.send(Ok(Event::Claimed(offer)));
            }
        }
        Ok(sent)
    }

    fn offer(
        &self,
        queue: &Queue,
        mark: Option<&v1::ExperimentSide>,
        traits: &TraitReader<'_>,
        Claimable { proposal, joins, joined }: &Claimable,
    ) -> (NewMatch, v1::ClaimedMatch) {
        let lease = Lease { match_id: Id::clustered(), token: Id::random() };
        let offered =
            v1::Lease { match_id: (&lease.match_id).into(), token: (&lease.token).into() };
        let mut made = v1::Match {
            id: offered.match_id.clone(),
            function: queue.function_label(),
            experiment: mark.cloned(),
            rating: Some(queue.config.match_rating()),
            matchmaker_layout: joins.is_none().then(|| queue.config.matchmaker_layout()).flatten(),
            ..roster_of(proposal)
        };
        rate_seats_by_role(&mut made, queue.config.rating_attribute());
        let tickets: Vec<_> = proposal.tickets().map(|ticket| &**ticket).collect();
        let traits = traits.read(&tickets, made.properties.as_ref());
        let claim = NewMatch {
            lease,
            duration: self.lease,
            tickets: versions(proposal),
            body: made.encode_to_vec().into(),
            traits: traits.encode_to_vec().into(),
            ready_check: queue.config.ready_check,
            joins: joins.clone(),
            shortfall: shortfall(&made, traits, &queue.config),
        };
        let mut made = with_matchmaker_data(made);
        if let Some(joined) = joined {
            let whole = with_matchmaker_data(v1::Match::clone(joined));
            (made.region, made.matchmaker_data) = (whole.region, whole.matchmaker_data);
        }
        let claimed = v1::ClaimedMatch {
            r#match: Some(made),
            lease: Some(offered),
            needs_confirming: claim.ready_check.is_some(),
            joins: joins.as_ref().map(|joins| (&joins.match_id).into()).unwrap_or_default(),
            ..Default::default()
        };
        (claim, claimed)
    }
}

/// What opens at a new match's assignment, in a queue with `auto_backfill`.
fn shortfall(made: &v1::Match, mut traits: Traits, queue: &QueueConfig) -> Option<Shortfall> {
    let lifetime = queue.auto_backfill?;
    let places = unopened_places(made, &BTreeSet::new());
    (!places.is_empty()).then(|| {
        traits.describe(made, "", queue.trait_names());
        let (queue, body) = (made.queue.as_str().into(), traits.encode_to_vec().into());
        Shortfall { queue, body, places, lifetime }
    })
}
