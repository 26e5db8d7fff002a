//! How a replay compares with its recording.

use std::{collections::HashMap, process::ExitCode};

use matchwright_host::Input;
use matchwright_proto::v1::ExperimentSide;
use matchwright_recording::{Comparison, Outcome, RecordedMatch};
use matchwright_wording::{counted, grouped, joined, labelled, names, number};
use serde_json::{Map, Value, json};

use crate::{reply::Reply, words::with_side};

/// How many differences of each kind are printed. `--json` has them all.
const SHOWN: usize = 20;

pub(super) struct Replay<'a> {
    pub(super) name: &'a str,
    /// The function that ran in the recording.
    pub(super) function: &'a str,
    pub(super) experiment: Option<&'a ExperimentSide>,
    /// The modules and parameter files that took the recorded ones' place.
    pub(super) changes: Vec<String>,
    pub(super) input: &'a Input,
    pub(super) recorded: &'a Outcome,
    pub(super) replayed: &'a Outcome,
    pub(super) logs: Vec<String>,
}

impl Replay<'_> {
    pub(super) fn reply(&self) -> Reply {
        let comparison = self.recorded.compare(self.replayed);
        let tickets = counted(self.input.tickets.len(), "ticket", "tickets");
        let (queue, changes) = (&self.input.name, labelled(", with", &self.changes.join(" and ")));
        let reply = Reply::new(self.json(&comparison))
            .line(format!("Replayed {} of the queue {queue}, {tickets}{changes}.", self.name));

        let function = with_side(self.function, self.experiment);
        let mut reply = if comparison.identical {
            reply.line(format!("Identical to {function}: {}.", summary(self.recorded)))
        } else {
            let same = match comparison.same {
                0 => String::new(),
                same => format!(", though {} the same", counted(same, "match is", "matches are")),
            };
            let totals = [("Recorded", self.recorded), ("Replayed", self.replayed)];
            reply
                .line(format!("Different from {function}{same}."))
                .rows(totals.map(|(side, outcome)| [side.into(), summary(outcome)]))
                .rows(self.differences(&comparison))
        };
        reply.code = if comparison.identical { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        reply.table(["Log"], self.logs.iter().map(|line| [line.clone()]))
    }

    fn differences(&self, comparison: &Comparison<'_>) -> Vec<[String; 3]> {
        let players = HashMap::<_, _>::from_iter(self.input.tickets.iter().map(|ticket| {
            (ticket.id.as_str(), joined(ticket.players().iter().map(|it| it.id.to_string()), "+"))
        }));
        let party = |id: &String| players.get(id.as_str()).unwrap_or(id).clone();
        let row = |label: &str, game: &RecordedMatch| {
            let teams = game.teams.iter().map(|team| joined(team.iter().map(party), ", "));
            [label.into(), joined(teams, "  vs  "), details(game)]
        };
        let given_up = |label: &str, here: &Outcome, there: &Outcome| {
            let there = std::collections::HashSet::<_>::from_iter(&there.given_up);
            let only = here.given_up.iter().filter(|ended| !there.contains(ended));
            capped(only.map(|(id, why)| [label.into(), party(id), format!("given up: {why}")]))
        };
        let changed = comparison.changed.iter();
        let asides = [
            (comparison.memory_differs, "The function remembers something else."),
            (comparison.notices_differ, "The function gives other notices."),
        ];
        let asides = asides.into_iter().filter(|&(differs, _)| differs);
        let rows = [
            capped(comparison.only_first.iter().map(|game| row("Only recorded", game))),
            capped(comparison.only_second.iter().map(|game| row("Only replayed", game))),
            capped(changed.flat_map(|(was, now)| [row("Was", was), row("Now", now)])),
            given_up("Only recorded", self.recorded, self.replayed),
            given_up("Only replayed", self.replayed, self.recorded),
            asides.map(|(_, text)| [String::new(), text.into(), String::new()]).collect(),
        ]
        .concat();
        if rows.is_empty() && self.recorded.error == self.replayed.error {
            let elsewhere = "The difference is in proposals that lost, or in their order.";
            return vec![[elsewhere.into(), String::new(), String::new()]];
        }
        rows
    }

    fn json(&self, comparison: &Comparison<'_>) -> Value {
        let side = |outcome: &Outcome, only: &[&RecordedMatch]| {
            let given_up =
                outcome.given_up.iter().map(|(id, why)| json!({"id": id, "reason": why}));
            json!({
                "error": outcome.error,
                "proposals": outcome.proposals,
                "matches": outcome.matches.len(),
                "given_up": Value::from_iter(given_up),
                "only_here": Value::from_iter(only.iter().map(|game| match_json(game))),
            })
        };
        let changed = comparison.changed.iter();
        let changed =
            changed.map(|(a, b)| json!({"recorded": match_json(a), "replayed": match_json(b)}));
        json!({
            "identical": comparison.identical,
            "recording": self.name,
            "queue": self.input.name,
            "function": self.function,
            "experiment": self.experiment.map(|it| json!({"id": it.id, "side": it.side})),
            "tickets": self.input.tickets.len(),
            "memory_differs": comparison.memory_differs,
            "notices_differ": comparison.notices_differ,
            "unchanged": comparison.same,
            "changed": Value::from_iter(changed),
            "recorded": side(self.recorded, &comparison.only_first),
            "replayed": side(self.replayed, &comparison.only_second),
            "logs": self.logs,
        })
    }
}

fn capped(mut rows: impl Iterator<Item = [String; 3]>) -> Vec<[String; 3]> {
    let mut shown = Vec::from_iter(rows.by_ref().take(SHOWN));
    let more = Some(rows.count()).filter(|&more| more > 0);
    shown.extend(more.map(|more| {
        [String::new(), format!("and {} more", grouped(more)), "--json has them all".into()]
    }));
    shown
}

fn summary(outcome: &Outcome) -> String {
    if let Some(error) = &outcome.error {
        return format!("the round failed: {error}");
    }
    let parts = [
        counted(outcome.proposals, "proposal", "proposals"),
        counted(outcome.matches.len(), "match", "matches"),
    ];
    let given_up = Some(outcome.given_up.len()).filter(|&count| count > 0);
    joined(parts.into_iter().chain(given_up.map(|n| format!("{} given up", grouped(n)))), ", ")
}

fn details(game: &RecordedMatch) -> String {
    let facts = [
        game.score.map(|score| format!("score {}", number(score))).unwrap_or_default(),
        labelled("region", &game.regions.join("/")),
        if game.bots > 0 { counted(game.bots as usize, "bot", "bots") } else { String::new() },
        labelled("backfill", game.backfill.as_deref().unwrap_or_default()),
        names::in_words(names::reason, game.explanation.iter().map(|(name, value)| (name, *value))),
    ];
    joined(facts.into_iter().chain(game.notes.iter().cloned()), ", ")
}

/// With the field names of `fn run --json`.
fn match_json(game: &RecordedMatch) -> Value {
    let explain = game.explanation.iter().map(|(name, value)| (name.clone(), json!(value)));
    json!({
        "teams": game.teams,
        "region": game.regions.first(),
        "score": game.score,
        "explain": Map::from_iter(explain),
        "notes": game.notes,
        "bots": game.bots,
        "backfill": game.backfill,
    })
}
