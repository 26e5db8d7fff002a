//! One round's report, for a terminal.

use matchwright_host::REMEMBERED_BYTES;
use matchwright_model::printable;
use matchwright_wording::{counted, grouped, names, number, size, table};
use serde_json::{Map, Value};

use super::{RoundReport, Waiting};
use crate::line_up::{Match, value};

pub(super) fn render(report: &RoundReport) -> String {
    let matches = report.matches.iter().zip(1..).map(|(game, number)| describe(game, number));
    let waiting = report.waiting.iter().map(|ticket| {
        [
            ticket.id.clone(),
            format!("{} s", number(ticket.waited)),
            names::in_words(names::window, numbers(&ticket.windows)),
            obstacle(ticket),
        ]
    });
    let given_up = report.given_up.iter().map(|ended| [ended.id.clone(), ended.reason.clone()]);
    let (cost, limits) = (&report.cost, &report.limits);
    let millis = |millis| format!("{} ms", number(millis));
    let costs = [
        ["fuel".into(), grouped(cost.fuel), grouped(limits.fuel)],
        ["memory".into(), size(cost.memory_bytes), size(limits.memory_bytes)],
        ["time".into(), millis(cost.millis), millis(limits.millis)],
    ];
    let remembered = Some(report.remembered_bytes).filter(|&bytes| bytes > 0);
    let remembered =
        remembered.map(|bytes| ["remembered".into(), size(bytes), size(REMEMBERED_BYTES)]);
    let notices = report.notices.iter().map(|notice| [notice.code.clone(), notice.text.clone()]);
    let sections = [
        Some(summary(report)),
        Some(String::from_iter(matches)).filter(|matches| !matches.is_empty()),
        section(["Waiting", "For", "Windows", "Obstacle"], waiting),
        section(["Given up", "Reason"], given_up),
        section(["Notice", "Text"], notices),
        section(["Log"], report.logs.iter().map(|line| [line.clone()])),
        section(["Cost", "Used", "Limit"], costs.into_iter().chain(remembered)),
    ];
    Vec::from_iter(sections.into_iter().flatten()).join("\n")
}

fn section<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Option<String> {
    let mut rows = rows.into_iter().peekable();
    rows.peek()?;
    Some(table([heading.map(String::from)].into_iter().chain(rows)))
}

fn summary(report: &RoundReport) -> String {
    let mut outcome = match report.error {
        Some(_) => vec!["the run failed".to_owned()],
        None => vec![counted(report.matches.len(), "match", "matches")],
    };
    for (count, one, many) in [
        (report.waiting.len(), "waiting", "waiting"),
        (report.given_up.len(), "given up", "given up"),
        (
            report.rejected_proposals,
            "overlapping proposal rejected",
            "overlapping proposals rejected",
        ),
        (report.not_yet_joined, "more ticket joins later", "more tickets join later"),
    ] {
        outcome.extend((count > 0).then(|| counted(count, one, many)));
    }
    let (function, tickets) =
        (printable(&report.function), counted(report.tickets, "ticket", "tickets"));
    format!("{function} over {tickets} at {} s: {}\n", number(report.now), outcome.join(", "))
}

fn describe(game: &Match, place: usize) -> String {
    let mut facts = Vec::from_iter(game.region.iter().map(|region| format!("region {region}")));
    facts.extend(game.score.map(|score| format!("score {}", number(score))));
    facts.extend(game.properties.iter().filter_map(Value::as_object).map(pairs));
    facts.extend(game.opens_backfill.then(|| "opens a backfill".into()));
    let empty = game.empty_places.iter().sum::<u32>() as usize;
    facts.extend((empty > 0).then(|| counted(empty, "empty place", "empty places")));

    let mut rows = vec![[format!("Match {place}"), game.line_up()]];
    let reasons = names::in_words(names::reason, numbers(&game.explain));
    let details = [facts.join(", "), reasons].into_iter().chain(game.notes.iter().cloned());
    rows.extend(details.filter(|line| !line.is_empty()).map(|line| [String::new(), line]));
    table(rows)
}

fn obstacle(ticket: &Waiting) -> String {
    let clears = ticket.clears_in_seconds.map(|seconds| format!("clears in {} s", number(seconds)));
    Vec::from_iter(ticket.obstacle.iter().cloned().chain(clears)).join("; ")
}

fn numbers(named: &Map<String, Value>) -> impl Iterator<Item = (&String, f64)> {
    named.iter().map(|(name, it)| (name, it.as_f64().unwrap_or(f64::NAN)))
}

fn pairs(named: &Map<String, Value>) -> String {
    Vec::from_iter(named.iter().map(|(name, it)| format!("{name} {}", value(it)))).join(", ")
}
