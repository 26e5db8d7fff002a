//! Runs WebAssembly match functions and evaluators in a sandbox.
//!
//! A run is a pure function of its input: it gets a fresh instance with no clock, files or network,
//! and everything that it can use up has a [`Limits`] entry. All calls here block, so servers make
//! them off their async threads. This is the only crate that knows wasmtime.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod alarm;
mod bindings;
mod cache;
mod calls;
mod columns;
mod compiled;
mod component;
mod cores;
mod engine;
mod error;
mod evaluator;
mod function;
mod host;
mod inspect;
mod kind;
mod limits;
mod log;
mod round;
mod sandbox;
mod stock;
mod wasi;
mod worker;

pub use component::with_contract;
pub use cores::{Cores, Share, Stopwatch};
pub use error::{LoadError, RunError};
pub use evaluator::{Candidate, Evaluator, EvaluatorInput};
pub use function::{
    GivenUp, Input, MatchFunction, Notice, Output, PoolRows, Proposal, ProposedBackfill,
    REMEMBERED_BYTES, Waiting,
};
pub use host::{Host, Module};
pub use kind::Kind;
pub use limits::{Limits, MODULE_BYTES, STACK_BYTES, weight};
pub use round::{Decision, Matcher, Round, RoundError};
pub use sandbox::{Cost, Run};
pub use stock::{stock, stock_modules};
pub use worker::{CompileLimits, serve_as_compile_worker};
