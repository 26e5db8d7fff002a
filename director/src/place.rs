//! One match's way: the ready check, a game server, and then its assignment or release.

use std::{collections::BTreeMap, pin::pin, sync::Arc, time::Duration};

use matchwright_proto::v1::{
    Assignment, ClaimedMatch, Lease, Match, RenewRequest, lease_status::State as LeaseState,
};
use matchwright_server::telemetry::{Span, metrics};
use prost_types::Struct;
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::{
    allocator::{Allocation, JOIN_TOKEN},
    directing::Directing,
    leases::Held,
    settle,
    supply::{NoServer, Placement, Supply},
    trouble::Trouble,
};

/// Places the matches of one queue.
pub(crate) struct Placer {
    directing: Arc<Directing>,
    pub(crate) supply: Arc<Supply>,
    /// How far ahead the queue claims.
    pub(crate) horizon: Duration,
    trouble: Trouble,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Assigned,
    NoServer,
    Ended,
}

impl Placer {
    pub(crate) fn new(directing: Arc<Directing>, supply: Arc<Supply>, tick: Duration) -> Self {
        Self { directing, horizon: supply.horizon(tick), supply, trouble: Trouble::default() }
    }

    /// The match counts against its region from now on, and is placed in the background.
    pub(crate) fn start(self: &Arc<Self>, claimed: ClaimedMatch, held: Held) {
        let Some(mut game) = claimed.r#match else { return };
        if self.supply.join_tokens {
            let private = join_tokens(&game, &claimed.seed);
            game.assignment = Some(Assignment { private, ..Assignment::default() });
        }
        let (mut placement, joins) = (Placement::new(game).under(&held), claimed.joins);
        if joins.is_empty() {
            self.supply.expect(&mut placement);
        }
        let (placer, needs_confirming) = (self.clone(), claimed.needs_confirming);
        tokio::spawn(async move { placer.place(placement, held, needs_confirming, joins).await });
    }

    async fn place(
        &self,
        mut placement: Placement,
        held: Held,
        needs_confirming: bool,
        joins: String,
    ) {
        let span = Span::start("place");
        let found = {
            let is_joining = !joins.is_empty();
            let finding =
                pin!(self.find_server(&mut placement, &held, needs_confirming, is_joining));
            span.within(self.directing.give_up.run_until_cancelled(finding)).await
        };
        placement.leave_lane();
        let ending = match &found {
            Some(Ok(_)) => Ending::Assigned,
            Some(Err(_)) if !held.ended.is_cancelled() => Ending::NoServer,
            _ => Ending::Ended,
        };
        let server = found.unwrap_or_else(|| Err(NoServer("the director is stopping".into())));

        let private_lease = placement.game.private.then(|| held.lease.clone());
        let unplayed = if held.ended.is_cancelled() {
            drop(held);
            Some("the match ended before it could be assigned".into())
        } else {
            if let Err(NoServer(reason)) = &server
                && let Some(matches) = self.trouble.failed()
            {
                let queue = &placement.game.queue;
                tracing::warn!(queue, reason, matches, "releasing matches that got no game server");
            }
            let server = server.map(|server| with_join_tokens(server, &placement.game));
            settle::settle(&self.directing.outcomes, held, server).await
        };
        let ending = match ending {
            Ending::Assigned if unplayed.is_some() => Ending::Ended,
            ending => ending,
        };
        self.measure(&placement.game, ending, span);
        if ending == Ending::Assigned && !joins.is_empty() {
            self.directing.give_up.run_until_cancelled(self.tell(joins, &placement.game)).await;
        }
        if let Some(reason) = unplayed.filter(|_| placement.may_hold_a_server)
            && self.is_over(private_lease).await
        {
            self.supply.free(&placement.game, &reason).await;
            let freeing = self.supply.free_after_late_calls(placement, &reason);
            self.directing.give_up.run_until_cancelled(freeing).await;
        }
    }

    /// A server that was given `matchmaker_data` gets it anew when players have joined its match.
    async fn tell(&self, id: String, joiners: &Match) {
        if !joiners.matchmaker_data.is_empty() {
            let Match { queue, region, matchmaker_data, .. } = joiners.clone();
            self.supply
                .update(&Match { id, queue, region, matchmaker_data, ..Match::default() })
                .await;
        }
    }

    /// A private match may go on under another lease, and is then given the same server again.
    async fn is_over(&self, private_lease: Option<Lease>) -> bool {
        let Some(lease) = private_lease else { return true };
        let request = RenewRequest { leases: vec![lease], lease_duration: None };
        let (backend, mut client) = (&self.directing.backend, self.directing.backend.client());
        let results =
            backend.call("Renew", client.renew(request)).await.unwrap_or_default().results;
        results.iter().any(|it| it.state() == LeaseState::Ended && !it.offered_again)
    }

    fn measure(&self, game: &Match, ending: Ending, span: Span) {
        let outcome = match ending {
            Ending::Assigned => "assigned",
            Ending::NoServer => "no_server",
            Ending::Ended => "ended",
        };
        metrics::PLACEMENTS.add([&self.directing.tenant, &game.queue, outcome], 1.0);
        span.text("matchwright.tenant", &self.directing.tenant)
            .text("matchwright.queue", &game.queue)
            .text("matchwright.match_id", &game.id)
            .text("matchwright.outcome", outcome);
        if ending == Ending::NoServer {
            span.fail(outcome);
        }
    }

    async fn find_server(
        &self,
        placement: &mut Placement,
        held: &Held,
        needs_confirming: bool,
        joins: bool,
    ) -> Result<Allocation, NoServer> {
        // Those who join a running match are given its server by the backend.
        let mut server = joins.then(Allocation::default);
        if needs_confirming {
            if server.is_none() {
                server = self.supply.find_if_in_doubt(placement).await?;
            }
            // It counts against its region only at first, so that checks start at the pace at
            // which servers can be found, however long players take.
            let mut check = pin!(held.confirm());
            let is_accepted = match timeout(self.horizon, &mut check).await {
                Ok(is_accepted) => is_accepted,
                Err(_) => {
                    placement.leave_lane();
                    check.await
                }
            };
            if !is_accepted {
                return Err(NoServer("its ready check failed".into()));
            }
        }
        match server {
            Some(server) => Ok(server),
            None => self.supply.find(placement).await,
        }
    }
}

/// With a seed they are the same at each claim, since a server from an earlier one knows them.
fn join_tokens(game: &Match, seed: &str) -> BTreeMap<String, Struct> {
    let players = game.teams.iter().flat_map(|team| &team.players).filter(|seat| !seat.bot);
    let token = |player: &str| {
        let token = match seed {
            "" => hex::encode(rand::random::<[u8; 16]>()),
            _ => hex::encode(&Sha256::digest(format!("{seed} {player}"))[..16]),
        };
        [(JOIN_TOKEN.to_owned(), token.into())]
    };
    players.map(|seat| (seat.id.clone(), Struct { fields: token(&seat.id).into() })).collect()
}

/// The allocator's own private data is laid over the tokens.
fn with_join_tokens(mut server: Allocation, game: &Match) -> Allocation {
    for (player, token) in game.assignment.clone().unwrap_or_default().private {
        let private = &mut server.assignment.private.entry(player).or_default().fields;
        for (name, value) in token.fields {
            private.entry(name).or_insert(value);
        }
    }
    server
}
