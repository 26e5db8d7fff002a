//! What a run leaves: a row for each ticket and each match that it measured.

use std::{collections::BTreeMap, ops::Range};

pub use matchwright_evidence::Ending;
pub(crate) use matchwright_evidence::{gap, mean};
use matchwright_host::{Notice, Proposal, Round};
use matchwright_model::{Id, Text, Ticket};
use serde::Serialize;

use crate::notice::Noticed;

/// How many distinct failures, log lines, notices and explanation names a run keeps.
const MAX_FAILURES: usize = 10;
const MAX_LOG_LINES: usize = 20;
const MAX_NOTICES: usize = 20;
const MAX_EXPLANATION_NAMES: usize = 64;

/// Times are seconds since the warm-up ended, or on a ticket file's own clock.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Run {
    pub seed: u64,
    /// The tickets that joined while the run measured, oldest first.
    pub tickets: Vec<TicketRow>,
    /// The matches that hold one of those tickets.
    pub matches: Vec<MatchRow>,
    /// When measuring began and ended.
    pub span: Range<f64>,
    pub band_width: u32,
    /// In whole seconds.
    pub(crate) period: f64,
    pub rounds: Rounds,
    /// Why it ended early, if it did.
    pub stopped: Option<String>,
    /// What a reader of the figures should know.
    pub notes: Vec<String>,
    /// What the function said about the queue once the warm-up was over.
    pub(crate) notices: Vec<Noticed>,
    /// Each player's ping to their match's first region, ticket after ticket.
    pub(crate) pings: Vec<f32>,
    pub(crate) explanation_names: Vec<String>,
    /// By place in `tickets`.
    pub(crate) obstacles: BTreeMap<usize, String>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct TicketRow {
    pub id: Id,
    pub joined: f64,
    /// Seconds until the ticket ended, in whatever way, or else until the run did.
    pub wait: f64,
    pub ending: Ending,
    /// Why the function gave it up.
    pub reason: Option<Text>,
    pub players: u16,
    /// The mean of its players' ratings.
    pub rating: Option<f64>,
    pub(crate) region: Text,
    /// Its leader's favourite.
    pub(crate) role: Text,
    /// How many of its players were seated off their favourite role, if any could be.
    pub(crate) off_role: Option<u32>,
    pub(crate) failed_checks: u32,
    /// Whether the first round that saw it gave it up, so that it never really waited.
    pub(crate) refused: bool,
    /// A place in [`Run::matches`].
    pub(crate) game: Option<u32>,
    pub(crate) pings: Range<u32>,
}

#[derive(Debug, Default)]
pub struct MatchRow {
    pub(crate) at: f64,
    pub(crate) region: Text,
    pub(crate) teams: u32,
    pub(crate) players: u32,
    pub(crate) bots: u32,
    pub(crate) mean_rating: Option<f64>,
    pub(crate) team_gap: Option<f64>,
    pub(crate) spread: Option<f64>,
    /// The same two, of party ratings.
    pub(crate) party_gap: Option<f64>,
    pub(crate) party_spread: Option<f64>,
    /// By how many players the teams' largest parties differ.
    pub(crate) premade_gap: Option<f64>,
    /// The same for their numbers of players who are off their favourite role.
    pub(crate) off_role_gap: Option<f64>,
    pub(crate) worst_ping: Option<f64>,
    pub(crate) skill_gap: Option<f64>,
    pub(crate) favourite_won: Option<bool>,
    pub(crate) score: Option<f64>,
    /// Each number with its place in [`Run::explanation_names`].
    pub(crate) explanation: Box<[(u8, f64)]>,
}

/// Its fields are the names in `--json`.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Rounds {
    /// Rounds that had tickets, warm-up included.
    pub count: usize,
    pub failed: usize,
    pub failures: Vec<Failure>,
    pub most_tickets: usize,
    pub most_fuel: u64,
    pub most_memory_bytes: usize,
    /// The first distinct lines that the modules logged.
    pub logs: Vec<String>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Failure {
    pub error: String,
    pub rounds: usize,
    pub first_at: f64,
}

impl Rounds {
    pub(crate) fn add(&mut self, round: &Round, tickets: usize, at: f64) {
        self.count += 1;
        self.most_tickets = self.most_tickets.max(tickets);
        self.most_fuel = self.most_fuel.max(round.cost.fuel);
        self.most_memory_bytes = self.most_memory_bytes.max(round.cost.memory_bytes);
        for line in round.logs.iter().chain(&round.evaluator_logs) {
            if self.logs.len() < MAX_LOG_LINES && !self.logs.contains(line) {
                self.logs.push(line.clone());
            }
        }
        let Err(error) = &round.outcome else { return };
        self.failed += 1;
        let error = error.to_string();
        if let Some(known) = self.failures.iter_mut().find(|known| known.error == error) {
            known.rounds += 1;
        } else if self.failures.len() < MAX_FAILURES {
            self.failures.push(Failure { error, rounds: 1, first_at: at });
        }
    }
}

impl Run {
    /// What went wrong, if the figures cannot be trusted.
    pub fn failure(&self) -> Option<String> {
        let Rounds { count, failed, failures, .. } = &self.rounds;
        let rounds = failures.first().map(|Failure { error, first_at, .. }| {
            format!("{failed} of {count} rounds failed, the first at {first_at} s: {error}")
        });
        let problems = Vec::from_iter(rounds.into_iter().chain(self.stopped.clone()));
        (!problems.is_empty()).then(|| problems.join("; "))
    }

    /// What kept a ticket waiting at the end. The function is asked about the oldest of them.
    pub fn obstacle(&self, ticket: usize) -> Option<&str> {
        self.obstacles.get(&ticket).map(String::as_str)
    }

    pub(crate) fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }

    pub(crate) fn add_notices(&mut self, notices: &[Notice], at: f64) {
        for notice in notices.iter().filter(|_| at >= self.span.start) {
            let latest = notice.into();
            if let Some(known) = self.notices.iter_mut().find(|it| it.latest.code == notice.code) {
                *known = Noticed { latest, rounds: known.rounds + 1, last_at: at, ..*known };
            } else if self.notices.len() < MAX_NOTICES {
                self.notices.push(Noticed { latest, rounds: 1, first_at: at, last_at: at });
            }
        }
    }

    /// Completes a match's row with what its proposal shows.
    pub(crate) fn add_match(&mut self, proposal: &Proposal, row: MatchRow) {
        let region = proposal.regions().next().unwrap_or_default();
        let explanation = proposal.explanation().filter_map(|(name, number)| {
            let names = &mut self.explanation_names;
            let place = names.iter().position(|known| known == name).unwrap_or(names.len());
            if place == names.len() && place < MAX_EXPLANATION_NAMES {
                names.push(name.into());
            }
            (place < names.len()).then_some((place as u8, number))
        });
        let row = MatchRow {
            region: region.into(),
            teams: proposal.teams().len() as u32,
            bots: proposal.bots() as u32,
            worst_ping: proposal.tickets().flat_map(|one| pings(one, region)).reduce(f64::max),
            score: proposal.score(),
            explanation: explanation.collect(),
            ..row
        };
        self.matches.push(row);
    }
}

/// The pings of the players who have one to this region.
pub(crate) fn pings<'a>(ticket: &'a Ticket, region: &'a str) -> impl Iterator<Item = f64> + 'a {
    let all = ticket.players().iter().flat_map(|player| ticket.rtt_ms_of(player));
    all.filter(move |(to, _)| to == region).map(|&(_, ms)| ms)
}
