//! Projects in Python. Compiling one takes minutes in a debug build, so only one is compiled.

use matchwright_host::{Input, MatchFunction, Module};
use matchwright_model::{Backfill, Seated};

use super::{probes::*, *};

#[tokio::test]
#[ignore = "needs the built binaries, Python, componentize-py, ruff and mypy"]
async fn new_projects_pass_their_tests_and_the_linters() {
    let mut desk = Desk::new();
    for (flag, world) in [("", "match-function"), ("--evaluator", "evaluator")] {
        desk.ok(&format!("matchwright fn new {world} --lang python {flag} && cd {world}")).await;
        desk.expect("python3 -m unittest", 0, "Ran 1 test").await;
        desk.ok("ruff check . && ruff format --check .").await;
        // With the real bindings, so that the helper's calls are held to the contract.
        desk.ok(&format!("componentize-py -d wit -w {world} bindings ../{world}.bindings")).await;
        desk.ok(&format!("MYPYPATH=../{world}.bindings mypy --cache-dir ../.mypy . && cd .."))
            .await;
    }
}

#[tokio::test]
#[ignore = "needs the built binaries and componentize-py"]
async fn a_function_in_python_runs_in_the_sandbox() {
    let mut desk = Desk::new();
    desk.ok(
        "matchwright fn new 'a snake' --lang python && mv 'a snake/app.py' 'a snake/starter.py'",
    )
    .await;
    desk.write("a snake/app.py", include_str!("probe.py"));
    desk.expect("matchwright fn build 'a snake'", 0, "a match function").await;

    let Module::Function(function) = built(&desk, "a snake") else { panic!("an evaluator") };
    the_starter_matches_a_crowd_within_the_limits(&function);
    the_whole_input_arrives(&function);
    the_whole_output_leaves(&function);
    seated_players_arrive_and_empty_places_leave(&function);
    a_run_depends_on_its_input_alone(&function);
    mistakes_are_explained(&function);
}

fn the_starter_matches_a_crowd_within_the_limits(function: &MatchFunction) {
    let crowd = (0..5_000).map(|row| player("q", &format!("p{row}"), f64::from(row) * 50.0));
    let crowd = crowd.chain([player("q", "far", -200.0)]);
    let input = Input { asked_about: vec![5_000], ..input(json!({}), crowd) };
    let output = function.run(input, &limits()).result.unwrap();
    assert_eq!(output.proposals.len(), 4_999 + 4_998);
    assert_eq!(
        (output.proposals[1].rows(), output.proposals[1].score()),
        (&[0, 2][..], Some(-100.0))
    );
    let report = &output.waiting[0];
    assert_eq!(report.obstacle, "the nearest opponent is 200 points away");
    assert_eq!((report.windows[0].1, report.clears_in_seconds), (120.0, Some(8.0)));
}

fn the_whole_input_arrives(function: &MatchFunction) {
    let mut input = party_and_loner(json!({"mode": "echo", "sizes": [2.0]}));
    input.unavailable_regions.push("us".into());
    input.recent_opponents.insert("ann".into(), vec!["cy".into()]);
    let ran = function.run(input, &limits());
    ran.result.unwrap();
    let expected = json!({
        "sizes": [2],
        "tickets": [["t0", "t1"], [2.0, 2.0], [["ranked"], []]],
        "parties": [[0, 1], [2]],
        "players": [["ann", "bob", "cy"], [1500.0, null, 1400.0], ["öwls", null, null]],
        "lists": [[["tank"], [], []], [{"a": 2.0}, {}, {}], [{"eu": 20.0}, {}, {"eu": 20.0}]],
        "opponents": [[2], [], []],
        "round": ["q", ["us"], []],
    });
    assert_eq!(serde_json::from_str::<Value>(&ran.logs[0]).unwrap(), expected);
}

fn seated_players_arrive_and_empty_places_leave(function: &MatchFunction) {
    let mut input = party_and_loner(json!({"mode": "seated"}));
    let (party, mut game) = (
        &input.tickets[0],
        Backfill::decode("m".into(), input.now, 1, &Default::default()).unwrap(),
    );
    game.seated.push(Seated {
        id: "eve".into(),
        team: 1,
        arriving: true,
        own: party.attributes_of(&party.players()[0]).clone(),
        rtt_ms: [("eu".into(), 9.0)].into(),
        ..Seated::default()
    });
    input.backfills.push(game.into());
    let ran = function.run(input, &limits());
    let who = json!([[0], ["eve"], [1], [true]]);
    let expected = json!([who, [[1500.0], ["öwls"], [["tank"]]], [{"a": 2.0}], [{"eu": 9.0}]]);
    assert_eq!(serde_json::from_str::<Value>(&ran.logs[0]).unwrap(), expected);
    assert_eq!(ran.result.unwrap().proposals[0].to_match().teams[1].empty_places, 3);
}

fn mistakes_are_explained(function: &MatchFunction) {
    for (mode, words) in [
        ("divide", "ZeroDivisionError: division by zero, at app.py:"),
        ("late_import", "import at the top of the file"),
        ("clock", "a run has no clock"),
        ("negative_row", "-1 is not a row number"),
    ] {
        assert_has(run(function, mode).result.unwrap_err(), words);
    }
    for (parameters, words) in [
        (r#"{"windw": 1}"#, "windw: unknown parameter; did you mean `window`?"),
        (r#"{"window": -1}"#, "window: must be at least 0, not -1"),
        (r#"{"sizes": [1, "2"]}"#, "sizes[1]: must be of type integer"),
    ] {
        assert_has(function.check_parameters(parameters, &limits()).unwrap_err(), words);
    }
    let schema = function.parameter_schema(&limits()).unwrap();
    assert_eq!(schema["properties"]["widening"]["default"], 10.0);
}
