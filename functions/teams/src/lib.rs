//! The stock match function `teams`: ranked matches of balanced teams.

mod judge;
mod params;
mod round;

use matchwright_sdk::{prelude::*, serde_json::Value};
use params::Teams;

impl MatchFunction for Teams {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        round::run(self, input, output);
        Ok(())
    }

    fn validate(&self) -> Result {
        self.check()
    }

    fn preset(given: &Value) -> Option<Value> {
        Some(params::preset(given))
    }

    fn check_given(given: &Value) -> Result {
        params::check_given(given)
    }
}

export_function!(Teams);
