//! What Agones is asked. The operator's config alone chooses the server: a match, which a function
//! wrote, only ever travels as the value of an annotation.

use std::collections::BTreeMap;

use matchwright_config::AgonesFleet;
use matchwright_proto::{
    agones::{
        AllocationRequest, GameServerSelector, MetaPatch, MultiClusterSetting,
        allocation_request::SchedulingStrategy, game_server_selector::GameServerState,
    },
    v1::Match,
};
use prost_types::value::Kind;
use sha2::{Digest, Sha256};

use crate::allocator::{Failure, JOIN_TOKEN, Order, as_json};

const FLEET_LABEL: &str = "agones.dev/fleet";
const MATCH_ID_LABEL: &str = "matchwright/match-id";
/// Not a label, whose values are narrower than tenants' names.
const TENANT_ANNOTATION: &str = "matchwright/tenant";
const MATCH_ANNOTATION: &str = "matchwright/match";
const DETAIL_ANNOTATION: &str = "matchwright/detail";
const MATCHMAKER_DATA_ANNOTATION: &str = "matchwright/matchmaker-data";

/// Kubernetes allows 256 KiB for all of a server's annotations, its own among them.
const MAX_MATCH_BYTES: usize = 192 * 1024;
/// The part of that which is kept for a match that has `matchmaker_data`, since joiners add to it.
const MATCHMAKER_DATA_BYTES: usize = 128 * 1024;

pub(super) fn for_order(
    tenant: &str,
    fleet: &AgonesFleet,
    order: Order<'_>,
) -> Result<AllocationRequest, Failure> {
    let stamp = (MATCH_ID_LABEL.to_owned(), order.game.id.clone());
    let selector = |state: GameServerState, stamp| {
        let pinned = (FLEET_LABEL.to_owned(), fleet.fleet.clone());
        let match_labels = fleet.labels.clone().into_iter().chain([pinned]).chain(stamp).collect();
        GameServerSelector { match_labels, game_server_state: state.into() }
    };
    // Agones has no idempotency key, so a repeat first looks for the server of a lost reply.
    let lost = order.repeat.then(|| selector(GameServerState::Allocated, Some(stamp.clone())));
    let ready = selector(GameServerState::Ready, None);
    let scheduling = if fleet.distributed {
        SchedulingStrategy::Distributed
    } else {
        SchedulingStrategy::Packed
    };
    Ok(AllocationRequest {
        namespace: fleet.namespace.clone(),
        multi_cluster_setting: fleet.multi_cluster.then_some(MultiClusterSetting { enabled: true }),
        scheduling: scheduling.into(),
        game_server_selectors: lost.into_iter().chain([ready]).collect(),
        metadata: Some(MetaPatch {
            labels: [stamp].into(),
            annotations: annotations(tenant, order)?,
        }),
    })
}

/// Finds the server that an earlier call allocated, if any, and never takes a ready one.
pub(super) fn for_lost_server(
    tenant: &str,
    fleet: &AgonesFleet,
    order: Order<'_>,
) -> Result<AllocationRequest, Failure> {
    let mut request = for_order(tenant, fleet, Order { repeat: true, ..order })?;
    request.game_server_selectors.truncate(1);
    Ok(request)
}

/// Changes one annotation of a running match's server, and never takes a ready one.
pub(super) fn for_update(
    tenant: &str,
    fleet: &AgonesFleet,
    game: &Match,
) -> Result<AllocationRequest, Failure> {
    let order = Order { game, region: &game.region, repeat: true };
    let mut request = for_lost_server(tenant, fleet, order)?;
    if let Some(patch) = &mut request.metadata {
        patch.annotations.retain(|name, _| name == MATCHMAKER_DATA_ANNOTATION);
    }
    Ok(request)
}

/// As much of the match as fits, and a word for how much that is.
fn annotations(tenant: &str, order: Order<'_>) -> Result<BTreeMap<String, String>, Failure> {
    let mut game = Match { region: order.region.into(), ..order.game.clone() };
    hash_join_tokens(&mut game);
    let data = Some(std::mem::take(&mut game.matchmaker_data)).filter(|data| !data.is_empty());
    let room = MAX_MATCH_BYTES - data.as_ref().map_or(0, |_| MATCHMAKER_DATA_BYTES);
    let (mut detail, mut text) = ("full", as_json(&game)?.to_string());
    for (less_detail, cut) in [("roster", keep_the_roster as fn(&mut Match)), ("id", keep_the_id)] {
        if text.len() > room {
            cut(&mut game);
            (detail, text) = (less_detail, as_json(&game)?.to_string());
        }
    }
    let all = [(TENANT_ANNOTATION, tenant), (MATCH_ANNOTATION, &text), (DETAIL_ANNOTATION, detail)];
    // Empty rather than absent, so that an update leaves no earlier one standing.
    let data =
        data.as_deref().map(|data| if data.len() > MATCHMAKER_DATA_BYTES { "" } else { data });
    let all = all.into_iter().chain(data.map(|data| (MATCHMAKER_DATA_ANNOTATION, data)));
    Ok(all.map(|(name, value)| (name.into(), value.into())).collect())
}

/// Agones logs its requests, and Kubernetes shows annotations to many.
fn hash_join_tokens(game: &mut Match) {
    for private in game.assignment.iter_mut().flat_map(|it| it.private.values_mut()) {
        let token = private.fields.remove(JOIN_TOKEN).and_then(|token| token.kind);
        if let Some(Kind::StringValue(token)) = token {
            private
                .fields
                .insert("join_token_sha256".into(), hex::encode(Sha256::digest(token)).into());
        }
    }
}

fn keep_the_roster(game: &mut Match) {
    (game.explanation, game.extensions, game.ticket_attributes) = Default::default();
    for seat in game.teams.iter_mut().flat_map(|team| &mut team.players) {
        (seat.attributes, seat.rtt_ms) = Default::default();
    }
}

fn keep_the_id(game: &mut Match) {
    let Match { id, queue, experiment, .. } = std::mem::take(game);
    *game = Match { id, queue, experiment, ..Match::default() };
}
