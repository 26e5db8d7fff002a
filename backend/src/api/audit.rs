//! Ties each change to whoever asked for it.

use matchwright_model::Time;
use matchwright_proto::v1::{self, audit_event::Action};
use matchwright_service::{audit, auth::Caller};
use tonic::{Request, Response, Status};

use super::{Api, Reply};
use crate::refusal::Refusal;

/// The label of the key that asked for a change.
pub(super) struct Actor(String);

impl Actor {
    pub(super) fn of<T>(request: &Request<T>) -> Result<Self, Status> {
        Ok(Self(Caller::of(request)?.label().into()))
    }
}

impl Api {
    /// Makes a change in a task, so that a caller who leaves cannot part it from its record.
    pub(super) async fn audited<R, T, F>(
        &self,
        request: Request<R>,
        change: impl FnOnce(Self, Actor, R) -> F,
    ) -> Reply<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Refusal>> + Send + 'static,
    {
        let change = change(self.clone(), Actor::of(&request)?, request.into_inner());
        let done = tokio::spawn(change).await;
        let done = done.map_err(|_| Status::internal("the change failed; see the server's log"))?;
        Ok(Response::new(done?))
    }

    pub(super) async fn audit(&self, by: &Actor, action: Action, subject: &str, detail: String) {
        let store = &self.shared.store;
        let event = v1::AuditEvent {
            time: Some(store.now().await.unwrap_or_else(|_| Time::system()).into()),
            actor: by.0.clone(),
            action: action.into(),
            subject: subject.into(),
            detail,
        };
        audit::record(store.shelf(), self.shared.tenant.name(), event).await;
    }
}
