//! The profiles whose module has lately failed, each with the tickets that may be the cause.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use matchwright_host::{Input, Output, RunError};
use parking_lot::Mutex;
use prost_types::Any;
use tokio::{sync::Semaphore, time::Instant};

use crate::{
    culprits::{Culprits, Rounds},
    modules::Configured,
    round::{Matchmaker, keep_rows},
};

/// Callers decide how many profiles there are. Further ones fail until one of these is forgotten.
const MAX_PROFILES: usize = 256;

/// A profile is forgotten once no call of it has failed or left a ticket out for this long.
const MEMORY: Duration = Duration::from_mins(10);

/// Leaves out the pools' filters, which may move with the time.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    function: String,
    profile: String,
    pools: Vec<String>,
    extensions: BTreeMap<String, Any>,
}

impl Key {
    fn of(function: &Configured, input: &Input) -> Self {
        Self {
            function: function.module.label.clone(),
            profile: input.name.clone(),
            pools: input.pools.iter().map(|pool| pool.name.clone()).collect(),
            extensions: input.profile_extensions.clone(),
        }
    }
}

pub(super) struct Troubled {
    matchmaker: Arc<Matchmaker>,
    profiles: Mutex<HashMap<Key, Arc<Profile>>>,
    /// One trial at a time, since a bad push fails every profile at once.
    turns: Arc<Semaphore>,
}

struct Profile {
    matchmaker: Arc<Matchmaker>,
    function: Configured,
    turns: Arc<Semaphore>,
    culprits: Mutex<Culprits>,
    /// The latest failure, and when it last mattered.
    failure: Mutex<(RunError, Instant)>,
}

impl Rounds for Profile {
    /// A profile owns no ticket. Its pools may be too wide, and take in some that others can match.
    const ENDS_CULPRITS: bool = false;

    fn culprits(&self) -> &Mutex<Culprits> {
        &self.culprits
    }

    fn matchmaker(&self) -> &Matchmaker {
        &self.matchmaker
    }

    fn played_with(&self) -> Option<(Configured, Option<Configured>)> {
        Some((self.function.clone(), None))
    }

    fn turns(&self) -> Option<Arc<Semaphore>> {
        Some(self.turns.clone())
    }
}

impl Troubled {
    pub(super) fn new(matchmaker: Arc<Matchmaker>) -> Self {
        Self { matchmaker, profiles: Mutex::default(), turns: Arc::new(Semaphore::new(1)) }
    }

    /// Takes the suspects out of a call's input, and says whether there were any.
    pub(super) fn leave_out(&self, function: &Configured, input: &mut Input) -> bool {
        let Some(profile) = self.find(function, input) else { return false };
        let aside = profile.culprits.lock().aside_from(input);
        if aside.is_empty() {
            return false;
        }
        profile.failure.lock().1 = Instant::now();
        let tickets = input.tickets.iter().enumerate().filter(|(_, it)| !aside.contains(&it.id));
        let backfills =
            input.backfills.iter().enumerate().filter(|(_, it)| !aside.contains(&it.id));
        let tickets = Vec::from_iter(tickets.map(|(row, _)| row));
        let backfills = Vec::from_iter(backfills.map(|(row, _)| row));
        keep_rows(input, &tickets, &backfills);
        true
    }

    /// Learns from a call's run, and gives what its caller is told. To do nothing with a part of the
    /// tickets does not show that a function works, so until it makes a match its failure stands.
    pub(super) fn judge(
        &self,
        function: &Configured,
        input: &Arc<Input>,
        is_partial: bool,
        result: Result<Output, RunError>,
    ) -> Result<Output, RunError> {
        if let Err(error) = &result {
            self.note(function, input, error);
        }
        let Some(profile) = self.find(function, input) else { return result };
        let mut culprits = profile.culprits.lock();
        match &result {
            Ok(output) => culprits.passed(input, &output.proposals),
            Err(error) => culprits.failed(input, error, input.weight()),
        }
        culprits.follow_up(&profile);
        let did_nothing = |it: &Output| it.proposals.is_empty() && it.given_up.is_empty();
        if is_partial && !culprits.is_seen_to_work() && result.as_ref().is_ok_and(did_nothing) {
            return Err(profile.failure.lock().0.clone());
        }
        result
    }

    fn find(&self, function: &Configured, input: &Input) -> Option<Arc<Profile>> {
        let mut profiles = self.profiles.lock();
        profiles.retain(|_, profile| profile.failure.lock().1.elapsed() < MEMORY);
        if profiles.is_empty() {
            return None;
        }
        profiles.get(&Key::of(function, input)).filter(|it| it.function == *function).cloned()
    }

    fn note(&self, function: &Configured, input: &Input, error: &RunError) {
        let (mut profiles, key) = (self.profiles.lock(), Key::of(function, input));
        let failure = (error.clone(), Instant::now());
        // A version's number may be used again once its name has been deleted.
        if let Some(known) = profiles.get(&key).filter(|known| known.function == *function) {
            *known.failure.lock() = failure;
        } else if profiles.len() < MAX_PROFILES {
            let profile = Profile {
                matchmaker: self.matchmaker.clone(),
                function: function.clone(),
                turns: self.turns.clone(),
                culprits: Mutex::default(),
                failure: failure.into(),
            };
            profiles.insert(key, Arc::new(profile));
        }
    }
}
