//! Rounds that claim nothing, over any choice of the tickets and backfills of real ones.

use std::sync::{Arc, Weak};

use matchwright_host::{Cost, Input, PoolRows, RunError};
use matchwright_model::{Backfill, Id, Ticket};

use super::{
    Rounds,
    search::{Outcome, RunsTrials},
};
use crate::{
    blocking::off_thread,
    modules::Configured,
    round::{ModulePair, Round, RoundKind},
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

pub(super) struct Trials<R> {
    /// They stop once these are no more, as when a queue has another definition or other modules.
    rounds: Weak<R>,
    /// In place of the rounds' own.
    modules: Option<(Configured, Option<Configured>)>,
    /// A real round's input, without its tickets and backfills. It has no memory either: a failed
    /// run loses that, and no ticket should be ended for what the memory did.
    setting: Arc<Input>,
}

impl<R: Rounds> Trials<R> {
    pub(super) fn like(input: &Input, rounds: &Weak<R>) -> Self {
        let emptied = |pool: &PoolRows| PoolRows {
            name: pool.name.clone(),
            filters: pool.filters.clone(),
            ..PoolRows::default()
        };
        let setting = Input {
            pools: input.pools.iter().map(emptied).collect(),
            name: input.name.clone(),
            profile_extensions: input.profile_extensions.clone(),
            parameters: input.parameters.clone(),
            now: input.now,
            seed: input.seed,
            unavailable_regions: input.unavailable_regions.clone(),
            ..Input::default()
        };
        Self { rounds: rounds.clone(), modules: None, setting: Arc::new(setting) }
    }

    /// The same, with the versions that the modules replaced. `None` if they replaced none.
    pub(super) fn rolled_back(&self) -> Option<Self> {
        let rounds = self.rounds.upgrade()?;
        let earlier = |used: &Configured| {
            let module = rounds.matchmaker().library.replaced_by(&used.module);
            Configured { module: module.unwrap_or_else(|| used.module.clone()), ..used.clone() }
        };
        let today = rounds.played_with()?;
        let modules = (earlier(&today.0), today.1.as_ref().map(earlier));
        (modules != today).then(|| Self {
            rounds: self.rounds.clone(),
            modules: Some(modules),
            setting: self.setting.clone(),
        })
    }
}

impl<R: Rounds> RunsTrials<Arc<InputRow>> for Trials<R> {
    async fn run(&self, rows: Vec<Arc<InputRow>>) -> Option<Outcome> {
        let (rounds, setting) = (self.rounds.upgrade()?, self.setting.clone());
        let _turn = match rounds.turns() {
            Some(turns) => turns.acquire_owned().await.ok(),
            None => None,
        };
        let input = off_thread(move || {
            let mut input = seated(Input::clone(&setting), rows);
            R::add_facts(&mut input);
            input
        });
        let round = Round::new(rounds.matchmaker(), RoundKind::Rehearsal, &self.setting.name);
        match self.modules.clone().or_else(|| rounds.played_with())? {
            (function, Some(evaluator)) => {
                let played = round.play(ModulePair { function, evaluator }, input.await).await;
                let played = played.ok()?;
                let costs = played.round.evaluator_cost.into_iter().chain([played.round.cost]);
                let has_matched = played.decision().is_ok_and(|it| !it.matches.is_empty());
                outcome(played.failure(), has_matched, costs)
            }
            (function, None) => {
                let run =
                    round.propose(&function.module, Arc::new(input.await), None).await.ok()?;
                let has_matched = run.result.as_ref().is_ok_and(|it| !it.proposals.is_empty());
                outcome(run.result.as_ref().err(), has_matched, [run.cost].into_iter())
            }
        }
    }
}

fn outcome(
    failure: Option<&RunError>,
    has_matched: bool,
    mut costs: impl Iterator<Item = Cost>,
) -> Option<Outcome> {
    match failure {
        // The machine could not even start the module.
        Some(RunError::Trapped(_)) if costs.any(|cost| cost.fuel == 0) => None,
        Some(error) => Some(Outcome::Failed(error.clone())),
        None => {
            let is_light = costs.all(|cost| cost.fuel < cost.fuel_limit / LIGHT);
            Some(Outcome::Passed { has_matched, is_light })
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
    input
}
