use std::{borrow::Cow, fmt, path::Path, sync::Arc};

use wasmparser::Parser;
use wasmtime::{
    Store,
    component::{Component, Linker},
};
use wit_component::ComponentEncoder;

use crate::{
    CompileLimits, Evaluator, Limits, LoadError, MatchFunction, RunError, Share, cache,
    engine::ENGINE,
    error::message,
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

/// Which of the contract's two worlds a module is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    Evaluator,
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
        let cached = self.cache.as_deref().map(|folder| cache::Entry::of(engine, folder, wasm));
        if let Some(component) = cached.as_ref().and_then(cache::Entry::read) {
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

pub(crate) fn as_component(wasm: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if Parser::is_component(wasm) {
        return Ok(wasm.into());
    }
    let encoded = ComponentEncoder::default().module(wasm).and_then(|mut it| it.encode());
    encoded.map(Cow::Owned).map_err(describe)
}

/// An error with its causes.
pub(crate) fn describe(error: impl fmt::Display) -> String {
    message(&format!("{error:#}"))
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

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Function => "match function",
            Self::Evaluator => "evaluator",
        })
    }
}

impl Sandbox {
    /// A call that has no tickets to work on.
    pub(crate) fn ask<Job: Default + 'static, T>(
        &self,
        limits: &Limits,
        call: impl FnOnce(&mut Store<State<Job>>) -> wasmtime::Result<T>,
    ) -> Result<T, RunError> {
        self.run(Job::default(), 0, limits, call, |_, answer| Ok(answer)).result
    }
}

/// Parameters as a module gets them: none given is the empty object.
pub(crate) fn parameters(json: &str) -> &str {
    if json.trim().is_empty() { "{}" } else { json }
}

/// Defines the type of a compiled module of one world, with what both worlds can do.
macro_rules! compiled_module {
    ($(#[$doc:meta])* $name:ident, $linked:ident, $exports:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name {
            sandbox: $crate::sandbox::Sandbox,
            linked: $linked<$crate::sandbox::State<Job>>,
        }

        impl $name {
            pub(crate) fn link(
                sandbox: $crate::sandbox::Sandbox,
                linker: &Linker<State<Job>>,
                component: &wasmtime::component::Component,
            ) -> wasmtime::Result<Self> {
                let linked = $linked::new(linker.instantiate_pre(component)?)?;
                // The types of exports are checked only on an instance. A limit that this one
                // reaches proves nothing, since the operator's may be higher.
                match sandbox.ask(&Limits::default(), |store| linked.instantiate(store)) {
                    Err(RunError::Trapped(cause)) => Err(wasmtime::Error::msg(cause)),
                    _ => Ok(Self { sandbox, linked }),
                }
            }

            /// The JSON Schema of the module's parameters.
            pub fn parameter_schema(&self, limits: &Limits) -> Result<serde_json::Value, RunError> {
                let schema = self.sandbox.ask(limits, |store| {
                    let instance = self.linked.instantiate(&mut *store)?;
                    instance.$exports().call_parameter_schema(store)
                })?;
                serde_json::from_str(&schema).map_err(|error| {
                    RunError::Mistake(format!("the module's parameter schema is not JSON: {error}"))
                })
            }

            /// Has the module check a JSON object. Its refusal is a [`RunError::Parameters`].
            pub fn check_parameters(&self, json: &str, limits: &Limits) -> Result<(), RunError> {
                let verdict = self.sandbox.ask(limits, |store| {
                    let instance = self.linked.instantiate(&mut *store)?;
                    let json = $crate::host::parameters(json);
                    instance.$exports().call_check_parameters(store, json)
                })?;
                verdict.map_err(|refusal| RunError::Parameters($crate::error::message(&refusal)))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use compiled_module;
