//! The contract's `round` interface, call by call.

use wasmtime::{
    Engine,
    component::{Linker, Resource},
};

use super::Job;
use crate::{
    bindings::wire::{self, Strings, Table},
    calls::{self, Calls},
    columns::narrow,
    compiled::parameters,
    sandbox::State,
};

pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<State<Job>>> {
    let mut linker = calls::linker(engine)?;
    let mut calls = Calls::of(&mut linker, "round")?;
    link_input(&mut calls)?;
    link_output(&mut calls)?;
    Ok(linker)
}

fn link_input(calls: &mut Calls<'_, Job>) -> wasmtime::Result<()> {
    type This = Resource<wire::Input>;
    type Whole = (This, Table);
    type Named = (This, Table, String);
    calls.resource::<wire::Input>("input")?;

    calls.query("name", |s, _: (This,)| Ok(s.job.reader.input.name.clone()))?;
    calls.query("parameters", |s, _: (This,)| {
        Ok(parameters(&s.job.reader.input.parameters).to_owned())
    })?;
    calls.query("now", |s, _: (This,)| Ok(s.job.reader.input.now.micros()))?;
    calls.query("seed", |s, _: (This,)| Ok(s.job.reader.input.seed))?;
    calls.query("profile-extension", |s, (_, name): (This, String)| {
        Ok(s.job.reader.input.profile_extensions.get(&name).map(wire::Extension::from))
    })?;
    calls.query("profile-extension-names", |s, _: (This,)| {
        Ok(Vec::from_iter(s.job.reader.input.profile_extensions.keys().cloned()))
    })?;
    calls.query("pools", |s, _: (This,)| Ok(s.job.reader.pools()))?;
    calls.query("pool-filters", |s, _: (This,)| Ok(s.job.reader.pool_filters()))?;
    calls.query("unavailable-regions", |s, _: (This,)| {
        Ok(s.job.reader.input.unavailable_regions.clone())
    })?;
    calls.query("asked-about", |s, _: (This,)| Ok(narrow(&s.job.reader.input.asked_about)))?;
    calls.query("memory", |s, _: (This,)| Ok(s.job.reader.input.memory.to_vec()))?;

    calls.query("count", |s, (_, table): Whole| Ok(s.job.reader.count(table) as u32))?;
    calls.query("ids", |s, (_, table): Whole| Ok(s.job.reader.ids(table)))?;
    calls.query("create-times", |s, (_, table): Whole| Ok(s.job.reader.create_times(table)))?;
    calls.query("has-attribute", |s, (_, table, name): Named| {
        Ok(s.job.reader.has_attribute(table, &name, &mut s.surcharge))
    })?;
    calls.query("numbers", |s, (_, table, name): Named| Ok(s.job.reader.numbers(table, &name)))?;
    calls.query("texts", |s, (_, table, name): Named| Ok(s.job.reader.texts(table, &name)))?;
    calls.query("text-lists", |s, (_, table, name): Named| {
        s.job.reader.text_lists(table, &name).into_lists()
    })?;
    calls.query("number-maps", |s, (_, table, name): Named| {
        s.job.reader.number_maps(table, &name).into_maps()
    })?;
    calls.query("has-tag", |s, (_, table, tag): Named| {
        Ok(s.job.reader.each(table, |row| u8::from(row.fields().has_tag(&tag))))
    })?;
    calls.query("tags", |s, (_, table): Whole| s.job.reader.tags(table).into_lists())?;

    calls.query("party-offsets", |s, _: (This,)| Ok(s.job.reader.party_offsets().to_vec()))?;
    calls.query("pings", |s, _: (This,)| s.job.reader.pings())?;
    calls.query("ping-quality", |s, _: (This,)| s.job.reader.ping_quality())?;
    calls.query("recent-opponents", |s, _: (This,)| {
        Ok(s.job.reader.recent_opponents(&mut s.surcharge))
    })?;

    type Column = (This, String);
    calls.query("seating", |s, _: (This,)| Ok(s.job.reader.seating()))?;
    calls.query("seated-ids", |s, _: (This,)| Ok(s.job.reader.seated_ids()))?;
    calls.query("seated-numbers", |s, (_, name): Column| Ok(s.job.reader.seated_numbers(&name)))?;
    calls.query("seated-texts", |s, (_, name): Column| Ok(s.job.reader.seated_texts(&name)))?;
    calls.query("seated-text-lists", |s, (_, name): Column| {
        s.job.reader.seated_text_lists(&name).into_lists()
    })?;
    calls.query("seated-number-maps", |s, (_, name): Column| {
        s.job.reader.seated_number_maps(&name).into_maps()
    })?;
    calls.query("seated-pings", |s, _: (This,)| s.job.reader.seated_pings().into_maps())?;

    calls.query("ticket-fields", |s, _: (This,)| s.job.reader.ticket_fields(&mut s.surcharge))?;
    calls.query("entry", |s, (_, table, row): (This, Table, u32)| {
        s.job.reader.entry(table, row, &mut s.surcharge)
    })?;
    calls.query("extension", |s, (_, table, row, name): (This, Table, u32, String)| {
        s.job.reader.extension((table, row), &name, &mut s.surcharge)
    })
}

fn link_output(calls: &mut Calls<'_, Job>) -> wasmtime::Result<()> {
    type This = Resource<wire::Output>;
    type Rows = Vec<u32>;
    type Labelled = (This, Rows, Strings);
    type Property = (This, String, Rows, Strings);
    calls.resource::<wire::Output>("output")?;

    calls.command("propose", |s, (_, teams, sizes, tickets): (This, Rows, Rows, Rows)| {
        s.job.propose(&teams, &sizes, &tickets)
    })?;
    calls.command("set-scores", |s, (_, proposals, scores): (This, Rows, Vec<f64>)| {
        s.job.set_scores(&proposals, scores)
    })?;
    calls.command("add-regions", |s, (_, proposals, regions): Labelled| {
        s.job.add_texts(&proposals, &regions, |sheet| &mut sheet.regions)
    })?;
    calls.command("add-notes", |s, (_, proposals, notes): Labelled| {
        s.job.add_texts(&proposals, &notes, |sheet| &mut sheet.notes)
    })?;
    calls.command(
        "explain",
        |s, (_, name, proposals, values): (This, String, Rows, Vec<f64>)| {
            s.job.explain(name, &proposals, values)
        },
    )?;
    calls.command("add-bots", |s, (_, proposals, teams): (This, Rows, Rows)| {
        s.job.add_bots(&proposals, teams)
    })?;
    calls.command(
        "add-empty-places",
        |s, (_, proposals, teams, counts): (This, Rows, Rows, Rows)| {
            s.job.add_empty_places(&proposals, &teams, counts)
        },
    )?;

    calls.command("set-property", |s, (_, name, proposals, values): Property| {
        s.job.set_match_property(name, &proposals, &values)
    })?;
    calls.command(
        "set-player-property",
        |s, (_, name, proposals, players, values): (This, String, Rows, Rows, Strings)| {
            s.job.set_player_property(name, &proposals, players, &values)
        },
    )?;
    calls.command("set-bot-property", |s, (_, name, bots, values): Property| {
        s.job.set_bot_property(name, &bots, &values)
    })?;
    calls.command("set-extensions", |s, (_, all): (This, Vec<wire::ProposalExtension>)| {
        all.into_iter().try_for_each(|extension| s.job.set_extension(extension))
    })?;
    calls.command("set-backfills", |s, (_, all): (This, Vec<wire::ProposalBackfill>)| {
        all.into_iter().try_for_each(|backfill| s.job.set_backfill(backfill))
    })?;

    calls.command("remember", |s, (_, memory): (This, Vec<u8>)| s.job.remember(memory))?;
    calls.command("add-notices", |s, (_, all): (This, Vec<wire::Notice>)| {
        all.into_iter().try_for_each(|notice| s.job.add_notice(notice))
    })?;

    calls.command("give-up", |s, (_, tickets, reasons): Labelled| {
        s.job.give_up(&tickets, &reasons)
    })?;
    calls.command("report-waiting", |s, (_, all): (This, Vec<wire::WaitingReport>)| {
        all.into_iter().try_for_each(|report| s.job.report_waiting(report))
    })
}
