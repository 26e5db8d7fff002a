//! The calls about functions.

use std::time::Duration;

use bytes::Bytes;
use matchwright_host::{Kind, MODULE_BYTES};
use matchwright_model::{Invalid, Time, hint, limits::check_bytes};
use matchwright_proto::v1::{self, audit_event::Action, function_version};
use tonic::{Request, Streaming};

use super::{RegistryApi, audit::Actor, valid_name};
use crate::{
    blocking::off_thread,
    modules::{ModuleUse, ModuleVersion, Push, Source},
    refusal::Refusal,
};

const NOTE_BYTES: usize = 200;
const VERSIONS_LISTED: usize = 10;

/// For the whole module to arrive, since a stalled caller holds one of few turns.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(5 * 60);

impl RegistryApi {
    pub(super) async fn push(
        &self,
        request: Request<Streaming<v1::PushFunctionRequest>>,
    ) -> Result<v1::PushFunctionResponse, Refusal> {
        let (by, pieces) = (Actor::of(&request)?, request.into_inner());
        let turn = self.pushes.clone().try_acquire_owned().map_err(|_| Refusal::Busy("pushes"))?;
        let late =
            |_| Refusal::TooSlow(format!("the module took over {UPLOAD_TIMEOUT:?} to arrive"));
        let push = tokio::time::timeout(UPLOAD_TIMEOUT, receive(pieces)).await.map_err(late)??;

        // In a task, so that a caller who leaves cannot stop it between storing and listing a file.
        let (api, name, stage) = (self.clone(), push.name.clone(), push.stage);
        let pushed = tokio::spawn(async move {
            let _turn = turn;
            api.catch_up().await?;
            let reply = api.matchmaker.library.push(push, api.uses_of(&name)).await?;
            if let Some(detail) = api.news_of(&name, &reply, stage) {
                api.audit(&by, Action::PushFunction, &name, detail).await;
            }
            let function = Some(api.function(&name).await?);
            Ok::<_, Refusal>(v1::PushFunctionResponse { function, ..reply })
        });
        pushed.await.map_err(|_| Refusal::Crashed("push"))?
    }

    /// What a push changed, if anything.
    fn news_of(&self, name: &str, push: &v1::PushFunctionResponse, stage: bool) -> Option<String> {
        let (version, previous) = (push.version, push.previous_version);
        let effect = match previous {
            0 => "live".into(),
            _ if stage && push.created => "staged".into(),
            _ if stage || version == previous => return None,
            _ => format!("live in place of {previous}"),
        };
        let module = self.matchmaker.library.version(name, Some(version));
        let hash = module.map(|module| format!(" (sha256 {:.12})", module.code.sha256()));
        Some(format!("version {version}{}, {effect}", hash.unwrap_or_default()))
    }

    pub(super) async fn functions(&self) -> Result<Vec<v1::Function>, Refusal> {
        self.catch_up().await?;
        let (mut functions, uses) = (Vec::new(), self.uses());
        for name in self.matchmaker.library.names() {
            functions.push(self.describe(&name, VERSIONS_LISTED, &uses).await?);
        }
        Ok(functions)
    }

    pub(super) async fn function(&self, name: &str) -> Result<v1::Function, Refusal> {
        self.version(name, 0).await?;
        self.describe(name, usize::MAX, &self.uses()).await
    }

    pub(super) async fn make_version_live(
        self,
        by: Actor,
        request: v1::RollBackFunctionRequest,
    ) -> Result<v1::RollBackFunctionResponse, Refusal> {
        let (name, library) = (&request.name, &self.matchmaker.library);
        let mut target = self.version(name, request.version).await?;
        if request.version == 0 {
            let first = format!("{} has no earlier version to roll back to", target.label);
            target = library.before_live(name).ok_or(Refusal::Conflict(first))?;
        }
        let previous_version = library.make_live(&target, self.uses_of(name)).await?;
        if previous_version != target.version {
            let detail = format!("version {}, live in place of {previous_version}", target.version);
            self.audit(&by, Action::RollBackFunction, name, detail).await;
        }
        Ok(v1::RollBackFunctionResponse {
            function: Some(self.function(name).await?),
            previous_version,
        })
    }

    pub(super) async fn delete_versions(
        self,
        by: Actor,
        request: v1::DeleteFunctionRequest,
    ) -> Result<v1::DeleteFunctionResponse, Refusal> {
        valid_name(&request.name)?;
        self.catch_up().await?;
        let version = Some(request.version).filter(|&version| version != 0);
        self.matchmaker
            .library
            .delete(&request.name, version, &self.uses_of(&request.name))
            .await?;
        let detail = version.map_or("every pushed version".into(), |it| format!("version {it}"));
        self.audit(&by, Action::DeleteFunction, &request.name, detail).await;
        Ok(v1::DeleteFunctionResponse {})
    }

    pub(super) async fn logs(
        &self,
        request: v1::GetFunctionLogsRequest,
    ) -> Result<v1::GetFunctionLogsResponse, Refusal> {
        let (module, now) = (
            self.version(&request.name, request.version).await?,
            self.matchmaker.store.now().await?,
        );
        let mut lines = self.matchmaker.journal.lines(module.author(), now).await?;
        lines.retain(|line| line.sequence > request.after);
        if request.limit > 0 {
            lines.drain(..lines.len().saturating_sub(request.limit as usize));
        }
        Ok(v1::GetFunctionLogsResponse { version: module.version, lines })
    }

    pub(super) async fn module(&self, sha256: String) -> Result<Bytes, Refusal> {
        self.catch_up().await?;
        let (all, shown) = (self.matchmaker.library.all_code(), Invalid::quote(&sha256));
        let found = off_thread(move || {
            all.into_iter().find(|it| it.sha256().eq_ignore_ascii_case(&sha256))
        });
        let gone = format!(
            "no module here has the hash {shown}; it was deleted, or replaced by an upgrade or in the config"
        );
        found.await.ok_or(Refusal::NotFound(gone))?.wasm().await.map_err(|it| it.refusal(&shown))
    }

    /// Adds to a fallback the last error of the version that the queue fell back from.
    pub(super) async fn with_cause(
        &self,
        fallback: Option<v1::Fallback>,
        function: &str,
    ) -> Result<Option<v1::Fallback>, Refusal> {
        let Some(fallback) = fallback else { return Ok(None) };
        let mut costs = self.matchmaker.journal.costs(function).await?;
        let left = self.matchmaker.library.version(function, Some(fallback.from_version));
        let error =
            left.and_then(|left| costs.remove(left.code.sha256())).unwrap_or_default().last_error;
        Ok(Some(v1::Fallback { error, ..fallback }))
    }

    /// One version as of now. 0 is the live one.
    async fn version(&self, name: &str, number: u32) -> Result<ModuleVersion, Refusal> {
        valid_name(name)?;
        self.catch_up().await?;
        let library = &self.matchmaker.library;
        library.record(name)?;
        library.version(name, Some(number).filter(|&number| number != 0)).ok_or_else(|| {
            let kept = library.versions(name).into_iter().map(|module| module.version.to_string());
            Refusal::NotFound(match Vec::from_iter(kept.take(VERSIONS_LISTED)).join(", ") {
                kept if kept.is_empty() => {
                    format!("there is no function {name}; {}", hint(name, library.names()))
                }
                kept => format!("{name} has no version {number}; its newest are {kept}"),
            })
        })
    }

    fn uses(&self) -> Vec<ModuleUse> {
        let queues = self.matchmaker.catalog.queues();
        let of_queues = queues.iter().flat_map(|(name, queue)| ModuleUse::of_queue(name, queue));
        of_queues.chain(self.cycle_evaluator.clone()).collect()
    }

    fn uses_of(&self, name: &str) -> Vec<ModuleUse> {
        self.uses().into_iter().filter(|used| used.is_of(name)).collect()
    }

    async fn describe(
        &self,
        name: &str,
        newest: usize,
        uses: &[ModuleUse],
    ) -> Result<v1::Function, Refusal> {
        let library = &self.matchmaker.library;
        let (live, mut modules) = (library.version(name, None), library.versions(name));
        let (live_version, mut places) = (live.as_ref().map_or(0, |live| live.version), 0..);
        modules.retain(|module| places.next() < Some(newest) || module.version == live_version);
        // A stock module is hashed when it is first asked about.
        let modules = off_thread(move || {
            modules.iter().for_each(|module| _ = module.code.sha256());
            modules
        });
        let (modules, costs) = (modules.await, self.matchmaker.journal.costs(name).await?);

        let record = library.record(name).ok().flatten();
        let versions = modules.iter().map(|module| {
            let pushed = record.as_ref().and_then(|record| record.version(module.version));
            let source = match module.code.source {
                Source::Stock(_) => function_version::Source::Stock,
                Source::Config(_) => function_version::Source::Config,
                Source::Pushed { .. } => function_version::Source::Pushed,
            };
            v1::FunctionVersion {
                version: module.version,
                source: source.into(),
                sha256: module.code.sha256().into(),
                size_bytes: module.code.size() as u32,
                push_time: pushed.map(|pushed| Time::from_micros(pushed.push_micros).into()),
                note: pushed.map(|pushed| pushed.note.clone()).unwrap_or_default(),
                costs: costs.get(module.code.sha256()).cloned(),
            }
        });
        let own = || uses.iter().filter(|used| used.is_of(name));
        let mut queues = Vec::from_iter(own().filter_map(|used| used.queue.clone()));
        queues.dedup();
        let mut fallbacks = Vec::new();
        for used in own().filter(|used| used.keys[0] == "function") {
            let status = used.queue.as_ref().and_then(|queue| self.queues.status(queue));
            fallbacks
                .extend(self.with_cause(status.and_then(|status| status.fallback), name).await?);
        }
        let kind = live.map_or(v1::function::Kind::Unspecified, |live| match live.kind {
            Kind::Function => v1::function::Kind::MatchFunction,
            Kind::Evaluator => v1::function::Kind::Evaluator,
        });
        Ok(v1::Function {
            name: name.into(),
            kind: kind.into(),
            live_version,
            versions: versions.collect(),
            queues,
            fallbacks,
        })
    }
}

async fn receive(mut pieces: Streaming<v1::PushFunctionRequest>) -> Result<Push, Refusal> {
    let v1::PushFunctionRequest { name, mut module, note, stage } =
        pieces.message().await?.unwrap_or_default();
    valid_name(&name)?;
    check_bytes("note", note.len(), NOTE_BYTES)?;
    while let Some(piece) = pieces.message().await? {
        let bytes = module.len() + piece.module.len();
        if bytes > MODULE_BYTES {
            return Err(Refusal::Invalid(format!(
                "the module is at least {bytes} bytes, over the limit of {MODULE_BYTES}; \
                 build it with --release and without debug information"
            )));
        }
        module.extend_from_slice(&piece.module);
    }
    Ok(Push { name, wasm: module.into(), note, stage })
}
