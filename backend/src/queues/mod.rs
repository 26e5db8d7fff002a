//! The config's queues, and polls of them.

mod backfills;
mod facts;
mod poll;
mod round;

use std::{collections::BTreeMap, sync::Arc};

use matchwright_host::Kind;
use matchwright_model::Invalid;
use matchwright_proto::v1;
use matchwright_query::Index;
use matchwright_service::{
    Config,
    config::{DirectorKind, QueueConfig},
};
use matchwright_store::Store;
pub(crate) use poll::{Events, poll};

use crate::{registry::Registry, sandbox::Configured};

pub(crate) struct Queues(BTreeMap<String, Arc<Queue>>);

pub(crate) struct Queue {
    name: String,
    config: QueueConfig,
    function: Configured,
    evaluator: Configured,
    store: Store,
    index: Index,
    /// Held through a round, so that a function slower than its tick does not pile up runs. It
    /// guards the last round's error, which is logged once and not every tick.
    round: tokio::sync::Mutex<String>,
}

impl Queues {
    pub(crate) async fn new(
        config: &Config,
        registry: &Registry,
        store: &Store,
        index: &Index,
    ) -> anyhow::Result<Self> {
        let mut queues = BTreeMap::new();
        for (name, queue) in &config.queues {
            let keys = |keys: [&str; 2]| keys.map(|key| format!("queues.{name}.{key}"));
            let (function_keys, evaluator_keys) =
                (keys(["function", "params"]), keys(["evaluator", "evaluator_params"]));
            let function = Configured::from_config(
                registry,
                Kind::Function,
                &queue.function,
                &queue.params,
                function_keys,
            );
            let evaluator = Configured::from_config(
                registry,
                Kind::Evaluator,
                &queue.evaluator,
                &queue.evaluator_params,
                evaluator_keys,
            );
            let queue = Queue {
                name: name.clone(),
                config: queue.clone(),
                function: function.await?,
                evaluator: evaluator.await?,
                store: store.clone(),
                index: index.clone(),
                round: Default::default(),
            };
            queues.insert(name.clone(), Arc::new(queue));
        }
        Ok(Self(queues))
    }

    pub(crate) fn list(&self) -> Vec<v1::Queue> {
        self.0.values().map(|queue| queue.describe()).collect()
    }

    /// The queues of these names, each once.
    pub(crate) fn named(&self, names: &[String]) -> Result<Vec<Arc<Queue>>, Invalid> {
        let advice = "ListQueues gives their names";
        let mut found = BTreeMap::new();
        for name in names {
            let unknown = || {
                Invalid::new(
                    "queues",
                    format!("there is no queue {}; {advice}", Invalid::quote(name)),
                )
            };
            found.insert(name, self.0.get(name).ok_or_else(unknown)?.clone());
        }
        if found.is_empty() {
            return Err(Invalid::new("queues", format!("name at least one; {advice}")));
        }
        Ok(found.into_values().collect())
    }
}

impl Queue {
    fn describe(&self) -> v1::Queue {
        let director = match self.config.director {
            DirectorKind::Stock => v1::queue::Director::Stock,
            DirectorKind::Custom => v1::queue::Director::Custom,
        };
        v1::Queue {
            name: self.name.clone(),
            function: self.function.entry.label.clone(),
            tick: self.config.tick.try_into().ok(),
            director: director.into(),
            allocator: self.config.allocator.clone().unwrap_or_default(),
            ready_check: self.config.ready_check.and_then(|time| time.try_into().ok()),
            ..Default::default()
        }
    }
}
