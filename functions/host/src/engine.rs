//! How wasmtime is set up.

use std::sync::LazyLock;

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use wasmtime::{Config, Engine, OptLevel, PoolingAllocationConfig, RegallocAlgorithm};

use crate::limits::{INSTANCES, MEMORIES, STACK_BYTES, TABLE_ROWS, TABLES};

/// Runs that may be in flight at once, which is as many as Tokio has blocking threads. A slot
/// takes address space, and memory only once it has been used.
const SLOTS: u32 = 512;

/// So much of a run's memory is cleared and kept for the next. Having the kernel map it afresh
/// took a sixth of a run over 10,000 tickets.
const KEPT_BYTES: usize = 8 << 20;

/// So many idle slots keep their memory.
const WARM_SLOTS: u32 = 8;

/// One for the process, however many hosts it has, because of the pool's size.
pub(crate) static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| engine().expect("wasmtime supports this machine"));

/// One thread, which on Linux gets about a third of the usual share of a busy core. wasmtime
/// compiles on the pool that it is called from.
pub(crate) static BACKGROUND: LazyLock<ThreadPool> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "compiler".into());
    #[cfg(target_os = "linux")]
    let pool = pool.start_handler(|_| _ = rustix::process::nice(5));
    pool.build().expect("the system can start a thread")
});

/// All that compiled code depends on.
pub(crate) fn config() -> Config {
    let mut config = Config::new();
    config.consume_fuel(true).epoch_interruption(true).max_wasm_stack(STACK_BYTES);
    // Without these, the same run could give different answers on different processors.
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    config
}

/// Compiles over twice as fast, to slower code that [`ENGINE`] can load. Fuel is counted before
/// either of these settings has its say.
pub(crate) fn draft_config() -> Config {
    let mut config = config();
    config.cranelift_opt_level(OptLevel::None);
    config.cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    config
}

fn engine() -> wasmtime::Result<Engine> {
    // The pool needs terabytes of address space, which not every system grants.
    Engine::new(config().allocation_strategy(pool())).or_else(|_| Engine::new(&config()))
}

fn pool() -> PoolingAllocationConfig {
    let (instances, memories) = (INSTANCES as u32, MEMORIES as u32);
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(SLOTS).total_core_instances(SLOTS * instances);
    // Each run may take its fill of these, so that greedy modules cannot crowd others out.
    pool.total_memories(SLOTS * memories).max_memories_per_module(memories);
    pool.total_tables(SLOTS * TABLES as u32).max_tables_per_module(TABLES as u32);
    pool.table_elements(TABLE_ROWS);
    pool.max_component_instance_size(16 << 20).max_core_instance_size(16 << 20);
    pool.linear_memory_keep_resident(KEPT_BYTES).table_keep_resident(64 << 10);
    pool.max_unused_warm_slots(WARM_SLOTS);
    pool
}
