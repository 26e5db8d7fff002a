//! First step: from the waiting tickets to a function's input.

use matchwright_host::{Input, PoolRows};
use matchwright_model::{Pool, Ticket};
use matchwright_query::{Selected, Selection};

use super::{Round, error::RoundError};
use crate::modules::Configured;

impl Round<'_> {
    pub(crate) async fn select(self, pools: &[Pool]) -> Result<Selection, RoundError> {
        Ok(self.matchmaker.index.select(pools).await?)
    }

    /// What `function` is given when `pools` have made `selection`.
    pub(crate) fn input(
        self,
        function: &Configured,
        pools: &[Pool],
        selection: Selection,
    ) -> Input {
        let Selection { tickets, backfills, now } = selection;
        let rows = pools.iter().zip(tickets.rows).zip(backfills.rows);
        let pools = rows.map(|((pool, tickets), backfills)| PoolRows {
            tickets,
            backfills,
            ..PoolRows::of(pool)
        });
        Input {
            name: self.name.into(),
            pools: pools.collect(),
            tickets: tickets.records,
            backfills: backfills.records,
            parameters: function.parameters.clone(),
            now,
            seed: rand::random(),
            ..Input::default()
        }
    }
}

/// Leaves an input these rows, which are in rising order, and renumbers those of its pools.
pub(crate) fn keep_rows(input: &mut Input, tickets: &[usize], backfills: &[usize]) {
    input.tickets = tickets.iter().map(|&row| input.tickets[row].clone()).collect();
    input.backfills = backfills.iter().map(|&row| input.backfills[row].clone()).collect();
    let renumber = |rows: &mut Vec<usize>, kept: &[usize]| {
        *rows = rows.iter().filter_map(|row| kept.binary_search(row).ok()).collect();
    };
    for pool in &mut input.pools {
        renumber(&mut pool.tickets, tickets);
        renumber(&mut pool.backfills, backfills);
    }
}

/// Takes tickets out of a selection, and renumbers the rows of its pools.
pub(crate) fn remove_rows(tickets: &mut Selected<Ticket>, mut absent: Vec<usize>) {
    if absent.is_empty() {
        return;
    }
    absent.sort_unstable();
    absent.dedup();
    let new_row = |row: usize| absent.binary_search(&row).err().map(|before| row - before);
    let mut rows = 0..;
    tickets.records.retain(|_| rows.next().and_then(new_row).is_some());
    for pool in &mut tickets.rows {
        *pool = pool.iter().filter_map(|&row| new_row(row)).collect();
    }
}
