//! The state machine. Each step is a method of [`Draft`], and a pure function of the records that it
//! reads and the time. What it decides is a [`Commit`], which holds only while they are unchanged.

mod attendance;
mod backfills;
mod checks;
mod claims;
mod deadlines;
mod draft;
mod matches;
mod openings;
mod parties;
mod players;
mod private;
mod queues;
mod room;
mod stages;
mod tickets;

use bytes::Bytes;
pub(crate) use draft::Draft;
#[cfg(test)]
pub(crate) use draft::RECORD_BYTES;
pub(crate) use room::{Spare, Usefulness};

use crate::{
    commit::{Commit, Refusal},
    format::{Key, Meta},
    records::Capacity,
    settings::Settings,
};

#[derive(Clone)]
pub(crate) struct Rules {
    pub(crate) settings: Settings,
    pub(crate) capacity: Option<Capacity>,
}

/// The tables, or the part of them that is at hand.
pub(crate) trait Source {
    /// `None` if it has yet to be read.
    fn get(&self, key: &Key) -> Option<Option<Bytes>>;

    fn meta(&self) -> Meta;

    /// Later steps see what it writes.
    fn take(&mut self, commit: Commit);
}

#[allow(clippy::large_enum_variant, reason = "it is only returned, and a box would cost each step")]
pub(crate) enum Decision {
    /// Read all of these, and ask again.
    Lacks(Vec<Key>),
    Made(Made),
}

pub(crate) struct Made {
    pub(crate) commit: Commit,
    /// If there is one, the commit writes nothing.
    pub(crate) refusal: Option<Refusal>,
    /// The records that it took for absent.
    pub(crate) unreadable: Vec<Key>,
}

/// Runs a step. If it meets records that are due, their deadlines are applied first, in order and
/// each as a commit of its own, and the step runs again. So no step need think of deadlines.
pub(crate) fn decide(
    source: &mut dyn Source,
    rules: &Rules,
    step: &mut dyn FnMut(&mut Draft<'_>),
) -> Decision {
    loop {
        let mut draft = Draft::new(source, rules);
        step(&mut draft);
        let (mut commit, mut findings) = draft.finish();

        findings.overdue.sort_unstable();
        findings.overdue.dedup();
        let mut lacking = Vec::new();
        for deadline in &findings.overdue {
            match decide(source, rules, &mut |draft| _ = draft.apply_deadline(deadline)) {
                Decision::Lacks(keys) => lacking.extend(keys),
                Decision::Made(made) => source.take(made.commit),
            }
        }
        if findings.lacks || !lacking.is_empty() {
            lacking.extend(commit.guards.into_iter().map(|(key, _)| key));
            return Decision::Lacks(lacking);
        }
        if findings.overdue.is_empty() {
            let (refusal, unreadable) = (findings.refusal, findings.unreadable);
            if refusal.is_some() {
                commit = Commit { guards: commit.guards, ..Commit::default() };
            }
            return Decision::Made(Made { commit, refusal, unreadable });
        }
    }
}

/// Runs a step that only reads, on what is at hand. It takes the rest for absent.
pub(crate) fn glance<T>(
    source: &dyn Source,
    rules: &Rules,
    step: impl Fn(&mut Draft<'_>) -> T,
) -> T {
    step(&mut Draft::new(source, rules))
}
