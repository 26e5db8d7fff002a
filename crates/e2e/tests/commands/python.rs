//! Projects in Python. Compiling one takes minutes in a debug build, so only one is compiled.

use std::{fs, sync::Arc, time::Duration};

use matchwright_host::{Host, Input, Limits, MatchFunction, Module, Output, Run};
use matchwright_model::{Ticket, Time};
use matchwright_protojson::{JsonCodec, Names, UnknownFields};

use super::*;

const NOW: Time = Time::from_micros(1_700_000_000_000_000);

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

    // What the build compiled is in its cache.
    let host = Host::new().with_cache(desk.path(".cache/matchwright/compiled"));
    let module = host.load(&fs::read(desk.path("a snake/function.wasm")).unwrap()).unwrap();
    let Module::Function(function) = module else { panic!("it is an evaluator") };
    the_starter_matches_a_crowd_within_the_limits(&function);
    the_whole_input_arrives(&function);
    the_whole_output_leaves(&function);
    a_run_depends_on_its_input_alone(&function);
    mistakes_are_explained(&function);
}

/// The defaults, but for the one limit that a busy machine could miss.
fn limits() -> Limits {
    Limits { deadline: Duration::MAX, ..Limits::default() }
}

/// Tickets `t0`, `t1` and so on, which have all waited two seconds.
fn input(parameters: Value, tickets: impl IntoIterator<Item = Value>) -> Input {
    let created = Time::from_micros(NOW.micros() - 2_000_000);
    let tickets = tickets.into_iter().enumerate().map(|(row, ticket)| {
        let request = JsonCodec::default().from_json(&ticket, UnknownFields::Refuse).unwrap();
        let body = Ticket::body_from_native(request).unwrap();
        Arc::new(Ticket::decode(format!("t{row}").as_str().into(), created, 1, body).unwrap())
    });
    let (tickets, parameters) = (tickets.collect(), parameters.to_string());
    Input { tickets, parameters, name: "q".into(), now: NOW, ..Input::default() }.in_one_pool("all")
}

fn party_and_loner(parameters: Value) -> Input {
    let attributes = json!({"rating": 1500, "clan": "öwls", "roles": ["tank"], "ranks": {"a": 2}});
    let ann = json!({"id": "ann", "attributes": attributes, "rtt_ms": {"eu": 20}});
    let party = json!({"queue": "q", "players": [ann, {"id": "bob"}], "tags": ["ranked"]});
    input(parameters, [party, player("q", "cy", 1400.0)])
}

fn run(function: &MatchFunction, mode: &str) -> Run<Output> {
    function.run(party_and_loner(json!({"mode": mode})), &limits())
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

fn the_whole_output_leaves(function: &MatchFunction) {
    let input = Input { memory: vec![0].into(), ..party_and_loner(json!({"mode": "everything"})) };
    let output = function.run(input, &limits()).result.unwrap();
    assert_eq!(output.memory, [0, 255][..]);
    let notice = &output.notices[0];
    assert_eq!((&*notice.code, &*notice.text, notice.numbers["wait"]), ("slow", "too few", 3.0));
    let proposal = &output.proposals[0];
    let made = JsonCodec::default().to_json(&proposal.to_match(), Names::Snake).unwrap();
    assert_eq!((&made["regions"], &made["score"]), (&json!(["eu", "us"]), &json!(7)));
    assert_eq!(made["explanation"], json!({"numbers": {"gap": 1}, "notes": ["é"]}));
    assert_eq!(made["properties"], json!({"map": "harbour"}));
    assert_eq!(made["teams"][0]["players"][1]["properties"], json!({"role": "tank"}));
    assert_eq!(made["teams"][1]["players"][0]["bot"], true);
    assert_eq!(proposal.extensions()["game"].value, [1]);
    let backfill = proposal.backfill().unwrap().message.search_fields.clone().unwrap();
    assert_eq!((backfill.double_args["open"], &*backfill.string_args["mode"]), (1.0, "ctf"));
    assert_eq!((output.given_up[0].row, &*output.given_up[0].reason), (1, "too late"));
}

fn a_run_depends_on_its_input_alone(function: &MatchFunction) {
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let ran =
            function.run(Input { seed, ..party_and_loner(json!({"mode": "dice"})) }, &limits());
        (ran.logs[0].clone(), ran.cost.fuel)
    });
    assert_eq!(first, again);
    assert_ne!(first.0, other.0);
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
