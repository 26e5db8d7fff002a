//! All that was applied under one queue's name.

use matchwright_model::Time;
use serde::{Deserialize, Serialize};

/// Past either bound, the oldest versions are dropped. Followers read a record whole.
const VERSIONS: usize = 20;
const TEXT_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct QueueRecord {
    pub paused: bool,
    /// 0 leaves the queue to the config.
    pub live: u32,
    /// Oldest first.
    pub versions: Vec<QueueVersion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QueueVersion {
    pub version: u32,
    /// The version that was live when this one was applied.
    replaced: u32,
    apply_micros: i64,
    /// As it was sent, comments and all.
    pub definition: String,
}

impl QueueVersion {
    pub fn apply_time(&self) -> Time {
        Time::from_micros(self.apply_micros)
    }
}

impl QueueRecord {
    pub fn version(&self, number: u32) -> Option<&QueueVersion> {
        self.versions.iter().find(|version| version.version == number)
    }

    /// Adds a live version, unless the live one is this already.
    pub fn apply(&mut self, definition: &str, now: Time) {
        if self.version(self.live).is_some_and(|live| live.definition == definition) {
            return;
        }
        let version = self.versions.last().map_or(1, |last| last.version + 1);
        let (replaced, definition) =
            (std::mem::replace(&mut self.live, version), definition.into());
        self.versions.push(QueueVersion {
            version,
            replaced,
            apply_micros: now.micros(),
            definition,
        });

        let bytes =
            |kept: &[QueueVersion]| kept.iter().map(|it| it.definition.len()).sum::<usize>();
        while self.versions.len() > VERSIONS || bytes(&self.versions) > TEXT_BYTES {
            // There must be something to roll back to.
            let spare = |it: &QueueVersion| ![version, replaced].contains(&it.version);
            let Some(oldest) = self.versions.iter().position(spare) else { return };
            self.versions.remove(oldest);
        }
    }

    /// Where a rollback leads: to the version that the live one replaced, which may be the config's.
    pub fn before_live(&self) -> Option<u32> {
        self.version(self.live).map(|live| live.replaced)
    }
}
