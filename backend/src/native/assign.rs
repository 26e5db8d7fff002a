//! Assign, the last call about a match. All of it is checked before any of it is acted on.

use std::collections::BTreeMap;

use bytes::Bytes;
use matchwright_model::{Invalid, assignment_body, limits, private_entries};
use matchwright_proto::{openmatch, v1};
use matchwright_server::Items;
use matchwright_store::{HeldMatch, MatchAssignment, Store};
use prost::Message;

use super::requests::lease;
use crate::refusal::Refusal;

/// The store takes several times an assignment's size while it works on it.
pub(super) const AT_ONCE: usize = 2_000;

/// [`v1::MatchAssignment`] with its private data left encoded, which is up to a hundred times less.
#[derive(Message)]
struct Given {
    #[prost(message, tag = "1")]
    lease: Option<v1::Lease>,
    #[prost(message, tag = "2")]
    assignment: Option<GivenAssignment>,
    #[prost(string, tag = "3")]
    region: String,
}

#[derive(PartialEq, Message)]
struct GivenAssignment {
    #[prost(string, tag = "1")]
    connection: String,
    #[prost(btree_map = "string, message", tag = "2")]
    extensions: BTreeMap<String, prost_types::Any>,
    #[prost(btree_map = "string, bytes", tag = "3")]
    private: BTreeMap<String, Bytes>,
}

pub(super) async fn checked(items: Items, store: &Store) -> Result<Vec<MatchAssignment>, Refusal> {
    let (mut all, mut doubtful) = (Vec::with_capacity(items.len()), Vec::new());
    for item in items {
        let (shared, has_private) =
            shared_part(item.decode()?).map_err(|error| error.within(&item.path()))?;
        // Most assignments can be checked without reading their match.
        if has_private || shared.assignment.is_empty() {
            doubtful.push((all.len(), item));
        }
        all.push(shared);
    }
    let leases = doubtful.iter().map(|(place, _)| all[*place].lease.clone()).collect();
    let held = store.held_matches(leases).await?;
    for ((place, item), held) in doubtful.into_iter().zip(held) {
        // A lease that holds nothing never will again, so its assignment has no effect.
        let Some(HeldMatch { body, joins }) = held else { continue };
        let roster = v1::Match::decode(body).map_err(Refusal::unreadable)?;
        let private = item.decode::<Given>()?.assignment.unwrap_or_default().private;
        let entries = if all[place].assignment.is_empty() && private.is_empty() && joins.is_none() {
            Err(required())
        } else {
            private_entries(private, &roster).map_err(|error| error.within("assignment"))
        };
        all[place].private = entries.map_err(|error| error.within(&item.path()))?;
    }
    Ok(all)
}

/// Also says whether there is private data.
fn shared_part(given: Given) -> Result<(MatchAssignment, bool), Invalid> {
    let assignment = given.assignment.unwrap_or_default();
    let is_empty = assignment == GivenAssignment::default();
    let GivenAssignment { connection, extensions, private } = assignment;
    limits::check_bytes("region", given.region.len(), limits::ID_BYTES)?;
    let shared = MatchAssignment {
        lease: lease(given.lease).map_err(|error| if is_empty { required() } else { error })?,
        assignment: assignment_body(&openmatch::Assignment { connection, extensions })?,
        region: given.region.into(),
        private: Vec::new(),
    };
    Ok((shared, !private.is_empty()))
}

fn required() -> Invalid {
    let problem = "is required, unless the lease is of a match that joins another; \
                   give the players a connection or an extension";
    Invalid::new("assignment", problem)
}
