use std::{
    collections::{BTreeMap, HashSet},
    sync::{Arc, LazyLock, OnceLock},
    time::Duration,
};

use matchwright_host::{
    Cost, Host, Input, Limits, MatchFunction, Module, Notice, Proposal, Waiting,
};
use matchwright_model::{Attributes, Backfill, BackfillBody, Seated, Time, json, role_of};
use matchwright_proto::{openmatch, v1};
use serde_json::Value;

use crate::Party;

pub const NOW: Time = Time::from_micros(1_800_000_000_000_000);

pub(crate) fn created(wait: f64) -> Time {
    Time::from_micros(NOW.micros() - (wait * 1e6).round() as i64)
}

/// A module of `functions/dist`, compiled once for the whole process.
pub fn module(name: &str) -> &'static Module {
    const NAMES: [&str; 6] = ["duel", "teams", "buckets", "flexmatch", "score", "fair"];
    static HOST: LazyLock<Host> = LazyLock::new(Host::new);
    static MODULES: [OnceLock<Module>; NAMES.len()] = [const { OnceLock::new() }; NAMES.len()];
    MODULES[NAMES.iter().position(|known| *known == name).unwrap()].get_or_init(|| {
        let path = format!("{}/../dist/{name}.wasm", env!("CARGO_MANIFEST_DIR"));
        HOST.load(&std::fs::read(path).unwrap()).unwrap()
    })
}

/// One run in the making. Change `input` for whatever has no method.
#[derive(Clone)]
pub struct Round {
    pub function: &'static MatchFunction,
    pub input: Input,
    pub limits: Limits,
}

impl Round {
    /// Tickets that have waited equally long keep their order.
    pub fn new<'a>(function: &str, parties: impl IntoIterator<Item = &'a Party>) -> Self {
        let Module::Function(function) = module(function) else { panic!("not a match function") };
        let mut parties: Vec<_> = parties.into_iter().collect();
        parties.sort_by_key(|party| created(party.wait));
        let tickets = parties.into_iter().map(|party| Arc::new(party.ticket())).collect();
        let input = Input { tickets, now: NOW, ..Input::default() }.in_one_pool("all");
        // Wall time depends on what else the machine does. Fuel and memory stay at their defaults.
        Self {
            function,
            input,
            limits: Limits { deadline: Duration::from_secs(120), ..Limits::default() },
        }
    }

    pub fn params(mut self, parameters: Value) -> Self {
        self.input.parameters = parameters.to_string();
        self
    }

    /// Moves the run to another time. The tickets keep their waits.
    pub fn at(mut self, now: Time) -> Self {
        let later = now.micros() - self.input.now.micros();
        for ticket in &mut self.input.tickets {
            let fields = &mut Arc::get_mut(ticket).unwrap().fields;
            fields.create_time = Time::from_micros(fields.create_time.micros() + later);
        }
        self.input.now = now;
        self
    }

    pub fn ask_about_all(mut self) -> Self {
        self.input.asked_about = (0..self.input.tickets.len()).collect();
        self
    }

    /// Adds a backfill with these search fields. A list holds tags.
    pub fn backfill(mut self, id: &str, fields: Value) -> Self {
        let mut search_fields = openmatch::SearchFields::default();
        for (name, value) in fields.as_object().unwrap().clone() {
            match value {
                Value::String(text) => _ = search_fields.string_args.insert(name, text),
                Value::Array(tags) => {
                    search_fields.tags.extend(tags.iter().map(|tag| tag.as_str().unwrap().into()));
                }
                number => _ = search_fields.double_args.insert(name, number.as_f64().unwrap()),
            }
        }
        let message =
            openmatch::Backfill { search_fields: Some(search_fields), ..Default::default() };
        let body = BackfillBody::from_open_match(&message).unwrap();
        self.input.pools[0].backfills.push(self.input.backfills.len());
        self.input.backfills.push(Arc::new(Backfill::decode(id.into(), NOW, 1, &body).unwrap()));
        self
    }

    /// Seats a player in a team of the latest backfill. Go team by team.
    pub fn seated(mut self, team: u32, id: &str, attributes: Value) -> Self {
        let own = Attributes::from_struct(attributes.as_object().map(json::to_struct).as_ref());
        let player = Seated { id: id.into(), team, own: own.unwrap(), ..Seated::default() };
        Arc::make_mut(self.input.backfills.last_mut().unwrap()).seated.push(player);
        self
    }

    /// Fails the test if the run fails, or if a ticket is in two matches.
    pub fn run(&self) -> Outcome {
        let run = self.function.run(self.input.clone(), &self.limits);
        let output = run.result.unwrap_or_else(|error| panic!("{error}; {:?}", run.cost));
        let id = |row: usize| self.input.tickets[row].id.to_string();
        let mut seen = HashSet::new();
        for &row in output.proposals.iter().flat_map(Proposal::rows) {
            assert!(seen.insert(row), "{} is in two matches", id(row));
        }
        let read = |proposal: Proposal| Match {
            teams: proposal.teams().map(|rows| rows.iter().copied().map(id).collect()).collect(),
            regions: proposal.regions().map(Into::into).collect(),
            score: proposal.score().unwrap(),
            explain: proposal.explanation().map(|(name, value)| (name.into(), value)).collect(),
            notes: proposal.notes().map(Into::into).collect(),
            proposal,
        };
        Outcome {
            matches: output.proposals.into_iter().map(read).collect(),
            given_up: output.given_up.into_iter().map(|one| (id(one.row), one.reason)).collect(),
            waiting: output.waiting.into_iter().map(|one| (id(one.row), one)).collect(),
            memory: output.memory.to_vec(),
            notices: output.notices,
            logs: run.logs,
            cost: run.cost,
        }
    }
}

/// What a run decided, by ticket id.
#[derive(Debug)]
pub struct Outcome {
    pub matches: Vec<Match>,
    pub given_up: BTreeMap<String, String>,
    pub waiting: BTreeMap<String, Waiting>,
    pub memory: Vec<u8>,
    pub notices: Vec<Notice>,
    pub logs: Vec<String>,
    pub cost: Cost,
}

impl Outcome {
    /// Each match as `a b v c d`, with its teams and their tickets sorted.
    pub fn lineups(&self) -> Vec<String> {
        self.matches.iter().map(Match::lineup).collect()
    }

    #[track_caller]
    pub fn only(&self) -> &Match {
        assert_eq!(self.matches.len(), 1, "expected one match: {self:#?}");
        &self.matches[0]
    }

    pub fn players_seated(&self) -> usize {
        let tickets = self.matches.iter().flat_map(|one| one.proposal.tickets());
        tickets.map(|ticket| ticket.players().len()).sum()
    }
}

#[derive(Debug)]
pub struct Match {
    pub teams: Vec<Vec<String>>,
    pub regions: Vec<String>,
    pub score: f64,
    pub explain: BTreeMap<String, f64>,
    pub notes: Vec<String>,
    pub proposal: Proposal,
}

impl Match {
    pub fn lineup(&self) -> String {
        let sorted = |mut names: Vec<String>, between: &str| {
            names.sort();
            names.join(between)
        };
        sorted(self.teams.iter().map(|team| sorted(team.clone(), " ")).collect(), " v ")
    }

    pub fn tickets(&self) -> impl Iterator<Item = &String> + Clone {
        self.teams.iter().flatten()
    }

    /// Each team's seats, bots included.
    pub fn seats(&self) -> Vec<Vec<v1::Seat>> {
        self.proposal.to_match().teams.into_iter().map(|team| team.players).collect()
    }

    /// The match's own properties.
    pub fn properties(&self) -> Value {
        json::from_struct(&self.proposal.to_match().properties.unwrap_or_default())
    }

    /// Each team's seats' `role`, bots included.
    pub fn roles(&self) -> Vec<Vec<String>> {
        let role = |seat: &v1::Seat| role_of(seat).to_owned();
        self.seats().iter().map(|seats| seats.iter().map(role).collect()).collect()
    }

    /// The players and the bots of each team.
    pub fn head_count(&self) -> Vec<(usize, usize)> {
        let count = |seats: &[v1::Seat], bot| seats.iter().filter(|seat| seat.bot == bot).count();
        self.seats().iter().map(|seats| (count(seats, false), count(seats, true))).collect()
    }
}
