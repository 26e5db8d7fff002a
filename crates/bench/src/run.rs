//! A whole bench: its servers, a rehearsal, the first run and the search.

use std::{cell::Cell, rc::Rc, time::Duration};

use tokio::task::LocalSet;

use crate::{
    args::{Args, Plan},
    backlog,
    bench::Bench,
    halt::{Failure, Halt},
    line::Target,
    load::{self, Load, warm_up},
    report::{Kind, Report, Run, Setup},
    scenario::Scenario,
    search::Search,
    servers::Servers,
    standing,
};

/// How long a step of the search is measured, beside the first run.
const STEP_SHARE: f64 = 0.4;
/// From this share of its one core, the bench's own queueing shows in the figures.
const BUSY_GENERATOR: f64 = 0.85;

/// Measures the `given` servers, or else starts some. `say` gets a line of progress at a time.
///
/// `stop_signal` ends it with an error, once its tickets are deleted. An error that is not a
/// [`Failure`] means that something given was wrong.
pub async fn run(
    args: &Args,
    given: Option<Target>,
    say: fn(&str),
    mut stop_signal: impl AsyncFnMut(),
) -> anyhow::Result<Report> {
    let (plan, halt) = (args.plan()?, Rc::new(Halt::default()));
    let signals = async {
        stop_signal().await;
        say("Stopping, and deleting the tickets");
        halt.because(Failure("stopped by a signal".into()));
        stop_signal().await;
    };
    let tasks = LocalSet::new();
    tokio::select! {
        biased;
        () = signals => Err(Failure("stopped at once by a second signal".into()).into()),
        report = tasks.run_until(conduct(plan, given, halt.clone(), say)) => report,
    }
}

async fn conduct(
    plan: Plan,
    given: Option<Target>,
    halt: Rc<Halt>,
    say: fn(&str),
) -> anyhow::Result<Report> {
    let mut report = Report {
        scenario: plan.scenario,
        api: plan.api,
        seed: plan.seed,
        servers: Setup { kind: Kind::Given, redis: None, settings: Vec::new() },
        set_cpu_us: None,
        exactly_once: false,
        highest_rate: None,
        runs: Vec::new(),
        notes: Vec::new(),
    };
    let (servers, target) = match given {
        Some(target) => {
            report.notes.push("the CPU and memory of given servers are not measured".into());
            (None, target)
        }
        None => {
            let started = halt.unless(start(&plan, &halt, say, &mut report)).await;
            let (servers, target) = started.ok_or_else(|| halt.cause())??;
            (Some(servers), target)
        }
    };
    let bench = Rc::new(Bench {
        plan,
        target,
        halt,
        say,
        processes: servers.as_ref().map(Servers::processes).unwrap_or_default(),
        set_cpu_us: report.set_cpu_us,
        may_have_strays: Cell::new(false),
    });

    if let Some(run) = load::rehearse(&bench).await? {
        let fault =
            run.faults.examples.first().map_or("a match had the wrong size", String::as_str);
        return Err(Failure(format!(
            "a first match failed: {fault}; check that the function matches the tickets of its \
             profile's pools, and that no other director takes them"
        ))
        .into());
    }
    match bench.plan.scenario {
        Scenario::Fetch => report.runs.push(standing::fetch(&bench).await?),
        Scenario::Watchers => report.runs.push(standing::watchers(&bench).await?),
        Scenario::Backlog => report.runs.push(backlog::run(&bench).await?),
        _ => climb(&bench, &mut report).await?,
    }
    report.exactly_once = !report.runs.iter().any(|run| run.faults.any());
    report.notes.extend(caveats(&bench, &report.runs));
    Ok(report)
}

async fn start(
    plan: &Plan,
    halt: &Rc<Halt>,
    say: fn(&str),
    report: &mut Report,
) -> anyhow::Result<(Servers, Target)> {
    let (mut servers, target) = Servers::start(plan, halt, say).await?;
    report.servers = servers.setup.clone();
    report.notes.append(&mut servers.notes);
    say(&format!("Started {}", servers.setup.words()));
    match servers.set_cpu_us().await {
        Ok(us) => report.set_cpu_us = Some(us),
        Err(why) => report.notes.push(why.to_string()),
    }
    Ok((servers, target))
}

/// The first run and, if the plan has one, the search.
async fn climb(bench: &Rc<Bench>, report: &mut Report) -> anyhow::Result<()> {
    let Plan { rate, duration, searches, .. } = bench.plan;
    let step = duration.mul_f64(STEP_SHARE).max(Duration::from_secs(1));
    let (mut next, mut search) =
        (Some(Load { rate, duration, gives_up: false }), Search::default());
    while let Some(load) = next {
        let time = warm_up(load.duration) + load.duration;
        (bench.say)(&format!("Offering {} tickets a second for {time:.1?}", load.rate));
        let run = load::run(bench, load).await?;
        (bench.say)(&format!("  {}", run.headline()));
        let rate = search.after(load.rate, run.objections.is_empty());
        let rate = rate.filter(|_| searches && !run.faults.any());
        next = rate.map(|rate| Load { rate, duration: step, gives_up: true });
        report.runs.push(run);
    }
    if searches {
        report.highest_rate = search.highest_held;
        match (search.highest_held, search.lowest_failed) {
            (None, _) => report.notes.push("no rate held".into()),
            (_, None) => report.notes.push("every rate held; try a higher one with --rate".into()),
            _ => {}
        }
    }
    Ok(())
}

fn caveats(bench: &Bench, runs: &[Run]) -> Vec<String> {
    let Plan { scenario, api, duration, .. } = bench.plan;
    let mut notes = Vec::new();
    if cfg!(debug_assertions) {
        notes.push("this is a debug build; build with --release for figures that count".into());
    }
    let kept = scenario.retention(api);
    if runs.iter().any(|run| run.rate.is_some() && run.cost.is_some()) && warm_up(duration) < kept {
        notes.push(format!(
            "finished tickets leave the store after {kept:?}, so the CPU lacks some or all of that \
             work; --duration {:?} has all of it",
            4 * kept
        ));
    }
    let is_busy = |run: &&Run| run.generator_cores.is_some_and(|cores| cores > BUSY_GENERATOR);
    if let Some(rate) = runs.iter().filter(is_busy).filter_map(|run| run.rate).min() {
        notes.push(format!("at {rate}/s the bench itself was near the limit of its one thread"));
    }
    notes
}
