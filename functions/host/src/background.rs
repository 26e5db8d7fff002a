//! Compiles on threads of their own, so that one tenant's never queue behind another's.

use std::thread::available_parallelism;

/// How much less of a busy core such a thread gets, as for `nice`: about a third of the usual.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 5;

/// Runs `work`, and the parallel parts inside it, on half of the cores. Blocks until it is done.
pub(crate) fn run<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon_core::ThreadPoolBuilder::new()
        .num_threads(available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)))
        .thread_name(|_| "compile".into())
        .start_handler(|_| lower_priority());
    match pool.build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

/// Only Linux has a priority for each thread. Elsewhere this would slow the whole process.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    {
        _ = rustix::process::nice(NICENESS);
    }
}
