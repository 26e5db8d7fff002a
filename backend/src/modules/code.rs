//! A module's bytes, and its compiled form once that is needed.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
use matchwright_host::{Evaluator, Host, Limits, LoadError, MatchFunction, Module};
use matchwright_recording::sha256;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{
    compiler::{Compiler, Soonest},
    error::ModuleError,
};
use crate::blocking::off_thread;

/// How long a failure to fetch a file stands before the next attempt.
pub(crate) const RETRY_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) enum Source {
    Stock(&'static [u8]),
    Config(Bytes),
    Pushed { blob: String, sha256: String, bytes: usize },
}

pub(crate) struct Code {
    pub(crate) source: Source,
    compiler: Arc<Compiler>,
    sha256: OnceLock<String>,
    compiled: OnceLock<Module>,
    /// Stands in for a stock module until that is compiled in full.
    draft: OnceLock<Module>,
    attempt: tokio::sync::Mutex<()>,
    failure: Mutex<Option<(Instant, ModuleError)>>,
}

impl Code {
    pub(super) fn new(compiler: &Arc<Compiler>, source: Source) -> Arc<Self> {
        let (sha256, compiled, draft, attempt, failure) = Default::default();
        let compiler = compiler.clone();
        Arc::new(Self { source, compiler, sha256, compiled, draft, attempt, failure })
    }

    /// Takes the compiled form from a caller who has it already.
    pub(super) fn adopt(&self, module: Module) {
        _ = self.compiled.set(module);
    }

    /// What a run that began now would be held to.
    pub(crate) fn limits(&self) -> Limits {
        self.compiler.runner.limits()
    }

    /// Does `work`, which calls this module, off the async threads and in the tenant's turn.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Limits) -> T + Send + 'static,
    ) -> T {
        self.compiler.runner.run(work).await
    }

    pub(crate) fn is_stock(&self) -> bool {
        matches!(self.source, Source::Stock(_))
    }

    pub(crate) fn is_pushed(&self) -> bool {
        matches!(self.source, Source::Pushed { .. })
    }

    pub(super) fn compiled(&self) -> Option<Module> {
        self.compiled.get().or(self.draft.get()).cloned()
    }

    pub(crate) fn is_compiled(&self) -> bool {
        self.compiled.get().or(self.draft.get()).is_some()
    }

    pub(crate) fn sha256(&self) -> &str {
        match &self.source {
            Source::Stock(wasm) => self.sha256.get_or_init(|| sha256(wasm)),
            Source::Config(wasm) => self.sha256.get_or_init(|| sha256(wasm)),
            Source::Pushed { sha256, .. } => sha256,
        }
    }

    pub(crate) fn size(&self) -> usize {
        match &self.source {
            Source::Stock(wasm) => wasm.len(),
            Source::Config(wasm) => wasm.len(),
            Source::Pushed { bytes, .. } => *bytes,
        }
    }

    pub(crate) async fn wasm(&self) -> Result<Bytes, ModuleError> {
        match &self.source {
            Source::Stock(wasm) => Ok(Bytes::from_static(wasm)),
            Source::Config(wasm) => Ok(wasm.clone()),
            Source::Pushed { blob, sha256: expected, .. } => {
                let wasm = self.compiler.shelf.blob(blob).await?.ok_or(ModuleError::Lost)?;
                let (found, wasm) = off_thread(move || (sha256(&wasm), wasm)).await;
                (found == *expected).then_some(wasm).ok_or(ModuleError::Lost)
            }
        }
    }

    /// Why the last attempt to compile it failed.
    pub(crate) fn failure(&self) -> Option<ModuleError> {
        self.failure.lock().clone().filter(|_| !self.is_compiled()).map(|(_, error)| error)
    }

    /// Returns at once.
    pub(crate) fn start_compiling(self: &Arc<Self>) {
        if !self.is_compiled() && self.attempt.try_lock().is_ok() {
            tokio::spawn(self.clone().compile());
        }
    }

    /// Compiles a stock module in full, with cores that nothing else wants. Returns at once.
    pub(crate) fn compile_in_background(self: &Arc<Self>) {
        let (Source::Stock(wasm), code) = (&self.source, Arc::downgrade(self)) else { return };
        let wasm = *wasm;
        Host::in_background(move || {
            if let Some(code) = code.upgrade().filter(|code| code.compiled.get().is_none())
                && let Ok(module) = code.compiler.built_in(wasm)
            {
                code.sha256();
                code.adopt(module);
            }
        });
    }

    /// Waits, the first time for as long as compiling takes.
    pub(crate) async fn module(self: &Arc<Self>) -> Result<Module, ModuleError> {
        if let Some(module) = self.compiled() {
            return Ok(module);
        }
        // In a task, so that the work is not lost if this caller leaves.
        let compiled = tokio::spawn(self.clone().compile()).await;
        compiled.unwrap_or_else(|stopped| Err(LoadError::Invalid(stopped.to_string()).into()))
    }

    pub(crate) async fn function(self: &Arc<Self>) -> Result<MatchFunction, ModuleError> {
        let Module::Function(function) = self.module().await? else {
            return Err(LoadError::Exports.into());
        };
        Ok(function)
    }

    pub(crate) async fn evaluator(self: &Arc<Self>) -> Result<Evaluator, ModuleError> {
        let Module::Evaluator(evaluator) = self.module().await? else {
            return Err(LoadError::Exports.into());
        };
        Ok(evaluator)
    }

    async fn compile(self: Arc<Self>) -> Result<Module, ModuleError> {
        let _attempt = self.attempt.lock().await;
        if let Some(module) = self.compiled() {
            return Ok(module);
        }
        // The same bytes would fail to compile again.
        let stands = |(at, error): &(Instant, _)| {
            matches!(error, ModuleError::Load(error) if !error.is_for_want_of_room())
                || at.elapsed() < RETRY_INTERVAL
        };
        let failure = self.failure.lock().clone();
        if let Some((_, error)) = failure.filter(stands) {
            return Err(error);
        }
        let loaded = self.load().await;
        if let Err(error) = &loaded {
            *self.failure.lock() = Some((Instant::now(), error.clone()));
        }
        self.compiler.attempts.send_replace(());
        loaded
    }

    async fn load(self: &Arc<Self>) -> Result<Module, ModuleError> {
        let (wasm, code) = (self.wasm().await?, self.clone());
        // Hashing blocks, so it is done here before any async thread asks for the hash.
        off_thread(move || _ = code.sha256()).await;
        // The operator's modules do not queue behind pushed ones, because a round may be waiting.
        let compiler = self.compiler.clone();
        let module = match self.source {
            Source::Pushed { .. } => compiler.pushed(wasm).await?,
            Source::Config(_) => off_thread(move || compiler.built_in(&wasm)).await?,
            Source::Stock(wasm) => match off_thread(move || compiler.soonest(wasm)).await? {
                Soonest::Cached(module) => module,
                Soonest::Draft(draft) => {
                    self.compile_in_background();
                    return Ok(self.draft.get_or_init(|| draft).clone());
                }
            },
        };
        self.adopt(module.clone());
        Ok(module)
    }
}

#[cfg(test)]
mod tests {
    use matchwright_config::Config;
    use matchwright_host::stock;
    use matchwright_server::{open_store, quota::Account};

    use super::*;

    #[tokio::test]
    async fn a_stock_module_runs_as_a_draft_until_its_full_code_is_made_and_kept() {
        let (mut config, cache) = (Config::default(), tempfile::tempdir().unwrap());
        config.sandbox.cache_dir = Some(cache.path().into());
        let store = open_store(&config).unwrap();
        let account = Account::new("default", &store, None);
        let compiler = Compiler::new(&config, &account, store.shelf().clone());
        let score = || Code::new(&compiler, Source::Stock(stock("score").unwrap()));

        let first = score();
        first.evaluator().await.unwrap();
        assert!(first.draft.get().is_some() && first.is_compiled());
        let (done, all_before) = tokio::sync::oneshot::channel();
        Host::in_background(|| _ = done.send(()));
        all_before.await.unwrap();
        assert!(first.compiled.get().is_some());

        let restarted = score();
        restarted.evaluator().await.unwrap();
        assert!(restarted.draft.get().is_none());
    }
}
