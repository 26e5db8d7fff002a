//! What is built from certificate files, and built anew when they change.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::pem::Pem;

const REREAD_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Files {
    pub(super) ca: Option<Pem>,
    /// A certificate and its key.
    pub(super) identity: Option<(Pem, Pem)>,
}

impl Files {
    fn reread(&self) -> anyhow::Result<Self> {
        let again = |file: &Pem| Pem::read(file.setting, &file.path);
        let identity = self.identity.as_ref().map(|it| anyhow::Ok((again(&it.0)?, again(&it.1)?)));
        Ok(Self { ca: self.ca.as_ref().map(again).transpose()?, identity: identity.transpose()? })
    }
}

pub(super) struct Reloading<T> {
    build: fn(&Files) -> anyhow::Result<T>,
    state: Mutex<Loaded<T>>,
}

struct Loaded<T> {
    files: Files,
    built: Arc<T>,
    read_at: Instant,
    /// The latest that was logged.
    problem: Option<String>,
}

impl<T: Send + Sync + 'static> Reloading<T> {
    pub(super) fn new(
        files: Files,
        build: fn(&Files) -> anyhow::Result<T>,
    ) -> anyhow::Result<Arc<Self>> {
        let built = Arc::new(build(&files)?);
        let state = Mutex::new(Loaded { files, built, read_at: Instant::now(), problem: None });
        Ok(Arc::new(Self { build, state }))
    }

    /// If the files have become unusable, the last good ones stand.
    pub(super) async fn current(self: &Arc<Self>) -> Arc<T> {
        let files = {
            let mut state = self.state.lock();
            if state.read_at.elapsed() < REREAD_AFTER {
                return state.built.clone();
            }
            state.read_at = Instant::now();
            state.files.clone()
        };
        let this = self.clone();
        _ = tokio::task::spawn_blocking(move || this.reload(&files)).await;
        self.state.lock().built.clone()
    }

    /// By content, since Kubernetes renews a secret by swapping a link.
    fn reload(&self, old: &Files) {
        let renewed = old.reread().and_then(|files| {
            (files != *old).then(|| Ok(((self.build)(&files)?, files))).transpose()
        });
        let mut state = self.state.lock();
        let problem = renewed.as_ref().err().map(|error| format!("{error:#}"));
        if let Some(error) = problem.as_ref().filter(|_| problem != state.problem) {
            tracing::warn!(error, "keeping the earlier certificates");
        }
        state.problem = problem;
        if let Ok(Some((built, files))) = renewed {
            (state.built, state.files) = (Arc::new(built), files);
            tracing::info!("using new certificates");
        }
    }
}
