//! The tables as plain data.

use std::collections::BTreeSet;

use bytes::Bytes;
use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;
use matchwright_model::{Text, Time};

use super::log::Log;
use crate::{
    commit::{Commit, KeyValue, Verdict},
    format::{Key, Meta, Table, from_digits},
    machine::Source,
};

#[derive(Default)]
pub(super) struct Memory {
    pub(super) meta: Meta,
    pub(super) values: [IndexMap<Text, Bytes, RandomState>; Table::ALL.len()],
    /// The two tables that are read in order.
    pub(super) deadlines: BTreeSet<(Time, Text)>,
    pub(super) listings: BTreeSet<Text>,
    pub(super) log: Log,
}

impl Memory {
    pub(super) fn value(&self, (table, name): &Key) -> Option<&Bytes> {
        self.values[*table as usize].get(name)
    }

    pub(super) fn write(&mut self, ((table, name), new): KeyValue) {
        let values = &mut self.values[table as usize];
        let old = match &new {
            Some(value) => values.insert(name.clone(), value.clone()),
            None => values.swap_remove(&name),
        };
        let place = |value: Option<Bytes>| Some((from_digits(&value?)?, name.clone()));
        match table {
            Table::Deadlines => {
                place(old).map(|old| self.deadlines.remove(&old));
                self.deadlines.extend(place(new));
            }
            Table::Listings if new.is_some() => _ = self.listings.insert(name),
            Table::Listings => _ = self.listings.remove(&name),
            _ => {}
        }
    }

    /// Says which of the commits would apply, and what those would write together.
    pub(super) fn judge<'a>(
        &self,
        commits: &'a [Commit],
    ) -> (Vec<Verdict>, HashMap<&'a Key, &'a Option<Bytes>>) {
        let mut written = HashMap::<&Key, &Option<Bytes>>::default();
        let verdicts = commits.iter().map(|commit| {
            let holds = |(key, wanted): &KeyValue| {
                written.get(key).map_or_else(|| self.value(key), |it| it.as_ref())
                    == wanted.as_ref()
            };
            let is_in_time = commit.valid_until.is_none_or(|until| self.meta.now < until);
            if !(is_in_time && commit.guards.iter().all(holds)) {
                return Verdict::Conflict;
            }
            written.extend(commit.writes.iter().map(|(key, value)| (key, value)));
            Verdict::Applied
        });
        (verdicts.collect(), written)
    }
}

impl Source for Memory {
    fn get(&self, key: &Key) -> Option<Option<Bytes>> {
        Some(self.value(key).cloned())
    }

    fn meta(&self) -> Meta {
        self.meta
    }

    fn take(&mut self, commit: Commit) {
        commit.tally.add_to(&mut self.meta);
        commit.writes.into_iter().for_each(|entry| self.write(entry));
        commit.changes.into_iter().for_each(|change| self.log.push(self.meta.now, change));
    }
}
