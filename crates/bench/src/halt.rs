//! What ends a bench early: a signal, a server that died, or a call that cannot work.

use std::cell::RefCell;

use tokio_util::sync::CancellationToken;

/// An error that is not the fault of the flags.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub(crate) String);

#[derive(Default)]
pub(crate) struct Halt {
    token: CancellationToken,
    cause: RefCell<Option<anyhow::Error>>,
}

impl Halt {
    /// The first cause is the one that is reported.
    pub(crate) fn because(&self, cause: impl Into<anyhow::Error>) {
        self.cause.borrow_mut().get_or_insert(cause.into());
        self.token.cancel();
    }

    pub(crate) fn is_due(&self) -> bool {
        self.token.is_cancelled()
    }

    /// Gives `work` up at a halt.
    pub(crate) async fn unless<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.token.run_until_cancelled(work).await
    }

    pub(crate) fn cause(&self) -> anyhow::Error {
        self.cause.take().unwrap_or_else(|| Failure("stopped".into()).into())
    }

    pub(crate) fn check(&self) -> anyhow::Result<()> {
        if self.is_due() { Err(self.cause()) } else { Ok(()) }
    }
}
