use matchwright_sdk::{
    matching::{
        Rules, Shape,
        internal::{at_most, ordered, show_defaults},
    },
    prelude::*,
    serde_json::{self, Value},
};

use crate::{features::Feature, measure::Measure};

/// Fills teams from tickets that share a category of every feature, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = adapt_rules)]
pub(crate) struct Buckets {
    /// Teams in a match. They may have 1,000 seats in all.
    #[schemars(range(min = 1, max = 1000))]
    teams: usize,
    /// Players in a team. A larger party is given up.
    #[schemars(range(min = 1, max = 256))]
    team_size: usize,
    /// Up to 8 attributes whose categories decide who may meet.
    pub features: Vec<Feature>,
    /// Within a bucket, tickets that are near in this play together.
    pub sort_by: Measure,
    /// Swaps narrow the gap between the teams' means of this.
    pub balance: Measure,
    /// Whether parties are set against parties of like size.
    pub prefer_premades: bool,
    /// Up to 16 steps to smaller matches, with equal teams and no bots, for tickets that have waited.
    shrink: Vec<Shrink>,
    /// Whether tickets join running matches that have open seats.
    pub join_backfills: bool,
    #[serde(flatten)]
    pub rules: Rules,
}

impl Default for Buckets {
    fn default() -> Self {
        Self {
            teams: 2,
            team_size: 6,
            features: Vec::new(),
            sort_by: Measure::default(),
            balance: Measure::default(),
            prefer_premades: true,
            shrink: Vec::new(),
            join_backfills: true,
            rules: Rules::default(),
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Shrink {
    /// The wait from which this applies.
    after: Seconds,
    /// The fewest teams that will then do.
    #[serde(default)]
    #[schemars(range(min = 1))]
    teams: Option<usize>,
    /// The fewest players in each team that will then do.
    #[serde(default)]
    #[schemars(range(min = 1))]
    team_size: Option<usize>,
}

/// Where this function's defaults differ from those of [`Rules`].
pub(crate) fn own_defaults() -> Value {
    const DEFAULTS: &str =
        r#"{"max_wait": "180s", "on_max_wait": "bots", "party_rating": {"method": "mean"}}"#;
    serde_json::from_str(DEFAULTS).unwrap_or_default()
}

/// Categories take the place of rating windows here, so their parameters are refused as unknown.
fn adapt_rules(schema: &mut schemars::Schema) {
    show_defaults(schema, &own_defaults());
    for table in ["/properties", "/properties/overrides/items/properties"] {
        if let Some(Value::Object(names)) = schema.pointer_mut(table) {
            ["window", "windows", "rd_attribute"].iter().for_each(|name| _ = names.remove(*name));
        }
    }
}

impl Buckets {
    pub(crate) fn shape(&self) -> Shape {
        Shape::new(self.teams, self.team_size)
    }

    /// The fewest teams, and players in each, that will do after a wait.
    pub(crate) fn smallest_shape(&self, wait: f64) -> Shape {
        let steps = self.shrink.iter().filter(|step| wait >= step.after.0);
        steps.fold(self.shape(), |least, step| {
            Shape::new(
                least.teams.min(step.teams.unwrap_or(usize::MAX)),
                least.team_size.min(step.team_size.unwrap_or(usize::MAX)),
            )
        })
    }

    /// The first wait after this one at which a step of `shrink` applies.
    pub(crate) fn next_shrink(&self, wait: f64) -> Option<f64> {
        self.shrink.iter().map(|step| step.after.0).filter(|&after| after > wait).reduce(f64::min)
    }

    pub(crate) fn check(&self) -> Result {
        self.shape().validate()?;
        self.sort_by.validate("sort_by")?;
        self.balance.validate("balance")?;
        at_most("features", self.features.len(), 8)?;
        at_most("shrink", self.shrink.len(), 16)?;
        for (place, feature) in self.features.iter().enumerate() {
            feature.validate().map_err(|error| format!("features[{place}].{error}"))?;
        }
        for (place, step) in self.shrink.iter().enumerate() {
            let bounds =
                [("teams", step.teams, self.teams), ("team_size", step.team_size, self.team_size)];
            if step.teams.or(step.team_size).is_none() {
                return Err(format!("shrink[{place}]: needs teams, team_size or both").into());
            }
            let after = (&*format!("shrink[{place}].after"), step.after.0);
            ordered(after, ("max_wait", self.rules.longest_wait()))?;
            for (name, least, full) in bounds {
                let least = (&*format!("shrink[{place}].{name}"), least.unwrap_or(0) as f64);
                ordered(least, (name, full as f64))?;
            }
        }
        self.rules.validate()
    }
}
