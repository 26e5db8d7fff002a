//! What `commit.lua` is given.

use std::sync::LazyLock;

use matchwright_model::{Id, Time};

use crate::{
    commit::{Commit, KeyValue},
    format::{Pack, pack_change, start_list, write_string},
};

pub(super) static SCRIPT: LazyLock<redis::Script> =
    LazyLock::new(|| redis::Script::new(include_str!("commit.lua")));

pub(super) const APPLIED: u32 = 0;
pub(super) const REFUSED: u32 = 2;

/// A store that `is_closed` refuses what a full one does.
pub(super) fn argument(
    decided: Time,
    clock: Option<Time>,
    is_closed: bool,
    commits: Vec<Commit>,
) -> Vec<u8> {
    let (mut packed, mut changes) = (Vec::new(), Vec::new());
    let out = &mut packed;
    start_list(5, out);
    decided.pack(out);
    clock.pack(out);
    Id::random().pack(out);
    is_closed.pack(out);
    start_list(commits.len(), out);
    for commit in commits {
        start_list(8, out);
        pack_entries(&commit.guards, out);
        pack_entries(&commit.writes, out);

        let count = commit.changes.len() as u64;
        changes.clear();
        commit.changes.into_iter().for_each(|change| pack_change(change, &mut changes));
        write_string(&changes, out);
        count.pack(out);

        // By each field's place in the meta record.
        let it = commit.tally;
        pack_figures(
            &[
                (5, it.searching),
                (6, it.proposed),
                (7, it.assigned),
                (8, it.confirming),
                (10, it.bytes),
            ],
            out,
        );
        pack_figures(&[(3, it.sequence as i64), (9, it.cooling.micros())], out);
        commit.valid_until.pack(out);
        commit.begins.pack(out);
    }
    packed
}

fn pack_entries(entries: &[KeyValue], out: &mut Vec<u8>) {
    start_list(3 * entries.len(), out);
    for ((table, name), value) in entries {
        (*table as u64 + 1).pack(out);
        name.pack(out);
        value.pack(out);
    }
}

fn pack_figures(figures: &[(u64, i64)], out: &mut Vec<u8>) {
    let of_note = || figures.iter().filter(|(_, figure)| *figure != 0);
    start_list(2 * of_note().count(), out);
    for (place, figure) in of_note() {
        place.pack(out);
        figure.pack(out);
    }
}
