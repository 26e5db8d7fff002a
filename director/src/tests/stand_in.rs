//! A backend, on a real socket, that hands out the matches a test gives it and records the rest.

use std::{collections::HashSet, time::Duration};

use futures::stream::{self, BoxStream, StreamExt};
use matchwright_config::Config;
use matchwright_proto::v1::{
    backend_server::BackendServer, lease_status::State as LeaseState, poll_response::Event, *,
};
use matchwright_server::{Items, Role, Server, Services, Setup, Tenants};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

#[derive(Default)]
pub(super) struct State {
    pub(super) queues: Vec<Queue>,
    pub(super) waiting: Vec<Match>,
    /// The polls of this queue never answer.
    pub(super) hung_queue: String,
    /// Every call reports these matches as ended.
    pub(super) ended: Vec<String>,
    /// The matches whose ready check has passed.
    pub(super) accepted: Vec<String>,
    /// The next calls to Assign fail with these.
    pub(super) assign_failures: Vec<Status>,
    pub(super) next_due: Duration,
    /// Whether a poll takes most of its leases' term.
    pub(super) is_late: bool,

    pub(super) polls: Vec<PollRequest>,
    pub(super) renewals: Vec<RenewRequest>,
    /// The matches whose ready check has started.
    pub(super) checked: HashSet<String>,
    pub(super) confirm_sizes: Vec<usize>,
    pub(super) reports: Vec<RegionReport>,
    pub(super) assigns: Vec<Vec<MatchAssignment>>,
    pub(super) releases: Vec<MatchRelease>,
}

impl State {
    pub(super) fn assigned(&self) -> Vec<&MatchAssignment> {
        self.assigns.iter().flatten().collect()
    }

    fn status(&self, lease: &Option<Lease>, unless_ended: LeaseState) -> LeaseStatus {
        let ended = self.ended.contains(&lease.as_ref().unwrap().match_id);
        status(lease.as_ref(), if ended { LeaseState::Ended } else { unless_ended })
    }

    pub(super) fn polls_of(&self, queue: &str) -> usize {
        self.polls.iter().filter(|poll| poll.queues == [queue]).count()
    }
}

#[derive(Clone)]
pub(super) struct StandIn(pub(super) watch::Sender<State>);

impl StandIn {
    pub(super) fn serve(&self, config: &Config, shutdown: CancellationToken) -> Server {
        let services = Services::default().with(BackendServer::new(self.clone()));
        let tenants = Tenants::open(config).unwrap();
        Setup::new(Role::Backend, config, &tenants, shutdown).unwrap().serve_all(services).unwrap()
    }

    pub(super) fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = None;
        self.0.send_modify(|state| result = Some(change(state)));
        result.unwrap()
    }

    pub(super) async fn until(&self, condition: impl FnMut(&State) -> bool) {
        let mut states = self.0.subscribe();
        let waited = tokio::time::timeout(super::PATIENCE, states.wait_for(condition)).await;
        assert!(waited.is_ok(), "the director never did it");
    }
}

fn status(lease: Option<&Lease>, state: LeaseState) -> LeaseStatus {
    let lease = lease.unwrap();
    assert_eq!(lease.token, format!("token of {}", lease.match_id));
    LeaseStatus { match_id: lease.match_id.clone(), state: state.into(), ..Default::default() }
}

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl backend_server::Backend for StandIn {
    type PollStream = BoxStream<'static, Result<PollResponse, Status>>;

    async fn list_queues(&self, _: Request<ListQueuesRequest>) -> Reply<ListQueuesResponse> {
        Ok(ListQueuesResponse { queues: self.0.borrow().queues.clone() }.into())
    }

    async fn poll(&self, request: Request<PollRequest>) -> Reply<Self::PollStream> {
        let request = request.into_inner();
        let (queue, is_late) = (request.queues[0].clone(), self.0.borrow().is_late);
        if is_late {
            let term = Duration::try_from(request.lease_duration.unwrap()).unwrap();
            tokio::time::sleep(term * 2 / 3).await;
        }
        self.change(|state| {
            state.polls.push(request.clone());
            if state.hung_queue == queue {
                return Ok(stream::pending().boxed().into());
            }
            let needs_confirming =
                state.queues.iter().any(|one| one.name == queue && one.ready_check.is_some());
            let due = state.waiting.extract_if(.., |game| game.queue == queue);
            let claimed = due.take(request.max_matches as usize).map(|game| {
                let lease =
                    Lease { match_id: game.id.clone(), token: format!("token of {}", game.id) };
                Event::Claimed(ClaimedMatch {
                    joins: game.id.strip_prefix("joins ").unwrap_or_default().into(),
                    r#match: Some(game),
                    lease: Some(lease),
                    needs_confirming,
                    ..Default::default()
                })
            });
            let next_due = state.next_due.try_into().ok();
            let report = Event::Report(QueueReport { ran: true, next_due, ..Default::default() });
            let events: Vec<_> = claimed.chain([report]).collect();
            Ok(stream::iter(events)
                .map(|event| Ok(PollResponse { event: Some(event) }))
                .boxed()
                .into())
        })
    }

    async fn renew(&self, request: Request<RenewRequest>) -> Reply<RenewResponse> {
        self.change(|state| {
            let results = request.get_ref().leases.iter().map(|lease| {
                let ended = state.ended.contains(&lease.match_id);
                status(Some(lease), if ended { LeaseState::Ended } else { LeaseState::Held })
            });
            let response = RenewResponse { results: results.collect() };
            state.renewals.push(request.into_inner());
            Ok(response.into())
        })
    }

    async fn assign(&self, request: Request<AssignRequest>) -> Reply<AssignResponse> {
        let batch: Vec<MatchAssignment> =
            Items::of(&request)?.map(|item| item.decode().unwrap()).collect();
        self.change(|state| {
            if let Some(failure) = state.assign_failures.pop() {
                return Err(failure);
            }
            if batch.iter().any(|one| one.region == "refused") {
                return Err(Status::invalid_argument("on purpose"));
            }
            let results = batch.iter().map(|one| state.status(&one.lease, LeaseState::Assigned));
            let results = results.collect();
            state.assigns.push(batch);
            Ok(AssignResponse { results }.into())
        })
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Reply<ReleaseResponse> {
        let batch = request.into_inner().releases;
        let results =
            batch.iter().map(|one| status(one.lease.as_ref(), LeaseState::Ended)).collect();
        self.change(|state| state.releases.extend(batch));
        Ok(ReleaseResponse { results }.into())
    }

    async fn confirm(&self, request: Request<ConfirmRequest>) -> Reply<ConfirmResponse> {
        let leases = request.into_inner().leases;
        self.change(|state| {
            state.confirm_sizes.push(leases.len());
            state.checked.extend(leases.iter().map(|lease| lease.match_id.clone()));
            let results = leases.into_iter().map(|lease| {
                let accepted = state.accepted.contains(&lease.match_id);
                let stands = if accepted { LeaseState::Held } else { LeaseState::Confirming };
                state.status(&Some(lease), stands)
            });
            Ok(ConfirmResponse { results: results.collect() }.into())
        })
    }

    async fn report_regions(
        &self,
        request: Request<ReportRegionsRequest>,
    ) -> Reply<ReportRegionsResponse> {
        self.change(|state| {
            for report in request.into_inner().reports {
                let queue = state.queues.iter_mut().find(|queue| queue.name == report.queue);
                queue.unwrap().unavailable_regions.push(report.region.clone());
                state.reports.push(report);
            }
        });
        Ok(ReportRegionsResponse {}.into())
    }
}
