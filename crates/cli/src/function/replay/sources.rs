//! Where a recording and its modules come from: this machine if it has them, or else the backend.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use matchwright_config::{Config, FunctionRef};
use matchwright_host::{Host, MODULE_BYTES, Module, stock, stock_modules};
use matchwright_proto::v1;
use matchwright_recording::{FILE_BYTES, ModuleId, Recording, sha256};

use super::Args;
use crate::{backend::Backend, function::run::load, local::read_file, reply::note};

/// The extensions of the function and the evaluator that are saved beside a recording.
const MODULE_ENDINGS: [&str; 2] = ["function.wasm", "evaluator.wasm"];

pub(super) struct Found {
    /// Its id or its path.
    pub(super) name: String,
    pub(super) path: Option<PathBuf>,
    pub(super) bytes: Vec<u8>,
}

pub(super) async fn recording(args: &Args, backend: &Backend) -> anyhow::Result<Found> {
    let name = match &args.recording {
        Some(path) if path.contains(['.', '/', '\\']) || Path::new(path).is_file() => {
            let bytes = read_file(Path::new(path), FILE_BYTES)?;
            return Ok(Found { name: path.clone(), path: Some(path.into()), bytes });
        }
        Some(id) => id.clone(),
        None => newest(args, backend).await?,
    };
    let request = v1::FetchRecordingRequest { id: name.clone() };
    let pieces = backend.call(async |it| it.fetch_recording(request).await).await?;
    Ok(Found { name, path: None, bytes: backend.download(pieces, FILE_BYTES).await? })
}

async fn newest(args: &Args, backend: &Backend) -> anyhow::Result<String> {
    let [queue, match_id] = [&args.queue, &args.match_id].map(|it| it.clone().unwrap_or_default());
    let wanted = match (&*queue, &*match_id) {
        // An empty filter would let any recording through.
        ("", "") => bail!("the queue or the match is empty; name one"),
        (_, "") => format!("no round of the queue {queue} is recorded"),
        _ => format!("the round that made the match {match_id} is not recorded"),
    };
    let request = v1::ListRecordingsRequest { queue, match_id, limit: 1, only_failed: false };
    let found = backend.call(async |it| it.list_recordings(request).await).await?;
    let newest = found.recordings.into_iter().next();
    newest.map(|it| it.id).with_context(|| {
        format!("{wanted}; only a sample is kept, which `matchwright fn recordings` lists")
    })
}

pub(super) struct Modules<'a> {
    pub(super) backend: &'a Backend,
    pub(super) config: &'a Config,
    /// The recording's file, if it came from one.
    pub(super) beside: Option<&'a Path>,
}

impl Modules<'_> {
    /// The `other` module if there is one, and else the recorded one, with its name.
    pub(super) async fn compile(
        &self,
        host: &Host,
        other: Option<&str>,
        recorded: &ModuleId,
    ) -> anyhow::Result<(String, Module)> {
        let (name, wasm) = match other {
            Some(other) => (other, self.named(other).await?),
            None => (&*recorded.label, self.recorded(recorded).await?),
        };
        Ok((name.into(), host.load(&wasm).with_context(|| format!("cannot load {name}"))?))
    }

    async fn named(&self, wanted: &str) -> anyhow::Result<Vec<u8>> {
        match wanted.parse() {
            Ok(FunctionRef::Named { name, version })
                if !Path::new(wanted).is_file()
                    && (version.is_some() || stock(&name).is_none()) =>
            {
                self.pushed(name, version).await
            }
            _ => Ok(load::find(wanted, self.config)?.1.into()),
        }
    }

    async fn pushed(&self, name: String, version: Option<u32>) -> anyhow::Result<Vec<u8>> {
        let request = v1::GetFunctionRequest { name: name.clone() };
        let function = self.backend.call(async |it| it.get_function(request).await).await?;
        let version = version.unwrap_or(function.live_version);
        let Some(found) = function.versions.iter().find(|it| it.version == version) else {
            bail!("{name} has no version {version}; `matchwright fn list {name}` lists them");
        };
        self.fetch(&found.sha256).await
    }

    async fn recorded(&self, module: &ModuleId) -> anyhow::Result<Vec<u8>> {
        let paths =
            self.beside.iter().flat_map(|path| MODULE_ENDINGS.map(|it| path.with_extension(it)));
        let saved = paths.filter_map(|path| read_file(&path, MODULE_BYTES).ok());
        let stock = stock_modules().filter_map(|(name, _)| stock(name)).map(Vec::from);
        match saved.chain(stock).find(|wasm| sha256(wasm) == module.sha256) {
            Some(wasm) => Ok(wasm),
            None => self.fetch(&module.sha256).await.with_context(|| {
                format!("the recorded module {} is not on this machine", module.label)
            }),
        }
    }

    async fn fetch(&self, sha256: &str) -> anyhow::Result<Vec<u8>> {
        let request = v1::FetchModuleRequest { sha256: sha256.into() };
        let pieces = self.backend.call(async |it| it.fetch_module(request).await).await?;
        self.backend.download(pieces, MODULE_BYTES).await
    }

    pub(super) async fn save(
        &self,
        path: &Path,
        bytes: &[u8],
        recording: &Recording,
    ) -> anyhow::Result<()> {
        if path.exists() && Recording::decode(&read_file(path, FILE_BYTES)?).is_err() {
            bail!("{} exists and is not a recording; save under another name", path.display());
        }
        let [function, evaluator] = MODULE_ENDINGS.map(|ending| path.with_extension(ending));
        let files = [
            (path, bytes),
            (&function, &self.recorded(&recording.function).await?),
            (&evaluator, &self.recorded(&recording.evaluator).await?),
        ];
        for (path, bytes) in files {
            fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        }
        let [path, function, evaluator] = files.map(|(path, _)| path.display());
        note(&format!("saved {path}, which holds players' data, with {function} and {evaluator}"));
        Ok(())
    }
}
