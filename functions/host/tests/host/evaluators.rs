#[path = "../../../fixtures/evaluator/src/echo.rs"]
mod echo;

use std::sync::LazyLock;

use matchwright_host::{Candidate, Evaluator, EvaluatorInput, Limits, Run};
use matchwright_sdk::{Extension, prelude::*, testing};
use serde_json::{Value, json};

use crate::support::*;

static FIXTURE: LazyLock<Evaluator> =
    LazyLock::new(|| evaluator(&read("functions/fixtures/evaluator/evaluator.wasm")));

fn run(mode: &str) -> Run<Vec<usize>> {
    let [ann, bob, cy] =
        [("ann", 9), ("bob", 5), ("cy", 0)].map(|(id, wait)| (id.into(), seconds_ago(wait)));
    let first = Candidate {
        tickets: vec![bob, Clone::clone(&ann)],
        score: Some(f64::NAN),
        profile: "ranked".into(),
        function: "duel@2".into(),
        extensions: [("game".into(), any(4))].into(),
        ..Candidate::default()
    };
    let second = Candidate {
        tickets: vec![ann, cy],
        backfill: Some("b1".into()),
        profile: "casual".into(),
        remote: true,
        ..Candidate::default()
    };
    let parameters = json!({"mode": mode}).to_string();
    let input = EvaluatorInput { candidates: vec![first, second], parameters, now: NOW, seed: 3 };
    FIXTURE.run(input, &Limits { fuel_base: 10_000_000, ..limits() })
}

#[test]
fn every_column_arrives_in_the_sandbox_and_in_a_test_of_the_sdk() {
    let expected = json!({
        "now": NOW.micros(),
        "seed": 3,
        "ids": ["bob", "ann", "cy"],
        "waits": [5.0, 9.0, 0.0],
        "proposals": [
            [[0, 1], null, "NaN", "ranked", "duel@2", false, [4]],
            [[1, 2], "b1", null, "casual", "", true, null],
        ],
    });
    assert_eq!(serde_json::from_str::<Value>(&run("echo").logs[0]).unwrap(), expected);

    #[derive(Deserialize, JsonSchema)]
    struct Expect(Value);
    impl matchwright_sdk::Evaluator for Expect {
        fn run(&self, candidates: &Candidates) -> Result<Vec<usize>> {
            assert_eq!(echo::echo(candidates), self.0);
            Ok(vec![1])
        }
    }
    let first = testing::Candidate::new(&["bob", "ann"]).score(f64::NAN).profile("ranked");
    let evaluation = testing::Evaluation::new([
        first.function("duel@2").extension("game", Extension::new("", [4])),
        testing::Candidate::new(&["ann", "cy"]).backfill("b1").profile("casual").remote(),
    ]);
    let evaluation = evaluation.waited("ann", 9).waited("bob", 5).seed(3);
    assert_eq!(evaluation.run(&Expect(expected)), Ok(vec![1]));
}

#[test]
fn the_evaluators_order_is_kept() {
    assert_eq!(run("all").result, Ok(vec![1, 0]));
}

#[test]
fn a_bad_evaluator_fails_its_run() {
    for (mode, words) in [
        ("twice", "accepted proposal 0 twice"),
        ("unknown", "named proposal 2, but there are 2"),
        ("error", "returned an error: none is good enough"),
        ("panic", "cannot choose"),
        ("loop", "used up its 10800000 units of fuel"),
    ] {
        assert_says(run(mode).result.unwrap_err(), words);
    }
}

#[test]
fn an_evaluator_has_parameters() {
    let schema = FIXTURE.parameter_schema(&limits()).unwrap();
    assert!(schema["properties"]["mode"].is_object(), "{schema}");
    let refusal = FIXTURE.check_parameters(r#"{"mdoe": "all"}"#, &limits()).unwrap_err();
    assert_says(refusal, "mdoe: unknown parameter; did you mean `mode`?");
}
