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

/// The error completes "... cannot be read: ".
pub fn from_stored<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }

    let damaged = |error| format!("it is damaged ({error})");
    match serde_json::from_slice::<Header>(bytes).map_err(damaged)?.format {
        FORMAT => serde_json::from_slice(bytes).map_err(damaged),
        other => Err(format!("it is in format {other}, which takes a later Matchwright")),
    }
}
