//! The stock match function `flexmatch`, whose parameters are a FlexMatch rule set.
//!
//! [`read`] turns the JSON into a [`rule_set`], and [`crowd`] holds the players' values. A [`round`]
//! has the [`search`] look for a [`lineup`] around each anchor, and only the [`judge`] says whether
//! one is valid. [`obstacles`] then explains those who still wait.

mod backfills;
mod budget;
mod crowd;
mod dice;
mod judge;
mod lineup;
mod obstacles;
mod read;
mod round;
mod rule_set;
mod search;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use matchwright_sdk::{
    prelude::*,
    schemars::{Schema, SchemaGenerator, json_schema},
    serde_json::Value,
};
use serde::{Deserializer, de::Error};

use crate::{crowd::Crowd, dice::Dice, round::Round, rule_set::RuleSet, search::Search};

struct FlexMatch(RuleSet);

impl MatchFunction for FlexMatch {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        let (Self(set), pools) = (self, input.pools());
        if !set.idle_keys.is_empty() {
            let text =
                format!("Parts of the rule set have no effect: {}", set.idle_keys.join("; "));
            output.notice("keys_without_effect", text).number("keys", set.idle_keys.len() as f64);
        }
        let crowd = Crowd::read(input, set);
        crowd.unfit.range(..crowd.tickets).for_each(|(&ticket, why)| output.give_up(ticket, why));
        let backfills = backfills::read(input, set, &crowd, output);
        // With the time, rounds draw differently even where every round has the same seed.
        let mut search = Search::new(set, &crowd, Dice::new(input.seed() ^ input.now() as u64));
        Round::play(&mut search, &pools, &backfills, output);
        obstacles::report(input.asked_about(), &pools, &mut search, output);
        Ok(())
    }
}

export_function!(FlexMatch);

impl<'de> Deserialize<'de> for FlexMatch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read::rule_set(&Value::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
    }
}

/// It names no types, so that the SDK leaves every check to [`read`], which is more lenient.
impl JsonSchema for FlexMatch {
    fn schema_name() -> Cow<'static, str> {
        "FlexMatch".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A FlexMatch rule set, as its owner saved it.",
            "required": ["ruleLanguageVersion", "teams"],
            "properties": {
                "name": {"description": "Any text. It has no effect."},
                "ruleLanguageVersion": {"description": "Always \"1.0\"."},
                "playerAttributes": {"description": "A list of attributes: name, type and default."},
                "algorithm": {"description": "How tickets are batched, aged and balanced."},
                "teams": {"description": "A list of teams: name, minPlayers, maxPlayers and quantity."},
                "rules": {"description": "A list of rules, each with a name and a type."},
                "expansions": {"description": "A list of values that change as a match waits."},
            },
        })
    }
}
