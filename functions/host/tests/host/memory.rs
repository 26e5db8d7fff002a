//! What a function leaves for its next run, and says about its queue.

use matchwright_host::{Input, Matcher, REMEMBERED_BYTES};
use serde_json::{Value, json};

use crate::support::*;

fn remembering(memory: &'static str, tickets: i64) -> Input {
    Input { memory: memory.into(), ..queue(tickets) }
}

#[test]
fn a_run_reads_its_memory_and_leaves_another() {
    let run = run_fixture(json!({"mode": "remember"}), remembering("ann", 2), &limits());
    let output = run.result.unwrap();
    assert_eq!(output.memory, "ann+t0+t1");
    let notice = &output.notices[0];
    assert_eq!((&*notice.code, &*notice.text), ("seen", "it had seen [ann]"));
    assert_eq!(notice.numbers, [("bytes".into(), 3.0)].into());
}

#[test]
fn memory_may_be_as_large_as_the_limit() {
    assert_eq!(REMEMBERED_BYTES, matchwright_sdk::MEMORY_BYTES);
    let hoard = |bytes: usize| json!({"mode": "hoard", "bytes": bytes});
    let output = run_fixture(hoard(REMEMBERED_BYTES), queue(1), &limits()).result.unwrap();
    assert_eq!(output.memory.len(), REMEMBERED_BYTES);
    assert_says(failure(hoard(REMEMBERED_BYTES + 1), &limits()), "remembers 262145 bytes");
}

#[test]
fn a_silent_run_keeps_its_memory_and_a_failed_one_loses_it() {
    let after = |parameters: Value, evaluator_parameters: &str| {
        let matcher = Matcher {
            label: "fixture".into(),
            function: FIXTURE.clone(),
            evaluator: SCORE.clone(),
            evaluator_parameters: evaluator_parameters.into(),
            limits: limits(),
        };
        let input = Input { parameters: parameters.to_string(), ..remembering("ann", 2) };
        matcher.round(input.clone().into()).memory_after(&input)
    };
    assert_eq!(after(json!({"mode": "everything"}), ""), "ann");
    assert_eq!(after(json!({"mode": "everything"}), r#"{"unknown": 1}"#), "ann");
    assert_eq!(after(json!({"mode": "hoard", "bytes": 0}), ""), "");
    assert_eq!(after(json!({"mode": "panic"}), ""), "");
}
