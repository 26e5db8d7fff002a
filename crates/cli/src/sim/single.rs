//! `matchwright sim`, with no subcommand.

use std::path::PathBuf;

use matchwright_sim::SingleRun;

use super::{
    Problems, progress_bar,
    setup::{Setup, write_file},
};

#[derive(clap::Args)]
pub(super) struct RunArgs {
    #[command(flatten)]
    setup: Setup,

    /// Leave the list of matches out of the JSON
    #[arg(long, requires = "json")]
    no_matches: bool,

    /// Write a row for each ticket, as CSV
    #[arg(long, value_name = "FILE")]
    export_tickets: Option<PathBuf>,

    /// Write a row for each match, as CSV
    #[arg(long, value_name = "FILE")]
    export_matches: Option<PathBuf>,
}

pub(super) fn run(args: &RunArgs) -> anyhow::Result<Problems> {
    let setup = &args.setup;
    setup.check_outputs(&[&args.export_tickets, &args.export_matches])?;
    let simulation = setup.loader().load(None, &[])?;
    let lists_matches = setup.json && !args.no_matches;
    let single = SingleRun::run(simulation, &setup.expect, lists_matches, &progress_bar())?;
    write_file(&args.export_tickets, |file| single.run.export_tickets(file))?;
    write_file(&args.export_matches, |file| single.run.export_matches(file))?;
    setup.publish(&single)
}
