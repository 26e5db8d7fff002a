//! Match functions: their input, their calls and their output.

mod attachments;
mod input;
mod job;
mod link;
mod notices;
mod open_match;
mod output;
mod reader;
mod seated;
mod sheet;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use wasmtime::component::{Linker, Resource};

pub use self::{
    input::{Input, PoolRows},
    job::REMEMBERED_BYTES,
    notices::Notice,
    output::{GivenUp, Output, Proposal, ProposedBackfill, Waiting},
};
pub(crate) use self::{job::Job, link::linker};
use crate::{
    Limits, Run, RunError, bindings::function::MatchFunctionPre, compiled::compiled_module,
    error::message, sandbox::State, wasi::System,
};

compiled_module!(
    /// A compiled match function.
    MatchFunction,
    MatchFunctionPre,
    matchwright_function_matching
);

impl MatchFunction {
    /// Runs the function on a fresh instance. This blocks until the run ends.
    pub fn run(&self, input: impl Into<Arc<Input>>, limits: &Limits) -> Run<Output> {
        let input = input.into();
        let weight = input.weight();
        let system = System { now: input.now, seed: input.seed };
        self.sandbox.run(
            Job::new(input, limits),
            system,
            weight,
            limits,
            |store| {
                let instance = self.linked.instantiate(&mut *store)?;
                let (input, output) = (Resource::new_own(0), Resource::new_own(0));
                instance.matchwright_function_matching().call_run(store, input, output)
            },
            |job, answer| {
                answer.map_err(|error| RunError::Returned(message(&error)))?;
                job.finish()
            },
        )
    }
}
