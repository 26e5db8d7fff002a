//! One call into a fresh instance, under every limit.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use wasmtime::{Engine, ResourceLimiter, Store, Trap, UpdateDeadline, WasmBacktrace};

use crate::{
    Limits, RunError,
    alarm::Alarm,
    cores::{Stopwatch, give_way},
    error::message,
    limits::{INSTANCES, MEMORIES, TABLE_ROWS, TABLES},
    log::Log,
    wasi::System,
};

/// What a run did. The logs and the cost are there even when it failed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run<T> {
    pub result: Result<T, RunError>,
    /// One line each, with control characters escaped.
    pub logs: Vec<String>,
    pub cost: Cost,
}

/// What a run used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// The same on every machine, for the same module and input.
    pub fuel: u64,
    pub fuel_limit: u64,
    /// At its peak.
    pub memory_bytes: usize,
    /// From before the instance is made until its answer is checked, less any time for which it
    /// gave way to other runs.
    pub time: Duration,
}

/// What host calls can reach during a run. The job is the input and output of its world.
pub(crate) struct State<Job> {
    pub(crate) job: Job,
    /// Fuel for a call's work that its arguments and result do not show.
    pub(crate) surcharge: u64,
    pub(crate) system: System,
    pub(crate) log: Log,
    memory: Memory,
}

#[derive(Clone)]
pub(crate) struct Sandbox {
    pub(crate) engine: Engine,
    alarm: Arc<Alarm>,
}

impl Sandbox {
    pub(crate) fn new(engine: Engine) -> Self {
        Self { alarm: Arc::new(Alarm::start(engine.clone())), engine }
    }

    /// Makes `call` in a new store, then has `finish` turn its answer and the job into the result.
    pub(crate) fn run<Job: 'static, Answer, T>(
        &self,
        job: Job,
        system: System,
        tickets: usize,
        limits: &Limits,
        call: impl FnOnce(&mut Store<State<Job>>) -> wasmtime::Result<Answer>,
        finish: impl FnOnce(Job, Answer) -> Result<T, RunError>,
    ) -> Run<T> {
        let (start, fuel_limit) = (Stopwatch::start(), limits.fuel_for(tickets));
        let deadline = Instant::now().checked_add(limits.deadline);
        let mut store = self.store(job, system, limits, start);
        let armed = deadline.map(|deadline| self.alarm.set(deadline));
        let answer = store.set_fuel(fuel_limit).and_then(|()| call(&mut store));
        drop(armed);

        let fuel = fuel_limit - store.get_fuel().unwrap_or(0);
        let State { job, memory, log, .. } = store.into_data();
        let (logs, last_words) = log.finish();
        let answer =
            answer.map_err(|error| match (explain(&error, limits, fuel_limit), last_words) {
                (RunError::Trapped(cause), Some(words)) => {
                    RunError::Trapped(format!("{cause}, after printing \"{words}\""))
                }
                (error, _) => error,
            });
        let result = answer.and_then(|answer| finish(job, answer));
        let cost = Cost { fuel, fuel_limit, memory_bytes: memory.used, time: start.elapsed() };
        Run { result, logs, cost }
    }

    /// A call that has no tickets to work on.
    pub(crate) fn ask<Job: Default + 'static, T>(
        &self,
        limits: &Limits,
        call: impl FnOnce(&mut Store<State<Job>>) -> wasmtime::Result<T>,
    ) -> Result<T, RunError> {
        self.run(Job::default(), System::default(), 0, limits, call, |_, answer| Ok(answer)).result
    }

    fn store<Job>(
        &self,
        job: Job,
        system: System,
        limits: &Limits,
        start: Stopwatch,
    ) -> Store<State<Job>> {
        let state = State {
            job,
            surcharge: 0,
            system,
            log: Log::new(limits.log_bytes),
            memory: Memory { used: 0, limit: limits.memory_bytes },
        };
        let mut store = Store::new(&self.engine, state);
        store.limiter(|state| &mut state.memory);
        // wasmtime's cap on what one call copies out of the module. It sits above our own limits,
        // and stops a call that is far over them before the host has allocated for it.
        let largest = limits.output_bytes.max(limits.log_bytes);
        store.set_hostcall_fuel(largest.saturating_mul(2).saturating_add(1 << 20));
        store.set_epoch_deadline(1);
        let limit = limits.deadline;
        store.epoch_deadline_callback(move |_| {
            if start.elapsed() >= limit {
                return Err(RunError::Deadline { limit }.into());
            }
            give_way();
            Ok(UpdateDeadline::Continue(1))
        });
        store
    }
}

fn explain(error: &wasmtime::Error, limits: &Limits, fuel_limit: u64) -> RunError {
    if let Some(error) = error.downcast_ref::<RunError>() {
        return error.clone();
    }
    let cause = match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => return RunError::Fuel { limit: fuel_limit },
        Some(Trap::StackOverflow) => return RunError::Stack,
        // Compilers keep a second stack in the module's memory, and that one overflows this way.
        Some(Trap::MemoryOutOfBounds) => {
            "it reached outside its memory, through a bad pointer or very deep recursion".into()
        }
        _ => error.root_cause().to_string(),
    };
    // wasmtime keeps the type of this error private.
    if cause.starts_with("too much data is being copied") {
        return RunError::Output { limit: limits.output_bytes };
    }
    let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
    let cause = cause.trim_start_matches("wasm trap: ");
    RunError::Trapped(message(&match frames.iter().find_map(|frame| frame.func_name()) {
        Some(function) => format!("{cause}, in {function}"),
        None => cause.into(),
    }))
}

/// All of a run's memories and tables together. Neither ever shrinks.
struct Memory {
    used: usize,
    limit: usize,
}

impl Memory {
    /// Fails the run rather than the one allocation, which the module could only abort on.
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        if bytes > self.limit - self.used {
            return Err(RunError::Memory { limit: self.limit }.into());
        }
        self.used += bytes;
        Ok(true)
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(to - from)
    }

    fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.grow((to - from).saturating_mul(size_of::<u64>()))? && to <= TABLE_ROWS)
    }

    fn instances(&self) -> usize {
        INSTANCES
    }

    fn memories(&self) -> usize {
        MEMORIES
    }

    fn tables(&self) -> usize {
        TABLES
    }
}
