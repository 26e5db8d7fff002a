//! `matchwright.v1.Backfills`.

mod request;

use matchwright_model::{Id, Traits, json, seats_of};
use matchwright_proto::v1::{
    self,
    backfills_server::{Backfills, BackfillsServer},
};
use matchwright_server::{OrStatus, Services, catalog::Catalog};
use matchwright_store::{MatchRecord, Opening, Store};
use prost::Message;
use prost_types::Struct;
use tonic::{Request, Response, Status};

use crate::{
    history::History,
    refusals::{Refusal, unreadable},
    tokens::admit_to_match,
};

/// How often an opening starts over because the roster changed between its read and its write.
const ATTEMPTS: usize = 32;

pub(crate) fn serve(
    services: Services,
    store: &Store,
    catalog: &Catalog,
    history: &History,
) -> Services {
    let (store, catalog, history) = (store.clone(), catalog.clone(), history.clone());
    services.with(BackfillsServer::new(Handler { store, catalog, history }))
}

struct Handler {
    store: Store,
    catalog: Catalog,
    history: History,
}

type Reply = Result<Response<v1::Backfill>, Status>;

/// A running match as it stands.
struct Running {
    record: MatchRecord,
    roster: v1::Match,
    opening: Option<(Opening, Traits)>,
}

impl Handler {
    /// The match first: a write on its revision then fails if the opening was replaced meanwhile.
    async fn read(&self, id: &Id) -> Result<Running, Refusal> {
        let record = self.store.assigned_match(id.clone()).await?;
        let record = record.ok_or_else(|| Refusal::NoRunningMatch(id.clone()))?;
        let opening = self.store.openings(vec![id.clone()]).await?.pop().flatten();
        let opening = opening.map(|found| Traits::decode(&*found.body).map(|its| (found, its)));
        Ok(Running {
            roster: v1::Match::decode(&*record.body).map_err(unreadable)?,
            opening: opening.transpose().map_err(unreadable)?,
            record,
        })
    }

    async fn show(&self, id: &Id) -> Reply {
        Ok(Response::new(view(self.read(id).await?)))
    }
}

fn view(Running { record, roster, opening }: Running) -> v1::Backfill {
    let joiners = seats_of(&roster).filter(|(_, seat)| seat.joined_late);
    let closed = v1::Backfill {
        id: (&record.id).into(),
        open: Some(false),
        joiners: joiners.map(|(_, seat)| seat.id.clone()).collect(),
        ..Default::default()
    };
    let Some((opening, traits)) = opening else { return closed };
    let free = opening.seats.iter().filter(|seat| seat.holder.is_none());
    let fields = traits.with_open_seats(free.map(|seat| (seat.index.team, seat.role.as_str())));
    let numbers = fields.double_args.into_iter().map(|(name, value)| (name, json::number(value)));
    let texts = fields.string_args.into_iter().map(|(name, value)| (name, value.into()));
    let seats = opening.seats.iter().map(|seat| v1::OpenSeat {
        team: Some(seat.index.team as u32),
        seat: (!seat.index.is_empty_place()).then_some(seat.index.seat as u32),
        role: seat.role.to_string(),
        claimed: seat.holder.is_some(),
    });
    v1::Backfill {
        open: Some(true),
        seats: seats.collect(),
        attributes: Some(Struct { fields: numbers.chain(texts).collect() }),
        create_time: Some(opening.create_time.into()),
        expire_time: Some(opening.expire_time.into()),
        ..closed
    }
}

#[tonic::async_trait]
impl Backfills for Handler {
    async fn open_backfill(&self, request: Request<v1::OpenBackfillRequest>) -> Reply {
        admit_to_match(&request, &request.get_ref().id)?;
        let request = request.into_inner();
        let id = Id::from(request.id.as_str());
        for _ in 0..ATTEMPTS {
            let running = self.read(&id).await?;
            if running.record.finished {
                return Err(Refusal::MatchOver(id).into());
            }
            let queue =
                self.catalog.find(&running.roster.queue).await.or_status()?.ok_or_else(|| {
                    Refusal::QueueDeleted { queue: running.roster.queue.clone(), id: id.clone() }
                })?;
            let traits = Traits::decode(&*running.record.traits).map_err(unreadable)?;
            let leavers = |roster: &v1::Match| seats_of(roster).filter(|(_, it)| it.left).count();
            let known_leavers = leavers(&running.roster);
            let new = request::opening(&request, running, traits, &queue);
            if self.store.open_seats(new.or_status()?).await.or_status()? {
                let running = self.read(&id).await?;
                if leavers(&running.roster) > known_leavers {
                    let region = running.record.region.to_string();
                    self.history
                        .recorder
                        .note_leavers(v1::Match { region, ..running.roster.clone() });
                }
                return Ok(Response::new(view(running)));
            }
        }
        Err(Refusal::MatchContended(id).into())
    }

    async fn get_backfill(&self, request: Request<v1::GetBackfillRequest>) -> Reply {
        admit_to_match(&request, &request.get_ref().id)?;
        self.show(&request.into_inner().id.into()).await
    }

    async fn close_backfill(&self, request: Request<v1::CloseBackfillRequest>) -> Reply {
        admit_to_match(&request, &request.get_ref().id)?;
        let id = Id::from(request.into_inner().id);
        self.store.close_seats(id.clone()).await.or_status()?;
        self.show(&id).await
    }
}
