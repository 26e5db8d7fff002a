//! `matchwright.v1.Backend`.

mod assignments;

use std::time::Duration;

use matchwright_model::{Invalid, Text, limits};
use matchwright_proto::v1::{self, backend_server::Backend, lease_status};
use matchwright_service::OrStatus;
use matchwright_store::{Lease, LeaseState, MAX_UNAVAILABLE_REGIONS, Setback, Store};
use tonic::{Request, Response, Status};

use crate::queues::{self, Events, Queues};

const DEFAULT_MATCHES: u32 = 1_000;
const MAX_MATCHES: u32 = 100_000;

const DEFAULT_LEASE: Duration = Duration::from_millis(1_500);
const LEASES: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(100)..=Duration::from_secs(60);

const LONGEST_OUTAGE: Duration = Duration::from_secs(3_600);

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

fn region_report(given: v1::RegionReport) -> Result<(Text, Text, Duration), Invalid> {
    if given.region.is_empty() {
        return Err(Invalid::new("region", "is required"));
    }
    limits::check_bytes("region", given.region.len(), limits::ID_BYTES)?;
    let out_for = Duration::try_from(given.unavailable_for.unwrap_or_default()).ok();
    let problem = "must be from 0s to 3600s; report again to keep a region out for longer";
    let out_for = (out_for.filter(|out_for| *out_for <= LONGEST_OUTAGE))
        .ok_or_else(|| Invalid::new("unavailable_for", problem))?;
    Ok((given.queue.into(), given.region.into(), out_for))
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
        let (state, setback) = match state {
            LeaseState::Confirming => (lease_status::State::Confirming, None),
            LeaseState::Held => (lease_status::State::Held, None),
            LeaseState::Assigned => (lease_status::State::Assigned, None),
            LeaseState::Ended(setback) => (lease_status::State::Ended, setback),
        };
        v1::LeaseStatus {
            match_id: (&lease.match_id).into(),
            state: state.into(),
            reason: setback.map_or("", Setback::reason).into(),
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
        let mut queues = self.queues.list();
        let names = queues.iter().map(|queue| queue.name.as_str().into()).collect();
        let unavailable = self.store.unavailable_regions_of(names).await.or_status()?;
        for (queue, regions) in queues.iter_mut().zip(unavailable) {
            queue.unavailable_regions = regions.into_iter().map(Into::into).collect();
        }
        Ok(Response::new(v1::ListQueuesResponse { queues }))
    }

    async fn poll(&self, request: Request<v1::PollRequest>) -> Reply<Events> {
        let request = request.into_inner();
        let max_matches = match request.max_matches {
            0 => Ok(DEFAULT_MATCHES),
            1..=MAX_MATCHES => Ok(request.max_matches),
            _ => Err(Invalid::new("max_matches", format!("must be at most {MAX_MATCHES}"))),
        };
        let (max_matches, lease) =
            (max_matches.or_status()?, lease_duration(request.lease_duration).or_status()?);
        let queues = self.queues.named("queues", &request.queues).await?;
        Ok(Response::new(queues::poll(queues, max_matches as usize, lease)))
    }

    async fn confirm(&self, request: Request<v1::ConfirmRequest>) -> Reply<v1::ConfirmResponse> {
        let request = request.into_inner();
        let duration = lease_duration(request.lease_duration).or_status()?;
        let leases = each("leases", request.leases, |given| lease(Some(given)))?;
        let states = self.store.confirm_matches(leases.clone(), duration).await.or_status()?;
        Ok(Response::new(v1::ConfirmResponse { results: statuses(&leases, states) }))
    }

    async fn report_regions(
        &self,
        request: Request<v1::ReportRegionsRequest>,
    ) -> Reply<v1::ReportRegionsResponse> {
        let reports = each("reports", request.into_inner().reports, region_report)?;
        let names: Vec<String> = reports.iter().map(|(queue, ..)| queue.to_string()).collect();
        if !names.is_empty() {
            self.queues.named("reports", &names).await?;
        }
        let taken = self.store.report_regions(reports).await.or_status()?;
        match taken.iter().position(|taken| !taken) {
            None => Ok(Response::new(v1::ReportRegionsResponse {})),
            Some(place) => Err(Status::resource_exhausted(format!(
                "reports[{place}]: its queue already has {MAX_UNAVAILABLE_REGIONS} regions out; \
                 bring some back first. The reports that fit were taken"
            ))),
        }
    }

    async fn renew(&self, request: Request<v1::RenewRequest>) -> Reply<v1::RenewResponse> {
        let request = request.into_inner();
        let duration = lease_duration(request.lease_duration).or_status()?;
        let leases = each("leases", request.leases, |given| lease(Some(given)))?;
        let states = self.store.renew_matches(leases.clone(), duration).await.or_status()?;
        Ok(Response::new(v1::RenewResponse { results: statuses(&leases, states) }))
    }

    async fn assign(&self, request: Request<v1::AssignRequest>) -> Reply<v1::AssignResponse> {
        let assignments =
            assignments::checked(request.into_inner().assignments, &self.store).await?;
        let leases: Vec<Lease> = assignments.iter().map(|given| given.lease.clone()).collect();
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
