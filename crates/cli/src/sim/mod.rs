//! `matchwright sim`.

mod compare;
mod setup;
mod single;
mod sweep;

use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use matchwright_server::report_failure;

use crate::reply::REFUSED;

const EXAMPLES: &str = "\
Examples:
  matchwright sim --function duel --tickets players.csv
  matchwright sim ranked.toml --html report.html --expect 'wait.p95<45s'
  matchwright sim compare ranked.toml --change params.window.max=800
  matchwright sim sweep ranked.toml --vary params.window.per_second=2,5,10,20";

/// Run a queue on a simulated clock, and report waits and match quality
///
/// Players come from a scenario or a ticket file. The function, the evaluator, the sandbox and the
/// pools are a server's own, and the same seed always gives the same result.
///
/// The exit code is 1 if a round fails or a limit is missed, and 2 if the input is refused.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    single: single::RunArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run two configurations on the same arrivals, and say which differences are real
    ///
    /// A is the scenario. B is the second scenario, or the first with each --change. Both run under
    /// several seeds, and a permutation test tells differences from chance. With --tickets, each
    /// runs once, and consecutive parts of the file take the place of seeds.
    ///
    /// Limits given by --expect apply to B.
    Compare(compare::CompareArgs),

    /// Try several values of one setting, and draw match quality against wait
    ///
    /// With --expect, the exit code is 1 if no value meets every limit.
    Sweep(sweep::SweepArgs),
}

/// What went wrong in a command that still had a result to print.
type Problems = Vec<String>;

pub(crate) fn main(args: Args) -> ExitCode {
    let outcome = match &args.command {
        None => single::run(&args.single),
        Some(Command::Compare(args)) => compare::run(args),
        Some(Command::Sweep(args)) => sweep::run(args),
    };
    match outcome {
        Ok(problems) if problems.is_empty() => ExitCode::SUCCESS,
        Ok(problems) => {
            problems.iter().for_each(report_failure);
            ExitCode::FAILURE
        }
        Err(error) => {
            report_failure(error);
            REFUSED.into()
        }
    }
}

/// It shows only on a terminal, and clears itself when dropped.
fn progress_bar() -> impl Fn(u64, u64) + Sync {
    let style = ProgressStyle::with_template("{elapsed:>3} {bar:30} {percent}%, {eta} left");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    move |done, in_all| {
        bar.set_length(in_all);
        bar.inc(done);
    }
}
