//! The calls that rewrite a ticket's body.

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
        for _ in 0..ATTEMPTS {
            let stored = self.statuses.stored(&id).await?;
            if stored.state != State::Searching {
                return Err(Refusal::NotEditable { state: views::state_name(&stored), id });
            }
            let (ticket, mut edit) = (views::decode(&stored)?, request.clone());
            for player in &mut edit.players {
                player.rtt_time = Some((stored.create_time + stored.waited).into());
            }
            if let Some(name) = ticket.fields.attributes.text(QUEUE_ARGUMENT)
                && let Some(queue) = self.catalog.find(name).await?
                && queue.rating.is_some()
            {
                edit.players.iter_mut().for_each(|player| player.recent_opponents.clear());
            }
            let body = self.history.rate_edited(ticket.edited_body(edit)?).await?;
            let edited = self.store.edit_ticket(id.clone(), stored.version, body);
            if let Some(edited) = edited.await? {
                return Ok(edited);
            }
        }
        Err(Refusal::TicketContended(id))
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
    ) -> Result<Option<(u64, bytes::Bytes)>, Invalid> {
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
