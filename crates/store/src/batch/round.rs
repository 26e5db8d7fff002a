//! One exchange, while its steps are decided.

use std::collections::hash_map::Entry;

use bytes::Bytes;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::Held;
use crate::{
    commit::{Commit, KeyValue},
    format::{Key, Meta, Table},
    machine::Source,
};

/// So many steps' commits are merged into one, which costs Redis a third of what they would apart.
/// They then stand or fall together, so a longer run would make a conflict dear.
const STEPS_PER_COMMIT: usize = 32;

const USUAL_WRITES: usize = 4;

pub(super) type Values = HashMap<Key, Option<Bytes>>;

/// What was found, under what the earlier commits of this round would write. A step that reads such
/// a value guards with it, and so stands or falls with the commit that wrote it.
pub(super) struct Round<'a> {
    found: Values,
    held: &'a mut Held,
    /// The latest commit that writes each key, and the place of that write in it.
    written: HashMap<Key, (usize, usize)>,
    meta: Meta,
    pub(super) commits: Vec<Commit>,
    pub(super) bytes: usize,
    pub(super) wanted: HashSet<Key>,
    /// Whether the step that is being decided may share a commit with others.
    pub(super) shares: bool,
    /// How many more may join the last commit.
    places: usize,
}

impl<'a> Round<'a> {
    pub(super) fn new(found: Values, held: &'a mut Held, meta: Meta, steps: usize) -> Self {
        let (commits, bytes, wanted, shares, places) = Default::default();
        let written = HashMap::with_capacity(USUAL_WRITES * steps);
        Self { found, held, written, meta, commits, bytes, wanted, shares, places }
    }

    /// Whether its value comes from the last reply.
    pub(super) fn is_fresh(&self, key: &Key) -> bool {
        self.found.contains_key(key) && !self.written.contains_key(key)
    }

    fn hold(&mut self, commit: &Commit) {
        if !commit.is_held {
            return commit.guards.iter().for_each(|(key, _)| self.held.remove(key));
        }
        self.held.has_claimed = true;
        for (key, value) in &commit.writes {
            if let ((Table::Tickets | Table::Matches, _), Some(value)) = (key, value) {
                self.held.insert(key.clone(), value.clone());
            }
        }
    }
}

impl Source for Round<'_> {
    fn get(&self, key: &Key) -> Option<Option<Bytes>> {
        let written = self.written.get(key).map(|&(one, place)| &self.commits[one].writes[place].1);
        let known = written.or_else(|| self.found.get(key)).cloned();
        known.or_else(|| self.held.get(key).cloned().map(Some))
    }

    fn meta(&self) -> Meta {
        self.meta
    }

    /// Steps that share a commit may follow one another on a record, as a match's accepts do. Only
    /// the first one's guard and the last one's write are then sent.
    fn take(&mut self, commit: Commit) {
        self.hold(&commit);
        commit.tally.add_to(&mut self.meta);
        self.bytes += commit.bytes();

        let is_alike = self.commits.last().is_some_and(|last| last.begins == commit.begins);
        if self.shares && self.places > 0 && is_alike {
            self.places -= 1;
        } else {
            self.commits.push(Commit { begins: commit.begins, ..Commit::default() });
            self.places = if self.shares { STEPS_PER_COMMIT - 1 } else { 0 };
        }
        let number = self.commits.len() - 1;
        let (shared, written) = (&mut self.commits[number], &mut self.written);

        let is_needed = |(key, _): &KeyValue| written.get(key).is_none_or(|at| at.0 != number);
        shared.guards.extend(commit.guards.into_iter().filter(is_needed));
        for write in commit.writes {
            match written.entry(write.0.clone()) {
                Entry::Occupied(at) if at.get().0 == number => shared.writes[at.get().1] = write,
                entry => {
                    entry.insert_entry((number, shared.writes.len()));
                    shared.writes.push(write);
                }
            }
        }
        shared.changes.extend(commit.changes);
        shared.tally = shared.tally.and(commit.tally);
        shared.valid_until = shared.valid_until.into_iter().chain(commit.valid_until).min();
    }
}
