//! An Open Match game and its two directors: one pair of tickets after another, from create to
//! delete. Every other pair joins a backfill.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::TryStreamExt;
use matchwright_proto::openmatch::{
    self as om, backend_service_client::BackendServiceClient,
    frontend_service_client::FrontendServiceClient,
};
use tokio::time::sleep;
use tonic::{Request, Response};

use super::{Load, calls::RETRY_PAUSE};

/// `tickets.pending_release_timeout` in `rig/matchwright.toml`.
const PENDING: Duration = Duration::from_secs(5);

/// Says what went wrong.
type Outcome<T = ()> = Result<T, String>;

impl Load {
    pub(super) async fn play_open_match(self: Arc<Self>) {
        for number in (0_u64..).take_while(|_| !self.closing.is_cancelled()) {
            let (tag, began) = (format!("{}-pair-{number}", self.prefix), self.journal.now());
            let outcome = Pair { load: &self, tag, joins: number % 2 == 1 }.play().await;
            self.journal.ledger().open_match.push((self.journal.since(began), outcome));
            sleep(RETRY_PAUSE).await;
        }
    }
}

struct Pair<'a> {
    load: &'a Load,
    tag: String,
    joins: bool,
}

fn server(connection: &str) -> Option<om::Assignment> {
    Some(om::Assignment { connection: connection.into(), ..Default::default() })
}

impl Pair<'_> {
    async fn play(&self) -> Outcome {
        let ids = [self.create(0).await?, self.create(1).await?];
        let mut told = BTreeMap::new();
        loop {
            for made in self.fetch_twice().await? {
                let (connection, tickets) = self.settle(made).await?;
                for id in tickets {
                    if told.insert(id.clone(), connection.clone()).is_some() {
                        return Err(format!("{id} was matched again after its assignment"));
                    }
                }
            }
            let mut waiting = 0;
            for id in &ids {
                let ticket = self.get(id).await.ok_or_else(|| format!("{id} is lost"))?;
                let shown = ticket.assignment.map(|assignment| assignment.connection);
                if told.get(id).is_some_and(|told| Some(told) != shown.as_ref()) {
                    return Err(format!("{id} has lost its assignment"));
                }
                waiting += usize::from(shown.is_none());
            }
            if waiting == 0 {
                break;
            }
            sleep(RETRY_PAUSE).await;
        }
        for id in &ids {
            let delete = |channel| async move {
                let request = om::DeleteTicketRequest { ticket_id: id.clone() };
                FrontendServiceClient::new(channel).delete_ticket(request).await
            };
            self.load.frontends.call("Open Match's DeleteTicket", delete).await;
            if self.get(id).await.is_some() {
                return Err(format!("{id} is there after its delete"));
            }
        }
        Ok(())
    }

    fn fields(&self, numbers: &[&str]) -> Option<om::SearchFields> {
        let double_args = numbers.iter().map(|name| (name.to_string(), 1.0)).collect();
        Some(om::SearchFields { tags: vec![self.tag.clone()], double_args, ..Default::default() })
    }

    async fn create(&self, seat: u8) -> Outcome<String> {
        let create = |channel| async move {
            let ticket = Some(om::Ticket { search_fields: self.fields(&[]), ..Default::default() });
            let mut request = Request::new(om::CreateTicketRequest { ticket });
            let key = format!("{}-{seat}", self.tag).parse().expect("a tag is plain text");
            request.metadata_mut().insert("idempotency-key", key);
            FrontendServiceClient::new(channel).create_ticket(request).await
        };
        let created = self.load.frontends.call("Open Match's CreateTicket", create).await.reply;
        Ok(created.ok_or("a create got NOT_FOUND")?.into_inner().id)
    }

    async fn get(&self, id: &str) -> Option<om::Ticket> {
        let get = |channel| async move {
            let request = om::GetTicketRequest { ticket_id: id.into() };
            FrontendServiceClient::new(channel).get_ticket(request).await
        };
        self.load
            .frontends
            .call("Open Match's GetTicket", get)
            .await
            .reply
            .map(Response::into_inner)
    }

    /// On both backends at once, so that only the claim keeps a ticket out of two matches.
    async fn fetch_twice(&self) -> Outcome<Vec<om::Match>> {
        if self.joins {
            let open = |channel| async move {
                let search_fields = self.fields(&["open.0", "open.1"]);
                let backfill = Some(om::Backfill { search_fields, ..Default::default() });
                let request = om::CreateBackfillRequest { backfill };
                FrontendServiceClient::new(channel).create_backfill(request).await
            };
            self.load.frontends.call("CreateBackfill", open).await;
        }
        let began = self.load.journal.now();
        let (one, other) = tokio::join!(self.fetch(), self.fetch());
        let could_lapse = self.joins || self.load.journal.now() - began >= PENDING;
        match (one.is_empty(), other.is_empty()) {
            (false, false) if !could_lapse => Err(format!("{} is in two matches", self.tag)),
            // One that may have lapsed is left to do so, as assigning overwrites.
            (false, false) if !self.joins => Ok(other),
            _ => Ok([one, other].concat()),
        }
    }

    async fn fetch(&self) -> Vec<om::Match> {
        let fetch = |channel| async move {
            let host = if self.joins { "wasm://buckets" } else { "wasm://pairs" }.into();
            let tag_present_filters = vec![om::TagPresentFilter { tag: self.tag.clone() }];
            let pools =
                vec![om::Pool { name: "all".into(), tag_present_filters, ..Default::default() }];
            let request = om::FetchMatchesRequest {
                config: Some(om::FunctionConfig { host, ..Default::default() }),
                profile: Some(om::MatchProfile {
                    name: self.tag.clone(),
                    pools,
                    ..Default::default()
                }),
            };
            let replies = BackendServiceClient::new(channel).fetch_matches(request).await?;
            replies.into_inner().try_filter_map(async |it| Ok(it.r#match)).try_collect().await
        };
        self.load.backends.call("FetchMatches", fetch).await.reply.unwrap_or_default()
    }

    /// Gives the match's server, and the tickets that were said to be assigned to it.
    async fn settle(&self, made: om::Match) -> Outcome<(String, Vec<String>)> {
        let ids = |tickets: &[om::Ticket]| Vec::from_iter(tickets.iter().map(|it| it.id.clone()));
        if let Some(om::Backfill { id, .. }) = &made.backfill {
            let acknowledge = |channel| async move {
                let request = om::AcknowledgeBackfillRequest {
                    backfill_id: id.clone(),
                    assignment: server(id),
                };
                FrontendServiceClient::new(channel).acknowledge_backfill(request).await
            };
            // It may have expired, and then its tickets search again.
            let reply = self.load.frontends.call("AcknowledgeBackfill", acknowledge).await.reply;
            return Ok((id.clone(), reply.map_or_else(Vec::new, |it| ids(&it.get_ref().tickets))));
        }
        let group =
            &om::AssignmentGroup { ticket_ids: ids(&made.tickets), assignment: server(&self.tag) };
        let assign = |channel| async move {
            let request = om::AssignTicketsRequest { assignments: vec![group.clone()] };
            BackendServiceClient::new(channel).assign_tickets(request).await
        };
        match self.load.backends.call("AssignTickets", assign).await.reply {
            Some(reply) if reply.get_ref().failures.is_empty() => {
                Ok((self.tag.clone(), group.ticket_ids.clone()))
            }
            reply => Err(format!("{} could not be assigned: {reply:?}", self.tag)),
        }
    }
}
