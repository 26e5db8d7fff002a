//! `matchwright fn run`.

pub(crate) mod load;

use std::{fs, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, anyhow, ensure};
use matchwright_config::{Config, Sources, read_params};
use matchwright_files::Encoding;
use matchwright_host::{Matcher, REMEMBERED_BYTES};
use matchwright_server::report_failure;
use matchwright_sim::{RoundReport, Trial};

use crate::{
    local::read_file,
    output::print,
    reply::{REFUSED, notes},
};

pub(super) const TABLE_HELP: &str = "\
A table has one row for each player, and rows that share an id are a party:

  id,joined,rating,rtt.eu,rtt.us
  t1,0,1500,20,90
  t2,1,1540,95,25

`joined` is seconds or a timestamp. `player` and `tags` (split by |) are optional. Other columns
are attributes: numbers or text, a list for NAME[], a map for NAME.KEY.";

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// A stock function (duel, teams, buckets, flexmatch, pairs), or the path of a .wasm file
    function: String,

    /// CSV, XLSX, or JSON Lines of Open Match tickets; - reads standard input
    #[arg(long, value_name = "FILE")]
    tickets: PathBuf,

    /// The encoding of a ticket file that is not UTF-8, as in windows-1252 or shift_jis
    #[arg(long, value_name = "NAME", default_value = "utf-8", hide_default_value = true)]
    encoding: Encoding,

    /// The function's parameters, as JSON or TOML
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,

    /// What chooses among its proposals: a stock evaluator (score, fair), or a .wasm file
    #[arg(long, value_name = "EVALUATOR", default_value = "score")]
    evaluator: String,

    /// The evaluator's parameters, as JSON or TOML
    #[arg(long, value_name = "FILE")]
    evaluator_params: Option<PathBuf>,

    /// When the run happens; with timestamps, counted from the first [default: the last `joined`]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    now: Option<Duration>,

    /// What the function remembers from an earlier run, as --save-memory wrote it
    #[arg(long, value_name = "FILE")]
    memory: Option<PathBuf>,

    /// Write what the function leaves for its next run; may be the file of --memory
    #[arg(long, value_name = "FILE")]
    save_memory: Option<PathBuf>,

    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,

    /// A server's config file, for its sandbox limits and its [functions]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Set one config key, as in --set sandbox.deadline=30s; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok();
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .context("give seconds from 0 up, as in 38 or 2.5")
}

pub(crate) fn main(args: &RunArgs) -> ExitCode {
    let (failure, code) = match run(args) {
        Ok(RoundReport { error: None, .. }) => return ExitCode::SUCCESS,
        Ok(RoundReport { error: Some(error), function, .. }) => {
            (anyhow!(error).context(function), ExitCode::FAILURE)
        }
        Err(error) => (error, REFUSED.into()),
    };
    report_failure(failure);
    code
}

fn run(args: &RunArgs) -> anyhow::Result<RoundReport> {
    let config = Sources::of_process(args.config.as_deref(), &args.set).resolve()?;
    let file = load::tickets(&args.tickets, args.encoding, &config)?;
    let trial = prepare(args, &config)?;

    let now = args.now.map_or(file.last_joined(), |seconds| file.time_at(seconds));
    let round = trial.round(&file.tickets, now, memory(args)?.into());
    if let (Some(path), Ok(outcome)) = (&args.save_memory, &round.outcome) {
        fs::write(path, &outcome.memory)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let report = RoundReport::new(&trial, &file, now, round);
    notes(&report.notes);
    print(&if args.json { serde_json::to_string(&report)? } else { report.text() })?;
    Ok(report)
}

fn memory(args: &RunArgs) -> anyhow::Result<Vec<u8>> {
    // The first of a series of runs that read and write one file finds none.
    let is_first = |path: &PathBuf| args.save_memory.as_ref() == Some(path) && !path.exists();
    let Some(path) = args.memory.as_ref().filter(|path| !is_first(path)) else {
        return Ok(Vec::new());
    };
    let memory = read_file(path, REMEMBERED_BYTES)?;
    ensure!(
        memory.len() <= REMEMBERED_BYTES,
        "{} has over {REMEMBERED_BYTES} bytes, which no memory has; give a file that \
         --save-memory wrote",
        path.display()
    );
    Ok(memory)
}

fn prepare(args: &RunArgs, config: &Config) -> anyhow::Result<Trial> {
    let read = |path: &Option<PathBuf>| {
        let parameters = path.as_deref().map(read_params).transpose()?.unwrap_or_default();
        anyhow::Ok(serde_json::to_string(&parameters)?)
    };
    let refusal = |name: &str, path: &Option<PathBuf>, flag: &str| match path {
        Some(path) => format!("{name} refuses the parameters in {}", path.display()),
        None => format!("{name} does not run without {flag}"),
    };
    let (parameters, evaluator_parameters) = (read(&args.params)?, read(&args.evaluator_params)?);
    let (host, limits) = (load::host(config), matchwright_backend::sandbox_limits(&config.sandbox));

    let (name, function) = load::function(&host, &args.function, config)?;
    function
        .check_parameters(&parameters, &limits)
        .with_context(|| refusal(&name, &args.params, "--params"))?;
    let (judge, evaluator) = load::evaluator(&host, &args.evaluator, config)?;
    evaluator
        .check_parameters(&evaluator_parameters, &limits)
        .with_context(|| refusal(&judge, &args.evaluator_params, "--evaluator-params"))?;
    let matcher =
        Matcher { label: name.clone(), function, evaluator, evaluator_parameters, limits };
    Ok(Trial { name, parameters, matcher })
}
