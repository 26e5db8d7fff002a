//! A report in words.

use crate::{
    args::name,
    report::{Cost, Faults, Kind, Report, Run, Sample, Setup, Tickets},
};

/// How many samples of memory the text shows.
const SAMPLES_SHOWN: usize = 7;

impl Report {
    /// The first run in full, then the search and its best run.
    pub fn lines(&self) -> Vec<String> {
        let (scenario, api) = (name(&self.scenario), name(&self.api));
        let mut lines =
            vec![format!("{scenario} through the {api} API, on {}", self.servers.words())];
        lines.extend(self.set_cpu_us.map(|us| format!("One Redis SET costs {us:.1} µs of CPU.")));
        lines.extend(self.runs.first().map(Run::details).unwrap_or_default());
        if let [_, steps @ ..] = &self.runs[..]
            && !steps.is_empty()
        {
            lines.extend([String::new(), "The search:".into()]);
            lines.extend(steps.iter().map(|run| format!("  {}", run.headline())));
            let best = steps.iter().find(|run| run.rate == self.highest_rate);
            lines.extend(best.map(Run::details).unwrap_or_default());
        }
        lines.push(String::new());
        lines
            .extend(self.highest_rate.map(|rate| format!("The highest rate that held: {rate}/s.")));
        lines.extend(self.verdict());
        lines.extend(self.notes.iter().map(|note| format!("Note: {note}.")));
        lines
    }

    fn verdict(&self) -> Vec<String> {
        let Some(run) = self.runs.iter().find(|run| run.faults.any()) else {
            let sum = |count: fn(&Run) -> u64| self.runs.iter().map(count).sum::<u64>();
            let assigned = sum(|run| run.tickets.assigned);
            return vec![match sum(|run| run.tickets.expired) {
                0 => format!("Each of {assigned} tickets was assigned exactly once."),
                expired => format!("{assigned} tickets were assigned once, and {expired} expired."),
            }];
        };
        let Faults { duplicated, lost, misdirected, wrong_size, examples } = &run.faults;
        let mut lines = vec![format!(
            "FAILED: {duplicated} tickets in two matches, {lost} lost, {misdirected} misdirected, \
             and {wrong_size} matches of the wrong size."
        )];
        lines.extend(examples.iter().map(|example| format!("  {example}")));
        lines
    }
}

impl Setup {
    pub(crate) fn words(&self) -> &'static str {
        match (self.kind, self.redis) {
            (Kind::Given, _) => "the given servers",
            (Kind::Separate, _) => "the separate binaries over Redis",
            (Kind::Serve, Some(true)) => "`matchwright serve` over Redis",
            (Kind::Serve, _) => "`matchwright serve` with its state in memory",
        }
    }
}

impl Run {
    pub(crate) fn headline(&self) -> String {
        match (self.rate, &self.fetch) {
            (Some(rate), _) if self.objections.is_empty() => {
                format!("{rate}/s held for {:.1} s", self.seconds)
            }
            (Some(rate), _) => format!("{rate}/s did not hold: {}", self.objections.join("; ")),
            (None, Some(fetch)) => format!(
                "One FetchMatches matched {} tickets in {:.2} s, after {:.2} s of catching up",
                fetch.tickets, fetch.seconds, fetch.catch_up_seconds
            ),
            (None, None) if self.backlog.is_some() => {
                format!("A backlog of {} tickets took {:.1} s", self.tickets.created, self.seconds)
            }
            (None, None) => {
                format!("{} watchers idled for {:.1} s", self.tickets.created, self.seconds)
            }
        }
    }

    fn details(&self) -> Vec<String> {
        let Tickets { created, assigned, joined, filler, .. } = self.tickets;
        let mut counts = format!("  {created} tickets created and {assigned} assigned");
        counts.extend(self.assigned_per_second.map(|rate| format!(", at {rate:.0}/s")));
        counts.extend((joined > 0).then(|| format!("; {joined} joined through backfills")));
        counts.extend((filler > 0).then(|| format!("; {filler} more as filler")));
        let mut lines = vec![String::new(), self.headline(), counts];
        lines.extend(self.first_failure.iter().map(|said| format!("  The first failure: {said}")));
        lines.extend(self.backlog.iter().map(|backlog| {
            let medians = backlog.median_seconds_by_tenth.iter().map(|it| format!(" {it:.1}"));
            format!("  Median seconds by tenth, oldest first:{}", String::from_iter(medians))
        }));

        lines.extend([String::new(), row("latency, ms", ["p50", "p90", "p95", "p99", "max"])]);
        let latency = &self.latency_ms;
        for (label, spread) in [
            ("create", &latency.create),
            ("wait until assigned", &latency.wait),
            ("assignment to watcher", &latency.assignment_to_watcher),
            ("result", &latency.result),
        ] {
            lines.extend(spread.iter().map(|it| {
                row(label, [it.p50, it.p90, it.p95, it.p99, it.max].map(|ms| format!("{ms:.1}")))
            }));
        }

        if let Some(cost) = &self.cost {
            let heading = ["% of core", "µs/ticket", "SETs/ticket", "peak MiB"];
            lines.extend([String::new(), row("cost", heading)]);
            lines.extend(cost.processes.iter().map(|(name, cost)| cost.row(name)));
            lines.push(cost.total.row("all servers"));
            lines.extend(self.generator_cores.map(|it| row("the bench itself", [percent(it)])));
            lines.extend(course(&self.samples));
        }
        lines
    }
}

impl Cost {
    fn row(&self, label: &str) -> String {
        let [us, sets, peak] = [self.cpu_us_per_ticket, self.sets_per_ticket, Some(self.peak_mib)]
            .map(|figure| figure.map_or("-".into(), |figure| format!("{figure:.1}")));
        row(label, [percent(self.cores), us, sets, peak])
    }
}

/// Memory and backlog over a run that is long enough to show whether they are level.
fn course(samples: &[Sample]) -> Vec<String> {
    if samples.last().is_none_or(|last| last.seconds < 59.0) {
        return Vec::new();
    }
    let shown: [&Sample; SAMPLES_SHOWN] =
        std::array::from_fn(|place| &samples[place * (samples.len() - 1) / (SAMPLES_SHOWN - 1)]);
    let mut lines = vec![
        String::new(),
        row("at second", shown.map(|it| format!("{:.0}", it.seconds))),
        row("tickets waiting", shown.map(|it| it.waiting.to_string())),
    ];
    for name in shown[0].memory_mib.keys() {
        let sizes = shown.map(|it| format!("{:.0}", it.memory_mib.get(name).unwrap_or(&0.0)));
        lines.push(row(&format!("{name}, MiB"), sizes));
    }
    lines
}

fn percent(cores: f64) -> String {
    format!("{:.1}", cores * 100.0)
}

fn row<const N: usize>(label: &str, cells: [impl AsRef<str>; N]) -> String {
    let width = if N > 5 { 8 } else { 12 };
    let cells = cells.map(|cell| format!("{:>width$}", cell.as_ref()));
    format!("  {label:<22}{}", cells.concat())
}
