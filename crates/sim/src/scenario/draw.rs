//! Values that differ from one player to the next.

use std::ops::RangeInclusive;

use matchwright_config::reading::{Node, Parsed};
use matchwright_model::{Invalid, hint};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde_json::{Map, Value};

const LONGEST_SECONDS: f64 = 30.0 * 24.0 * 3600.0;

/// A number, or a length of time in seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Draw {
    Uniform { min: f64, max: f64 },
    Normal { mean: f64, sd: f64, min: f64, max: f64 },
}

impl Draw {
    pub(crate) fn sample(self, dice: &mut impl Rng) -> f64 {
        match self {
            Self::Uniform { min, max } => min + (max - min) * dice.random::<f64>(),
            Self::Normal { mean, sd, min, max } => (mean + sd * normal(dice)).clamp(min, max),
        }
    }

    pub(crate) fn middle(self) -> f64 {
        match self {
            Self::Uniform { min, max } => min.midpoint(max),
            Self::Normal { mean, min, max, .. } => mean.clamp(min, max),
        }
    }

    /// What hardly any sample exceeds.
    pub(crate) fn ceiling(self) -> f64 {
        match self {
            Self::Uniform { max, .. } => max,
            Self::Normal { mean, sd, min, max } => (mean + 5.0 * sd).clamp(min, max),
        }
    }

    pub(super) fn of_numbers(range: RangeInclusive<f64>) -> impl Fn(&Node) -> Parsed<Self> {
        let wanted = format!("a number from {} to {}", range.start(), range.end());
        move |node| Self::read(&node.to_json(), &range, &wanted, Value::as_f64)
    }

    pub(super) fn of_times(node: &Node) -> Parsed<Self> {
        let seconds = |value: &Value| match value.as_str() {
            Some(text) => humantime::parse_duration(text).ok().map(|span| span.as_secs_f64()),
            None => value.as_f64().filter(|&number| number == 0.0),
        };
        let wanted = r#"a duration with its unit, as in "90s", up to 30 days"#;
        Self::read(&node.to_json(), &(0.0..=LONGEST_SECONDS), wanted, seconds)
    }

    fn read(
        value: &Value,
        range: &RangeInclusive<f64>,
        wanted: &str,
        scalar: impl Fn(&Value) -> Option<f64>,
    ) -> Parsed<Self> {
        let one = |value: &Value| {
            let number = scalar(value).filter(|number| range.contains(number));
            number.ok_or_else(|| format!("must be {wanted}, not {}", shown(value)).into())
        };
        let draw = match value {
            Value::Array(ends) => match &ends[..] {
                [min, max] => Self::Uniform { min: one(min)?, max: one(max)? },
                _ => return Err("must be one value, [least, most] or { mean, sd }".into()),
            },
            Value::Object(table) => Self::read_normal(table, range, one)?,
            _ => one(value).map(|fixed| Self::Uniform { min: fixed, max: fixed })?,
        };
        match draw {
            Self::Uniform { min, max } | Self::Normal { min, max, .. } if min > max => {
                Err(format!("runs from {min} down to {max}; put the lesser first").into())
            }
            Self::Normal { sd, .. } if sd < 0.0 => Err("its sd must not be below 0".into()),
            _ => Ok(draw),
        }
    }

    fn read_normal(
        table: &Map<String, Value>,
        range: &RangeInclusive<f64>,
        one: impl Fn(&Value) -> Parsed<f64>,
    ) -> Parsed<Self> {
        const KEYS: [&str; 4] = ["mean", "sd", "min", "max"];
        if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.as_str())) {
            let (key, hint) = (Invalid::quote(key), hint(key, KEYS));
            return Err(format!("has no setting {key}; {hint}").into());
        }
        let get = |key: &str, default: Option<f64>| -> Parsed<f64> {
            match table.get(key) {
                Some(value) => one(value).map_err(|problem| format!("its {key} {problem}").into()),
                None => default.ok_or_else(|| format!("needs both mean and sd; add {key}").into()),
            }
        };
        Ok(Self::Normal {
            mean: get("mean", None)?,
            sd: get("sd", None)?,
            min: get("min", Some(*range.start()))?,
            max: get("max", Some(*range.end()))?,
        })
    }
}

pub(crate) fn normal(dice: &mut impl Rng) -> f64 {
    dice.sample(StandardNormal)
}

pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => Invalid::quote(text),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a table".into(),
        scalar => scalar.to_string(),
    }
}

/// A place in `weights`, chosen in proportion to them. `None` when they are all 0.
pub(crate) fn choose(
    weights: impl Iterator<Item = f64> + Clone,
    dice: &mut impl Rng,
) -> Option<usize> {
    let mut roll = dice.random::<f64>() * weights.clone().sum::<f64>();
    let mut chosen = None;
    for (place, weight) in weights.enumerate().filter(|&(_, weight)| weight > 0.0) {
        chosen = Some(place);
        roll -= weight;
        if roll < 0.0 {
            break;
        }
    }
    chosen
}
