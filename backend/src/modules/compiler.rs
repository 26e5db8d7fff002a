//! Compiles one tenant's modules, within its quota of compile time.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, OnceLock},
    time::Instant,
};

use bytes::Bytes;
use matchwright_config::{Config, Quotas};
use matchwright_host::{CompileLimits, Host, LoadError, Module};
use matchwright_recording::sha256;
use matchwright_server::quota::Account;
use matchwright_store::Shelf;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};

use super::{
    error::ModuleError,
    runner::{Runner, limits},
};
use crate::blocking::off_thread;

/// Two, so that a large module does not hold up the rest.
const COMPILES_AT_ONCE: usize = 2;

type ByHash<T> = LazyLock<Mutex<HashMap<String, Arc<OnceLock<Result<T, LoadError>>>>>>;

/// The operator's modules, which are the same for every tenant. Runs share no state.
static BUILT_IN: ByHash<Module> = LazyLock::new(Mutex::default);
static SOONEST: ByHash<Soonest> = LazyLock::new(Mutex::default);

/// The form of a stock module that can be had soonest.
#[derive(Clone)]
pub(super) enum Soonest {
    Cached(Module),
    Draft(Module),
}

pub(super) struct Compiler {
    host: Host,
    /// Has a cache of its own, which purging the tenant removes.
    host_of_pushed: Host,
    pub(super) runner: Runner,
    pub(super) shelf: Shelf,
    turns: Semaphore,
    /// Marks the end of each attempt to compile.
    pub(super) attempts: watch::Sender<()>,
}

impl Compiler {
    pub(super) fn new(config: &Config, account: &Account, shelf: Shelf) -> Arc<Self> {
        let (host, cache) = (Host::new(), config.data_dir.as_ref().map(|it| it.join("compiled")));
        let own_cache = cache.as_ref().map(|cache| cache.join(account.tenant()));
        let cache = config.sandbox.cache_dir.clone().or(cache);
        Arc::new(Self {
            host_of_pushed: own_cache.into_iter().fold(host.clone(), Host::with_cache),
            host: cache.into_iter().fold(host, Host::with_cache),
            runner: Runner::new(account, limits(&config.sandbox)),
            shelf,
            turns: Semaphore::new(COMPILES_AT_ONCE),
            attempts: watch::Sender::new(()),
        })
    }

    /// A stock module or one of the config's, at no cost to the tenant. This blocks.
    pub(super) fn built_in(&self, wasm: &[u8]) -> Result<Module, LoadError> {
        self.once(&BUILT_IN, wasm, || self.host.load(wasm))
    }

    /// As [`Self::built_in`], for a stock module that someone waits for.
    pub(super) fn soonest(&self, wasm: &[u8]) -> Result<Soonest, LoadError> {
        self.once(&SOONEST, wasm, || match self.host.load_cached(wasm) {
            Some(module) => Ok(Soonest::Cached(module)),
            None => self.host.load_draft(wasm).map(Soonest::Draft),
        })
    }

    fn once<T: Clone>(
        &self,
        shared: &ByHash<T>,
        wasm: &[u8],
        load: impl FnOnce() -> Result<T, LoadError>,
    ) -> Result<T, LoadError> {
        if self.runner.account.quotas().is_none() {
            return load();
        }
        let hash = sha256(wasm);
        let loaded = shared.lock().entry(hash).or_default().clone();
        loaded.get_or_init(load).clone()
    }

    /// Its time is charged afterwards. One compile may take as much as the whole hour's.
    pub(super) async fn pushed(&self, wasm: Bytes) -> Result<Module, ModuleError> {
        let _turn = self.turns.acquire().await;
        let (host, account) = (self.host_of_pushed.clone(), self.runner.account.clone());
        account.check_compile_time()?;
        let share = self.runner.share.clone();
        off_thread(move || {
            let start = Instant::now();
            let loaded = match account.quotas() {
                Some(Quotas { compile_time: time, compile_memory_bytes: memory_bytes, .. }) => {
                    host.load_untrusted(&wasm, CompileLimits { time, memory_bytes }, &share)
                }
                None => host.load(&wasm),
            };
            account.spend_compile_time(start.elapsed());
            Ok(loaded?)
        })
        .await
    }
}
