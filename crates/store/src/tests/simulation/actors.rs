//! What the servers do. Each works from what it read a while ago, as the real ones do.

use matchwright_model::{BackfillBody, SeatIndex, Text};

use super::*;

const PLAYERS: u64 = 14;

#[derive(Clone, Copy)]
pub(super) enum Role {
    Frontend,
    /// With its native director.
    Backend,
    OpenMatchDirector,
}

impl Role {
    pub(super) async fn act(self, tenant: Arc<Tenant>, store: Store) {
        let actor = Actor { world: &tenant.world, tenant: &tenant, store };
        loop {
            let (outcome, rest) = match self {
                Self::Frontend => (actor.serve_a_game().await, 100),
                Self::Backend => (actor.make_a_match().await, 400),
                Self::OpenMatchDirector => (actor.direct_open_match().await, 1_500),
            };
            let is_expected = matches!(outcome, Ok(()) | Err(Error::Unavailable(_)));
            actor.world.demand(is_expected, || format!("{outcome:?}"));
            actor.world.pause(rest).await;
        }
    }
}

struct Actor<'a> {
    world: &'a World,
    tenant: &'a Tenant,
    store: Store,
}

impl Actor<'_> {
    fn new_id(&self) -> Id {
        let mut books = self.tenant.books.lock();
        books.next_id += 1;
        books.next_id.to_string().into()
    }

    fn recent<T: Clone>(&self, all: &[T], among: u64) -> Option<T> {
        all.iter().rev().nth(self.world.below(among) as usize).or(all.last()).cloned()
    }

    async fn serve_a_game(&self) -> Result<(), Error> {
        let (world, store) = (self.world, &self.store);
        let (ticket, game) = {
            let books = self.tenant.books.lock();
            (self.recent(&books.tickets, 10), self.recent(&books.running, 2))
        };
        match (world.below(12), ticket, game) {
            (0..6, Some(id), _) => self.follow_ticket(id).await,
            (6, _, Some(id)) if world.one_in(6) => store.finish_match(id).await.map(drop),
            (6, _, Some(id)) => {
                let Some(game) = store.assigned_match(id.clone()).await? else { return Ok(()) };
                let seats = [world.below(4), world.below(4)];
                let new = openings::seats_of(&id, game.revision, &seats);
                store.open_seats(NewOpening { lifetime: seconds(4), ..new }).await.map(drop)
            }
            (7, ..) if world.one_in(3) => self.book_match().await,
            _ => self.create_ticket().await,
        }
    }

    async fn create_ticket(&self) -> Result<(), Error> {
        let (world, id) = (self.world, self.new_id());
        let first = world.below(PLAYERS);
        let players =
            (first..first + [0, 1, 1, 1, 2][world.below(5) as usize]).map(|it| format!("p{it}"));
        let new = NewTicket {
            players: players.map(Text::from).collect(),
            idempotency_key: world.one_in(4).then(|| world.below(3).to_string().into()),
            is_native: world.one_in(2),
            heartbeat_timeout: world.one_in(3).then_some(seconds(2)),
            ..ticket(&id)
        };
        if let Created::New { create_time } = self.store.create_ticket(new).await? {
            self.tenant.created(id, create_time);
        }
        Ok(())
    }

    async fn book_match(&self) -> Result<(), Error> {
        let first = self.world.below(PLAYERS);
        let tickets = [first, first + 1].map(|player| NewTicket {
            players: vec![format!("p{player}").into()],
            ..ticket(&self.new_id())
        });
        let new =
            NewPrivateMatch { tickets: tickets.into(), ..private::private(&self.new_id(), &[]) };
        self.store.book_match(new).await.map(drop)
    }

    /// Gives a private match a server, or leaves its lease to lapse.
    async fn take_an_offer(&self) -> Result<(), Error> {
        let Some(offer) = self.store.offers("duel".into()).await?.pop() else { return Ok(()) };
        let lease = Lease { match_id: offer.id, token: self.new_id() };
        if self.store.take_offers(vec![lease.clone()], LEASE).await?[0].is_some()
            && self.world.one_in(2)
        {
            let given = MatchAssignment { lease, assignment: body("server"), ..Default::default() };
            self.store.assign_matches(vec![given]).await?;
        }
        Ok(())
    }

    async fn follow_ticket(&self, id: Id) -> Result<(), Error> {
        let Some(seen) = self.tenant.read(&self.store, &id).await? else { return Ok(()) };
        let (store, body) = (&self.store, body(&self.new_id()));
        match (seen.state, self.world.below(10)) {
            (State::Confirming, 0) => store.decline_match(id, None).await.map(drop),
            (State::Confirming, _) => store.accept_match(id, None).await.map(drop),
            (_, 0) => store.cancel_ticket(id).await.map(drop),
            (_, 1) => store.delete_ticket(id).await,
            (_, 2) => store.edit_ticket(id, seen.version, body).await.map(drop),
            (_, 3) => store.heartbeat(id, Some((seen.version, body))).await.map(drop),
            (_, 4) => {
                let players = vec![format!("p{}", self.world.below(PLAYERS)).into()];
                store.regroup(id, seen.version, body, players).await.map(drop)
            }
            _ => store.heartbeat(id, None).await.map(drop),
        }
    }

    /// Up to two, perhaps the same one twice.
    async fn pick_tickets(&self, most: u64) -> Result<Vec<TicketVersion>, Error> {
        let searching = self.store.searching_tickets().await?;
        let picked = (0..most).filter_map(|_| self.recent(&searching, 4));
        Ok(picked.map(|it| TicketVersion { id: it.id, revision: Some(it.revision) }).collect())
    }

    async fn make_a_match(&self) -> Result<(), Error> {
        let (world, store, id) = (self.world, &self.store, self.new_id());
        self.take_an_offer().await?;
        let opening = store.openings_of("duel".into()).await?.pop();
        let joins = opening.map(|Opening { match_id, generation, seats, .. }| {
            let seat: SeatIndex = seats[world.below(seats.len() as u64) as usize].index;
            Joining { match_id, generation, seats: vec![(seat, id.as_str().into())] }
        });
        let tickets = self.pick_tickets(if joins.is_some() { 1 } else { 2 }).await?;
        let ready_check = world.one_in(3).then_some(seconds(2));
        let new =
            NewMatch { tickets, joins, ready_check, body: Bytes::new(), ..new_match(&id, &[]) };
        if new.tickets.is_empty() || !store.claim_matches(vec![new.clone()]).await?[0] {
            return Ok(());
        }
        while store.confirm_matches(vec![lease(&id)], LEASE).await?[0] == LeaseState::Confirming {
            world.pause(600).await;
        }
        // The allocator takes a while, and may have no server.
        world.pause(if world.one_in(6) { 3_000 } else { 200 }).await;
        if world.one_in(8) {
            return store.release_matches(vec![lease(&id)]).await.map(drop);
        }
        let given =
            MatchAssignment { lease: lease(&id), assignment: body(&id), ..Default::default() };
        if store.assign_matches(vec![given]).await?[0] == LeaseState::Assigned {
            self.tenant.assigned(&new);
        }
        Ok(())
    }

    async fn direct_open_match(&self) -> Result<(), Error> {
        let (world, store, holder) = (self.world, &self.store, self.new_id());
        let known = self.recent(&store.all_backfills().await?, 2);
        match (world.below(8), known.clone()) {
            (0, Some(it)) => {
                return store.acknowledge_backfill(it.id, "server".into()).await.map(drop);
            }
            (1, Some(it)) => return store.update_backfill(it.id, it.body).await.map(drop),
            (2, Some(it)) => return store.delete_backfill(it.id).await,
            (3, None) => return store.release_all_tickets().await,
            _ => {}
        }
        let tickets = self.pick_tickets(1 + world.below(2)).await?;
        let ids = Vec::from_iter(tickets.iter().map(|it| it.id.clone()));
        let backfill = world.one_in(2).then(|| BackfillClaim {
            id: known.as_ref().map_or(holder.clone(), |it| it.id.clone()),
            generation: known.map(|it| it.generation),
            body: BackfillBody::default(),
            edits: ids.iter().map(|id| (id.clone(), body(&holder))).collect(),
        });
        let claim = Claim { holder: holder.clone(), tickets, backfill };
        if store.claim_tickets(vec![claim.clone()]).await?[0].is_none() || claim.backfill.is_some()
        {
            return Ok(());
        }
        world.pause(500).await;
        let group = AssignmentGroup { tickets: ids, assignment: body(&holder) };
        match world.below(3) {
            0 => store.release_tickets(group.tickets, Some(holder)).await,
            1 => store.assign_all_or_none(vec![vec![group]]).await.map(drop),
            _ => store.assign_tickets(vec![group]).await.map(drop),
        }
    }
}
