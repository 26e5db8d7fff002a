//! Where game servers come from. An allocator makes single calls; `supply` retries and fails over.

mod agones;
mod list;
mod webhook;

use std::{error::Error, io, time::Duration};

use async_trait::async_trait;
pub(crate) use list::ByMatchId;
use matchwright_config::{AllocatorConfig, AllocatorKind};
use matchwright_model::printable;
use matchwright_proto::v1::{Assignment, Match};
use matchwright_protojson::{JsonCodec, Names};

/// The field of a player's private data that holds their token.
pub(crate) const JOIN_TOKEN: &str = "join_token";

/// Finds game servers for matches. Calls run side by side.
#[async_trait]
pub(crate) trait Allocator: Send + Sync {
    /// The regions to ask for, best first. The empty name stands for any.
    fn regions_for(&self, game: &Match) -> Vec<String>;

    async fn allocate(&self, order: Order<'_>) -> Result<Allocation, Failure>;

    /// Whether it calls nobody, and so has room for any number of matches.
    fn is_instant(&self) -> bool {
        false
    }

    /// Whether a second call for a match gives the first one's server, even while that is under
    /// way. If not, no call is given up on, and the allocator itself must end each.
    fn is_idempotent(&self) -> bool {
        true
    }

    /// Tells a running match's server of its new `matchmaker_data`. Of the rest, `game` has only its
    /// id, queue and region.
    async fn update(&self, _game: &Match) -> Result<(), Failure> {
        Ok(())
    }

    /// Gives back whatever was allocated for a match that will not be played.
    async fn free(&self, _game: &Match, _reason: &str) -> Result<(), Failure> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Order<'a> {
    /// Its assignment holds the join tokens, if there are any.
    pub(crate) game: &'a Match,
    pub(crate) region: &'a str,
    /// Whether an earlier call for this match may have allocated a server.
    pub(crate) repeat: bool,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Allocation {
    pub(crate) assignment: Assignment,
    /// Empty when neither the server nor the match names one.
    pub(crate) region: String,
}

impl Allocation {
    pub(crate) fn at(connection: impl Into<String>, region: &str) -> Self {
        let assignment = Assignment { connection: connection.into(), ..Assignment::default() };
        Self { assignment, region: region.into() }
    }
}

/// Why one call gave no server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Failure {
    pub(crate) kind: Cause,
    /// In words for the operator.
    pub(crate) reason: String,
}

impl Failure {
    pub(crate) fn silence(waited: Duration) -> Self {
        Cause::Unknown.because(format!("no answer in {waited:?}"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// No server is free.
    Full,
    /// Nothing was allocated, and another call may do better.
    Busy,
    /// The call may have allocated a server.
    Unknown,
    /// TLS failed. That is fatal if it lasts.
    Handshake,
    /// This match was turned down, which says little about the next.
    Refused,
    /// Nothing will work until the operator acts.
    Fatal,
    /// A server was allocated that players cannot be sent to. Each further call would waste one.
    Unusable,
}

impl Cause {
    pub(crate) fn because(self, reason: impl AsRef<str>) -> Failure {
        // Part of it is another server's text.
        let reason: String = reason.as_ref().chars().take(300).collect();
        Failure { kind: self, reason: printable(&reason).into_owned() }
    }

    pub(crate) fn worth_retrying(self) -> bool {
        matches!(self, Self::Busy | Self::Unknown | Self::Handshake)
    }

    pub(crate) fn may_have_allocated(self) -> bool {
        matches!(self, Self::Unknown | Self::Unusable)
    }

    pub(crate) fn needs_the_operator(self) -> bool {
        matches!(self, Self::Handshake | Self::Fatal | Self::Unusable)
    }
}

/// Reads the files that the config names, and connects to nothing yet.
pub(crate) fn open(config: &AllocatorConfig, tenant: &str) -> anyhow::Result<Box<dyn Allocator>> {
    Ok(match &config.kind {
        AllocatorKind::Static { servers } => Box::new(list::StaticList::new(servers)),
        AllocatorKind::Agones { fleets } => {
            Box::new(agones::Agones::new(tenant, fleets, config.timeout)?)
        }
        AllocatorKind::Webhook(hook) => Box::new(webhook::Webhook::new(tenant, hook)?),
    })
}

fn best_region(game: &Match) -> String {
    game.regions.first().cloned().unwrap_or_default()
}

/// As GetMatch shows it.
fn as_json(game: &Match) -> Result<serde_json::Value, Failure> {
    (JsonCodec::default().to_json(game, Names::Snake))
        .map_err(|error| Cause::Refused.because(format!("the match cannot be JSON: {error}")))
}

/// A call that broke below HTTP. `sent` is false when it is known never to have gone out.
fn broken_call(error: &(dyn Error + 'static), sent: bool) -> Failure {
    let causes = std::iter::successors(Some(error), |&cause| cause.source());
    let cause = causes.last().unwrap_or(error).to_string();
    if is_tls_failure(error) {
        Cause::Handshake.because(format!("TLS failed: {cause}"))
    } else if sent {
        Cause::Unknown.because(format!("the call broke off: {cause}"))
    } else {
        Cause::Busy.because(format!("cannot connect: {cause}"))
    }
}

/// rustls' errors arrive as `InvalidData`. HTTP/2 keeps that kind, though not the error's type.
fn is_tls_failure(error: &(dyn Error + 'static)) -> bool {
    match error.downcast_ref::<io::Error>() {
        Some(io) if io.kind() == io::ErrorKind::InvalidData => true,
        Some(io) => io.get_ref().is_some_and(|inner| is_tls_failure(inner)),
        None => error.source().is_some_and(is_tls_failure),
    }
}
