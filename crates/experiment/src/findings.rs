//! What an experiment's tallies show.

use std::{collections::BTreeMap, time::Duration};

use matchwright_evidence::{
    Difference, Ending, MIN_PAIRS, Metric, USUAL_METRICS, Unit, Verdict, rounded,
    sparse_differences,
    wording::{figure, real_differences, standing},
};
use matchwright_model::Time;
use matchwright_proto::v1;

use crate::{
    counting::Visit,
    limits::{Candidate, blame},
    part::{Part, UNITS},
    record::Experiment,
    schedule::Side,
    tally::Tally,
};

const MORE_METRICS: [&str; 3] = ["wait.mean", "abandoned", "favourite_won"];

/// When more of the matched tickets than this went to the other side, the report says so.
const MANY_CROSSED: f64 = 0.1;

/// All that is known of one experiment.
pub struct Evidence {
    experiment: Experiment,
    now: Time,
    units: BTreeMap<(u32, Side), Tally>,
    candidate: Candidate,
    /// Whether history has counted anything.
    has_history: bool,
}

impl Evidence {
    /// `stored` is history's tallies, each under its part.
    pub fn new(experiment: Experiment, stored: Vec<(String, Tally)>, now: Time) -> Self {
        let (units, candidate, has_history) =
            (BTreeMap::new(), Candidate::default(), !stored.is_empty());
        let mut evidence = Self { experiment, now, units, candidate, has_history };
        for (part, tally) in stored.iter().filter_map(|(name, it)| Some((Part::read(name)?, it))) {
            evidence.add_to_unit(&part, tally);
            evidence.add_to_candidate(part, tally);
        }
        evidence
    }

    /// They count with the time that they have spent, so that to match nobody is no way to look fast.
    pub fn add_waiting<'v>(&mut self, waiting: impl IntoIterator<Item = Visit<'v>>) {
        let divisions = self.experiment.divisions();
        // Under a limit, only those who have waited unusually long count as left unmatched.
        let usual = self.side(Side::A).waits.percentile(99.0).map(Duration::from_secs_f64);
        let patience = usual.unwrap_or_default().max(self.experiment.schedule.period());
        for visit in waiting {
            for (part, tally) in self.experiment.parts(&visit, &divisions) {
                self.add_to_unit(&part, &tally);
            }
            let ending = if visit.wait > patience { Ending::StillWaiting } else { Ending::Matched };
            for (part, tally) in self.experiment.parts(&Visit { ending, ..visit }, &divisions) {
                self.add_to_candidate(part, &tally);
            }
        }
    }

    /// Why the experiment should stop, if it should.
    pub fn breach(&self) -> Option<String> {
        self.experiment.limits().find_map(|limit| self.candidate.breach(&limit))
    }

    /// All but the queue's name. This takes a few milliseconds.
    pub fn report(&self) -> v1::ExperimentReport {
        let pairs = self.experiment.schedule.pairs_by(self.experiment.end().unwrap_or(self.now));
        let (metrics, sides) = (self.differences(pairs), Side::BOTH.map(|side| self.side(side)));
        let limits = self.experiment.limits().map(|limit| v1::ExperimentLimit {
            limit: limit.to_string(),
            value: self.candidate.value(&limit),
            // The figure moves on after a stop, as those who waited are matched.
            broken: self.experiment.reason.starts_with(&blame(&limit))
                || self.candidate.breach(&limit).is_some(),
        });
        let described = metrics
            .iter()
            .map(|(metric, found)| (metric.to_string(), describe(metric, found, &sides)));
        let at_most = |count: u64| count.try_into().unwrap_or(u32::MAX);
        v1::ExperimentReport {
            queue: String::new(),
            experiment: Some(self.experiment.describe(self.now)),
            pairs: at_most(pairs),
            players_a: at_most(sides[0].all_players()),
            players_b: at_most(sides[1].all_players()),
            metrics: described.collect(),
            limits: limits.collect(),
            conclusion: conclusion(&metrics, pairs),
            notes: self.notes(&sides, pairs),
        }
    }

    fn differences(&self, pairs: u64) -> Vec<(Metric, Difference)> {
        let names = USUAL_METRICS.into_iter().chain(MORE_METRICS);
        let metrics = Vec::from_iter(names.filter_map(|name| name.parse::<Metric>().ok()));
        let figures = metrics.iter().map(|metric| {
            let of = |unit, side| self.units.get(&(unit, side))?.figure(metric).map(rounded);
            let units = 0..pairs.min(UNITS.into()) as u32;
            units.map(|unit| Side::BOTH.map(|side| of(unit, side))).collect()
        });
        let found = sparse_differences(figures.collect());
        metrics.into_iter().zip(found).collect()
    }

    fn notes(&self, sides: &[Tally; 2], pairs: u64) -> Vec<String> {
        let total = |of: fn(&Tally) -> u64| sides.iter().map(of).sum::<u64>() as f64;
        let matched =
            total(|it| it.tickets * it.players_who(Ending::Matched) / it.all_players().max(1));
        let (crossed, mut notes) = (total(|it| it.crossed) / matched.max(1.0), Vec::new());
        if crossed > MANY_CROSSED {
            notes.push(format!(
                "{} of the matched tickets waited into the other side's turn, which blurs the \
                 difference; a period of ten or more typical waits would not",
                figure(Some(crossed.min(1.0)), Unit::Share)
            ));
        }
        if !self.has_history && pairs > 0 {
            notes.push(
                "history has no ticket of this experiment; either none has ended, or no frontend \
                 is recording them"
                    .into(),
            );
        }
        if total(|it| it.matches) > 0.0 && total(|it| it.results) == 0.0 {
            notes.push(
                "wins by the favourite need results, of matches whose teams' ratings differ".into(),
            );
        }
        notes
    }

    fn side(&self, side: Side) -> Tally {
        let mut whole = Tally::default();
        self.units.iter().filter(|(key, _)| key.1 == side).for_each(|(_, tally)| whole.add(tally));
        whole
    }

    fn add_to_unit(&mut self, part: &Part, tally: &Tally) {
        if let Part::Unit(pair, side) = *part {
            self.units.entry((pair % UNITS, side)).or_default().add(tally);
        }
    }

    fn add_to_candidate(&mut self, part: Part, tally: &Tally) {
        match part {
            Part::Unit(_, Side::B) | Part::Unpaired => self.candidate.whole.add(tally),
            Part::Group(by, name) => {
                self.candidate.groups.entry((by.name(), name)).or_default().add(tally)
            }
            _ => {}
        }
    }
}

/// Until a pair has both figures, each side shows what it has so far.
fn describe(metric: &Metric, found: &Difference, sides: &[Tally; 2]) -> v1::MetricDifference {
    let [a, b] = sides.each_ref().map(|side| side.figure(metric).map(rounded));
    let verdict = match found.verdict {
        Verdict::NoData if a.is_some() && b.is_some() => Verdict::TooFewPairs,
        verdict => verdict,
    };
    v1::MetricDifference {
        a: found.a.or(a),
        b: found.b.or(b),
        p: found.p,
        verdict: verdict.name().into(),
        change: found.a.zip(found.b).map(|(a, b)| rounded(b - a)),
        change_low: found.interval.map(|[low, _]| low),
        change_high: found.interval.map(|[_, high]| high),
        standing: standing(metric, found).unwrap_or_default().into(),
        label: metric.words(),
        unit: metric.unit().name().into(),
    }
}

fn conclusion(metrics: &[(Metric, Difference)], pairs: u64) -> String {
    let has = |verdict| metrics.iter().any(|(_, found)| found.verdict == verdict);
    let mut sentences = real_differences(metrics);
    sentences.extend(match (sentences.is_empty(), has(Verdict::CouldBeChance)) {
        (false, true) => Some("The other differences could be chance.".into()),
        (false, false) => None,
        (true, true) => Some("Every difference could be chance.".into()),
        (true, false) if has(Verdict::Identical) => {
            Some("A and B have had the same figures.".into())
        }
        (true, false) if pairs < MIN_PAIRS as u64 => Some(format!(
            "There is too little data for a verdict, which takes {MIN_PAIRS} pairs of periods; it has \
             {pairs}."
        )),
        (true, false) => Some(format!(
            "There is too little data for a verdict: fewer than {MIN_PAIRS} pairs of periods had \
             tickets on both sides."
        )),
    });
    sentences.join(" ")
}
