//! Matches that the store still has, from their assignment until `store.match_retention` is over.

use bytes::Bytes;
use matchwright_model::{Id, Invalid, Reader, Time, native_assignment};
use matchwright_proto::v1;
use matchwright_store::{MatchRecord, Store};
use prost::Message;

use crate::{Database, Error, error::unreadable, scrub::scrub};

/// How often an erasure reads a roster again because someone joined or left meanwhile.
const ERASE_ATTEMPTS: usize = 16;

/// A stored match, with the private data that `reader` may see.
pub fn native_match(stored: MatchRecord, reader: Reader<'_>) -> Result<v1::Match, Error> {
    let assignment = native_assignment(&stored.assignment, &stored.private, reader);
    Ok(v1::Match {
        region: stored.region.into(),
        assignment: Some(assignment.map_err(unreadable)?),
        ..v1::Match::decode(stored.body).map_err(unreadable)?
    })
}

/// A whole match, and the bytes that it was read from if the store still has it.
pub struct FoundMatch {
    pub game: v1::Match,
    pub(crate) body: Option<Bytes>,
}

/// From the store, or else from the database.
pub async fn find_match(store: &Store, database: &Database, id: &Id) -> Result<FoundMatch, Error> {
    if let Some(stored) = store.assigned_match(id.clone()).await? {
        let body = Some(stored.body.clone());
        return Ok(FoundMatch { game: native_match(stored, Reader::GameServer)?, body });
    }
    let game = database.past_match(id).await?.ok_or_else(|| {
        Error::NotFound(format!(
            "there is no match {}; one exists from its assignment for history.retention.matches",
            Invalid::quote(id)
        ))
    })?;
    Ok(FoundMatch { game, body: None })
}

/// Takes a player out of the store's copy of each match of theirs that was made after `since`.
pub async fn erase_from_rosters(
    store: &Store,
    database: &Database,
    player: &str,
    since: Time,
) -> Result<(), Error> {
    let recorded = database.matches_since(player, since).await?;
    let latest = store.player(player.into()).await?.latest_match;
    for id in recorded.into_iter().map(Id::from).chain(latest.map(|latest| latest.id)) {
        erase_from_roster(store, id, player).await?;
    }
    Ok(())
}

async fn erase_from_roster(store: &Store, id: Id, player: &str) -> Result<(), Error> {
    for _ in 0..ERASE_ATTEMPTS {
        let Some(stored) = store.assigned_match(id.clone()).await? else { return Ok(()) };
        let mut game = v1::Match::decode(stored.body).map_err(unreadable)?;
        scrub(&mut game, player);
        let roster = game.encode_to_vec().into();
        if store.erase_from_match(id.clone(), stored.revision, roster, player.into()).await? {
            return Ok(());
        }
    }
    Err(Error::RosterContended(id))
}
