use std::{collections::BTreeMap, sync::Arc};

use matchwright_model::{Id, Text, Time};
use prost_types::Any;
use wasmtime::{
    Engine,
    component::{Linker, Resource},
};

use crate::{
    Limits, Run, RunError,
    bindings::{evaluator::EvaluatorPre, wire},
    calls::{self, Calls},
    columns::{Dictionary, Texts},
    compiled::{compiled_module, parameters},
    error::{message, mistake},
    sandbox::State,
    wasi::System,
};

/// What an evaluator is given.
#[derive(Debug, Clone, Default)]
pub struct EvaluatorInput {
    pub candidates: Vec<Candidate>,
    /// A JSON object, or empty for none.
    pub parameters: String,
    pub now: Time,
    pub seed: u64,
}

/// A proposal as an evaluator sees it, whether a module or a remote function made it.
#[derive(Debug, Clone, Default)]
pub struct Candidate {
    /// Each ticket's id and create time.
    pub tickets: Vec<(Id, Time)>,
    /// The backfill that it fills. `None` also when it opens one.
    pub backfill: Option<Id>,
    pub score: Option<f64>,
    /// The name of its queue or Open Match profile.
    pub profile: Text,
    /// The name of the function that made it.
    pub function: Text,
    pub remote: bool,
    pub extensions: BTreeMap<String, Any>,
}

compiled_module!(
    /// A compiled evaluator.
    Evaluator,
    EvaluatorPre,
    matchwright_function_evaluating
);

impl Evaluator {
    /// Gives the candidates that the evaluator accepts, each once, in its order. They may still
    /// share tickets: the claim settles that. This blocks until the run ends.
    pub fn run(&self, input: impl Into<Arc<EvaluatorInput>>, limits: &Limits) -> Run<Vec<usize>> {
        let input = input.into();
        let tickets = input.candidates.iter().map(|one| one.tickets.len().max(1)).sum();
        let system = System { now: input.now, seed: input.seed };
        self.sandbox.run(
            Job { input },
            system,
            tickets,
            limits,
            |store| {
                let instance = self.linked.instantiate(&mut *store)?;
                instance.matchwright_function_evaluating().call_run(store, Resource::new_own(0))
            },
            |job, answer| job.check(answer.map_err(|error| RunError::Returned(message(&error)))?),
        )
    }
}

#[derive(Default)]
pub(crate) struct Job {
    input: Arc<EvaluatorInput>,
}

impl Job {
    fn candidate(&self, number: u32) -> Result<&Candidate, RunError> {
        let candidates = &self.input.candidates;
        let Some(candidate) = candidates.get(number as usize) else {
            let count = candidates.len();
            mistake!("the evaluator named proposal {number}, but there are {count}; count from 0")
        };
        Ok(candidate)
    }

    fn check(&self, accepted: Vec<u32>) -> Result<Vec<usize>, RunError> {
        let mut seen = vec![false; self.input.candidates.len()];
        let check = |number| {
            self.candidate(number)?;
            if std::mem::replace(&mut seen[number as usize], true) {
                mistake!("the evaluator accepted proposal {number} twice; list each at most once");
            }
            Ok(number as usize)
        };
        accepted.into_iter().map(check).collect()
    }

    fn texts<'a>(&'a self, read: fn(&'a Candidate) -> Option<&'a str>) -> wire::TextColumn {
        let mut column = Texts::with_capacity(self.input.candidates.len());
        self.input.candidates.iter().for_each(|candidate| column.push(read(candidate)));
        column.finish()
    }
}

/// Hashing a ticket's id.
const KEY_FUEL: u64 = 100;

impl State<Job> {
    /// The keys of each proposal's tickets. `meet` sees each ticket once, in the order of the keys.
    fn keys(&mut self, mut meet: impl FnMut(&Id, Time)) -> wire::RowLists {
        let candidates = &self.job.input.candidates;
        let mentions = candidates.iter().map(|candidate| candidate.tickets.len()).sum();
        self.surcharge += KEY_FUEL * mentions as u64;
        let mut keys = wire::RowLists { offsets: vec![0], rows: Vec::with_capacity(mentions) };
        let (mut dictionary, mut distinct) = (Dictionary::with_capacity(mentions), 0);
        for candidate in candidates {
            for (id, create_time) in &candidate.tickets {
                let key = dictionary.code(id);
                if key == distinct {
                    distinct += 1;
                    meet(id, *create_time);
                }
                keys.rows.push(key);
            }
            keys.offsets.push(keys.rows.len() as u32);
        }
        keys
    }
}

pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<State<Job>>> {
    type This = Resource<wire::Candidates>;
    let mut linker = calls::linker::<Job>(engine)?;
    let mut calls = Calls::of(&mut linker, "evaluation")?;
    calls.resource::<wire::Candidates>("candidates")?;
    calls
        .query("parameters", |s, _: (This,)| Ok(parameters(&s.job.input.parameters).to_owned()))?;
    calls.query("now", |s, _: (This,)| Ok(s.job.input.now.micros()))?;
    calls.query("seed", |s, _: (This,)| Ok(s.job.input.seed))?;
    calls.query("count", |s, _: (This,)| Ok(s.job.input.candidates.len() as u32))?;
    calls.query("tickets", |s, _: (This,)| Ok(s.keys(|_, _| {})))?;
    calls.query("backfills", |s, _: (This,)| Ok(s.job.texts(|one| one.backfill.as_deref())))?;
    calls.query("profiles", |s, _: (This,)| Ok(s.job.texts(|one| Some(&one.profile))))?;
    calls.query("functions", |s, _: (This,)| Ok(s.job.texts(|one| Some(&one.function))))?;
    calls.query("scores", |s, _: (This,)| {
        let mut scores = wire::NumberColumn::with_capacity(s.job.input.candidates.len());
        s.job.input.candidates.iter().for_each(|candidate| scores.push(candidate.score));
        Ok(scores)
    })?;
    calls.query("remote", |s, _: (This,)| {
        Ok(s.job.input.candidates.iter().map(|one| u8::from(one.remote)).collect::<Vec<_>>())
    })?;
    calls.query("extension", |s, (_, proposal, name): (This, u32, String)| {
        Ok(s.job.candidate(proposal)?.extensions.get(&name).map(wire::Extension::from))
    })?;
    calls.query("ticket-ids", |s, _: (This,)| {
        let mut ids = wire::Strings::new();
        s.keys(|id, _| ids.push(id));
        Ok(ids)
    })?;
    calls.query("ticket-create-times", |s, _: (This,)| {
        let mut times = Vec::new();
        s.keys(|_, time| times.push(time.micros()));
        Ok(times)
    })?;
    Ok(linker)
}
