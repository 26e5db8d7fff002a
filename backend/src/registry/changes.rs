//! Pushes, rollbacks, fallbacks and deletions. Each is one swap of its name's record.

use bytes::Bytes;
use matchwright_host::{Kind, Module};
use matchwright_model::{Id, Invalid};
use matchwright_proto::v1;
use matchwright_service::catalog::{from_stored, to_stored};

use super::{
    Entry, LookupError, Registry, Source, Use,
    record::{Fallback, Record, Version},
    trial,
};
use crate::{recording::sha256, refusal::Refusal, sandbox::off_thread};

const NAMES: usize = 200;

/// Of every kept version of every name. On Redis this is memory.
const PUSHED_BYTES: usize = 1 << 30;

pub(crate) struct Push {
    pub(crate) name: String,
    pub(crate) wasm: Bytes,
    pub(crate) note: String,
    pub(crate) stage: bool,
}

impl Registry {
    /// `uses` are all that name the function. The caller fills in the reply's `function`.
    pub(crate) async fn push(
        &self,
        Push { name, wasm, note, stage }: Push,
        uses: Vec<Use>,
    ) -> Result<v1::PushFunctionResponse, Refusal> {
        let (versions, hashed) = (self.versions(&name), wasm.clone());
        let (sha256, same) = off_thread(move || {
            let sha256 = sha256(&hashed);
            let same = versions.into_iter().find(|entry| entry.code.sha256() == sha256);
            (sha256, same)
        })
        .await;
        if same.is_none() {
            self.check_room(&name, wasm.len())?;
        }
        let module = match same.as_ref().filter(|same| same.code.is_compiled()) {
            Some(same) => same.code.module().await.map_err(|it| Refusal::of_module(&name, it))?,
            None => {
                let compiled = self.compiler.compile_in_turn(wasm.clone()).await;
                compiled.map_err(|error| Refusal::Invalid(error.to_string()))?
            }
        };
        let (kind, live) = (module.kind(), self.version(&name, None));
        live.iter().try_for_each(|live| check_kind(&name, live.kind, kind))?;
        let pinned = Vec::from_iter(uses.iter().filter_map(Use::pin));
        let warnings = self.vet(module.clone(), uses, !stage || live.is_none()).await?;

        let now = self.store.now().await?;
        let blob = match same.as_ref().map(|same| &same.code.source) {
            None => Some(format!("module-{}", Id::random())),
            // Written again, which mends a file that the store has lost.
            Some(Source::Pushed { blob, .. }) => Some(blob.clone()),
            Some(Source::Stock(_) | Source::Config(_)) => None,
        };
        let (bytes, push_micros) = (wasm.len(), now.micros());
        let stored = blob.map(|blob| Version {
            blob,
            sha256,
            bytes,
            push_micros,
            note,
            ..Version::default()
        });
        if let Some(version) = &stored {
            self.store.shelf().put_blob(&version.blob, wasm, None).await?;
            self.code_of(version).adopt(module);
        }

        let edited = self.edit(&name, kind, |record| {
            let previous_version = record.live;
            let (version, dropped) = match &stored {
                None => (super::built_in::VERSION, Vec::new()),
                Some(new) => match record.versions.iter().find(|it| it.sha256 == new.sha256) {
                    // Another push of these bytes came first, so this one's copy is not needed.
                    Some(old) if old.blob != new.blob => (old.version, vec![new.clone()]),
                    Some(old) => (old.version, Vec::new()),
                    None => record.add(new.clone(), &pinned),
                },
            };
            if !stage || record.live == 0 {
                record.make_live(version);
            }
            let created = same.is_none() && dropped.iter().all(|it| it.version != 0);
            let reply = v1::PushFunctionResponse {
                version,
                created,
                previous_version,
                ..Default::default()
            };
            Ok((reply, dropped))
        });
        let (reply, dropped) = match edited.await {
            Ok(done) => done,
            // It may have been stored all the same, so the file stays.
            Err(refusal @ Refusal::Store(_)) => return Err(refusal),
            Err(refusal) => {
                self.discard(stored.filter(|_| same.is_none())).await;
                return Err(refusal);
            }
        };
        self.discard(dropped).await;
        let is_news = reply.created || (!stage && reply.version != reply.previous_version);
        if let Some(entry) = self.version(&name, Some(reply.version)).filter(|_| is_news) {
            let what = if stage { "was staged" } else { "was pushed, and is live" };
            self.announce(&entry, "", what).await;
        }
        Ok(v1::PushFunctionResponse { warnings, ..reply })
    }

    /// Gives the version that was live before.
    pub(crate) async fn make_live(&self, target: &Entry, uses: Vec<Use>) -> Result<u32, Refusal> {
        let (name, number) = (target.name.as_deref().unwrap_or_default(), target.version);
        self.check_fit(target, followers(uses)).await?;
        let previous = self.edit(name, target.kind, |record| {
            if target.code.is_pushed() && record.version(number).is_none() {
                return Err(Refusal::NotFound(format!("{} has just been deleted", target.label)));
            }
            let previous = record.live;
            record.make_live(number);
            Ok(previous)
        });
        let previous = previous.await?;
        if previous != number {
            self.announce(target, "", &format!("is live in place of version {previous}")).await;
        }
        Ok(previous)
    }

    /// Moves one queue from the live version, which keeps failing, to the one before.
    pub(crate) async fn fall_back(
        &self,
        failing: &Entry,
        used: Use,
        error: &str,
    ) -> Result<(), Refusal> {
        let name = failing.name.as_deref().unwrap_or_default();
        let queue = used.queue.clone().unwrap_or_default();
        let earlier = self.before_live(name);
        let earlier =
            earlier.ok_or_else(|| Refusal::Conflict("it has no earlier version".into()))?;
        self.check_fit(&earlier, vec![used]).await?;
        let (to, micros) = (earlier.version, self.store.now().await?.micros());
        let fell = self.edit(name, failing.kind, |record| {
            let is_news = record.live == failing.version && record.fallback_of(&queue).is_none();
            if is_news {
                let (queue, error) = (queue.clone(), error.into());
                record.fallbacks.push(Fallback { queue, to, micros, error });
            }
            Ok(is_news)
        });
        if fell.await? {
            let what = format!("kept failing, so the queue {queue} fell back to {}", earlier.label);
            self.announce(failing, &queue, &what).await;
        }
        Ok(())
    }

    /// Removes one pushed version, or all of them.
    pub(crate) async fn delete(
        &self,
        name: &str,
        version: Option<u32>,
        uses: &[Use],
    ) -> Result<(), Refusal> {
        let outlives = self.built_in.by_name.get(name).map(|entry| entry.version);
        let loses = |used: &&Use| match version {
            Some(_) => used.pin() == version,
            None => outlives.is_none() || used.pin().is_some_and(|pin| Some(pin) != outlives),
        };
        if let Some(used) = uses.iter().find(loses) {
            let key = used.module_key();
            return Err(Refusal::Conflict(format!("{key} names it; change that first")));
        }
        let dropped = self.pushed.edit(name, |stored| {
            let missing = || {
                Refusal::NotFound(
                    "no such version was pushed; stock modules and the config's cannot be deleted"
                        .into(),
                )
            };
            let record = read(name, stored.ok_or_else(missing)?);
            let Some(number) = version else {
                let record = record.ok();
                if outlives
                    .is_some_and(|built_in| record.as_ref().is_some_and(|it| it.live != built_in))
                    && !uses.is_empty()
                {
                    return Err(Refusal::Conflict(
                        "its live version is in use; roll back to version 1 first".into(),
                    ));
                }
                return Ok((None, record.map(|record| record.versions).unwrap_or_default()));
            };
            let mut record = record?;
            if record.live == number || record.fallbacks.iter().any(|it| it.to == number) {
                return Err(Refusal::Conflict(
                    "that version is running; make another live first".into(),
                ));
            }
            let place = record.versions.iter().position(|it| it.version == number);
            let dropped = vec![record.versions.remove(place.ok_or_else(missing)?)];
            Ok((Some(to_stored(&record)), dropped))
        });
        self.discard(dropped.await?).await;
        Ok(())
    }

    /// Writes an event into a version's log.
    pub(crate) async fn announce(&self, entry: &Entry, queue: &str, what: &str) {
        if let Ok(now) = self.store.now().await {
            self.activity.event(entry, queue, now, format!("{} {what}", entry.label));
        }
    }

    fn check_room(&self, name: &str, bytes: usize) -> Result<(), Refusal> {
        let (records, advice) =
            (self.pushed.all(), "delete functions or versions that are not used");
        if records.len() >= NAMES && self.record(name)?.is_none() {
            return Err(Refusal::Full(format!(
                "{NAMES} names have been pushed, which is the limit; {advice}"
            )));
        }
        let versions =
            records.iter().filter_map(|(_, it)| (**it).as_ref().ok()).flat_map(|it| &it.versions);
        if versions.map(|version| version.bytes).sum::<usize>() + bytes > PUSHED_BYTES {
            return Err(Refusal::Full(format!(
                "pushed modules would pass the limit of {PUSHED_BYTES} bytes together; {advice}"
            )));
        }
        Ok(())
    }

    async fn vet(
        &self,
        module: Module,
        uses: Vec<Use>,
        goes_live: bool,
    ) -> Result<Vec<String>, Refusal> {
        let limits = self.compiler.limits.clone();
        off_thread(move || {
            if goes_live {
                trial::check_fit(&module, &limits, &followers(uses.clone()))?;
            }
            trial::try_out(&module, &limits, &uses)
        })
        .await
    }

    async fn check_fit(&self, entry: &Entry, followers: Vec<Use>) -> Result<(), Refusal> {
        let module =
            entry.code.module().await.map_err(|it| Refusal::of_module(&entry.label, it))?;
        let limits = self.compiler.limits.clone();
        off_thread(move || trial::check_fit(&module, &limits, &followers)).await
    }

    async fn edit<R>(
        &self,
        name: &str,
        kind: Kind,
        mut edit: impl FnMut(&mut Record) -> Result<R, Refusal>,
    ) -> Result<R, Refusal> {
        let built_in = self.built_in.by_name.get(name).map_or(0, |entry| entry.version);
        let edited = self.pushed.edit(name, |stored| {
            let mut record =
                stored.map_or_else(|| Ok(Record::new(kind, built_in)), |it| read(name, it))?;
            check_kind(name, record.kind(), kind)?;
            let result = edit(&mut record)?;
            let worth_storing = stored.is_some() || !record.versions.is_empty();
            Ok((worth_storing.then(|| to_stored(&record)), result))
        });
        edited.await
    }

    async fn discard(&self, versions: impl IntoIterator<Item = Version>) {
        for Version { blob, .. } in Vec::from_iter(versions) {
            if let Err(error) = self.store.shelf().remove_blob(&blob).await {
                tracing::warn!(blob, %error, "an unused module could not be removed from the store");
            }
        }
    }
}

fn read(name: &str, stored: &[u8]) -> Result<Record, Refusal> {
    Ok(from_stored(stored).map_err(|cause| LookupError::Unreadable { name: name.into(), cause })?)
}

fn followers(mut uses: Vec<Use>) -> Vec<Use> {
    uses.retain(|used| used.pin().is_none());
    uses
}

fn check_kind(name: &str, has: Kind, given: Kind) -> Result<(), Refusal> {
    if has == given {
        return Ok(());
    }
    let problem =
        format!("{name} is of the kind \"{has}\", and this is \"{given}\"; choose another name");
    Err(Invalid::new("name", problem).into())
}
