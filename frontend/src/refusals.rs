//! Why a call about a ticket or a player is turned down.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Invalid, Text};
use matchwright_server::quota::store_refusal;
use matchwright_store::{Created, State, TicketRecord};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// Of the `google.rpc.ErrorInfo` by which a program tells refusals of one code apart.
const DOMAIN: &str = "matchwright";

pub(crate) fn no_ticket(id: &str) -> Status {
    let id = Invalid::quote(id);
    Status::not_found(format!("there is no ticket {id}; one that ended is kept for 60 s"))
}

/// The ticket that a create came to, which for a repeat is the first one.
pub(crate) fn created(id: Id, body: Bytes, outcome: Created) -> Result<TicketRecord, Status> {
    match outcome {
        Created::New { create_time } => Ok(TicketRecord::just_created(id, create_time, body)),
        Created::Repeated(first) => Ok(first),
        Created::PlayerBusy { player, ticket } => Err(player_busy(&player, &ticket)),
        Created::Cooling { player, left } => Err(cooling(&player, left)),
        Created::OverQuota(excess) => Err(store_refusal(excess)),
    }
}

pub(crate) fn unanswered() -> Status {
    Status::internal("the store gave no answer for a ticket")
}

fn player_busy(player: &Text, ticket: &Id) -> Status {
    let message = format!(
        "player {} already waits on ticket {ticket}; cancel that one first",
        Invalid::quote(player)
    );
    Status::already_exists(message)
}

/// Not RESOURCE_EXHAUSTED: HTTP clients repeat a 429 by themselves, and would queue a player who
/// has long since left.
fn cooling(player: &Text, left: Duration) -> Status {
    let seconds = left.as_secs_f64().ceil();
    let message = format!(
        "player {} is in a cooldown for declining or missing a ready check; queue again in {seconds} s",
        Invalid::quote(player)
    );
    let mut details =
        ErrorDetails::with_error_info("COOLDOWN", DOMAIN, [("player".into(), player.to_string())]);
    details.set_retry_info(Some(left));
    Status::with_error_details(Code::FailedPrecondition, message, details)
}

pub(crate) fn stranger(player: &str) -> Invalid {
    let problem = format!("{} is not on this ticket; name one that is", Invalid::quote(player));
    Invalid::new("player", problem)
}

pub(crate) fn late(ticket: &TicketRecord) -> Status {
    let (id, state) = (&ticket.id, name(ticket.state));
    let message = format!("the ready check of ticket {id} is over, and the ticket is {state}");
    precondition("READY_CHECK_OVER", message)
}

pub(crate) fn no_check(ticket: &TicketRecord) -> Status {
    let (id, state) = (&ticket.id, name(ticket.state));
    let message =
        format!("ticket {id} is {state} and has no ready check; answer while it is CONFIRMING");
    precondition("NO_READY_CHECK", message)
}

pub(crate) fn not_editable(ticket: &TicketRecord) -> Status {
    let (id, state) = (&ticket.id, name(ticket.state));
    Status::failed_precondition(format!(
        "ticket {id} is {state}; only one that is SEARCHING can be edited"
    ))
}

pub(crate) fn contended(id: &Id) -> Status {
    Status::aborted(format!("ticket {id} is being edited by many callers at once; try again"))
}

fn precondition(reason: &str, message: String) -> Status {
    let details = ErrorDetails::with_error_info(reason, DOMAIN, []);
    Status::with_error_details(Code::FailedPrecondition, message, details)
}

fn name(state: State) -> &'static str {
    crate::views::state(state).as_str_name()
}
