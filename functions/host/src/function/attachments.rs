//! Takes what a function attaches to its proposals.

use matchwright_model::{BackfillBody, Text, json};
use matchwright_proto::openmatch;
use prost::Message;
use prost_types::Any;
use serde_json::Value;

use super::{
    ProposedBackfill,
    job::{Checked, Job, side_by_side, within},
    sheet::{Chains, Holder, Sheet},
};
use crate::{
    bindings::wire::{self, Table},
    error::{message, mistake},
    limits::PROPERTY_DEPTH,
};

/// What a JSON value takes in the host, beside its text.
const BYTES_PER_VALUE: usize = 64;

/// Of one proposal. Each becomes an open seat in the store.
const EMPTY_PLACES: u64 = 1_000;

impl Job {
    pub(super) fn set_scores(&mut self, proposals: &[u32], scores: Vec<f64>) -> Checked {
        for (proposal, score) in side_by_side(proposals, scores)? {
            let proposal = self.attach(proposal, 0)?;
            self.sheet.scores[proposal] = Some(score);
        }
        Ok(())
    }

    pub(super) fn add_texts(
        &mut self,
        proposals: &[u32],
        texts: &wire::Strings,
        column: fn(&mut Sheet) -> &mut Chains<Text>,
    ) -> Checked {
        column(&mut self.sheet).reserve(proposals.len());
        for (proposal, text) in side_by_side(proposals, texts.unpack()?)? {
            let proposal = self.attach(proposal, Chains::<Text>::ITEM_BYTES + text.len())?;
            column(&mut self.sheet).push(proposal, text.into());
        }
        Ok(())
    }

    pub(super) fn explain(&mut self, name: String, proposals: &[u32], values: Vec<f64>) -> Checked {
        // The name is kept once, but every match that is delivered repeats it.
        let bytes = Chains::<(u32, f64)>::ITEM_BYTES + name.len();
        let name = self.add_name(name)?;
        self.sheet.explained.reserve(values.len());
        for (proposal, value) in side_by_side(proposals, values)? {
            let proposal = self.attach(proposal, bytes)?;
            self.sheet.explained.push(proposal, (name, value));
        }
        Ok(())
    }

    pub(super) fn add_bots(&mut self, proposals: &[u32], teams: Vec<u32>) -> Checked {
        for (proposal, team) in side_by_side(proposals, teams)? {
            let proposal = self.attach(proposal, Chains::<(usize, usize)>::ITEM_BYTES)?;
            let team = self.check_team(proposal, team, "a bot")?;
            self.sheet.bots.push(proposal, (self.bots.len(), team));
            self.bots.push(proposal);
        }
        Ok(())
    }

    pub(super) fn add_empty_places(
        &mut self,
        proposals: &[u32],
        teams: &[u32],
        counts: Vec<u32>,
    ) -> Checked {
        let places = side_by_side(teams, counts)?.collect();
        for (proposal, (team, count)) in side_by_side(proposals, places)? {
            let proposal = self.attach(proposal, Chains::<(usize, u32)>::ITEM_BYTES)?;
            let team = self.check_team(proposal, team, "empty places")?;
            if count == 0 {
                continue;
            }
            self.sheet.empty_places.push(proposal, (team, count));
            let total: u64 = self.sheet.empty_places.of(proposal).map(|it| u64::from(it.1)).sum();
            if total > EMPTY_PLACES {
                mistake!(
                    "proposal {proposal}: it has {total} empty places, over the limit of \
                     {EMPTY_PLACES}; give what each team lacks, once"
                );
            }
        }
        Ok(())
    }

    fn check_team(&self, proposal: usize, team: u32, with: &str) -> Checked<usize> {
        let count = self.sheet.teams_of(proposal).len();
        if team as usize >= count {
            mistake!(
                "proposal {proposal}: it has {with} in team {team}, but {count} teams, counted \
                 from 0; add the team, even if it has no tickets"
            );
        }
        Ok(team as usize)
    }

    pub(super) fn set_match_property(
        &mut self,
        name: String,
        proposals: &[u32],
        values: &wire::Strings,
    ) -> Checked {
        let holders: Vec<_> = proposals.iter().map(|&proposal| (proposal, Holder::Match)).collect();
        self.set_property(name, &holders, values)
    }

    pub(super) fn set_player_property(
        &mut self,
        name: String,
        proposals: &[u32],
        players: Vec<u32>,
        values: &wire::Strings,
    ) -> Checked {
        let holders = side_by_side(proposals, players)?.map(|(number, player)| {
            let proposal = self.attach(number, 0)?;
            let (row, place) = self.reader.locate(player).map_err(within(proposal))?;
            self.check_member(proposal, row as u32)?;
            Ok((number, Holder::Player { row, place }))
        });
        let holders = holders.collect::<Checked<Vec<_>>>()?;
        self.set_property(name, &holders, values)
    }

    pub(super) fn set_bot_property(
        &mut self,
        name: String,
        bots: &[u32],
        values: &wire::Strings,
    ) -> Checked {
        let holders = bots.iter().map(|&bot| match self.bots.get(bot as usize) {
            Some(&proposal) => Ok((proposal as u32, Holder::Bot(bot as usize))),
            None => mistake!("there is no bot {bot}: {} are seated so far", self.bots.len()),
        });
        let holders = holders.collect::<Checked<Vec<_>>>()?;
        self.set_property(name, &holders, values)
    }

    fn set_property(
        &mut self,
        name: String,
        holders: &[(u32, Holder)],
        values: &wire::Strings,
    ) -> Checked {
        let name_bytes = name.len();
        let name = self.add_name(name)?;
        for ((number, holder), text) in side_by_side(holders, values.unpack()?)? {
            // Counted before it is parsed, so that the parse is bounded too.
            let proposal = self.attach(number, name_bytes + text.len())?;
            let value = serde_json::from_str(text).map_err(unparsed);
            let value = value.and_then(|value| Ok((count_values(&value, 0)?, value)));
            let (count, value) = value.or_else(|problem| {
                let name = message(&self.sheet.names[name as usize]);
                mistake!("proposal {proposal}: the property `{name}` {problem}")
            })?;
            self.attach(number, BYTES_PER_VALUE * count)?;
            self.sheet.properties.push(proposal, (holder, name, json::to_value(&value)));
        }
        Ok(())
    }

    pub(super) fn set_extension(&mut self, extension: wire::ProposalExtension) -> Checked {
        let bytes = size_of_val(&extension);
        let wire::ProposalExtension { proposal, ticket, name, value } = extension;
        let value = Any::from(value);
        let proposal = self.attach(proposal, bytes + name.len() + value.encoded_len())?;
        let row = ticket.map(|ticket| self.check_member(proposal, ticket)).transpose()?;
        self.sheet.extensions.push(proposal, (row, name, value));
        Ok(())
    }

    pub(super) fn set_backfill(&mut self, edit: wire::ProposalBackfill) -> Checked {
        let proposal = self.attach(edit.proposal, size_of::<ProposedBackfill>())?;
        let row = edit.row.map(|row| self.reader.check(Table::Backfills, row));
        let row = row.transpose().map_err(within(proposal))?;
        let before = row.map(|row| self.sheet.input.backfills[row].open_match().clone());
        let message = edited(before.unwrap_or_default(), edit);
        BackfillBody::from_open_match(&message)
            .or_else(|problem| mistake!("proposal {proposal}: {problem}"))?;
        self.attach(proposal as u32, message.encoded_len())?;
        if self.sheet.backfills.insert(proposal, ProposedBackfill { row, message }).is_some() {
            mistake!("proposal {proposal}: it has two backfills; open or fill only one");
        }
        Ok(())
    }

    fn add_name(&mut self, name: String) -> Checked<u32> {
        self.spend(size_of::<String>() + name.len())?;
        self.sheet.names.push(name);
        Ok(self.sheet.names.len() as u32 - 1)
    }
}

fn edited(mut backfill: openmatch::Backfill, edit: wire::ProposalBackfill) -> openmatch::Backfill {
    if edit.clear {
        (backfill.search_fields, backfill.extensions) = Default::default();
    }
    let fields = backfill.search_fields.get_or_insert_default();
    fields.double_args.extend(edit.numbers);
    fields.string_args.extend(edit.texts);
    // A function that sets its tag at every fill must not make the list grow.
    let mut seen = foldhash::HashSet::default();
    fields.tags.extend(edit.tags);
    fields.tags.retain(|tag| seen.insert(tag.clone()));
    backfill.extensions.extend(edit.extensions.into_iter().map(|(name, any)| (name, any.into())));
    backfill
}

fn count_values(value: &Value, depth: usize) -> Result<usize, String> {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        _ => return Ok(1),
    };
    if depth == PROPERTY_DEPTH {
        return Err(too_deep());
    }
    inner.into_iter().try_fold(1, |sum, value| Ok(sum + count_values(value, depth + 1)?))
}

/// The parser gives up on very deep values before they can be counted.
fn unparsed(error: serde_json::Error) -> String {
    match error.to_string() {
        problem if problem.starts_with("recursion limit") => too_deep(),
        problem => format!("is not JSON: {problem}"),
    }
}

fn too_deep() -> String {
    format!("is nested more than {PROPERTY_DEPTH} deep; flatten it")
}
