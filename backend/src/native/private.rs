//! A queue's private matches, which need no round and go to the director like any other.

use std::sync::atomic::Ordering::Relaxed;

use matchwright_model::{Id, Text, with_matchmaker_data};
use matchwright_proto::v1::{self, poll_response::Event};
use matchwright_store::{Error, Lease, Offer, TakenOffer};
use prost::Message;

use super::{
    claim::{CLAIM_BATCH, Claimer},
    entrants::Entrants,
    queue::Queue,
    vacancies::Vacancies,
};

impl Claimer {
    /// Claims and sends those that the poll has room for, oldest first.
    pub(super) async fn claim_private(
        &self,
        queue: &Queue,
        vacancies: &Vacancies,
    ) -> Result<u32, Error> {
        let (store, mut sent) = (&queue.matchmaker.store, 0);
        let mut offers = store.offers(queue.name.as_str().into()).await?;
        offers.retain(|offer| vacancies.admits(offer.regions.iter().map(Text::as_str)));
        for batch in offers.chunks(CLAIM_BATCH) {
            let Ok(room) = self.events.reserve_many(batch.len()).await else { break };
            let left = self.allowance.update(Relaxed, Relaxed, |it| it.saturating_sub(batch.len()));
            let lease = |offer: &Offer| Lease { match_id: offer.id.clone(), token: Id::random() };
            let leases = Vec::from_iter(batch.iter().take(left).map(lease));
            let taken = store.take_offers(leases.clone(), self.lease).await?;
            let claimed = Vec::from_iter(leases.iter().zip(taken).filter_map(as_claimed));
            queue.matchmaker.journal.claimed(&queue.name, &claimed);
            claimed.iter().for_each(|one| queue.follow(one, Entrants::default()));
            sent += claimed.len() as u32;
            for (one, place) in claimed.into_iter().zip(room) {
                place.send(Ok(Event::Claimed(one)));
            }
        }
        Ok(sent)
    }
}

fn as_claimed((lease, taken): (&Lease, Option<TakenOffer>)) -> Option<v1::ClaimedMatch> {
    let TakenOffer { body, seed } = taken?;
    let game = v1::Match::decode(body).inspect_err(|error| {
        tracing::error!(id = %lease.match_id, %error, "a private match is unreadable");
    });
    Some(v1::ClaimedMatch {
        r#match: Some(with_matchmaker_data(game.ok()?)),
        lease: Some(v1::Lease { match_id: (&lease.match_id).into(), token: (&lease.token).into() }),
        seed: seed.into(),
        ..Default::default()
    })
}
