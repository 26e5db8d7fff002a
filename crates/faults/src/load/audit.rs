//! Reads back what the players have left behind.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use matchwright_proto::v1::{self, frontend_client::FrontendClient, history_client::HistoryClient};
use tonic::Response;

use super::{Load, calls::Answer, player::Player};
use crate::{
    check::ENDED_AGE,
    ledger::{Moment, State},
    rig::patiently,
};

const AT_ONCE: usize = 16;

/// The ladder that the rated queues of `rig/matchwright.toml` share.
const LADDER: &str = "ladder";

impl Load {
    /// Reads again the tickets that finished from `since`, and the matches that were open by then.
    /// A player whose ticket turns out to be waiting goes back to it.
    pub(crate) async fn audit(self: &Arc<Self>, since: Moment) -> anyhow::Result<()> {
        let (tickets, matches) = {
            let (now, ledger) = (self.journal.now(), self.journal.ledger());
            let tickets = ledger.tickets.iter().filter(|(_, ticket)| {
                let is_kept = ticket.state() == Some(State::Assigned)
                    || now < ticket.created.from + ENDED_AGE;
                let last = ticket.sightings.last();
                is_kept && last.is_some_and(|last| last.is_finished() && last.at >= since)
            });
            let matches = ledger.matches.iter().filter(|(_, game)| {
                game.missed.is_none() && game.assigned.unwrap_or(game.allocated) >= since
            });
            let tickets = Vec::from_iter(tickets.map(|(id, _)| id.clone()));
            (tickets, Vec::from_iter(matches.map(|(id, _)| id.clone())))
        };
        each(tickets.iter().map(|id| self.reread_ticket(id))).await?;
        each(matches.iter().map(|id| self.reread_match(id))).await
    }

    async fn reread_ticket(self: &Arc<Self>, id: &str) {
        let get = |channel| async move {
            let request = v1::GetTicketRequest { id: id.into(), wait: None };
            FrontendClient::new(channel).get_ticket(request).await
        };
        let Answer { server, reply } = self.frontends.call("GetTicket", get).await;
        let shown = reply.map(Response::into_inner);
        self.journal.saw(id, shown.as_ref(), server);
        let ticket = &self.journal.ledger().tickets[id];
        if ticket.is_waiting() {
            let (name, habit) = (ticket.player.clone(), ticket.habit);
            let player = Player { load: self.clone(), name, habit, delay: Duration::ZERO };
            self.spawn(player.follow(id.into()));
        }
    }

    async fn reread_match(&self, id: &str) {
        let asked = self.journal.now();
        let get = |channel| async move {
            FrontendClient::new(channel).get_match(v1::GetMatchRequest { id: id.into() }).await
        };
        let game = self.frontends.call("GetMatch", get).await.reply;
        // One that only the history has comes without its assignment.
        let is_stored = game.is_some_and(|game| game.get_ref().assignment.is_some());
        self.journal.saw_match(id, is_stored, asked);
    }

    /// Reads the rating of everyone for whom a game server was ever asked.
    pub(crate) async fn count_games(&self) -> anyhow::Result<()> {
        let players: BTreeSet<_> = {
            let ledger = self.journal.ledger();
            ledger.matches.values().flat_map(|game| &game.seats).map(|it| it.1.clone()).collect()
        };
        each(players.iter().map(|player| self.count_games_of(player))).await
    }

    async fn count_games_of(&self, player: &str) {
        let get = |channel| async move {
            let request =
                v1::GetRatingRequest { ladder: LADDER.into(), player: player.into(), min_games: 0 };
            HistoryClient::new(channel).get_rating(request).await
        };
        let rating = self.frontends.call("GetRating", get).await.reply;
        let games = rating.map_or(0, |rating| rating.get_ref().games());
        self.journal.ledger().games.insert(player.into(), games);
    }
}

async fn each(reads: impl Iterator<Item = impl Future<Output = ()>>) -> anyhow::Result<()> {
    let reads = reads.map(|read| patiently("a read of the audit", read));
    stream::iter(reads).buffer_unordered(AT_ONCE).try_collect().await
}
