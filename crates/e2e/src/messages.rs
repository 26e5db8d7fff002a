//! Short ways to write the messages that tests send.

use matchwright_model::json::to_struct;
use matchwright_proto::openmatch::{
    FetchMatchesRequest, FunctionConfig, MatchProfile, Pool, SearchFields, TagPresentFilter, Ticket,
};
use prost::Message;
use prost_types::Any;
use serde_json::{Value, json};

/// An Open Match ticket with these double arguments and tags.
pub fn ticket(numbers: &[(&str, f64)], tags: &[&str]) -> Ticket {
    let search_fields = SearchFields {
        double_args: numbers.iter().map(|&(name, number)| (name.into(), number)).collect(),
        tags: tags.iter().map(|&tag| tag.into()).collect(),
        ..SearchFields::default()
    };
    Ticket { search_fields: Some(search_fields), ..Ticket::default() }
}

/// The body of a native ticket for one player.
pub fn player(queue: &str, id: &str, rating: f64) -> Value {
    json!({"queue": queue, "players": [{"id": id, "attributes": {"rating": rating}, "rtt_ms": {"eu": 20}}]})
}

pub fn everything() -> Pool {
    Pool { name: "everything".into(), ..Pool::default() }
}

pub fn tagged(tag: &str) -> Pool {
    Pool {
        name: tag.into(),
        tag_present_filters: vec![TagPresentFilter { tag: tag.into() }],
        ..Pool::default()
    }
}

/// A profile of one pool, named after it. `params` is `null` or an object.
pub fn profile(pool: Pool, params: Value) -> MatchProfile {
    let params = params.as_object().map(|params| Any {
        type_url: "type.googleapis.com/google.protobuf.Struct".into(),
        value: to_struct(params).encode_to_vec(),
    });
    MatchProfile {
        name: pool.name.clone(),
        pools: vec![pool],
        extensions: params.map(|any| ("params".into(), any)).into_iter().collect(),
    }
}

/// A call of the module `name`.
pub fn wasm(name: &str, profile: MatchProfile) -> FetchMatchesRequest {
    let config = FunctionConfig { host: format!("wasm://{name}"), ..FunctionConfig::default() };
    FetchMatchesRequest { config: Some(config), profile: Some(profile) }
}
