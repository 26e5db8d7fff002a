//! One run, measured as a whole and by group.

use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    batch::{self, Progress},
    limits::{self, CheckedLimit},
};
use crate::{
    line_up::Match,
    measure::{By, Expectation, Group, Summary, Unit},
    record::Run,
    simulation::{Error, Simulation},
    wording::figure,
};

/// The most rows that a report shows of a list that could be as long as the run.
pub(crate) const MAX_LISTED: usize = 20;

pub struct SingleRun {
    pub(crate) simulation: Simulation,
    pub run: Run,
    pub(crate) first_matches: Vec<TimedMatch>,
    /// As JSON text, which takes a fraction of the memory.
    pub(crate) all_matches: Option<Vec<Box<RawValue>>>,
    pub(crate) summary: Summary,
    pub(crate) divisions: [Division; By::ALL.len()],
    pub(crate) limits: Vec<CheckedLimit>,
    pub(crate) notes: Vec<String>,
}

pub(crate) struct Division {
    pub(crate) by: By,
    pub(crate) groups: Vec<(Group, Summary)>,
}

#[derive(Serialize)]
pub(crate) struct TimedMatch {
    pub(crate) at: f64,
    #[serde(flatten)]
    pub(crate) made: Match,
}

impl SingleRun {
    /// With `lists_matches`, the JSON report holds every match.
    pub fn run(
        simulation: Simulation,
        expected: &[Expectation],
        lists_matches: bool,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let (mut first_matches, mut all_matches) = (Vec::new(), lists_matches.then(Vec::new));
        let run = batch::one(&simulation, progress, |at, proposal| {
            let timed = || TimedMatch { at, made: Match::of(proposal) };
            if let Some(all) = &mut all_matches {
                all.push(serde_json::value::to_raw_value(&timed()).expect("its keys are text"));
            }
            if first_matches.len() < MAX_LISTED {
                first_matches.push(timed());
            }
        })?;

        let sample = run.sample();
        let summary = sample.summary();
        let divisions = By::ALL.map(|by| {
            let groups = match &sample.split(by)[..] {
                [(only, _)] => vec![(only.clone(), summary.clone())],
                groups => groups.iter().map(|(group, it)| (group.clone(), it.summary())).collect(),
            };
            Division { by, groups }
        });
        let mut notes = [simulation.file_notes(), &run.notes].concat();
        let cut_short = ["abandoned", "expired", "given_up", "still_waiting"];
        let cut_short: f64 = cut_short.iter().filter_map(|share| summary.get(share)).sum();
        if cut_short > 0.01 {
            notes.push(format!(
                "{} of players got no match; their waits count only until they left or the run ended",
                figure(Some(cut_short), Unit::Share)
            ));
        }
        let limits = limits::check(expected, &[&limits::measure(expected, &sample)]);
        Ok(Self { simulation, run, first_matches, all_matches, summary, divisions, limits, notes })
    }

    /// In a duel the lobby's spread is its team gap, and a report need not show both.
    pub(crate) fn has_teams(&self) -> bool {
        self.summary.get("spread.mean") != self.summary.get("team_gap.mean")
    }

    pub(crate) fn has_uneven_sizes(&self) -> bool {
        self.summary.get("match_size.min") != self.summary.get("match_size.max")
    }

    /// The divisions with more than one group. A small run has none worth showing, and steady
    /// arrivals have no periods worth showing unless the scenario asks for them.
    pub(crate) fn telling_divisions(&self) -> impl Iterator<Item = &Division> {
        let Simulation { scenario, file, .. } = &self.simulation;
        let is_large = self.run.tickets.len() > 2 * MAX_LISTED;
        let varies =
            file.is_some() || scenario.world.period.is_some() || !scenario.world.is_steady();
        self.divisions.iter().filter(move |Division { by, groups }| {
            is_large && groups.len() > 1 && (varies || *by != By::Period)
        })
    }
}
