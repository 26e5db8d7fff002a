use crate::{
    crowd::Crowd,
    dice::Dice,
    judge::Judge,
    lineup::Lineup,
    rule_set::{RuleSet, Size},
};

/// What every part of a run's searches works with.
pub(crate) struct Searcher<'a> {
    pub(crate) set: &'a RuleSet,
    pub(crate) crowd: &'a Crowd,
    pub(crate) judge: Judge<'a>,
    /// By ticket: whether it is in a match, or given up.
    pub(crate) taken: Vec<bool>,
    pub(crate) dice: Dice,
    /// The value of [`Judge::spent`] at which the present search stops.
    pub(super) limit: u64,
    pub(super) twins: Vec<usize>,
    pub(super) largest_party: usize,
    /// By ticket, what the draft with the latest number knows of it.
    pub(super) marks: Vec<Mark>,
    pub(super) drafts: u32,
    alone: Lineup,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub(super) draft: u32,
    /// The team that cannot have it, or none for all.
    pub(super) team: Option<u8>,
}

impl<'a> Searcher<'a> {
    pub(super) fn new(set: &'a RuleSet, crowd: &'a Crowd, dice: Dice) -> Self {
        let mut taken = vec![false; crowd.tickets];
        crowd.unfit.range(..crowd.tickets).for_each(|(&ticket, _)| taken[ticket] = true);
        Self {
            set,
            crowd,
            judge: Judge::new(set, crowd),
            taken,
            dice,
            limit: 0,
            twins: set.twins(),
            largest_party: (0..crowd.tickets).map(|ticket| crowd.size(ticket)).max().unwrap_or(1),
            marks: vec![Mark::default(); crowd.tickets],
            drafts: 0,
            alone: Lineup::new(set.teams.len()),
        }
    }

    #[inline]
    pub(super) fn is_exhausted(&self) -> bool {
        self.judge.spent > self.limit
    }

    /// The rule that keeps a ticket out of a team, whoever else is in the match.
    pub(crate) fn doomed_alone(
        &mut self,
        rules: &[usize],
        (ticket, team): (usize, usize),
        at: (f64, Option<usize>),
    ) -> Option<usize> {
        self.alone.add(ticket, team, self.crowd);
        let rule = self.judge.doomed(rules, &self.alone, at);
        self.alone.remove(ticket, team, self.crowd);
        rule
    }

    /// The request's seated players, with no ticket yet.
    pub(super) fn start(&mut self) -> Lineup {
        let (mut lineup, request) = (Lineup::new(self.set.teams.len()), self.judge.request());
        self.judge.spend(600 + 300 * lineup.teams().len() + 100 * request.seated().len());
        request.reset(&mut lineup, self.crowd);
        lineup
    }

    /// The teams' limits at an age, to keep while the judge works on.
    pub(super) fn limits(&mut self, age: f64) -> Vec<Size> {
        self.judge.limits(age).to_vec()
    }
}
