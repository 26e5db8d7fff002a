//! A game's side of a ticket on Open Match's API: create, watch, delete.

use std::rc::Rc;

use matchwright_proto::openmatch::{
    CreateTicketRequest, DeleteTicketRequest, SearchFields, Ticket, WatchAssignmentsRequest,
    frontend_service_client::FrontendServiceClient,
};
use tonic::{Code, Status};

use crate::{
    crowd::{Arrival, Party},
    ledger::End,
    line::{Line, answer},
    scenario::{Scenario, region_name},
    trial::{RETRY, Trial},
};

type Client = FrontendServiceClient<Line>;

pub(crate) fn client(trial: &Trial) -> Client {
    Client::new(trial.frontend().line())
}

pub(super) async fn live(trial: Rc<Trial>, arrival: Arrival) {
    let mut client = client(&trial);
    if let Some(id) = create(&trial, &mut client, arrival).await {
        finish(&trial, &mut client, &id).await;
    }
}

/// The rest of the life of a ticket that exists.
pub(crate) async fn follow(trial: Rc<Trial>, id: String) {
    finish(&trial, &mut client(&trial), &id).await;
}

pub(crate) async fn create(trial: &Trial, client: &mut Client, arrival: Arrival) -> Option<String> {
    let search_fields = Some(search_fields(trial, arrival.party));
    let request =
        CreateTicketRequest { ticket: Some(Ticket { search_fields, ..Ticket::default() }) };
    let ticket = trial.call(trial.frontend(), "CreateTicket", client.create_ticket(request)).await;
    let id = ticket.map(|ticket| ticket.id);
    trial.created(id.as_deref(), arrival);
    id
}

/// Only search fields, which any match function can read.
fn search_fields(trial: &Trial, party: Party) -> SearchFields {
    let scenario = trial.scenario;
    let mut fields = SearchFields { tags: vec![trial.tag.clone()], ..SearchFields::default() };
    if scenario.is_regional() {
        fields.string_args.insert("region".into(), region_name(party.region));
    }
    if scenario.has_parties() || scenario == Scenario::Profiles {
        fields.double_args.insert("rating".into(), party.rating.into());
    }
    if scenario.has_parties() {
        let ping =
            |region| (format!("rtt.{}", region_name(region)), party.rtt_ms(region, scenario));
        fields.double_args.extend((0..scenario.regions()).map(ping));
        fields.double_args.insert("party_size".into(), party.size.into());
    }
    fields
}

async fn finish(trial: &Trial, client: &mut Client, id: &str) {
    let watching = async {
        loop {
            match watch(client, id).await {
                Ok(connection) => return Some(connection),
                Err(status) if status.code() == Code::NotFound => return None,
                Err(status) => trial.failed(trial.frontend(), "WatchAssignments", &status),
            }
            tokio::time::sleep(RETRY).await;
        }
    };
    match trial.closing.run_until_cancelled(watching).await {
        Some(Some(connection)) => {
            trial.record(|ledger| ledger.seen(id, &connection, trial.now()));
            if let Err(status) = delete(trial, client, id).await {
                trial.failed(trial.frontend(), "DeleteTicket", &status);
            }
        }
        Some(None) => trial.ledger.borrow_mut().ended(id, End::Vanished),
        None => {}
    }
}

async fn watch(client: &mut Client, id: &str) -> Result<String, Status> {
    let request = WatchAssignmentsRequest { ticket_id: id.into() };
    let mut stream = client.watch_assignments(request).await?.into_inner();
    while let Some(reply) = stream.message().await? {
        if let Some(assignment) = reply.assignment {
            return Ok(assignment.connection);
        }
    }
    Err(Status::unavailable("the stream ended without an assignment"))
}

pub(super) async fn delete(trial: &Trial, client: &mut Client, id: &str) -> Result<(), Status> {
    answer(client.delete_ticket(DeleteTicketRequest { ticket_id: id.into() })).await?;
    trial.ledger.borrow_mut().removed(id);
    Ok(())
}
