//! The calls on tickets and players, and Open Match's claims.

use bytes::Bytes;
use matchwright_model::{Id, Text, storage::Error};

use super::{Store, runner::no_answer};
use crate::{
    format::{Table, Ticket},
    records::{
        AssignmentGroup, Ban, Beat, Claim, Claimed, Created, NewTicket, PlayerRecord, Searching,
        State, TicketRecord,
    },
};

/// The most tickets that one step assigns, unless they must go together, and the most that their
/// copies of the assignment come to.
const ASSIGN_STEP: usize = 500;
const ASSIGN_STEP_BYTES: usize = 1 << 20;

impl Store {
    pub async fn create_ticket(&self, ticket: NewTicket) -> Result<Created, Error> {
        self.create_tickets(vec![ticket]).await?.pop().ok_or_else(no_answer)
    }

    pub async fn create_tickets(&self, tickets: Vec<NewTicket>) -> Result<Vec<Created>, Error> {
        let bytes = tickets.iter().map(|new| new.body.len()).sum::<usize>() / tickets.len().max(1);
        let outcomes = self.run(tickets, bytes, |draft, new| draft.create_ticket(new)).await?;
        let created = outcomes.into_iter().map(|outcome| match outcome {
            Err(Error::OverQuota(excess)) => Ok(Created::OverQuota(excess)),
            outcome => outcome,
        });
        created.collect()
    }

    pub async fn ticket(&self, id: Id) -> Result<Option<TicketRecord>, Error> {
        self.about(id, |draft, id| draft.get_ticket(id)).await
    }

    pub async fn tickets(&self, ids: Vec<Id>) -> Result<Vec<Option<TicketRecord>>, Error> {
        self.each(ids, |draft, id| draft.get_ticket(id)).await
    }

    /// As [`Self::tickets`], with their bodies left empty and unread.
    pub async fn ticket_statuses(&self, ids: Vec<Id>) -> Result<Vec<Option<TicketRecord>>, Error> {
        self.each(ids, |draft, id| draft.get_status(id)).await
    }

    /// Replaces the body of a ticket that is still searching at `version`, keeping its place.
    pub async fn edit_ticket(
        &self,
        id: Id,
        version: u64,
        body: Bytes,
    ) -> Result<Option<TicketRecord>, Error> {
        self.about(id, move |draft, id| draft.edit_ticket(id, version, &body)).await
    }

    /// As [`Self::edit_ticket`], with these `players` from now on, unless one of them cannot queue.
    pub async fn regroup(
        &self,
        id: Id,
        version: u64,
        body: Bytes,
        players: Vec<Text>,
    ) -> Result<Option<Result<TicketRecord, Created>>, Error> {
        self.about(id, move |draft, id| draft.regroup(id, version, &body, &players)).await
    }

    /// Keeps an unfinished ticket from vanishing. It may also replace the body that the ticket has
    /// at a version, which voids no proposal or claim.
    pub async fn heartbeat(
        &self,
        id: Id,
        refresh: Option<(u64, Bytes)>,
    ) -> Result<Option<(Beat, TicketRecord)>, Error> {
        self.heard(self.about(id, move |draft, id| draft.heartbeat(id, refresh.as_ref())).await)
    }

    /// Cancels an unfinished ticket, voiding the native match that holds it. Until the deadline of
    /// a ready check, that is a decline by all of its players.
    pub async fn cancel_ticket(&self, id: Id) -> Result<Option<TicketRecord>, Error> {
        self.one(id, |draft, id| draft.cancel_ticket(id)).await
    }

    /// Gives them as [`Self::ticket_statuses`] does.
    pub async fn cancel_tickets(&self, ids: Vec<Id>) -> Result<Vec<Option<TicketRecord>>, Error> {
        self.each(ids, |draft, id| draft.cancel_unread(id)).await
    }

    /// Cancels a ticket even if it is assigned. Either call removes one that is damaged.
    pub async fn delete_ticket(&self, id: Id) -> Result<(), Error> {
        self.one(id, |draft, id| draft.delete_ticket(id)).await
    }

    /// Expires, each with a reason, tickets that are still searching at the given revisions.
    pub async fn give_up_tickets(&self, tickets: Vec<(Id, u64, Text)>) -> Result<Vec<bool>, Error> {
        self.each(tickets, |draft, (id, revision, why)| draft.give_up_ticket(id, *revision, why))
            .await
    }

    pub async fn player(&self, id: Text) -> Result<PlayerRecord, Error> {
        self.one(id, |draft, id| draft.get_player(id)).await
    }

    /// Cancels a player's unfinished ticket, with no penalty, and drops their cooldown, their
    /// private data in their latest match, and the lookups by their id. Finished tickets and rosters
    /// are other players' too, and keep the id until they age out.
    pub async fn forget_player(&self, id: Text) -> Result<(), Error> {
        self.one(id, |draft, id| draft.forget_player(id)).await
    }

    /// Cancels each one's unfinished ticket, with no penalty, and refuses their new ones.
    pub async fn ban_players(&self, bans: Vec<Ban>) -> Result<(), Error> {
        self.each(bans, |draft, ban| draft.ban_player(ban)).await.map(drop)
    }

    /// Every ticket that is searching throughout the call, in no order and perhaps more than once.
    pub async fn searching_tickets(&self) -> Result<Vec<Searching>, Error> {
        self.searching_among(&self.find_tickets(|it| it.state == State::Searching).await?).await
    }

    pub(super) async fn find_tickets(
        &self,
        test: impl Fn(&Ticket) -> bool,
    ) -> Result<Vec<Id>, Error> {
        let mut ids = Vec::new();
        self.scan(Table::Tickets, |id, ticket| ids.extend(test(&ticket).then_some(id))).await?;
        ids.sort_unstable();
        Ok(ids)
    }

    /// Each claim takes all of its tickets and its backfill, or nothing.
    pub async fn claim_tickets(&self, claims: Vec<Claim>) -> Result<Vec<Option<Claimed>>, Error> {
        self.claim_each(claims, |draft, claim| draft.claim_tickets(claim)).await
    }

    /// Assigns tickets whatever holds them, and gives the ids of those that are gone.
    pub async fn assign_tickets(&self, groups: Vec<AssignmentGroup>) -> Result<Vec<Id>, Error> {
        let parts = groups.iter().flat_map(|AssignmentGroup { tickets, assignment }| {
            let part = |ids: &[Id]| AssignmentGroup {
                tickets: ids.into(),
                assignment: assignment.clone(),
            };
            let most = (ASSIGN_STEP_BYTES / assignment.len().max(1)).clamp(1, ASSIGN_STEP);
            tickets.chunks(most).map(part).map(|part| [part])
        });
        let gone = self.each(parts.collect(), |draft, part| draft.assign_tickets(part, false));
        Ok(gone.await?.concat())
    }

    /// Assigns each set of groups whole or not at all, and gives the ids that are gone from each.
    pub async fn assign_all_or_none(
        &self,
        sets: Vec<Vec<AssignmentGroup>>,
    ) -> Result<Vec<Vec<Id>>, Error> {
        self.each(sets, |draft, groups| draft.assign_tickets(groups, true)).await
    }

    /// Returns claimed tickets to searching: any holder's, or one's. Leased ones are left alone.
    pub async fn release_tickets(&self, ids: Vec<Id>, holder: Option<Id>) -> Result<(), Error> {
        self.each(ids, move |draft, id| draft.release_ticket(id, holder.as_ref(), None))
            .await
            .map(drop)
    }

    /// Releases every ticket that was claimed without a lease before this call.
    pub async fn release_all_tickets(&self) -> Result<(), Error> {
        let (now, claimed) =
            (self.now().await?, self.find_tickets(|it| it.holder.is_some()).await?);
        self.each(claimed, move |draft, id| draft.release_ticket(id, None, Some(now)))
            .await
            .map(drop)
    }
}
