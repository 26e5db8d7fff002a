//! The stock modules, as built, on the production host.

mod brute_force;
mod buckets;
mod docs;
mod duel;
mod evaluators;
mod flexmatch;
mod hostile;
mod mode_properties;
mod modes;
mod parameters;
mod properties;
mod reference;
mod seats;
mod shared;
mod target;
mod teams;

use matchwright_stock_tests::{Outcome, Party, Round, solo};
use serde_json::Value;

fn run(function: &str, parameters: Value, parties: &[Party]) -> Outcome {
    Round::new(function, parties).params(parameters).ask_about_all().run()
}

/// The same tickets, so many seconds later.
fn later(parties: &[Party], seconds: impl Into<f64> + Copy) -> Vec<Party> {
    parties.iter().map(|party| party.clone().waited(party.wait + seconds.into())).collect()
}

/// Lone players `PREFIX0`, `PREFIX1` and so on.
fn solos(prefix: &str, count: usize, rating: impl Into<f64> + Copy) -> Vec<Party> {
    (0..count).map(|number| solo(format!("{prefix}{number}"), rating)).collect()
}

fn all(parties: Vec<Party>, change: impl FnMut(Party) -> Party) -> Vec<Party> {
    parties.into_iter().map(change).collect()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 5e-5, "{actual} is not {expected}");
}
