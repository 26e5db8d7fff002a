//! What a function says about its whole queue. The fields are the names in `--json`.

use std::{collections::BTreeMap, fmt};

use matchwright_wording::counted;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub(crate) struct Notice {
    pub(crate) code: String,
    pub(crate) text: String,
    numbers: BTreeMap<String, f64>,
}

/// The notices of one code over a run.
#[derive(Debug, Serialize)]
pub(crate) struct Noticed {
    #[serde(flatten)]
    pub(crate) latest: Notice,
    pub(crate) rounds: usize,
    pub(crate) first_at: f64,
    pub(crate) last_at: f64,
}

impl From<&matchwright_host::Notice> for Notice {
    fn from(notice: &matchwright_host::Notice) -> Self {
        let matchwright_host::Notice { code, text, numbers, .. } = notice.clone();
        Self { code, text, numbers }
    }
}

impl fmt::Display for Noticed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Notice { code, text, .. } = &self.latest;
        write!(f, "{code}, in {}: {text}", counted(self.rounds, "round", "rounds"))
    }
}
