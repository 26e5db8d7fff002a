//! Each limit, from both sides.

use std::{thread, time::Duration};

use matchwright_host::{Limits, Output, Run, RunError};
use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn passes(parameters: Value, limits: &Limits) -> Run<Output> {
    let run = run_fixture(parameters, queue(2), limits);
    assert_eq!(run.result.as_ref().err(), None);
    run
}

#[test]
fn fuel_is_a_base_and_so_much_for_each_ticket() {
    let work = json!({"mode": "loop", "turns": 1_000_000});
    let needed = passes(work.clone(), &limits()).cost.fuel;
    let enough = Limits { fuel_base: needed - 20_000, fuel_per_ticket: 10_001, ..limits() };
    assert_eq!(passes(work.clone(), &enough).cost.fuel_limit, needed + 2);

    let error = failure(work, &Limits { fuel_per_ticket: 5_000, ..enough });
    assert_eq!(error, RunError::Fuel { limit: needed - 10_000 });
    assert_says(error, "raise sandbox.fuel_base or sandbox.fuel_per_ticket");
}

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    let run = run_fixture(json!({"mode": "loop"}), queue(2), &limits());
    assert_eq!(run.result.unwrap_err(), RunError::Fuel { limit: 2_000_400_000 });
    assert_eq!(run.cost.fuel, run.cost.fuel_limit);
}

#[test]
fn host_calls_cost_fuel_by_the_row() {
    let fuel = |times: u64| {
        run_fixture(json!({"mode": "fetch", "times": times}), queue(1_000), &limits()).cost.fuel
    };
    let per_row = (fuel(9) - fuel(1)) / 8 / 1_000;
    assert!((18..25).contains(&per_row), "{per_row}");

    let limits = Limits { fuel_base: 5_000_000, ..limits() };
    assert_eq!(failure(json!({"mode": "fetch"}), &limits).label(), "fuel");
}

#[test]
fn a_deadline_stops_its_own_run_and_no_other() {
    let with = |milliseconds| Limits {
        fuel_base: u64::MAX,
        deadline: Duration::from_millis(milliseconds),
        ..limits()
    };
    let runs = thread::scope(|scope| {
        let spin = |limit| {
            scope.spawn(move || run_fixture(json!({"mode": "loop"}), queue(2), &with(limit)))
        };
        [spin(300), spin(20)].map(|thread| thread.join().unwrap())
    });
    for (run, limit) in runs.into_iter().zip([300, 20].map(Duration::from_millis)) {
        assert!(run.cost.time >= limit);
        let error = run.result.unwrap_err();
        assert_eq!(error, RunError::Deadline { limit });
        assert_says(error, "raise sandbox.deadline");
    }
    assert_eq!(failure(json!({"mode": "fetch"}), &with(20)).label(), "deadline");
    assert_eq!(failure(json!({"mode": "loop"}), &with(0)).label(), "deadline");
    passes(json!({"mode": "loop", "turns": 1_000_000}), &with(600_000));
}

#[test]
fn memory_is_capped_at_its_peak() {
    let work = json!({"mode": "grow", "mebibytes": 8});
    let needed = passes(work.clone(), &limits()).cost.memory_bytes;
    assert!((8 << 20..12 << 20).contains(&needed), "{needed}");
    passes(work.clone(), &Limits { memory_bytes: needed, ..limits() });

    let error = failure(work.clone(), &Limits { memory_bytes: needed - 1, ..limits() });
    assert_eq!(error, RunError::Memory { limit: needed - 1 });
    assert_says(error, "raise sandbox.memory_bytes");
    assert_eq!(failure(work, &Limits { memory_bytes: 0, ..limits() }).label(), "memory");
    assert_eq!(failure(json!({"mode": "grow"}), &limits()), RunError::Memory { limit: 256 << 20 });
}

#[test]
fn the_stack_takes_deep_recursion_but_not_endless() {
    passes(json!({"mode": "recurse", "depth": 2_000}), &limits());
    assert_eq!(failure(json!({"mode": "recurse"}), &limits()), RunError::Stack);
}

#[test]
fn a_flooded_log_fails_the_run_and_keeps_its_start() {
    let small = Limits { log_bytes: 30, ..limits() };
    assert_eq!(passes(json!({"mode": "log", "lines": 3}), &small).logs, [r"a\tlog\nrow"; 3]);

    let run = run_fixture(json!({"mode": "log", "lines": 4}), queue(2), &small);
    assert_eq!(run.logs.len(), 3);
    assert_says(run.result.unwrap_err(), "raise sandbox.log_bytes");
    assert_eq!(failure(json!({"mode": "log"}), &limits()), RunError::Log { limit: 64 << 10 });
}

#[test]
fn output_is_capped() {
    let flood = |proposals, bytes| json!({"mode": "flood", "proposals": proposals, "bytes": bytes});
    let small = Limits { output_bytes: 100_000, ..limits() };
    passes(flood(9, 10_000), &small);
    // Just over; many small proposals; and so far over that the host does not even copy it.
    for parameters in [flood(10, 10_000), flood(2_000, 0), flood(20, 1_000_000)] {
        let error = failure(parameters, &small);
        assert_eq!(error, RunError::Output { limit: 100_000 });
        assert_says(error, "raise sandbox.output_bytes");
    }

    passes(flood(2, 1_000_000), &limits());
    assert_says(failure(flood(1, 1 << 20), &limits()), "proposal 0: it carries more than 1048576");
}

#[test]
fn the_deepest_property_still_crosses_the_wire() {
    use matchwright_proto::v1::Match;
    use prost::Message;

    let output = passes(json!({"mode": "nest", "depth": 16}), &limits()).result.unwrap();
    let deep = output.proposals[0].to_match();
    assert_eq!(Match::decode(&*deep.encode_to_vec()), Ok(deep));
    let error = failure(json!({"mode": "nest", "depth": 17}), &limits());
    assert_says(error, "the property `deep` is nested more than 16 deep");
}

#[test]
fn a_hundred_thousand_tickets_fit_the_defaults() {
    let output = PAIRS.run(queue(100_000), &limits()).result.unwrap();
    assert_eq!(output.proposals[49_999].rows(), [99_998, 99_999]);
    assert!(accepted(&SCORE, &output).into_iter().eq(0..50_000));
}

#[test]
fn the_memory_limit_is_for_all_memories_together() {
    let pairs = matchwright_host::stock("pairs").unwrap();
    let pairs = wit_component::ComponentEncoder::default().module(pairs).unwrap().encode().unwrap();
    // A component is a list of sections, so these add three memories of a mebibyte to its own.
    let with = |memories: usize| {
        let instances = "(core instance (instantiate 0))".repeat(memories);
        let inner = format!("(component (component (core module (memory 16)) {instances}))");
        let instantiate_it = [5, 4, 1, 0, 1, 0];
        function(&[&pairs[..], &wat::parse_str(inner).unwrap()[8..], &instantiate_it].concat())
    };
    let (alone, crowded) = (with(0).run(queue(2), &limits()).cost.memory_bytes, with(3));
    let run = |memory_bytes| crowded.run(queue(2), &Limits { memory_bytes, ..limits() }).result;
    assert!(run(alone + (3 << 20)).is_ok());
    assert_eq!(run(alone + (3 << 20) - 1).unwrap_err().label(), "memory");
}
