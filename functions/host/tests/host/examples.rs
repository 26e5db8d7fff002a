//! The examples, and the manual that shows them.

use matchwright_host::{Input, Limits, MODULE_BYTES, STACK_BYTES};

use crate::support::*;

#[test]
fn the_example_function_and_evaluator_work_together() {
    let lobbies = function(&read("examples/lobbies/lobbies.wasm"));
    let priority = evaluator(&read("examples/priority/priority.wasm"));
    let tickets = [("ann", 10.0), ("bob", 14.0), ("cy", 15.0), ("di", 90.0)];
    let input = Input {
        tickets: tickets.map(|(id, level)| ticket(id, 10, &[("level", level)])).into(),
        parameters: r#"{"size": 2, "levels_per_second": 0.5}"#.into(),
        now: NOW,
        ..Input::default()
    };
    let run = |name: &str| {
        let input = Input { name: name.into(), ..input.clone() }.in_one_pool("all");
        lobbies.run(input, &limits()).result.unwrap()
    };

    let mut output = run("casual");
    assert_eq!(teams(&output), [[[0, 1]], [[1, 2]]]);
    assert_eq!(accepted(&priority, &output), [1]);
    output.proposals.push(run("ranked").proposals.remove(0));
    assert_eq!(accepted(&priority, &output), [2]);
}

fn text(path: &str) -> String {
    String::from_utf8(read(path)).unwrap()
}

#[test]
fn the_manuals_code_is_the_examples_code() {
    let examples = text("examples/lobbies/src/lib.rs") + &text("examples/priority/src/lib.rs");
    let manual = text("docs/functions/writing.md");
    let blocks: Vec<_> = manual.split("```rust\n").skip(1).collect();
    assert_eq!(blocks.len(), 3);
    for block in blocks {
        assert_says(&examples, block.split("```").next().unwrap());
    }
}

#[test]
fn the_manual_gives_the_default_limits() {
    let manual = text("docs/functions/writing.md");
    let Limits { fuel_base, fuel_per_ticket, deadline, memory_bytes, output_bytes, log_bytes } =
        Limits::default();
    for row in [
        format!("| `sandbox.fuel_base` | {fuel_base} |"),
        format!("| `sandbox.fuel_per_ticket` | {fuel_per_ticket} |"),
        format!("| `sandbox.deadline` | {} s |", deadline.as_secs()),
        format!("| `sandbox.memory_bytes` | {} MiB |", memory_bytes >> 20),
        format!("| `sandbox.output_bytes` | {} MiB |", output_bytes >> 20),
        format!("| `sandbox.log_bytes` | {} KiB |", log_bytes >> 10),
        format!("| Stack | {} KiB |", STACK_BYTES >> 10),
        format!("| Module file | {} MiB |", MODULE_BYTES >> 20),
    ] {
        assert!(manual.contains(&row), "{row}");
    }
}
