//! One run's report, for a terminal and as JSON.

use matchwright_model::printable;
use matchwright_wording::{counted, grouped, joined, size, table};
use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::tables::{self, ReportTable};
use crate::{
    measure::{Summary, Unit},
    notice::Noticed,
    record::{Ending, Rounds},
    study::{
        SingleRun,
        limits::CheckedLimit,
        single::{Division, TimedMatch},
    },
    wording::{figure, time_span, with_decimals},
};

pub(super) fn text(report: &SingleRun) -> String {
    let (run, first) = (&report.run, &report.first_matches);
    // Matches are listed only for a file that gave few enough to show them all.
    let is_whole = report.simulation.file.is_some() && first.len() == run.matches.len();
    let mut sections = vec![
        headline(report),
        tables::failures(run).text(),
        tables::notices(run).text(),
        matches(if is_whole { first } else { &[] }).text(),
        tables::overall(&report.summary).text(),
        table(facts(report).map(|(label, fact)| [label.into(), fact])),
    ];
    sections.extend(report.telling_divisions().map(|it| tables::by_group(report, it).text()));
    let lists = [tables::still_waiting, tables::given_up, tables::log].map(|list| list(run));
    sections.extend(lists.iter().chain([&tables::limits(&report.limits)]).map(ReportTable::text));
    joined(sections, "\n")
}

fn headline(report: &SingleRun) -> String {
    let run = &report.run;
    let waiting = run.tickets.iter().filter(|ticket| ticket.ending == Ending::StillWaiting).count();
    let span = match report.simulation.file {
        Some(_) => String::new(),
        None => format!(" in {}, seed {}", time_span(run.span.end - run.span.start), run.seed),
    };
    format!(
        "{} over {}{span}: {}, {} still waiting\n",
        printable(&report.simulation.trial.matcher.label),
        counted(run.tickets.len(), "ticket", "tickets"),
        counted(run.matches.len(), "match", "matches"),
        grouped(waiting),
    )
}

fn matches(matches: &[TimedMatch]) -> ReportTable {
    let rows = matches.iter().map(|TimedMatch { at, made }| {
        let region = made.region.clone().unwrap_or_default();
        vec![format!("{} s", with_decimals(*at, 3)), made.line_up(), region]
    });
    ReportTable::new(["At", "Match", "Region"], rows).with_figures_in(0..1)
}

/// What became of the players, the matches and the rounds, each with its label.
pub(super) fn facts(report: &SingleRun) -> impl Iterator<Item = (&'static str, String)> {
    let (summary, rounds) = (&report.summary, &report.run.rounds);
    let shares = |total: &str, shares: &[(&str, &str)]| {
        let shares = shares.iter().filter_map(|&(metric, words)| {
            let share = summary.get(metric).filter(|&share| share > 0.0)?;
            Some(format!(", {} {words}", figure(Some(share), Unit::Share)))
        });
        figure(summary.get(total), Unit::Number) + &String::from_iter(shares)
    };
    let endings = [
        ("matched", "matched"),
        ("abandoned", "abandoned"),
        ("declined", "declined"),
        ("given_up", "given up"),
        ("expired", "expired"),
        ("still_waiting", "still waiting"),
    ];
    let games = [
        ("with_bots", "with bots"),
        ("uneven_premades", "with uneven premades"),
        ("uneven_off_role", "with uneven off-role counts"),
        ("favourite_won", "won by the favourite"),
    ];
    let rounds = format!(
        "{}, each with at most {}, {} fuel and {}",
        grouped(rounds.count),
        counted(rounds.most_tickets, "ticket", "tickets"),
        grouped(rounds.most_fuel),
        size(rounds.most_memory_bytes),
    );
    let (players, matches) = (shares("players", &endings), shares("matches", &games));
    [("Players", players), ("Matches", matches), ("Rounds", rounds)].into_iter()
}

/// Its fields are the names in `--json`.
#[derive(Serialize)]
struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<&'a [Box<RawValue>]>,
    waiting: Vec<Value>,
    given_up: Vec<Value>,
    summary: &'a Summary,
    by: Map<String, Value>,
    limits: &'a [CheckedLimit],
    function: &'a str,
    queue: &'a str,
    seed: u64,
    rounds: &'a Rounds,
    notices: &'a [Noticed],
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub(super) fn json(report: &SingleRun) -> impl Serialize {
    let run = &report.run;
    let ended = |ending| run.tickets.iter().enumerate().filter(move |it| it.1.ending == ending);
    let waiting = ended(Ending::StillWaiting).map(|(place, ticket)| {
            json!({"id": *ticket.id, "waited": ticket.wait, "obstacle": run.obstacle(place)})
        });
    let given_up = ended(Ending::GivenUp).map(|(_, ticket)| {
            json!({"id": *ticket.id, "waited": ticket.wait, "reason": ticket.reason.as_deref()})
        });
    let by = report.divisions.iter().map(|Division { by, groups }| {
        let groups = groups.iter().map(|(group, summary)| (group.to_string(), json!(summary)));
        (by.name().into(), groups.collect())
    });
    Json {
        matches: report.all_matches.as_deref(),
        waiting: waiting.collect(),
        given_up: given_up.collect(),
        summary: &report.summary,
        by: by.collect(),
        limits: &report.limits,
        function: &report.simulation.trial.matcher.label,
        queue: &report.simulation.scenario.queue_name,
        seed: run.seed,
        rounds: &run.rounds,
        notices: &run.notices,
        notes: &report.notes,
        error: run.failure(),
    }
}
