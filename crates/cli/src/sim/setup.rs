//! From the arguments that every `sim` command takes to simulations, and to the files they leave.

use std::{
    collections::{HashMap, hash_map::Entry},
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail, ensure};
use matchwright_config::{FunctionRef, read_params};
use matchwright_files::{Encoding, TicketFile};
use matchwright_host::{Evaluator, MatchFunction, Matcher};
use matchwright_sim::{Expectation, Layers, Report, Scenario, Simulation, Trial};

use super::Problems;
use crate::{function::run::load, output::print, reply};

#[derive(clap::Args)]
pub(super) struct Setup {
    /// A TOML file that says which queue runs, and who comes to it
    #[arg(value_name = "SCENARIO", required_unless_present = "tickets")]
    pub(super) scenario: Option<PathBuf>,

    /// A stock function (duel, teams, buckets, flexmatch, pairs) or a .wasm file, in place of the queue's
    #[arg(long, required_unless_present_any = ["scenario", "queue", "config"])]
    function: Option<String>,

    /// Take the arrivals from CSV, XLSX or JSON Lines; - reads standard input
    #[arg(long, value_name = "FILE")]
    pub(super) tickets: Option<PathBuf>,

    /// The encoding of a ticket file that is not UTF-8, as in windows-1252 or shift_jis
    #[arg(long, value_name = "NAME", default_value = "utf-8", hide_default_value = true)]
    encoding: Encoding,

    /// The function's parameters, as JSON or TOML, in place of the queue's
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,

    /// The time between rounds [default: the queue's, or 1s]
    #[arg(long, value_name = "TIME")]
    tick: Option<String>,

    /// A stock evaluator (score, fair) or a .wasm file, in place of the queue's
    #[arg(long)]
    evaluator: Option<String>,

    /// The evaluator's parameters, as JSON or TOML, in place of the queue's
    #[arg(long, value_name = "FILE")]
    evaluator_params: Option<PathBuf>,

    /// A server's config file, which the scenario and the flags are laid over
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Which queue of the config or scenario runs [default: its only one, or the function's name]
    #[arg(long, value_name = "NAME")]
    queue: Option<String>,

    /// Set one key, as in duration=10m, queue.tick=2s or params.max_wait=90s; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Decides every random choice [default: the scenario's, or 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Fail unless a limit holds, as in 'wait.p95<45s' or 'abandoned<2%'; may be repeated
    #[arg(long, value_name = "LIMIT")]
    pub(super) expect: Vec<Expectation>,

    /// Also write a report with charts, as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Print one JSON object in place of the tables
    #[arg(long)]
    pub(super) json: bool,
}

/// Reads the ticket file once, and compiles each module once, however many simulations use them.
pub(super) struct Loader<'a> {
    setup: &'a Setup,
    file: Option<Arc<TicketFile>>,
    functions: HashMap<Source, (String, MatchFunction)>,
    evaluators: HashMap<Source, (String, Evaluator)>,
}

/// A module as it was named, with the file that the config gives for that name.
type Source = (String, Option<PathBuf>);

impl Setup {
    pub(super) fn loader(&self) -> Loader<'_> {
        Loader { setup: self, file: None, functions: HashMap::new(), evaluators: HashMap::new() }
    }

    /// Prints the report, and writes its page if one was asked for.
    pub(super) fn publish(&self, report: &impl Report) -> anyhow::Result<Problems> {
        write_file(&self.html, |file| file.write_all(report.html().as_bytes()))?;
        print(&if self.json { serde_json::to_string(&report.json())? } else { report.text() })?;
        reply::notes(report.notes());
        Ok(report.problems())
    }

    /// Refuses at once what would otherwise fail after the run, or would write over an input.
    pub(super) fn check_outputs(&self, more: &[&Option<PathBuf>]) -> anyhow::Result<()> {
        let inputs =
            [&self.scenario, &self.tickets, &self.params, &self.evaluator_params, &self.config];
        let inputs = inputs.into_iter().flatten().filter_map(|path| path.canonicalize().ok());
        let mut taken = Vec::from_iter(inputs);
        for path in more.iter().copied().chain([&self.html]).flatten() {
            let shown = path.display();
            ensure!(!path.is_dir(), "{shown} is a folder; name a file to write");
            ensure!(
                path.as_os_str() != "-",
                "standard output holds the report; name a file, not -"
            );
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
            let folder = folder.unwrap_or(Path::new(".")).canonicalize();
            let folder = folder.with_context(|| format!("cannot write {shown}"))?;
            let whole = path.canonicalize();
            let whole = whole.unwrap_or_else(|_| folder.join(path.file_name().unwrap_or_default()));
            ensure!(!taken.contains(&whole), "{shown} is given twice; write to another file");
            // A scenario may extend files and name modules that are not among the arguments.
            let is_input =
                |ending| whole.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
            ensure!(
                !["toml", "wasm"].into_iter().any(is_input),
                "{shown} is named like a scenario or a module; end a report in .html or .csv"
            );
            taken.push(whole);
        }
        Ok(())
    }
}

impl Loader<'_> {
    /// `scenario` stands in for the command's own, and `changes` come after its settings.
    pub(super) fn load(
        &mut self,
        scenario: Option<&Path>,
        changes: &[String],
    ) -> anyhow::Result<Simulation> {
        let setup = self.setup;
        let is_number = |tick: &str| tick.parse::<f64>().is_ok();
        let mut scenario = Scenario::read(&Layers {
            config: setup.config.clone(),
            scenario: scenario.or(setup.scenario.as_deref()).map(Into::into),
            queue: setup.queue.clone(),
            function: setup.function.clone(),
            params: setup.params.as_deref().map(read_params).transpose()?,
            evaluator: setup.evaluator.clone(),
            evaluator_params: setup.evaluator_params.as_deref().map(read_params).transpose()?,
            tick: setup.tick.clone().map(|tick| if is_number(&tick) { tick + "s" } else { tick }),
            settings: [&setup.set, changes].concat(),
            has_tickets: setup.tickets.is_some(),
        })?;
        scenario.seed = setup.seed.unwrap_or(scenario.seed);
        if let (Some(path), None) = (&setup.tickets, &self.file) {
            self.file = Some(load::tickets(path, setup.encoding, &scenario.config)?.into());
        }
        let trial = self.trial(&scenario)?;
        Ok(Simulation::new(scenario, trial, self.file.clone())?)
    }

    fn trial(&mut self, scenario: &Scenario) -> anyhow::Result<Trial> {
        let Scenario { config, queue, queue_name, .. } = scenario;
        let (host, limits) =
            (load::host(config), matchwright_backend::sandbox_limits(&config.sandbox));
        let source = |module: &FunctionRef| match module {
            FunctionRef::Named { name, version: None } => {
                (name.clone(), config.functions.get(name).cloned())
            }
            other => (other.to_string(), None),
        };
        let (label, function) = compiled(&mut self.functions, source(&queue.function), |wanted| {
            load::function(&host, wanted, config)
        })?;
        let (judge, evaluator) =
            compiled(&mut self.evaluators, source(&queue.evaluator), |wanted| {
                load::evaluator(&host, wanted, config)
            })?;

        let parameters = serde_json::to_string(&queue.params)?;
        let evaluator_parameters = serde_json::to_string(&queue.evaluator_params)?;
        let place = |file: &Option<PathBuf>, key: &str| match file {
            Some(path) => format!("the parameters in {}", path.display()),
            None => format!("queues.{queue_name}.{key}"),
        };
        if let Err(error) = function.check_parameters(&parameters, &limits) {
            bail!("{label} refuses {}: {error}", place(&self.setup.params, "params"));
        }
        if let Err(error) = evaluator.check_parameters(&evaluator_parameters, &limits) {
            let place = place(&self.setup.evaluator_params, "evaluator_params");
            bail!("{judge} refuses {place}: {error}");
        }
        let matcher = Matcher { label, function, evaluator, evaluator_parameters, limits };
        Ok(Trial { name: queue_name.clone(), parameters, matcher })
    }
}

fn compiled<T: Clone>(
    known: &mut HashMap<Source, T>,
    source: Source,
    compile: impl FnOnce(&str) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    Ok(match known.entry(source) {
        Entry::Occupied(module) => module.get().clone(),
        Entry::Vacant(place) => {
            let module = compile(&place.key().0)?;
            place.insert(module).clone()
        }
    })
}

/// Does nothing without a path.
pub(super) fn write_file(
    path: &Option<PathBuf>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    let Some(path) = path else { return Ok(()) };
    let written = File::create(path).map(BufWriter::new).and_then(|mut file| {
        write(&mut file)?;
        file.flush()
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}
