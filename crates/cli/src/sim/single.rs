//! One run, and its report.

use std::path::PathBuf;

use matchwright_sim::{By, Ending, Group, Rounds, Run, Simulation, Summary, Unit};
use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    Problems, batch, html,
    limits::{self, Checked},
    setup::{Setup, write_file},
    tables::MAX_LISTED,
    text,
    wording::figure,
};
use crate::{function::run::report::Match, output::print, reply};

#[derive(clap::Args)]
pub(super) struct RunArgs {
    #[command(flatten)]
    setup: Setup,

    /// Leave the list of matches out of the JSON
    #[arg(long, requires = "json")]
    no_matches: bool,

    /// Write a row for each ticket, as CSV
    #[arg(long, value_name = "FILE")]
    export_tickets: Option<PathBuf>,

    /// Write a row for each match, as CSV
    #[arg(long, value_name = "FILE")]
    export_matches: Option<PathBuf>,
}

pub(super) struct Report<'a> {
    pub(super) simulation: &'a Simulation,
    pub(super) run: &'a Run,
    pub(super) summary: Summary,
    pub(super) divisions: [Division; 3],
    pub(super) limits: Vec<Checked>,
    pub(super) notes: Vec<String>,
}

pub(super) struct Division {
    pub(super) by: By,
    pub(super) groups: Vec<(Group, Summary)>,
}

#[derive(Serialize)]
pub(super) struct TimedMatch {
    pub(super) at: f64,
    #[serde(flatten)]
    pub(super) made: Match,
}

/// Its fields are the names in `--json`.
#[derive(Serialize)]
struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<Box<RawValue>>>,
    waiting: Vec<Value>,
    given_up: Vec<Value>,
    summary: &'a Summary,
    by: Map<String, Value>,
    limits: &'a [Checked],
    function: &'a str,
    queue: &'a str,
    seed: u64,
    rounds: &'a Rounds,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub(super) fn run(args: &RunArgs) -> anyhow::Result<Problems> {
    let setup = &args.setup;
    setup.check_outputs(&[&args.export_tickets, &args.export_matches])?;
    let mut loader = setup.loader();
    let simulation = loader.load(None, &[])?;

    let (lists_all, mut all, mut first) = (setup.json && !args.no_matches, Vec::new(), Vec::new());
    let run = batch::one(&simulation, |at, proposal| {
        let timed = || TimedMatch { at, made: Match::of(proposal) };
        if lists_all {
            // As text at once, which takes a fraction of the memory.
            all.push(serde_json::value::to_raw_value(&timed()));
        } else if first.len() < MAX_LISTED {
            first.push(timed());
        }
    })?;

    let report = Report::new(&simulation, &run, setup, loader.notes());
    write_file(&args.export_tickets, |file| run.export_tickets(file))?;
    write_file(&args.export_matches, |file| run.export_matches(file))?;
    write_file(&setup.html, |file| file.write_all(html::run::page(&report).as_bytes()))?;
    if setup.json {
        let matches = lists_all.then(|| all.into_iter().collect()).transpose()?;
        print(&serde_json::to_string(&report.json(matches))?)?;
    } else {
        print(&text::render(&report, &first))?;
    }
    reply::notes(&report.notes);
    Ok(run.failure().into_iter().chain(limits::missed(&report.limits)).collect())
}

impl<'a> Report<'a> {
    fn new(
        simulation: &'a Simulation,
        run: &'a Run,
        setup: &Setup,
        mut notes: Vec<String>,
    ) -> Self {
        let sample = run.sample();
        let summary = sample.summary();
        let divisions = By::ALL.map(|by| {
            let groups = sample.split(by).into_iter().map(|(group, it)| (group, it.summary()));
            Division { by, groups: groups.collect() }
        });
        notes.extend(run.notes.iter().cloned());
        let cut_short = ["abandoned", "expired", "given_up", "still_waiting"];
        let cut_short: f64 = cut_short.iter().filter_map(|share| summary.get(share)).sum();
        if cut_short > 0.01 {
            notes.push(format!(
                "{} of players got no match; their waits count only until they left or the run ended",
                figure(Some(cut_short), Unit::Share)
            ));
        }
        let limits = limits::check(&setup.expect, &[&limits::measure(&setup.expect, &sample)]);
        Self { simulation, run, summary, divisions, limits, notes }
    }

    /// Whether a lobby's spread is anything but its team gap.
    pub(super) fn has_teams(&self) -> bool {
        self.summary.get("spread.mean") != self.summary.get("team_gap.mean")
    }

    pub(super) fn has_uneven_sizes(&self) -> bool {
        self.summary.get("match_size.min") != self.summary.get("match_size.max")
    }

    /// Those that tell one group from another, in a run with enough tickets for that to matter.
    pub(super) fn telling_divisions(&self) -> impl Iterator<Item = &Division> {
        let is_large = self.run.tickets.len() > 2 * MAX_LISTED;
        self.divisions.iter().filter(move |division| is_large && division.groups.len() > 1)
    }

    fn json(&self, matches: Option<Vec<Box<RawValue>>>) -> Json<'_> {
        let run = self.run;
        let ended = |ending| run.tickets.iter().enumerate().filter(move |it| it.1.ending == ending);
        let waiting = ended(Ending::StillWaiting).map(|(place, ticket)| {
            json!({"id": *ticket.id, "waited": ticket.wait, "obstacle": run.obstacle(place)})
        });
        let given_up = ended(Ending::GivenUp).map(|(_, ticket)| {
            json!({"id": *ticket.id, "waited": ticket.wait, "reason": ticket.reason.as_deref()})
        });
        let by = self.divisions.iter().map(|Division { by, groups }| {
            let groups = groups.iter().map(|(group, summary)| (group.to_string(), json!(summary)));
            (by.name().into(), groups.collect())
        });
        Json {
            matches,
            waiting: waiting.collect(),
            given_up: given_up.collect(),
            summary: &self.summary,
            by: by.collect(),
            limits: &self.limits,
            function: &self.simulation.trial.matcher.label,
            queue: &self.simulation.scenario.queue_name,
            seed: run.seed,
            rounds: &run.rounds,
            notes: &self.notes,
            error: run.failure(),
        }
    }
}
