//! Runs Matchwright's processes under load and faults, and checks its promises.
//!
//! `plan` draws the faults from a seed. Each `act` sets up a `rig`, puts it under `load` and has
//! `inject` break it. The clients write all that they are told in a `ledger`, which `check` judges.

mod act;
mod check;
mod inject;
mod ledger;
mod load;
mod plan;
mod report;
mod rig;
#[cfg(test)]
mod tests;

use std::{fs, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, ensure};
use clap::Parser;
use matchwright_testkit::PostgresServer;

use crate::{
    plan::{Act, Topology},
    report::Report,
    rig::Stage,
};

/// Runs two of each server on real Redis and PostgreSQL, breaks them, and checks that no ticket was
/// lost, stranded or matched twice.
///
/// It exits with 1 if a promise was broken, and with 2 if the run itself failed.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Decides the faults, their order and the players' behaviour [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
    /// How many faults to inject
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    faults: u32,
    /// The kinds of Redis to run on
    #[arg(long, value_delimiter = ',', default_value = "none,single,sentinel,cluster")]
    redis: Vec<Topology>,
    /// Keep to the faults whose description has this text in it
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// New tickets a second
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(5..=1_000))]
    rate: u32,
    /// How soon the players of a killed director or backend must search again
    #[arg(long, value_name = "MS", default_value_t = 2_000)]
    recovery_ms: u64,
    /// The folder of the servers' binaries [default: this program's]
    #[arg(long, value_name = "DIR")]
    binaries: Option<PathBuf>,
    /// A folder that keeps the compiled stock modules from one run to the next
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Take the guards' check out of the script on its way to Redis, to see the run fail
    #[arg(long, conflicts_with_all = ["redis", "only"])]
    break_claim: bool,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: Arguments) -> anyhow::Result<bool> {
    let Arguments { seed, faults, redis, only, rate, recovery_ms, binaries, cache, break_claim } =
        arguments;
    let seed = seed.unwrap_or_else(|| rand::random::<u32>().into());
    let acts = match break_claim {
        true => vec![Act::with_broken_claim(seed, faults as usize)],
        false => plan::draw(seed, faults as usize, &redis, &only),
    };
    ensure!(!acts.is_empty(), "no fault has {only:?} in its description; try --only kill");
    let binaries = match binaries {
        Some(folder) => folder,
        None => std::env::current_exe()?.with_file_name(""),
    };
    println!("Seed {seed}");
    let report = play(&acts, binaries, cache, rate, Duration::from_millis(recovery_ms))?;
    println!("\n{report}");
    Ok(report.violations.is_empty())
}

/// The servers' logs are kept unless all goes well.
fn play(
    acts: &[Act],
    binaries: PathBuf,
    cache: Option<PathBuf>,
    rate: u32,
    recovery: Duration,
) -> anyhow::Result<Report> {
    rig::find_programs(&binaries, acts)?;
    let folder = tempfile::Builder::new().prefix("matchwright-faults-").tempdir()?.keep();
    println!("Logs are in {}", folder.display());
    let cache = std::path::absolute(cache.unwrap_or_else(|| folder.join("compiled")))?;
    let mut stage = Stage { binaries, folder, cache, rate, postgres: PostgresServer::start() };
    let mut report = Report { logs: stage.folder.clone(), ..Report::default() };
    let all_acts = async {
        for (number, act) in acts.iter().enumerate() {
            let played = act::play(number + 1, act, &mut stage, &mut report).await;
            played.with_context(|| format!("on {act}"))?;
        }
        Ok(())
    };
    // The rigs block this thread at times, and the load goes on in the runtime's own.
    tokio::runtime::Runtime::new()?.block_on(async {
        tokio::select! {
            outcome = all_acts => outcome,
            _ = tokio::signal::ctrl_c() => anyhow::bail!("interrupted"),
        }
    })?;
    report.judge_recoveries(recovery);
    if report.violations.is_empty() {
        fs::remove_dir_all(&report.logs)?;
    }
    Ok(report)
}
