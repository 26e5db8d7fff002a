//! A module's bytes, and its compiled form once that is needed.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
use matchwright_host::{Evaluator, Limits, LoadError, MatchFunction, Module};
use matchwright_recording::sha256;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{compiler::Compiler, error::ModuleError};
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
    attempt: tokio::sync::Mutex<()>,
    failure: Mutex<Option<(Instant, ModuleError)>>,
}

impl Code {
    pub(super) fn new(compiler: &Arc<Compiler>, source: Source) -> Arc<Self> {
        let (sha256, compiled, attempt, failure) = Default::default();
        Arc::new(Self { source, compiler: compiler.clone(), sha256, compiled, attempt, failure })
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
        self.compiled.get().cloned()
    }

    pub(crate) fn is_compiled(&self) -> bool {
        self.compiled.get().is_some()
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
        match &loaded {
            Ok(module) => self.adopt(module.clone()),
            Err(error) => *self.failure.lock() = Some((Instant::now(), error.clone())),
        }
        self.compiler.attempts.send_replace(());
        loaded
    }

    async fn load(self: &Arc<Self>) -> Result<Module, ModuleError> {
        let (wasm, code) = (self.wasm().await?, self.clone());
        // Hashing blocks, so it is done here before any async thread asks for the hash.
        off_thread(move || _ = code.sha256()).await;
        if self.is_pushed() {
            return self.compiler.pushed(wasm).await;
        }
        // It does not queue behind pushed modules, because a round may be waiting for it.
        let compiler = self.compiler.clone();
        Ok(off_thread(move || compiler.built_in(&wasm)).await?)
    }
}
