//! `matchwright sim sweep`.

use std::str::FromStr;

use anyhow::Context;
use matchwright_service::text::printable;
use matchwright_sim::{Better, Metric, Run};
use serde::Serialize;
use serde_json::json;

use super::{
    Problems,
    batch::{self, mean},
    html,
    limits::{self, Checked},
    plot,
    setup::{Setup, write_file},
    tables::Table,
    wording::{capital, figure, title},
};
use crate::{
    output::{counted, print},
    reply,
};

/// One for each letter that marks a point.
const MAX_VALUES: usize = 26;

#[derive(clap::Args)]
pub(super) struct SweepArgs {
    #[command(flatten)]
    setup: Setup,

    /// A key and its values, as in queue.tick=1s,2s,5s or params.window.max=200..800:100
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Variation,

    /// How many seeds each value runs under [default: 3, or 1 with --tickets]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=200))]
    seeds: Option<u16>,

    /// The figure that is drawn across
    #[arg(long, value_name = "METRIC", default_value = "wait.p95")]
    wait: Metric,

    /// The figure that is drawn upward
    #[arg(long, value_name = "METRIC", default_value = "team_gap.p95")]
    quality: Metric,
}

#[derive(Debug, Clone, PartialEq)]
struct Variation {
    key: String,
    values: Vec<String>,
}

pub(super) struct Sweep {
    pub(super) title: String,
    pub(super) key: String,
    pub(super) seeds: usize,
    /// Wait and quality, and then the share matched, without which those two can mislead.
    pub(super) metrics: [Metric; 3],
    pub(super) points: Vec<Point>,
    pub(super) failures: Vec<String>,
    pub(super) notes: Vec<String>,
}

/// Its fields are the names in `--json`.
#[derive(Serialize)]
pub(super) struct Point {
    pub(super) value: String,
    pub(super) wait: Option<f64>,
    pub(super) quality: Option<f64>,
    matched: Option<f64>,
    /// Whether another value is as good in all three, and better in one.
    pub(super) beaten: bool,
    limits: Vec<Checked>,
}

pub(super) fn run(args: &SweepArgs) -> anyhow::Result<Problems> {
    let setup = &args.setup;
    setup.check_outputs(&[])?;
    let sweep = sweep(args)?;
    write_file(&setup.html, |file| file.write_all(html::sweep::page(&sweep).as_bytes()))?;
    print(&if setup.json { sweep.json() } else { sweep.text() })?;
    reply::notes(&sweep.notes);
    let all_miss = sweep.points.iter().all(|point| point.limits.iter().any(|limit| !limit.met));
    let missed = all_miss.then(|| format!("no value of {} meets every limit", sweep.key));
    Ok(sweep.failures.into_iter().chain(missed).collect())
}

fn sweep(args: &SweepArgs) -> anyhow::Result<Sweep> {
    let (setup, Variation { key, values }) = (&args.setup, &args.vary);
    let mut loader = setup.loader();
    let simulations = values.iter().map(|value| {
        let setting = format!("{key}={value}");
        let loaded = loader.load(None, std::slice::from_ref(&setting));
        Ok((setting.clone(), loaded.with_context(|| format!("with {setting}"))?))
    });
    let simulations = simulations.collect::<anyhow::Result<Vec<_>>>()?;

    let seeds = args.seeds.map_or(if setup.tickets.is_some() { 1 } else { 3 }, usize::from);
    let matched = "matched".parse().map_err(anyhow::Error::msg)?;
    let metrics = [args.wait.clone(), args.quality.clone(), matched];
    let batch = batch::many(&simulations, seeds, |run: &Run| {
        let sample = run.sample();
        (metrics.each_ref().map(|it| it.value(&sample)), limits::measure(&setup.expect, &sample))
    })?;

    let means =
        Vec::from_iter(batch.figures.iter().map(|runs| {
            [0, 1, 2].map(|metric| mean(runs.iter().map(|(figures, _)| figures[metric])))
        }));
    let points = values.iter().zip(&means).zip(&batch.figures).map(|((value, own), runs)| {
        let (&[wait, quality, matched], runs) = (own, runs.iter().map(|(_, limits)| &limits[..]));
        let beaten = means.iter().any(|other| beats(other, own, &metrics));
        let limits = limits::check(&setup.expect, &Vec::from_iter(runs));
        Point { value: value.clone(), wait, quality, matched, beaten, limits }
    });
    Ok(Sweep {
        points: points.collect(),
        title: title(&simulations[0].1),
        key: key.clone(),
        notes: [loader.notes(), batch.notes].concat(),
        failures: batch.failures,
        seeds,
        metrics,
    })
}

fn beats(one: &[Option<f64>; 3], other: &[Option<f64>; 3], metrics: &[Metric; 3]) -> bool {
    let is_as_good = |place: usize| match (one[place].zip(other[place]), metrics[place].better()) {
        (Some((one, other)), Better::Lower) => one <= other,
        (Some((one, other)), Better::Higher) => one >= other,
        _ => false,
    };
    one != other && (0..3).all(is_as_good)
}

impl Sweep {
    pub(super) fn basis(&self) -> String {
        format!("Each figure is the mean over {}.", counted(self.seeds, "seed", "seeds"))
    }

    /// With `has_letters`, each row starts with the letter of its point.
    pub(super) fn table(&self, has_letters: bool) -> Table {
        let skipped = usize::from(!has_letters);
        let rows = self.points.iter().zip('a'..).map(|(point, letter)| {
            let figures = [point.wait, point.quality, point.matched].into_iter().zip(&self.metrics);
            let missed = point.limits.iter().filter(|limit| !limit.met);
            let missed = missed.map(|limit| format!("misses {} ({})", limit.limit, limit.shown));
            let mut remarks = Vec::from_iter(missed);
            if remarks.is_empty() && !point.limits.is_empty() {
                remarks.push("meets every limit".into());
            }
            remarks.extend(point.beaten.then(|| "beaten by another value".into()));
            let cells = figures.map(|(value, metric)| figure(value, metric.unit()));
            let start = [letter.to_string(), point.value.clone()];
            start.into_iter().skip(skipped).chain(cells).chain([remarks.join("; ")]).collect()
        });
        let names = self.metrics.iter().map(|metric| capital(&metric.words()));
        let header = [String::new(), self.key.clone()].into_iter().chain(names);
        Table::new(header.skip(skipped).chain([String::new()]), rows)
            .with_figures_in(2 - skipped..5 - skipped)
    }

    /// The letter, wait and quality of each point that has both.
    pub(super) fn places(&self) -> impl Iterator<Item = (char, &Point, [f64; 2])> {
        let lettered = self.points.iter().zip('a'..);
        lettered.filter_map(|(point, letter)| Some((letter, point, [point.wait?, point.quality?])))
    }

    fn text(&self) -> String {
        let places = Vec::from_iter(self.places().map(|(letter, _, place)| (letter, place)));
        let [wait, quality, _] = &self.metrics;
        let heading = format!("{}. {}\n", printable(&self.title), self.basis());
        [heading, self.table(true).text(), plot::scatter(&places, wait, quality)].join("\n")
    }

    fn json(&self) -> String {
        let report = json!({
            "key": self.key,
            "wait": self.metrics[0].to_string(),
            "quality": self.metrics[1].to_string(),
            "seeds": self.seeds,
            "points": self.points,
            "failures": self.failures,
            "notes": self.notes,
        });
        report.to_string()
    }
}

impl FromStr for Variation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, values) =
            text.split_once('=').ok_or("give KEY=VALUES, as in queue.tick=1s,2s")?;
        let range = values.split_once("..").filter(|(from, _)| from.trim().parse::<f64>().is_ok());
        let values = match range {
            Some((from, rest)) => steps(from, rest).ok_or(
                "a range is FROM..TO:STEP and goes up, as in 200..800:100; list other values with commas",
            )?,
            None => split(values),
        };
        match values.len() {
            _ if key.trim() == "seed" => {
                Err("every value runs under the same seeds; give --seeds".into())
            }
            _ if values.iter().any(String::is_empty) => Err("one of the values is empty".into()),
            2..=MAX_VALUES => Ok(Self { key: key.trim().into(), values }),
            _ => Err(format!("give 2 to {MAX_VALUES} values, with commas between them")),
        }
    }
}

/// Stops one past the limit.
fn steps(from: &str, rest: &str) -> Option<Vec<String>> {
    let (to, step) = rest.split_once(':')?;
    let [from, to, step] = [from, to, step].map(|text| text.trim().parse::<f64>().ok());
    let (from, to, step) = (from?, to?, step.filter(|&step| step > 0.0)?);
    let values = (0..=MAX_VALUES).map(|n| ((from + step * n as f64) * 1e9).round() / 1e9 + 0.0);
    (from < to).then(|| values.take_while(|&value| value <= to).map(|it| it.to_string()).collect())
}

/// At each comma outside brackets and quotes, so that a value may be a list or a table.
fn split(values: &str) -> Vec<String> {
    let (mut depth, mut is_quoted) = (0, false);
    let parts = values.split(|character| {
        match character {
            '"' => is_quoted = !is_quoted,
            '[' | '{' if !is_quoted => depth += 1,
            ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && !is_quoted
    });
    parts.map(|part| part.trim().into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_a_list_or_a_range() {
        let values = |text: &str| text.parse::<Variation>().map(|it| it.values.join(" | "));
        assert_eq!(values("a.b=1s, 2s").unwrap(), "1s | 2s");
        assert_eq!(values("a=0..0.3:0.1").unwrap(), "0 | 0.1 | 0.2 | 0.3");
        assert_eq!(values(r#"a=[],[["x,]", "y"]]"#).unwrap(), r#"[] | [["x,]", "y"]]"#);
        assert_eq!(values("a=../old.wasm,new.wasm").unwrap(), "../old.wasm | new.wasm");
        for wrong in ["a", "a=1", "a=1,,2", "a=1..5", "a=5..1:1", "a=0..1e9:1", "a=0..1:0"] {
            assert!(values(wrong).is_err(), "{wrong}");
        }
    }
}
