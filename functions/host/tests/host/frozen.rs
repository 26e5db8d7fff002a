//! Modules built for 1.0 must run for ever. These two are never rebuilt: if a test here fails, the
//! change to the contract or the host is wrong.

use matchwright_host::{Candidate, EvaluatorInput, Input};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_match_function_built_for_1_0_runs() {
    let frozen = function(&read("functions/fixtures/frozen/function-1.0.wasm"));
    let run = |parameters: Value| {
        let mut input = Input { parameters: parameters.to_string(), ..queue(3) };
        input.tickets[0] = ticket("ann", 9, &[("rating", 1500.0), ("rtt.eu", 20.0)]);
        frozen.run(input, &limits())
    };

    let echoed: Value = serde_json::from_str(&run(json!({"mode": "echo"})).logs[0]).unwrap();
    assert_eq!(echoed["players"]["rating"], json!(["1500", null, null]));
    assert_eq!(echoed["tickets"]["waits"], json!([9.0, 2.0, 1.0]));
    assert_eq!(echoed["pings"][0], json!([["eu", 20.0, 0.0, false]]));

    let output = run(json!({"mode": "everything"})).result.unwrap();
    let found = output.proposals[0].to_match();
    assert_eq!(found.teams[0].players[0].properties, object(json!({"role": "tank"})));
    assert_eq!((found.teams[1].players.len(), found.score), (3, Some(0.75)));
    assert_eq!(output.given_up[0].row, 2);

    let output = run(json!({"mode": "backfill", "capacity": 4})).result.unwrap();
    assert!(output.proposals[0].to_open_match().allocate_gameserver);

    assert!(frozen.parameter_schema(&limits()).unwrap()["oneOf"].is_array());
    assert_says(frozen.check_parameters(r#"{"mod": 1}"#, &limits()).unwrap_err(), "`mode`");
}

#[test]
fn an_evaluator_built_for_1_0_runs() {
    let frozen = evaluator(&read("functions/fixtures/frozen/evaluator-1.0.wasm"));
    let run = |parameters: &str| {
        let tickets = vec![("ann".into(), seconds_ago(9))];
        let candidates = vec![Candidate { tickets, score: Some(2.0), ..Candidate::default() }; 2];
        let input = EvaluatorInput { candidates, parameters: parameters.into(), now: NOW, seed: 0 };
        frozen.run(input, &limits())
    };

    assert_eq!(run("").result, Ok(vec![1, 0]));
    let echoed: Value = serde_json::from_str(&run(r#"{"mode": "echo"}"#).logs[0]).unwrap();
    assert_eq!(echoed["proposals"][1], json!([[0], null, "2", "", "", false, null]));
    assert_eq!(echoed["waits"], json!([9.0]));
}

#[test]
fn they_import_every_call_of_1_0() {
    let calls = |name: &str| {
        let wasm = read(&format!("functions/fixtures/frozen/{name}-1.0.wasm"));
        let imports =
            wasmparser::Parser::new(0).parse_all(&wasm).find_map(|payload| match payload {
                Ok(wasmparser::Payload::ImportSection(section)) => Some(section.into_imports()),
                _ => None,
            });
        imports.unwrap().filter(|it| !it.as_ref().unwrap().name.starts_with("[resource-")).count()
    };
    // Two diagnostics each; 23 calls of `input` and 13 of `output`; 13 of `candidates`.
    assert_eq!((calls("function"), calls("evaluator")), (2 + 23 + 13, 2 + 13));
}
