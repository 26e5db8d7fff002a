//! Takes tickets out of a round's selection.

use matchwright_model::Ticket;
use matchwright_query::Selected;

pub(super) fn remove_rows(tickets: &mut Selected<Ticket>, mut absent: Vec<usize>) {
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
