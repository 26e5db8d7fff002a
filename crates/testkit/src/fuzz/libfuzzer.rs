//! Hands a fuzz target to libFuzzer, which `scripts/fuzz` links in.

#![allow(unsafe_code)]

use std::{
    cell::Cell,
    env,
    ffi::{CString, c_char, c_int},
    fs, process, ptr, slice,
};

const SIGALRM: c_int = 14;

type Target<'a> = &'a mut dyn FnMut(&[u8]) -> bool;

thread_local! {
    /// libFuzzer's callback takes no argument of ours, so it finds the target here.
    static TARGET: Cell<*mut Target<'static>> = const { Cell::new(ptr::null_mut()) };
}

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(
        argc: *mut c_int,
        argv: *mut *const *const c_char,
        callback: unsafe extern "C" fn(*const u8, usize) -> c_int,
    ) -> c_int;

    safe fn sigrelse(signal: c_int) -> c_int;
}

/// A panic aborts here, and libFuzzer then saves the input.
unsafe extern "C" fn try_input(data: *const u8, size: usize) -> c_int {
    // SAFETY: libFuzzer passes `size` bytes, on the thread where `run` set TARGET and still runs.
    unsafe { (*TARGET.get())(slice::from_raw_parts(data, size)) };
    0
}

/// Ends the process.
pub(super) fn run(samples: &[Vec<u8>], mut target: Target<'_>) {
    let [corpus, seconds] = ["FUZZ_CORPUS", "FUZZ_SECONDS"].map(|name| env::var(name).expect(name));
    for (number, sample) in samples.iter().enumerate() {
        fs::write(format!("{corpus}/sample-{number}"), sample).unwrap();
    }
    let tokens = super::TOKENS.split_whitespace().filter(|token| token.is_ascii());
    let dictionary = tokens.map(|token| format!("\"{}\"\n", token.replace('\\', r"\\")));
    fs::write(format!("{corpus}.dict"), String::from_iter(dictionary)).unwrap();

    let arguments = [
        "fuzz".into(),
        format!("-max_total_time={seconds}"),
        // An input this small that takes so many seconds shows a blow-up, however busy the machine.
        "-timeout=20".into(),
        "-max_len=65536".into(),
        format!("-dict={corpus}.dict"),
        // A failing input joins the corpus, so that the next run tries it again.
        format!("-artifact_prefix={corpus}/"),
        corpus,
    ];
    let arguments = arguments.map(|argument| CString::new(argument).unwrap());
    let pointers = arguments.each_ref().map(|argument| argument.as_ptr());
    let (mut count, mut pointers) = (pointers.len() as c_int, pointers.as_ptr());
    // libFuzzer notices a hang only if its alarm reaches this thread, so the script blocks that
    // signal for the whole process, and it is let through here.
    sigrelse(SIGALRM);
    TARGET.set((&raw mut target).cast());
    // SAFETY: the arguments and the target outlive the call.
    process::exit(unsafe { LLVMFuzzerRunDriver(&mut count, &mut pointers, try_input) })
}
