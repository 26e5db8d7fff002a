//! A round of a queue as a file, with all that it takes to run that round again.
//!
//! The file is `MWROUND`, one byte for the version of its format, and a gzip stream of the
//! length-delimited protobuf messages of `parts`. It names its modules and does not hold them.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod outcome;
mod parts;
mod read;
#[cfg(test)]
mod tests;
mod write;

use matchwright_host::{Input, Limits};
use matchwright_proto::v1::ExperimentSide;
pub use outcome::{Comparison, Outcome, RecordedMatch, line_up};
use sha2::{Digest, Sha256};

const MAGIC: &[u8] = b"MWROUND";
/// Format 2 added memory and seated players, without which a reader of 1 would replay another round.
const FORMAT: u8 = 2;

/// The most that a recording holds before compression, and so also the size of its file.
pub const FILE_BYTES: usize = 64 << 20;

#[derive(Debug, Clone)]
pub struct Recording {
    pub input: Input,
    pub function: ModuleId,
    pub evaluator: ModuleId,
    /// A JSON object. The function's own parameters are part of the input.
    pub evaluator_parameters: String,
    pub limits: Limits,
    pub outcome: Outcome,
    /// The side that ran it, if its queue had an experiment.
    pub experiment: Option<ExperimentSide>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModuleId {
    /// As `NAME@VERSION`.
    pub label: String,
    /// What [`sha256`] gives for its file.
    pub sha256: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    #[error("this is not a recording; give a .mwr file that was fetched from a backend")]
    NotARecording,
    #[error(
        "the recording is in format {0}, and this version reads up to {FORMAT}; upgrade matchwright"
    )]
    Version(u8),
    #[error("the recording is damaged ({0}); fetch it again, and copy it as a binary file")]
    Damaged(String),
    #[error("the round has more {0} than a recording may hold")]
    TooLarge(&'static str),
}

/// What identifies a module, in hexadecimal.
pub fn sha256(wasm: &[u8]) -> String {
    hex::encode(Sha256::digest(wasm))
}
