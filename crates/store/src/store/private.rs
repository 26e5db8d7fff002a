//! The calls on private matches.

use std::time::Duration;

use matchwright_model::{Text, storage::Error};
use rand::seq::SliceRandom;

use super::Store;
use crate::{
    format::offers_of,
    records::{Booked, Lease, NewPrivateMatch, Offer, TakenOffer},
};

/// The most offers that are read at once.
const OFFERS_READ: usize = 1_000;

impl Store {
    /// Makes a match and all its tickets, or nothing, and offers it to its queue's directors.
    pub async fn book_match(&self, new: NewPrivateMatch) -> Result<Booked, Error> {
        self.one(new, |draft, new| draft.book_match(new)).await
    }

    /// Oldest first. Of very many it gives a sample, so that those of a full region hide no others.
    pub async fn offers(&self, queue: Text) -> Result<Vec<Offer>, Error> {
        let mut listed = self.tables().listed(&offers_of(&queue)).await?;
        if listed.len() > OFFERS_READ {
            listed.shuffle(&mut rand::rng());
            listed.truncate(OFFERS_READ);
        }
        let found = self.each(listed, move |draft, id| draft.get_offer(&queue, id)).await?;
        let mut offers = Vec::from_iter(found.into_iter().flatten());
        offers.sort_by_key(|offer| offer.create_time);
        Ok(offers)
    }

    /// Puts those that are still on offer under these leases.
    pub async fn take_offers(
        &self,
        leases: Vec<Lease>,
        duration: Duration,
    ) -> Result<Vec<Option<TakenOffer>>, Error> {
        self.claim_each(leases, move |draft, lease| draft.take_offer(lease, duration)).await
    }
}
