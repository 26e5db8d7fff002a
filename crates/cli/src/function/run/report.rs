//! What `fn run` found. Its fields are the names in `--json`.

use matchwright_files::TicketFile;
use matchwright_host::Proposal;
use matchwright_model::{Ticket, Time, json::from_struct};
use matchwright_proto::v1;
use matchwright_sim::{Outcome, Round, Trial};
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Default, Serialize)]
pub(super) struct Report {
    pub(super) matches: Vec<Match>,
    pub(super) waiting: Vec<Waiting>,
    pub(super) given_up: Vec<GivenUp>,
    pub(super) rejected_proposals: usize,
    pub(super) function: String,
    pub(super) now: f64,
    /// Those that had joined by `now`.
    pub(super) tickets: usize,
    pub(super) not_yet_joined: usize,
    pub(super) logs: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) cost: Cost,
    pub(super) limits: Cost,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Match {
    /// Ticket ids.
    pub(super) teams: Vec<Vec<String>>,
    pub(crate) region: Option<String>,
    pub(super) score: Option<f64>,
    pub(super) explain: Map<String, Value>,
    pub(super) notes: Vec<String>,
    pub(super) seats: Vec<Vec<Seat>>,
    pub(super) properties: Option<Value>,
    pub(super) opens_backfill: bool,
}

#[derive(Serialize)]
pub(super) struct Seat {
    /// `None` for a bot, like `ticket`.
    pub(super) player: Option<String>,
    pub(super) ticket: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) properties: Option<Value>,
}

#[derive(Serialize)]
pub(super) struct Waiting {
    pub(super) id: String,
    pub(super) waited: f64,
    pub(super) obstacle: Option<String>,
    pub(super) windows: Map<String, Value>,
    pub(super) clears_in_seconds: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct GivenUp {
    pub(super) id: String,
    pub(super) reason: String,
}

#[derive(Default, Serialize)]
pub(super) struct Cost {
    pub(super) fuel: u64,
    pub(super) memory_bytes: usize,
    pub(super) millis: f64,
}

impl Report {
    pub(super) fn new(trial: &Trial, file: &TicketFile, now: Time, round: Round) -> Self {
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
            ..self
        }
    }
}

impl Match {
    pub(crate) fn of(proposal: &Proposal) -> Self {
        let mut ids = proposal.tickets().map(|ticket| ticket.id.to_string());
        let native = proposal.to_match();
        let seat = |seat: v1::Seat| Seat {
            player: (!seat.bot).then_some(seat.id),
            ticket: (!seat.bot).then_some(seat.ticket_id),
            properties: seat.properties.as_ref().map(from_struct),
        };
        Self {
            teams: proposal.teams().map(|rows| ids.by_ref().take(rows.len()).collect()).collect(),
            region: native.regions.into_iter().next(),
            score: native.score,
            explain: proposal
                .explanation()
                .map(|(name, number)| (name.into(), number.into()))
                .collect(),
            notes: proposal.notes().map(Into::into).collect(),
            seats: native
                .teams
                .into_iter()
                .map(|team| team.players.into_iter().map(seat).collect())
                .collect(),
            properties: native.properties.as_ref().map(from_struct),
            opens_backfill: proposal.backfill().is_some(),
        }
    }
}
