use std::time::Duration;

/// The size of a module's file. A Python component is about 18 MiB.
pub const MODULE_BYTES: usize = 64 << 20;

/// A run's call stack. Run modules on threads that have at least twice this much.
pub const STACK_BYTES: usize = 512 << 10;

/// What one run may instantiate. A Python component has a few dozen instances, and one in
/// TypeScript three memories. [`Limits::memory_bytes`] is for all of them together.
pub(crate) const INSTANCES: usize = 256;
pub(crate) const MEMORIES: usize = 4;
pub(crate) const TABLES: usize = 8;
pub(crate) const TABLE_ROWS: usize = 1 << 17;

/// What one proposal carries beside its tickets, so that a match always fits a gRPC message.
pub(crate) const PROPOSAL_BYTES: usize = 1 << 20;

/// Lists and objects inside one property. Deeper ones would pass protobuf's recursion limit.
pub(crate) const PROPERTY_DEPTH: usize = 16;

/// An error message, a reason or an obstacle is cut to this length.
pub(crate) const MESSAGE_BYTES: usize = 4 << 10;

/// A ticket or backfill counts as one more for each so many bytes.
const BYTES_PER_WEIGHT: usize = 1 << 10;

/// As how many ordinary tickets a ticket or a backfill of this size counts.
pub fn weight(bytes: usize) -> usize {
    1 + bytes / BYTES_PER_WEIGHT
}

/// What one run may use. The fields are the config's `sandbox.*` keys.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Limits {
    /// One unit of fuel is about one WebAssembly instruction.
    pub fuel_base: u64,
    /// More fuel for each ticket and backfill of the input, by its [`weight`].
    pub fuel_per_ticket: u64,
    /// Wall time. Unlike fuel, it depends on the machine and its load.
    pub deadline: Duration,
    pub memory_bytes: usize,
    /// Proposals, give-ups and reports together, as the host stores them.
    pub output_bytes: usize,
    pub log_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel_base: 2_000_000_000,
            fuel_per_ticket: 200_000,
            deadline: Duration::from_secs(5),
            memory_bytes: 256 << 20,
            output_bytes: 64 << 20,
            log_bytes: 64 << 10,
        }
    }
}

impl Limits {
    pub(crate) fn fuel_for(&self, tickets: usize) -> u64 {
        let fuel = self.fuel_per_ticket.saturating_mul(tickets as u64);
        // wasmtime counts fuel in a signed integer.
        fuel.saturating_add(self.fuel_base).min(i64::MAX as u64)
    }
}
