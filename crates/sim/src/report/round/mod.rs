//! The report on one round, which `fn run` prints. Its fields are the names in `--json`.

mod text;

use matchwright_files::TicketFile;
use matchwright_model::{Ticket, Time};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    line_up::Match,
    notice::Notice,
    round::{Outcome, Round, Trial},
};

#[derive(Default, Serialize)]
pub struct RoundReport {
    matches: Vec<Match>,
    waiting: Vec<Waiting>,
    given_up: Vec<GivenUp>,
    rejected_proposals: usize,
    notices: Vec<Notice>,
    remembered_bytes: usize,
    pub function: String,
    now: f64,
    /// Those that had joined by `now`.
    tickets: usize,
    not_yet_joined: usize,
    logs: Vec<String>,
    pub notes: Vec<String>,
    cost: Cost,
    limits: Cost,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Serialize)]
struct Waiting {
    id: String,
    waited: f64,
    obstacle: Option<String>,
    windows: Map<String, Value>,
    clears_in_seconds: Option<f64>,
}

#[derive(Serialize)]
struct GivenUp {
    id: String,
    reason: String,
}

#[derive(Default, Serialize)]
struct Cost {
    fuel: u64,
    memory_bytes: usize,
    millis: f64,
}

impl RoundReport {
    pub fn text(&self) -> String {
        text::render(self)
    }

    pub fn new(trial: &Trial, file: &TicketFile, now: Time, round: Round) -> Self {
        let millis = |time: std::time::Duration| time.as_micros() as f64 / 1_000.0;
        let (cost, limits) = (round.cost, &trial.matcher.limits);
        let report = Self {
            function: trial.name.clone(),
            now: file.seconds_at(now),
            tickets: round.tickets.len(),
            not_yet_joined: file.tickets.len() - round.tickets.len(),
            logs: round.logs,
            notes: file.notes.clone(),
            cost: Cost {
                fuel: cost.fuel,
                memory_bytes: cost.memory_bytes,
                millis: millis(cost.time),
            },
            limits: Cost {
                fuel: cost.fuel_limit,
                memory_bytes: limits.memory_bytes,
                millis: millis(limits.deadline),
            },
            ..Self::default()
        };
        match round.outcome {
            Ok(outcome) => report.with(outcome, now, |row| &round.tickets[row]),
            Err(error) => Self { error: Some(error.to_string()), ..report },
        }
    }

    fn with<'a>(
        mut self,
        outcome: Outcome,
        now: Time,
        ticket: impl Fn(usize) -> &'a Ticket,
    ) -> Self {
        let id = |row| ticket(row).id.to_string();
        let waiting = outcome.waiting.into_iter().map(|(row, report)| Waiting {
            id: id(row),
            waited: now.since(ticket(row).fields.create_time).as_secs_f64(),
            windows: report
                .iter()
                .flat_map(|it| &it.windows)
                .map(|(name, n)| (name.clone(), (*n).into()))
                .collect(),
            clears_in_seconds: report.as_ref().and_then(|report| report.clears_in_seconds),
            obstacle: report.map(|report| report.obstacle),
        });
        let given_up = outcome.given_up.into_iter();
        let failure = outcome.report_failure.iter();
        self.notes.extend(
            failure.map(|error| format!("asked why tickets wait, the function failed: {error}")),
        );
        Self {
            matches: outcome.matches.iter().map(Match::of).collect(),
            waiting: waiting.collect(),
            given_up: given_up
                .map(|ended| GivenUp { id: id(ended.row), reason: ended.reason })
                .collect(),
            rejected_proposals: outcome.rejected_proposals,
            notices: outcome.notices.iter().map(Notice::from).collect(),
            remembered_bytes: outcome.memory.len(),
            ..self
        }
    }
}
