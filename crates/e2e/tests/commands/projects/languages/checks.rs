//! What holds of the helper of each of these languages. Between them, these checks make every call
//! of the contract that a helper declares.

use std::sync::Arc;

use matchwright_host::{Candidate, Evaluator, EvaluatorInput, Input, MatchFunction, RunError};
use matchwright_model::{Backfill, BackfillBody, Seated, Time};
use matchwright_proto::openmatch;
use prost_types::Any;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

pub(super) fn of_function(function: &MatchFunction) {
    the_starter_pairs_a_crowd_within_the_limits(function);
    the_whole_input_arrives(function);
    the_whole_output_leaves(function);
    the_rest_of_the_output_leaves(function);
    a_run_depends_on_its_input_alone(function);
    assert_eq!(run(function, "clock").logs, ["1700000000000"]);
    parameters_are_described_and_checked(function);
    any_parameters_arrive_as_they_were_given(function);
}

/// Players who are each 50 points from the next, and one far from them all.
pub(super) fn crowd(parameters: Value) -> Input {
    let crowd = (0..10_000).map(|row| player("q", &format!("p{row}"), f64::from(row) * 50.0));
    input(parameters, crowd.chain([player("q", "far", -200.0)]))
}

fn the_starter_pairs_a_crowd_within_the_limits(function: &MatchFunction) {
    let input = Input { asked_about: vec![0, 10_000], ..crowd(json!({})) };
    let output = function.run(input, &limits()).result.unwrap();
    let second = &output.proposals[1];
    assert_eq!((output.proposals.len(), second.rows()), (5_000, &[2, 3][..]));
    assert_eq!(second.score(), Some(-50.0));
    assert_eq!(Vec::from_iter(output.waiting.iter().map(|it| it.row)), [10_000]);
    assert!(function.run(Input::default(), &limits()).result.unwrap().proposals.is_empty());
}

/// With a backfill whose match seats someone like `ann`.
fn with_backfill(mode: &str) -> Input {
    let mut input = party_and_loner(json!({"mode": mode}));
    let game = Any { type_url: "example.com/Game".into(), value: b"ctf".into() };
    let extensions = [("game".to_owned(), game)];
    let search_fields = ticket(&[("old", 1.0)], &[]).search_fields;
    let message = openmatch::Backfill {
        search_fields,
        extensions: extensions.clone().into(),
        ..Default::default()
    };
    let body = BackfillBody::from_open_match(&message).unwrap();
    let mut backfill = Backfill::decode("b0".into(), NOW, 1, &body).unwrap();
    let party = &input.tickets[0];
    backfill.seated = vec![Seated {
        id: "zoë".into(),
        team: 3,
        arriving: true,
        own: party.attributes_of(&party.players()[0]).clone(),
        rtt_ms: [("us".into(), 30.0)].into(),
        ..Seated::default()
    }];
    input.backfills.push(Arc::new(backfill));
    Input { profile_extensions: extensions.into(), ..input }.in_one_pool("all")
}

fn the_whole_input_arrives(function: &MatchFunction) {
    let mut input = with_backfill("echo");
    input.unavailable_regions.push("us".into());
    input.recent_opponents.insert("ann".into(), vec!["cy".into()]);
    let ran = function.run(input, &limits());
    ran.result.unwrap();
    let expected = json!({
        "tickets": [["t0", "t1"], [2, 2], [["ranked"], []]],
        "players": [
            ["ann", "bob", "cy"], [1500, -1, 1400], ["öwls", "", ""],
            [["tank"], [], []], [{"a": 2}, {}, {}], [{"eu": 20}, {}, {"eu": 20}],
        ],
        "seated": [["zoë"], [1500], ["öwls"], [["tank"]], [{"a": 2}], [{"us": 30}]],
        "seat": [0, 3, true],
        "rows": [[[0, 1], [2]], [[2], [], []], [0, 1], [0]],
        "round": ["q", "all", ["us"], ["b0"]],
        "extensions": ["example.com/Game", "ctf"],
    });
    assert_eq!(serde_json::from_str::<Value>(&ran.logs[0]).unwrap(), expected);
}

fn the_rest_of_the_output_leaves(function: &MatchFunction) {
    let input = Input { asked_about: vec![0], ..with_backfill("everything") };
    let output = function.run(input, &limits()).result.unwrap();
    assert_eq!(output.proposals[0].to_match().teams[1].empty_places, 2);
    let filled = output.proposals[1].backfill().unwrap();
    assert_eq!((filled.row, &filled.message.extensions["game"].value[..]), (Some(0), &[1][..]));
    assert_eq!(filled.message.search_fields, ticket(&[], &["late"]).search_fields);
    let report = &output.waiting[0];
    assert_eq!((&*report.obstacle, report.clears_in_seconds), ("alone", Some(8.0)));
    assert_eq!(report.windows, [("rating".into(), 5.0)]);
}

fn parameters_are_described_and_checked(function: &MatchFunction) {
    for (parameters, words) in [
        (r#"{"windw": 1}"#, "windw: unknown parameter. Valid here: "),
        (r#"{"window": -1}"#, "window: must be at least 0, not -1"),
        (r#"{"window": null}"#, "window: must be of type number"),
        (r#"{"mode": 1}"#, "mode: must be of type string"),
        (r#"{"mode": ""}"#, "mode: is empty"),
        (r#"{"sizes": [1.0, "2"]}"#, "sizes[1]: must be of type integer"),
        (r#"{"sizes": [1.5]}"#, "sizes[0]: must be of type integer"),
        (r#"{"sizes": [255, 256]}"#, "sizes[1]: "),
        (r#"{"words": {"a": {}}}"#, "words.a: must be of type array"),
    ] {
        let refusal = function.check_parameters(parameters, &limits()).unwrap_err();
        assert!(matches!(refusal, RunError::Parameters(_)), "{refusal}");
        assert_has(refusal, words);
    }
    let description = "How much the window grows each second.";
    assert_eq!(
        function.parameter_schema(&limits()).unwrap()["properties"]["widening"],
        json!({"type": "number", "default": 10, "minimum": 0, "description": description})
    );
}

/// C++'s helper has a JSON reader of its own. Damaged text may be refused, but never crashes it.
fn any_parameters_arrive_as_they_were_given(function: &MatchFunction) {
    let alphabet = Vec::from_iter("au0 \"\\/\n\t\0\u{1f}{}[],:é😀".chars());
    let mut random = StdRng::seed_from_u64(1);
    let mut text = |length| {
        String::from_iter((0..length).map(|_| alphabet[random.random_range(0..alphabet.len())]))
    };
    for case in 0..60_usize {
        let window = 0.37 * 3_f64.powi(case as i32 - 20);
        let words = json!({text(case % 5): [text(case % 9), text(3)], text(6): []});
        let given = json!({"mode": "parameters", "window": window, "words": words});
        let echoed = &function.run(input(given.clone(), []), &limits()).logs[0];
        let echoed: Value = serde_json::from_str(echoed).unwrap();
        assert_eq!((echoed[0].as_f64(), &echoed[1]), (Some(window), &words));

        let whole = given.to_string();
        let damaged = whole[..whole.floor_char_boundary(2 * case)].to_owned() + &text(case % 4);
        let verdict = function.check_parameters(&damaged, &limits());
        assert!(matches!(verdict, Ok(()) | Err(RunError::Parameters(_))), "{damaged}: {verdict:?}");
    }
}

pub(super) fn of_evaluator(evaluator: &Evaluator) {
    let candidate = |tickets: &[(&str, i64)], score, backfill: Option<&str>| Candidate {
        tickets: Vec::from_iter(tickets.iter().map(|&(id, waited)| {
            (id.into(), Time::from_micros(NOW.micros() - waited * 1_000_000))
        })),
        backfill: backfill.map(Into::into),
        score,
        profile: "q".into(),
        function: "f".into(),
        remote: backfill.is_some(),
        ..Candidate::default()
    };
    let candidates = vec![
        candidate(&[("ann", 10), ("bob", 1)], Some(10.0), None),
        candidate(&[("bob", 1), ("cy", 1)], Some(20.0), None),
        candidate(&[("dee", 0)], None, Some("b0")),
        candidate(&[("eli", 0)], Some(1.0), Some("b0")),
    ];
    for (parameters, accepted) in [("{}", [0, 3]), (r#"{"bonus": 0}"#, [1, 3])] {
        let (candidates, parameters) = (candidates.clone(), parameters.into());
        let ran =
            evaluator.run(EvaluatorInput { candidates, parameters, now: NOW, seed: 1 }, &limits());
        assert_eq!(ran.result.unwrap(), accepted);
        assert_eq!(ran.logs, ["ann q f false", "bob q f false", "dee q f true", "eli q f true"]);
    }
    assert!(evaluator.run(EvaluatorInput::default(), &limits()).result.unwrap().is_empty());
    let refusal = evaluator.check_parameters(r#"{"bonus": -1}"#, &limits()).unwrap_err();
    assert_has(refusal, "bonus: must be at least 0");
}
