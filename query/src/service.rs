use futures::{StreamExt, stream::BoxStream};
use matchwright_model::{Invalid, Pool};
use matchwright_proto::openmatch::{self, query_service_server::QueryService};
use matchwright_server::{MAX_MESSAGE_BYTES, OrStatus};
use prost::Message;
use tonic::{Request, Response, Status};

use crate::Index;

/// The field number and length before each item of a page.
const ITEM_OVERHEAD: usize = 4;

pub(crate) struct Queries {
    pub(crate) index: Index,
    pub(crate) page_size: usize,
}

type Pages<T> = BoxStream<'static, Result<T, Status>>;

impl Queries {
    /// Pages are built as the caller reads them, and each fits a client's default message limit.
    fn pages<T: Message + 'static, P: Send + 'static>(
        &self,
        items: impl Iterator<Item = T> + Send + 'static,
        page: fn(Vec<T>) -> P,
    ) -> Response<Pages<P>> {
        let (mut items, page_size) = (items.peekable(), self.page_size);
        let pages = std::iter::from_fn(move || {
            let mut bytes = 0;
            let mut fits = |item: &T| {
                bytes += item.encoded_len() + ITEM_OVERHEAD;
                bytes <= MAX_MESSAGE_BYTES
            };
            let taken: Vec<T> =
                std::iter::from_fn(|| items.next_if(&mut fits)).take(page_size).collect();
            (!taken.is_empty()).then(|| Ok(page(taken)))
        });
        Response::new(futures::stream::iter(pages).boxed())
    }
}

fn checked(pool: Option<openmatch::Pool>) -> Result<Pool, Status> {
    let pool =
        pool.ok_or_else(|| Invalid::new("pool", "is required; an empty one selects everything"));
    pool.and_then(|pool| Pool::from_open_match(&pool).map_err(|error| error.within("pool")))
        .or_status()
}

#[tonic::async_trait]
impl QueryService for Queries {
    type QueryTicketsStream = Pages<openmatch::QueryTicketsResponse>;
    type QueryTicketIdsStream = Pages<openmatch::QueryTicketIdsResponse>;
    type QueryBackfillsStream = Pages<openmatch::QueryBackfillsResponse>;

    async fn query_tickets(
        &self,
        request: Request<openmatch::QueryTicketsRequest>,
    ) -> Result<Response<Self::QueryTicketsStream>, Status> {
        let found = self.index.tickets(&checked(request.into_inner().pool)?).await.or_status()?;
        let tickets = found.into_iter().map(|ticket| ticket.to_open_match());
        Ok(self.pages(tickets, |tickets| openmatch::QueryTicketsResponse { tickets }))
    }

    async fn query_ticket_ids(
        &self,
        request: Request<openmatch::QueryTicketIdsRequest>,
    ) -> Result<Response<Self::QueryTicketIdsStream>, Status> {
        let found = self.index.tickets(&checked(request.into_inner().pool)?).await.or_status()?;
        let ids = found.into_iter().map(|ticket| String::from(&ticket.id));
        Ok(self.pages(ids, |ids| openmatch::QueryTicketIdsResponse { ids }))
    }

    async fn query_backfills(
        &self,
        request: Request<openmatch::QueryBackfillsRequest>,
    ) -> Result<Response<Self::QueryBackfillsStream>, Status> {
        let found = self.index.backfills(&checked(request.into_inner().pool)?).await.or_status()?;
        let backfills = found.into_iter().map(|backfill| backfill.open_match().clone());
        Ok(self.pages(backfills, |backfills| openmatch::QueryBackfillsResponse { backfills }))
    }
}
