//! One round of a queue, with a file in the store's place.

use std::{collections::HashSet, sync::Arc};

use bytes::Bytes;
use matchwright_host::{
    Cost, Decision, GivenUp, Input, Matcher, Notice, Proposal, RoundError, RunError, Waiting,
};
use matchwright_model::{Ticket, Time};

/// Reports cost fuel and output, and nobody reads more than this.
const MAX_REPORTS: usize = 1_000;

/// A function as a queue would run it.
#[derive(Debug, Clone)]
pub struct Trial {
    /// Of the queue.
    pub name: String,
    /// A JSON object.
    pub parameters: String,
    pub matcher: Matcher,
}

/// What a round did. The logs and the cost are there even when it failed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Round {
    /// The tickets that had joined. A *row* is a place in this list.
    pub tickets: Vec<Arc<Ticket>>,
    pub outcome: Result<Outcome, RoundError>,
    /// The function's, and then the evaluator's.
    pub logs: Vec<String>,
    /// Of the match function's call alone.
    pub cost: Cost,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The proposals that the evaluator accepted, in its order.
    pub matches: Vec<Proposal>,
    pub rejected_proposals: usize,
    pub given_up: Vec<GivenUp>,
    /// The row of each ticket that is left, with the function's report on it if it made one.
    pub waiting: Vec<(usize, Option<Waiting>)>,
    /// Why the reports are missing, when asking for them failed.
    pub report_failure: Option<RunError>,
    /// What the next run would get.
    pub memory: Bytes,
    pub notices: Vec<Notice>,
}

impl Trial {
    /// Runs over those of `tickets`, which are oldest first, that have joined by `now`. The seed
    /// is fixed, so equal input gives equal matches.
    pub fn round(&self, tickets: &[Arc<Ticket>], now: Time, memory: Bytes) -> Round {
        let tickets =
            &tickets[..tickets.partition_point(|ticket| ticket.fields.create_time <= now)];
        let input = Input {
            tickets: tickets.into(),
            name: self.name.clone(),
            parameters: self.parameters.clone(),
            now,
            memory,
            ..Input::default()
        };
        let input = Arc::new(input.in_one_pool(&self.name));
        let round = self.matcher.round(input.clone());
        let outcome = round.outcome.map(|decision| self.outcome(&input, decision));
        let logs = [round.logs, round.evaluator_logs].concat();
        Round { tickets: tickets.into(), outcome, logs, cost: round.cost }
    }

    fn outcome(&self, input: &Input, decision: Decision) -> Outcome {
        let Decision { output, matches, .. } = decision;
        let matched = matches.iter().flat_map(|proposal| proposal.rows().iter().copied());
        let settled: HashSet<_> =
            matched.chain(output.given_up.iter().map(|ended| ended.row)).collect();
        let left = (0..input.tickets.len()).filter(|row| !settled.contains(row));
        let mut waiting: Vec<_> = left.map(|row| (row, None)).collect();
        Outcome {
            report_failure: self.explain(input, &mut waiting).err(),
            rejected_proposals: output.proposals.len() - matches.len(),
            given_up: output.given_up,
            memory: output.memory,
            notices: output.notices,
            matches,
            waiting,
        }
    }

    /// Asks in a second run, so that the first costs what it would in production.
    pub(crate) fn explain(
        &self,
        input: &Input,
        waiting: &mut [(usize, Option<Waiting>)],
    ) -> Result<(), RunError> {
        if waiting.is_empty() {
            return Ok(());
        }
        let asked_about = waiting.iter().take(MAX_REPORTS).map(|&(row, _)| row).collect();
        let Matcher { function, limits, .. } = &self.matcher;
        for report in function.run(Input { asked_about, ..input.clone() }, limits).result?.waiting {
            if let Ok(place) = waiting.binary_search_by_key(&report.row, |&(row, _)| row) {
                waiting[place].1 = Some(report);
            }
        }
        Ok(())
    }
}
