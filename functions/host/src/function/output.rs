use std::{collections::BTreeMap, fmt, sync::Arc};

use bytes::Bytes;
use matchwright_model::{Ticket, Time, name_teams, pack};
use matchwright_proto::{openmatch, v1};
use prost_types::{Any, Struct, value::Kind};

use super::{
    Notice,
    sheet::{Holder, Sheet},
};
use crate::Candidate;

/// Where Open Match's default evaluator looks for a score.
const SCORE_EXTENSION: &str = "evaluation_input";

/// What a match function decided. Every row in it exists.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Output {
    /// They may share tickets and backfills.
    pub proposals: Vec<Proposal>,
    /// Each ticket at most once, and none that is in a proposal.
    pub given_up: Vec<GivenUp>,
    pub waiting: Vec<Waiting>,
    /// What it left for its next run, or else what it was given.
    pub memory: Bytes,
    /// Each code at most once.
    pub notices: Vec<Notice>,
}

/// A ticket that should wait no longer.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GivenUp {
    pub row: usize,
    pub reason: String,
}

/// Why a ticket has no match yet.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Waiting {
    pub row: usize,
    /// How wide it searches now, by name.
    pub windows: Vec<(String, f64)>,
    /// How wide waiting can make them, where the function says.
    pub max_windows: Vec<(String, f64)>,
    pub obstacle: String,
    pub clears_in_seconds: Option<f64>,
}

/// The backfill of a proposal.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ProposedBackfill {
    /// `None` when the proposal opens it.
    pub row: Option<usize>,
    /// As it should be afterwards, and small enough to store. One that exists keeps the id and the
    /// generation that the function saw; a new one has neither.
    pub message: openmatch::Backfill,
}

/// A match that a function proposes: at least one ticket or a backfill, and no ticket twice.
///
/// It is cheap to clone, and keeps the whole run's input and output alive.
#[derive(Clone)]
pub struct Proposal {
    pub(super) sheet: Arc<Sheet>,
    pub(super) number: usize,
}

impl Proposal {
    /// The rows of its tickets, team after team.
    pub fn rows(&self) -> &[usize] {
        self.sheet.rows_of(self.number)
    }

    /// Its tickets, team after team.
    pub fn tickets(&self) -> impl ExactSizeIterator<Item = &Arc<Ticket>> {
        self.rows().iter().map(|&row| &self.sheet.input.tickets[row])
    }

    /// The rows of each team's tickets. A team may have none.
    pub fn teams(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        let sheet = &*self.sheet;
        sheet.teams_of(self.number).map(|team| &sheet.rows[sheet.span_of(team..team + 1)])
    }

    /// Higher wins. It may be NaN.
    pub fn score(&self) -> Option<f64> {
        self.sheet.scores[self.number]
    }

    /// The regions that its players accept, best first. None when any will do.
    pub fn regions(&self) -> impl Iterator<Item = &str> {
        self.sheet.regions.of(self.number).map(|region| region.as_str())
    }

    /// The numbers of its explanation, in the function's order.
    pub fn explanation(&self) -> impl Iterator<Item = (&str, f64)> {
        self.sheet.explained.of(self.number).map(|&(name, value)| (self.name(name), value))
    }

    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.sheet.notes.of(self.number).map(|note| note.as_str())
    }

    /// The players whose seat has a text as this property: their ticket's row, their place in its
    /// party, and the text. Where one is listed twice, the last counts.
    pub fn seat_texts(&self, property: &str) -> impl Iterator<Item = (usize, usize, &str)> {
        let all = self.sheet.properties.of(self.number);
        all.filter_map(move |(holder, name, value)| match (*holder, &value.kind) {
            (Holder::Player { row, place }, Some(Kind::StringValue(text))) => {
                (self.name(*name) == property).then_some((row, place, text.as_str()))
            }
            _ => None,
        })
    }

    /// The time of the run that proposed it.
    pub fn time(&self) -> Time {
        self.sheet.input.now
    }

    /// How many seats go to bots.
    pub fn bots(&self) -> usize {
        self.sheet.bots.of(self.number).count()
    }

    pub fn backfill(&self) -> Option<&ProposedBackfill> {
        self.sheet.backfills.get(&self.number)
    }

    /// The extensions of the match.
    pub fn extensions(&self) -> BTreeMap<String, Any> {
        let own = self.sheet.extensions.of(self.number).filter(|(ticket, ..)| ticket.is_none());
        own.map(|(_, name, value)| (name.clone(), value.clone())).collect()
    }

    /// What an evaluator sees of it.
    pub fn to_candidate(&self, function: &str) -> Candidate {
        let input = &self.sheet.input;
        Candidate {
            tickets: self.tickets().map(|one| (one.id.clone(), one.fields.create_time)).collect(),
            backfill: self.backfill().and_then(|one| Some(input.backfills[one.row?].id.clone())),
            score: self.score(),
            profile: input.name.as_str().into(),
            function: function.into(),
            remote: false,
            extensions: self.extensions(),
        }
    }

    /// As the native API shows it. The caller adds `id` and `function`.
    pub fn to_match(&self) -> v1::Match {
        let input = &self.sheet.input;
        let mut properties = foldhash::HashMap::<Holder, Struct>::default();
        for (holder, name, value) in self.sheet.properties.of(self.number) {
            let fields = &mut properties.entry(*holder).or_default().fields;
            fields.insert(self.name(*name).into(), value.clone());
        }

        let mut teams = vec![v1::Team::default(); self.teams().len()];
        for (team, rows) in teams.iter_mut().zip(self.teams()) {
            for (row, ticket) in rows.iter().map(|&row| (row, &input.tickets[row])) {
                team.players.extend(ticket.players().iter().enumerate().map(|(place, player)| {
                    let v1::Player { id, attributes, rtt_ms, .. } = ticket.native_player(player);
                    v1::Seat {
                        id,
                        ticket_id: ticket.id.as_str().into(),
                        properties: properties.remove(&Holder::Player { row, place }),
                        attributes,
                        rtt_ms,
                        wait_seconds: Some(
                            input.now.since(ticket.fields.create_time).as_secs_f64(),
                        ),
                        ..Default::default()
                    }
                }));
            }
        }
        for &(bot, team) in self.sheet.bots.of(self.number) {
            let properties = properties.remove(&Holder::Bot(bot));
            teams[team].players.push(v1::Seat { bot: true, properties, ..Default::default() });
        }

        for &(team, count) in self.sheet.empty_places.of(self.number) {
            teams[team].empty_places += count;
        }

        let explanation = v1::Explanation {
            numbers: self.explanation().map(|(name, value)| (name.into(), value)).collect(),
            notes: self.notes().map(Into::into).collect(),
        };
        let mut made = v1::Match {
            queue: input.name.clone(),
            teams,
            regions: self.regions().map(Into::into).collect(),
            properties: properties.remove(&Holder::Match),
            extensions: self.extensions(),
            score: self.score(),
            explanation: Some(explanation).filter(|it| *it != v1::Explanation::default()),
            create_time: Some(input.now.into()),
            ..Default::default()
        };
        name_teams(&mut made);
        made
    }

    /// As Open Match shows it: its tickets with the function's edits, team after team, and its
    /// score as the extension `evaluation_input`. The caller adds `match_id` and `match_function`.
    pub fn to_open_match(&self) -> openmatch::Match {
        let mut tickets: Vec<_> = self.tickets().map(|ticket| ticket.to_open_match()).collect();
        for (ticket, name, value) in self.sheet.extensions.of(self.number) {
            if let Some(place) = ticket.and_then(|row| self.rows().iter().position(|&r| r == row)) {
                tickets[place].extensions.insert(name.clone(), value.clone());
            }
        }
        let mut extensions = self.extensions();
        if let Some(score) = self.score() {
            let criteria = || pack(&openmatch::DefaultEvaluationCriteria { score });
            extensions.entry(SCORE_EXTENSION.into()).or_insert_with(criteria);
        }
        openmatch::Match {
            match_profile: self.sheet.input.name.clone(),
            tickets,
            extensions,
            backfill: self.backfill().map(|backfill| backfill.message.clone()),
            allocate_gameserver: self.backfill().is_some_and(|backfill| backfill.row.is_none()),
            ..Default::default()
        }
    }

    fn name(&self, name: u32) -> &str {
        &self.sheet.names[name as usize]
    }
}

impl fmt::Debug for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proposal")
            .field("teams", &self.teams().collect::<Vec<_>>())
            .field("score", &self.score())
            .finish_non_exhaustive()
    }
}
