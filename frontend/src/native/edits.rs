//! The calls that rewrite a ticket's body.

use bytes::Bytes;
use matchwright_model::{Id, Invalid, QUEUE_ARGUMENT, Ticket, limits};
use matchwright_proto::v1;
use matchwright_store::{Beat, State, TicketRecord};

use super::Native;
use crate::{
    refusals::{self, Refusal},
    views,
};

/// How often a write starts over because another landed between its read and its write.
const ATTEMPTS: usize = 16;

impl Native {
    pub(super) async fn edit(
        &self,
        mut request: v1::UpdateTicketRequest,
    ) -> Result<TicketRecord, Refusal> {
        let id = Id::from(request.id.as_str());
        if !request.players.is_empty() {
            limits::check_party_size(request.players.len())?;
        }
        self.latency.admit(&mut request.players)?;
        if !request.add_players.is_empty() {
            limits::check_party_size(request.add_players.len())?;
            self.history.quota.check_room_for_tickets()?;
        }
        for (place, joiner) in request.add_players.iter_mut().enumerate() {
            let admitted = self.latency.admit_one(joiner);
            admitted.map_err(|error| error.within(&format!("add_players[{place}]")))?;
        }
        let regroups = !request.add_players.is_empty() || !request.remove_players.is_empty();
        for _ in 0..ATTEMPTS {
            let stored = self.statuses.stored(&id).await?;
            if stored.state != State::Searching {
                return Err(Refusal::NotEditable { state: views::state_name(&stored), id });
            }
            let (ticket, mut edit) = (views::decode(&stored)?, request.clone());
            for player in edit.players.iter_mut().chain(&mut edit.add_players) {
                player.rtt_time = Some((stored.create_time + stored.waited).into());
            }
            if let Some(name) = ticket.fields.attributes.text(QUEUE_ARGUMENT)
                && let Some(queue) = self.catalog.find(name).await?
                && queue.rating.is_some()
            {
                edit.players.iter_mut().for_each(|player| player.recent_opponents.clear());
            }
            let body = ticket.edited_body(edit)?;
            let edited = if regroups {
                self.regroup(&stored, body).await?
            } else {
                let body = self.history.rate_edited(body).await?;
                self.store.edit_ticket(id.clone(), stored.version, body).await?
            };
            if let Some(edited) = edited {
                return Ok(edited);
            }
        }
        Err(Refusal::TicketContended(id))
    }

    /// The changed party is rated as a new one is. `None` if the ticket has moved on.
    async fn regroup(
        &self,
        stored: &TicketRecord,
        body: Bytes,
    ) -> Result<Option<TicketRecord>, Refusal> {
        let body = self.history.rate_new(vec![body]).await.pop().ok_or(Refusal::Unanswered)??;
        let changed = views::decode(&TicketRecord { body: body.clone(), ..stored.clone() })?;
        let players = changed.players().iter().map(|player| player.id.clone()).collect();
        let outcome = self.store.regroup(stored.id.clone(), stored.version, body, players).await?;
        outcome.transpose().map_err(refusals::obstructed)
    }

    /// A heartbeat for a finished ticket changes nothing, and its reply tells the caller the end.
    pub(super) async fn beat(
        &self,
        request: v1::HeartbeatRequest,
    ) -> Result<TicketRecord, Refusal> {
        let v1::HeartbeatRequest { id, player, rtt_ms, location, address } = request;
        let mut samples = v1::Player { rtt_ms, location, address, ..Default::default() };
        self.latency.admit_one(&mut samples)?;
        let id = Id::from(id);
        let is_bare = player.is_empty() && samples.rtt_ms.is_empty();
        let mut stored = if is_bare { None } else { Some(self.statuses.stored(&id).await?) };

        // Every member of a party may ping at once, and one of them wins each time.
        for _ in 0..ATTEMPTS + limits::PARTY_SIZE {
            let refresh = match &stored {
                Some(stored) => self.refresh(stored, &player, &samples)?,
                None => None,
            };
            match self.store.heartbeat(id.clone(), refresh).await? {
                Some((Beat::Heard | Beat::Finished, ticket)) => return Ok(ticket),
                Some((Beat::Stale, newer)) => stored = Some(newer),
                None => return Err(Refusal::NoTicket(id)),
            }
        }
        Err(Refusal::TicketContended(id))
    }

    /// The body with these samples in it, and the version that it was made from.
    fn refresh(
        &self,
        stored: &TicketRecord,
        player: &str,
        samples: &v1::Player,
    ) -> Result<Option<(u64, Bytes)>, Invalid> {
        let (created, now) = (stored.create_time, stored.create_time + stored.waited);
        let body = Ticket::body_with_party(&stored.body, |party| {
            let is_meant = |member: &v1::Player| player.is_empty() || member.id == player;
            if party.is_empty() {
                let problem = "has no party to take pings; edit its rtt.REGION attributes instead";
                return Err(Invalid::new("ticket", problem));
            } else if !party.iter().any(is_meant) {
                return Err(refusals::stranger(player));
            }
            let mut meant = party.iter_mut().filter(|member| is_meant(member));
            meant.try_for_each(|member| self.latency.blend(member, samples, created, now))
        })?;
        Ok((!samples.rtt_ms.is_empty()).then_some((stored.version, body)))
    }
}
