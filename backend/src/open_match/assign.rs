//! AssignTickets, the last call about a match.

use foldhash::HashSet;
use matchwright_model::{Id, Invalid, assignment_body, limits};
use matchwright_proto::openmatch::{self as om, assignment_failure::Cause};
use matchwright_store::{AssignmentGroup, Store};
use tonic::metadata::MetadataMap;

use crate::refusal::Refusal;

/// `group` or `call`: what is assigned whole or not at all.
const ALL_OR_NONE_HEADER: &str = "matchwright-all-or-none";

/// Tickets that must go together are one step of the store, during which it does nothing else.
const MAX_ALL_OR_NONE: usize = 10_000;

/// Gives the tickets that were not assigned.
pub(super) async fn assign(
    store: &Store,
    groups: Vec<om::AssignmentGroup>,
    headers: &MetadataMap,
) -> Result<Vec<om::AssignmentFailure>, Refusal> {
    let groups = checked_groups(groups)?;
    if let Some(unit) = headers.get(ALL_OR_NONE_HEADER) {
        return assign_all_or_none(store, sets_that_go_together(groups, unit.as_encoded_bytes())?)
            .await;
    }
    let missing = store.assign_tickets(groups).await?;
    Ok(missing.iter().map(|id| failure(id, Cause::TicketNotFound)).collect())
}

fn checked_groups(given: Vec<om::AssignmentGroup>) -> Result<Vec<AssignmentGroup>, Refusal> {
    let (mut groups, mut seen) = (Vec::with_capacity(given.len()), HashSet::default());
    for (place, group) in given.into_iter().enumerate() {
        let assignment = group
            .assignment
            .ok_or_else(|| Refusal::Invalid("AssignmentGroup.Assignment is required".into()))?;
        let assignment = assignment_body(&assignment)
            .map_err(|error| error.within(&format!("assignments[{place}]")))?;
        let tickets: Vec<Id> = group.ticket_ids.into_iter().map(Id::from).collect();
        if let Some(id) = tickets.iter().find(|&id| !seen.insert(id.clone())) {
            let id = &id[..id.floor_char_boundary(limits::ID_BYTES)];
            return Err(Refusal::Invalid(format!(
                "Ticket id {id} is assigned multiple times in one assign tickets call"
            )));
        }
        groups.push(AssignmentGroup { tickets, assignment });
    }
    if seen.is_empty() && !groups.is_empty() {
        return Err(Refusal::Invalid("AssignmentGroupTicketIds is empty".into()));
    }
    Ok(groups)
}

fn ticket_ids(groups: &[AssignmentGroup]) -> impl Iterator<Item = &Id> {
    groups.iter().flat_map(|group| &group.tickets)
}

fn sets_that_go_together(
    groups: Vec<AssignmentGroup>,
    unit: &[u8],
) -> Result<Vec<Vec<AssignmentGroup>>, Invalid> {
    let sets = match unit {
        b"group" => groups.into_iter().map(|group| vec![group]).collect(),
        b"call" => vec![groups],
        _ => return Err(Invalid::new(ALL_OR_NONE_HEADER, r#"must be "group" or "call""#)),
    };
    if sets.iter().any(|set| ticket_ids(set).count() > MAX_ALL_OR_NONE) {
        return Err(Invalid::new(
            ALL_OR_NONE_HEADER,
            format!("covers at most {MAX_ALL_OR_NONE} tickets at a time"),
        ));
    }
    Ok(sets)
}

fn failure(id: &Id, cause: Cause) -> om::AssignmentFailure {
    om::AssignmentFailure { ticket_id: id.into(), cause: cause.into() }
}

/// Lists every ticket that was not assigned: the missing ones, and the others of their sets.
async fn assign_all_or_none(
    store: &Store,
    sets: Vec<Vec<AssignmentGroup>>,
) -> Result<Vec<om::AssignmentFailure>, Refusal> {
    let missing = store.assign_all_or_none(sets.clone()).await?;
    let mut failures = Vec::new();
    for (set, missing) in sets.iter().zip(missing).filter(|(_, missing)| !missing.is_empty()) {
        let missing = HashSet::from_iter(missing);
        let cause = |id| if missing.contains(id) { Cause::TicketNotFound } else { Cause::Unknown };
        failures.extend(ticket_ids(set).map(|id| failure(id, cause(id))));
    }
    Ok(failures)
}
