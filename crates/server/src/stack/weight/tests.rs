use matchwright_model::{limits::*, pack};
use matchwright_proto::{openmatch as om, v1};
use matchwright_testkit::fuzz;
use prost::Message;
use prost_types::{Struct, Value, value::Kind};

use super::*;

const CREATE: &str = "/matchwright.v1.Frontend/CreateTicket";
const CREATE_MANY: &str = "/matchwright.v1.Bulk/CreateTickets";
const CREATE_OPEN_MATCH: &str = "/openmatch.FrontendService/CreateTicket";
const FETCH: &str = "/openmatch.BackendService/FetchMatches";
const ASSIGN: &str = "/matchwright.v1.Backend/Assign";
const ASSIGN_TICKETS: &str = "/openmatch.BackendService/AssignTickets";
const RELEASE: &str = "/matchwright.v1.Backend/Release";
const RELEASE_TICKETS: &str = "/openmatch.BackendService/ReleaseTickets";

const ID: &str = "0acfu65ir2a9jh5bc6rh";

fn field(number: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    Wire::Bytes(content.as_ref()).write_field(number, &mut bytes);
    bytes
}

/// `content` under each of these fields, outermost first.
fn nested(numbers: &[u32], content: Vec<u8>) -> Vec<u8> {
    numbers.iter().rfold(content, |content, &number| field(number, content))
}

fn empty(number: u32) -> Vec<u8> {
    field(number, "").repeat(300_000)
}

/// An entry of a map of `Any`, whose two halves come apart.
fn extension(key: &str, type_name: &str, payload: Vec<u8>) -> Vec<u8> {
    let url = field(1, format!("any/{type_name}"));
    [field(2, field(2, payload)), field(1, key), field(2, url)].concat()
}

/// Of about this size, and as heavy for it as attributes can be.
fn small_maps(bytes: usize) -> Struct {
    let map = Kind::StructValue(Struct { fields: [("a".into(), Value::from(1.0))].into() });
    let name = |place: usize| char::from_u32(0x100 + place as u32).unwrap().to_string();
    Struct { fields: (0..bytes / 27).map(|place| (name(place), map.clone().into())).collect() }
}

#[test]
fn a_refusal_names_the_field_the_limit_and_the_fix() {
    let players = "has 300000 items, over the limit of 256; send fewer";
    let party = extension("party", "matchwright.v1.Party", empty(1));
    let params = extension("params", "google.protobuf.Struct", nested(&[1, 2, 6], empty(1)));
    let ids = "takes the request past the limit of 50000 ids for its size; send only ids";
    for (path, message, at, says) in [
        (CREATE, empty(2), "players", players),
        (CREATE_MANY, [field(1, ""), field(1, empty(2))].concat(), "tickets[1].players", players),
        (
            CREATE_OPEN_MATCH,
            nested(&[1, 5], party),
            r#"ticket.extensions["party"].players"#,
            players,
        ),
        (
            CREATE,
            nested(&[2, 2, 1, 2, 6], empty(1)),
            "players[0].attributes",
            "makes the ticket 600020 bytes, over the limit of 131072; make it smaller",
        ),
        (
            CREATE_OPEN_MATCH,
            nested(&[1, 4], empty(3)),
            "ticket.search_fields.tags",
            "makes the ticket",
        ),
        (CREATE, field(4, ID).repeat(100_000), "tags", "makes the ticket 2200000 bytes"),
        (FETCH, field(2, empty(3)), "profile.pools", "has 300000 items, over the limit of 10000"),
        (
            FETCH,
            nested(&[2, 5], params),
            r#"profile.extensions["params"]"#,
            "has so many small values",
        ),
        (ASSIGN, empty(1), "assignments", ids),
        (
            ASSIGN,
            nested(&[1, 2], empty(2)),
            "assignments[0].assignment.extensions",
            "makes the assignment",
        ),
        (ASSIGN_TICKETS, field(1, empty(1)), "assignments[0].ticket_ids", ids),
        (RELEASE_TICKETS, empty(1), "ticket_ids", ids),
        (
            "/matchwright.v1.History/ReportResult",
            field(2, vec![1; 2 << 20]),
            "ranks",
            "has so many small values that they would pass the limit of 14680084 bytes of memory",
        ),
    ] {
        let refusal = check(path, &message).unwrap_err().to_string();
        assert!(refusal.starts_with(&format!("{at}: {says}")), "{path}: {refusal}");
    }
}

#[test]
fn the_heaviest_requests_that_are_within_the_stated_limits_pass() {
    let full = |item: Vec<u8>| item.repeat(crate::MAX_MESSAGE_BYTES / item.len());
    let ticket = v1::CreateTicketRequest {
        attributes: Some(small_maps(TICKET_BYTES)),
        ..Default::default()
    };
    let party = field(2, field(1, "ab")).repeat(PARTY_SIZE);
    let lease = v1::Lease { match_id: ID.into(), token: ID.into() }.encode_to_vec();
    let private = v1::Assignment {
        private: (0..32).map(|it| (it.to_string(), small_maps(16 << 10))).collect(),
        ..Default::default()
    };
    let group = om::AssignmentGroup {
        ticket_ids: vec![ID.into()],
        assignment: Some(om::Assignment {
            extensions: [("a".into(), pack(&()))].into(),
            ..Default::default()
        }),
    };
    let pool = [field(1, "pool"), nested(&[2, 1], "mmr".into()), nested(&[5, 1], "eu".into())];
    // The game's own, which nothing here unpacks.
    let own = extension("party", "game.Party", field(1, "").repeat(60_000));
    for (path, message) in [
        (CREATE, ticket.encode_to_vec()),
        (CREATE_MANY, field(1, ticket.encode_to_vec()).repeat(3)),
        (CREATE_MANY, field(1, party).repeat(BULK_TICKETS / 4)),
        (CREATE_OPEN_MATCH, nested(&[1, 5], own)),
        (FETCH, field(2, field(3, pool.concat()).repeat(PROFILE_POOLS))),
        (ASSIGN, field(1, [field(1, &lease), field(2, private.encode_to_vec())].concat())),
        (ASSIGN_TICKETS, field(1, group.encode_to_vec()).repeat(20_000)),
        (RELEASE, full(nested(&[1, 1], lease.clone()))),
        (RELEASE_TICKETS, full(field(1, ID))),
    ] {
        assert_eq!(check(path, &message), Ok(()), "{path}");
    }
}

#[test]
fn what_is_too_small_to_be_weighed_would_pass() {
    for rule in crate::auth::Rule::all() {
        let Some(request) = SHAPES.of_request(rule.path) else { continue };
        for Field { each, first, ids, .. } in &SHAPES.at(request).fields {
            let items = LIGHT_BYTES / 2;
            assert!(first + each * items < BASE_WEIGHT && ids * items < SPARE_IDS, "{}", rule.path);
        }
    }
}

#[test]
fn fuzz_requests_to_be_weighed() {
    let party = extension("party", "matchwright.v1.Party", nested(&[1, 2, 1, 2, 6], field(1, "")));
    let sample = nested(&[1, 5], party);
    fuzz(1_000, &[sample], |bytes| {
        let mut scale = Scale { size: 0, weight: BASE_WEIGHT - 2_000, ids: 0, most_ids: 0 };
        scale.message(SHAPES.of_request(CREATE_OPEN_MATCH).unwrap(), bytes, 0).is_err()
    });
}
