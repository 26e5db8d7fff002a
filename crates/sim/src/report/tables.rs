//! The tables that the terminal and the page both show.

use std::{collections::BTreeMap, ops::Range};

use matchwright_wording::{grouped, table};
use unicode_width::UnicodeWidthStr;

use crate::{
    measure::{Summary, Unit},
    record::{Ending, Run},
    study::{
        SingleRun,
        limits::CheckedLimit,
        single::{Division, MAX_LISTED},
    },
    wording::{self, capital, figure},
};

const MAX_COLUMNS: usize = 16;

/// Its cells may hold users' text, which is escaped as it is shown.
pub(super) struct ReportTable {
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<Vec<String>>,
    /// The columns that are set to the right.
    pub(super) figures: Range<usize>,
}

impl ReportTable {
    pub(super) fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let header = Vec::from_iter(header.into_iter().map(Into::into));
        Self { figures: 1..header.len(), header, rows: rows.into_iter().collect() }
    }

    pub(super) fn with_figures_in(self, figures: Range<usize>) -> Self {
        Self { figures, ..self }
    }

    /// Empty when it has no rows.
    pub(super) fn text(&self) -> String {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let widths = (0..self.header.len()).map(|column| match self.figures.contains(&column) {
            true => lines().map(|line| line[column].width()).max().unwrap_or(0),
            false => 0,
        });
        let widths = Vec::from_iter(widths);
        let padded = lines().map(|line| {
            let mut cells = line.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}"));
            std::array::from_fn(|_| cells.next().unwrap_or_default())
        });
        if self.rows.is_empty() { String::new() } else { table::<MAX_COLUMNS>(padded) }
    }
}

pub(super) fn overall(summary: &Summary) -> ReportTable {
    const STATISTICS: [&str; 6] = ["mean", "p50", "p90", "p95", "p99", "max"];
    let differs = |a, b| summary.get(a) != summary.get(b);
    let measures = [
        ("Wait", "wait", Unit::Seconds, true),
        ("Top 1% wait", "top_wait", Unit::Seconds, summary.get("players") >= Some(1_000.0)),
        ("Team gap", "team_gap", Unit::Points, true),
        ("Skill gap", "skill_gap", Unit::Points, differs("skill_gap.mean", "team_gap.mean")),
        ("Lobby spread", "spread", Unit::Points, differs("spread.mean", "team_gap.mean")),
        ("Party gap", "party_gap", Unit::Points, differs("party_gap.mean", "team_gap.mean")),
        ("Party spread", "party_spread", Unit::Points, differs("party_spread.mean", "spread.mean")),
        ("Ping", "ping", Unit::Milliseconds, true),
        ("Match size", "match_size", Unit::Number, differs("match_size.min", "match_size.max")),
        ("Teams", "teams", Unit::Number, differs("teams.min", "teams.max")),
        ("Bots", "bots", Unit::Number, summary.get("bots.max") > Some(0.0)),
    ];
    let rows = measures.into_iter().filter_map(|(label, measure, unit, tells_more)| {
        let figures = STATISTICS.map(|statistic| summary.get(&format!("{measure}.{statistic}")));
        let cells = [label.into()].into_iter().chain(figures.map(|value| figure(value, unit)));
        (tells_more && figures[0].is_some()).then(|| cells.collect())
    });
    ReportTable::new([""].into_iter().chain(STATISTICS), rows)
}

/// Leaves out the columns that are 0 or empty for the whole run.
pub(super) fn by_group(report: &SingleRun, division: &Division) -> ReportTable {
    let summary = &report.summary;
    let has = |metric| summary.get(metric) > Some(0.0);
    let columns = [
        ("Players", "players", Unit::Number, true),
        ("Matched", "matched", Unit::Share, true),
        ("Abandoned", "abandoned", Unit::Share, has("abandoned")),
        ("Wait p50", "wait.p50", Unit::Seconds, true),
        ("p95", "wait.p95", Unit::Seconds, true),
        ("p99", "wait.p99", Unit::Seconds, true),
        ("Gap p95", "team_gap.p95", Unit::Points, has("team_gap.max")),
        ("Spread p95", "spread.p95", Unit::Points, has("spread.max") && report.has_teams()),
        ("Ping p95", "ping.p95", Unit::Milliseconds, has("ping.max")),
        ("Off role", "off_role", Unit::Share, has("off_role")),
        ("Size", "match_size.mean", Unit::Number, report.has_uneven_sizes()),
        ("With bots", "with_bots", Unit::Share, has("with_bots")),
    ];
    let columns = Vec::from_iter(columns.into_iter().filter(|&(.., is_wanted)| is_wanted));
    let rows = division.groups.iter().map(|(group, summary)| {
        let figures = columns.iter().map(|&(_, metric, unit, _)| figure(summary.get(metric), unit));
        let name = wording::group(division.by, group, report.run.band_width);
        [name].into_iter().chain(figures).collect()
    });
    let labels = columns.iter().map(|&(label, ..)| label.to_owned());
    ReportTable::new([capital(wording::division(division.by))].into_iter().chain(labels), rows)
}

/// The oldest of the tickets that were left.
pub(super) fn still_waiting(run: &Run) -> ReportTable {
    let left = run.tickets.iter().enumerate().filter(|(_, it)| it.ending == Ending::StillWaiting);
    let rows = left.take(MAX_LISTED).map(|(place, ticket)| {
        let obstacle = run.obstacle(place).unwrap_or_default();
        vec![ticket.id.to_string(), figure(Some(ticket.wait), Unit::Seconds), obstacle.into()]
    });
    ReportTable::new(["Still waiting", "For", "Obstacle"], rows).with_figures_in(1..2)
}

/// The commonest reasons.
pub(super) fn given_up(run: &Run) -> ReportTable {
    let mut counts = BTreeMap::<&str, usize>::new();
    for reason in run.tickets.iter().filter_map(|ticket| ticket.reason.as_deref()) {
        *counts.entry(reason).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let rows =
        counts.into_iter().take(5).map(|(reason, count)| vec![grouped(count), reason.into()]);
    ReportTable::new(["Given up", "Reason"], rows).with_figures_in(0..1)
}

pub(super) fn failures(run: &Run) -> ReportTable {
    let rows = run.rounds.failures.iter().map(|failure| {
        let first = figure(Some(failure.first_at), Unit::Seconds);
        vec![grouped(failure.rounds), first, failure.error.clone()]
    });
    ReportTable::new(["Failed rounds", "First at", "Error"], rows).with_figures_in(0..2)
}

pub(super) fn notices(run: &Run) -> ReportTable {
    let rows = run.notices.iter().map(|it| {
        let [first, last] = [it.first_at, it.last_at].map(|at| figure(Some(at), Unit::Seconds));
        vec![it.latest.code.clone(), grouped(it.rounds), first, last, it.latest.text.clone()]
    });
    let header = ["Notice", "Rounds", "First at", "Last at", "Latest"];
    ReportTable::new(header, rows).with_figures_in(1..4)
}

pub(super) fn log(run: &Run) -> ReportTable {
    ReportTable::new(["Log"], run.rounds.logs.iter().map(|line| vec![line.clone()]))
}

pub(super) fn limits(limits: &[CheckedLimit]) -> ReportTable {
    let rows = limits.iter().map(|it| {
        vec![it.limit.clone(), it.shown.clone(), if it.met { "met" } else { "MISSED" }.into()]
    });
    ReportTable::new(["Limit", "Figure", "Result"], rows).with_figures_in(1..2)
}
