//! The web console in a real browser, `matchwright status`, and the calls behind both.

mod browser;
mod calls;
mod complaints;
mod pages;
mod server;
mod sites;

use browser::Browser;
use matchwright_e2e::*;
use serde_json::{Value, json};
use server::*;
