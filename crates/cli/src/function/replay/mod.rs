//! `matchwright fn replay`.

mod report;
mod sources;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail};
use matchwright_config::{Sources, read_params};
use matchwright_host::{Limits, Matcher, Module};
use matchwright_recording::{Outcome, Recording};

use self::{report::Replay, sources::Modules};
use super::run::load;
use crate::{
    backend::{Backend, Remote},
    reply::Reply,
};

/// Run a recorded round again on this machine, and compare the outcome
///
/// With the recorded module and parameters, the proposals are identical. Give others to see how
/// that round would have gone with them. Nothing changes on the server.
///
/// The exit code is 0 if the outcome is identical, 1 if it differs, and 2 if the round could not
/// be replayed.
#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("round").required(true))]
pub(crate) struct Args {
    /// An id from `fn recordings`, or a file that --save wrote
    #[arg(group = "round")]
    recording: Option<String>,

    /// Replay this queue's newest recording
    #[arg(long, value_name = "NAME", group = "round")]
    queue: Option<String>,

    /// Replay the round that made this match
    #[arg(long = "match", value_name = "ID", group = "round")]
    match_id: Option<String>,

    /// Another match function: a .wasm file, a stock name, or NAME@VERSION of the backend
    #[arg(long)]
    function: Option<String>,

    /// Other parameters, as JSON or TOML, in place of all the recorded ones
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,

    /// Another evaluator, named like a function
    #[arg(long)]
    evaluator: Option<String>,

    /// Other parameters for the evaluator
    #[arg(long, value_name = "FILE")]
    evaluator_params: Option<PathBuf>,

    /// Withhold what the function remembered, for a cold start or a version that cannot read it
    #[arg(long)]
    no_memory: bool,

    /// Save the recording, with its two modules beside it, to replay it with no server
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    #[command(flatten)]
    pub(super) remote: Remote,
}

pub(super) async fn replay(args: &Args, backend: &Backend) -> anyhow::Result<Reply> {
    // Flattened, so that no failure has the exit code that stands for a difference.
    compare(args, backend).await.map_err(|error| anyhow::anyhow!("{error:#}"))
}

async fn compare(args: &Args, backend: &Backend) -> anyhow::Result<Reply> {
    let config = Sources::of_process(None, &[]).resolve()?;
    let found = sources::recording(args, backend).await?;
    let recording = Recording::decode(&found.bytes).with_context(|| found.name.clone())?;
    let modules = Modules { backend, config: &config, beside: found.path.as_deref() };
    if let Some(path) = &args.save {
        modules.save(path, &found.bytes, &recording).await?;
    }
    let Recording {
        mut input,
        function,
        evaluator,
        mut evaluator_parameters,
        limits,
        outcome,
        experiment,
    } = recording;

    if args.no_memory {
        input.memory.clear();
    }

    let host = load::host(&config);
    let (name, module) = modules.compile(&host, args.function.as_deref(), &function).await?;
    let Module::Function(compiled_function) = module.clone() else {
        bail!("{name} is an evaluator; give it as --evaluator");
    };
    if args.function.is_some() || args.params.is_some() {
        fit(&name, &module, args.params.as_deref(), &mut input.parameters, &limits)?;
    }
    let (name, module) = modules.compile(&host, args.evaluator.as_deref(), &evaluator).await?;
    let Module::Evaluator(evaluator) = module.clone() else {
        bail!("{name} is a match function; give it as --function");
    };
    if args.evaluator.is_some() || args.evaluator_params.is_some() {
        fit(&name, &module, args.evaluator_params.as_deref(), &mut evaluator_parameters, &limits)?;
    }

    let (label, function) = (function.label, compiled_function);
    let matcher = Matcher { label, function, evaluator, evaluator_parameters, limits };
    let input = Arc::new(input);
    let round = matcher.round(input.clone());

    let files = args.params.iter().chain(&args.evaluator_params);
    let changes = args.function.iter().chain(&args.evaluator).cloned();
    let changes = changes.chain(args.no_memory.then(|| "no memory".into()));
    let replay = Replay {
        name: &found.name,
        function: &matcher.label,
        experiment: experiment.as_ref(),
        changes: changes.chain(files.map(|path| path.display().to_string())).collect(),
        input: &input,
        recorded: &outcome,
        replayed: &Outcome::of(&input, &round),
        logs: [round.logs, round.evaluator_logs].concat(),
    };
    Ok(replay.reply())
}

/// Takes the parameters from `file` if there is one, and has the module check them. Only what was
/// changed is checked, since a round that failed on its parameters must be left to fail again.
fn fit(
    name: &str,
    module: &Module,
    file: Option<&Path>,
    parameters: &mut String,
    limits: &Limits,
) -> anyhow::Result<()> {
    if let Some(path) = file {
        *parameters = serde_json::to_string(&read_params(path)?)?;
    }
    module.check_parameters(parameters, limits).with_context(|| match file {
        Some(path) => format!("{name} refuses the parameters in {}", path.display()),
        None => format!("{name} refuses the recorded parameters, so give it a file of others"),
    })
}
