//! One version of a module, as a round runs it.

use std::sync::Arc;

use matchwright_host::Kind;

use super::code::Code;
use crate::journal::Author;

/// A stock module, or one from the config, is its name's first version.
pub(super) const BUILT_IN_VERSION: u32 = 1;

#[derive(Clone)]
pub(crate) struct ModuleVersion {
    /// `None` for a file that the config names by its path.
    pub(crate) name: Option<String>,
    pub(crate) version: u32,
    /// As `NAME@VERSION`.
    pub(crate) label: String,
    pub(crate) kind: Kind,
    pub(crate) code: Arc<Code>,
}

impl ModuleVersion {
    pub(crate) fn author(&self) -> Author<'_> {
        Author { name: self.name.as_deref(), label: &self.label, sha256: self.code.sha256() }
    }

    pub(super) fn new(name: &str, version: u32, kind: Kind, code: Arc<Code>) -> Self {
        Self { name: Some(name.into()), version, label: format!("{name}@{version}"), kind, code }
    }
}

impl PartialEq for ModuleVersion {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label && Arc::ptr_eq(&self.code, &other.code)
    }
}
