//! The web console: its files, and `matchwright.v1.Console`, which has what the registry's calls
//! do not. `staff` adds players, ladders and corrections.

mod load;
mod matches;
mod page;
mod staff;
mod survey;

use std::sync::Arc;

use matchwright_config::Config;
use matchwright_history::MatchFilter;
use matchwright_model::Invalid;
use matchwright_proto::v1::{self, console_server, quota_usage::Unit};
use matchwright_server::quota::{Quota, QuotaUsage};
use tonic::Request;

use self::survey::Surveyor;
pub(crate) use self::{page::page, staff::Staff};
use crate::{
    refusal::{Refusal, Reply, answer},
    round::Matchmaker,
};

pub(crate) struct Console {
    matchmaker: Arc<Matchmaker>,
    surveyor: Surveyor,
    frontend_port: u16,
}

impl Console {
    pub(crate) fn new(config: &Config, matchmaker: &Arc<Matchmaker>) -> Self {
        let frontend_port = config.frontend.ports.http;
        Self { matchmaker: matchmaker.clone(), surveyor: Surveyor::default(), frontend_port }
    }
}

#[tonic::async_trait]
impl console_server::Console for Console {
    async fn get_overview(&self, _: Request<v1::GetOverviewRequest>) -> Reply<v1::Overview> {
        answer(async {
            let survey = self.surveyor.latest(&self.matchmaker).await?;
            let mut oldest =
                Vec::from_iter(survey.queues.values().flat_map(|it| &it.oldest_tickets));
            oldest.sort_by(|a, b| b.wait_seconds.total_cmp(&a.wait_seconds));
            let totals = survey.queues.values().map(|load| v1::QueueLoad {
                queue: load.queue.clone(),
                segments: Vec::new(),
                omitted_segments: 0,
                oldest_tickets: Vec::new(),
                ..*load
            });
            Ok(v1::Overview {
                tenant: self.matchmaker.tenant.name().into(),
                frontend_port: self.frontend_port.into(),
                has_keys: self.matchmaker.tenant.is_keyed(),
                time: Some(survey.time.into()),
                searching: survey.counts.searching as u32,
                proposed: survey.counts.proposed as u32,
                confirming: survey.counts.confirming as u32,
                queues: totals.collect(),
                oldest_tickets: oldest.into_iter().take(load::OLDEST_TICKETS).cloned().collect(),
            })
        })
        .await
    }

    async fn get_queue_load(
        &self,
        request: Request<v1::GetQueueLoadRequest>,
    ) -> Reply<v1::QueueLoad> {
        answer(async {
            let (name, survey) =
                (&request.get_ref().name, self.surveyor.latest(&self.matchmaker).await?);
            // One that was applied since the survey has yet to be counted.
            let uncounted = || {
                let band_width = self.matchmaker.catalog.known(name)?.band_width;
                Some(v1::QueueLoad { queue: name.clone(), band_width, ..Default::default() })
            };
            let load = survey.queues.get(name).cloned().or_else(uncounted);
            load.ok_or_else(|| no_such_queue(name))
        })
        .await
    }

    async fn list_recent_matches(
        &self,
        request: Request<v1::ListRecentMatchesRequest>,
    ) -> Reply<v1::ListRecentMatchesResponse> {
        answer(async {
            let filter = MatchFilter::of(request.get_ref())?;
            let (wanted, catalog) = (&request.get_ref().queue, &self.matchmaker.catalog);
            catalog.applied().refresh().await?;
            let mut queues = Vec::from_iter(catalog.names());
            queues.retain(|name| wanted.is_empty() || name == wanted);
            // History also has the matches of queues that were deleted.
            let is_unknown = queues.is_empty();
            let page = matches::page(&self.matchmaker, queues, &filter).await?;
            if is_unknown && page.matches.is_empty() {
                return Err(no_such_queue(wanted));
            }
            Ok(page)
        })
        .await
    }

    async fn get_usage(&self, _: Request<v1::GetUsageRequest>) -> Reply<v1::Usage> {
        answer(async {
            let (catalog, library) = (&self.matchmaker.catalog, &self.matchmaker.library);
            let account = library.account();
            tokio::try_join!(account.measure(), catalog.applied().refresh(), library.refresh())?;
            let quotas = account.usage().quotas.into_iter().map(describe).collect();
            Ok(v1::Usage { quotas })
        })
        .await
    }
}

fn no_such_queue(name: &str) -> Refusal {
    let advice = "`matchwright queue list` gives their names";
    Refusal::NotFound(format!("there is no queue {}; {advice}", Invalid::quote(name)))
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
