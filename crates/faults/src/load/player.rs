//! One player: queues, watches their ticket, answers its ready check and reports the result.

use std::{sync::Arc, time::Duration};

use matchwright_proto::v1::{self, frontend_client::FrontendClient, history_client::HistoryClient};
use tokio::time::{Instant, sleep, sleep_until};
use tonic::{Code, Response, Status};

use super::{
    Load,
    calls::{Answer, RETRY_PAUSE},
};
use crate::ledger::{Habit, State, Ticket};

#[derive(Clone)]
pub(super) struct Player {
    pub(super) load: Arc<Load>,
    pub(super) name: String,
    pub(super) habit: Habit,
    pub(super) delay: Duration,
}

impl Player {
    /// Sends the same create so many times at once, and follows each ticket that comes of it.
    pub(super) fn queue(&self, copies: usize) {
        let sent = self.load.journal.now();
        for player in std::iter::repeat_n(self.clone(), copies) {
            self.load.spawn(async move {
                let Self { load, name, habit, .. } = &player;
                let request = &v1::CreateTicketRequest {
                    queue: habit.queue().into(),
                    players: vec![v1::Player { id: name.clone(), ..Default::default() }],
                    idempotency_key: name.clone(),
                    ..Default::default()
                };
                let create = |channel| async move {
                    FrontendClient::new(channel).create_ticket(request.clone()).await
                };
                let Answer { server, reply } = load.frontends.call("CreateTicket", create).await;
                let Some(shown) = reply.map(Response::into_inner) else {
                    return load.journal.mishap("CreateTicket got NotFound".into());
                };
                let (created, sightings) = (load.journal.since(sent), Vec::new());
                let new =
                    Ticket { player: name.clone(), habit: *habit, created, left: None, sightings };
                if load.journal.created(&shown, new, server) {
                    player.follow(shown.id).await;
                }
            });
        }
    }

    pub(super) async fn follow(self, id: String) {
        let cancels = matches!(self.habit, Habit::Quits | Habit::Parks);
        let cancel_at = Instant::now() + self.delay;
        let end = tokio::select! {
            end = self.watch(&id) => end,
            () = sleep_until(cancel_at), if cancels => self.cancel(&id).await,
        };
        match end.map(|ticket| ticket.r#match) {
            // Twice at once, as an impatient client would.
            None => self.queue(2),
            Some(Some(game)) => self.report(&game.id).await,
            Some(None) => {}
        }
    }

    /// Gives the finished ticket, or `None` if it has vanished.
    async fn watch(&self, id: &str) -> Option<v1::Ticket> {
        loop {
            let (frontend, channel) = self.load.frontends.next();
            match self.read_stream(id, FrontendClient::new(channel), frontend).await {
                Ok(end) => return end,
                Err(status) if status.code() == Code::NotFound => {
                    self.load.journal.saw(id, None, frontend);
                    return None;
                }
                Err(status) => self.load.frontends.expect_outage("WatchTicket", &status),
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn read_stream(
        &self,
        id: &str,
        mut client: FrontendClient<tonic::transport::Channel>,
        frontend: usize,
    ) -> Result<Option<v1::Ticket>, Status> {
        let request = v1::WatchTicketRequest { id: id.into() };
        let mut stream = client.watch_ticket(request).await?.into_inner();
        while let Some(ticket) = stream.message().await? {
            self.load.journal.saw(id, Some(&ticket), frontend);
            if ticket.state() >= State::Assigned {
                return Ok(Some(ticket));
            }
            if ticket.ready_check.is_some_and(|check| !check.awaited.is_empty())
                && let Some(declined) = self.answer(id).await
            {
                return Ok(Some(declined));
            }
        }
        Err(Status::unavailable("the stream ended early"))
    }

    /// Gives the ticket if the answer has cancelled it.
    async fn answer(&self, id: &str) -> Option<v1::Ticket> {
        sleep(self.delay).await;
        let declines = self.habit == Habit::Declines;
        if declines {
            self.load.journal.leaving(id);
        }
        let send = |channel| async move {
            let mut client = FrontendClient::new(channel);
            let (id, player) = (id.to_owned(), String::new());
            let reply = match declines {
                true => client.decline_match(v1::DeclineMatchRequest { id, player }).await,
                false => client.accept_match(v1::AcceptMatchRequest { id, player }).await,
            };
            match reply {
                // The check is over, as the stream will show.
                Err(status) if status.code() == Code::FailedPrecondition => Ok(None),
                reply => reply.map(|reply| Some(reply.into_inner())),
            }
        };
        let Answer { server, reply } = self.load.frontends.call("A ready check", send).await;
        let declined = reply.flatten().filter(|ticket| ticket.state() == State::Cancelled)?;
        self.load.journal.saw(id, Some(&declined), server);
        Some(declined)
    }

    async fn cancel(&self, id: &str) -> Option<v1::Ticket> {
        self.load.journal.leaving(id);
        let cancel = |channel| async move {
            let request = v1::CancelTicketRequest { id: id.into() };
            FrontendClient::new(channel).cancel_ticket(request).await
        };
        let Answer { server, reply } = self.load.frontends.call("CancelTicket", cancel).await;
        let ticket = reply.map(Response::into_inner);
        self.load.journal.saw(id, ticket.as_ref(), server);
        ticket
    }

    /// Both players report, so every result comes at least twice.
    async fn report(&self, id: &str) {
        let journal = &self.load.journal;
        let asked = journal.now();
        let report = |channel| async move {
            let (id, ranks) = (id.into(), vec![1, 2]);
            let request = v1::ReportResultRequest { id, ranks, players: Vec::new() };
            HistoryClient::new(channel).report_result(request).await
        };
        if self.load.frontends.call("ReportResult", report).await.reply.is_none() {
            journal.saw_match(id, false, asked);
        } else if let Some(game) = journal.ledger().matches.get_mut(id) {
            game.reported = true;
        }
    }
}
