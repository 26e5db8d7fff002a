//! `matchwright sim compare`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use matchwright_sim::{Comparison, Metric};
use matchwright_wording::listed;

use super::{Problems, progress_bar, setup::Setup};

#[derive(clap::Args)]
pub(super) struct CompareArgs {
    #[command(flatten)]
    setup: Setup,

    /// B's scenario [default: the first]
    #[arg(value_name = "OTHER", required_unless_present = "change")]
    other: Option<PathBuf>,

    /// Set one key for B alone, as in params.strategy=optimal or queue.function=new.wasm; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    change: Vec<String>,

    /// How many seeds each runs under; it takes 6 for any difference to be significant
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=200))]
    seeds: u16,

    /// Compare this in place of the usual figures, as in 'wait.p95[party_size=5]'; may be repeated
    #[arg(long, value_name = "METRIC")]
    metric: Vec<Metric>,
}

pub(super) fn run(args: &CompareArgs) -> anyhow::Result<Problems> {
    let (setup, mut loader) = (&args.setup, args.setup.loader());
    setup.check_outputs(&[])?;
    let is_seed =
        |change: &String| change.split('=').next().is_some_and(|key| key.trim() == "seed");
    ensure!(!args.change.iter().any(is_seed), "A and B share their seeds; give --seed instead");
    let a = loader.load(None, &[])?;
    let b = loader.load(args.other.as_deref(), &args.change).context("in B")?;

    let first = setup.scenario.as_ref().map(|path| path.display().to_string());
    let first = first.unwrap_or_else(|| a.trial.matcher.label.clone());
    let second = args.other.as_ref().map_or_else(|| "A".into(), |path| path.display().to_string());
    let changes = (!args.change.is_empty()).then(|| format!(" with {}", listed(&args.change)));
    let sides = [(first, a), (second + &changes.unwrap_or_default(), b)];
    let comparison =
        Comparison::run(sides, &args.metric, &setup.expect, args.seeds.into(), &progress_bar())?;
    setup.publish(&comparison)
}
