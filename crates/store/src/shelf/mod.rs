//! What operators and studios store: modules, applied queues and recordings.

use std::path::Path;

use crate::Error;

#[derive(Clone, Default)]
pub struct Shelf {}

impl Shelf {
    /// On Redis if there is one, else in the data folder, else in memory.
    pub fn open(
        _redis: Option<&str>,
        _folder: Option<&Path>,
        _tenant: &str,
    ) -> Result<Self, Error> {
        Ok(Self {})
    }
}
