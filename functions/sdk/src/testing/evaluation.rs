use std::collections::HashSet;

use super::Error;
use crate::{Candidates, Evaluator, Extension, Result, parameters, wire};

/// A proposal for an evaluator to judge.
#[derive(Debug, Clone, Default)]
pub struct Candidate(wire::Candidate);

impl Candidate {
    /// A proposal of the tickets with these ids.
    pub fn new(tickets: &[&str]) -> Self {
        let tickets = tickets.iter().map(|&id| id.into()).collect();
        Self(wire::Candidate { tickets, ..Default::default() })
    }

    pub fn score(self, score: impl Into<f64>) -> Self {
        Self(wire::Candidate { score: Some(score.into()), ..self.0 })
    }

    /// The id of the backfill that it fills.
    pub fn backfill(self, id: &str) -> Self {
        Self(wire::Candidate { backfill: Some(id.into()), ..self.0 })
    }

    pub fn profile(self, name: &str) -> Self {
        Self(wire::Candidate { profile: name.into(), ..self.0 })
    }

    pub fn function(self, name: &str) -> Self {
        Self(wire::Candidate { function: name.into(), ..self.0 })
    }

    /// Marks it as made by a remote function.
    pub fn remote(self) -> Self {
        Self(wire::Candidate { remote: true, ..self.0 })
    }

    pub fn extension(mut self, name: &str, value: Extension) -> Self {
        self.0.extensions.insert(name.into(), value.into_wire());
        self
    }
}

/// The input of one run of an evaluator.
#[derive(Debug, Clone, Default)]
pub struct Evaluation(wire::Candidates);

impl Evaluation {
    /// Proposals are numbered from 0, in this order.
    pub fn new(candidates: impl IntoIterator<Item = Candidate>) -> Self {
        let candidates = candidates.into_iter().map(|candidate| candidate.0).collect();
        Self(wire::Candidates { candidates, ..Default::default() })
    }

    /// How many seconds a ticket has waited.
    pub fn waited(mut self, ticket_id: &str, seconds: impl Into<f64>) -> Self {
        self.0.waits.insert(ticket_id.into(), seconds.into());
        self
    }

    pub fn seed(self, seed: u64) -> Self {
        Self(wire::Candidates { seed, ..self.0 })
    }

    /// Gives the proposals that the evaluator accepts, in its order.
    pub fn run(&self, evaluator: &impl Evaluator) -> Result<Vec<usize>, Error> {
        evaluator.validate().map_err(Error::new)?;
        let accepted = evaluator.run(&Candidates(self.0.clone()));
        let (accepted, mut seen) = (accepted.map_err(Error::new)?, HashSet::new());
        match accepted.iter().find(|&&one| one >= self.0.candidates.len() || !seen.insert(one)) {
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
