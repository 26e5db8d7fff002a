//! The library of modules: the match functions and evaluators that this backend can run, by name
//! and version.
//!
//! A stock module, or one under `[functions]` in the config, is its name's version 1. Pushed ones
//! are on the shelf, which every backend follows.

mod built_in;
mod changes;
mod code;
mod compiler;
mod configured;
mod error;
mod push;
mod record;
mod runner;
mod trial;
mod uses;
mod version;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use matchwright_config::{Config, FunctionRef};
use matchwright_host::Kind;
use matchwright_server::{
    CancellationToken,
    catalog::Followed,
    quota::{Account, Quota},
};
use matchwright_store::{Error, ShelfTable, Store};
use parking_lot::Mutex;
use tokio::time::Instant;

pub use self::runner::limits;
use self::{
    built_in::BuiltIn, code::Code, compiler::Compiler, record::PushRecord,
    version::BUILT_IN_VERSION,
};
pub(crate) use self::{
    code::{RETRY_INTERVAL, Source},
    configured::Configured,
    error::{LookupError, MissingModule, ModuleError},
    push::Push,
    uses::ModuleUse,
    version::ModuleVersion,
};
use crate::{blocking::off_thread, journal::Journal};

/// How long a pushed module stays compiled once no queue holds it and no call has asked for it.
const IDLE_LIFE: Duration = Duration::from_secs(5 * 60);

pub(crate) struct Library {
    store: Store,
    journal: Arc<Journal>,
    compiler: Arc<Compiler>,
    built_in: BuiltIn,
    pushed: Arc<Pushed>,
    /// The code of pushed versions, by the name of their file on the shelf.
    loaded: Mutex<HashMap<String, Asked<Arc<Code>>>>,
    /// What FetchMatches last ran for each name and pin, to run again while its successor compiles.
    serving: Mutex<HashMap<NameAndPin, Asked<ModuleVersion>>>,
}

type NameAndPin = (String, Option<u32>);

type Pushed = Followed<Result<Arc<PushRecord>, LookupError>>;

/// A value, with the time when it was last asked for.
type Asked<T> = (T, Instant);

impl Library {
    /// Compiles every file that the config names, and follows the shelf until `shutdown`.
    pub(crate) async fn open(
        config: &Config,
        store: &Store,
        account: &Account,
        journal: &Arc<Journal>,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Arc<Self>> {
        let (config, shelf, account) = (config.clone(), store.shelf().clone(), account.clone());
        let (built_in, compiler) = off_thread(move || {
            let compiler = Compiler::new(&config, &account, shelf);
            BuiltIn::load(&config, &compiler).map(|built_in| (built_in, compiler))
        })
        .await?;
        let decode =
            |name: &str, bytes: &[u8], _: Option<&_>| PushRecord::read(name, bytes).map(Arc::new);
        let library = Arc::new(Self {
            store: store.clone(),
            journal: journal.clone(),
            compiler,
            built_in,
            pushed: Followed::open(store.shelf(), ShelfTable::Functions, decode, shutdown).await,
            loaded: Mutex::default(),
            serving: Mutex::default(),
        });
        let (names, sizes) = (library.pushed.clone(), library.pushed.clone());
        library.account().observe(Quota::Modules, move || names.all().len() as u64);
        library.account().observe(Quota::ModuleBytes, move || pushed_bytes(&sizes));
        tokio::spawn(
            shutdown.clone().run_until_cancelled_owned(library.clone().keep_dropping_idle()),
        );
        Ok(library)
    }

    pub(crate) fn account(&self) -> &Account {
        &self.compiler.runner.account
    }

    pub(crate) async fn refresh(&self) -> Result<(), Error> {
        self.pushed.refresh().await
    }

    /// Whether the shelf has ever answered. Until then nothing seems to have been pushed.
    pub(crate) fn is_known(&self) -> bool {
        self.pushed.is_known()
    }

    /// Ends at the first push, rollback or end of a compile after this call.
    pub(crate) fn next_change(&self) -> impl Future<Output = ()> + Send + use<> {
        let (pushed, mut attempts) =
            (self.pushed.next_change(), self.compiler.attempts.subscribe());
        async move {
            tokio::select! {
                () = pushed => {}
                _ = attempts.changed() => {}
            }
        }
    }

    pub(crate) fn names(&self) -> BTreeSet<String> {
        let pushed = self.pushed.all().into_iter().map(|(name, _)| name);
        self.built_in.by_name.keys().cloned().chain(pushed).collect()
    }

    pub(crate) fn record(&self, name: &str) -> Result<Option<Arc<PushRecord>>, LookupError> {
        self.pushed.get(name).map(|record| (*record).clone()).transpose()
    }

    /// A version of a name, or its live one.
    pub(crate) fn version(&self, name: &str, number: Option<u32>) -> Option<ModuleVersion> {
        let record = self.record(name).ok()?;
        let number = number.or(record.as_ref().map(|it| it.live)).unwrap_or(BUILT_IN_VERSION);
        let pushed = record.as_ref().and_then(|record| {
            let version = record.version(number)?;
            Some(ModuleVersion::new(name, number, record.kind(), self.code_of(version)))
        });
        let fits = |module: &&ModuleVersion| {
            module.version == number && record.is_none_or(|record| record.kind() == module.kind)
        };
        pushed.or_else(|| self.built_in.by_name.get(name).filter(fits).cloned())
    }

    /// Newest first.
    pub(crate) fn versions(&self, name: &str) -> Vec<ModuleVersion> {
        let record = self.record(name).ok().flatten();
        let pushed = record.iter().flat_map(|record| &record.versions).map(|it| it.version);
        let numbers = BTreeSet::from_iter(pushed.chain([BUILT_IN_VERSION]));
        numbers.into_iter().rev().filter_map(|number| self.version(name, Some(number))).collect()
    }

    /// Where a rollback or a fallback leads: to the version that the live one replaced.
    pub(crate) fn before_live(&self, name: &str) -> Option<ModuleVersion> {
        let record = self.record(name).ok()??;
        self.version(name, Some(record.version(record.live)?.replaced))
    }

    /// The version that was live until this one took over.
    pub(crate) fn replaced_by(&self, module: &ModuleVersion) -> Option<ModuleVersion> {
        let name = module.name.as_deref()?;
        self.version(name, Some(self.record(name).ok()??.version(module.version)?.replaced))
    }

    /// Every module that there is, to look through for a hash.
    pub(crate) fn all_code(&self) -> Vec<Arc<Code>> {
        let built_in = self.built_in.by_name.values().chain(self.built_in.by_path.values());
        let named = self.names().into_iter().flat_map(|name| self.versions(&name));
        built_in.cloned().chain(named).map(|module| module.code).collect()
    }

    /// As this backend knows it, without asking the store.
    pub(crate) fn find(
        &self,
        wanted: &FunctionRef,
        kind: Kind,
    ) -> Result<ModuleVersion, LookupError> {
        let found = match wanted {
            FunctionRef::Named { name, version } => {
                self.record(name)?;
                self.version(name, *version)
            }
            FunctionRef::File(path) => self.built_in.by_path.get(path).cloned(),
        };
        match found {
            Some(module) if module.kind == kind => Ok(module),
            Some(ModuleVersion { label, kind: found, .. }) => {
                Err(LookupError::WrongKind { label, found, wanted: kind })
            }
            None => {
                let live = self.names().into_iter().filter_map(|name| self.version(&name, None));
                let known = live.filter(|module| module.kind == kind).map(|module| module.label);
                let known = Vec::from_iter(known.take(20)).join(", ");
                Err(LookupError::Unknown { wanted: wanted.clone(), kind, known })
            }
        }
    }

    /// The module that a config key names, with its parameters.
    pub(crate) fn configure(&self, used: &ModuleUse) -> Result<Configured, MissingModule> {
        match self.find(&used.module, used.kind) {
            Ok(module) => Ok(Configured { module, parameters: used.parameters.clone() }),
            Err(cause) => Err(MissingModule { key: used.module_key(), cause }),
        }
    }

    /// What a FetchMatches call should run. One pushed a moment ago is found too, but a name that
    /// is in use keeps its old version until the new one is compiled.
    pub(crate) async fn serve(
        &self,
        wanted: &FunctionRef,
        kind: Kind,
    ) -> Result<ModuleVersion, LookupError> {
        if !self.is_known() || self.find(wanted, kind).is_err() {
            self.refresh().await?;
        }
        let live = self.find(wanted, kind)?;
        let FunctionRef::Named { name, version } = wanted else { return Ok(live) };
        let mut serving = self.serving.lock();
        let (served, asked) = serving
            .entry((name.clone(), *version))
            .or_insert_with(|| (live.clone(), Instant::now()));
        *asked = Instant::now();
        switch_when_compiled(served, live);
        Ok(served.clone())
    }

    fn code_of(&self, version: &record::Version) -> Arc<Code> {
        let mut loaded = self.loaded.lock();
        let (code, asked) = loaded.entry(version.blob.clone()).or_insert_with(|| {
            let record::Version { blob, sha256, bytes, .. } = version.clone();
            (Code::new(&self.compiler, Source::Pushed { blob, sha256, bytes }), Instant::now())
        });
        // Listing a module is no reason to keep it compiled.
        if !code.is_compiled() || Arc::strong_count(code) > 1 {
            *asked = Instant::now();
        }
        code.clone()
    }

    async fn keep_dropping_idle(self: Arc<Self>) {
        loop {
            let change = self.next_change();
            self.serving.lock().retain(|(name, pin), (served, asked)| {
                let live = self.version(name, *pin).filter(|_| asked.elapsed() < IDLE_LIFE);
                live.map(|live| switch_when_compiled(served, live)).is_some()
            });
            self.loaded.lock().retain(|_, (code, asked)| {
                if Arc::strong_count(code) > 1 {
                    *asked = Instant::now();
                }
                asked.elapsed() < IDLE_LIFE
            });
            _ = tokio::time::timeout(IDLE_LIFE / 5, change).await;
        }
    }
}

/// The size of every kept version of every name. On Redis they take that much memory.
fn pushed_bytes(pushed: &Pushed) -> u64 {
    let records = pushed.all();
    let records = records.iter().filter_map(|(_, record)| (**record).as_ref().ok());
    records.flat_map(|record| &record.versions).map(|version| version.bytes as u64).sum()
}

/// Replaces `served` with `live`, unless callers would then have to wait for a compile.
fn switch_when_compiled(served: &mut ModuleVersion, live: ModuleVersion) {
    if served.code.is_compiled() && served.kind == live.kind && !live.code.is_compiled() {
        live.code.start_compiling();
    } else {
        *served = live;
    }
}

#[cfg(test)]
mod tests {
    use matchwright_config::QueueConfig;
    use matchwright_server::{catalog::to_stored, open_store};

    use super::*;
    use crate::refusal::Refusal;

    async fn library(shutdown: &CancellationToken) -> Arc<Library> {
        let config = Config::default();
        let store = open_store(&config).unwrap();
        let journal = Journal::start("default", store.shelf(), shutdown);
        let account = Account::new("default", &store, None);
        Library::open(&config, &store, &account, &journal, shutdown).await.unwrap()
    }

    #[tokio::test]
    async fn a_module_that_was_pushed_before_its_name_was_a_stock_one_stays_in_use() {
        let library = library(&CancellationToken::new()).await;
        let mut record = PushRecord::new(Kind::Function, 0);
        let (first, _) = record.add(record::Version::default(), &[]);
        record.advance_to(first);
        let store = |_: Option<&[u8]>| Ok::<_, Refusal>((Some(to_stored(&record)), ()));
        library.pushed.edit("flexmatch", store).await.unwrap();

        let queue = QueueConfig::from_definition("own", "function = 'flexmatch'", None).unwrap();
        assert!(library.find(&queue.function, Kind::Function).unwrap().code.is_pushed());
        let refusal =
            library.delete("flexmatch", None, &[ModuleUse::function("own", &queue)]).await;
        assert!(matches!(refusal, Err(Refusal::Conflict(_))));
    }

    #[tokio::test(start_paused = true)]
    async fn a_pushed_module_is_dropped_once_nothing_has_held_it_for_a_while() {
        let library = library(&CancellationToken::new()).await;
        let version = record::Version { blob: "module-a".into(), ..Default::default() };
        let held = library.code_of(&version);
        let watched = Arc::downgrade(&held);

        tokio::time::sleep(2 * IDLE_LIFE).await;
        assert!(Arc::ptr_eq(&held, &library.code_of(&version)));
        drop(held);
        tokio::time::sleep(IDLE_LIFE / 2).await;
        assert!(watched.upgrade().is_some());
        tokio::time::sleep(IDLE_LIFE).await;
        assert!(watched.upgrade().is_none());
    }
}
