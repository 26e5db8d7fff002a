use std::time::Duration;

use matchwright_model::printable;

use crate::limits::{MESSAGE_BYTES, MODULE_BYTES, STACK_BYTES};

const BUILD: &str = "build it with `matchwright fn build`";

/// Why a file cannot be used as a module. The text gives the fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error(
        "the module is {bytes} bytes, over the limit of {MODULE_BYTES}; \
         build it with --release and without debug information"
    )]
    TooLarge { bytes: usize },
    #[error("the file is not WebAssembly but {found}; {BUILD} and give the .wasm file")]
    NotWebAssembly { found: &'static str },
    #[error(
        "the module is damaged, or uses WebAssembly features that are not offered ({0}); \
         build it again and copy it as a binary file"
    )]
    Invalid(String),
    #[error(
        "the module is built for matchwright:function@{version}, but this server runs 1.0 and 1.1; \
         rebuild it with this server's SDK or WIT, or upgrade the server"
    )]
    ContractVersion { version: String },
    #[error(
        "the module imports {name}, but a run gets only the contract and, in a core module, WASI \
         preview 1; {BUILD}, or pass --stub-wasi to the tool that makes the component"
    )]
    UnknownImport { name: String },
    #[error(
        "the module must export one match function or one evaluator; \
         in Rust, call `export_function!` or `export_evaluator!` once in its crate"
    )]
    Exports,
    #[error(
        "the module does not fit the contract matchwright:function@1.1.0 ({0}); \
         rebuild it with this server's SDK or WIT, unchanged"
    )]
    Mismatch(String),
    #[error(
        "compiling the module took over {limit:?}; make it smaller, above all its largest \
         functions, or have the operator raise quotas.compile_time"
    )]
    CompileTime { limit: Duration },
    #[error(
        "the compiler stopped, most likely for want of more than {limit} bytes of memory; make the \
         module's largest functions smaller, or have the operator raise quotas.compile_memory_bytes"
    )]
    CompileMemory { limit: u64 },
    #[error("the server cannot start its compiler ({0}); try again shortly")]
    NoCompiler(String),
}

impl LoadError {
    /// Whether the same file might load at another time, or under other limits.
    pub fn is_for_want_of_room(&self) -> bool {
        matches!(self, Self::CompileTime { .. } | Self::CompileMemory { .. } | Self::NoCompiler(_))
    }
}

/// Why a run failed, in words for the module's author. Control characters are escaped.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The module's own refusal, from `check_parameters`.
    #[error("{0}")]
    Parameters(String),
    #[error("the module returned an error: {0}")]
    Returned(String),
    #[error("the module stopped: {0}")]
    Aborted(String),
    #[error("the module crashed: {0}; see its log, or run it natively to find the line")]
    Trapped(String),
    #[error(
        "the module used up its {limit} units of fuel; look for an endless loop or for work that \
         grows with the square of the tickets, or raise sandbox.fuel_base or sandbox.fuel_per_ticket \
         (or the tenant's quotas of those names)"
    )]
    Fuel { limit: u64 },
    #[error(
        "the module ran past its deadline of {limit:?}; \
         make it do less in one run, or raise sandbox.deadline"
    )]
    Deadline { limit: Duration },
    #[error(
        "the module needed more than {limit} bytes of memory; \
         look for a collection that grows without end, or raise sandbox.memory_bytes \
         (or the tenant's quota of that name)"
    )]
    Memory { limit: usize },
    #[error(
        "the module overflowed its stack of {STACK_BYTES} bytes; turn deep recursion into a loop"
    )]
    Stack,
    #[error(
        "the module's output passed {limit} bytes; \
         propose fewer matches or attach less to each, or raise sandbox.output_bytes"
    )]
    Output { limit: usize },
    #[error(
        "the module logged more than {limit} bytes; \
         log a summary rather than a line for each ticket, or raise sandbox.log_bytes"
    )]
    Log { limit: usize },
    /// The module named a row that does not exist, or gave an answer that cannot stand.
    #[error("{0}")]
    Mistake(String),
}

impl RunError {
    /// Whether the run passed a limit that a smaller input might keep to.
    pub fn is_limit(&self) -> bool {
        matches!(
            self,
            Self::Fuel { .. }
                | Self::Deadline { .. }
                | Self::Memory { .. }
                | Self::Output { .. }
                | Self::Log { .. }
        )
    }

    /// A fixed word for metrics.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Parameters(_) => "parameters",
            Self::Returned(_) => "returned",
            Self::Aborted(_) => "aborted",
            Self::Trapped(_) => "trapped",
            Self::Fuel { .. } => "fuel",
            Self::Deadline { .. } => "deadline",
            Self::Memory { .. } => "memory",
            Self::Stack => "stack",
            Self::Output { .. } => "output",
            Self::Log { .. } => "log",
            Self::Mistake(_) => "mistake",
        }
    }
}

/// Returns a [`RunError::Mistake`] with a formatted message.
macro_rules! mistake {
    ($($format:tt)*) => { return Err($crate::RunError::Mistake(format!($($format)*))) };
}
pub(crate) use mistake;

/// A module's text, escaped and cut to the length of a message.
pub(crate) fn message(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MESSAGE_BYTES)];
    printable(kept).into_owned() + if kept.len() < text.len() { "…" } else { "" }
}

/// An error with its causes.
pub(crate) fn describe(error: impl std::fmt::Display) -> String {
    message(&format!("{error:#}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_modules_text_cannot_break_or_reorder_a_line() {
        assert_eq!(message("a\n\u{2028}\u{202e}b"), r"a\n\u{2028}\u{202e}b");
    }
}
