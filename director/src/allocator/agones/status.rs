//! What each of Agones' errors means.

use std::error::Error;

use matchwright_config::AgonesFleet;
use tonic::{Code, ConnectError, Status};

use crate::allocator::{Cause, Failure, broken_call};

/// The message decides before the code. An operator can give "no server" almost any code, and
/// an invalid request gets 422, which is no gRPC code and so reads as UNKNOWN.
pub(super) fn classify(status: &Status, fleet: &AgonesFleet) -> Failure {
    // Only a status that was made on this side has a source.
    if let Some(error) = status.source() {
        let mut causes = std::iter::successors(Some(error), |&cause| cause.source());
        return broken_call(error, !causes.any(|cause| cause.is::<ConnectError>()));
    }
    let message = status.message();
    let says = |words| message.contains(words);
    let kind = match status.code() {
        _ if says("no available GameServer") => return full(fleet),
        _ if says("is invalid") || says("no multi-cluster allocation policy") => Cause::Fatal,
        _ if says("too many concurrent requests") || says("could not update") => Cause::Busy,
        Code::ResourceExhausted => Cause::Full,
        Code::Aborted => Cause::Busy,
        Code::InvalidArgument
        | Code::NotFound
        | Code::PermissionDenied
        | Code::Unauthenticated
        | Code::Unimplemented => Cause::Fatal,
        _ => Cause::Unknown,
    };
    kind.because(format!("Agones answered {:?}: {message}", status.code()))
}

/// Names what was asked for, since a misspelt fleet or namespace looks just the same.
pub(super) fn full(AgonesFleet { fleet, namespace, labels, .. }: &AgonesFleet) -> Failure {
    let labels = if labels.is_empty() { String::new() } else { format!(" labelled {labels:?}") };
    Cause::Full.because(format!("the fleet {namespace}/{fleet} has no ready server{labels}"))
}
