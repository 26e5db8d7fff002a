//! One run's report, for a terminal.

use matchwright_service::text::printable;
use matchwright_sim::{Ending, Unit};

use super::{
    limits,
    single::{Report, TimedMatch},
    tables::{self, Table},
    wording::{figure, time_span, with_decimals},
};
use crate::{
    output::{counted, grouped, table},
    words::{joined, size},
};

/// `first` are the run's first matches, which are listed if they are all that a file gave.
pub(super) fn render(report: &Report, first: &[TimedMatch]) -> String {
    let run = report.run;
    let is_whole = report.simulation.file.is_some() && first.len() == run.matches.len();
    let mut sections = vec![
        headline(report),
        tables::failures(run).text(),
        matches(if is_whole { first } else { &[] }).text(),
        tables::overall(&report.summary).text(),
        table(facts(report).map(|(label, fact)| [label.into(), fact])),
    ];
    sections.extend(report.telling_divisions().map(|it| tables::by_group(report, it).text()));
    let lists = [tables::still_waiting, tables::given_up, tables::log].map(|list| list(run));
    sections.extend(lists.iter().chain([&limits::table(&report.limits)]).map(Table::text));
    joined(sections, "\n")
}

fn headline(report: &Report) -> String {
    let run = report.run;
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

fn matches(matches: &[TimedMatch]) -> Table {
    let rows = matches.iter().map(|TimedMatch { at, made }| {
        let region = made.region.clone().unwrap_or_default();
        vec![format!("{} s", with_decimals(*at, 3)), made.line_up(), region]
    });
    Table::new(["At", "Match", "Region"], rows).with_figures_in(0..1)
}

/// Each under a label.
pub(super) fn facts(report: &Report) -> impl Iterator<Item = (&'static str, String)> {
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
    let games = [("with_bots", "with bots"), ("favourite_won", "won by the favourite")];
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
