//! The limits that apply to one ticket, once overrides are taken into account.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_NUMBER, OnMaxWait, Rules, Window, lists::lower, rules::ordered};
use crate::{Result, parameters::Seconds};

/// Other limits for the tickets that meet every condition given.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Override {
    /// Applies from this party rating up.
    pub min_rating: Option<f64>,
    /// Applies below this party rating.
    pub below_rating: Option<f64>,
    /// Applies to tickets with this tag.
    pub tag: Option<String>,
    /// Applies to tickets whose best region is this.
    pub region: Option<String>,
    /// Replaces parts of `window`.
    window: WindowChanges,
    /// Replaces parts of `ping`.
    ping: PingChanges,
    /// Replaces `max_wait`.
    pub max_wait: Option<Seconds>,
    /// Replaces `on_max_wait`.
    pub on_max_wait: Option<OnMaxWait>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct WindowChanges {
    /// Replaces `window.base`.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    base: Option<f64>,
    /// Replaces `window.per_rd`.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    per_rd: Option<f64>,
    /// Replaces `window.per_second`.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    per_second: Option<f64>,
    /// Replaces `window.max`.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    max: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct PingChanges {
    /// Replaces `ping.base`.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    base: Option<f64>,
    /// Replaces `ping.per_second`.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    per_second: Option<f64>,
    /// Replaces `ping.max`.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    max: Option<f64>,
}

impl Override {
    /// An error's text continues the override's path.
    pub(super) fn validate(&self, rules: &Rules) -> Result {
        let (from, below) = (self.min_rating, self.below_rating);
        if from.or(below).is_none() && self.tag.is_none() && self.region.is_none() {
            return Err(": needs a condition: min_rating, below_rating, tag or region".into());
        }
        if from.zip(below).is_some_and(|(from, below)| from >= below) {
            return Err(".min_rating: must be less than below_rating".into());
        }
        // Another override may raise the maximum for the same tickets.
        let highest = |own: Option<f64>, general: f64, of: fn(&Self) -> Option<f64>| {
            own.unwrap_or_else(|| rules.overrides.iter().filter_map(of).fold(general, f64::max))
        };
        let window = highest(self.window.max, rules.window.max, |rule| rule.window.max);
        ordered((".window.base", self.window.base.unwrap_or(0.0)), ("window.max", window))?;
        let ping = highest(self.ping.max, rules.ping.max, |rule| rule.ping.max);
        ordered((".ping.base", self.ping.base.unwrap_or(0.0)), ("ping.max", ping))
    }

    /// A rating of NaN, which stands for none, is in no band.
    pub(super) fn covers(&self, rating: f64, region: &str) -> bool {
        self.min_rating.is_none_or(|from| rating >= from)
            && self.below_rating.is_none_or(|below| rating < below)
            && self.region.as_ref().is_none_or(|name| name == region)
    }
}

/// A limit that grows with waiting.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ramp {
    pub base: f64,
    pub per_second: f64,
    pub max: f64,
}

impl Ramp {
    #[inline]
    pub(super) fn at(self, seconds: f64) -> f64 {
        lower(self.base + self.per_second * seconds, self.max)
    }

    /// Where it stops widening.
    pub(super) fn last(self) -> f64 {
        if self.per_second > 0.0 { self.max } else { self.at(0.0) }
    }

    /// The seconds of widening after which it covers `value`, if it ever does.
    pub(super) fn reaches(self, value: f64) -> Option<f64> {
        let seconds = if value <= self.base { 0.0 } else { (value - self.base) / self.per_second };
        (value <= self.max && seconds.is_finite()).then_some(seconds)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    window: Window,
    pub ping: Ramp,
    pub max_wait: f64,
    pub on_max_wait: OnMaxWait,
}

impl Limits {
    /// `overrides` has a bit for each override that applies.
    pub(super) fn new(rules: &Rules, overrides: u64) -> Self {
        let (mut window, ping) = (rules.window, &rules.ping);
        let mut ping = Ramp { base: ping.base, per_second: ping.per_second, max: ping.max };
        let (mut max_wait, mut on_max_wait) = (rules.max_wait, rules.on_max_wait);
        let applying =
            rules.overrides.iter().enumerate().filter(|(at, _)| overrides >> at & 1 == 1);
        for (_, rule) in applying {
            for (limit, change) in [
                (&mut window.base, rule.window.base),
                (&mut window.per_rd, rule.window.per_rd),
                (&mut window.per_second, rule.window.per_second),
                (&mut window.max, rule.window.max),
                (&mut ping.base, rule.ping.base),
                (&mut ping.per_second, rule.ping.per_second),
                (&mut ping.max, rule.ping.max),
            ] {
                *limit = change.unwrap_or(*limit);
            }
            max_wait = rule.max_wait.or(max_wait);
            on_max_wait = rule.on_max_wait.unwrap_or(on_max_wait);
        }
        Self { window, ping, max_wait: max_wait.map_or(f64::INFINITY, |wait| wait.0), on_max_wait }
    }

    #[inline]
    pub(super) fn window(&self, rd: f64) -> Ramp {
        let Window { base, per_rd, per_second, max } = self.window;
        Ramp { base: base + per_rd * rd, per_second, max }
    }
}
