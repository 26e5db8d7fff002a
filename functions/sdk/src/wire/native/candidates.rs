use std::collections::BTreeMap;

use crate::wire::native::{self as wire, Extension, NOW, create_time};

#[derive(Debug, Clone, Default)]
pub(crate) struct Candidate {
    pub tickets: Vec<String>,
    pub backfill: Option<String>,
    pub score: Option<f64>,
    pub profile: String,
    pub function: String,
    pub remote: bool,
    pub extensions: BTreeMap<String, Extension>,
}

/// Answers an evaluator's calls as the host would.
#[derive(Debug, Clone, Default)]
pub(crate) struct Candidates {
    pub candidates: Vec<Candidate>,
    /// In seconds, by ticket id.
    pub waits: BTreeMap<String, f64>,
    pub seed: u64,
}

impl Candidates {
    fn each<'a, T>(&'a self, read: impl Fn(&'a Candidate) -> T) -> Vec<T> {
        self.candidates.iter().map(read).collect()
    }

    /// The tickets' ids by key, and the key of each mention.
    fn keys(&self) -> (Vec<&str>, Vec<u32>) {
        wire::encode(self.candidates.iter().flat_map(|one| &one.tickets).map(String::as_str))
    }

    pub(crate) fn now(&self) -> i64 {
        NOW
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }

    pub(crate) fn count(&self) -> u32 {
        self.candidates.len() as u32
    }

    pub(crate) fn tickets(&self) -> wire::RowLists {
        let offsets = wire::offsets(self.each(|one| one.tickets.len()));
        wire::RowLists { offsets, rows: self.keys().1 }
    }

    pub(crate) fn backfills(&self) -> wire::TextColumn {
        wire::texts(self.each(|one| one.backfill.as_deref()))
    }

    pub(crate) fn scores(&self) -> wire::NumberColumn {
        wire::numbers(self.each(|one| one.score))
    }

    pub(crate) fn profiles(&self) -> wire::TextColumn {
        wire::texts(self.each(|one| Some(&*one.profile)))
    }

    pub(crate) fn functions(&self) -> wire::TextColumn {
        wire::texts(self.each(|one| Some(&*one.function)))
    }

    pub(crate) fn remote(&self) -> Vec<u8> {
        self.each(|one| one.remote.into())
    }

    pub(crate) fn extension(&self, proposal: u32, name: &str) -> Option<wire::Extension> {
        self.candidates[proposal as usize].extensions.get(name).cloned()
    }

    pub(crate) fn ticket_ids(&self) -> wire::Strings {
        wire::strings(&self.keys().0)
    }

    pub(crate) fn ticket_create_times(&self) -> Vec<i64> {
        let waited = |id| self.waits.get(id).copied().unwrap_or(0.0);
        self.keys().0.into_iter().map(waited).map(create_time).collect()
    }
}
