//! The page of one run.

use matchwright_wording::counted;

use super::{
    Html,
    charts::{Series, bars, histogram, timeline},
    definitions, document, element, grid, paragraphs, section, table,
};
use crate::{
    measure::{By, Summary, Unit},
    report::{run::facts, tables},
    study::single::{Division, SingleRun},
    wording::{self, capital, figure, time_span, title},
};

/// Fewer would make each point of a timeline mostly noise.
const TICKETS_PER_PERIOD: usize = 50;
const MAX_PERIODS: usize = 48;

pub(in crate::report) fn page(report: &SingleRun, problems: &[String]) -> String {
    let (simulation, run) = (&report.simulation, &report.run);
    let subtitle = format!(
        "{} made {} from {} in {}, with a round every {}. Seed {}.",
        simulation.trial.matcher.label,
        counted(run.matches.len(), "match", "matches"),
        counted(run.tickets.len(), "ticket", "tickets"),
        time_span(run.span.end - run.span.start),
        time_span(simulation.scenario.queue.tick.as_secs_f64()),
        run.seed,
    );
    let start = [
        paragraphs("alert", problems),
        cards(&report.summary),
        paragraphs("note", &report.notes),
        table(&tables::notices(run)),
        table(&tables::limits(&report.limits)),
        section("What players get", [spreads(report), table(&tables::overall(&report.summary))]),
        section("Over time", [over_time(report)]),
    ];
    let lists = [tables::failures, tables::still_waiting, tables::given_up, tables::log];
    let facts = facts(report).chain([("Parameters", simulation.trial.parameters.clone())]);
    let details = [definitions(facts)].into_iter().chain(lists.map(|list| table(&list(run))));
    let divisions = report.telling_divisions().map(|division| by_group(report, division));
    let parts = start.into_iter().chain(divisions).chain([section("The run", details)]);
    document(&title(simulation), &subtitle, parts)
}

fn cards(summary: &Summary) -> Html {
    let cards = [
        ("wait.p50", Unit::Seconds, "Median wait"),
        ("wait.p95", Unit::Seconds, "95% of waits are within"),
        ("team_gap.p95", Unit::Points, "95% of team gaps are within"),
        ("ping.p95", Unit::Milliseconds, "95% of pings are within"),
        ("matched", Unit::Share, "Players matched"),
        ("with_bots", Unit::Share, "Matches with bots"),
    ];
    let cards = cards.into_iter().filter_map(|(metric, unit, label)| {
        let value = summary.get(metric).filter(|&value| value > 0.0 || metric != "with_bots")?;
        let parts = [element("span", "", label), element("b", "", &figure(Some(value), unit))];
        Some(Html::from_iter(parts).within("div", "card"))
    });
    grid("cards", cards)
}

fn spreads(report: &SingleRun) -> Html {
    let sample = report.run.sample();
    let charts = [
        ("Wait", "wait", "players", Unit::Seconds, true),
        ("Team gap", "team_gap", "matches", Unit::Points, true),
        ("Lobby spread", "spread", "matches", Unit::Points, report.has_teams()),
        ("Ping", "ping", "players", Unit::Milliseconds, true),
    ];
    let charts = charts.into_iter().filter(|&(.., is_wanted)| is_wanted);
    let charts = charts
        .map(|(name, measure, of, unit, _)| histogram(name, of, &sample.values(measure), unit));
    let sizes = report.has_uneven_sizes().then(|| {
        let sizes = sample.values("match_size");
        let equal = sizes.chunk_by(|a, b| a == b);
        let (names, shares): (Vec<_>, _) =
            equal.map(|it| (it[0].to_string(), Some(it.len() as f64 / sizes.len() as f64))).unzip();
        let series = [("Share of matches", shares)];
        bars("Match size", "Players, without bots", &names, &series, Unit::Share)
    });
    grid("charts", charts.chain(sizes))
}

fn series<'a>(
    summaries: impl Iterator<Item = &'a Summary> + Clone,
    metrics: &[(&'static str, &str)],
) -> Vec<Series> {
    let of = |metric| summaries.clone().map(|summary| summary.get(metric)).collect();
    metrics.iter().map(|&(name, metric)| (name, of(metric))).collect()
}

const WAITS: [(&str, &str); 2] = [("Median", "wait.p50"), ("p95", "wait.p95")];

fn over_time(report: &SingleRun) -> Html {
    let run = &report.run;
    let seconds = run.span.end - run.span.start;
    let count = (run.tickets.len() / TICKETS_PER_PERIOD).min(seconds as usize).min(MAX_PERIODS);
    if count < 3 {
        return Html::default();
    }
    let periods = Vec::from_iter(run.periods(count).map(|period| period.summary()));
    let minutes = seconds / 60.0 / count as f64;
    let arrivals = periods.iter().map(|period| Some(period.get("players")? / minutes));
    let arrivals = [("Players a minute", arrivals.collect())];
    let waits = series(periods.iter(), &WAITS);
    let charts = [
        timeline("Wait, by when players joined", seconds, &waits, Unit::Seconds),
        timeline("Arrivals", seconds, &arrivals, Unit::Number),
    ];
    grid("charts", charts)
}

fn by_group(report: &SingleRun, division: &Division) -> Html {
    let name = wording::division(division.by);
    let axis = if division.by == By::Band { "Rating, from".into() } else { capital(name) };
    let groups = Vec::from_iter(division.groups.iter().map(|(group, _)| match division.by {
        By::Band => group.to_string(),
        by => wording::group(by, group, report.run.band_width),
    }));
    let chart = |title, metrics: &[_], unit| {
        let summaries = division.groups.iter().map(|(_, summary)| summary);
        bars(title, &axis, &groups, &series(summaries, metrics), unit)
    };
    let gaps = [("Median", "team_gap.p50"), ("p95", "team_gap.p95")];
    let charts = [chart("Wait", &WAITS, Unit::Seconds), chart("Team gap", &gaps, Unit::Points)];
    let content = [grid("charts", charts), table(&tables::by_group(report, division))];
    section(&format!("By {name}"), content)
}
