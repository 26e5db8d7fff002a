use std::collections::{BTreeMap, HashSet};

use super::{Error, NOW, create_time, wire};
use crate::{Candidates, Evaluator, Extension, Result, parameters};

/// A proposal for an evaluator to judge.
#[derive(Debug, Clone, Default)]
pub struct Candidate {
    tickets: Vec<String>,
    backfill: Option<String>,
    score: Option<f64>,
    profile: String,
    function: String,
    remote: bool,
    extensions: BTreeMap<String, Extension>,
}

impl Candidate {
    /// A proposal of the tickets with these ids.
    pub fn new(tickets: &[&str]) -> Self {
        Self { tickets: tickets.iter().map(|&id| id.into()).collect(), ..Self::default() }
    }

    pub fn score(self, score: impl Into<f64>) -> Self {
        Self { score: Some(score.into()), ..self }
    }

    /// The id of the backfill that it fills.
    pub fn backfill(self, id: &str) -> Self {
        Self { backfill: Some(id.into()), ..self }
    }

    pub fn profile(self, name: &str) -> Self {
        Self { profile: name.into(), ..self }
    }

    pub fn function(self, name: &str) -> Self {
        Self { function: name.into(), ..self }
    }

    /// Marks it as made by a remote function.
    pub fn remote(self) -> Self {
        Self { remote: true, ..self }
    }

    pub fn extension(mut self, name: &str, value: Extension) -> Self {
        self.extensions.insert(name.into(), value);
        self
    }
}

/// The input of one run of an evaluator.
#[derive(Debug, Clone, Default)]
pub struct Evaluation {
    candidates: Vec<Candidate>,
    waits: BTreeMap<String, f64>,
    seed: u64,
}

impl Evaluation {
    /// Proposals are numbered from 0, in this order.
    pub fn new(candidates: impl IntoIterator<Item = Candidate>) -> Self {
        Self { candidates: candidates.into_iter().collect(), ..Self::default() }
    }

    /// How many seconds a ticket has waited.
    pub fn waited(mut self, ticket_id: &str, seconds: impl Into<f64>) -> Self {
        self.waits.insert(ticket_id.into(), seconds.into());
        self
    }

    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Gives the proposals that the evaluator accepts, in its order.
    pub fn run(&self, evaluator: &impl Evaluator) -> Result<Vec<usize>, Error> {
        evaluator.validate().map_err(Error::new)?;
        let accepted = evaluator.run(&Candidates(Source(self.clone())));
        let (accepted, mut seen) = (accepted.map_err(Error::new)?, HashSet::new());
        match accepted.iter().find(|&&one| one >= self.candidates.len() || !seen.insert(one)) {
            Some(one) => {
                Err(Error::new(format!("proposal {one} does not exist, or is accepted twice")))
            }
            None => Ok(accepted),
        }
    }

    /// Runs the evaluator with parameters as a queue would give them.
    pub fn run_json<E: Evaluator>(&self, json: &str) -> Result<Vec<usize>, Error> {
        self.run(&parameters::for_evaluator::<E>(json).map_err(Error::new)?)
    }
}

/// Answers an evaluator's calls as the host would.
pub(crate) struct Source(Evaluation);

impl Source {
    fn each<'a, T>(&'a self, read: impl Fn(&'a Candidate) -> T) -> Vec<T> {
        self.0.candidates.iter().map(read).collect()
    }

    /// The tickets' ids by key, and the key of each mention.
    fn keys(&self) -> (Vec<&str>, Vec<u32>) {
        wire::encode(self.0.candidates.iter().flat_map(|one| &one.tickets).map(String::as_str))
    }

    pub(crate) fn now(&self) -> i64 {
        NOW
    }

    pub(crate) fn seed(&self) -> u64 {
        self.0.seed
    }

    pub(crate) fn count(&self) -> u32 {
        self.0.candidates.len() as u32
    }

    pub(crate) fn tickets(&self) -> wire::RowLists {
        let offsets = wire::offsets(self.each(|one| one.tickets.len()));
        wire::RowLists { offsets, rows: self.keys().1 }
    }

    pub(crate) fn backfills(&self) -> wire::TextColumn {
        wire::texts(self.each(|one| one.backfill.as_deref()))
    }

    pub(crate) fn scores(&self) -> wire::NumberColumn {
        wire::numbers(self.each(|one| one.score))
    }

    pub(crate) fn profiles(&self) -> wire::TextColumn {
        wire::texts(self.each(|one| Some(&*one.profile)))
    }

    pub(crate) fn functions(&self) -> wire::TextColumn {
        wire::texts(self.each(|one| Some(&*one.function)))
    }

    pub(crate) fn remote(&self) -> Vec<u8> {
        self.each(|one| one.remote.into())
    }

    pub(crate) fn extension(&self, proposal: u32, name: &str) -> Option<wire::Extension> {
        self.0.candidates[proposal as usize].extensions.get(name).cloned().map(Extension::into_wire)
    }

    pub(crate) fn ticket_ids(&self) -> wire::Strings {
        wire::strings(&self.keys().0)
    }

    pub(crate) fn ticket_create_times(&self) -> Vec<i64> {
        let waited = |id| self.0.waits.get(id).copied().unwrap_or(0.0);
        self.keys().0.into_iter().map(waited).map(create_time).collect()
    }
}
