//! What the probes of every language are asked. A probe is the starter function with more modes.

use std::{fs, sync::Arc, time::Duration};

use matchwright_host::{Host, Input, Limits, MatchFunction, Module, Output, Run};
use matchwright_model::{Ticket, Time};
use matchwright_protojson::{JsonCodec, Names, UnknownFields};

use super::*;

pub(crate) const NOW: Time = Time::from_micros(1_700_000_000_000_000);

/// A project's module. What its build compiled is in the cache.
pub(crate) fn built(desk: &Desk, folder: &str) -> Module {
    let host = Host::new().with_cache(desk.path(".cache/matchwright/compiled"));
    host.load(&fs::read(desk.path(folder).join("function.wasm")).unwrap()).unwrap()
}

/// The defaults, but for the one limit that a busy machine could miss.
pub(crate) fn limits() -> Limits {
    Limits { deadline: Duration::MAX, ..Limits::default() }
}

/// Tickets `t0`, `t1` and so on, which have all waited two seconds.
pub(crate) fn input(parameters: Value, tickets: impl IntoIterator<Item = Value>) -> Input {
    let created = Time::from_micros(NOW.micros() - 2_000_000);
    let tickets = tickets.into_iter().enumerate().map(|(row, ticket)| {
        let request = JsonCodec::default().from_json(&ticket, UnknownFields::Refuse).unwrap();
        let body = Ticket::body_from_native(request).unwrap();
        Arc::new(Ticket::decode(format!("t{row}").as_str().into(), created, 1, body).unwrap())
    });
    let (tickets, parameters) = (tickets.collect(), parameters.to_string());
    Input { tickets, parameters, name: "q".into(), now: NOW, ..Input::default() }.in_one_pool("all")
}

pub(crate) fn party_and_loner(parameters: Value) -> Input {
    let attributes = json!({"rating": 1500, "clan": "öwls", "roles": ["tank"], "ranks": {"a": 2}});
    let ann = json!({"id": "ann", "attributes": attributes, "rtt_ms": {"eu": 20}});
    let party = json!({"queue": "q", "players": [ann, {"id": "bob"}], "tags": ["ranked"]});
    input(parameters, [party, player("q", "cy", 1400.0)])
}

pub(crate) fn run(function: &MatchFunction, mode: &str) -> Run<Output> {
    function.run(party_and_loner(json!({"mode": mode})), &limits())
}

pub(crate) fn the_whole_output_leaves(function: &MatchFunction) {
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

pub(crate) fn a_run_depends_on_its_input_alone(function: &MatchFunction) {
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let ran =
            function.run(Input { seed, ..party_and_loner(json!({"mode": "dice"})) }, &limits());
        (ran.logs[0].clone(), ran.cost.fuel)
    });
    assert_eq!(first, again);
    assert_ne!(first.0, other.0);
}
