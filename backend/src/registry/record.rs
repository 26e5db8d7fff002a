//! All that was pushed under one name, as the shelf has it.

use matchwright_host::Kind;
use matchwright_model::Time;
use matchwright_proto::v1;
use serde::{Deserialize, Serialize};

/// Past this, a push drops the oldest version that nothing needs.
const VERSIONS: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    is_evaluator: bool,
    pub(crate) live: u32,
    /// The highest number given out. A deleted version's is not used again.
    latest: u32,
    /// Oldest first.
    pub(crate) versions: Vec<Version>,
    pub(crate) fallbacks: Vec<Fallback>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Version {
    pub(crate) version: u32,
    /// The version that was live before this one first was, or 0.
    pub(crate) replaced: u32,
    pub(crate) blob: String,
    pub(crate) sha256: String,
    pub(crate) bytes: usize,
    pub(crate) push_micros: i64,
    pub(crate) note: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fallback {
    pub(crate) queue: String,
    pub(crate) to: u32,
    pub(crate) micros: i64,
}

impl Record {
    /// `built_in` is the version that the name has without any push, or 0.
    pub(super) fn new(kind: Kind, built_in: u32) -> Self {
        let (is_evaluator, versions, fallbacks) = (kind == Kind::Evaluator, Vec::new(), Vec::new());
        Self { is_evaluator, live: built_in, latest: built_in, versions, fallbacks }
    }

    pub(super) fn kind(&self) -> Kind {
        if self.is_evaluator { Kind::Evaluator } else { Kind::Function }
    }

    pub(crate) fn version(&self, number: u32) -> Option<&Version> {
        self.versions.iter().find(|version| version.version == number)
    }

    /// Numbers a version and keeps it, without making it live. Gives those that made room for it.
    pub(super) fn add(&mut self, version: Version, pinned: &[u32]) -> (u32, Vec<Version>) {
        let mut needed = Vec::from([self.live]);
        needed.extend(self.version(self.live).map(|live| live.replaced));
        needed.extend(self.fallbacks.iter().map(|fallback| fallback.to).chain(pinned.to_vec()));
        let mut excess = (self.versions.len() + 1).saturating_sub(VERSIONS);
        let dropped = self.versions.extract_if(.., |old| {
            let drop = excess > 0 && !needed.contains(&old.version);
            excess -= usize::from(drop);
            drop
        });
        let dropped = dropped.collect();
        self.latest += 1;
        self.versions.push(Version { version: self.latest, ..version });
        (self.latest, dropped)
    }

    pub(super) fn make_live(&mut self, number: u32) {
        // Only going forwards, so that repeated rollbacks walk back and do not swing to and fro.
        if let Some(version) = self.versions.iter_mut().find(|it| it.version == number)
            && self.live < number
        {
            version.replaced = self.live;
        }
        self.live = number;
        self.fallbacks.clear();
    }

    /// Without its error, which may name players and so is not kept here for ever.
    pub(crate) fn fallback_of(&self, queue: &str) -> Option<v1::Fallback> {
        let fallback = self.fallbacks.iter().find(|fallback| fallback.queue == queue)?;
        Some(v1::Fallback {
            queue: queue.into(),
            from_version: self.live,
            to_version: fallback.to,
            time: Some(Time::from_micros(fallback.micros).into()),
            error: String::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use matchwright_service::catalog::from_stored;

    use super::*;

    /// As the first release stored it.
    const FROZEN: &str = r#"{"format":1,"is_evaluator":false,"live":2,"latest":2,
        "versions":[{"version":2,"replaced":1,"blob":"module-a","sha256":"ab","bytes":9,
            "push_micros":1,"note":"wider"}],
        "fallbacks":[{"queue":"duel","to":1,"micros":2}]}"#;

    fn frozen() -> Record {
        from_stored(FROZEN.as_bytes()).unwrap()
    }

    #[test]
    fn the_way_back_passes_over_a_version_that_was_left() {
        let mut record = frozen();
        assert_eq!(record.fallback_of("duel").map(|it| it.to_version), Some(1));
        record.make_live(1);
        let (third, _) = record.add(frozen().versions.remove(0), &[]);
        record.make_live(third);
        assert_eq!((third, record.version(3).unwrap().replaced), (3, 1));
        assert!(record.fallbacks.is_empty());
    }

    #[test]
    fn the_oldest_versions_go_unless_they_are_needed() {
        let (mut record, mut dropped) = (frozen(), Vec::new());
        for _ in 0..VERSIONS + 1 {
            dropped.extend(record.add(frozen().versions.remove(0), &[4]).1);
        }
        assert_eq!(Vec::from_iter(dropped.iter().map(|version| version.version)), [3, 5]);
        assert_eq!(record.versions.len(), VERSIONS);
    }
}
