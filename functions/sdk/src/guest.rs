//! The WebAssembly side: the exports behind the `export_` macros.

use std::marker::PhantomData;

pub use crate::wire::bindings::{evaluator, function};
use crate::{Candidates, Evaluator, Input, MatchFunction, Output, parameters, wire};

pub struct Export<Module>(PhantomData<Module>);

impl<F: MatchFunction> function::exports::matchwright::function::matching::Guest for Export<F> {
    fn run(input: wire::Input, sink: wire::Output) -> Result<(), String> {
        report_panics();
        let function = parameters::for_function::<F>(&input.parameters())?;
        let mut output = Output::default();
        function.run(&Input(input), &mut output).map_err(|error| error.to_string())?;
        send(&output, &sink);
        Ok(())
    }

    fn parameter_schema() -> String {
        parameters::schema::<F>().to_string()
    }

    fn check_parameters(json: String) -> Result<(), String> {
        report_panics();
        parameters::for_function::<F>(&json).map(drop)
    }
}

impl<E: Evaluator> evaluator::exports::matchwright::function::evaluating::Guest for Export<E> {
    fn run(candidates: wire::Candidates) -> Result<Vec<u32>, String> {
        report_panics();
        let evaluator = parameters::for_evaluator::<E>(&candidates.parameters())?;
        let accepted = evaluator.run(&Candidates(candidates)).map_err(|error| error.to_string())?;
        Ok(accepted.into_iter().map(|proposal| proposal as u32).collect())
    }

    fn parameter_schema() -> String {
        parameters::schema::<E>().to_string()
    }

    fn check_parameters(json: String) -> Result<(), String> {
        report_panics();
        parameters::for_evaluator::<E>(&json).map(drop)
    }
}

fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let text = panic.payload_as_str().unwrap_or("no message");
        wire::abort(&match panic.location() {
            Some(location) => format!("panicked at {location}: {text}"),
            None => format!("panicked: {text}"),
        });
    }));
}

fn send(output: &Output, sink: &wire::Output) {
    sink.propose(&output.team_counts, &output.ticket_counts, &output.tickets);
    sink.set_scores(&output.scores.owners, &output.scores.values);
    sink.add_regions(&output.regions.owners, &output.regions.values);
    sink.add_bots(&output.bots.owners, &output.bots.values);
    let (teams, counts) = &output.empty_places;
    sink.add_empty_places(&counts.owners, teams, &counts.values);
    for (name, column) in output.properties.iter() {
        sink.set_property(name, &column.owners, &column.values);
    }
    for (name, (players, column)) in output.player_properties.iter() {
        sink.set_player_property(name, &column.owners, players, &column.values);
    }
    for (name, column) in output.bot_properties.iter() {
        sink.set_bot_property(name, &column.owners, &column.values);
    }
    sink.set_extensions(&output.extensions);
    sink.set_backfills(&output.backfills);
    for (name, column) in output.explained.iter() {
        sink.explain(name, &column.owners, &column.values);
    }
    sink.add_notes(&output.notes.owners, &output.notes.values);
    sink.give_up(&output.given_up.owners, &output.given_up.values);
    sink.report_waiting(&output.waiting);
    sink.add_notices(&output.notices);
    if let Some(memory) = &output.memory {
        sink.remember(memory);
    }
}
