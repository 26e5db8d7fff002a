//! The calls on native matches: leases, ready checks and open seats.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Text, storage::Error};

use super::Store;
use crate::{
    format::{Match, Table},
    records::{
        Answer, HeldMatch, Lease, LeaseState, MatchAssignment, MatchRecord, NewMatch, NewOpening,
        Opening, TicketRecord, Unfilled,
    },
};

impl Store {
    /// Each match takes all of its tickets and its seats, or nothing.
    pub async fn claim_matches(&self, matches: Vec<NewMatch>) -> Result<Vec<bool>, Error> {
        self.claim_each(matches, |draft, new| draft.claim_match(new)).await
    }

    pub async fn renew_matches(
        &self,
        leases: Vec<Lease>,
        duration: Duration,
    ) -> Result<Vec<LeaseState>, Error> {
        self.each(leases, move |draft, lease| draft.renew_match(lease, duration)).await
    }

    /// Renews leases, and starts the ready checks that have yet to start.
    pub async fn confirm_matches(
        &self,
        leases: Vec<Lease>,
        duration: Duration,
    ) -> Result<Vec<LeaseState>, Error> {
        self.each(leases, move |draft, lease| draft.confirm_match(lease, duration)).await
    }

    /// Accepts a ticket's match for one of its players, or for all. It counts as a heartbeat.
    pub async fn accept_match(
        &self,
        id: Id,
        player: Option<Text>,
    ) -> Result<Option<(Answer, TicketRecord)>, Error> {
        self.heard(self.about(id, move |draft, id| draft.accept_match(id, player.as_ref())).await)
    }

    /// Ends a ticket and voids its match. That player gets a cooldown, or else all of the ticket's.
    pub async fn decline_match(
        &self,
        id: Id,
        player: Option<Text>,
    ) -> Result<Option<(Answer, TicketRecord)>, Error> {
        self.about(id, move |draft, id| draft.decline_match(id, player.as_ref())).await
    }

    pub async fn held_matches(&self, leases: Vec<Lease>) -> Result<Vec<Option<HeldMatch>>, Error> {
        self.each(leases, |draft, lease| draft.get_held_match(lease)).await
    }

    /// How each lease stands and, if it is over, how long ago it ended.
    pub async fn leases(&self, leases: Vec<Lease>) -> Result<Vec<(LeaseState, Duration)>, Error> {
        self.each(leases, |draft, lease| draft.get_lease(lease)).await
    }

    /// Assigns those that are [`LeaseState::Held`]. A repeat changes nothing.
    pub async fn assign_matches(
        &self,
        matches: Vec<MatchAssignment>,
    ) -> Result<Vec<LeaseState>, Error> {
        self.each(matches, |draft, given| draft.assign_match(given)).await
    }

    pub async fn release_matches(&self, leases: Vec<Lease>) -> Result<Vec<LeaseState>, Error> {
        self.each(leases, |draft, lease| draft.release_match(lease)).await
    }

    /// A native match, once it is assigned.
    pub async fn assigned_match(&self, id: Id) -> Result<Option<MatchRecord>, Error> {
        self.about(id, |draft, id| draft.get_match(id)).await
    }

    pub async fn assigned_matches(&self, ids: Vec<Id>) -> Result<Vec<MatchRecord>, Error> {
        Ok(self.each(ids, |draft, id| draft.get_match(id)).await?.into_iter().flatten().collect())
    }

    /// The assigned matches that have no result, in no order and perhaps more than once.
    pub async fn unfinished_match_ids(&self) -> Result<Vec<Id>, Error> {
        let mut ids = Vec::new();
        let add = |id, game: Match| {
            ids.extend((game.assignment.is_some() && !game.finished).then_some(id))
        };
        self.scan(Table::Matches, add).await?;
        Ok(ids)
    }

    /// Closes an assigned match to joiners for good, and gives it with its final roster.
    pub async fn finish_match(&self, id: Id) -> Result<Option<MatchRecord>, Error> {
        self.about(id, |draft, id| draft.finish_match(id)).await
    }

    /// Replaces the roster that a match has at `revision` with one that no longer names `player`,
    /// and drops whatever else the match holds of them. Every seat must keep its place.
    pub async fn erase_from_match(
        &self,
        id: Id,
        revision: u64,
        roster: Bytes,
        player: Text,
    ) -> Result<bool, Error> {
        self.about(id, move |draft, id| {
            draft.erase_from_match(id, revision, &roster, &player).is_some()
        })
        .await
    }

    /// False, with nothing changed, when the match has moved on, finished or gone.
    pub async fn open_seats(&self, new: NewOpening) -> Result<bool, Error> {
        self.one(new, |draft, new| draft.open_seats(new).is_some()).await
    }

    /// Closes a match's open seats, and voids the claims on them.
    pub async fn close_seats(&self, match_id: Id) -> Result<(), Error> {
        self.about(match_id, |draft, id| draft.close_seats(id)).await
    }

    pub async fn openings(&self, match_ids: Vec<Id>) -> Result<Vec<Option<Opening>>, Error> {
        self.each(match_ids, |draft, id| draft.get_opening(id)).await
    }

    /// The same openings, each with its match's roster.
    pub async fn unfilled(&self, match_ids: Vec<Id>) -> Result<Vec<Option<Unfilled>>, Error> {
        self.each(match_ids, |draft, id| draft.get_unfilled(id)).await
    }

    /// The openings of one queue's matches, in no order.
    pub async fn openings_of(&self, queue: Text) -> Result<Vec<Opening>, Error> {
        let listed = self.tables().listed(&queue).await?;
        let found = self.each(listed, move |draft, id| draft.get_listed_opening(&queue, id));
        Ok(found.await?.into_iter().flatten().collect())
    }
}
