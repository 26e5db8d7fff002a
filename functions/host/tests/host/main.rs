//! Real modules through the real sandbox.

mod evaluators;
mod examples;
mod frozen;
mod input;
mod limits;
mod loading;
mod memory;
mod output;
mod shares;
mod support;
mod wasi;
