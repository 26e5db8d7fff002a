//! `matchwright sim compare`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use matchwright_service::text::printable;
use matchwright_sim::{Better, Difference, MIN_PAIRS, Metric, Run, Verdict, differences};
use serde_json::{Value, json};

use super::{
    Problems, batch, html,
    limits::{self, Checked},
    setup::{Setup, write_file},
    tables::Table,
    wording::{NO_DATA, capital, figure, listed, title, with_decimals},
};
use crate::{
    output::{counted, print, table},
    reply,
    words::joined,
};

/// Few, since each makes the test stricter for the others.
const USUAL_METRICS: [&str; 9] = [
    "wait.p50",
    "wait.p95",
    "wait.p99",
    "team_gap.mean",
    "team_gap.p95",
    "spread.mean",
    "ping.mean",
    "matched",
    "with_bots",
];

/// Smaller parts of a file share too many matches to count as separate trials.
const MIN_TICKETS_IN_PART: usize = 100;

#[derive(clap::Args)]
pub(super) struct CompareArgs {
    #[command(flatten)]
    setup: Setup,

    /// B's scenario [default: the first]
    #[arg(value_name = "OTHER", required_unless_present = "change")]
    other: Option<PathBuf>,

    /// Set one key for B alone, as in params.strategy=optimal or queue.function=new.wasm; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    change: Vec<String>,

    /// How many seeds each runs under; it takes 6 for any difference to be significant
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=200))]
    seeds: u16,

    /// Compare this in place of the usual figures, as in 'wait.p95[party_size=5]'; may be repeated
    #[arg(long, value_name = "METRIC")]
    metric: Vec<Metric>,
}

pub(super) struct Comparison {
    pub(super) title: String,
    /// What A and B are.
    pub(super) sides: [String; 2],
    /// What one pair of figures comes from, and what several do.
    pub(super) trial: [&'static str; 2],
    pub(super) pairs: usize,
    pub(super) metrics: Vec<(Metric, Difference)>,
    pub(super) limits: Vec<Checked>,
    pub(super) failures: Vec<String>,
    pub(super) notes: Vec<String>,
}

pub(super) fn run(args: &CompareArgs) -> anyhow::Result<Problems> {
    let setup = &args.setup;
    setup.check_outputs(&[])?;
    let comparison = compare(args)?;
    write_file(&setup.html, |file| file.write_all(html::compare::page(&comparison).as_bytes()))?;
    print(&if setup.json { comparison.json().to_string() } else { comparison.text() })?;
    reply::notes(&comparison.notes);
    Ok(comparison.failures.iter().cloned().chain(limits::missed(&comparison.limits)).collect())
}

fn compare(args: &CompareArgs) -> anyhow::Result<Comparison> {
    let (setup, mut loader) = (&args.setup, args.setup.loader());
    let is_seed =
        |change: &String| change.split('=').next().is_some_and(|key| key.trim() == "seed");
    ensure!(!args.change.iter().any(is_seed), "A and B share their seeds; give --seed instead");
    let a = loader.load(None, &[])?;
    let b = loader.load(args.other.as_deref(), &args.change).context("in B")?;
    let mut notes = loader.notes();
    if !a.scenario.has_the_arrivals_of(&b.scenario) {
        notes.push("A and B differ in their players, and not only in their queues".into());
    }

    let usual = USUAL_METRICS.iter().filter_map(|name| name.parse().ok());
    let metrics = if args.metric.is_empty() { usual.collect() } else { args.metric.clone() };
    let wanted = usize::from(args.seeds);
    let (seeds, parts, trial) = match &a.file {
        Some(file) => {
            let parts = (file.tickets.len() / MIN_TICKETS_IN_PART).clamp(1, wanted);
            (1, parts, ["part of the file", "parts of the file"])
        }
        None => (wanted, 1, ["seed", "seeds"]),
    };
    let first = setup.scenario.as_ref().map(|path| path.display().to_string());
    let first = first.unwrap_or_else(|| a.trial.matcher.label.clone());
    let second = args.other.as_ref().map_or_else(|| "A".into(), |path| path.display().to_string());
    let changes = (!args.change.is_empty()).then(|| format!(" with {}", listed(&args.change)));
    let (title, sides) = (title(&a), [first, second + &changes.unwrap_or_default()]);

    let batch = batch::many(&[("A".into(), a), ("B".into(), b)], seeds, |run: &Run| {
        let parts = run.equal_parts(parts);
        let figures = parts.map(|part| Vec::from_iter(metrics.iter().map(|it| it.value(&part))));
        (Vec::from_iter(figures), limits::measure(&setup.expect, &run.sample()))
    })?;
    let trials = |side: usize| batch.figures[side].iter().flat_map(|(parts, _)| parts);
    let pairs =
        |metric: usize| trials(0).zip(trials(1)).map(|(a, b)| [a[metric], b[metric]]).collect();
    let found = differences((0..metrics.len()).map(pairs).collect());
    let mut metrics = Vec::from_iter(metrics.into_iter().zip(found));
    if args.metric.is_empty() {
        let is_unused = |figure: Option<f64>| figure.is_none_or(|figure| figure == 0.0);
        metrics.retain(|(_, found)| !(is_unused(found.a) && is_unused(found.b)));
    }
    let of_b = Vec::from_iter(batch.figures[1].iter().map(|(_, limits)| &limits[..]));
    let limits = limits::check(&setup.expect, &of_b);
    notes.extend(batch.notes);
    let (pairs, failures) = (seeds * parts, batch.failures);
    Ok(Comparison { title, sides, trial, pairs, metrics, limits, failures, notes })
}

/// How B stands, where the difference is real.
pub(super) fn standing(metric: &Metric, found: &Difference) -> Option<&'static str> {
    let is_lower = found.b < found.a;
    (found.verdict == Verdict::Real).then_some(match (metric.better(), is_lower) {
        (Better::Lower, true) | (Better::Higher, false) => "better",
        (Better::Lower, false) | (Better::Higher, true) => "worse",
        (Better::Neither, true) => "lower",
        (Better::Neither, false) => "higher",
    })
}

pub(super) fn verdict(metric: &Metric, found: &Difference) -> String {
    match found.verdict {
        Verdict::Real => format!("B is {}", standing(metric, found).unwrap_or_default()),
        Verdict::CouldBeChance => "could be chance".into(),
        Verdict::Identical => "identical".into(),
        Verdict::TooFewPairs => "too few runs to tell".into(),
        Verdict::NoData => "a run had no data".into(),
    }
}

impl Comparison {
    pub(super) fn basis(&self) -> String {
        let [one, many] = self.trial;
        format!("Each figure is the mean over {}.", counted(self.pairs, one, many))
    }

    pub(super) fn table(&self) -> Table {
        let rows = self.metrics.iter().map(|(metric, found)| {
            let change = match found.a.zip(found.b) {
                Some((a, b)) if a == b => "0%".into(),
                Some((a, b)) if a != 0.0 => format!("{:+.1}%", (b - a) / a.abs() * 100.0),
                _ => NO_DATA.into(),
            };
            let [a, b] = [found.a, found.b].map(|value| figure(value, metric.unit()));
            let p = found.p.map_or(NO_DATA.into(), |p| match p < 0.001 {
                true => "<0.001".into(),
                false => with_decimals(p, 3),
            });
            vec![capital(&metric.words()), a, b, change, p, verdict(metric, found)]
        });
        Table::new(["", "A", "B", "Change", "p", "Verdict"], rows).with_figures_in(1..5)
    }

    /// Whole sentences.
    pub(super) fn conclusion(&self) -> Vec<String> {
        let has = |verdict| self.metrics.iter().any(|(_, found)| found.verdict == verdict);
        let real = ["better", "worse", "lower", "higher"].into_iter().filter_map(|word| {
            let metrics = self.metrics.iter().filter(|it| standing(&it.0, &it.1) == Some(word));
            let names = Vec::from_iter(metrics.map(|(metric, _)| metric.words()));
            (!names.is_empty())
                .then(|| format!("B is {word}, beyond chance, in {}.", listed(&names)))
        });
        let mut sentences = Vec::from_iter(real);
        let trials = self.trial[1];
        sentences.extend(match sentences.is_empty() {
            _ if has(Verdict::TooFewPairs) && self.trial[0] == "seed" => Some(format!(
                "No difference can be told from chance with fewer than {MIN_PAIRS} {trials}; raise --seeds."
            )),
            _ if has(Verdict::TooFewPairs) => Some(format!(
                "No difference can be told from chance with fewer than {MIN_PAIRS} {trials}, \
                 of {MIN_TICKETS_IN_PART} tickets each."
            )),
            false => has(Verdict::CouldBeChance).then(|| "The other differences could be chance.".into()),
            true if has(Verdict::CouldBeChance) => Some(format!(
                "Every difference could be chance. A small one may still show with more {trials}."
            )),
            true if has(Verdict::Identical) => Some("A and B gave the same figures every time.".into()),
            true => Some("There was no data to compare.".into()),
        });
        if !self.failures.is_empty() {
            sentences.insert(0, "Some runs failed, so do not rely on these figures.".into());
        }
        sentences
    }

    fn text(&self) -> String {
        let [a, b] = self.sides.clone();
        let conclusion = self.conclusion();
        let sections = [
            table([["A".into(), a], ["B".into(), b]]),
            self.table().text(),
            limits::table(&self.limits).text(),
            String::from_iter(
                [&self.basis()]
                    .into_iter()
                    .chain(&conclusion)
                    .map(|it| format!("{}\n", printable(it))),
            ),
        ];
        joined(sections, "\n")
    }

    fn json(&self) -> Value {
        let metrics = self.metrics.iter().map(|(metric, found)| (metric.to_string(), json!(found)));
        json!({
            "a": self.sides[0],
            "b": self.sides[1],
            "metrics": Value::from_iter(metrics),
            "conclusion": self.conclusion().join(" "),
            "limits": self.limits,
            "failures": self.failures,
            "notes": self.notes,
        })
    }
}
