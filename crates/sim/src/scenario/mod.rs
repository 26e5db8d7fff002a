//! Scenarios. One is a server's config with more keys, so that a queue's settings are read by the
//! same code and mean the same in both.

mod draw;
#[cfg(test)]
mod fuzz;
mod layers;
mod players;
mod values;

use std::time::Duration;

pub(crate) use draw::{Draw, choose, normal};
pub use layers::Layers;
use matchwright_config::{
    Config, ConfigError, QueueConfig,
    reading::{Section, duration, duration_or_zero, or_none, text, whole, within},
};
use matchwright_model::{Invalid, hint};
pub(crate) use players::{Attribute, Kind, Players, Region};
use values::{changes, time_of_day, weights};

const FORMAT: i64 = 1;

/// Why a scenario cannot run, with the key to change.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScenarioError(String);

impl ScenarioError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<ConfigError> for ScenarioError {
    fn from(error: ConfigError) -> Self {
        Self(error.to_string())
    }
}

/// A queue, and the players who come to it.
#[derive(Debug, Clone)]
pub struct Scenario {
    pub config: Config,
    /// Its key in `config.queues`.
    pub queue_name: String,
    pub queue: QueueConfig,
    pub title: Option<String>,
    pub seed: u64,
    pub(crate) world: World,
}

/// All of a scenario that no server would know.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct World {
    pub(crate) duration: Duration,
    pub(crate) warm_up: Duration,
    /// Of the parts in which figures are shown over time.
    pub(crate) period: Option<Duration>,
    /// Players who come online each second, at the busiest time of day.
    pub(crate) rate: f64,
    /// Levels up to 1, evenly spaced from midnight.
    pub(crate) daily: Vec<f64>,
    /// By how much the rate is multiplied from each moment, in seconds after the warm-up, in order.
    pub(crate) changes: Vec<(f64, f64)>,
    /// The hour at which measuring starts.
    pub(crate) start: f64,
    pub(crate) players: Players,
    pub(crate) regions: Vec<Region>,
    pub(crate) games: Games,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Games {
    pub(crate) length: Draw,
    /// Between the end of a game and the next ticket.
    pub(crate) pause: Draw,
    /// The mean.
    pub(crate) per_session: f64,
}

impl Scenario {
    /// Reports all the mistakes at once. The environment is not read, so that a run repeats anywhere.
    pub fn read(layers: &Layers) -> Result<Self, ScenarioError> {
        let (config, (queue_name, title, seed, world)) =
            layers.sources()?.resolve_with(|root| {
                // The layers have acted on these two.
                root.optional("format", whole::<i64>(FORMAT..=FORMAT));
                root.optional("extends", |_| Ok(()));
                (
                    root.required("queue", "name the queue to run, or give --function", text),
                    root.optional("title", text),
                    root.get("seed", "1", whole(0..=i64::MAX)),
                    world(root, layers.has_tickets),
                )
            })?;
        let queue_name = queue_name.unwrap_or_default();
        let Some(queue) = config.queues.get(&queue_name).cloned() else {
            return Err(ScenarioError(format!(
                "queue: there is no queue {}; {}, or define it under [queues]",
                Invalid::quote(&queue_name),
                hint(&queue_name, config.queues.keys())
            )));
        };
        let scenario = Self { config, queue_name, queue, title, seed, world };
        scenario.check_players()?;
        Ok(scenario)
    }

    /// Whether equal seeds bring the same players at the same moments.
    pub fn has_the_arrivals_of(&self, other: &Self) -> bool {
        World { period: other.world.period, ..self.world.clone() } == other.world
    }

    fn check_players(&self) -> Result<(), ScenarioError> {
        let players = &self.world.players;
        if players.newcomers > 0.0 && self.queue.rating.is_none() {
            return Err(ScenarioError::new(
                "players.newcomers: they start at a rating model's first rating, and the queue has \
                 none; set its rating.model",
            ));
        }
        if players.role_sd > 0.0 && self.queue.rating.as_ref().is_none_or(|it| it.roles.is_empty())
        {
            return Err(ScenarioError::new(
                "players.role_sd: the queue has no ladders by role; set its rating.model and \
                 rating.roles",
            ));
        }
        let rating = self.queue.rating_attribute();
        // A rule set does not name its rating, so a scenario may draw it like any attribute.
        let may_draw = self.queue.rating.is_none() && self.queue.matchmaker_layout().is_some();
        if !may_draw && players.attributes.iter().any(|attribute| attribute.name == rating) {
            return Err(ScenarioError(format!(
                "players.attributes.{rating}: is the queue's rating; set players.rating instead"
            )));
        }
        Ok(())
    }
}

fn world(root: &mut Section<'_>, has_tickets: bool) -> World {
    const MAX_LEVELS: usize = 24 * 60;

    let games = games(root.section("games"));
    let mut arrivals = root.section("arrivals");
    let daily = arrivals.get("daily", "[1]", weights(MAX_LEVELS));
    let peak = daily.iter().copied().fold(0.0, f64::max);
    World {
        duration: root.get("duration", "1h", duration),
        warm_up: root.get("warm_up", "2m", duration_or_zero),
        period: root.get("period", "none", or_none(duration)),
        changes: arrivals.get("changes", "{}", changes),
        rate: rate(&mut arrivals, &games, has_tickets),
        daily: daily.iter().map(|level| level / peak).collect(),
        start: arrivals.get("start", "00:00", time_of_day),
        players: players::players(root.section("players")),
        regions: players::regions(root),
        games,
    }
}

fn games(mut section: Section<'_>) -> Games {
    Games {
        length: section.get("length", "10m", Draw::of_times),
        pause: section.get("pause", "30s", Draw::of_times),
        per_session: section.get("per_session", "1", within(1.0..=1e6)),
    }
}

fn rate(section: &mut Section<'_>, games: &Games, has_tickets: bool) -> f64 {
    let refused = std::cell::Cell::new(false);
    let mut read = |key, range| {
        let parse = or_none(within(range));
        section.get(key, "none", |node| parse(node).inspect_err(|_| refused.set(true)))
    };
    let session = games.per_session * games.cycle();
    match (read("per_second", 0.0001..=1e6), read("concurrent", 1.0..=1e8)) {
        (Some(rate), None) => return rate,
        (None, Some(players)) if session > 0.0 => return players / session,
        (None, Some(_)) => section.refuse("concurrent", "needs a games.length above 0"),
        (Some(_), Some(_)) => {
            section.refuse("per_second", r#"cannot be given beside concurrent; set one to "none""#)
        }
        (None, None) if has_tickets || refused.get() => {}
        (None, None) => {
            section.refuse("per_second", "is required, or else concurrent, or --tickets")
        }
    }
    0.0
}

impl World {
    /// What the rate is multiplied by, so many seconds after the warm-up.
    pub(crate) fn factor_at(&self, seconds: f64) -> f64 {
        self.changes.iter().rfind(|&&(from, _)| from <= seconds).map_or(1.0, |&(_, factor)| factor)
    }

    /// The highest of those factors.
    pub(crate) fn peak(&self) -> f64 {
        self.changes.iter().map(|&(_, factor)| factor).fold(1.0, f64::max)
    }

    pub(crate) fn is_steady(&self) -> bool {
        self.changes.is_empty() && self.daily.iter().all(|&level| level == 1.0)
    }
}

impl Games {
    /// The usual seconds from a match to its players' next ticket.
    fn cycle(&self) -> f64 {
        self.length.middle() + self.pause.middle()
    }
}
