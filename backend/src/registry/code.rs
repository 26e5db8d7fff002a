//! A module's bytes, and its compiled form once that is needed.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
use matchwright_host::{Evaluator, Host, Limits, LoadError, MatchFunction, Module, RunError};
use matchwright_store::{Error, Shelf};
use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, watch},
    time::Instant,
};

use crate::{recording::sha256, sandbox::off_thread};

/// Each takes every core that it can get. Two, so that a large module does not hold up the rest.
const COMPILES_AT_ONCE: usize = 2;

/// How long a failure to fetch a file stands before the next attempt.
pub(crate) const RETRY_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum ModuleError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("its file is missing from the store, or damaged there; push it again")]
    Lost,
    #[error(transparent)]
    Store(#[from] Error),
}

pub(super) struct Compiler {
    pub(super) host: Host,
    pub(super) limits: Limits,
    pub(super) shelf: Shelf,
    turns: Semaphore,
    /// Marks the end of each attempt to compile.
    pub(super) attempts: watch::Sender<()>,
}

impl Compiler {
    pub(super) fn new(host: Host, limits: Limits, shelf: Shelf) -> Arc<Self> {
        let (turns, attempts) = (Semaphore::new(COMPILES_AT_ONCE), watch::Sender::new(()));
        Arc::new(Self { host, limits, shelf, turns, attempts })
    }

    /// Stock modules do not come through here: a round may be waiting for one.
    pub(super) async fn compile_in_turn(&self, wasm: Bytes) -> Result<Module, LoadError> {
        let _turn = self.turns.acquire().await;
        self.compile(wasm).await
    }

    async fn compile(&self, wasm: Bytes) -> Result<Module, LoadError> {
        let host = self.host.clone();
        off_thread(move || host.load(&wasm)).await
    }
}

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

    /// Spares it a compile that has been done elsewhere.
    pub(super) fn adopt(&self, module: Module) {
        _ = self.compiled.set(module);
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.compiler.limits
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
            matches!(error, ModuleError::Load(_)) || at.elapsed() < RETRY_INTERVAL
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
        // Here, so that no async thread is the first to ask for it.
        off_thread(move || _ = code.sha256()).await;
        Ok(if self.is_stock() {
            self.compiler.compile(wasm).await?
        } else {
            self.compiler.compile_in_turn(wasm).await?
        })
    }
}
