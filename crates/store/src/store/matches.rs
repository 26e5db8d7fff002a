//! The calls on native matches: leases, ready checks and open seats.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Text};

use crate::{
    Answer, Error, HeldMatch, Lease, LeaseState, MatchAssignment, MatchRecord, NewMatch,
    NewOpening, Opening, Store, TicketRecord, operation as op, records::StoredMatch,
};

impl Store {
    /// Each match takes all of its tickets and its seats, or nothing.
    pub async fn claim_matches(&self, matches: Vec<NewMatch>) -> Result<Vec<bool>, Error> {
        self.add_claims(matches.into_iter().map(|new| op::ClaimMatch { new }).collect()).await
    }

    pub async fn renew_matches(
        &self,
        leases: Vec<Lease>,
        duration: Duration,
    ) -> Result<Vec<LeaseState>, Error> {
        self.run_each(leases, |lease| op::RenewMatch { lease, duration }).await
    }

    /// Renews leases, and starts the ready checks that have yet to start.
    pub async fn confirm_matches(
        &self,
        leases: Vec<Lease>,
        duration: Duration,
    ) -> Result<Vec<LeaseState>, Error> {
        self.run_each(leases, |lease| op::ConfirmMatch { lease, duration }).await
    }

    /// Accepts a ticket's match for one of its players, or for all. It counts as a heartbeat.
    pub async fn accept_match(
        &self,
        id: Id,
        player: Option<Text>,
    ) -> Result<Option<(Answer, TicketRecord)>, Error> {
        self.run_one(op::AcceptMatch { id, player }).await
    }

    /// Ends a ticket and voids its match. That player gets a cooldown, or else all of the ticket's.
    pub async fn decline_match(
        &self,
        id: Id,
        player: Option<Text>,
    ) -> Result<Option<(Answer, TicketRecord)>, Error> {
        self.run_one(op::DeclineMatch { id, player }).await
    }

    pub async fn held_matches(&self, leases: Vec<Lease>) -> Result<Vec<Option<HeldMatch>>, Error> {
        self.run_each(leases, |lease| op::GetHeldMatch { lease }).await
    }

    /// Assigns those that are [`LeaseState::Held`]. A repeat changes nothing.
    pub async fn assign_matches(
        &self,
        matches: Vec<MatchAssignment>,
    ) -> Result<Vec<LeaseState>, Error> {
        self.add_all(matches.into_iter().map(|given| op::AssignMatch { given }).collect()).await
    }

    pub async fn release_matches(&self, leases: Vec<Lease>) -> Result<Vec<LeaseState>, Error> {
        self.run_each(leases, |lease| op::ReleaseMatch { lease }).await
    }

    /// A native match, once it is assigned.
    pub async fn assigned_match(&self, id: Id) -> Result<Option<MatchRecord>, Error> {
        self.run_one(op::GetMatch { id }).await?.map(StoredMatch::whole).transpose()
    }

    pub async fn assigned_matches(&self, ids: Vec<Id>) -> Result<Vec<MatchRecord>, Error> {
        let found = self.run_each(ids, |id| op::GetMatch { id }).await?;
        found.into_iter().flatten().map(StoredMatch::whole).collect()
    }

    /// Closes an assigned match to joiners for good, and gives it with its final roster.
    pub async fn finish_match(&self, id: Id) -> Result<Option<MatchRecord>, Error> {
        self.run_one(op::FinishMatch { id }).await?.map(StoredMatch::whole).transpose()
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
        self.run_one(op::EraseFromMatch { id, revision, roster, player }).await
    }

    /// False, with nothing changed, when the match has moved on, finished or gone.
    pub async fn open_seats(&self, new: NewOpening) -> Result<bool, Error> {
        self.add_one(op::OpenSeats { new }).await
    }

    /// Closes a match's open seats, and voids the claims on them.
    pub async fn close_seats(&self, match_id: Id) -> Result<(), Error> {
        self.run_one(op::CloseSeats { match_id }).await
    }

    pub async fn openings(&self, match_ids: Vec<Id>) -> Result<Vec<Option<Opening>>, Error> {
        self.run_each(match_ids, |match_id| op::GetOpening { match_id }).await
    }

    /// The openings of one queue's matches, in no order.
    pub async fn openings_of(&self, queue: Text) -> Result<Vec<Opening>, Error> {
        let parts = self.scan(|from| op::ScanOpenings { queue: queue.clone(), from }).await?;
        Ok(parts.into_iter().flatten().collect())
    }
}
