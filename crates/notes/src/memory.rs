//! What a queue's function left for its next run.

use std::time::Duration;

use bytes::Bytes;
use prost::Message;

/// From its last change. This is what removes it once its queue has left the config.
pub const LIFE: Duration = Duration::from_hours(24);

/// Which of a queue's functions a memory belongs to. Each has its own.
#[derive(Debug, Clone, Copy)]
pub enum Lane {
    Live,
    Shadow,
    /// B's, in an experiment.
    Candidate,
}

/// A lane keeps one module's memory, so that pushes do not pile them up.
#[derive(Clone, PartialEq, Message)]
pub struct Memory {
    /// Of the module that left it.
    #[prost(string, tag = "1")]
    pub sha256: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub bytes: Bytes,
}

/// How the names of all of a queue's notes begin.
pub fn prefix(queue: &str) -> String {
    format!("memory:{queue}:")
}

pub fn note(queue: &str, lane: Lane) -> String {
    prefix(queue)
        + match lane {
            Lane::Live => "live",
            Lane::Shadow => "shadow",
            Lane::Candidate => "candidate",
        }
}

impl Memory {
    /// What a stored note holds for this module: nothing, if it is another's or cannot be read.
    pub fn of_module(stored: Option<&[u8]>, sha256: &str) -> Bytes {
        let memory = stored.and_then(|stored| Self::decode(stored).ok());
        memory.filter(|memory| memory.sha256 == sha256).unwrap_or_default().bytes
    }
}
