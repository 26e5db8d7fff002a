//! New projects, built by their languages' real tools. `scripts/test` runs these beside the others.

mod languages;
mod probes;
mod python;
mod rust;
mod tutorial;

use super::*;
