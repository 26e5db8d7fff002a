//! Lays a scenario over the files that it extends, and the command line over both.

use std::path::{Path, PathBuf};

use matchwright_config::{
    Params, Problem, Sources, check_name,
    reading::{existing_file, list, text, whole},
};
use matchwright_model::Invalid;
use serde_json::{Map, Value};

use super::{FORMAT, ScenarioError, draw::shown};

/// More than any chain of files needs. It also ends a circle.
const MAX_FILES: usize = 32;

/// Where a scenario's settings come from. Later fields win over earlier ones.
#[derive(Debug, Clone, Default)]
pub struct Layers {
    /// A server's config file.
    pub config: Option<PathBuf>,
    pub scenario: Option<PathBuf>,
    /// The name of the queue to run.
    pub queue: Option<String>,
    pub function: Option<String>,
    /// They replace the queue's parameters whole.
    pub params: Option<Params>,
    pub evaluator: Option<String>,
    pub evaluator_params: Option<Params>,
    pub tick: Option<String>,
    /// Each is `KEY=VALUE`. `queue.KEY` and `params.KEY` are those of the queue that runs.
    pub settings: Vec<String>,
    /// A file gives the arrivals, so the scenario need not.
    pub has_tickets: bool,
}

impl Layers {
    pub(super) fn sources(&self) -> Result<Sources, ScenarioError> {
        let mut files = Vec::from_iter(self.config.clone());
        if let Some(path) = &self.scenario {
            check_format(path)?;
            gather(path, &mut files, &mut 0)?;
        }
        let mut sources = files.iter().fold(Sources::default(), |sources, path| sources.file(path));
        let settings = self.settings.iter().map(|setting| setting.trim_start());
        let general = settings.clone().filter(|setting| short_key(setting).is_none());

        sources = sources.flag("--queue", "queue", self.queue.as_deref());
        let named = general.clone().fold(sources.clone(), Sources::set);
        let named = named.peek("queue").and_then(|name| text(name).ok());
        let Some(name) = self.choose_queue(named, &sources)? else {
            return Ok(general.fold(sources, Sources::set));
        };
        if sources.peek("queue").is_none() {
            sources = sources.flag("--function", "queue", Some(&name));
        }

        let key = |key: &str| format!("queues.{name}.{key}");
        sources = sources.flag("--function", &key("function"), self.function.as_deref());
        sources = sources.flag("--tick", &key("tick"), self.tick.as_deref());
        sources = sources.flag("--evaluator", &key("evaluator"), self.evaluator.as_deref());
        if self.params.is_some() {
            sources = sources.set(&key("params_file=none"));
        }
        for (key, params) in
            [(key("params"), &self.params), (key("evaluator_params"), &self.evaluator_params)]
        {
            if let Some(params) = params.clone().map(Value::from) {
                // Tables merge, so the old one has to give way to something else first.
                sources = sources.set(&format!("{key}=none")).set(&format!("{key}={params}"));
            }
        }
        // A file replaces the parameters before it, and no setting may be lost to that.
        let (files, others): (Vec<_>, Vec<_>) = settings.partition(|it| names_params_file(it));
        for setting in files.into_iter().chain(others) {
            check_applies(setting, &name)?;
            sources = sources.set(&short_key(setting).map_or_else(|| setting.into(), key));
        }
        Ok(sources)
    }

    /// Where the files define queues, one of those or a stock one runs, never a made-up one that
    /// would ignore their settings.
    fn choose_queue(
        &self,
        named: Option<String>,
        sources: &Sources,
    ) -> Result<Option<String>, ScenarioError> {
        let is_named = named.is_some();
        let name = named.or_else(|| self.function.as_deref().map(queue_for));
        let stock = queues_in(&Sources::default());
        let queues = queues_in(sources).into_iter();
        let defined = queues.filter(|(name, queue)| stock.get(name) != Some(queue));
        let defined = Vec::from_iter(defined.map(|(name, _)| name));
        match (name, &defined[..]) {
            (name, []) => Ok(name),
            (Some(name), _) if defined.contains(&name) => Ok(Some(name)),
            (_, [only]) if !is_named => Ok(Some(only.clone())),
            (Some(name), _) if !stock.contains_key(&name) => Err(ScenarioError(format!(
                "queue: there is no queue {}; name one of {} with --queue",
                Invalid::quote(&name),
                defined.join(", ")
            ))),
            (name, _) => Ok(name),
        }
    }
}

/// For a setting of the queue that runs, what follows `queues.NAME.`.
fn short_key(setting: &str) -> Option<&str> {
    let is_params = ["params.", "params=", "params_file="].iter().any(|it| setting.starts_with(it));
    setting.strip_prefix("queue.").or(is_params.then_some(setting))
}

fn names_params_file(setting: &str) -> bool {
    setting.split_once('=').is_some_and(|(key, _)| key.trim_end().ends_with("params_file"))
}

fn queues_in(sources: &Sources) -> Map<String, Value> {
    match sources.peek("queues").map(|queues| queues.to_json()) {
        Some(Value::Object(queues)) => queues,
        _ => Map::new(),
    }
}

/// A setting of another queue would change nothing, and a comparison would call that "the same".
fn check_applies(setting: &str, queue: &str) -> Result<(), ScenarioError> {
    let of_queue = setting.strip_prefix("queues.").and_then(|rest| rest.split(['.', '=']).next());
    match of_queue.filter(|&other| other != queue) {
        None => Ok(()),
        Some(other) => Err(ScenarioError(format!(
            "{} is not the queue that runs, which is {queue}; set queue.KEY, or give --queue",
            Invalid::quote(other)
        ))),
    }
}

/// A function that is given without a queue runs in one of its own name.
fn queue_for(function: &str) -> String {
    let stem = Path::new(function).file_stem().and_then(|stem| stem.to_str());
    stem.filter(|stem| check_name(stem).is_ok()).unwrap_or("sim").into()
}

/// Comes before all other checks, whose complaints about a later format would mislead.
fn check_format(path: &Path) -> Result<(), ScenarioError> {
    let alone = Sources::default().file(path);
    let problem = match alone.peek("format") {
        Some(format) if whole::<i64>(FORMAT..=FORMAT)(format).is_ok() => return Ok(()),
        Some(format) => {
            format!(
                "is {}, but this version reads only format = {FORMAT}",
                shown(&format.to_json())
            )
        }
        None => {
            // Nothing is read from a file that is missing or is not TOML, and that is the mistake.
            let mut was_read = false;
            match alone.resolve_with(|_| was_read = true) {
                Err(error) if !was_read => return Err(error.into()),
                _ => format!("is required; begin a scenario with format = {FORMAT}"),
            }
        }
    };
    Err(ScenarioError::new(format!("format ({}): {problem}", path.display())))
}

/// Adds `path` after the files that it extends.
fn gather(path: &Path, files: &mut Vec<PathBuf>, read: &mut usize) -> Result<(), ScenarioError> {
    let refuse =
        |problem: Problem| ScenarioError::new(format!("extends ({}): {problem}", path.display()));
    *read += 1;
    if *read > MAX_FILES {
        return Err(refuse(
            format!("leads through over {MAX_FILES} files; is there a circle?").into(),
        ));
    }
    if let Some(extends) = Sources::default().file(path).peek("extends") {
        for base in list(existing_file)(extends).map_err(refuse)? {
            gather(&base, files, read)?;
        }
    }
    files.push(path.into());
    Ok(())
}
