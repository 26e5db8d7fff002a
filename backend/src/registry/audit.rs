//! Ties each change to whoever asked for it.

use matchwright_model::Time;
use matchwright_proto::v1::{self, audit_event::Action};
use matchwright_server::{audit, gate::Caller};
use tonic::Request;

use super::RegistryApi;
use crate::refusal::Refusal;

/// The label of the key that asked for a change.
pub(super) struct Actor(String);

impl Actor {
    pub(super) fn of<T>(request: &Request<T>) -> Result<Self, Refusal> {
        Ok(Self(Caller::of(request).map_err(tonic::Status::from)?.label().into()))
    }
}

impl RegistryApi {
    /// Makes a change in a task, so that it is audited even if its caller leaves halfway.
    pub(super) async fn audited<R, T, F>(
        &self,
        request: Request<R>,
        change: impl FnOnce(Self, Actor, R) -> F,
    ) -> Result<T, Refusal>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Refusal>> + Send + 'static,
    {
        let change = change(self.clone(), Actor::of(&request)?, request.into_inner());
        tokio::spawn(change).await.map_err(|_| Refusal::Crashed("change"))?
    }

    pub(super) async fn audit(&self, by: &Actor, action: Action, subject: &str, detail: String) {
        let store = &self.matchmaker.store;
        let event = v1::AuditEvent {
            time: Some(store.now().await.unwrap_or_else(|_| Time::system()).into()),
            actor: by.0.clone(),
            action: action.into(),
            subject: subject.into(),
            detail,
        };
        audit::record(store.shelf(), self.matchmaker.tenant.name(), event).await;
    }
}
