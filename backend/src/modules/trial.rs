//! What a module must pass before it is stored, and before it goes live.

use std::{sync::Arc, time::Duration};

use matchwright_host::{Candidate, EvaluatorInput, Input, Limits, Module, RunError};
use matchwright_model::{Ticket, Time, json};
use matchwright_proto::v1;
use serde_json::json;

use super::uses::ModuleUse;
use crate::refusal::Refusal;

const TICKETS: u32 = 24;
const NOW: Time = Time::from_micros(1_700_000_000_000_000);

/// A hundred queues may follow one function, each with parameters of its own.
const TRIALS: usize = 5;

/// Refuses a module that could not replace the live version in all the `uses` that pin none.
pub(super) fn check_fit(
    module: &Module,
    limits: &Limits,
    uses: &[ModuleUse],
) -> Result<(), Refusal> {
    for used in uses.iter().filter(|used| used.pin().is_none()) {
        if used.kind != module.kind() {
            let (key, wanted, found) = (used.module_key(), used.kind, module.kind());
            let problem = format!("{key} needs the kind \"{wanted}\", and this is \"{found}\"");
            return Err(Refusal::Conflict(format!("{problem}; push it under another name")));
        }
        module.check_parameters(&used.parameters, limits).map_err(|error| {
            Refusal::Conflict(format!(
                "this version refuses {}: {error}; to change both together, stage the version, \
                 then apply the queue with NAME@VERSION as its function and the new parameters",
                used.parameters_key()
            ))
        })?;
    }
    Ok(())
}

/// Runs a module on made-up input, with the parameters of those `uses` that it accepts, or else
/// with none. Gives warnings.
pub(super) fn try_out(
    module: &Module,
    limits: &Limits,
    uses: &[ModuleUse],
) -> Result<Vec<String>, Refusal> {
    let broken = |error| Refusal::Invalid(format!("the module cannot check parameters: {error}"));
    let accepts = |parameters: &&str| module.check_parameters(parameters, limits).is_ok();
    let mut given = Vec::from_iter(uses.iter().map(|used| used.parameters.as_str()));
    given.sort_unstable();
    given.dedup();
    let mut accepted = Vec::from_iter(given.into_iter().filter(accepts).take(TRIALS));
    if accepted.is_empty() {
        match module.check_parameters("{}", limits) {
            Ok(()) => accepted.push("{}"),
            Err(RunError::Parameters(why)) => {
                let problem = "there was no trial run, since no queue has parameters for it yet";
                return Ok(vec![format!("{problem} ({why})")]);
            }
            Err(error) => return Err(broken(error)),
        }
    }

    let mut warnings = Vec::new();
    for parameters in accepted {
        match run(module, parameters.into(), limits) {
            Ok(()) => {}
            // It may rightly want an attribute that the made-up tickets lack.
            Err(error @ RunError::Returned(_)) => {
                warnings.push(format!("in a trial run on made-up tickets, {error}"));
            }
            Err(error) => {
                return Err(Refusal::Invalid(format!(
                    "in a trial run, {error} (it had {TICKETS} made-up tickets, whose players have \
                     only rating, rd and pings; any real ticket may lack as much)"
                )));
            }
        }
    }
    warnings.dedup();
    Ok(warnings)
}

fn run(module: &Module, parameters: String, limits: &Limits) -> Result<(), RunError> {
    let tickets = Vec::from_iter((0..TICKETS).map(ticket));
    match module {
        Module::Function(function) => {
            let (name, asked_about) = ("trial".into(), vec![0]);
            let input =
                Input { tickets, name, parameters, now: NOW, asked_about, ..Input::default() };
            function.run(input.in_one_pool("trial"), limits).result.map(drop)
        }
        Module::Evaluator(evaluator) => {
            let overlapping = tickets.windows(2).zip(1..).map(|(pair, score)| Candidate {
                tickets: pair.iter().map(|one| (one.id.clone(), one.fields.create_time)).collect(),
                score: Some(f64::from(score % 5)),
                profile: "trial".into(),
                function: "pairs@1".into(),
                ..Candidate::default()
            });
            let input =
                EvaluatorInput { candidates: overlapping.collect(), parameters, now: NOW, seed: 0 };
            evaluator.run(input, limits).result.map(drop)
        }
    }
}

/// Mostly players on their own, with a party of two now and then. The first is the oldest.
fn ticket(number: u32) -> Arc<Ticket> {
    let player = |place: u32| v1::Player {
        id: format!("player-{number}-{place}"),
        attributes: json!({"rating": 1_400 + number * 37 % 200, "rd": 60})
            .as_object()
            .map(json::to_struct),
        rtt_ms: [("eu".into(), f64::from(20 + number)), ("us".into(), f64::from(110 - number))]
            .into(),
        ..Default::default()
    };
    let players = (0..if number % 6 == 5 { 2 } else { 1 }).map(player).collect();
    let request = v1::CreateTicketRequest { queue: "trial".into(), players, ..Default::default() };
    let waited = Duration::from_secs((5 * (TICKETS - number)).into());
    let created = Time::from_micros(NOW.micros() - waited.as_micros() as i64);
    let ticket = Ticket::body_from_native(request)
        .and_then(|body| Ticket::decode(format!("ticket-{number}").into(), created, 1, body));
    Arc::new(ticket.expect("the made-up tickets are valid"))
}
