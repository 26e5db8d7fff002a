//! The bench as the game servers of Open Match: they ask for more players, and let them in.

use std::rc::Rc;

use matchwright_proto::openmatch::{
    AcknowledgeBackfillRequest, Assignment, Backfill, CreateBackfillRequest, DeleteBackfillRequest,
    Match, SearchFields,
};
use tonic::Status;

use super::open_match::client;
use crate::{
    games::{Game, OPEN_SEATS},
    line::answer,
    scenario::Scenario,
    trial::Trial,
};

pub(super) fn has_tag(trial: &Trial, fields: Option<&SearchFields>) -> bool {
    fields.is_some_and(|fields| fields.tags.contains(&trial.tag))
}

/// Whether the match has no backfill, opens one, or joins one of this trial's.
pub(super) fn is_own(trial: &Trial, made: &Match) -> bool {
    made.backfill.as_ref().is_none_or(|backfill| {
        made.allocate_gameserver
            || has_tag(trial, backfill.search_fields.as_ref())
            || trial.games.borrow().0.contains_key(&backfill.id)
    })
}

/// In the scenario for it, each of so many new `games` offers seats.
pub(super) fn open(trial: &Rc<Trial>, games: usize) {
    let create = async |trial: Rc<Trial>| {
        let search_fields = Some(SearchFields {
            double_args: ["open.0", "open.1"].map(|it| (it.into(), (OPEN_SEATS / 2) as f64)).into(),
            tags: vec![trial.tag.clone()],
            ..SearchFields::default()
        });
        let backfill = Some(Backfill { search_fields, ..Backfill::default() });
        let mut client = client(&trial);
        let call = client.create_backfill(CreateBackfillRequest { backfill });
        if let Some(backfill) = trial.call(trial.frontend(), "CreateBackfill", call).await {
            trial.games.borrow_mut().0.entry(backfill.id).or_default();
        }
    };
    if trial.scenario == Scenario::Backfill {
        (0..games).for_each(|_| _ = trial.tasks.spawn_local(create(trial.clone())));
    }
}

/// Acknowledges a match's backfill, which assigns its tickets, and deletes it once it is full.
pub(super) async fn welcome(trial: Rc<Trial>, made: Match) {
    let id = made.backfill.map(|backfill| backfill.id).unwrap_or_default();
    let connection = format!("{}:{id}", trial.tag);
    for ticket in &made.tickets {
        trial.ledger.borrow_mut().matched(&ticket.id, &connection, trial.now());
    }
    trial.games.borrow_mut().0.entry(id.clone()).or_default().is_from_function |=
        made.allocate_gameserver || trial.scenario != Scenario::Backfill;

    let assignment = Some(Assignment { connection, ..Assignment::default() });
    let request = AcknowledgeBackfillRequest { backfill_id: id.clone(), assignment };
    let mut client = client(&trial);
    trial.call(trial.frontend(), "AcknowledgeBackfill", client.acknowledge_backfill(request)).await;

    // Counted only now, so that no other acknowledgement is on its way when it is deleted.
    trial.tally.borrow_mut().tickets.joined += made.tickets.len() as u64;
    let is_full = trial.games.borrow_mut().0.get_mut(&id).is_some_and(|game| {
        game.joined += made.tickets.len();
        !game.is_from_function && game.joined >= OPEN_SEATS
    });
    if is_full && let Err(status) = delete(&trial, id).await {
        trial.failed(trial.frontend(), "DeleteBackfill", &status);
    }
}

async fn delete(trial: &Trial, id: String) -> Result<(), Status> {
    answer(client(trial).delete_backfill(DeleteBackfillRequest { backfill_id: id.clone() }))
        .await?;
    trial.games.borrow_mut().0.entry(id).or_default().is_deleted = true;
    Ok(())
}

pub(super) async fn delete_remaining(trial: &Trial) -> Result<(), Status> {
    let open = |(id, game): (&String, &Game)| (!game.is_deleted).then(|| id.clone());
    let ids = Vec::from_iter(trial.games.borrow().0.iter().filter_map(open));
    for id in ids {
        delete(trial, id).await?;
    }
    Ok(())
}
