//! `openmatch.BackendService`. Where a message is worded oddly, Open Match's clients expect it so.
//!
//! A ticket's way: `fetch` checks a FetchMatches call, which waits in `lanes` for its `cycle`.
//! There `functions` make each `proposal`, the `evaluator` accepts some, and those that can be
//! claimed go back through `delivery`. The director then calls `assign`. Functions and evaluators
//! may also be `remote` servers. A `troubled` profile's calls leave out what makes its module fail.

mod assign;
mod cycle;
mod delivery;
mod evaluator;
mod failure;
mod fetch;
mod functions;
mod lanes;
mod proposal;
mod remote;
mod troubled;

use futures::{StreamExt, TryStreamExt};
use matchwright_model::{Id, Invalid, limits};
use matchwright_proto::openmatch::{self as om, backend_service_server::BackendService};
use matchwright_server::{Items, timeout_of};
use matchwright_store::Store;
use tokio::time::Instant;
use tonic::{Request, metadata::MetadataMap};

pub(crate) use self::fetch::Fetcher;
use crate::refusal::{Refusal, Reply, ReplyStream, answer, status};

/// A name for a FetchMatches call's claims. A release that gives it frees only those.
const CLAIM_HEADER: &str = "matchwright-claim";

pub(crate) struct OpenMatchApi {
    pub(crate) store: Store,
    pub(crate) fetcher: Fetcher,
}

fn claim_name(headers: &MetadataMap) -> Result<Option<Id>, Invalid> {
    let Some(name) = headers.get(CLAIM_HEADER) else { return Ok(None) };
    limits::check_bytes(CLAIM_HEADER, name.as_encoded_bytes().len(), limits::ID_BYTES)?;
    name.to_str()
        .map(|name| Some(name.into()))
        .map_err(|_| Invalid::new(CLAIM_HEADER, "must be ASCII text"))
}

#[tonic::async_trait]
impl BackendService for OpenMatchApi {
    type FetchMatchesStream = ReplyStream<om::FetchMatchesResponse>;

    async fn fetch_matches(
        &self,
        request: Request<om::FetchMatchesRequest>,
    ) -> Reply<ReplyStream<om::FetchMatchesResponse>> {
        answer(async {
            let (headers, _, request) = request.into_parts();
            let function =
                request.config.ok_or_else(|| Refusal::Invalid(".config is required".into()))?;
            let profile =
                request.profile.ok_or_else(|| Refusal::Invalid(".profile is required".into()))?;
            let holder = claim_name(&headers)?.unwrap_or_else(Id::random);
            let deadline = timeout_of(headers.as_ref())
                .map_err(|mistake| Refusal::Invalid(mistake.to_string()))?
                .and_then(|timeout| Instant::now().checked_add(timeout));
            let matches = self.fetcher.fetch(function, profile, holder, deadline).await?;
            Ok(matches.map_err(status).boxed())
        })
        .await
    }

    async fn assign_tickets(
        &self,
        request: Request<om::AssignTicketsRequest>,
    ) -> Reply<om::AssignTicketsResponse> {
        answer(async {
            let failures =
                assign::assign(&self.store, Items::of(&request)?, request.metadata()).await?;
            Ok(om::AssignTicketsResponse { failures })
        })
        .await
    }

    async fn release_tickets(
        &self,
        request: Request<om::ReleaseTicketsRequest>,
    ) -> Reply<om::ReleaseTicketsResponse> {
        answer(async {
            let (headers, _, request) = request.into_parts();
            let ids = request.ticket_ids.into_iter().map(Id::from).collect();
            self.store.release_tickets(ids, claim_name(&headers)?).await?;
            Ok(om::ReleaseTicketsResponse {})
        })
        .await
    }

    async fn release_all_tickets(
        &self,
        _: Request<om::ReleaseAllTicketsRequest>,
    ) -> Reply<om::ReleaseAllTicketsResponse> {
        answer(async {
            self.store.release_all_tickets().await?;
            Ok(om::ReleaseAllTicketsResponse {})
        })
        .await
    }
}
