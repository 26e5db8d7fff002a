//! What `commit.lua` is given.

use std::sync::LazyLock;

use matchwright_model::{Id, Time};

use crate::{
    commit::{Commit, KeyValue},
    format::{Pack, Table, pack_change, start_list, write_string},
};

pub(super) static SCRIPT: LazyLock<redis::Script> =
    LazyLock::new(|| redis::Script::new(include_str!("commit.lua")));

pub(super) const APPLIED: u32 = 0;
pub(super) const REFUSED: u32 = 2;

/// Lua's `unpack` fails near 8,000 items.
const ENTRIES_PER_COMMAND: usize = 2_000;

const USUAL_CHANGE_BYTES: usize = 96;

pub(super) fn read_command(table: Table) -> &'static str {
    if table.is_sorted() { "ZMSCORE" } else { "HMGET" }
}

/// A store that `is_closed` refuses what a full one does.
pub(super) fn arguments(
    decided: Time,
    clock: Option<Time>,
    is_closed: bool,
    commits: Vec<Commit>,
) -> Vec<Vec<u8>> {
    let room = 64 + 2 * commits.iter().map(Commit::bytes).sum::<usize>();
    let (mut packed, mut arguments) = (Vec::with_capacity(room), vec![Vec::new()]);
    let out = &mut packed;
    start_list(5, out);
    decided.pack(out);
    clock.pack(out);
    Id::random().pack(out);
    is_closed.pack(out);
    start_list(commits.len(), out);
    for commit in commits {
        start_list(7, out);
        pack_guards(&commit.guards, out);
        pack_writes(&commit.writes, out);

        (commit.changes.len() as u64).pack(out);
        let mut changes = Vec::with_capacity(USUAL_CHANGE_BYTES * commit.changes.len());
        commit.changes.into_iter().for_each(|change| pack_change(change, &mut changes));
        arguments.push(changes);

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
        let times = [(9, it.cooling), (11, it.attended), (12, it.resumed), (13, it.grace_end)];
        let times = times.map(|(place, time)| (place, time.micros()));
        pack_figures(&[&[(3, it.sequence as i64)][..], &times[..]].concat(), out);
        commit.valid_until.pack(out);
        commit.begins.pack(out);
    }
    arguments[0] = packed;
    arguments
}

/// Splits entries into the runs that one command can take: of one table, and all with or all without
/// a value. Then it starts a list, and has `pack_run` add an item to it for each run.
fn pack_runs(
    entries: &[KeyValue],
    out: &mut Vec<u8>,
    pack_run: impl Fn(Table, &[&KeyValue], &mut Vec<u8>),
) {
    let kind = |((table, _), value): &&KeyValue| (*table, value.is_some());
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(kind);
    let kinds = entries.chunk_by(|one, next| kind(one) == kind(next));
    let runs = Vec::from_iter(kinds.flat_map(|run| run.chunks(ENTRIES_PER_COMMAND)));
    start_list(runs.len(), out);
    runs.into_iter().for_each(|run| pack_run(kind(&run[0]).0, run, out));
}

fn start_command(name: &str, table: Table, arguments: usize, out: &mut Vec<u8>) {
    start_list(2 + arguments, out);
    write_string(name.as_bytes(), out);
    (table as u64 + 1).pack(out);
}

fn pack_guards(guards: &[KeyValue], out: &mut Vec<u8>) {
    pack_runs(guards, out, |table, run, out| {
        start_list(2, out);
        start_command(read_command(table), table, run.len(), out);
        run.iter().for_each(|((_, name), _)| name.pack(out));
        start_list(run.len(), out);
        run.iter().for_each(|(_, value)| value.pack(out));
    });
}

fn pack_writes(writes: &[KeyValue], out: &mut Vec<u8>) {
    pack_runs(writes, out, |table, run, out| match (table.is_sorted(), run[0].1.is_some()) {
        (true, true) => {
            start_command("ZADD", table, 2 * run.len(), out);
            for ((_, name), score) in run {
                score.pack(out);
                name.pack(out);
            }
        }
        (false, true) => {
            start_command("HSET", table, 2 * run.len(), out);
            for ((_, name), value) in run {
                name.pack(out);
                value.pack(out);
            }
        }
        (is_sorted, false) => {
            start_command(if is_sorted { "ZREM" } else { "HDEL" }, table, run.len(), out);
            run.iter().for_each(|((_, name), _)| name.pack(out));
        }
    });
}

fn pack_figures(figures: &[(u64, i64)], out: &mut Vec<u8>) {
    let of_note = || figures.iter().filter(|(_, figure)| *figure != 0);
    start_list(2 * of_note().count(), out);
    for (place, figure) in of_note() {
        place.pack(out);
        figure.pack(out);
    }
}
