//! Runs that report their progress: one, or many side by side.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

use matchwright_host::Proposal;

use crate::{
    notice::Noticed,
    record::Run,
    simulation::{Error, Observer, Simulation},
};

const STEPS_PER_RUN: u64 = 1_000;

/// A module runs on its thread's stack, so workers get as much as the main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// Is told of each step forward: how many steps were just done, and how many the study has in all.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

struct Watcher<'a> {
    progress: Progress<'a>,
    runs: u64,
    steps: u64,
    matched: &'a mut dyn FnMut(f64, &Proposal),
}

impl Observer for Watcher<'_> {
    fn progress(&mut self, share: f64) {
        let steps = (share * STEPS_PER_RUN as f64) as u64;
        if steps > self.steps {
            let done = steps - std::mem::replace(&mut self.steps, steps);
            (self.progress)(done, self.runs * STEPS_PER_RUN);
        }
    }

    fn matched(&mut self, at: f64, proposal: &Proposal) {
        (self.matched)(at, proposal);
    }
}

pub(super) fn one(
    simulation: &Simulation,
    progress: Progress<'_>,
    mut matched: impl FnMut(f64, &Proposal),
) -> Result<Run, Error> {
    let watcher = &mut Watcher { progress, runs: 1, steps: 0, matched: &mut matched };
    simulation.run(simulation.scenario.seed, watcher)
}

/// What the runs of several simulations came to.
pub(super) struct Batch<T> {
    /// By simulation, and then by seed.
    pub(super) figures: Vec<Vec<T>>,
    /// The first failure of each simulation that had one.
    pub(super) failures: Vec<String>,
    pub(super) notes: Vec<String>,
}

/// Runs each named simulation under the same seeds, and keeps only what `measure` takes of a run.
pub(super) fn many<T: Send>(
    simulations: &[(String, Simulation)],
    seeds: usize,
    progress: Progress<'_>,
    measure: impl Fn(&Run) -> T + Sync,
) -> Result<Batch<T>, Error> {
    let first = simulations.first().map_or(0, |(_, simulation)| simulation.scenario.seed);
    let seeds = Vec::from_iter((0..seeds as u64).map(|step| first.wrapping_add(step)));
    let runs = simulations.len() * seeds.len();
    let next = AtomicUsize::new(0);
    let work = || {
        let jobs = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let done = jobs.take_while(|&job| job < runs).map(|job| {
            let watcher =
                &mut Watcher { progress, runs: runs as u64, steps: 0, matched: &mut |_, _| {} };
            let run = simulations[job / seeds.len()].1.run(seeds[job % seeds.len()], watcher)?;
            let notices = run.notices.iter().map(Noticed::to_string);
            let notes = Vec::from_iter(run.notes.iter().cloned().chain(notices));
            Ok((job, measure(&run), run.failure(), notes))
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
    let mut batch = Batch { figures: Vec::new(), failures: Vec::new(), notes: Vec::new() };
    for (name, _) in simulations {
        let (mut figures, mut failures) = (Vec::new(), Vec::new());
        for (seed, (_, measured, failure, notes)) in seeds.iter().zip(&mut done) {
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

/// `None` if any figure is missing.
pub(super) fn mean(figures: impl ExactSizeIterator<Item = Option<f64>>) -> Option<f64> {
    let count = figures.len() as f64;
    // Rounded, so that a figure that sits on a limit in every run does not drift over it.
    figures.sum::<Option<f64>>().map(|sum| (sum / count * 1e9).round() / 1e9)
}
