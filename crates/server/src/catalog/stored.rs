//! The stored form of what studios change: JSON, with the number of its format.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// It rises only for a change that earlier servers must not pass over.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    #[serde(flatten)]
    value: T,
}

pub fn to_stored(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Stored { format: FORMAT, value }).expect("records are plain JSON objects")
}

/// Why a record cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is damaged ({0})")]
    Damaged(serde_json::Error),
    #[error("it is in format {0}, which takes a later Matchwright")]
    LaterFormat(u32),
}

pub fn from_stored<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Unreadable> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }

    match serde_json::from_slice::<Header>(bytes).map_err(Unreadable::Damaged)?.format {
        FORMAT => serde_json::from_slice(bytes).map_err(Unreadable::Damaged),
        other => Err(Unreadable::LaterFormat(other)),
    }
}
