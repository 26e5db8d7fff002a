//! A push: the module is compiled and tried, its file is stored, and last its name's record changes.

use bytes::Bytes;
use matchwright_config::Quotas;
use matchwright_host::Module;
use matchwright_model::Id;
use matchwright_proto::v1;
use matchwright_recording::sha256;
use matchwright_server::quota::Quota;

use super::{
    Library, ModuleError, ModuleUse, ModuleVersion, Source,
    changes::check_kind,
    pushed_bytes,
    record::{PushRecord, Version},
    trial,
    version::BUILT_IN_VERSION,
};
use crate::{blocking::off_thread, refusal::Refusal};

pub(crate) struct Push {
    pub(crate) name: String,
    pub(crate) wasm: Bytes,
    pub(crate) note: String,
    pub(crate) stage: bool,
}

impl Library {
    /// `uses` are the places that name the function. The caller fills in the reply's `function`.
    pub(crate) async fn push(
        &self,
        push: Push,
        uses: Vec<ModuleUse>,
    ) -> Result<v1::PushFunctionResponse, Refusal> {
        let (name, versions, wasm) = (&push.name, self.versions(&push.name), push.wasm.clone());
        let (sha256, same) = off_thread(move || {
            let sha256 = sha256(&wasm);
            let same = versions.into_iter().find(|module| module.code.sha256() == sha256);
            (sha256, same)
        })
        .await;
        let pinned = Vec::from_iter(uses.iter().filter_map(ModuleUse::pin));
        let (module, warnings) = self.vet(&push, same.as_ref(), uses).await?;
        let (kind, file) =
            (module.kind(), self.put_file(&push, sha256, same.as_ref(), module).await?);

        let edited =
            self.edit(name, kind, |record| Ok(enter(record, file.as_ref(), push.stage, &pinned)));
        let (reply, unused) = match edited.await {
            Ok(done) => done,
            // The record may have changed all the same, so the file stays.
            Err(refusal @ Refusal::Store(_)) => return Err(refusal),
            Err(refusal) => {
                self.discard(file.filter(|_| same.is_none())).await;
                return Err(refusal);
            }
        };
        self.discard(unused).await;
        let is_staged = push.stage && reply.previous_version != 0;
        let is_news = reply.created || (!is_staged && reply.version != reply.previous_version);
        if let Some(module) = self.version(name, Some(reply.version)).filter(|_| is_news) {
            let what = if is_staged { "was staged" } else { "was pushed, and is live" };
            self.announce(&module, "", what).await;
        }
        Ok(v1::PushFunctionResponse { warnings, ..reply })
    }

    /// Gives the compiled module, and warnings. `same` is the version that has these bytes already.
    async fn vet(
        &self,
        push: &Push,
        same: Option<&ModuleVersion>,
        uses: Vec<ModuleUse>,
    ) -> Result<(Module, Vec<String>), Refusal> {
        if same.is_none() {
            self.check_room(&push.name, push.wasm.len())?;
        }
        let module = match same.and_then(|same| same.code.compiled()) {
            Some(module) => module,
            None => self.compiler.pushed(push.wasm.clone()).await.map_err(|error| match error {
                ModuleError::Quota(exceeded) => Refusal::Quota(exceeded),
                ModuleError::Load(error) if error.is_for_want_of_room() => {
                    Refusal::Full(error.to_string())
                }
                error => Refusal::Invalid(error.to_string()),
            })?,
        };
        let live = self.version(&push.name, None);
        live.iter().try_for_each(|live| check_kind(&push.name, live.kind, module.kind()))?;
        let goes_live = !push.stage || live.is_none();
        let tried = self.compiler.runner.run(move |limits| {
            if goes_live {
                trial::check_fit(&module, limits, &uses)?;
            }
            trial::try_out(&module, limits, &uses).map(|warnings| (module, warnings))
        });
        let tried = tried.await?;
        if same.is_none() {
            // Other pushes may have taken the room while this one was compiled.
            self.check_room(&push.name, push.wasm.len())?;
        }
        Ok(tried)
    }

    fn check_room(&self, name: &str, bytes: usize) -> Result<(), Refusal> {
        let advice = "delete functions or versions that are not used";
        if self.record(name)?.is_none() {
            let (names, most) = (self.pushed.all().len() as u64 + 1, Quotas::MOST_MODULES);
            self.account().check_room(Quota::Modules, names)?;
            if names > most {
                let problem = format!("{most} names have been pushed, which is the limit");
                return Err(Refusal::Full(format!("{problem}; {advice}")));
            }
        }
        let (total, most) = (pushed_bytes(&self.pushed) + bytes as u64, Quotas::MOST_MODULE_BYTES);
        self.account().check_room(Quota::ModuleBytes, total)?;
        if total > most {
            return Err(Refusal::Full(format!(
                "pushed modules would pass the limit of {most} bytes together; {advice}"
            )));
        }
        Ok(())
    }

    /// Gives a version that has no number yet, or `None` for bytes that are built in.
    async fn put_file(
        &self,
        push: &Push,
        sha256: String,
        same: Option<&ModuleVersion>,
        module: Module,
    ) -> Result<Option<Version>, Refusal> {
        let blob = match same.map(|same| (&same.code, &same.code.source)) {
            None => format!("module-{}", Id::random()),
            // Written again, which mends a file that the store has lost.
            Some((_, Source::Pushed { blob, .. })) => blob.clone(),
            Some((code, Source::Stock(_) | Source::Config(_))) => {
                code.adopt(module);
                return Ok(None);
            }
        };
        let (push_micros, bytes, note) =
            (self.store.now().await?.micros(), push.wasm.len(), push.note.clone());
        let version = Version { blob, sha256, bytes, push_micros, note, ..Version::default() };
        self.store.shelf().put_blob(&version.blob, push.wasm.clone(), None).await?;
        self.code_of(&version).adopt(module);
        Ok(Some(version))
    }
}

/// Enters a pushed file in its record. Also gives the files that are now of no use.
fn enter(
    record: &mut PushRecord,
    file: Option<&Version>,
    stage: bool,
    pinned: &[u32],
) -> (v1::PushFunctionResponse, Vec<Version>) {
    let known =
        file.and_then(|new| record.versions.iter().find(|old| old.sha256 == new.sha256)).cloned();
    let (previous_version, created) = (record.live, file.is_some() && known.is_none());
    let (version, unused) = match (file, known) {
        (None, _) => (BUILT_IN_VERSION, Vec::new()),
        (Some(new), None) => record.add(new.clone(), pinned),
        // Another push of these bytes came first, so this one's copy is not needed.
        (Some(new), Some(old)) if old.blob != new.blob => (old.version, vec![new.clone()]),
        (_, Some(old)) => (old.version, Vec::new()),
    };
    if !stage || previous_version == 0 {
        record.advance_to(version);
    }
    (v1::PushFunctionResponse { version, created, previous_version, ..Default::default() }, unused)
}
