//! The modules that a backend has without any store: the stock ones, and those of its config.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Context;
use matchwright_config::{Config, FunctionRef};
use matchwright_host::{LoadError, MODULE_BYTES, stock, stock_modules};

use super::{
    code::{Code, Source},
    compiler::Compiler,
    uses::ModuleUse,
    version::{BUILT_IN_VERSION, ModuleVersion},
};

#[derive(Default)]
pub(super) struct BuiltIn {
    pub(super) by_name: BTreeMap<String, ModuleVersion>,
    pub(super) by_path: BTreeMap<PathBuf, ModuleVersion>,
}

impl BuiltIn {
    /// Reads and compiles every file that the config names. This blocks. Stock modules are known
    /// to be good, so the start does not wait for them.
    pub(super) fn load(config: &Config, compiler: &Arc<Compiler>) -> anyhow::Result<Self> {
        let from_file = |key: &str, name: &str, path: &Path| {
            let loaded = read(path).and_then(|wasm| Ok((compiler.built_in(&wasm)?, wasm)));
            let (module, wasm) =
                loaded.with_context(|| format!("{key}: cannot load {}", path.display()))?;
            let (kind, code) = (module.kind(), Code::new(compiler, Source::Config(wasm.into())));
            code.adopt(module);
            code.sha256();
            anyhow::Ok(ModuleVersion::new(name, BUILT_IN_VERSION, kind, code))
        };

        let mut modules = Self::default();
        for (name, kind) in stock_modules() {
            let code = Code::new(compiler, Source::Stock(stock(name).unwrap_or_default()));
            modules
                .by_name
                .insert(name.into(), ModuleVersion::new(name, BUILT_IN_VERSION, kind, code));
        }
        for (name, path) in &config.functions {
            let module = from_file(&format!("functions.{name}.path"), name, path)?;
            modules.by_name.insert(name.clone(), module);
        }
        for used in ModuleUse::all_in(config) {
            if let FunctionRef::File(path) = &used.module
                && !modules.by_path.contains_key(path)
            {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                let module = from_file(&used.module_key(), &stem, path)?;
                modules.by_path.insert(path.clone(), ModuleVersion { name: None, ..module });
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
