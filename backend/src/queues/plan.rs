//! The versions that a queue's definition comes to at one moment.

use matchwright_proto::v1;
use matchwright_service::config::QueueConfig;

use crate::{
    registry::{Entry, Registry, Use},
    sandbox::Configured,
};

#[derive(PartialEq)]
pub(super) struct Plan {
    /// The error says which does not exist.
    pub(super) modules: Result<Modules, String>,
    shadow: Option<Result<Configured, String>>,
    pub(super) is_pinned: bool,
    /// Set when the function is the one that the queue fell back to.
    pub(super) fallback: Option<v1::Fallback>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Modules {
    pub(super) function: Configured,
    pub(super) evaluator: Configured,
}

impl Plan {
    pub(super) fn of(name: &str, config: &QueueConfig, registry: &Registry) -> Self {
        let find = |used: Use| match registry.find(&used.module, used.kind) {
            Ok(entry) => Ok(Configured { entry, parameters: used.parameters }),
            Err(error) => Err(format!("{}: {error}", used.module_key())),
        };
        let function = Use::function(name, config);
        let is_pinned = function.pin().is_some();
        let mut function = find(function);

        let may_fall_back = !is_pinned && config.fall_back_after.is_some();
        let fallback = function.as_mut().ok().filter(|_| may_fall_back).and_then(|function| {
            let of = function.entry.name.clone()?;
            let fallback = registry.record(&of).ok()??.fallback_of(name)?;
            function.entry = registry.version(&of, Some(fallback.to_version))?;
            Some(fallback)
        });
        let modules = function.and_then(|function| {
            Ok(Modules { function, evaluator: find(Use::evaluator(name, config))? })
        });
        Self { modules, shadow: Use::shadow(name, config).map(find), is_pinned, fallback }
    }

    pub(super) fn shadow(&self) -> Option<&Configured> {
        self.shadow.as_ref()?.as_ref().ok()
    }

    /// Stock modules wait for their first round, unless they are to take over from `old` ones.
    pub(super) fn start_compiling(&self, old: Option<&Self>) {
        let is_new = |entry: &Entry| old.is_some_and(|old| !old.runs(entry));
        let wanted = self.entries().filter(|entry| !entry.code.is_stock() || is_new(entry));
        let shadow = self.shadow().map(|shadow| &shadow.entry).filter(|it| !it.code.is_stock());
        wanted.chain(shadow).for_each(|entry| entry.code.start_compiling());
    }

    /// Why `old` should run for now, if it should.
    pub(super) fn delay_after(&self, old: &Self) -> Option<String> {
        let can_run = |entry: &Entry| entry.code.is_compiled() || entry.code.is_stock();
        let old_label =
            &old.modules.as_ref().ok().filter(|_| old.entries().all(can_run))?.function.entry.label;
        let cause = match &self.modules {
            Err(missing) => missing.clone(),
            Ok(_) => not_ready(self.entries().find(|it| !it.code.is_compiled() && !old.runs(it))?),
        };
        Some(format!("{cause}; meanwhile it runs as before, with {old_label}"))
    }

    /// What keeps it, or its shadow, from running.
    pub(super) fn problem(&self) -> Option<String> {
        let shadow_missing = self.shadow.as_ref().and_then(|shadow| shadow.as_ref().err());
        let missing = self.modules.as_ref().err().or(shadow_missing);
        let mut entries = self.entries().chain(self.shadow().map(|shadow| &shadow.entry));
        let waiting = entries.find(|entry| !entry.code.is_compiled() && !entry.code.is_stock());
        missing.cloned().or(waiting.map(not_ready))
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.modules.iter().flat_map(|modules| [&modules.function.entry, &modules.evaluator.entry])
    }

    fn runs(&self, entry: &Entry) -> bool {
        self.entries().any(|own| own == entry)
    }
}

fn not_ready(entry: &Entry) -> String {
    match entry.code.failure() {
        Some(error) => format!("{} cannot be loaded: {error}", entry.label),
        None => format!("{} is being compiled", entry.label),
    }
}
