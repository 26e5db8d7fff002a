//! `matchwright fn run`.

mod report;
mod text;

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, anyhow, bail};
use matchwright_files::{MAX_FILE_BYTES, TicketFile};
use matchwright_host::{Host, Kind, MODULE_BYTES, Module, stock, stock_modules};
use matchwright_model::Invalid;
use matchwright_service::{
    Config,
    config::{FunctionRef, Sources, read_params},
    json::JsonCodec,
    report_failure,
    text::printable,
};
use matchwright_sim::Trial;

use self::report::Report;
use crate::output::print;

/// The exit code when nothing ran, because something given was wrong.
const BAD_INPUT: u8 = 2;
const EVALUATOR: &str = "score";

pub(super) const TABLE_HELP: &str = "\
A table has one row for each player, and rows that share an id are a party:

  id,joined,rating,rtt.eu,rtt.us
  t1,0,1500,20,90
  t2,1,1540,95,25

`joined` is seconds or a timestamp. `player` and `tags` (split by |) are optional. Other columns
are attributes: numbers or text, a list for NAME[], a map for NAME.KEY.";

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// A stock function (duel, teams, buckets, pairs), or the path of a .wasm file
    function: String,

    /// CSV, XLSX, or JSON Lines of Open Match tickets; - reads standard input
    #[arg(long, value_name = "FILE")]
    tickets: PathBuf,

    /// The function's parameters, as JSON or TOML
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,

    /// When the run happens; with timestamps, counted from the first [default: the last `joined`]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    now: Option<Duration>,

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

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok();
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give seconds from 0 up, as in 38 or 2.5")
}

pub(crate) fn main(args: &RunArgs) -> ExitCode {
    let (failure, code) = match run(args) {
        Ok(Report { error: None, .. }) => return ExitCode::SUCCESS,
        Ok(Report { error: Some(error), function, .. }) => {
            (anyhow!(error).context(function), ExitCode::FAILURE)
        }
        Err(error) => (error, BAD_INPUT.into()),
    };
    report_failure(failure);
    code
}

fn run(args: &RunArgs) -> anyhow::Result<Report> {
    let config = Sources::of_process(args.config.as_deref(), &args.set).resolve()?;
    let file = read_tickets(&args.tickets, &config)?;
    let trial = prepare(args, &config)?;

    let now = args.now.map_or(file.last_joined(), |seconds| file.time_at(seconds));
    let report = Report::new(&trial, &file, now, trial.round(&file.tickets, now));
    for note in &report.notes {
        _ = writeln!(io::stderr(), "note: {}", printable(note));
    }
    print(&if args.json { serde_json::to_string(&report)? } else { text::render(&report) })?;
    Ok(report)
}

fn read_tickets(path: &Path, config: &Config) -> anyhow::Result<TicketFile> {
    let (name, bytes) = match path.to_str() {
        Some("-") => ("standard input".to_owned(), read_up_to(io::stdin(), MAX_FILE_BYTES)),
        _ => (
            path.display().to_string(),
            File::open(path).and_then(|file| read_up_to(file, MAX_FILE_BYTES)),
        ),
    };
    let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
    TicketFile::read(&bytes, &JsonCodec::new(&config.gateway.descriptors)?).context(name)
}

/// One byte more than the limit, so that whoever has the limit can tell and refuse.
fn read_up_to(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn prepare(args: &RunArgs, config: &Config) -> anyhow::Result<Trial> {
    let parameters = args.params.as_deref().map(read_params).transpose()?.unwrap_or_default();
    let (parameters, limits) =
        (serde_json::to_string(&parameters)?, matchwright_backend::sandbox_limits(&config.sandbox));

    let (host, (name, wasm)) = (Host::new(), find(&args.function, config)?);
    let module = host.load(&wasm).with_context(|| format!("cannot load {}", args.function))?;
    let Module::Function(function) = module else {
        bail!("{} is an evaluator; give a match function", args.function);
    };
    function.check_parameters(&parameters, &limits).with_context(|| match &args.params {
        Some(path) => format!("{name} refuses the parameters in {}", path.display()),
        None => format!("{name} does not run without --params"),
    })?;
    let Module::Evaluator(evaluator) = host.load(&find(EVALUATOR, config)?.1)? else {
        bail!("the config's function {EVALUATOR} is not an evaluator");
    };
    Ok(Trial { name, function, parameters, evaluator, limits })
}

/// A module's name and bytes. As in a server, the config's functions come before the stock ones.
fn find(wanted: &str, config: &Config) -> anyhow::Result<(String, Cow<'static, [u8]>)> {
    let mut path = Path::new(wanted);
    if let Ok(FunctionRef::Named { name, version: None | Some(1) }) = wanted.parse() {
        match (config.functions.get(&name), stock(&name)) {
            (Some(own), _) => path = own,
            (None, Some(wasm)) => return Ok((name, wasm.into())),
            (None, None) if path.is_file() => {}
            (None, None) => {
                let stock = stock_modules().filter(|&(_, kind)| kind == Kind::Function);
                let mut known: Vec<&str> = stock.map(|(name, _)| name).collect();
                known.extend(config.functions.keys().map(String::as_str));
                let name = Invalid::quote(&name);
                bail!(
                    "there is no function {name}; give one of {}, or the path of a .wasm file",
                    known.join(", ")
                );
            }
        }
    }
    let wasm = File::open(path).and_then(|file| read_up_to(file, MODULE_BYTES));
    let wasm = wasm.with_context(|| format!("cannot read {}", path.display()))?;
    Ok((path.file_stem().unwrap_or_default().display().to_string(), wasm.into()))
}
