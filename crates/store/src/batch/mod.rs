//! Takes many callers' steps through read, decide and commit together, one round trip at a time.
//! It does no I/O: it plans an [`Exchange`], and is given the [`Reply`].

mod held;
mod round;

use matchwright_model::storage::Error;

pub(crate) use self::held::Held;
use self::round::{Round, Values};
use crate::{
    commit::{Exchange, Refusal, Reply, Verdict},
    format::{Key, Meta},
    machine::{Decision, Draft, Made, Rules, Source, decide},
};

/// Each conflict means that another server's step won, so a step gets this far only when very many
/// of them want the same record.
const MOST_CONFLICTS: u32 = 50;

/// After so many conflicts a step commits alone, so that none fails for another's sake. One read is
/// most often enough for the step that was at fault to drop out.
const SHARED_TRIES: u32 = 2;

/// No more such steps share an exchange. A long one would always be overtaken by a server that keeps
/// writing the same records, as a director does with its leases.
const LONE_STEPS_PER_EXCHANGE: usize = 64;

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
    /// What the last reply found, and what earlier ones found for the steps that had to wait.
    found: Values,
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

impl Step {
    fn read_in(&mut self, round: &mut Round<'_>) {
        round.wanted.extend(self.keys.iter().cloned());
        self.stage = Stage::Read;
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
    pub(crate) fn plan(&mut self, meta: Meta, rules: &Rules, held: &mut Held) -> Option<Exchange> {
        let mut round = Round::new(std::mem::take(&mut self.found), held, meta, self.steps());
        let mut lone_steps = 0;
        for (call, steps) in &mut self.calls {
            steps.retain_mut(|step| {
                if step.stage == Stage::Conflicted {
                    step.read_in(&mut round);
                    return true;
                }
                if round.bytes > BYTES_PER_EXCHANGE || lone_steps == LONE_STEPS_PER_EXCHANGE {
                    let known = |key: &Key| Some((key.clone(), round.get(key)?));
                    self.found.extend(step.keys.iter().filter_map(known));
                    return true;
                }
                round.shares = step.conflicts < SHARED_TRIES;
                let index = step.index;
                let made = match decide(&mut round, rules, &mut |draft| call.attempt(index, draft))
                {
                    Decision::Made(made) => made,
                    Decision::Lacks(keys) => {
                        step.keys = keys;
                        step.read_in(&mut round);
                        return true;
                    }
                };
                let Made { commit, refusal, unreadable } = made;
                step.keys.clear();
                step.keys.extend(commit.guards.iter().map(|(key, _)| key.clone()));
                let only_reads = commit.only_reads();
                // Steps on one record take turns. And what was read before a call came is too old.
                if step.keys.iter().any(|key| round.wanted.contains(key))
                    || (only_reads && step.stage == Stage::New)
                {
                    step.read_in(&mut round);
                    return true;
                }
                self.unreadable.extend(unreadable);
                if only_reads && self.is_firm && step.keys.iter().all(|key| round.is_fresh(key)) {
                    refusal.into_iter().for_each(|refusal| call.fail(index, refusal));
                    return false;
                }
                lone_steps += usize::from(!round.shares);
                round.take(commit);
                (step.stage, step.refusal) = (Stage::Committing(round.commits.len() - 1), refusal);
                true
            });
        }
        self.answer_finished();
        let (commits, mut reads) = (round.commits, Vec::from_iter(round.wanted));
        reads.sort_unstable_by_key(|(table, _)| *table);
        (!self.calls.is_empty()).then_some(Exchange { now: meta.now, commits, reads })
    }

    pub(crate) fn absorb(&mut self, reply: Reply) {
        self.is_firm = reply.is_firm && self.found.is_empty();
        self.found.extend(reply.found);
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::settings::Settings;

    struct Notes(usize);

    impl Call for Notes {
        fn steps(&self) -> usize {
            self.0
        }

        fn attempt(&mut self, step: usize, draft: &mut Draft<'_>) {
            draft.post_note(&step.to_string().into(), &"note".into(), Duration::from_secs(1));
        }

        fn fail(&mut self, step: usize, refusal: Refusal) {
            panic!("step {step} failed: {refusal:?}");
        }

        fn answer(self: Box<Self>) {}
    }

    #[test]
    fn steps_that_keep_conflicting_go_alone_and_in_short_exchanges() {
        let rules = Rules { settings: Settings::default(), capacity: None };
        let (mut batch, mut held, mut sent) = (Batch::default(), Held::default(), Vec::new());
        batch.add(Box::new(Notes(160)));
        while let Some(Exchange { commits, .. }) = batch.plan(Meta::default(), &rules, &mut held) {
            let verdict = if sent.len() < 2 { Verdict::Conflict } else { Verdict::Applied };
            batch.absorb(Reply { verdicts: vec![verdict; commits.len()], ..Reply::default() });
            sent.extend(Some(commits.len()).filter(|count| *count > 0));
        }
        assert_eq!(sent, [5, 5, 64, 64, 32]);
    }
}
