//! AssignTickets, the last call about a match.

use std::{iter::from_fn, slice::Chunks};

use foldhash::HashSet;
use matchwright_model::{Id, Invalid, assignment_body, limits};
use matchwright_proto::openmatch::{self as om, assignment_failure::Cause};
use matchwright_server::{Item, Items};
use matchwright_store::{AssignmentGroup, Store};
use tonic::metadata::MetadataMap;

use crate::refusal::Refusal;

/// `group` or `call`: what is assigned whole or not at all.
const ALL_OR_NONE_HEADER: &str = "matchwright-all-or-none";

/// Tickets that must go together are one step of the store, during which it does nothing else.
const MAX_ALL_OR_NONE: usize = 10_000;

/// The store takes many times an id's size while it works on it.
const IDS_AT_ONCE: usize = 2_000;

/// About as many as fit a request.
const MOST_IDS: usize = 200_000;

/// Gives the tickets that were not assigned.
pub(super) async fn assign(
    store: &Store,
    groups: Items,
    headers: &MetadataMap,
) -> Result<Vec<om::AssignmentFailure>, Refusal> {
    let groups = checked_groups(groups)?;
    // Growing would leave copies behind, while room that stays unused is never touched.
    let mut failures = Vec::with_capacity(ticket_ids(&groups).count());
    if let Some(unit) = headers.get(ALL_OR_NONE_HEADER) {
        let mut sets = sets_that_go_together(&groups, unit.as_encoded_bytes())?;
        while let Some(batch) = next_batch(&mut sets, |set| ticket_ids(set).count()) {
            assign_all_or_none(store, &batch, &mut failures).await?;
        }
        return Ok(failures);
    }
    for batch in batches(groups) {
        let missing = store.assign_tickets(batch).await?;
        failures.extend(missing.iter().map(|id| failure(id, Cause::TicketNotFound)));
    }
    Ok(failures)
}

/// Each has under twice [`IDS_AT_ONCE`].
fn batches(groups: Vec<AssignmentGroup>) -> impl Iterator<Item = Vec<AssignmentGroup>> {
    let mut parts = groups.into_iter().flat_map(|AssignmentGroup { tickets, assignment }| {
        let mut ids = tickets.into_iter();
        from_fn(move || {
            let tickets = Vec::from_iter(ids.by_ref().take(IDS_AT_ONCE));
            (!tickets.is_empty())
                .then(|| AssignmentGroup { tickets, assignment: assignment.clone() })
        })
    });
    from_fn(move || next_batch(&mut parts, |part| part.tickets.len()))
}

fn next_batch<T>(
    parts: &mut impl Iterator<Item = T>,
    ids_of: impl Fn(&T) -> usize,
) -> Option<Vec<T>> {
    let (mut batch, mut ids) = (Vec::new(), 0);
    while ids < IDS_AT_ONCE
        && let Some(part) = parts.next()
    {
        ids += ids_of(&part);
        batch.push(part);
    }
    (ids > 0).then_some(batch)
}

/// Of several mistakes it gives the earliest, as Open Match does.
fn checked_groups(mut given: Items) -> Result<Vec<AssignmentGroup>, Refusal> {
    let (mut groups, has_groups) = (Vec::with_capacity(given.len().min(MOST_IDS)), given.len() > 0);
    let read = given.try_for_each(|item| {
        let group = checked_group(&item)?;
        if !group.tickets.is_empty() {
            groups.push(group);
        }
        Ok::<(), Refusal>(())
    });
    if let Some(id) = repeated_id(&groups) {
        let id = &id[..id.floor_char_boundary(limits::ID_BYTES)];
        return Err(Refusal::Invalid(format!(
            "Ticket id {id} is assigned multiple times in one assign tickets call"
        )));
    }
    read?;
    if has_groups && groups.is_empty() {
        return Err(Refusal::Invalid("AssignmentGroupTicketIds is empty".into()));
    }
    Ok(groups)
}

fn checked_group(item: &Item) -> Result<AssignmentGroup, Refusal> {
    let group: om::AssignmentGroup = item.decode()?;
    let assignment = group
        .assignment
        .ok_or_else(|| Refusal::Invalid("AssignmentGroup.Assignment is required".into()))?;
    let assignment = assignment_body(&assignment).map_err(|error| error.within(&item.path()))?;
    let tickets = group.ticket_ids.iter().map(|id| id.as_str().into()).collect();
    Ok(AssignmentGroup { tickets, assignment })
}

fn repeated_id(groups: &[AssignmentGroup]) -> Option<&Id> {
    let mut seen: HashSet<&Id> = HashSet::default();
    seen.reserve(ticket_ids(groups).count());
    ticket_ids(groups).find(|&id| !seen.insert(id))
}

fn ticket_ids(groups: &[AssignmentGroup]) -> impl Iterator<Item = &Id> {
    groups.iter().flat_map(|group| &group.tickets)
}

fn sets_that_go_together<'a>(
    groups: &'a [AssignmentGroup],
    unit: &[u8],
) -> Result<Chunks<'a, AssignmentGroup>, Invalid> {
    let sets = match unit {
        b"group" => groups.chunks(1),
        b"call" => groups.chunks(groups.len().max(1)),
        _ => return Err(Invalid::new(ALL_OR_NONE_HEADER, r#"must be "group" or "call""#)),
    };
    if sets.clone().any(|set| ticket_ids(set).count() > MAX_ALL_OR_NONE) {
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
    sets: &[&[AssignmentGroup]],
    failures: &mut Vec<om::AssignmentFailure>,
) -> Result<(), Refusal> {
    let copies = Vec::from_iter(sets.iter().map(|set| set.to_vec()));
    let missing = store.assign_all_or_none(copies).await?;
    for (set, missing) in sets.iter().zip(missing).filter(|(_, missing)| !missing.is_empty()) {
        let missing = HashSet::from_iter(missing);
        let cause = |id| if missing.contains(id) { Cause::TicketNotFound } else { Cause::Unknown };
        failures.extend(ticket_ids(set).map(|id| failure(id, cause(id))));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_keep_every_ticket_in_order_with_its_assignment() {
        let group = |(name, count): (&'static str, usize)| AssignmentGroup {
            tickets: (0..count).map(|place| format!("{name}{place}").into()).collect(),
            assignment: name.into(),
        };
        let groups = Vec::from([("a", 3), ("b", 2 * IDS_AT_ONCE + 1), ("c", 1)].map(group));
        let batches = Vec::from_iter(batches(groups.clone()));
        let sizes = Vec::from_iter(batches.iter().map(|batch| ticket_ids(batch).count()));
        assert_eq!(sizes, [3 + IDS_AT_ONCE, IDS_AT_ONCE, 2]);

        let parts = batches.concat();
        assert!(ticket_ids(&parts).eq(ticket_ids(&groups)));
        assert!(parts.iter().all(|it| it.tickets[0].as_bytes().starts_with(&it.assignment)));
    }
}
