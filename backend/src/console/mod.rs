//! The web console: its files, and `matchwright.v1.Console`, which has what the registry's calls
//! do not.

mod load;
mod matches;
mod page;
mod survey;

use std::sync::Arc;

use matchwright_model::Invalid;
use matchwright_proto::v1::{self, console_server, quota_usage::Unit};
use matchwright_service::{
    OrStatus,
    quota::{Quota, QuotaUsage},
};
use tonic::{Request, Response, Status};

pub(crate) use self::page::page;
use self::survey::{Survey, Surveyor};
use crate::shared::Shared;

pub(crate) struct Console {
    shared: Arc<Shared>,
    surveyor: Surveyor,
}

type Reply<T> = Result<Response<T>, Status>;

impl Console {
    pub(crate) fn new(shared: &Arc<Shared>) -> Self {
        Self { shared: shared.clone(), surveyor: Surveyor::default() }
    }

    async fn survey(&self) -> Result<Arc<Survey>, Status> {
        self.surveyor.latest(&self.shared).await.or_status()
    }
}

#[tonic::async_trait]
impl console_server::Console for Console {
    async fn get_overview(&self, _: Request<v1::GetOverviewRequest>) -> Reply<v1::Overview> {
        let survey = self.survey().await?;
        let mut oldest = Vec::from_iter(survey.queues.values().flat_map(|it| &it.oldest_tickets));
        oldest.sort_by(|a, b| b.wait_seconds.total_cmp(&a.wait_seconds));
        let totals = survey.queues.values().map(|load| v1::QueueLoad {
            queue: load.queue.clone(),
            segments: Vec::new(),
            omitted_segments: 0,
            oldest_tickets: Vec::new(),
            ..*load
        });
        Ok(Response::new(v1::Overview {
            tenant: self.shared.tenant.name().into(),
            has_keys: self.shared.tenant.is_keyed(),
            time: Some(survey.time.into()),
            searching: survey.counts.searching as u32,
            proposed: survey.counts.proposed as u32,
            confirming: survey.counts.confirming as u32,
            queues: totals.collect(),
            oldest_tickets: oldest.into_iter().take(load::OLDEST_TICKETS).cloned().collect(),
        }))
    }

    async fn get_queue_load(
        &self,
        request: Request<v1::GetQueueLoadRequest>,
    ) -> Reply<v1::QueueLoad> {
        let (name, survey) = (&request.get_ref().name, self.survey().await?);
        // One that was applied since the survey has yet to be counted.
        let uncounted = || {
            let band_width = self.shared.catalog.known(name)?.band_width;
            Some(v1::QueueLoad { queue: name.clone(), band_width, ..Default::default() })
        };
        let load = survey.queues.get(name).cloned().or_else(uncounted);
        load.map(Response::new).ok_or_else(|| no_such_queue(name))
    }

    async fn list_recent_matches(
        &self,
        request: Request<v1::ListRecentMatchesRequest>,
    ) -> Reply<v1::ListRecentMatchesResponse> {
        let (wanted, catalog) = (request.into_inner().queue, &self.shared.catalog);
        catalog.applied().refresh().await.or_status()?;
        let queues = match catalog.names() {
            all if wanted.is_empty() => Vec::from_iter(all),
            all if all.contains(&wanted) => vec![wanted],
            _ => return Err(no_such_queue(&wanted)),
        };
        let matches = matches::recent(&self.shared, queues).await.or_status()?;
        Ok(Response::new(v1::ListRecentMatchesResponse { matches }))
    }

    async fn get_usage(&self, _: Request<v1::GetUsageRequest>) -> Reply<v1::Usage> {
        let (catalog, registry) = (&self.shared.catalog, &self.shared.registry);
        let account = registry.account();
        tokio::try_join!(account.measure(), catalog.applied().refresh(), registry.refresh())
            .or_status()?;
        let quotas = account.usage().quotas.into_iter().map(describe).collect();
        Ok(Response::new(v1::Usage { quotas }))
    }
}

fn no_such_queue(name: &str) -> Status {
    let advice = "`matchwright queue list` gives their names";
    Status::not_found(format!("there is no queue {}; {advice}", Invalid::quote(name)))
}

fn describe(QuotaUsage { quota, used, limit, refused }: QuotaUsage) -> v1::QuotaUsage {
    let unit = match quota {
        Quota::StoredBytes | Quota::HistoryBytes | Quota::ModuleBytes => Unit::Bytes,
        Quota::CompileTime => Unit::Milliseconds,
        _ => Unit::Count,
    };
    let (name, per_server) = (quota.name().into(), !quota.is_deployment_wide());
    v1::QuotaUsage { name, unit: unit.into(), used, limit, per_server, refusals: refused }
}
