//! Which versions of its modules a queue should run now, by its definition and the library.

use matchwright_config::QueueConfig;
use matchwright_proto::v1;

use crate::{
    modules::{Configured, Library, MissingModule, ModuleUse, ModuleVersion},
    round::ModulePair,
};

#[derive(PartialEq)]
pub(super) struct Plan {
    pub(super) modules: Result<ModulePair, MissingModule>,
    shadow: Option<Result<Configured, MissingModule>>,
    candidate: Option<Result<Configured, MissingModule>>,
    pub(super) is_pinned: bool,
    /// Set when the function is the one that the queue fell back to.
    pub(super) fallback: Option<v1::Fallback>,
}

impl Plan {
    pub(super) fn of(name: &str, config: &QueueConfig, library: &Library) -> Self {
        let find = |used: ModuleUse| library.configure(&used);
        let function = ModuleUse::function(name, config);
        let is_pinned = function.pin().is_some();
        let mut function = find(function);

        let may_fall_back = !is_pinned && config.fall_back_after.is_some();
        let fallback = function.as_mut().ok().filter(|_| may_fall_back).and_then(|function| {
            let of = function.module.name.clone()?;
            let fallback = library.record(&of).ok()??.fallback_of(name)?;
            function.module = library.version(&of, Some(fallback.to_version))?;
            Some(fallback)
        });
        let modules = function.and_then(|function| {
            Ok(ModulePair { function, evaluator: find(ModuleUse::evaluator(name, config))? })
        });
        let shadow = ModuleUse::shadow(name, config).map(find);
        let candidate = ModuleUse::candidate(name, config).map(find);
        Self { modules, shadow, candidate, is_pinned, fallback }
    }

    /// For B's turns in an experiment. It counts as pinned, so that it never falls back.
    pub(super) fn of_candidate(&self) -> Option<Self> {
        let function = self.candidate()?.clone();
        let modules = self.modules.clone().map(|live| ModulePair { function, ..live });
        Some(Self { modules, shadow: None, candidate: None, is_pinned: true, fallback: None })
    }

    fn candidate(&self) -> Option<&Configured> {
        self.candidate.as_ref()?.as_ref().ok()
    }

    pub(super) fn shadow(&self) -> Option<&Configured> {
        self.shadow.as_ref()?.as_ref().ok()
    }

    /// Stock modules are left to the warm-up or their first round, unless
    /// they are to take over from `old` ones.
    pub(super) fn start_compiling(&self, old: Option<&Self>) {
        let is_new = |module: &ModuleVersion| old.is_some_and(|old| !old.runs(module));
        let wanted = self.versions().filter(|module| !module.code.is_stock() || is_new(module));
        let shadow = self.shadow().map(|shadow| &shadow.module).filter(|it| !it.code.is_stock());
        wanted.chain(shadow).for_each(|module| module.code.start_compiling());
    }

    /// Why the queue should keep its `old` plan for now: a new module is missing or not compiled.
    pub(super) fn delay_after(&self, old: &Self) -> Option<String> {
        let can_run = |module: &ModuleVersion| module.code.is_compiled() || module.code.is_stock();
        let old_label = &old
            .modules
            .as_ref()
            .ok()
            .filter(|_| old.versions().all(can_run))?
            .function
            .module
            .label;
        let cause = match &self.modules {
            Err(missing) => missing.to_string(),
            Ok(_) => not_ready(self.versions().find(|it| !it.code.is_compiled() && !old.runs(it))?),
        };
        Some(format!("{cause}; meanwhile it runs as before, with {old_label}"))
    }

    /// What keeps it, its shadow or its candidate from running.
    pub(super) fn problem(&self) -> Option<String> {
        let mut others = self.shadow.iter().chain(&self.candidate);
        let missing = self.modules.as_ref().err().or(others.find_map(|it| it.as_ref().err()));
        let mut modules = self.versions().chain(self.shadow().map(|shadow| &shadow.module));
        let waiting = modules.find(|module| !module.code.is_compiled() && !module.code.is_stock());
        missing.map(ToString::to_string).or(waiting.map(not_ready))
    }

    /// The label of a module that a round would have to wait for.
    pub(super) fn uncompiled(&self) -> Option<&str> {
        self.versions().find(|it| !it.code.is_compiled()).map(|module| module.label.as_str())
    }

    fn versions(&self) -> impl Iterator<Item = &ModuleVersion> {
        self.modules
            .iter()
            .flat_map(|modules| [&modules.function.module, &modules.evaluator.module])
            .chain(self.candidate().map(|candidate| &candidate.module))
    }

    fn runs(&self, module: &ModuleVersion) -> bool {
        self.versions().any(|own| own == module)
    }
}

fn not_ready(module: &ModuleVersion) -> String {
    match module.code.failure() {
        Some(error) => format!("{} cannot be loaded: {error}", module.label),
        None => format!("{} is being compiled", module.label),
    }
}
