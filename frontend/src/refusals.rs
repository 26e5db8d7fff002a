//! Why a call is turned down, and the status by which its caller learns of that.

use std::{fmt::Display, time::Duration};

use bytes::Bytes;
use matchwright_desk::history_status;
use matchwright_model::{Id, Invalid, Text};
use matchwright_server::{auth::token::TokenError, quota::Exceeded, stopping, store_status};
use matchwright_store::{Created, TicketRecord};
use tonic::{Code, Response, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// Of the `google.rpc.ErrorInfo` by which a program tells refusals of one code apart.
const DOMAIN: &str = "matchwright";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Store(#[from] matchwright_store::Error),
    #[error(transparent)]
    History(#[from] matchwright_history::Error),
    #[error(transparent)]
    Desk(#[from] matchwright_desk::Error),
    #[error(transparent)]
    OverQuota(#[from] Exceeded),
    #[error(transparent)]
    Token(#[from] TokenError),
    #[error("this token's player has left the ticket")]
    LeftParty,
    #[error("a token makes no tokens")]
    TokenFromToken,
    #[error("a stored record cannot be read: {0}")]
    Unreadable(String),
    #[error("the store gave no answer for a ticket")]
    Unanswered,
    #[error("this server is stopping")]
    Stopping,

    // Tickets and players.
    #[error("there is no ticket {}; one that ended is kept for 60 s", Invalid::quote(.0))]
    NoTicket(Id),
    #[error(
        "player {} has no ticket, and no match within store.match_retention",
        Invalid::quote(.0)
    )]
    NoPlayer(String),
    #[error(
        "player {} already waits on ticket {ticket}; cancel that one first",
        Invalid::quote(.player)
    )]
    PlayerBusy { player: Text, ticket: Id },
    #[error(
        "player {} is in a cooldown for declining or missing a ready check; queue again in {} s",
        Invalid::quote(.player),
        .left.as_secs_f64().ceil()
    )]
    Cooling { player: Text, left: Duration },
    #[error(
        "player {} is banned for another {} s",
        Invalid::quote(.player),
        .left.as_secs_f64().ceil()
    )]
    Banned { player: Text, left: Duration },
    #[error("the ready check of ticket {id} is over, and the ticket is {state}")]
    CheckOver { id: Id, state: &'static str },
    #[error("ticket {id} is {state} and has no ready check; answer while it is CONFIRMING")]
    NoCheck { id: Id, state: &'static str },
    #[error("ticket {id} is {state}; only one that is SEARCHING can be edited")]
    NotEditable { id: Id, state: &'static str },
    #[error("ticket {0} is being edited by many callers at once; try again")]
    TicketContended(Id),

    // Bulk calls.
    #[error("this reply is full of assignments, and has no room for ticket {0}; ask for it again")]
    ReplyFull(String),
    #[error(
        "this frontend already streams events to {0} of the tenant's readers; \
         close some, or call another frontend"
    )]
    TooManyStreams(usize),

    // Matches and their backfills.
    #[error(
        "there is no match {}; one is kept from its assignment until the history drops it",
        Invalid::quote(.0)
    )]
    NoMatch(Id),
    #[error(
        "there is no match {}; one is kept from its assignment for store.match_retention",
        Invalid::quote(.0)
    )]
    NoRunningMatch(Id),
    #[error("match {0} has a result or was voided, so nobody can join it")]
    MatchOver(Id),
    #[error(
        "the queue {} of match {id} has been deleted, so nobody can join it",
        Invalid::quote(.queue)
    )]
    QueueDeleted { queue: String, id: Id },
    #[error("match {0} is being changed by many at once; try again")]
    MatchContended(Id),

    #[error(
        "the private match of this idempotency_key was cancelled or got no game server; \
         use a new key to make another"
    )]
    CalledOff,

    // History.
    #[error("match {0} has no result yet")]
    NoResult(Id),
    #[error(
        "there is no trail of ticket {}; one begins about a second after its ticket, and \
         is kept for history.retention.tickets",
        Invalid::quote(.0)
    )]
    NoTrail(String),
    #[error("there is no queue {}", Invalid::quote(.0))]
    NoQueue(String),

    // Open Match's calls, in the words that its clients expect.
    #[error("{kind} id: {id} not found")]
    UnknownId { kind: &'static str, id: String },
    #[error(".{0} is required")]
    Required(&'static str),
    #[error("{kinds} cannot be created with {field}")]
    ServersField { kinds: &'static str, field: &'static str },

    // Purges.
    #[error(
        "the config has no tenant {name}{}; for one that was taken out of it, give --unlisted",
        .nearest.as_ref().map(|meant| format!(" (the nearest is {meant})")).unwrap_or_default()
    )]
    NoTenant { name: String, nearest: Option<String> },
    #[error(
        "{0} is being served; set tenants.{0}.suspended = true in the config of every server first"
    )]
    TenantServed(String),
    #[error("{0} is still being stopped; try again")]
    TenantStopping(String),
    #[error("this frontend is at another purge; try again after it")]
    PurgeUnderWay,
    #[error("{0:#}")]
    StoreUnopened(anyhow::Error),
    #[error("cannot remove {}: {cause}", .folder.display())]
    NotRemoved { folder: std::path::PathBuf, cause: std::io::Error },
    #[error("the purge failed; see the server's log")]
    PurgeCrashed,
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        use Refusal::*;
        let message = refusal.to_string();
        let reason = |reason| ErrorDetails::with_error_info(reason, DOMAIN, []);
        let precondition =
            |details| Self::with_error_details(Code::FailedPrecondition, &message, details);
        let code = match refusal {
            Store(error) => return store_status(&error),
            History(error) => return history_status(&error),
            Desk(error) => return error.into(),
            OverQuota(exceeded) => return exceeded.into(),
            Token(error) => return error.into(),
            Stopping => return stopping(),
            CheckOver { .. } => return precondition(reason("READY_CHECK_OVER")),
            NoCheck { .. } => return precondition(reason("NO_READY_CHECK")),
            // Not RESOURCE_EXHAUSTED: HTTP clients repeat a 429 by themselves, and would queue a
            // player who has long since left.
            Cooling { player, left } => {
                return precondition(with_retry_time("COOLDOWN", &player, left));
            }
            Banned { player, left } => {
                return precondition(with_retry_time("BANNED", &player, left));
            }
            Invalid(_) | Required(_) | ServersField { .. } => Code::InvalidArgument,
            NoTicket(_)
            | NoPlayer(_)
            | NoMatch(_)
            | NoRunningMatch(_)
            | NoResult(_)
            | NoTrail(_)
            | NoQueue(_)
            | UnknownId { .. }
            | NoTenant { .. } => Code::NotFound,
            PlayerBusy { .. } => Code::AlreadyExists,
            TokenFromToken | LeftParty => Code::PermissionDenied,
            NotEditable { .. }
            | CalledOff
            | MatchOver(_)
            | QueueDeleted { .. }
            | TenantServed(_) => Code::FailedPrecondition,
            TicketContended(_) | MatchContended(_) | PurgeUnderWay => Code::Aborted,
            ReplyFull(_) | TooManyStreams(_) => Code::ResourceExhausted,
            TenantStopping(_) => Code::Unavailable,
            Unreadable(_) | Unanswered | StoreUnopened(_) | NotRemoved { .. } | PurgeCrashed => {
                Code::Internal
            }
        };
        Self::new(code, message)
    }
}

fn with_retry_time(reason: &str, player: &str, left: Duration) -> ErrorDetails {
    let mut details =
        ErrorDetails::with_error_info(reason, DOMAIN, [("player".to_owned(), player.to_owned())]);
    details.set_retry_info(Some(left));
    details
}

pub(crate) type Reply<T> = Result<Response<T>, Status>;

pub(crate) fn reply<T>(outcome: Result<T, impl Into<Refusal>>) -> Reply<T> {
    outcome.map(Response::new).map_err(|error| Status::from(error.into()))
}

/// The ticket that a create came to, which for a repeat is the first one.
pub(crate) fn created(id: Id, body: Bytes, outcome: Created) -> Result<TicketRecord, Refusal> {
    match outcome {
        Created::New { create_time } => Ok(TicketRecord::just_created(id, create_time, body)),
        Created::Repeated(first) => Ok(first),
        obstacle => Err(obstructed(obstacle)),
    }
}

/// Why players could not be put on a ticket.
pub(crate) fn obstructed(obstacle: Created) -> Refusal {
    match obstacle {
        Created::PlayerBusy { player, ticket } => Refusal::PlayerBusy { player, ticket },
        Created::Cooling { player, left } => Refusal::Cooling { player, left },
        Created::Banned { player, left } => Refusal::Banned { player, left },
        Created::OverQuota(excess) => matchwright_store::Error::OverQuota(excess).into(),
        Created::New { .. } | Created::Repeated(_) => Refusal::Unanswered,
    }
}

pub(crate) fn unreadable(error: impl Display) -> Refusal {
    Refusal::Unreadable(error.to_string())
}

pub(crate) fn stranger(player: &str) -> Invalid {
    let problem = format!("{} is not on this ticket; name one that is", Invalid::quote(player));
    Invalid::new("player", problem)
}
