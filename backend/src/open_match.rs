//! `openmatch.BackendService`. Where a message is worded oddly, Open Match's clients expect it so.

use foldhash::HashSet;
use matchwright_model::{Id, Invalid, assignment_body, limits};
use matchwright_proto::openmatch::{
    self as om, assignment_failure::Cause, backend_service_server::BackendService,
};
use matchwright_service::{OrStatus, timeout_of};
use matchwright_store::{AssignmentGroup, Store};
use tokio::time::Instant;
use tonic::{Request, Response, Status, metadata::MetadataMap};

use crate::fetch::{Fetcher, Matches};

/// A name for a FetchMatches call's claims. A release that gives it frees only those.
const CLAIM_HEADER: &str = "matchwright-claim";

/// `group` or `call`: what is assigned whole or not at all.
const ALL_OR_NONE_HEADER: &str = "matchwright-all-or-none";

/// Tickets that must go together are one step of the store, during which it does nothing else.
const MAX_ALL_OR_NONE: usize = 10_000;

pub(crate) struct OpenMatch {
    pub(crate) store: Store,
    pub(crate) fetcher: Fetcher,
}

type Reply<T> = Result<Response<T>, Status>;

fn claim_name(headers: &MetadataMap) -> Result<Option<Id>, Invalid> {
    let Some(name) = headers.get(CLAIM_HEADER) else { return Ok(None) };
    limits::check_bytes(CLAIM_HEADER, name.as_encoded_bytes().len(), limits::ID_BYTES)?;
    name.to_str()
        .map(|name| Some(name.into()))
        .map_err(|_| Invalid::new(CLAIM_HEADER, "must be ASCII text"))
}

fn checked_groups(given: Vec<om::AssignmentGroup>) -> Result<Vec<AssignmentGroup>, Status> {
    let (mut groups, mut seen) = (Vec::with_capacity(given.len()), HashSet::default());
    for (place, group) in given.into_iter().enumerate() {
        let assignment = group
            .assignment
            .ok_or_else(|| Status::invalid_argument("AssignmentGroup.Assignment is required"))?;
        let assignment = assignment_body(&assignment)
            .map_err(|error| error.within(&format!("assignments[{place}]")))
            .or_status()?;
        let tickets: Vec<Id> = group.ticket_ids.into_iter().map(Id::from).collect();
        if let Some(id) = tickets.iter().find(|&id| !seen.insert(id.clone())) {
            let id = &id[..id.floor_char_boundary(limits::ID_BYTES)];
            return Err(Status::invalid_argument(format!(
                "Ticket id {id} is assigned multiple times in one assign tickets call"
            )));
        }
        groups.push(AssignmentGroup { tickets, assignment });
    }
    if seen.is_empty() && !groups.is_empty() {
        return Err(Status::invalid_argument("AssignmentGroupTicketIds is empty"));
    }
    Ok(groups)
}

fn ticket_ids(groups: &[AssignmentGroup]) -> impl Iterator<Item = &Id> {
    groups.iter().flat_map(|group| &group.tickets)
}

fn sets_that_go_together(
    groups: Vec<AssignmentGroup>,
    unit: &[u8],
) -> Result<Vec<Vec<AssignmentGroup>>, Invalid> {
    let sets = match unit {
        b"group" => groups.into_iter().map(|group| vec![group]).collect(),
        b"call" => vec![groups],
        _ => return Err(Invalid::new(ALL_OR_NONE_HEADER, r#"must be "group" or "call""#)),
    };
    if sets.iter().any(|set| ticket_ids(set).count() > MAX_ALL_OR_NONE) {
        return Err(Invalid::new(
            ALL_OR_NONE_HEADER,
            format!("covers at most {MAX_ALL_OR_NONE} tickets at a time"),
        ));
    }
    Ok(sets)
}

fn failure(id: &Id, cause: Cause) -> om::AssignmentFailure {
    om::AssignmentFailure { ticket_id: id.into(), cause: cause.into() }
}

impl OpenMatch {
    /// Lists every ticket that was not assigned: the missing ones, and those who stood with them.
    async fn assign_all_or_none(
        &self,
        sets: Vec<Vec<AssignmentGroup>>,
    ) -> Result<Vec<om::AssignmentFailure>, Status> {
        let missing = self.store.assign_all_or_none(sets.clone()).await.or_status()?;
        let mut failures = Vec::new();
        for (set, missing) in sets.iter().zip(missing).filter(|(_, missing)| !missing.is_empty()) {
            let missing = HashSet::from_iter(missing);
            let cause =
                |id| if missing.contains(id) { Cause::TicketNotFound } else { Cause::Unknown };
            failures.extend(ticket_ids(set).map(|id| failure(id, cause(id))));
        }
        Ok(failures)
    }
}

#[tonic::async_trait]
impl BackendService for OpenMatch {
    type FetchMatchesStream = Matches;

    async fn fetch_matches(&self, request: Request<om::FetchMatchesRequest>) -> Reply<Matches> {
        let (headers, _, request) = request.into_parts();
        let function =
            request.config.ok_or_else(|| Status::invalid_argument(".config is required"))?;
        let profile =
            request.profile.ok_or_else(|| Status::invalid_argument(".profile is required"))?;
        let holder = claim_name(&headers).or_status()?.unwrap_or_else(Id::random);
        let deadline =
            timeout_of(headers.as_ref())?.and_then(|timeout| Instant::now().checked_add(timeout));
        self.fetcher.fetch(function, profile, holder, deadline).await.map(Response::new)
    }

    async fn assign_tickets(
        &self,
        request: Request<om::AssignTicketsRequest>,
    ) -> Reply<om::AssignTicketsResponse> {
        let (headers, _, request) = request.into_parts();
        let groups = checked_groups(request.assignments)?;
        let failures = match headers.get(ALL_OR_NONE_HEADER) {
            Some(unit) => {
                self.assign_all_or_none(
                    sets_that_go_together(groups, unit.as_encoded_bytes()).or_status()?,
                )
                .await?
            }
            None => {
                let missing = self.store.assign_tickets(groups).await.or_status()?;
                missing.iter().map(|id| failure(id, Cause::TicketNotFound)).collect()
            }
        };
        Ok(Response::new(om::AssignTicketsResponse { failures }))
    }

    async fn release_tickets(
        &self,
        request: Request<om::ReleaseTicketsRequest>,
    ) -> Reply<om::ReleaseTicketsResponse> {
        let (headers, _, request) = request.into_parts();
        let ids = request.ticket_ids.into_iter().map(Id::from).collect();
        self.store.release_tickets(ids, claim_name(&headers).or_status()?).await.or_status()?;
        Ok(Response::new(om::ReleaseTicketsResponse {}))
    }

    async fn release_all_tickets(
        &self,
        _: Request<om::ReleaseAllTicketsRequest>,
    ) -> Reply<om::ReleaseAllTicketsResponse> {
        self.store.release_all_tickets().await.or_status()?;
        Ok(Response::new(om::ReleaseAllTicketsResponse {}))
    }
}
