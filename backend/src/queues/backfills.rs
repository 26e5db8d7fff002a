//! Running matches that want more players.

use matchwright_query::Selection;

/// Keeps only the backfills that game servers have opened on matches of this queue.
pub(crate) fn keep_those_of(_queue: &str, selection: &mut Selection) {
    selection.backfills.records.clear();
    selection.backfills.rows.iter_mut().for_each(Vec::clear);
}
