//! `matchwright ping`.

mod echo;
mod limiter;
mod probe;

use std::{
    collections::HashSet,
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anyhow::Context;
use matchwright_config::ConfigArgs;
use matchwright_model::printable;
use matchwright_server::report_failure;
use probe::{Measured, Target};
use serde_json::{Map, json};

use crate::{output, reply::REFUSED};

/// The port of Agones' ping service.
const DEFAULT_PORT: u16 = 50_000;

/// Measure the round trip to each region, or answer such probes with `ping serve`
///
/// It probes all regions at once and prints `rtt_ms`, the median of each, to paste into a ticket.
/// A region that does not answer is left out. The exit code is 1 when none answers.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = "Example:\n  matchwright ping eu=ping.eu.example.com us=192.0.2.7:50000")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,

    /// Each region's name and its UDP echo, ours or Agones'. The port defaults to 50000
    #[arg(value_name = "REGION=HOST:PORT", required = true)]
    targets: Vec<Target>,

    /// Probes for each region
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=100))]
    count: u32,

    /// How long to wait for each answer
    #[arg(long, default_value = "1s", value_parser = patience)]
    timeout: Duration,

    /// Print {"rtt_ms": {...}}, which is also the body of a heartbeat
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Answer probes: a rate-limited UDP echo, to run beside each region's game servers
    ///
    /// It behaves as Agones' ping service does, so clients of either can use both.
    Serve(echo::Args),
}

fn patience(text: &str) -> anyhow::Result<Duration> {
    let allowed = Duration::from_millis(1)..=Duration::from_secs(60);
    let span = humantime::parse_duration(text).ok().filter(|span| allowed.contains(span));
    span.context("must be from 1ms to 60s, with its unit")
}

pub(crate) fn main(args: Args) -> ExitCode {
    if let Some(Command::Serve(args)) = args.command {
        // Of the config, only the `log` settings in the environment matter here.
        let serve = async |_, shutdown| echo::run(&args, shutdown).await;
        return matchwright_server::run(ConfigArgs::default().load(), serve);
    }
    let mut regions = HashSet::new();
    if let Some(twice) = args.targets.iter().find(|target| !regions.insert(&target.region)) {
        report_failure(format!("region {:?} is given twice; keep one", twice.region));
        return REFUSED.into();
    }
    match measure(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report_failure(error);
            ExitCode::FAILURE
        }
    }
}

fn measure(args: &Args) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let probes = args.targets.iter().map(|target| target.measure(args.count, args.timeout));
    let outcomes = runtime.block_on(futures::future::join_all(probes));
    // A name look-up that timed out may still be running.
    runtime.shutdown_background();

    let (mut rtt_ms, mut rows) = (Map::new(), Vec::new());
    for (target, outcome) in args.targets.iter().zip(outcomes) {
        match outcome {
            Ok(Measured { median_ms, answers }) => {
                rtt_ms.insert(target.region.clone(), median_ms.into());
                let answered = format!("{answers} of {} answered", args.count);
                rows.push([target.region.clone(), format!("{median_ms:.1} ms"), answered]);
            }
            Err(why) => {
                let line = format!("{} is left out: {why}", target.region);
                _ = writeln!(io::stderr(), "{}", printable(&line));
            }
        }
    }
    if args.json {
        output::print(&json!({"rtt_ms": rtt_ms}).to_string())?;
    } else if !rows.is_empty() {
        let pasted = format!(r#""rtt_ms": {}"#, json!(rtt_ms));
        output::print(&format!("{}\n{}", matchwright_wording::table(rows), printable(&pasted)))?;
    }
    anyhow::ensure!(!rtt_ms.is_empty(), "no region answered");
    Ok(())
}
