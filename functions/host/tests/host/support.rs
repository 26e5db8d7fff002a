use std::{
    path::Path,
    sync::{Arc, LazyLock},
};

use matchwright_host::{
    Evaluator, EvaluatorInput, Host, Input, Limits, MatchFunction, Module, Output, Run, RunError,
    stock,
};
use matchwright_model::{Backfill, BackfillBody, Ticket, Time, json::to_struct};
use matchwright_proto::{openmatch, v1};
use prost_types::{Any, Struct};
use serde_json::Value;

pub(crate) static HOST: LazyLock<Host> = LazyLock::new(Host::new);
pub(crate) static PAIRS: LazyLock<MatchFunction> =
    LazyLock::new(|| function(stock("pairs").unwrap()));
pub(crate) static SCORE: LazyLock<Evaluator> = LazyLock::new(|| evaluator(stock("score").unwrap()));
pub(crate) static FIXTURE: LazyLock<MatchFunction> =
    LazyLock::new(|| function(&read("functions/fixtures/function/function.wasm")));

/// The same moment as in the SDK's test rounds.
pub(crate) const NOW: Time = Time::from_micros(1_700_000_000_000_000);

/// A file, by its path from the repository's root.
pub(crate) fn read(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

pub(crate) fn function(wasm: &[u8]) -> MatchFunction {
    let Module::Function(function) = HOST.load(wasm).unwrap() else { panic!("an evaluator") };
    function
}

pub(crate) fn evaluator(wasm: &[u8]) -> Evaluator {
    let Module::Evaluator(evaluator) = HOST.load(wasm).unwrap() else { panic!("a function") };
    evaluator
}

/// The default limits, but with no deadline that a busy machine could miss.
pub(crate) fn limits() -> Limits {
    Limits { deadline: std::time::Duration::MAX, ..Limits::default() }
}

pub(crate) fn seconds_ago(seconds: i64) -> Time {
    Time::from_micros(NOW.micros() - seconds * 1_000_000)
}

pub(crate) fn object(json: Value) -> Option<Struct> {
    Some(to_struct(json.as_object().unwrap()))
}

pub(crate) fn any(byte: u8) -> Any {
    Any { type_url: "example.com/Game".into(), value: vec![byte] }
}

pub(crate) fn fields(numbers: &[(&str, f64)], tags: &[&str]) -> Option<openmatch::SearchFields> {
    Some(openmatch::SearchFields {
        double_args: numbers.iter().map(|&(name, value)| (name.into(), value)).collect(),
        tags: tags.iter().map(|&tag| tag.into()).collect(),
        ..Default::default()
    })
}

pub(crate) fn stored(id: &str, waited: i64, ticket: openmatch::Ticket) -> Arc<Ticket> {
    let body = Ticket::body_from_open_match(ticket).unwrap();
    Ticket::decode(id.into(), seconds_ago(waited), 1, body).unwrap().into()
}

pub(crate) fn ticket(id: &str, waited: i64, numbers: &[(&str, f64)]) -> Arc<Ticket> {
    stored(
        id,
        waited,
        openmatch::Ticket { search_fields: fields(numbers, &[]), ..Default::default() },
    )
}

pub(crate) fn player(id: &str, attributes: Value, rtt_ms: &[(&str, f64)]) -> v1::Player {
    let rtt_ms = rtt_ms.iter().map(|&(region, rtt)| (region.into(), rtt)).collect();
    v1::Player { id: id.into(), attributes: object(attributes), rtt_ms, ..Default::default() }
}

pub(crate) fn native(id: &str, waited: i64, request: v1::CreateTicketRequest) -> Arc<Ticket> {
    let body = Ticket::body_from_native(request).unwrap();
    Ticket::decode(id.into(), seconds_ago(waited), 1, body).unwrap().into()
}

/// A backfill in its seventh generation, made a minute ago.
pub(crate) fn backfill(id: &str, backfill: openmatch::Backfill) -> Arc<Backfill> {
    let body = BackfillBody::from_open_match(&backfill).unwrap();
    Backfill::decode(id.into(), seconds_ago(60), 7, &body).unwrap().into()
}

/// Plain tickets `t0`, `t1` and so on in one pool, the last of which has waited a second.
pub(crate) fn queue(count: i64) -> Input {
    let tickets = (0..count).map(|row| ticket(&format!("t{row}"), count - row, &[])).collect();
    Input { tickets, name: "casual".into(), now: NOW, ..Input::default() }.in_one_pool("all")
}

pub(crate) fn run_fixture(parameters: Value, input: Input, limits: &Limits) -> Run<Output> {
    FIXTURE.run(Input { parameters: parameters.to_string(), ..input }, limits)
}

/// How the fixture fails on two tickets.
pub(crate) fn failure(parameters: Value, limits: &Limits) -> RunError {
    run_fixture(parameters, queue(2), limits).result.unwrap_err()
}

pub(crate) fn teams(output: &Output) -> Vec<Vec<&[usize]>> {
    output.proposals.iter().map(|proposal| proposal.teams().collect()).collect()
}

#[track_caller]
pub(crate) fn assert_says(error: impl ToString, words: &str) {
    let text = error.to_string();
    assert!(text.contains(words), "{text:?} does not say {words:?}");
}

pub(crate) fn accepted(evaluator: &Evaluator, output: &Output) -> Vec<usize> {
    let candidates = output.proposals.iter().map(|one| one.to_candidate("test")).collect();
    evaluator.run(EvaluatorInput { candidates, ..Default::default() }, &limits()).result.unwrap()
}
