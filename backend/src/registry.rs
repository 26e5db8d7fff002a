//! The modules that this backend can run: the stock ones, and those that the config names.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::Context;
use matchwright_host::{
    Host, Kind, Limits, LoadError, MODULE_BYTES, Module, RunError, stock, stock_modules,
};
use matchwright_service::{
    Config,
    config::{Evaluator, FunctionRef, SandboxConfig},
};

use crate::sandbox::off_thread;

/// A module is its name's first and only version for as long as the process runs.
const VERSION: u32 = 1;

pub(crate) struct Registry {
    by_name: BTreeMap<String, Arc<Entry>>,
    by_path: BTreeMap<PathBuf, Arc<Entry>>,
}

pub(crate) struct Entry {
    /// As `NAME@VERSION`.
    pub(crate) label: String,
    pub(crate) limits: Limits,
    pub(crate) is_stock: bool,
    kind: Kind,
    host: Host,
    wasm: Cow<'static, [u8]>,
    /// Stock modules are known to be good, so they are compiled only once they are needed.
    compiled: OnceLock<Result<Module, LoadError>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LookupError {
    #[error(
        "there is no {kind} {wanted}; these exist: {known}; add your own under [functions] in the config"
    )]
    Unknown { wanted: FunctionRef, kind: Kind, known: String },
    #[error("{label} is of the kind \"{found}\", and the kind \"{wanted}\" is needed here")]
    WrongKind { label: String, found: Kind, wanted: Kind },
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ModuleError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Run(#[from] RunError),
}

impl Registry {
    /// Reads and compiles every file that the config names.
    pub(crate) async fn load(config: &Config) -> anyhow::Result<Self> {
        let config = config.clone();
        off_thread(move || Self::load_blocking(&config)).await
    }

    fn load_blocking(config: &Config) -> anyhow::Result<Self> {
        let (host, limits) = (Host::new(), limits(&config.sandbox));
        let entry = |name: &str, kind, wasm: Cow<'static, [u8]>, compiled| {
            let (label, is_stock) = (format!("{name}@{VERSION}"), matches!(wasm, Cow::Borrowed(_)));
            Arc::new(Entry {
                label,
                limits: limits.clone(),
                is_stock,
                kind,
                host: host.clone(),
                wasm,
                compiled,
            })
        };
        let from_file = |key: &str, name: &str, path: &Path| {
            let module = read(path).and_then(|wasm| Ok(host.load(&wasm)?));
            let module =
                module.with_context(|| format!("{key}: cannot load {}", path.display()))?;
            anyhow::Ok(entry(name, module.kind(), Vec::new().into(), OnceLock::from(Ok(module))))
        };

        let mut registry = Self { by_name: BTreeMap::new(), by_path: BTreeMap::new() };
        for (name, kind) in stock_modules() {
            registry.by_name.insert(
                name.into(),
                entry(name, kind, stock(name).unwrap_or_default().into(), OnceLock::new()),
            );
        }
        for (name, path) in &config.functions {
            registry
                .by_name
                .insert(name.clone(), from_file(&format!("functions.{name}.path"), name, path)?);
        }
        for (key, reference) in references(config) {
            if let FunctionRef::File(path) = reference
                && !registry.by_path.contains_key(path)
            {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                registry.by_path.insert(path.clone(), from_file(&key, &name, path)?);
            }
        }
        Ok(registry)
    }

    pub(crate) fn find(&self, wanted: &FunctionRef, kind: Kind) -> Result<Arc<Entry>, LookupError> {
        let found = match wanted {
            FunctionRef::Named { name, version } => {
                self.by_name.get(name).filter(|_| version.is_none_or(|it| it == VERSION))
            }
            FunctionRef::File(path) => self.by_path.get(path),
        };
        match found {
            Some(entry) if entry.kind == kind => Ok(entry.clone()),
            Some(entry) => Err(LookupError::WrongKind {
                label: entry.label.clone(),
                found: entry.kind,
                wanted: kind,
            }),
            None => {
                let known = self
                    .by_name
                    .values()
                    .filter(|entry| entry.kind == kind)
                    .map(|entry| entry.label.as_str());
                Err(LookupError::Unknown {
                    wanted: wanted.clone(),
                    kind,
                    known: Vec::from_iter(known.take(20)).join(", "),
                })
            }
        }
    }
}

impl Entry {
    pub(crate) fn is_compiled(&self) -> bool {
        self.compiled.get().is_some()
    }

    /// Blocks, the first time for as long as compiling takes.
    pub(crate) fn module(&self) -> Result<&Module, LoadError> {
        self.compiled.get_or_init(|| self.host.load(&self.wasm)).as_ref().map_err(Clone::clone)
    }
}

/// Every module that the config's queues and evaluator refer to, with its key.
fn references(config: &Config) -> impl Iterator<Item = (String, &FunctionRef)> {
    let of_queues = config.queues.iter().flat_map(|(name, queue)| {
        [
            (format!("queues.{name}.function"), &queue.function),
            (format!("queues.{name}.evaluator"), &queue.evaluator),
        ]
    });
    of_queues.chain(match &config.backend.evaluator {
        Evaluator::Wasm(reference) => Some(("backend.evaluator".into(), reference)),
        Evaluator::Grpc(_) | Evaluator::Http(_) => None,
    })
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let file = File::open(path)?;
    let bytes = file.metadata()?.len() as usize;
    anyhow::ensure!(bytes <= MODULE_BYTES, LoadError::TooLarge { bytes });
    let mut wasm = Vec::with_capacity(bytes);
    file.take(MODULE_BYTES as u64 + 1).read_to_end(&mut wasm)?;
    Ok(wasm)
}

/// The host's limits under the config's.
pub fn limits(config: &SandboxConfig) -> Limits {
    let default = Limits::default();
    Limits {
        fuel_base: config.fuel_base.unwrap_or(default.fuel_base),
        fuel_per_ticket: config.fuel_per_ticket.unwrap_or(default.fuel_per_ticket),
        deadline: config.deadline.unwrap_or(default.deadline),
        memory_bytes: config.memory_bytes.unwrap_or(default.memory_bytes),
        output_bytes: config.output_bytes.unwrap_or(default.output_bytes),
        log_bytes: config.log_bytes.unwrap_or(default.log_bytes),
    }
}
