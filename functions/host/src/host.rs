use std::{fmt, path::Path, sync::Arc};

use wasmtime::{
    Engine,
    component::{Component, Linker},
};

use crate::{
    CompileLimits, Evaluator, Kind, Limits, LoadError, MatchFunction, RunError, Share, cache,
    component::as_component,
    engine::{BACKGROUND, ENGINE, draft_config},
    error::describe,
    evaluator, function, inspect,
    sandbox::{Sandbox, State},
    worker,
};

/// Compiles modules. Make one for a process; clones share it.
#[derive(Clone)]
pub struct Host {
    sandbox: Sandbox,
    functions: Arc<Linker<State<function::Job>>>,
    evaluators: Arc<Linker<State<evaluator::Job>>>,
    cache: Option<Arc<Path>>,
}

/// A compiled module. Clones share its code, and any number of runs may use it at once.
#[derive(Debug, Clone)]
pub enum Module {
    Function(MatchFunction),
    Evaluator(Evaluator),
}

impl Host {
    /// # Panics
    ///
    /// On a processor that wasmtime cannot compile for.
    pub fn new() -> Self {
        Self::try_new().expect("the contract's calls have distinct names")
    }

    fn try_new() -> wasmtime::Result<Self> {
        let engine = ENGINE.clone();
        Ok(Self {
            functions: function::linker(&engine)?.into(),
            evaluators: evaluator::linker(&engine)?.into(),
            sandbox: Sandbox::new(engine),
            cache: None,
        })
    }

    /// Keeps compiled code in a folder of its own, up to 1 GiB, which processes may share. Whoever
    /// can write there can run code outside the sandbox.
    #[must_use]
    pub fn with_cache(self, folder: impl AsRef<Path>) -> Self {
        Self { cache: Some(folder.as_ref().into()), ..self }
    }

    /// Checks and compiles a component, or a core module built with wit-bindgen. That takes from
    /// a fraction of a second to many seconds, so keep it off the request path.
    pub fn load(&self, wasm: &[u8]) -> Result<Module, LoadError> {
        let kind = inspect::kind_of(wasm)?;
        self.link(kind, &self.compile(wasm, None)?)
    }

    /// As [`Self::load`], for a module that may be written to be costly. It is compiled by a child
    /// process at a low priority, and its start-up code runs in `share`. In a program that has not
    /// called [`serve_as_compile_worker`](crate::serve_as_compile_worker), `limits` do not hold.
    pub fn load_untrusted(
        &self,
        wasm: &[u8],
        limits: CompileLimits,
        share: &Share,
    ) -> Result<Module, LoadError> {
        let kind = inspect::kind_of(wasm)?;
        let component = self.compile(wasm, Some(limits))?;
        share.run(|| self.link(kind, &component))
    }

    /// As [`Self::load`], if the cache has the module.
    pub fn load_cached(&self, wasm: &[u8]) -> Option<Module> {
        let component = cache::CacheFile::of(&ENGINE, self.cache.as_deref()?, wasm).read()?;
        self.link(inspect::kind_of(wasm).ok()?, &component).ok()
    }

    /// As [`Self::load`] in under half of the time, for code that gives the same results for the
    /// same fuel but runs slower. It is not cached.
    ///
    /// For stock modules alone: wasmtime does not vouch for this way against a hostile one.
    pub fn load_draft(&self, wasm: &[u8]) -> Result<Module, LoadError> {
        let kind = inspect::kind_of(wasm)?;
        let wasm = as_component(wasm).map_err(LoadError::Mismatch)?;
        let code = Engine::new(&draft_config()).and_then(|it| it.precompile_component(&wasm));
        // SAFETY: wasmtime trusts these bytes to be its own output, which they have just been.
        #[allow(unsafe_code, reason = "another engine's code cannot be loaded otherwise")]
        let component = code.and_then(|code| unsafe { Component::deserialize(&ENGINE, code) });
        self.link(kind, &component.map_err(|error| LoadError::Invalid(describe(error)))?)
    }

    /// Has `work` done in its turn, on one thread of low priority. What it loads is compiled there.
    pub fn in_background(work: impl FnOnce() + Send + 'static) {
        BACKGROUND.spawn(work);
    }

    fn link(&self, kind: Kind, component: &Component) -> Result<Module, LoadError> {
        let sandbox = self.sandbox.clone();
        let module = match kind {
            Kind::Function => {
                MatchFunction::link(sandbox, &self.functions, component).map(Module::Function)
            }
            Kind::Evaluator => {
                Evaluator::link(sandbox, &self.evaluators, component).map(Module::Evaluator)
            }
        };
        module.map_err(|error| LoadError::Mismatch(describe(error)))
    }

    fn compile(&self, wasm: &[u8], limits: Option<CompileLimits>) -> Result<Component, LoadError> {
        let engine = &self.sandbox.engine;
        let cached = self.cache.as_deref().map(|folder| cache::CacheFile::of(engine, folder, wasm));
        if let Some(component) = cached.as_ref().and_then(cache::CacheFile::read) {
            return Ok(component);
        }
        let component = match limits.and_then(|limits| worker::compile(engine, wasm, limits)) {
            Some(compiled) => compiled?,
            None => {
                Component::from_binary(engine, &as_component(wasm).map_err(LoadError::Mismatch)?)
                    .map_err(|error| LoadError::Invalid(describe(error)))?
            }
        };
        // A folder that is full or read-only costs only time.
        _ = cached.map(|cached| cached.write(&component));
        Ok(component)
    }
}

impl Default for Host {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}

impl Module {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Function(_) => Kind::Function,
            Self::Evaluator(_) => Kind::Evaluator,
        }
    }

    /// The JSON Schema of the module's parameters.
    pub fn parameter_schema(&self, limits: &Limits) -> Result<serde_json::Value, RunError> {
        match self {
            Self::Function(function) => function.parameter_schema(limits),
            Self::Evaluator(evaluator) => evaluator.parameter_schema(limits),
        }
    }

    /// Has the module check a JSON object. Its refusal is a [`RunError::Parameters`].
    pub fn check_parameters(&self, json: &str, limits: &Limits) -> Result<(), RunError> {
        match self {
            Self::Function(function) => function.check_parameters(json, limits),
            Self::Evaluator(evaluator) => evaluator.check_parameters(json, limits),
        }
    }
}
