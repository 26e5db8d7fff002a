//! The places where a queue or the config names a module.

use matchwright_config::{BackendConfig, Config, Evaluator, FunctionRef, Params, QueueConfig};
use matchwright_host::Kind;

use super::version::BUILT_IN_VERSION;

#[derive(Debug, Clone)]
pub(crate) struct ModuleUse {
    /// `None` for the evaluator of FetchMatches.
    pub(crate) queue: Option<String>,
    pub(crate) kind: Kind,
    pub(crate) module: FunctionRef,
    /// A JSON object.
    pub(crate) parameters: String,
    /// The config keys that hold the module and its parameters, such as `function` and `params`.
    pub(crate) keys: [&'static str; 2],
}

impl ModuleUse {
    pub(crate) fn function(name: &str, queue: &QueueConfig) -> Self {
        let keys = ["function", "params"];
        Self::new(Some(name), Kind::Function, &queue.function, &queue.params, keys)
    }

    pub(crate) fn evaluator(name: &str, queue: &QueueConfig) -> Self {
        let keys = ["evaluator", "evaluator_params"];
        Self::new(Some(name), Kind::Evaluator, &queue.evaluator, &queue.evaluator_params, keys)
    }

    pub(crate) fn shadow(name: &str, queue: &QueueConfig) -> Option<Self> {
        let (shadow, keys) = (queue.shadow.as_ref()?, ["shadow.function", "shadow.params"]);
        Some(Self::new(Some(name), Kind::Function, &shadow.function, &shadow.params, keys))
    }

    pub(crate) fn candidate(name: &str, queue: &QueueConfig) -> Option<Self> {
        let (it, keys) = (queue.experiment.as_ref()?, ["experiment.function", "experiment.params"]);
        Some(Self::new(Some(name), Kind::Function, &it.function, &it.params, keys))
    }

    pub(crate) fn of_queue(name: &str, queue: &QueueConfig) -> Vec<Self> {
        let always = [Self::function(name, queue), Self::evaluator(name, queue)];
        let others = [Self::shadow(name, queue), Self::candidate(name, queue)];
        always.into_iter().chain(others.into_iter().flatten()).collect()
    }

    pub(crate) fn of_cycles(module: &FunctionRef, config: &BackendConfig) -> Self {
        let keys = ["evaluator", "evaluator_params"];
        Self::new(None, Kind::Evaluator, module, &config.evaluator_params, keys)
    }

    /// `None` when the evaluator of FetchMatches is remote.
    pub(crate) fn of_backend(config: &BackendConfig) -> Option<Self> {
        let Evaluator::Wasm(module) = &config.evaluator else { return None };
        Some(Self::of_cycles(module, config))
    }

    pub(crate) fn all_in(config: &Config) -> impl Iterator<Item = Self> {
        let of_queues = config.queues.iter().flat_map(|(name, queue)| Self::of_queue(name, queue));
        of_queues.chain(Self::of_backend(&config.backend))
    }

    pub(crate) fn module_key(&self) -> String {
        self.key(self.keys[0])
    }

    pub(crate) fn parameters_key(&self) -> String {
        self.key(self.keys[1])
    }

    pub(crate) fn is_of(&self, function: &str) -> bool {
        matches!(&self.module, FunctionRef::Named { name, .. } if name == function)
    }

    /// The version that it names. Without one, it follows the live version.
    pub(crate) fn pin(&self) -> Option<u32> {
        match self.module {
            FunctionRef::Named { version, .. } => version,
            FunctionRef::File(_) => Some(BUILT_IN_VERSION),
        }
    }

    fn new(
        queue: Option<&str>,
        kind: Kind,
        module: &FunctionRef,
        parameters: &Params,
        keys: [&'static str; 2],
    ) -> Self {
        let parameters = serde_json::Value::from(parameters.clone()).to_string();
        Self { queue: queue.map(Into::into), kind, module: module.clone(), parameters, keys }
    }

    fn key(&self, key: &str) -> String {
        match &self.queue {
            Some(queue) => format!("queues.{queue}.{key}"),
            None => format!("backend.{key}"),
        }
    }
}
