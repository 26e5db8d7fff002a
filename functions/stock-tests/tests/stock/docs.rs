//! The pages of `docs/functions`, held against the modules.

use matchwright_host::Limits;
use matchwright_stock_tests::{Party, module, solo};
use serde_json::{Value, json};

use crate::run;

fn page(name: &str) -> String {
    let path = format!("{}/../../docs/functions/{name}.md", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

/// The cells of each row of the tables whose first heading is `heading`.
fn rows<'a>(page: &'a str, heading: &str) -> Vec<Vec<&'a str>> {
    let tables = page.split("\n\n").filter(|part| part.starts_with(&format!("| {heading} |")));
    let cells = |row: &'a str| row.split('|').skip(1).map(str::trim).collect();
    tables.flat_map(|table| table.lines().skip(2).map(cells)).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|part| part.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn every_snippet_is_accepted() {
    for (page_name, function) in
        [("shared", "duel"), ("duel", "duel"), ("teams", "teams"), ("buckets", "buckets")]
    {
        let page = page(page_name);
        assert!(!blocks(&page, "toml").is_empty());
        for snippet in blocks(&page, "toml") {
            let parameters = toml::from_str::<Value>(snippet).unwrap().to_string();
            module(function).check_parameters(&parameters, &Limits::default()).expect(snippet);
        }
    }
}

/// The tickets of a page's table that have joined by `now`.
fn tickets(table: &str, now: f64) -> Vec<Party> {
    let mut lines = table.lines().map(|line| line.split(','));
    let (headings, mut parties) = (lines.next().unwrap(), Vec::<Party>::new());
    for cells in lines {
        let mut row = solo("", 0).unrated();
        for (heading, cell) in headings.clone().zip(cells) {
            row = match (heading, heading.strip_prefix("rtt."), cell.parse::<f64>()) {
                ("id", ..) => Party { id: cell.into(), ..row },
                ("joined", _, Ok(joined)) => row.waited(now - joined),
                (_, Some(region), Ok(rtt_ms)) => row.ping(region, rtt_ms),
                (.., Ok(number)) => row.with(heading, number),
                _ => row.with(heading, cell),
            };
        }
        match parties.last_mut().filter(|party| party.id == row.id) {
            Some(party) => party.players.extend(row.players),
            None => parties.push(row),
        }
    }
    parties.into_iter().filter(|party| party.wait >= 0.0).collect()
}

#[test]
fn every_worked_example_gives_the_matches_shown() {
    for (page_name, function) in [
        ("shared", "duel"),
        ("duel", "duel"),
        ("teams", "teams"),
        ("buckets", "buckets"),
        ("flexmatch", "flexmatch"),
    ] {
        let page = page(page_name);
        let example = page.split("\n## ").find(|section| section.starts_with("Example")).unwrap();
        let parameters = match (&blocks(example, "toml")[..], &blocks(example, "json")[..]) {
            ([text, ..], _) => toml::from_str(text).unwrap(),
            (_, [text, ..]) => serde_json::from_str(text).unwrap(),
            _ => json!({}),
        };
        let moments = rows(example, "`--now`");
        assert!(!moments.is_empty());
        for moment in moments {
            let pool = tickets(blocks(example, "csv")[0], moment[0].parse().unwrap());
            let lineups = run(function, parameters.clone(), &pool).lineups();
            let shown: Vec<_> = lineups
                .iter()
                .map(|lineup| format!("`{}`", lineup.trim_start_matches(" v ")))
                .collect();
            assert_eq!(
                if shown.is_empty() { "none".into() } else { shown.join(", ") },
                moment[1],
                "{page_name} at {}",
                moment[0]
            );
        }
    }
}
