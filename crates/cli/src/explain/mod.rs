//! `matchwright explain`.

mod game;

use std::process::ExitCode;

use anyhow::bail;
use matchwright_model::Invalid;
use matchwright_proto::v1::{self, ticket::State};
use matchwright_wording::{counted, labelled, seconds};
use tonic::{Code, Response, Status};

use crate::{
    backend::{Backend, Remote},
    reply::Reply,
};

/// Say what keeps a ticket waiting, or why a match has its players
///
/// For a waiting ticket, the queue's function may be run once more, claiming nothing. For a ticket
/// that has its match, the match is explained.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The id of a ticket or of a match
    id: String,

    #[command(flatten)]
    remote: Remote,
}

pub(crate) fn main(args: Args) -> ExitCode {
    args.remote.main(async |backend| explain(backend, &args.id).await)
}

async fn explain(backend: &Backend, id: &str) -> anyhow::Result<Reply> {
    let request = v1::ExplainTicketRequest { id: id.into() };
    let ticket = backend.call(async |it| if_found(it.explain_ticket(request).await)).await?;
    let match_id = match &ticket {
        Ok(ticket) if ticket.state() != State::Assigned || ticket.match_id.is_empty() => {
            return waiting(ticket);
        }
        Ok(ticket) => &ticket.match_id,
        Err(_) => id,
    };
    let request = v1::ExplainMatchRequest { id: match_id.into() };
    match (backend.call(async |it| if_found(it.explain_match(request).await)).await?, &ticket) {
        (Ok(game), _) => game::explain(&game),
        (Err(_), Ok(ticket)) => waiting(ticket),
        (Err(no_match), Err(no_ticket)) => bail!(
            "there is no ticket or assigned match {}\n  {no_ticket}\n  {no_match}",
            Invalid::quote(id)
        ),
    }
}

/// What was asked for, or why the backend does not have it.
type Found<T> = Result<T, String>;

fn if_found<T>(answer: Result<Response<T>, Status>) -> Result<Response<Found<T>>, Status> {
    match answer {
        Err(status) if status.code() == Code::NotFound => {
            Ok(Response::new(Err(status.message().into())))
        }
        answer => answer.map(|found| found.map(Ok)),
    }
}

fn waiting(ticket: &v1::TicketExplanation) -> anyhow::Result<Reply> {
    let (id, elapsed) = (&ticket.ticket_id, seconds(ticket.elapsed_seconds));
    let queue = labelled(" in the queue", &ticket.queue);
    let company = match ticket.waiting_tickets {
        None | Some(0) => String::new(),
        Some(1) => ", with no other ticket".into(),
        Some(all) => format!(", with {}", counted(all as usize - 1, "other", "others")),
    };
    let heading = match ticket.state() {
        State::Searching => format!("Ticket {id} has waited {elapsed}{queue}{company}."),
        State::Unspecified => format!("Ticket {id} was last seen after {elapsed}{queue}."),
        state => format!("Ticket {id} is {} after {elapsed}{queue}.", state.as_str_name()),
    };

    let mut lines = Vec::from_iter(ticket.findings.iter().map(|finding| finding.text.clone()));
    lines.extend(ticket.windows.iter().map(|it| format!("{}: {}.", it.label, it.text)));
    Ok(Reply::of(ticket)?.line(heading).rows(lines.into_iter().map(|line| [line])))
}
