//! The modules that a backend has without any store: the stock ones, and those of its config.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Context;
use matchwright_host::{Limits, LoadError, MODULE_BYTES, stock, stock_modules};
use matchwright_service::{
    Config,
    config::{FunctionRef, SandboxConfig},
};

use super::{
    Entry,
    code::{Code, Source},
    compiler::Compiler,
    uses::Use,
};

/// Each is its name's first version.
pub(super) const VERSION: u32 = 1;

#[derive(Default)]
pub(super) struct BuiltIn {
    pub(super) by_name: BTreeMap<String, Entry>,
    pub(super) by_path: BTreeMap<PathBuf, Entry>,
}

impl BuiltIn {
    /// Reads and compiles every file that the config names. This blocks. Stock modules are known
    /// to be good, so they are compiled only once they are needed.
    pub(super) fn load(config: &Config, compiler: &Arc<Compiler>) -> anyhow::Result<Self> {
        let from_file = |key: &str, name: &str, path: &Path| {
            let loaded = read(path).and_then(|wasm| Ok((compiler.built_in(&wasm)?, wasm)));
            let (module, wasm) =
                loaded.with_context(|| format!("{key}: cannot load {}", path.display()))?;
            let (kind, code) = (module.kind(), Code::new(compiler, Source::Config(wasm.into())));
            code.adopt(module);
            code.sha256();
            anyhow::Ok(Entry::new(name, VERSION, kind, code))
        };

        let mut modules = Self::default();
        for (name, kind) in stock_modules() {
            let code = Code::new(compiler, Source::Stock(stock(name).unwrap_or_default()));
            modules.by_name.insert(name.into(), Entry::new(name, VERSION, kind, code));
        }
        for (name, path) in &config.functions {
            let entry = from_file(&format!("functions.{name}.path"), name, path)?;
            modules.by_name.insert(name.clone(), entry);
        }
        for used in Use::all_in(config) {
            if let FunctionRef::File(path) = &used.module
                && !modules.by_path.contains_key(path)
            {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                let entry = from_file(&used.module_key(), &stem, path)?;
                modules.by_path.insert(path.clone(), Entry { name: None, ..entry });
            }
        }
        Ok(modules)
    }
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
