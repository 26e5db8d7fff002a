//! Takes many callers' steps through read, decide and commit together, one round trip at a time.
//! It does no I/O: it plans an [`Exchange`], and is given the [`Reply`].

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use matchwright_model::storage::Error;

use crate::{
    commit::{Commit, Exchange, Refusal, Reply, Verdict},
    format::{Key, Meta},
    machine::{Decision, Draft, Made, Rules, Source, decide},
};

/// Each conflict means that another server's step won, so a step gets this far only when very many
/// of them want the same record.
const MOST_CONFLICTS: u32 = 50;

/// Redis does nothing else during a script, so the steps past this wait for the next.
const BYTES_PER_EXCHANGE: usize = 1 << 20;

/// One caller's steps.
pub(crate) trait Call: Send {
    fn steps(&self) -> usize;

    /// A step's answer is that of its last attempt.
    fn attempt(&mut self, step: usize, draft: &mut Draft<'_>);

    fn fail(&mut self, step: usize, refusal: Refusal);

    fn answer(self: Box<Self>);
}

#[derive(Default)]
pub(crate) struct Batch {
    /// Oldest first, each with the steps that are not done.
    calls: Vec<(Box<dyn Call>, Vec<Step>)>,
    /// What the last reply found.
    found: HashMap<Key, Option<Bytes>>,
    is_firm: bool,
    /// The records that finished steps could not read.
    pub(crate) unreadable: Vec<Key>,
}

#[derive(Default)]
struct Step {
    index: usize,
    /// All that it looked at in its last attempt.
    keys: Vec<Key>,
    stage: Stage,
    conflicts: u32,
    refusal: Option<Refusal>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Stage {
    #[default]
    New,
    /// The last reply has its keys.
    Read,
    /// By its place among the commits that are under way.
    Committing(usize),
    Conflicted,
}

/// What was found, under what the earlier commits of this round would write. A step that reads such
/// a value guards with it, and so stands or falls with the commit that wrote it.
struct Round {
    found: HashMap<Key, Option<Bytes>>,
    written: HashMap<Key, Option<Bytes>>,
    meta: Meta,
    commits: Vec<Commit>,
    bytes: usize,
    wanted: HashSet<Key>,
}

impl Source for Round {
    fn get(&self, key: &Key) -> Option<Option<Bytes>> {
        self.written.get(key).or_else(|| self.found.get(key)).cloned()
    }

    fn meta(&self) -> Meta {
        self.meta
    }

    fn take(&mut self, commit: Commit) {
        self.written.extend(commit.writes.iter().cloned());
        commit.tally.add_to(&mut self.meta);
        self.bytes += commit.bytes();
        self.commits.push(commit);
    }
}

impl Round {
    fn read_for(&mut self, step: &mut Step) {
        self.wanted.extend(step.keys.iter().cloned());
        step.stage = Stage::Read;
    }
}

impl Batch {
    pub(crate) fn add(&mut self, call: Box<dyn Call>) {
        let steps = (0..call.steps()).map(|index| Step { index, ..Step::default() }).collect();
        self.calls.push((call, steps));
    }

    pub(crate) fn steps(&self) -> usize {
        self.calls.iter().map(|(_, steps)| steps.len()).sum()
    }

    /// Answers those that it can. `None` if nothing is left to do.
    pub(crate) fn plan(&mut self, meta: Meta, rules: &Rules) -> Option<Exchange> {
        let (found, (written, commits, bytes, wanted)) =
            (std::mem::take(&mut self.found), Default::default());
        let mut round = Round { found, written, meta, commits, bytes, wanted };
        for (call, steps) in &mut self.calls {
            steps.retain_mut(|step| {
                if step.stage == Stage::Conflicted || round.bytes > BYTES_PER_EXCHANGE {
                    round.read_for(step);
                    return true;
                }
                let index = step.index;
                let made = match decide(&mut round, rules, &mut |draft| call.attempt(index, draft))
                {
                    Decision::Made(made) => made,
                    Decision::Lacks(keys) => {
                        step.keys = keys;
                        round.read_for(step);
                        return true;
                    }
                };
                let Made { commit, refusal, unreadable } = made;
                step.keys = commit.guards.iter().map(|(key, _)| key.clone()).collect();
                let only_reads = commit.writes.is_empty();
                // Steps on one record take turns. And what was read before a call came is too old.
                if step.keys.iter().any(|key| round.wanted.contains(key))
                    || (only_reads && step.stage == Stage::New)
                {
                    round.read_for(step);
                    return true;
                }
                self.unreadable.extend(unreadable);
                let is_own = |key| round.written.contains_key(key);
                if only_reads && self.is_firm && !step.keys.iter().any(is_own) {
                    refusal.into_iter().for_each(|refusal| call.fail(index, refusal));
                    return false;
                }
                (step.stage, step.refusal) = (Stage::Committing(round.commits.len()), refusal);
                round.take(commit);
                true
            });
        }
        self.answer_finished();
        let (commits, mut reads) = (round.commits, Vec::from_iter(round.wanted));
        reads.sort_unstable_by_key(|(table, _)| *table);
        (!self.calls.is_empty()).then_some(Exchange { now: meta.now, commits, reads })
    }

    pub(crate) fn absorb(&mut self, reply: Reply) {
        (self.found, self.is_firm) = (reply.found.into_iter().collect(), reply.is_firm);
        for (call, steps) in &mut self.calls {
            steps.retain_mut(|step| {
                let Stage::Committing(place) = step.stage else { return true };
                let refusal = match &reply.verdicts[place] {
                    Verdict::Applied => step.refusal.take(),
                    Verdict::Refused(refusal) => Some(refusal.clone()),
                    Verdict::Conflict if step.conflicts < MOST_CONFLICTS => {
                        (step.stage, step.conflicts) = (Stage::Conflicted, step.conflicts + 1);
                        return true;
                    }
                    Verdict::Conflict => Some(
                        Error::Unavailable("too many servers are changing one record".into())
                            .into(),
                    ),
                };
                refusal.into_iter().for_each(|refusal| call.fail(step.index, refusal));
                false
            });
        }
        self.answer_finished();
    }

    /// A commit whose reply was lost may have been applied, so it is never sent again.
    pub(crate) fn fail(&mut self, error: &Error) {
        self.found.clear();
        for (call, steps) in &mut self.calls {
            steps.drain(..).for_each(|step| call.fail(step.index, error.clone().into()));
        }
        self.answer_finished();
    }

    fn answer_finished(&mut self) {
        let finished = self.calls.extract_if(.., |(_, steps)| steps.is_empty());
        finished.for_each(|(call, _)| call.answer());
    }
}
