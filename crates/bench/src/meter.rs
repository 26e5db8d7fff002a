//! What the servers use while a run is measured.

use std::{ops::Range, time::Duration};

use crate::{
    crowd::Micros,
    report::{Cost, Costs, Run, Sample, rounded},
    servers::{Usage, usage},
    trial::Trial,
};

const MAX_SAMPLES: Micros = 60;
const SECOND: Micros = 1_000_000;

struct Reading {
    at: Micros,
    assigned: u64,
    own: Option<Usage>,
    /// Empty for given servers, and without `/proc`.
    servers: Vec<(&'static str, Usage)>,
}

pub(crate) struct Meter<'a> {
    trial: &'a Trial,
    first: Option<Reading>,
    last: Option<Reading>,
    samples: Vec<Sample>,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(trial: &'a Trial) -> Self {
        Self { trial, first: None, last: None, samples: Vec::new() }
    }

    fn read(&mut self) -> Reading {
        let processes = self.trial.bench.processes.iter();
        let servers = processes.map(|&(name, id)| Some((name, usage(id)?)));
        let reading = Reading {
            at: self.trial.now(),
            assigned: self.trial.tally.borrow().tickets.assigned,
            own: usage(std::process::id()),
            servers: servers.collect::<Option<_>>().unwrap_or_default(),
        };
        let since = reading.at - self.first.as_ref().unwrap_or(&reading).at;
        self.samples.push(Sample {
            seconds: rounded(since as f64 / 1e6, 1),
            waiting: self.trial.unfinished(),
            memory_mib: reading
                .servers
                .iter()
                .map(|(name, it)| (*name, rounded(it.mib, 1)))
                .collect(),
        });
        reading
    }

    pub(crate) fn start(&mut self) {
        self.first = Some(self.read());
    }

    /// Starts with the window, and takes samples through it. It never returns.
    pub(crate) async fn follow(&mut self, window: Range<Micros>) {
        self.trial.sleep_until(window.start).await;
        self.start();
        let step = ((window.end - window.start) / MAX_SAMPLES).max(SECOND);
        for at in (window.start + step..window.end).step_by(step as usize) {
            self.trial.sleep_until(at).await;
            self.read();
        }
        std::future::pending().await
    }

    pub(crate) fn stop(&mut self) {
        self.last = Some(self.read());
    }

    /// Absent for a run that gave up during its warm-up.
    fn span(&self) -> Option<(&Reading, &Reading)> {
        self.first.as_ref().zip(self.last.as_ref()).filter(|(first, last)| last.at > first.at)
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.span().map_or(0.0, |(first, last)| rounded((last.at - first.at) as f64 / 1e6, 3))
    }

    pub(crate) fn assigned(&self) -> u64 {
        self.span().map_or(0, |(first, last)| last.assigned - first.assigned)
    }

    pub(crate) fn assigned_per_second(&self) -> Option<f64> {
        (self.seconds() > 0.0).then(|| rounded(self.assigned() as f64 / self.seconds(), 1))
    }

    /// Adds its figures to a run, with the CPU shared among so many `tickets`.
    pub(crate) fn complete(self, mut run: Run, tickets: u64) -> Run {
        if let Some((first, last)) = self.span() {
            let wall = Duration::from_micros(last.at - first.at);
            let cores = |cpu: Duration| rounded(cpu.div_duration_f64(wall), 4);
            let cost = |cpu: Duration, peak_mib: f64| {
                let each = (tickets > 0).then(|| cpu.as_secs_f64() * 1e6 / tickets as f64);
                let sets = each.zip(self.trial.bench.set_cpu_us).map(|(each, set)| each / set);
                Cost {
                    cores: cores(cpu),
                    cpu_us_per_ticket: each.map(|each| rounded(each, 1)),
                    sets_per_ticket: sets.map(|sets| rounded(sets, 2)),
                    peak_mib: rounded(peak_mib, 1),
                }
            };
            let used =
                first.servers.iter().zip(&last.servers).map(|((name, before), (_, after))| {
                    (*name, after.cpu.saturating_sub(before.cpu), after.peak_mib)
                });
            let used = Vec::from_iter(used);
            run.cost = (!used.is_empty()).then(|| Costs {
                total: cost(used.iter().map(|it| it.1).sum(), used.iter().map(|it| it.2).sum()),
                processes: used.iter().map(|&(name, cpu, peak)| (name, cost(cpu, peak))).collect(),
            });
            let own = first.own.zip(last.own);
            run.generator_cores =
                own.map(|(before, after)| cores(after.cpu.saturating_sub(before.cpu)));
        }
        Run { seconds: self.seconds(), samples: self.samples, ..run }
    }
}
