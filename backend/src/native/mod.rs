//! `matchwright.v1.Backend`: a director polls queues, holds their matches under leases, and assigns
//! them.
//!
//! A ticket's way: `poll` finds its queue due, `tick` runs the round, `claim` leases the match to
//! the director if it has `vacancies`, and `assign` checks the server that it found. `queues` keeps
//! each `queue` on the right `plan`. A tick also draws on `guests`, `backfills` and `facts`, and is
//! watched by `shadow`, `waits` and `explain`. `draw` chooses its tickets, with `backlog` if they
//! do not all fit, and without the `culprits` that make rounds fail. The `ledger` sees what becomes of
//! each claim, and `health` says whether the queue works. In one of its `experiments`, the `side`
//! whose turn it is runs the round.

mod assign;
mod backfills;
mod backlog;
mod claim;
mod culprits;
mod draw;
mod entrants;
mod experiments;
mod explain;
mod facts;
mod guests;
mod health;
mod ledger;
mod plan;
mod poll;
mod private;
mod queue;
mod queues;
mod requests;
mod seniority;
mod shadow;
mod side;
mod tick;
mod vacancies;
mod waits;

use std::time::Duration;

use matchwright_model::Invalid;
use matchwright_proto::v1::{self, backend_server::Backend, lease_status};
use matchwright_server::Items;
use matchwright_store::{Lease, LeaseState, MAX_UNAVAILABLE_REGIONS, Setback, Store};
use tonic::Request;

pub(crate) use self::{experiments::Experiments, health::Checkup, queues::Queues};
use self::{
    requests::{each, lease, lease_duration, region_report},
    vacancies::Vacancies,
};
use crate::refusal::{Refusal, Reply, ReplyStream, answer};

pub(crate) struct NativeApi {
    pub(crate) store: Store,
    pub(crate) queues: Queues,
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
            offered_again: setback == Some(Setback::OfferedAgain),
        }
    };
    leases.iter().zip(states).map(status).collect()
}

#[tonic::async_trait]
impl Backend for NativeApi {
    type PollStream = ReplyStream<v1::PollResponse>;

    async fn list_queues(
        &self,
        _: Request<v1::ListQueuesRequest>,
    ) -> Reply<v1::ListQueuesResponse> {
        answer(async {
            let mut queues = self.queues.list();
            let names = queues.iter().map(|queue| queue.name.as_str().into()).collect();
            let unavailable = self.store.unavailable_regions_of(names).await?;
            for (queue, regions) in queues.iter_mut().zip(unavailable) {
                queue.unavailable_regions = regions.into_iter().map(Into::into).collect();
            }
            Ok(v1::ListQueuesResponse { queues })
        })
        .await
    }

    async fn poll(
        &self,
        request: Request<v1::PollRequest>,
    ) -> Reply<ReplyStream<v1::PollResponse>> {
        answer(async {
            let request = request.into_inner();
            let (vacancies, lease) =
                (Vacancies::of(&request)?, lease_duration(request.lease_duration)?);
            let queues = self.queues.named("queues", &request.queues).await?;
            Ok(poll::poll(queues, vacancies, lease))
        })
        .await
    }

    async fn confirm(&self, request: Request<v1::ConfirmRequest>) -> Reply<v1::ConfirmResponse> {
        answer(async {
            let request = request.into_inner();
            let duration = lease_duration(request.lease_duration)?;
            let leases = each("leases", request.leases, |given| lease(Some(given)))?;
            let states = self.store.confirm_matches(leases.clone(), duration).await?;
            Ok(v1::ConfirmResponse { results: statuses(&leases, states) })
        })
        .await
    }

    async fn report_regions(
        &self,
        request: Request<v1::ReportRegionsRequest>,
    ) -> Reply<v1::ReportRegionsResponse> {
        answer(async {
            let reports = each("reports", request.into_inner().reports, region_report)?;
            let names: Vec<String> = reports.iter().map(|(queue, ..)| queue.to_string()).collect();
            if !names.is_empty() {
                self.queues.named("reports", &names).await?;
            }
            let taken = self.store.report_regions(reports).await?;
            match taken.iter().position(|taken| !taken) {
                None => Ok(v1::ReportRegionsResponse {}),
                Some(place) => Err(Refusal::Full(format!(
                    "reports[{place}]: its queue already has {MAX_UNAVAILABLE_REGIONS} regions \
                     out; bring some back first. The reports that fit were taken"
                ))),
            }
        })
        .await
    }

    async fn renew(&self, request: Request<v1::RenewRequest>) -> Reply<v1::RenewResponse> {
        answer(async {
            let request = request.into_inner();
            let duration = lease_duration(request.lease_duration)?;
            let leases = each("leases", request.leases, |given| lease(Some(given)))?;
            let states = self.store.renew_matches(leases.clone(), duration).await?;
            Ok(v1::RenewResponse { results: statuses(&leases, states) })
        })
        .await
    }

    async fn assign(&self, request: Request<v1::AssignRequest>) -> Reply<v1::AssignResponse> {
        answer(async {
            let mut left = assign::checked(Items::of(&request)?, &self.store).await?.into_iter();
            let mut results = Vec::with_capacity(left.len());
            while left.len() > 0 {
                let part = Vec::from_iter(left.by_ref().take(assign::AT_ONCE));
                let leases = Vec::from_iter(part.iter().map(|given| given.lease.clone()));
                let states = self.store.assign_matches(part).await?;
                for (lease, state) in leases.iter().zip(&states) {
                    self.queues.ledger.settle(lease, *state, Duration::ZERO);
                }
                results.extend(statuses(&leases, states));
            }
            Ok(v1::AssignResponse { results })
        })
        .await
    }

    async fn release(&self, request: Request<v1::ReleaseRequest>) -> Reply<v1::ReleaseResponse> {
        answer(async {
            let releases = each("releases", request.into_inner().releases, |given| {
                Ok((lease(given.lease)?, given.reason))
            })?;
            // One line for the call: a failing allocator releases every match of every tick.
            if let Some((first, reason)) = releases.first() {
                let (match_id, reason) =
                    (Invalid::quote(&first.match_id), &reason[..reason.floor_char_boundary(1_000)]);
                let matches = releases.len();
                tracing::info!(matches, first = %match_id, reason, "a director released matches");
            }
            let leases: Vec<Lease> = releases.iter().map(|(lease, _)| lease.clone()).collect();
            let states = self.queues.ledger.release(releases).await?;
            Ok(v1::ReleaseResponse { results: statuses(&leases, states) })
        })
        .await
    }
}
