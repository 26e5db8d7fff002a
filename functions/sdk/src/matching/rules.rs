//! The parameters that the stock functions share. Doc comments here are the schema's descriptions.

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Agreement, Override, PartyRating};
use crate::{Result, parameters::Seconds};

/// The largest rating, and the largest value of a parameter. Sums and products stay finite.
pub const MAX_NUMBER: f64 = 1e9;

/// Who may meet whom, and how that changes with waiting. Put it in a function's parameters with
/// `#[serde(flatten)]`, and call [`Rules::validate`] from its `validate`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Rules {
    /// The number attribute that holds a player's rating, between -1e9 and 1e9.
    pub rating_attribute: String,
    /// The number attribute that holds a rating's uncertainty. A missing one is 0; a party's is the mean.
    pub rd_attribute: String,
    /// How a party's ratings become one.
    pub party_rating: PartyRating,
    /// How far from its own rating a ticket searches.
    pub window: Window,
    /// Whose window must cover a rating gap.
    pub windows: Windows,
    /// Which regions a ticket accepts.
    pub ping: PingRules,
    /// Windows and ping limits widen in steps of this length; with 0, smoothly.
    pub widen_every: Seconds,
    /// How much faster a party widens for each player after the first: 0.25 is a quarter.
    #[schemars(range(min = 0, max = 100))]
    pub party_widening: f64,
    /// Groups of regions that act as one: a ticket that accepts one accepts all, up to `ping.max`.
    pub merge_regions: Vec<Vec<String>>,
    /// Up to 8 attributes that all tickets of a match must share.
    pub agree: Vec<Agreement>,
    /// The attribute with the id, or a list of the ids, of players whom a player must never meet.
    pub block_attribute: String,
    /// The attribute with the seconds that a ticket counts as having waited already.
    pub head_start_attribute: String,
    /// The wait after which `on_max_wait` applies.
    pub max_wait: Option<Seconds>,
    /// What happens to a ticket that has no match at `max_wait`.
    pub on_max_wait: OnMaxWait,
    /// Up to 64 sets of other limits, for tickets that meet all their conditions. A later one wins.
    pub overrides: Vec<Override>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            rating_attribute: "rating".into(),
            rd_attribute: "rd".into(),
            party_rating: PartyRating::default(),
            window: Window::default(),
            windows: Windows::Mutual,
            ping: PingRules::default(),
            widen_every: Seconds(1.0),
            party_widening: 0.0,
            merge_regions: Vec::new(),
            agree: Vec::new(),
            block_attribute: "blocked".into(),
            head_start_attribute: "head_start".into(),
            max_wait: None,
            on_max_wait: OnMaxWait::GiveUp,
            overrides: Vec::new(),
        }
    }
}

/// `min(base + per_rd * rd + per_second * wait, max)` rating points to either side.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Window {
    /// The window of a new ticket, in rating points.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub base: f64,
    /// Points added for each point of rating uncertainty.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub per_rd: f64,
    /// Points added for each second of waiting.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub per_second: f64,
    /// The widest window.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub max: f64,
}

impl Default for Window {
    fn default() -> Self {
        Self { base: 50.0, per_rd: 0.5, per_second: 10.0, max: 400.0 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Windows {
    /// Both tickets' windows.
    Mutual,
    /// That of the ticket that has waited longer.
    Oldest,
    /// Either ticket's.
    Widest,
}

/// A ticket accepts regions up to `min(base + per_second * wait, max)` milliseconds away.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct PingRules {
    /// The ping limit of a new ticket, in milliseconds.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub base: f64,
    /// Milliseconds added for each second of waiting.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub per_second: f64,
    /// The ping that no match exceeds.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub max: f64,
    /// Whether a ticket accepts its best region at once, provided that it is within `max`.
    pub best_region_counts: bool,
    /// Whether the leader's pings stand for a party's, in place of the worst of its players'.
    pub leader_only: bool,
    /// The age at which a ping is stale.
    pub stale_after: Seconds,
    /// Milliseconds added to a stale ping.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub stale_penalty: f64,
    /// Milliseconds added to a ping that was estimated, not measured.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub estimate_penalty: f64,
    /// The ping to assume where a player has none. Without it, that region is ruled out.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub assume_missing: Option<f64>,
}

impl Default for PingRules {
    fn default() -> Self {
        Self {
            base: 60.0,
            per_second: 5.0,
            max: 150.0,
            best_region_counts: true,
            leader_only: false,
            stale_after: Seconds(30.0),
            stale_penalty: 10.0,
            estimate_penalty: 20.0,
            assume_missing: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnMaxWait {
    /// The ticket ends, and its players are told why.
    GiveUp,
    /// The ticket stays in the queue.
    KeepWaiting,
    /// The match starts, with bots in the empty seats.
    Bots,
}

impl Rules {
    /// Refuses rules that contradict themselves or pass a limit.
    pub fn validate(&self) -> Result {
        ordered(("window.base", self.window.base), ("window.max", self.window.max))?;
        ordered(("ping.base", self.ping.base), ("ping.max", self.ping.max))?;
        at_most("agree", self.agree.len(), 8)?;
        at_most("overrides", self.overrides.len(), u64::BITS as usize)?;
        let merged = self.merge_regions.concat();
        at_most("merge_regions", merged.len(), 256)?;
        if let Some(twice) = (0..merged.len()).find(|&at| merged[..at].contains(&merged[at])) {
            let region = &merged[twice];
            return Err(format!("merge_regions: {region:?} is listed twice; keep one").into());
        }
        self.overrides.iter().enumerate().try_for_each(|(place, rule)| {
            rule.validate(self).map_err(|error| format!("overrides[{place}]{error}").into())
        })
    }

    /// Refuses bots that would never come.
    #[doc(hidden)]
    pub fn validate_bots(&self) -> Result {
        let mut ends = self.overrides.iter().filter_map(|rule| rule.on_max_wait);
        if (self.on_max_wait == OnMaxWait::Bots || ends.any(|end| end == OnMaxWait::Bots))
            && self.max_wait.is_none()
            && self.overrides.iter().all(|rule| rule.max_wait.is_none())
        {
            return Err(r#"on_max_wait: bots come only at max_wait; set that, as in "90s""#.into());
        }
        Ok(())
    }

    /// The wait that no ticket outlasts, under any override.
    #[doc(hidden)]
    pub fn longest_wait(&self) -> f64 {
        let Self { max_wait, on_max_wait, overrides, .. } = self;
        let mut ends = overrides.iter().filter_map(|rule| rule.on_max_wait).chain([*on_max_wait]);
        match max_wait {
            Some(general) if ends.all(|end| end != OnMaxWait::KeepWaiting) => {
                overrides.iter().filter_map(|rule| Some(rule.max_wait?.0)).fold(general.0, f64::max)
            }
            _ => f64::INFINITY,
        }
    }
}

/// Refuses a list that is too long.
pub fn at_most(name: &str, count: usize, limit: usize) -> Result {
    if count > limit {
        return Err(format!("{name}: has {count} entries; at most {limit} are allowed").into());
    }
    Ok(())
}

/// Refuses a lower bound that is above its upper bound. Each is a name and a value.
pub fn ordered((low_name, low): (&str, f64), (high_name, high): (&str, f64)) -> Result {
    if low > high {
        return Err(format!("{low_name}: {low} is above {high_name}, {high}; change one").into());
    }
    Ok(())
}

/// Makes a schema show the defaults that [`crate::MatchFunction::preset`] lays under the
/// parameters. Call it from a `#[schemars(transform = ..)]`.
pub fn show_defaults(schema: &mut Schema, defaults: &Value) {
    fn write(properties: Option<&mut Value>, defaults: &Value) {
        let (Some(properties), Some(defaults)) = (properties, defaults.as_object()) else { return };
        for (name, default) in defaults {
            let property = &mut properties[name];
            match default.as_object() {
                Some(inner) => {
                    inner.iter().for_each(|(key, value)| property["default"][key] = value.clone());
                    write(property.get_mut("properties"), default);
                }
                None => property["default"] = default.clone(),
            }
        }
    }
    write(schema.get_mut("properties"), defaults);
}
