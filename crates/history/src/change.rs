//! What the changes that staff make have in common.

use matchwright_model::{Invalid, Time, limits};
use matchwright_proto::v1::{self, audit_event::Action};

const REASON_BYTES: usize = 1_024;

/// Who makes a change, and when.
#[derive(Debug, Clone)]
pub struct Author {
    /// The label of their key.
    pub actor: String,
    pub now: Time,
}

#[derive(Debug, PartialEq)]
pub struct Change<T> {
    pub answer: T,
    /// For the audit list. `None` for a repeat, which changed nothing.
    pub event: Option<v1::AuditEvent>,
    /// For a repeat, the event of the change that it repeats, which the list may have missed.
    pub earlier: Option<v1::AuditEvent>,
}

impl<T> Change<T> {
    pub(crate) fn new(answer: T, event: v1::AuditEvent) -> Self {
        Self { answer, event: Some(event), earlier: None }
    }

    pub(crate) fn repeat(answer: T, earlier: Option<v1::AuditEvent>) -> Self {
        Self { answer, event: None, earlier }
    }
}

impl Author {
    pub(crate) fn event(
        &self,
        action: Action,
        subject: &str,
        what: &str,
        reason: &str,
    ) -> v1::AuditEvent {
        v1::AuditEvent {
            time: Some(self.now.into()),
            actor: self.actor.clone(),
            action: action.into(),
            subject: subject.into(),
            detail: if reason.is_empty() { what.into() } else { format!("{what}: {reason}") },
        }
    }
}

pub(crate) fn check_reason(reason: &str) -> Result<(), Invalid> {
    limits::check_bytes("reason", reason.len(), REASON_BYTES)
}

pub(crate) fn require_reason(reason: &str) -> Result<(), Invalid> {
    if reason.trim().is_empty() {
        return Err(Invalid::new("reason", "is required; say why, for the audit list"));
    }
    check_reason(reason)
}
