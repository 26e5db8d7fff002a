use std::collections::BTreeMap;

use super::{Backfill, Error, Outcome, Ticket};
use crate::{Extension, Input, MatchFunction, Output, Result, parameters, wire};

/// The input of one run of a match function. Tickets get their rows by waiting time, longest
/// first, and otherwise in the order in which they were added.
#[derive(Debug, Clone, Default)]
pub struct Round {
    name: String,
    tickets: Vec<Ticket>,
    backfills: Vec<Backfill>,
    extensions: BTreeMap<String, wire::Extension>,
    unavailable_regions: Vec<String>,
    asked_about: Vec<String>,
    seed: u64,
    micros_later: i64,
    memory: Vec<u8>,
}

impl Round {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn ticket(self, ticket: Ticket) -> Self {
        self.tickets([ticket])
    }

    pub fn tickets(mut self, tickets: impl IntoIterator<Item = Ticket>) -> Self {
        self.tickets.extend(tickets);
        self
    }

    pub fn backfill(mut self, backfill: Backfill) -> Self {
        self.backfills.push(backfill);
        self
    }

    /// The name of the queue or profile.
    pub fn name(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    pub fn profile_extension(mut self, name: &str, value: Extension) -> Self {
        self.extensions.insert(name.into(), value.into_wire());
        self
    }

    pub fn unavailable_region(mut self, region: &str) -> Self {
        self.unavailable_regions.push(region.into());
        self
    }

    /// Asks the function what keeps this ticket waiting.
    pub fn ask_about(mut self, ticket_id: &str) -> Self {
        self.asked_about.push(ticket_id.into());
        self
    }

    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Runs this long after a round that names no time. Tickets' waits count back from then.
    pub fn at(mut self, seconds: f64) -> Self {
        self.micros_later = (seconds * 1e6).round() as i64;
        self
    }

    /// What an earlier run left, as its [`Outcome::memory`] has it.
    pub fn memory(mut self, memory: impl Into<Vec<u8>>) -> Self {
        self.memory = memory.into();
        self
    }

    pub fn run(&self, function: &impl MatchFunction) -> Result<Outcome, Error> {
        function.validate().map_err(Error::new)?;
        let (input, mut output) = (self.input(), Output::default());
        wire::LOG.take();
        function.run(&input, &mut output).map_err(Error::new)?;
        Outcome::read(&input.0, output).map_err(Error::new)
    }

    /// Runs the function with parameters as a queue would give them.
    pub fn run_json<F: MatchFunction>(&self, json: &str) -> Result<Outcome, Error> {
        self.run(&parameters::for_function::<F>(json).map_err(Error::new)?)
    }

    /// The round as a function sees it, to test a part of one.
    pub fn input(&self) -> Input {
        let mut round = self.clone();
        round.tickets.sort_by(|a, b| b.row.waited.total_cmp(&a.row.waited));
        round.backfills.sort_by(|a, b| b.row.waited.total_cmp(&a.row.waited));
        let parties: Vec<_> = round.tickets.iter().map(Ticket::player_rows).collect();
        let seated = || round.backfills.iter().flat_map(|backfill| &backfill.seated);
        Input(wire::Input {
            seating: wire::Seating {
                offsets: wire::offsets(round.backfills.iter().map(|it| it.seated.len())),
                teams: seated().map(|(team, ..)| *team).collect(),
                arriving: seated().map(|(_, arriving, _)| u8::from(*arriving)).collect(),
            },
            seated: seated().map(|(.., row)| row.clone()).collect(),
            party_offsets: wire::offsets(parties.iter().map(Vec::len)),
            players: parties.concat(),
            tickets: round.tickets.drain(..).map(|ticket| ticket.row).collect(),
            backfills: round.backfills.drain(..).map(|backfill| backfill.row).collect(),
            name: round.name,
            seed: round.seed,
            micros_later: round.micros_later,
            memory: round.memory,
            extensions: round.extensions,
            unavailable_regions: round.unavailable_regions,
            asked_about: round.asked_about,
        })
    }
}
