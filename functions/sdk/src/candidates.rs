use std::cmp::Reverse;

use crate::{
    Extension, Numbers, RowLists, Strings, Texts,
    columns::{flags, waits},
    wire,
};

/// What an evaluator is given: a table with a row for each proposal. Tickets are known by keys,
/// which count from 0 without gaps. Each call copies from the host, so fetch a column once.
pub struct Candidates(pub(crate) wire::Candidates);

impl Candidates {
    pub fn len(&self) -> usize {
        self.0.count() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The keys of each proposal's tickets.
    pub fn tickets(&self) -> RowLists {
        RowLists::new(self.0.tickets())
    }

    /// The id of the backfill that each proposal fills. One that opens a backfill has none.
    pub fn backfills(&self) -> Texts {
        Texts::new(self.0.backfills())
    }

    /// A score may be absent or NaN.
    pub fn scores(&self) -> Numbers {
        Numbers(self.0.scores())
    }

    /// The name of each proposal's queue or Open Match profile.
    pub fn profiles(&self) -> Texts {
        Texts::new(self.0.profiles())
    }

    /// The name of the function that made each proposal.
    pub fn functions(&self) -> Texts {
        Texts::new(self.0.functions())
    }

    /// Whether a remote function, rather than a module, made each proposal.
    pub fn remote(&self) -> Vec<bool> {
        flags(self.0.remote())
    }

    pub fn extension(&self, proposal: usize, name: &str) -> Option<Extension> {
        self.0.extension(proposal as u32, name).map(Extension::from_wire)
    }

    /// By key.
    pub fn ticket_ids(&self) -> Strings {
        Strings::new(self.0.ticket_ids())
    }

    /// How many seconds each ticket has waited, by key.
    pub fn ticket_waits(&self) -> Vec<f64> {
        waits(self.now(), self.0.ticket_create_times())
    }

    /// Microseconds since 1970. It stands still during a run.
    pub fn now(&self) -> i64 {
        self.0.now()
    }

    /// The run's only source of randomness.
    pub fn seed(&self) -> u64 {
        self.0.seed()
    }

    /// Every proposal, highest score first. Ties keep their order, an absent score counts as
    /// negative infinity, and NaN comes last.
    pub fn by_score(&self) -> Vec<usize> {
        let mut order: Vec<_> = self.scores().iter().map(rank).map(Reverse).zip(0..).collect();
        order.sort_unstable();
        order.into_iter().map(|(_, proposal)| proposal).collect()
    }

    /// Goes through proposals in order, keeping each that shares no ticket or backfill with one
    /// already kept.
    pub fn without_overlap(&self, order: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (tickets, backfills) = (self.tickets(), self.backfills());
        // Keys have no gaps, so there are no more of them than mentions.
        let mut ticket_taken = vec![false; tickets.all().len()];
        let mut backfill_taken = vec![false; backfills.dictionary().len()];
        let take = |&proposal: &usize| {
            let (keys, backfill) = (tickets.get(proposal), backfills.code(proposal));
            let overlaps = keys.iter().any(|&key| ticket_taken[key])
                || backfill.is_some_and(|key| backfill_taken[key]);
            if !overlaps {
                keys.iter().for_each(|&key| ticket_taken[key] = true);
                backfill.into_iter().for_each(|key| backfill_taken[key] = true);
            }
            !overlaps
        };
        order.into_iter().filter(take).collect()
    }
}

/// An integer that sorts as the score should.
fn rank(score: Option<f64>) -> i64 {
    let score = score.unwrap_or(f64::NEG_INFINITY);
    let magnitude = score.abs().to_bits() as i64;
    match score {
        _ if score.is_nan() => i64::MIN,
        ..0.0 => -magnitude,
        _ => magnitude,
    }
}
