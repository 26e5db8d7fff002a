//! Assign, the last call about a match. All of it is checked before any of it is acted on.

use matchwright_model::{Invalid, assignment_body, limits, private_entries};
use matchwright_proto::{openmatch, v1};
use matchwright_store::{HeldMatch, MatchAssignment, Store};
use prost::Message;

use super::requests::{each, lease};
use crate::refusal::Refusal;

pub(super) async fn checked(
    given: Vec<v1::MatchAssignment>,
    store: &Store,
) -> Result<Vec<MatchAssignment>, Refusal> {
    let (mut all, private): (Vec<_>, Vec<_>) =
        each("assignments", given, shared_part)?.into_iter().unzip();

    // Most assignments can be checked without reading their match.
    let doubtful = private.into_iter().enumerate();
    let doubtful: Vec<_> = doubtful
        .filter(|(place, private)| !private.is_empty() || all[*place].assignment.is_empty())
        .collect();
    let leases = doubtful.iter().map(|(place, _)| all[*place].lease.clone()).collect();
    let held = store.held_matches(leases).await?;
    for ((place, private), held) in doubtful.into_iter().zip(held) {
        // A lease that holds nothing never will again, so its assignment has no effect.
        let Some(HeldMatch { body, joins }) = held else { continue };
        let roster = v1::Match::decode(body).map_err(Refusal::unreadable)?;
        let entries = if all[place].assignment.is_empty() && private.is_empty() && joins.is_none() {
            Err(required())
        } else {
            private_entries(private, &roster).map_err(|error| error.within("assignment"))
        };
        all[place].private =
            entries.map_err(|error| error.within(&format!("assignments[{place}]")))?;
    }
    Ok(all)
}

type Private = std::collections::BTreeMap<String, prost_types::Struct>;

fn shared_part(given: v1::MatchAssignment) -> Result<(MatchAssignment, Private), Invalid> {
    let assignment = given.assignment.unwrap_or_default();
    let is_empty = assignment == v1::Assignment::default();
    let v1::Assignment { connection, extensions, private } = assignment;
    limits::check_bytes("region", given.region.len(), limits::ID_BYTES)?;
    let shared = MatchAssignment {
        lease: lease(given.lease).map_err(|error| if is_empty { required() } else { error })?,
        assignment: assignment_body(&openmatch::Assignment { connection, extensions })?,
        region: given.region.into(),
        private: Vec::new(),
    };
    Ok((shared, private))
}

fn required() -> Invalid {
    let problem = "is required, unless the lease is of a match that joins another; \
                   give the players a connection or an extension";
    Invalid::new("assignment", problem)
}
