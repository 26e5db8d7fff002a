//! The options of a replay, and the model that they come to.

use std::path::PathBuf;

use anyhow::{Context, bail};
use matchwright_config::Config;
use matchwright_model::Time;
use matchwright_ratings::{KFactor, Method, Model, Rating};

#[derive(clap::Args, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub(super) struct ReplayArgs {
    /// The model that replays results [default: that of the config's queue on this ladder]
    #[arg(long, value_parser = Model::NAMES, ignore_case = true)]
    model: Option<String>,

    /// Elo's K, the same for everyone
    #[arg(long, value_parser = |text: &str| within(text, 0.0..=1_000.0))]
    k: Option<f64>,

    /// A newcomer's rating
    #[arg(long, value_name = "RATING", value_parser = |text: &str| within(text, Rating::RATINGS))]
    start: Option<f64>,

    /// A file of the ratings that players had before the first result
    #[arg(long, value_name = "FILE")]
    pub(super) seeds: Option<PathBuf>,

    /// Score only the predictions from this day on, once ratings have settled
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    pub(super) score_from: Option<Time>,

    /// Leave out the results from this day on
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    pub(super) before: Option<Time>,
}

fn within(text: &str, range: std::ops::RangeInclusive<f64>) -> anyhow::Result<f64> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.with_context(|| format!("give a number from {} to {}", range.start(), range.end()))
}

fn day(text: &str) -> anyhow::Result<Time> {
    let midnight = format!("{text}T00:00Z").parse::<jiff::Timestamp>();
    midnight.map(|it| Time::from_micros(it.as_microsecond())).context("write it as 2030-01-31")
}

impl ReplayArgs {
    /// From the options, or else from the config. Only a dry run falls back on Elo.
    pub(super) fn model(
        &self,
        config: &Config,
        ladder: Option<&str>,
        dry_run: bool,
    ) -> anyhow::Result<Model> {
        let Self { model, k, start, .. } = self;
        let mut rated = config.queues.values().filter_map(|queue| queue.rating.as_ref());
        let of_queue = rated.find(|it| ladder.is_some_and(|name| it.has_ladder(name)));
        let named = model.as_deref().and_then(Model::named);
        let mut model = match (named, of_queue.map(|rating| rating.model)) {
            (Some(named), Some(configured)) if named.name() != configured.name() => named,
            (_, Some(model)) | (Some(model), None) => model,
            (None, None) if k.is_some() || dry_run => Model::elo(),
            (None, None) => bail!(
                "give --model elo, glicko2 or weng-lin, or a --config in which a queue uses this ladder"
            ),
        };
        match (k, model.method) {
            (Some(k), Method::Elo(_)) => model.method = Method::Elo(KFactor::fixed(*k)),
            (Some(_), _) => bail!("--k is only for elo, and the model is {}", model.name()),
            (None, _) => {}
        }
        Ok(Model { start: start.unwrap_or(model.start), ..model })
    }
}
