//! All that was pushed under one name, as the shelf has it.

use std::iter::successors;

use matchwright_host::Kind;
use matchwright_model::Time;
use matchwright_proto::v1;
use matchwright_server::catalog::from_stored;
use serde::{Deserialize, Serialize};

use super::error::LookupError;

/// Past this, a push drops the oldest version that nothing needs.
const VERSIONS: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PushRecord {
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
    /// Where a rollback from this one leads, or 0. Always a version that has been live.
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

impl PushRecord {
    pub(super) fn read(name: &str, stored: &[u8]) -> Result<Self, LookupError> {
        from_stored(stored).map_err(|cause| LookupError::Unreadable {
            name: name.into(),
            cause: cause.to_string(),
        })
    }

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
        let excess = (self.versions.len() + 1).saturating_sub(VERSIONS);
        let unneeded =
            self.versions.iter().map(|old| old.version).filter(|it| !needed.contains(it));
        let unneeded = Vec::from_iter(unneeded.take(excess));
        let dropped = unneeded.into_iter().filter_map(|number| self.remove(number)).collect();
        self.latest += 1;
        self.versions.push(Version { version: self.latest, ..version });
        (self.latest, dropped)
    }

    pub(super) fn remove(&mut self, number: u32) -> Option<Version> {
        self.pass_over(number);
        let place = self.versions.iter().position(|it| it.version == number)?;
        Some(self.versions.remove(place))
    }

    /// Makes a version live as a push does, so that the next rollback undoes that.
    pub(super) fn advance_to(&mut self, number: u32) {
        if number != self.live {
            self.pass_over(number);
            let version = self.versions.iter_mut().find(|it| it.version == number);
            version.into_iter().for_each(|version| version.replaced = self.live);
        }
        self.live = number;
        self.fallbacks.clear();
    }

    /// Makes a version live as a rollback does. An earlier live version keeps its own `replaced`,
    /// so that repeated rollbacks go further back and do not alternate between two versions.
    pub(super) fn make_live(&mut self, number: u32) {
        let way_back = successors(Some(self.live), |&from| Some(self.version(from)?.replaced));
        if way_back.take(VERSIONS + 1).any(|earlier| earlier == number) {
            self.live = number;
        }
        self.advance_to(number);
    }

    /// Makes rollbacks skip a version.
    fn pass_over(&mut self, number: u32) {
        let Some(earlier) = self.version(number).map(|version| version.replaced) else { return };
        let later = self.versions.iter_mut().filter(|it| it.replaced == number);
        later.for_each(|version| version.replaced = earlier);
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
    use super::*;

    /// As the first release stored it.
    const FROZEN: &str = r#"{"format":1,"is_evaluator":false,"live":2,"latest":2,
        "versions":[{"version":2,"replaced":1,"blob":"module-a","sha256":"ab","bytes":9,
            "push_micros":1,"note":"wider"}],
        "fallbacks":[{"queue":"duel","to":1,"micros":2}]}"#;

    fn frozen() -> PushRecord {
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

    fn with_versions_up_to(last: u32) -> PushRecord {
        let mut record = PushRecord::new(Kind::Function, 0);
        for _ in 0..last {
            let (number, _) = record.add(Version::default(), &[]);
            record.advance_to(number);
        }
        record
    }

    /// Where one rollback after another leads.
    fn rollbacks(mut record: PushRecord) -> Vec<u32> {
        let step = || {
            let earlier = record.version(record.live)?.replaced;
            record.version(earlier)?;
            record.make_live(earlier);
            Some(earlier)
        };
        std::iter::from_fn(step).take(10).collect()
    }

    #[test]
    fn a_rollback_undoes_a_push_of_an_earlier_version() {
        let mut record = with_versions_up_to(3);
        record.advance_to(2);
        assert_eq!(rollbacks(record), [3, 1]);
    }

    #[test]
    fn the_way_back_passes_over_deleted_versions_and_those_that_were_never_live() {
        let mut record = with_versions_up_to(2);
        let [_staged, fourth] = [(); 2].map(|()| record.add(Version::default(), &[]).0);
        record.make_live(fourth);
        record.remove(2).unwrap();
        assert_eq!(rollbacks(record), [1]);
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
