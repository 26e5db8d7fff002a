//! `matchwright.v1.Registry`: the calls with which a studio pushes functions, applies queues, and
//! asks what they did.

mod audit;
mod explain;
mod functions;
mod past;
mod queues;
mod recordings;

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use futures::StreamExt;
use matchwright_config::{AllocatorConfig, Config, check_name};
use matchwright_model::Invalid;
use matchwright_proto::v1::{self, registry_server::Registry};
use tokio::sync::Semaphore;
use tonic::{Request, Streaming};

use crate::{
    modules::ModuleUse,
    native::{Experiments, Queues},
    refusal::{Refusal, Reply, ReplyStream, answer},
    round::Matchmaker,
};

const PIECE_BYTES: usize = 1 << 20;

/// Each push or download holds a whole file in memory. More are refused.
const PUSHES_AT_ONCE: usize = 4;
const FETCHES_AT_ONCE: usize = 8;

/// Each costs as much as a round.
const EXPLANATIONS_AT_ONCE: usize = 2;

#[derive(Clone)]
pub(crate) struct RegistryApi {
    matchmaker: Arc<Matchmaker>,
    queues: Queues,
    experiments: Experiments,
    allocators: Arc<BTreeMap<String, AllocatorConfig>>,
    cycle_evaluator: Option<ModuleUse>,
    pushes: Arc<Semaphore>,
    fetches: Arc<Semaphore>,
    explanations: Arc<Semaphore>,
}

type Pieces = ReplyStream<v1::FilePiece>;

impl RegistryApi {
    pub(crate) fn new(
        config: &Config,
        matchmaker: &Arc<Matchmaker>,
        queues: &Queues,
        experiments: &Experiments,
    ) -> Self {
        Self {
            matchmaker: matchmaker.clone(),
            queues: queues.clone(),
            experiments: experiments.clone(),
            allocators: Arc::new(config.allocators.clone()),
            cycle_evaluator: ModuleUse::of_backend(&config.backend),
            pushes: Arc::new(Semaphore::new(PUSHES_AT_ONCE)),
            fetches: Arc::new(Semaphore::new(FETCHES_AT_ONCE)),
            explanations: Arc::new(Semaphore::new(EXPLANATIONS_AT_ONCE)),
        }
    }

    /// Brings this backend and the shelf up to date with each other, so that an answer has in it
    /// whatever the caller has seen happen.
    async fn catch_up(&self) -> Result<(), Refusal> {
        // A full Redis takes no logs, and must still let a function be deleted.
        _ = self.matchmaker.journal.flush().await;
        Ok(self.queues.refresh().await?)
    }

    async fn send_file(
        &self,
        file: impl Future<Output = Result<Bytes, Refusal>>,
    ) -> Result<Pieces, Refusal> {
        let turn =
            self.fetches.clone().try_acquire_owned().map_err(|_| Refusal::Busy("downloads"))?;
        let file = file.await?;
        let pieces =
            futures::stream::iter((0..file.len()).step_by(PIECE_BYTES)).map(move |start| {
                let _held_to_the_end = &turn;
                Ok(v1::FilePiece { data: file[start..file.len().min(start + PIECE_BYTES)].into() })
            });
        Ok(pieces.boxed())
    }
}

fn valid_name(name: &str) -> Result<(), Refusal> {
    Ok(check_name(name).map_err(|problem| Invalid::new("name", problem.to_string()))?)
}

#[tonic::async_trait]
impl Registry for RegistryApi {
    type FetchModuleStream = Pieces;
    type FetchRecordingStream = Pieces;

    async fn push_function(
        &self,
        request: Request<Streaming<v1::PushFunctionRequest>>,
    ) -> Reply<v1::PushFunctionResponse> {
        answer(self.push(request)).await
    }

    async fn list_functions(
        &self,
        _: Request<v1::ListFunctionsRequest>,
    ) -> Reply<v1::ListFunctionsResponse> {
        answer(async { Ok(v1::ListFunctionsResponse { functions: self.functions().await? }) }).await
    }

    async fn get_function(&self, request: Request<v1::GetFunctionRequest>) -> Reply<v1::Function> {
        answer(self.function(&request.get_ref().name)).await
    }

    async fn roll_back_function(
        &self,
        request: Request<v1::RollBackFunctionRequest>,
    ) -> Reply<v1::RollBackFunctionResponse> {
        answer(self.audited(request, Self::make_version_live)).await
    }

    async fn delete_function(
        &self,
        request: Request<v1::DeleteFunctionRequest>,
    ) -> Reply<v1::DeleteFunctionResponse> {
        answer(self.audited(request, Self::delete_versions)).await
    }

    async fn get_function_logs(
        &self,
        request: Request<v1::GetFunctionLogsRequest>,
    ) -> Reply<v1::GetFunctionLogsResponse> {
        answer(self.logs(request.into_inner())).await
    }

    async fn fetch_module(&self, request: Request<v1::FetchModuleRequest>) -> Reply<Pieces> {
        answer(self.send_file(self.module(request.into_inner().sha256))).await
    }

    async fn apply_queue(&self, request: Request<v1::ApplyQueueRequest>) -> Reply<v1::QueueChange> {
        answer(self.audited(request, Self::apply)).await
    }

    async fn describe_queues(
        &self,
        _: Request<v1::DescribeQueuesRequest>,
    ) -> Reply<v1::DescribeQueuesResponse> {
        answer(async { Ok(v1::DescribeQueuesResponse { queues: self.statuses().await? }) }).await
    }

    async fn get_queue(&self, request: Request<v1::GetQueueRequest>) -> Reply<v1::QueueStatus> {
        answer(self.status(&request.get_ref().name)).await
    }

    async fn roll_back_queue(
        &self,
        request: Request<v1::RollBackQueueRequest>,
    ) -> Reply<v1::QueueChange> {
        answer(self.audited(request, Self::make_definition_live)).await
    }

    async fn pause_queue(&self, request: Request<v1::PauseQueueRequest>) -> Reply<v1::QueueChange> {
        answer(self.audited(request, |api, by, request| api.set_paused(by, request.name, true)))
            .await
    }

    async fn resume_queue(
        &self,
        request: Request<v1::ResumeQueueRequest>,
    ) -> Reply<v1::QueueChange> {
        answer(self.audited(request, |api, by, request| api.set_paused(by, request.name, false)))
            .await
    }

    async fn delete_queue(
        &self,
        request: Request<v1::DeleteQueueRequest>,
    ) -> Reply<v1::DeleteQueueResponse> {
        answer(self.audited(request, Self::delete_applied)).await
    }

    async fn get_shadow(&self, request: Request<v1::GetShadowRequest>) -> Reply<v1::ShadowReport> {
        answer(self.shadow(&request.get_ref().name)).await
    }

    async fn get_experiment(
        &self,
        request: Request<v1::GetExperimentRequest>,
    ) -> Reply<v1::ExperimentReport> {
        answer(self.experiment(request.into_inner())).await
    }

    async fn list_recordings(
        &self,
        request: Request<v1::ListRecordingsRequest>,
    ) -> Reply<v1::ListRecordingsResponse> {
        let recordings = self.recordings(request.into_inner());
        answer(async { Ok(v1::ListRecordingsResponse { recordings: recordings.await? }) }).await
    }

    async fn fetch_recording(&self, request: Request<v1::FetchRecordingRequest>) -> Reply<Pieces> {
        answer(self.send_file(self.recording(&request.get_ref().id))).await
    }

    async fn explain_ticket(
        &self,
        request: Request<v1::ExplainTicketRequest>,
    ) -> Reply<v1::TicketExplanation> {
        answer(self.why_waiting(&request.get_ref().id)).await
    }

    async fn explain_match(
        &self,
        request: Request<v1::ExplainMatchRequest>,
    ) -> Reply<v1::MatchExplanation> {
        answer(self.why_matched(&request.get_ref().id)).await
    }

    async fn list_audit_events(
        &self,
        request: Request<v1::ListAuditEventsRequest>,
    ) -> Reply<v1::AuditEvents> {
        let (shelf, limit) = (self.matchmaker.store.shelf(), request.get_ref().limit);
        answer(async { Ok(matchwright_server::audit::list(shelf, limit).await?) }).await
    }
}
