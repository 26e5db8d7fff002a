//! The stock match function `teams`: ranked matches of balanced teams.

mod judge;
mod params;
mod round;

use matchwright_sdk::{prelude::*, serde_json::Value};
use params::Teams;
use round::Round;

impl MatchFunction for Teams {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        Round::open(self, input, output).play(input, output);
        Ok(())
    }

    fn validate(&self) -> Result {
        self.check()
    }

    fn preset(_given: &Value) -> Option<Value> {
        Some(params::own_defaults())
    }
}

export_function!(Teams);
