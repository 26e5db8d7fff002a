//! Runs under a progress bar: one, or many side by side.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

use indicatif::{ProgressBar, ProgressStyle};
use matchwright_host::Proposal;
use matchwright_sim::{Error, Observer, Run, Simulation};

const STEPS_PER_RUN: u64 = 1_000;

/// What the main thread has on most systems, since a module's stack is part of it.
const STACK_BYTES: usize = 8 << 20;

struct Watcher<'a> {
    bar: &'a ProgressBar,
    steps: u64,
    matched: &'a mut dyn FnMut(f64, &Proposal),
}

impl Observer for Watcher<'_> {
    fn progress(&mut self, share: f64) {
        let steps = (share * STEPS_PER_RUN as f64) as u64;
        if steps > self.steps {
            self.bar.inc(steps - std::mem::replace(&mut self.steps, steps));
        }
    }

    fn matched(&mut self, at: f64, proposal: &Proposal) {
        (self.matched)(at, proposal);
    }
}

/// It shows only on a terminal, and clears itself when dropped.
fn bar(runs: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>3} {bar:30} {percent}%, {eta} left");
    let bar = ProgressBar::new(runs as u64 * STEPS_PER_RUN);
    bar.with_style(style.expect("the template is valid"))
}

pub(super) fn one(
    simulation: &Simulation,
    mut matched: impl FnMut(f64, &Proposal),
) -> Result<Run, Error> {
    let watcher = &mut Watcher { bar: &bar(1), steps: 0, matched: &mut matched };
    simulation.run(simulation.scenario.seed, watcher)
}

/// What the runs of several simulations came to.
pub(super) struct Batch<T> {
    /// By simulation, and then by seed.
    pub(super) figures: Vec<Vec<T>>,
    pub(super) seeds: Vec<u64>,
    /// The first of each simulation that had one.
    pub(super) failures: Vec<String>,
    pub(super) notes: Vec<String>,
}

/// Runs each named simulation under the same seeds, and keeps only what `measure` takes of a run.
pub(super) fn many<T: Send>(
    simulations: &[(String, Simulation)],
    seeds: usize,
    measure: impl Fn(&Run) -> T + Sync,
) -> Result<Batch<T>, Error> {
    let first = simulations.first().map_or(0, |(_, simulation)| simulation.scenario.seed);
    let seeds = Vec::from_iter((0..seeds as u64).map(|step| first.wrapping_add(step)));
    let runs = simulations.len() * seeds.len();
    let (bar, next) = (bar(runs), AtomicUsize::new(0));
    let work = || {
        let jobs = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let done = jobs.take_while(|&job| job < runs).map(|job| {
            let watcher = &mut Watcher { bar: &bar, steps: 0, matched: &mut |_, _| {} };
            let run = simulations[job / seeds.len()].1.run(seeds[job % seeds.len()], watcher)?;
            Ok((job, measure(&run), run.failure(), run.notes))
        });
        done.collect::<Result<Vec<_>, Error>>()
    };
    let mut done = thread::scope(|scope| {
        let workers = (0..thread::available_parallelism().map_or(1, usize::from).min(runs))
            .map(|_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work));
        let mut done = Vec::new();
        for worker in workers.collect::<Result<Vec<_>, _>>()? {
            done.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok::<_, Error>(done)
    })?;
    done.sort_by_key(|&(job, ..)| job);

    let mut done = done.into_iter();
    let mut batch = Batch { figures: Vec::new(), seeds, failures: Vec::new(), notes: Vec::new() };
    for (name, _) in simulations {
        let (mut figures, mut failures) = (Vec::new(), Vec::new());
        for (seed, (_, measured, failure, notes)) in batch.seeds.iter().zip(&mut done) {
            if figures.is_empty() {
                batch.notes.extend(notes.iter().map(|note| format!("{name}: {note}")));
            }
            failures.extend(failure.map(|failure| format!("{name}, seed {seed}: {failure}")));
            figures.push(measured);
        }
        batch.figures.push(figures);
        batch.failures.extend(failures.into_iter().take(1));
    }
    Ok(batch)
}

/// `None` if any is.
pub(super) fn mean(figures: impl ExactSizeIterator<Item = Option<f64>>) -> Option<f64> {
    let count = figures.len() as f64;
    // Rounded, so that a figure that sits on a limit in every run does not drift over it.
    figures.sum::<Option<f64>>().map(|sum| (sum / count * 1e9).round() / 1e9)
}
