//! `fn push`, `list`, `rollback` and `delete`: the versions that a deployment holds.

use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use matchwright_config::check_name;
use matchwright_host::{LoadError, MODULE_BYTES};
use matchwright_proto::v1::{self, function_version::Source};
use matchwright_wording::{grouped, joined, labelled, size};

use crate::{
    backend::{Backend, Remote, present},
    local::read_file,
    reply::{Reply, note},
    words::{fallback, mean_costs, quoted, time},
};

const PIECE_BYTES: usize = 1 << 20;

/// Upload a module as a name's next version, and make that live
///
/// The backend checks the module first: its imports, its contract version, the parameters of the
/// queues that use it, and a trial run. If it is refused, the live version stays. Versions never
/// change, and the same bytes are stored once.
#[derive(clap::Args)]
pub(crate) struct PushArgs {
    /// The .wasm file that `fn build` wrote
    file: PathBuf,

    /// What queues and wasm://NAME know it by
    #[arg(long)]
    name: String,

    /// What changed, for the list of versions
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// Store it without making it live, to try it as a shadow or in a replay
    #[arg(long)]
    stage: bool,

    #[command(flatten)]
    pub(super) remote: Remote,
}

/// List the functions and evaluators of a deployment, or the versions of one
#[derive(clap::Args)]
pub(crate) struct ListArgs {
    /// Show this one's versions, with what their runs cost
    name: Option<String>,

    #[command(flatten)]
    pub(super) remote: Remote,
}

/// Make a function's previous version live again, or any other version
#[derive(clap::Args)]
pub(crate) struct RollbackArgs {
    /// The function or evaluator
    name: String,

    /// The version to make live, which may be a later one [default: the one that was live before]
    #[arg(long, value_name = "VERSION", value_parser = clap::value_parser!(u32).range(1..))]
    to: Option<u32>,

    #[command(flatten)]
    pub(super) remote: Remote,
}

/// Remove pushed versions that no queue uses
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub(crate) struct DeleteArgs {
    /// The function or evaluator
    name: String,

    /// Remove this version
    #[arg(long, group = "which", value_parser = clap::value_parser!(u32).range(1..))]
    version: Option<u32>,

    /// Remove every pushed version
    #[arg(long, group = "which")]
    all: bool,

    #[command(flatten)]
    pub(super) remote: Remote,
}

pub(super) async fn push(args: &PushArgs, backend: &Backend) -> anyhow::Result<Reply> {
    let (name, shown) = (&args.name, args.file.display());
    check_name(name).map_err(|problem| anyhow!("--name: {problem}"))?;
    if args.file.is_dir() {
        bail!("{shown} is a folder; give {}", quoted(&args.file.join("function.wasm")));
    }
    let wasm = read_file(&args.file, MODULE_BYTES)?;
    if wasm.len() > MODULE_BYTES {
        let bytes = args.file.metadata()?.len().try_into().unwrap_or(usize::MAX);
        bail!("{shown} was not pushed: {}", LoadError::TooLarge { bytes: wasm.len().max(bytes) });
    }

    let first = v1::PushFunctionRequest {
        name: name.clone(),
        note: args.note.clone().unwrap_or_default(),
        stage: args.stage,
        module: Vec::new(),
    };
    let piece = |piece: &[u8]| v1::PushFunctionRequest { module: piece.into(), ..<_>::default() };
    let pieces = Vec::from_iter([first].into_iter().chain(wasm.chunks(PIECE_BYTES).map(piece)));
    let pushed = backend.call(async |it| it.push_function(futures::stream::iter(pieces)).await);
    let pushed = pushed.await.with_context(|| format!("cannot push {shown}"))?;
    pushed.warnings.iter().for_each(|warning| note(warning));

    let (function, version) = (present(pushed.function.as_ref())?, pushed.version);
    let stored = match pushed.created {
        true => format!("Pushed {name}@{version}."),
        false => format!("These bytes are already {name}@{version}."),
    };
    let state = if function.live_version == version {
        liveness(function, pushed.previous_version)
    } else {
        format!(
            "{name}@{} stays live, until: matchwright fn rollback {name} --to {version}",
            function.live_version
        )
    };
    Ok(Reply::of(&pushed)?.line(format!("{stored} {state}")))
}

fn liveness(function: &v1::Function, previous_version: u32) -> String {
    let replaced = match previous_version {
        previous if previous == 0 || previous == function.live_version => String::new(),
        previous => format!(" in place of {}@{previous}", function.name),
    };
    match &function.queues[..] {
        [] => format!("It is live{replaced}, and no queue uses it yet."),
        [queue] => format!("It is live{replaced}, for the queue {queue}."),
        queues => format!("It is live{replaced}, for the queues {}.", queues.join(", ")),
    }
}

pub(super) async fn list(args: &ListArgs, backend: &Backend) -> anyhow::Result<Reply> {
    if let Some(name) = args.name.clone() {
        let request = v1::GetFunctionRequest { name };
        return versions(&backend.call(async |it| it.get_function(request).await).await?);
    }
    let all = backend.call(async |it| it.list_functions(v1::ListFunctionsRequest {}).await).await?;
    let rows = all.functions.iter().map(|function| {
        let live = function.versions.iter().find(|it| it.version == function.live_version);
        let costs = live.and_then(|live| live.costs.clone()).unwrap_or_default();
        [
            function.name.clone(),
            kind(function).into(),
            function.live_version.to_string(),
            grouped(costs.runs),
            grouped(costs.failures),
            function.queues.join(", "),
        ]
    });
    Ok(Reply::of(&all)?
        .table(["Name", "Kind", "Live", "Runs", "Failed", "Queues"], rows)
        .rows(all.functions.iter().flat_map(fallbacks)))
}

fn versions(function: &v1::Function) -> anyhow::Result<Reply> {
    let rows = function.versions.iter().map(|it| {
        let costs = it.costs.clone().unwrap_or_default();
        let live = if it.version == function.live_version { "live" } else { "" };
        let source = match it.source() {
            Source::Stock => "stock".into(),
            Source::Config => "config".into(),
            Source::Pushed | Source::Unspecified => time(it.push_time),
        };
        let [mean_fuel, mean_time] = mean_costs(&costs);
        [
            joined([it.version.to_string(), live.into()], " "),
            source,
            size(it.size_bytes),
            grouped(costs.runs),
            grouped(costs.failures),
            mean_fuel,
            mean_time,
            it.note.clone(),
        ]
    });
    let failures = function.versions.iter().filter_map(|it| {
        let costs = it.costs.as_ref().filter(|costs| !costs.last_error.is_empty())?;
        let when = time(costs.last_error_time);
        Some([format!("Version {} last failed at {when}: {}", it.version, costs.last_error)])
    });
    let queues = labelled(", for", &function.queues.join(", "));
    Ok(Reply::of(function)?
        .line(format!("{}: {}{queues}", function.name, kind(function)))
        .table(
            ["Version", "Pushed", "Size", "Runs", "Failed", "Mean fuel", "Mean time", "Note"],
            rows,
        )
        .rows(failures.chain(fallbacks(function))))
}

fn kind(function: &v1::Function) -> &'static str {
    match function.kind() {
        v1::function::Kind::Evaluator => "evaluator",
        _ => "match function",
    }
}

fn fallbacks(function: &v1::Function) -> impl Iterator<Item = [String; 1]> {
    let all = function.fallbacks.iter();
    all.map(|it| [format!("In the queue {}, {} {}", it.queue, function.name, fallback(it))])
}

pub(super) async fn rollback(args: &RollbackArgs, backend: &Backend) -> anyhow::Result<Reply> {
    let request = v1::RollBackFunctionRequest {
        name: args.name.clone(),
        version: args.to.unwrap_or_default(),
    };
    let done = backend.call(async |it| it.roll_back_function(request).await).await?;
    let function = present(done.function.as_ref())?;
    let (name, version) = (&function.name, function.live_version);
    let state = liveness(function, done.previous_version);
    let verb = if version < done.previous_version { "Went back to" } else { "Chose" };
    Ok(Reply::of(&done)?.line(format!("{verb} {name}@{version}. {state}")))
}

pub(super) async fn delete(args: &DeleteArgs, backend: &Backend) -> anyhow::Result<Reply> {
    let name = &args.name;
    let request =
        v1::DeleteFunctionRequest { name: name.clone(), version: args.version.unwrap_or_default() };
    let done = backend.call(async |it| it.delete_function(request).await).await?;
    Ok(Reply::of(&done)?.line(match args.version {
        Some(version) => format!("Deleted {name}@{version}."),
        None => format!("Deleted every pushed version of {name}."),
    }))
}
