//! Rounds that claim nothing, over any choice of the tickets and backfills of real ones.

use std::sync::{Arc, Weak};

use matchwright_host::{Input, PoolRows, RunError};
use matchwright_model::{Backfill, Id, Ticket};

use super::search::{Outcome, RunsTrials};
use crate::{
    blocking::off_thread,
    native::{facts, queue::Queue},
    round::RoundKind,
};

/// A run that needs less than this part of its fuel would not use it up on twice the tickets.
const LIGHT: u64 = 16;

/// A ticket or a backfill, as a round had it.
pub(super) struct InputRow {
    record: Record,
    /// Keeps the order of those that were created at the same time.
    row: usize,
    pools: Vec<usize>,
}

enum Record {
    Ticket(Arc<Ticket>),
    Backfill(Arc<Backfill>),
}

impl InputRow {
    pub(super) fn all_of(input: &Input) -> Vec<Arc<Self>> {
        let backfills = input.backfills.iter().enumerate().map(|(row, backfill)| {
            Self::new(input, Record::Backfill(backfill.clone()), row, |pool| &pool.backfills)
        });
        (0..input.tickets.len()).map(|row| Self::of_ticket(input, row)).chain(backfills).collect()
    }

    pub(super) fn of_ticket(input: &Input, row: usize) -> Arc<Self> {
        Self::new(input, Record::Ticket(input.tickets[row].clone()), row, |pool| &pool.tickets)
    }

    fn new(
        input: &Input,
        record: Record,
        row: usize,
        rows: fn(&PoolRows) -> &Vec<usize>,
    ) -> Arc<Self> {
        let holds_it = |&pool: &usize| rows(&input.pools[pool]).binary_search(&row).is_ok();
        Arc::new(Self { record, row, pools: (0..input.pools.len()).filter(holds_it).collect() })
    }

    pub(super) fn id(&self) -> &Id {
        match &self.record {
            Record::Ticket(ticket) => &ticket.id,
            Record::Backfill(backfill) => &backfill.id,
        }
    }

    pub(super) fn ticket(&self) -> Option<&Ticket> {
        let Record::Ticket(ticket) = &self.record else { return None };
        Some(ticket)
    }
}

pub(super) struct Trials {
    /// They stop once the queue has another definition or other modules.
    queue: Weak<Queue>,
    /// A real round's input, without its tickets and backfills. It has no memory either: a failed
    /// run loses that, and no ticket should be ended for what the memory did.
    setting: Arc<Input>,
}

impl Trials {
    pub(super) fn like(input: &Input, queue: &Weak<Queue>) -> Self {
        let emptied = |pool: &PoolRows| PoolRows { name: pool.name.clone(), ..PoolRows::default() };
        let setting = Input {
            pools: input.pools.iter().map(emptied).collect(),
            name: input.name.clone(),
            parameters: input.parameters.clone(),
            now: input.now,
            seed: input.seed,
            unavailable_regions: input.unavailable_regions.clone(),
            ..Input::default()
        };
        Self { queue: queue.clone(), setting: Arc::new(setting) }
    }
}

impl RunsTrials<Arc<InputRow>> for Trials {
    async fn run(&self, rows: Vec<Arc<InputRow>>) -> Option<Outcome> {
        let (queue, setting) = (self.queue.upgrade()?, self.setting.clone());
        let input = off_thread(move || seated(Input::clone(&setting), rows)).await;
        let modules = queue.modules().ok()?.clone();
        let played = queue.round(RoundKind::Rehearsal).play(modules, input).await.ok()?;
        let mut costs = played.round.evaluator_cost.into_iter().chain([played.round.cost]);
        match played.failure() {
            // The machine could not even start the module.
            Some(RunError::Trapped(_)) if costs.any(|cost| cost.fuel == 0) => None,
            Some(error) => Some(Outcome::Failed(error.clone())),
            None => Some(Outcome::Passed {
                has_matched: played.decision().is_ok_and(|it| !it.matches.is_empty()),
                is_light: costs.all(|cost| cost.fuel < cost.fuel_limit / LIGHT),
            }),
        }
    }
}

fn seated(mut input: Input, mut rows: Vec<Arc<InputRow>>) -> Input {
    rows.sort_by_cached_key(|one| match &one.record {
        Record::Ticket(ticket) => (ticket.fields.create_time, one.row),
        Record::Backfill(backfill) => (backfill.fields.create_time, one.row),
    });
    for one in rows {
        let (tickets, backfills) = (input.tickets.len(), input.backfills.len());
        let pools = one.pools.iter();
        match &one.record {
            Record::Ticket(ticket) => {
                pools.for_each(|&pool| input.pools[pool].tickets.push(tickets));
                input.tickets.push(ticket.clone());
            }
            Record::Backfill(backfill) => {
                pools.for_each(|&pool| input.pools[pool].backfills.push(backfills));
                input.backfills.push(backfill.clone());
            }
        }
    }
    input.asked_about = facts::rows_to_ask_about(input.tickets.len());
    facts::add_backgrounds(&mut input);
    input
}
