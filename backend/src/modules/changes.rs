//! Rollbacks, fallbacks and deletions. Each is one swap of its name's record.

use matchwright_host::Kind;
use matchwright_model::Invalid;
use matchwright_server::catalog::to_stored;

use super::{
    Library, ModuleUse, ModuleVersion,
    record::{Fallback, PushRecord, Version},
    trial,
};
use crate::refusal::Refusal;

impl Library {
    /// Gives the version that was live before.
    pub(crate) async fn make_live(
        &self,
        target: &ModuleVersion,
        uses: Vec<ModuleUse>,
    ) -> Result<u32, Refusal> {
        let (name, number) = (target.name.as_deref().unwrap_or_default(), target.version);
        self.check_fit(target, uses).await?;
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
        failing: &ModuleVersion,
        used: ModuleUse,
    ) -> Result<(), Refusal> {
        let name = failing.name.as_deref().unwrap_or_default();
        let queue = used.queue.clone().unwrap_or_default();
        let earlier = self.before_live(name);
        let earlier =
            earlier.ok_or_else(|| Refusal::Conflict("it has no earlier version".into()))?;
        self.check_fit(&earlier, vec![used]).await?;
        let (to, micros) = (earlier.version, self.store.now().await?.micros());
        // Whoever sees the fallback should find its failures too.
        _ = self.journal.flush().await;
        let fell = self.edit(name, failing.kind, |record| {
            let is_news = record.live == failing.version && record.fallback_of(&queue).is_none();
            if is_news {
                record.fallbacks.push(Fallback { queue: queue.clone(), to, micros });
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
        uses: &[ModuleUse],
    ) -> Result<(), Refusal> {
        // A name that was pushed before it became a stock one has its own module under that number.
        let own = self.record(name).ok().flatten();
        let is_hidden = |number: u32| own.as_ref().is_some_and(|it| it.version(number).is_some());
        let outlives = self.built_in.by_name.get(name).map(|module| module.version);
        let outlives = outlives.filter(|&number| !is_hidden(number));
        let loses = |used: &&ModuleUse| match version {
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
            let record = PushRecord::read(name, stored.ok_or_else(missing)?);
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
            let dropped = vec![record.remove(number).ok_or_else(missing)?];
            Ok((Some(to_stored(&record)), dropped))
        });
        self.discard(dropped.await?).await;
        Ok(())
    }

    /// Writes an event into a version's log.
    pub(crate) async fn announce(&self, module: &ModuleVersion, queue: &str, what: &str) {
        if let Ok(now) = self.store.now().await {
            self.journal.event(module.author(), queue, now, format!("{} {what}", module.label));
        }
    }

    async fn check_fit(&self, module: &ModuleVersion, uses: Vec<ModuleUse>) -> Result<(), Refusal> {
        let compiled = module.code.module().await.map_err(|it| it.refusal(&module.label))?;
        module.code.run(move |limits| trial::check_fit(&compiled, limits, &uses)).await
    }

    pub(super) async fn edit<R>(
        &self,
        name: &str,
        kind: Kind,
        mut edit: impl FnMut(&mut PushRecord) -> Result<R, Refusal>,
    ) -> Result<R, Refusal> {
        let built_in = self.built_in.by_name.get(name).map_or(0, |module| module.version);
        let edited = self.pushed.edit(name, |stored| {
            let mut record = stored.map_or_else(
                || Ok(PushRecord::new(kind, built_in)),
                |it| PushRecord::read(name, it),
            )?;
            check_kind(name, record.kind(), kind)?;
            let result = edit(&mut record)?;
            let worth_storing = stored.is_some() || !record.versions.is_empty();
            Ok((worth_storing.then(|| to_stored(&record)), result))
        });
        edited.await
    }

    pub(super) async fn discard(&self, versions: impl IntoIterator<Item = Version>) {
        for Version { blob, .. } in Vec::from_iter(versions) {
            if let Err(error) = self.store.shelf().remove_blob(&blob).await {
                tracing::warn!(blob, %error, "an unused module could not be removed from the store");
            }
        }
    }
}

pub(super) fn check_kind(name: &str, has: Kind, given: Kind) -> Result<(), Refusal> {
    if has == given {
        return Ok(());
    }
    let problem =
        format!("{name} is of the kind \"{has}\", and this is \"{given}\"; choose another name");
    Err(Invalid::new("name", problem).into())
}
