//! `matchwright.v1.Backend`.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Invalid, Text, assignment_body, limits};
use matchwright_proto::{
    openmatch,
    v1::{self, backend_server::Backend},
};
use matchwright_service::OrStatus;
use matchwright_store::{Lease, LeaseState, Store};
use tonic::{Request, Response, Status};

use crate::queues::{self, Events, Queues};

const DEFAULT_MATCHES: u32 = 1_000;
const MAX_MATCHES: u32 = 100_000;

const DEFAULT_LEASE: Duration = Duration::from_millis(1_500);
const LEASES: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(100)..=Duration::from_secs(60);

pub(crate) struct Native {
    pub(crate) store: Store,
    pub(crate) queues: Queues,
}

type Reply<T> = Result<Response<T>, Status>;

fn lease_duration(given: Option<prost_types::Duration>) -> Result<Duration, Invalid> {
    let duration = given.map_or(Some(DEFAULT_LEASE), |given| given.try_into().ok());
    duration
        .filter(|duration| LEASES.contains(duration))
        .ok_or_else(|| Invalid::new("lease_duration", "must be from 0.1s to 60s"))
}

fn lease(given: Option<v1::Lease>) -> Result<Lease, Invalid> {
    let whole = given.filter(|given| !given.match_id.is_empty() && !given.token.is_empty());
    let problem = "needs its match_id and token; give the lease that came with the match";
    let v1::Lease { match_id, token } = whole.ok_or_else(|| Invalid::new("lease", problem))?;
    Ok(Lease { match_id: match_id.into(), token: token.into() })
}

fn assignment(given: v1::MatchAssignment) -> Result<(Lease, Bytes, Text), Invalid> {
    let filled = given.assignment.filter(|given| *given != v1::Assignment::default());
    let problem = "is required; give the players a connection or an extension";
    let v1::Assignment { connection, extensions, .. } =
        filled.ok_or_else(|| Invalid::new("assignment", problem))?;
    limits::check_bytes("region", given.region.len(), limits::ID_BYTES)?;
    Ok((
        lease(given.lease)?,
        assignment_body(&openmatch::Assignment { connection, extensions })?,
        given.region.into(),
    ))
}

/// Checks every item of the list `field` before any is acted on.
fn each<T, U>(
    field: &str,
    items: Vec<T>,
    check: impl Fn(T) -> Result<U, Invalid>,
) -> Result<Vec<U>, Status> {
    let checked = items.into_iter().enumerate().map(|(place, item)| {
        check(item).map_err(|error| error.within(&format!("{field}[{place}]")))
    });
    checked.collect::<Result<_, _>>().or_status()
}

fn statuses(leases: &[Lease], states: Vec<LeaseState>) -> Vec<v1::LeaseStatus> {
    let status = |(lease, state): (&Lease, _)| {
        let state = match state {
            LeaseState::Held => v1::LeaseState::Held,
            LeaseState::Assigned => v1::LeaseState::Assigned,
            LeaseState::Ended => v1::LeaseState::Ended,
        };
        v1::LeaseStatus {
            match_id: (&lease.match_id).into(),
            state: state.into(),
            reason: String::new(),
        }
    };
    leases.iter().zip(states).map(status).collect()
}

#[tonic::async_trait]
impl Backend for Native {
    type PollStream = Events;

    async fn list_queues(
        &self,
        _: Request<v1::ListQueuesRequest>,
    ) -> Reply<v1::ListQueuesResponse> {
        Ok(Response::new(v1::ListQueuesResponse { queues: self.queues.list() }))
    }

    async fn poll(&self, request: Request<v1::PollRequest>) -> Reply<Events> {
        let request = request.into_inner();
        let max_matches = match request.max_matches {
            0 => Ok(DEFAULT_MATCHES),
            1..=MAX_MATCHES => Ok(request.max_matches),
            _ => Err(Invalid::new("max_matches", format!("must be at most {MAX_MATCHES}"))),
        };
        let (queues, lease) =
            (self.queues.named(&request.queues), lease_duration(request.lease_duration));
        Ok(Response::new(queues::poll(
            queues.or_status()?,
            max_matches.or_status()? as usize,
            lease.or_status()?,
        )))
    }

    async fn confirm(&self, _: Request<v1::ConfirmRequest>) -> Reply<v1::ConfirmResponse> {
        Err(Status::unimplemented(""))
    }

    async fn report_regions(
        &self,
        _: Request<v1::ReportRegionsRequest>,
    ) -> Reply<v1::ReportRegionsResponse> {
        Err(Status::unimplemented(""))
    }

    async fn renew(&self, request: Request<v1::RenewRequest>) -> Reply<v1::RenewResponse> {
        let request = request.into_inner();
        let duration = lease_duration(request.lease_duration).or_status()?;
        let leases = each("leases", request.leases, |given| lease(Some(given)))?;
        let states = self.store.renew_matches(leases.clone(), duration).await.or_status()?;
        Ok(Response::new(v1::RenewResponse { results: statuses(&leases, states) }))
    }

    async fn assign(&self, request: Request<v1::AssignRequest>) -> Reply<v1::AssignResponse> {
        let assignments = each("assignments", request.into_inner().assignments, assignment)?;
        let leases: Vec<Lease> = assignments.iter().map(|(lease, ..)| lease.clone()).collect();
        let states = self.store.assign_matches(assignments).await.or_status()?;
        Ok(Response::new(v1::AssignResponse { results: statuses(&leases, states) }))
    }

    async fn release(&self, request: Request<v1::ReleaseRequest>) -> Reply<v1::ReleaseResponse> {
        let releases = each("releases", request.into_inner().releases, |given| {
            Ok((lease(given.lease)?, given.reason))
        })?;
        // One line for the call: a failing allocator releases every match of every tick.
        if let Some((first, reason)) = releases.first() {
            let (match_id, reason) =
                (Invalid::quote(&first.match_id), &reason[..reason.floor_char_boundary(1_000)]);
            tracing::info!(matches = releases.len(), first = %match_id, reason, "a director released matches");
        }
        let leases: Vec<Lease> = releases.into_iter().map(|(lease, _)| lease).collect();
        let states = self.store.release_matches(leases.clone()).await.or_status()?;
        Ok(Response::new(v1::ReleaseResponse { results: statuses(&leases, states) }))
    }
}
