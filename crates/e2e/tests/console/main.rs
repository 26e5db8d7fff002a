//! The web console in a real browser, `matchwright status`, and the calls behind both.

mod browser;
mod calls;
mod pages;
mod server;
mod sites;

use browser::Browser;
use matchwright_e2e::*;
use serde_json::{Value, json};
use server::*;

const NONE: Value = Value::Null;

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
