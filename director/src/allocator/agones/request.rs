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

/// Kubernetes allows 256 KiB for all of a server's annotations, its own among them.
const MAX_MATCH_BYTES: usize = 192 * 1024;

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

/// As much of the match as fits, and a word for how much that is.
fn annotations(tenant: &str, order: Order<'_>) -> Result<BTreeMap<String, String>, Failure> {
    let mut game = Match { region: order.region.into(), ..order.game.clone() };
    hash_join_tokens(&mut game);
    let (mut detail, mut text) = ("full", as_json(&game)?.to_string());
    for (less_detail, cut) in [("roster", keep_the_roster as fn(&mut Match)), ("id", keep_the_id)] {
        if text.len() > MAX_MATCH_BYTES {
            cut(&mut game);
            (detail, text) = (less_detail, as_json(&game)?.to_string());
        }
    }
    let all = [(TENANT_ANNOTATION, tenant), (MATCH_ANNOTATION, &text), (DETAIL_ANNOTATION, detail)];
    Ok(all.map(|(name, value)| (name.into(), value.into())).into())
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
    (game.explanation, game.extensions) = Default::default();
    for seat in game.teams.iter_mut().flat_map(|team| &mut team.players) {
        (seat.attributes, seat.rtt_ms) = Default::default();
    }
}

fn keep_the_id(game: &mut Match) {
    let Match { id, queue, experiment, .. } = std::mem::take(game);
    *game = Match { id, queue, experiment, ..Match::default() };
}
