//! One exchange, while its steps are decided.

use bytes::Bytes;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::Held;
use crate::{
    commit::Commit,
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
    written: Values,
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
        let written = Values::with_capacity(USUAL_WRITES * steps);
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
        let known = self.written.get(key).or_else(|| self.found.get(key)).cloned();
        known.or_else(|| self.held.get(key).cloned().map(Some))
    }

    fn meta(&self) -> Meta {
        self.meta
    }

    fn take(&mut self, commit: Commit) {
        let mut follows_another =
            commit.guards.iter().any(|(key, _)| self.written.contains_key(key));
        for (key, value) in &commit.writes {
            follows_another |= self.written.insert(key.clone(), value.clone()).is_some();
        }
        self.hold(&commit);
        commit.tally.add_to(&mut self.meta);
        self.bytes += commit.bytes();

        let may_join = self.shares && self.places > 0 && !follows_another;
        match self.commits.last_mut().filter(|last| may_join && last.begins == commit.begins) {
            Some(last) => {
                last.merge(commit);
                self.places -= 1;
            }
            None => {
                self.commits.push(commit);
                self.places = if self.shares { STEPS_PER_COMMIT - 1 } else { 0 };
            }
        }
    }
}
