//! The examples, and the manual that shows them.

use matchwright_host::Input;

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
