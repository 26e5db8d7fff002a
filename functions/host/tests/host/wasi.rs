//! Every call of WASI preview 1, from modules that make just those calls.

use std::path::Path;

use matchwright_host::{EvaluatorInput, Input, Limits, Output, Run, RunError, with_contract};

use crate::support::*;

const EBADF: u8 = 8;
const EINVAL: u8 = 28;
const ENOSYS: u8 = 52;

/// Each call with its parameters, where `i` has 32 bits and `I` has 64.
const ANSWERED: &str = "args_get:ii args_sizes_get:ii environ_get:ii environ_sizes_get:ii \
    clock_res_get:ii clock_time_get:iIi poll_oneoff:iiii proc_raise:i random_get:ii sched_yield:";
const ON_STREAMS: &str = "fd_fdstat_get:ii fd_read:iiii fd_write:iiii";
const ON_FILES_AND_SOCKETS: &str = "fd_advise:iIIi fd_allocate:iII fd_close:i fd_datasync:i \
    fd_fdstat_set_flags:ii fd_fdstat_set_rights:iII fd_filestat_get:ii fd_filestat_set_size:iI \
    fd_filestat_set_times:iIIi fd_pread:iiiIi fd_prestat_get:ii fd_prestat_dir_name:iii \
    fd_pwrite:iiiIi fd_readdir:iiiIi fd_renumber:ii fd_seek:iIii fd_sync:i fd_tell:ii \
    path_create_directory:iii path_filestat_get:iiiii path_filestat_set_times:iiiiIIi \
    path_link:iiiiiii path_open:iiiiiIIii path_readlink:iiiiii path_remove_directory:iii \
    path_rename:iiiiii path_symlink:iiiii path_unlink_file:iii sock_accept:iii sock_recv:iiiiii \
    sock_send:iiiii sock_shutdown:ii";

/// The first bytes of memory start as `UNTOUCHED`, and come back as what the run remembers.
const SHOWN: usize = 1024;
const UNTOUCHED: u8 = 0xee;

fn calls(list: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    list.split_whitespace().map(|call| {
        let (name, letters) = call.split_once(':').unwrap();
        (name, letters.chars().map(|it| if it == 'i' { "i32" } else { "i64" }).collect())
    })
}

/// Builds a module's `run`, step by step.
#[derive(Default)]
struct Script {
    steps: String,
    calls: usize,
}

/// Where each call's error number is kept.
const ERRORS: usize = 512;

impl Script {
    fn call(&mut self, name: &str, arguments: &[u64]) -> &mut Self {
        let all = [ANSWERED, ON_STREAMS, ON_FILES_AND_SOCKETS].into_iter().flat_map(calls);
        let (_, types) = { all }.find(|(it, _)| *it == name).unwrap();
        let arguments =
            types.iter().zip(arguments).map(|(it, value)| format!("({it}.const {value})"));
        let (place, arguments) = (ERRORS + self.calls, String::from_iter(arguments));
        self.calls += 1;
        self.step(&format!("(i32.store8 (i32.const {place}) (call ${name} {arguments}))"))
    }

    fn put(&mut self, at: u64, words: &[u64]) -> &mut Self {
        for (at, word) in (at..).step_by(8).zip(words) {
            self.step(&format!("(i64.store (i32.const {at}) (i64.const {word}))"));
        }
        self
    }

    fn print(&mut self, fd: u64, text: &[u8]) -> &mut Self {
        self.put(4096, &Vec::from_iter(text.chunks(8).map(word)));
        // In two pieces.
        self.put(2048, &[4096 | 1 << 32, 4097 | (text.len() as u64 - 1) << 32]);
        self.call("fd_write", &[fd, 2048, 2, 0])
    }

    fn step(&mut self, step: &str) -> &mut Self {
        self.steps += step;
        self
    }

    fn module(&self, interface: &str, extra_import: &str, run: &str) -> Vec<u8> {
        let all = [ANSWERED, ON_STREAMS, ON_FILES_AND_SOCKETS].into_iter().flat_map(calls);
        let imports = String::from_iter(all.map(|(name, types)| {
            let function = format!("(func ${name} (param {}) (result i32))", types.join(" "));
            format!(r#"(import "wasi_snapshot_preview1" "{name}" {function})"#)
        }));
        let (steps, ours) = (&self.steps, format!("matchwright:function/{interface}@1.1.0"));
        let text = format!(
            r#"(module {imports} {extra_import}
                (import "wasi_snapshot_preview1" "proc_exit" (func $proc_exit (param i32)))
                (memory (export "memory") 1)
                (func $steps
                    (memory.fill (i32.const 0) (i32.const {UNTOUCHED}) (i32.const {SHOWN})) {steps})
                (func (export "{ours}#run") {run} (i32.const 60000))
                (func (export "{ours}#parameter-schema") (result i32) unreachable)
                (func (export "{ours}#check-parameters") (param i32 i32) (result i32) unreachable)
                (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) unreachable))"#
        );
        let wit = Path::new(env!("CARGO_MANIFEST_DIR")).join("wit");
        with_contract(wat::parse_str(text).unwrap(), &wit).unwrap()
    }

    fn run(&self, seed: u64, limits: &Limits) -> Run<Output> {
        let import = r#"(import "matchwright:function/round@1.1.0" "[method]output.remember"
            (func $remember (param i32 i32 i32)))"#;
        let run = format!(
            "(param i32 i32) (result i32)
            (call $steps) (call $remember (local.get 1) (i32.const 0) (i32.const {SHOWN}))"
        );
        function(&self.module("matching", import, &run)).run(Input { seed, ..queue(0) }, limits)
    }

    /// The memory that the calls could write to, as words, and their error numbers.
    fn outcome(&self, seed: u64) -> (Vec<u64>, Vec<u8>) {
        let memory = self.run(seed, &limits()).result.unwrap().memory;
        (memory[..ERRORS].chunks(8).map(word).collect(), memory[ERRORS..][..self.calls].to_vec())
    }
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

const SECOND: u64 = 1_000_000_000;
const ROUND_TIME: u64 = NOW.micros() as u64 * 1_000;
const NOTHING: u64 = u64::from_le_bytes([UNTOUCHED; 8]);

#[test]
fn no_descriptor_is_a_file_or_a_socket() {
    let mut script = Script::default();
    for fd in [0, 1, 2, 3, 4, u32::MAX.into()] {
        let lists = [ON_FILES_AND_SOCKETS, if fd > 2 { ON_STREAMS } else { "" }];
        for (name, _) in lists.into_iter().flat_map(calls) {
            script.call(name, &[fd, 8, 8, 8, 8, 8, 8, 8, 8]);
        }
    }
    let (words, errors) = script.call("fd_write", &[0; 4]).call("fd_read", &[1; 4]).outcome(0);
    assert_eq!(errors, [EBADF; 6 * 32 + 3 * 3 + 2]);
    assert_eq!(words, [NOTHING; ERRORS / 8]);
}

#[test]
fn there_are_no_arguments_variables_input_or_signals() {
    let mut script = Script::default();
    script.call("args_sizes_get", &[0, 4]).call("environ_sizes_get", &[8, 12]);
    script.call("fd_read", &[0, 64, 1, 16]).call("fd_read", &[0, 64, 1, 20]);
    script.call("args_get", &[24, 24]).call("environ_get", &[24, 24]);
    script.call("fd_fdstat_get", &[1, 32]).call("sched_yield", &[]).call("proc_raise", &[9]);
    let (words, errors) = script.outcome(0);
    assert_eq!(words[..8], [0, 0, 0, NOTHING, 2, 64, 0, NOTHING]);
    assert_eq!(errors, [0, 0, 0, 0, 0, 0, 0, 0, ENOSYS]);
}

#[test]
fn the_clock_is_the_rounds_and_moves_only_in_sleep() {
    const YEAR: u64 = 365 * 86_400 * SECOND;
    let timer = |name, clock, timeout, is_absolute| [name, 0, clock, timeout, 0, is_absolute];
    let mut script = Script::default();
    script.call("clock_time_get", &[0, 0, 0]).call("clock_time_get", &[1, 0, 8]);
    script.call("clock_time_get", &[0, 0, 16]).call("clock_res_get", &[0, 24]);
    script.put(2048, &[timer(70, 1, 2 * YEAR, 0), timer(71, 0, ROUND_TIME + YEAR, 1)].concat());
    script.call("poll_oneoff", &[2048, 128, 2, 120]);
    script.call("clock_time_get", &[0, 0, 32]).call("clock_time_get", &[1, 0, 40]);
    // A descriptor is never waited for.
    script.put(2048, &[72, 1, 3]).call("poll_oneoff", &[2048, 192, 1, 124]);
    script.put(2048, &timer(73, 1, u64::MAX, 0)).call("poll_oneoff", &[2048, 256, 1, 248]);
    script.call("clock_time_get", &[1, 0, 48]);
    script.call("clock_time_get", &[4, 0, 56]).call("clock_res_get", &[4, 56]);
    let (words, errors) = script.call("poll_oneoff", &[2048, 56, 0, 56]).outcome(0);

    assert_eq!(words[..4], [ROUND_TIME, SECOND, ROUND_TIME, 1]);
    assert_eq!(words[4..8], [ROUND_TIME + YEAR, SECOND + YEAR, SECOND + (1 << 62), NOTHING]);
    assert_eq!(words[15..21], [1 | 1 << 32, 71, 0, 0, 0, NOTHING]);
    assert_eq!(words[24..26], [72, u64::from(EBADF) | 1 << 16]);
    assert_eq!(errors, [&[0; 10][..], &[EINVAL; 3]].concat());
}

#[test]
fn randomness_comes_from_the_seed() {
    let mut script = Script::default();
    script.call("random_get", &[0, 8]).call("random_get", &[8, 8]).call("random_get", &[16, 0]);
    let [first, again, other] = [0, 0, 1].map(|seed| script.outcome(seed).0);
    assert_eq!(first, again);
    assert!(first[0] != other[0] && first[0] != first[1] && first[2] == NOTHING);
    // The low bytes of SplitMix64's first numbers. Were they to change, so would every replay.
    assert_eq!(first[0].to_le_bytes()[..3], [0xaf, 0xf4, 0x4f]);
}

#[test]
fn an_evaluator_has_its_rounds_clock_and_seed() {
    let mut script = Script::default();
    script.call("clock_time_get", &[0, 0, 0]).call("random_get", &[8, 1]);
    // It exits with the time's second byte and the random one.
    script.step("(i32.store8 (i32.const 9) (i32.load8_u (i32.const 1)))");
    script.step("(call $proc_exit (i32.load16_u (i32.const 8)))");
    let module = script.module("evaluating", "", "(param i32) (result i32) (call $steps)");
    let now = matchwright_model::Time::from_micros(1);
    let input = EvaluatorInput { now, seed: 0x9e37_79b9_7f4a_7c15, ..Default::default() };
    let error = evaluator(&module).run(input, &limits()).result.unwrap_err();
    assert_says(error, &format!("exited with status {};", 0x03f4));
}

#[test]
fn what_is_printed_goes_to_the_log_by_lines_up_to_its_limit() {
    let mut script = Script::default();
    script.print(1, b"one\nt\xc3").print(2, b"oh\x1b\xff\n").print(1, b"\xa9\n\nend");
    let run = script.run(0, &Limits { log_bytes: 17, ..limits() });
    assert_eq!(run.logs, ["one", "oh\\u{1b}\u{fffd}", "té", "", "end"]);
    assert_eq!(run.result.unwrap().memory[..4], [6, 0, 0, 0]);

    let run = script.run(0, &Limits { log_bytes: 16, ..limits() });
    assert_eq!((run.logs.len(), run.result.unwrap_err()), (4, RunError::Log { limit: 16 }));
}

#[test]
fn a_crash_comes_with_the_modules_last_words() {
    for (printed, end, words) in [
        (&b"a\nAssertion failed\n\n"[..], "unreachable", r#"printing "Assertion failed""#),
        (
            b"a\npanic: oh\n\ngoroutine 1",
            "(call $proc_exit (i32.const 2))",
            r#"it exited with status 2, after printing "panic: oh""#,
        ),
    ] {
        let run = Script::default().print(2, printed).print(1, b"b\n").step(end).run(0, &limits());
        assert_says(run.result.unwrap_err(), words);
    }
}

#[test]
fn a_call_cannot_reach_outside_the_modules_memory() {
    for (name, arguments) in [("random_get", [65_535, 2, 0, 0]), ("fd_write", [1, 0, 1, 0])] {
        let run = Script::default().call(name, &arguments).run(0, &limits());
        assert_eq!(run.result.unwrap_err().label(), "trapped");
    }
}
