//! `matchwright sim sweep`.

use anyhow::Context;
use matchwright_sim::{Metric, Sweep, Variation};

use super::{Problems, progress_bar, setup::Setup};

#[derive(clap::Args)]
pub(super) struct SweepArgs {
    #[command(flatten)]
    setup: Setup,

    /// A key and its values, as in queue.tick=1s,2s,5s or params.window.max=200..800:100
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Variation,

    /// How many seeds each value runs under [default: 3, or 1 with --tickets]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=200))]
    seeds: Option<u16>,

    /// The figure that is drawn across
    #[arg(long, value_name = "METRIC", default_value = "wait.p95")]
    wait: Metric,

    /// The figure that is drawn upward
    #[arg(long, value_name = "METRIC", default_value = "team_gap.p95")]
    quality: Metric,
}

pub(super) fn run(args: &SweepArgs) -> anyhow::Result<Problems> {
    let (setup, mut loader) = (&args.setup, args.setup.loader());
    setup.check_outputs(&[])?;
    let simulations = args.vary.settings().map(|setting| {
        loader.load(None, std::slice::from_ref(&setting)).with_context(|| format!("with {setting}"))
    });
    let simulations = simulations.collect::<anyhow::Result<_>>()?;
    let seeds = args.seeds.map_or(if setup.tickets.is_some() { 1 } else { 3 }, usize::from);
    let axes = [args.wait.clone(), args.quality.clone()];
    let sweep = Sweep::run(&args.vary, simulations, axes, &setup.expect, seeds, &progress_bar())?;
    setup.publish(&sweep)
}
