//! What each field of each request takes in memory once decoded, worked out from the descriptors.

use std::{collections::HashMap, sync::LazyLock};

use matchwright_model::{PARTY_EXTENSION, limits::*};
use matchwright_protojson::JsonCodec;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use crate::auth::Rule;

/// Of a `String`, a `Vec` or a `BTreeMap`, without its content.
const HANDLE_BYTES: usize = 24;
/// A `BTreeMap`'s first entry takes a whole node.
const NODE_ENTRIES: usize = 11;

/// The handlers enforce these. Here they only let a refusal name the limit that the docs state.
const MOST_ITEMS: &[(&str, usize)] = &[
    ("matchwright.v1.CreateTicketRequest.players", PARTY_SIZE),
    ("matchwright.v1.UpdateTicketRequest.players", PARTY_SIZE),
    ("matchwright.v1.Party.players", PARTY_SIZE),
    ("matchwright.v1.Player.rtt_ms", PING_REGIONS),
    ("matchwright.v1.HeartbeatRequest.rtt_ms", PING_REGIONS),
    ("matchwright.v1.CancelTicketsRequest.ids", BULK_TICKETS),
    ("matchwright.v1.GetTicketsRequest.ids", BULK_TICKETS),
    ("matchwright.v1.ImportRatingsRequest.ratings", IMPORT_RATINGS),
    ("openmatch.MatchProfile.pools", PROFILE_POOLS),
    ("openmatch.Pool.double_range_filters", POOL_FILTERS),
    ("openmatch.Pool.string_equals_filters", POOL_FILTERS),
    ("openmatch.Pool.tag_present_filters", POOL_FILTERS),
];
const MOST_BYTES: &[(&str, &str, usize)] = &[
    ("matchwright.v1.CreateTicketRequest", "ticket", TICKET_BYTES),
    ("matchwright.v1.UpdateTicketRequest", "ticket", TICKET_BYTES),
    ("matchwright.v1.Assignment", "assignment", ASSIGNMENT_BYTES),
    ("openmatch.Ticket", "ticket", TICKET_BYTES),
    ("openmatch.Backfill", "backfill", TICKET_BYTES),
    ("openmatch.Assignment", "assignment", ASSIGNMENT_BYTES),
];

/// Lists of any length whose every item becomes a step of the store, with the ids in an item.
const IDS_IN_AN_ITEM: &[(&str, usize)] = &[
    ("openmatch.AssignmentGroup.ticket_ids", 1),
    ("openmatch.ReleaseTicketsRequest.ticket_ids", 1),
    ("matchwright.v1.ConfirmRequest.leases", 2),
    ("matchwright.v1.RenewRequest.leases", 2),
    ("matchwright.v1.ReleaseRequest.releases", 2),
    ("matchwright.v1.AssignRequest.assignments", 2),
];

/// The extensions that a handler unpacks: their map, their name and their type.
const UNPACKED: &[(&str, &str, &str)] = &[
    ("openmatch.Ticket.extensions", PARTY_EXTENSION, "matchwright.v1.Party"),
    ("matchwright.v1.CreateTicketRequest.extensions", PARTY_EXTENSION, "matchwright.v1.Party"),
    ("matchwright.v1.UpdateTicketRequest.extensions", PARTY_EXTENSION, "matchwright.v1.Party"),
    ("openmatch.MatchProfile.extensions", "params", "google.protobuf.Struct"),
];

/// Its handler decodes one player's at a time, and only if that is within its limit.
const PRIVATE_DATA: &str = "matchwright.v1.Assignment.PrivateEntry.value";

/// As many ordinary pools as a profile may have weigh more than their size would allow.
const POOLS: &str = "openmatch.MatchProfile.pools";
const FREE_POOL_BYTES: usize = 1024;

pub(super) static SHAPES: LazyLock<Shapes> = LazyLock::new(Shapes::new);

#[derive(Default)]
pub(super) struct Shapes {
    all: Vec<Shape>,
    by_name: HashMap<String, usize>,
    by_method: HashMap<&'static str, usize>,
}

#[derive(Default)]
pub(super) struct Shape {
    pub(super) fields: Vec<Field>,
    /// Whether its fields have names that a caller would know.
    pub(super) is_named: bool,
    /// What the docs call it, and its stated limit.
    pub(super) most_bytes: Option<(&'static str, usize)>,
}

pub(super) struct Field {
    pub(super) number: u32,
    pub(super) name: String,
    pub(super) content: Content,
    pub(super) is_list: bool,
    /// Bytes of memory for each item or entry, with room to grow, and more for the first.
    pub(super) each: usize,
    pub(super) first: usize,
    /// What each item may weigh for nothing, within `most_items`.
    pub(super) free: usize,
    pub(super) most_items: Option<usize>,
    pub(super) ids: usize,
    pub(super) unpacked: Option<Unpacked>,
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    Number,
    Bytes,
    /// By the place of its shape.
    Message(usize),
    /// Of a list whose items are decoded one at a time.
    Item(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Unpacked {
    pub(super) key: &'static str,
    pub(super) type_name: &'static str,
    pub(super) shape: usize,
}

impl Shapes {
    fn new() -> Self {
        let (codec, mut shapes) = (JsonCodec::default(), Self::default());
        for rule in Rule::all() {
            let service = rule.path.split('/').nth(1).unwrap_or_default();
            let method = (codec.pool().get_service_by_name(service))
                .and_then(|service| service.methods().find(|it| it.name() == rule.method()));
            let Some(method) = method else { continue };
            let request = shapes.add(&method.input());
            shapes.by_method.insert(rule.path, request);
            for field in &mut shapes.all[request].fields {
                if let (Content::Message(item), 1, Some(_)) =
                    (field.content, field.number, rule.items)
                {
                    (field.content, field.each, field.first) = (Content::Item(item), 0, 0);
                }
            }
        }
        shapes
    }

    pub(super) fn of_request(&self, path: &str) -> Option<usize> {
        self.by_method.get(path).copied()
    }

    pub(super) fn at(&self, place: usize) -> &Shape {
        &self.all[place]
    }

    fn add(&mut self, message: &MessageDescriptor) -> usize {
        let name = message.full_name();
        if let Some(&known) = self.by_name.get(name) {
            return known;
        }
        // Its place is taken first, since it may hold itself.
        let place = self.all.len();
        self.all.push(Shape::default());
        self.by_name.insert(name.into(), place);
        self.all[place] = Shape {
            fields: message.fields().map(|field| self.field(&field)).collect(),
            is_named: !message.is_map_entry() && message.package_name() != "google.protobuf",
            most_bytes: MOST_BYTES.iter().find(|it| it.0 == name).map(|it| (it.1, it.2)),
        };
        place
    }

    fn field(&mut self, field: &FieldDescriptor) -> Field {
        let (name, kind) = (field.full_name(), field.kind());
        let listed = |table: &[(&str, usize)]| table.iter().find(|it| it.0 == name).map(|it| it.1);
        let (each, first) = match (field.is_map(), field.is_list()) {
            (true, _) => (2 * bytes_of(&kind), NODE_ENTRIES * bytes_of(&kind)),
            (_, true) => (2 * bytes_of(&kind), 2 * bytes_of(&kind)),
            _ => (0, 0),
        };
        let unpacked = UNPACKED.iter().find(|it| it.0 == name).and_then(|&(_, key, type_name)| {
            let shape = self.add(&field.parent_pool().get_message_by_name(type_name)?);
            Some(Unpacked { key, type_name, shape })
        });
        Field {
            number: field.number(),
            name: field.name().into(),
            content: match &kind {
                Kind::Message(message) if name != PRIVATE_DATA => {
                    Content::Message(self.add(message))
                }
                Kind::Message(_) | Kind::String | Kind::Bytes => Content::Bytes,
                _ => Content::Number,
            },
            is_list: field.is_list(),
            each,
            first,
            free: if name == POOLS { FREE_POOL_BYTES } else { 0 },
            most_items: listed(MOST_ITEMS),
            ids: listed(IDS_IN_AN_ITEM).unwrap_or_default(),
            unpacked,
        }
    }
}

/// About the size of the Rust type, and no less.
fn bytes_of(kind: &Kind) -> usize {
    const WORD: usize = 8;
    let of_field = |field: FieldDescriptor| match field.is_list() || field.is_map() {
        true => HANDLE_BYTES,
        false => bytes_of(&field.kind()),
    };
    match kind {
        Kind::String | Kind::Bytes => HANDLE_BYTES,
        Kind::Message(message) => {
            let plain = message.fields().filter(|field| field.containing_oneof().is_none());
            let oneofs = message.oneofs().filter_map(|oneof| oneof.fields().map(of_field).max());
            let is_optional =
                |field: &FieldDescriptor| field.supports_presence() && !message.is_map_entry();
            let plain =
                plain.map(|field| WORD * usize::from(is_optional(&field)) + of_field(field));
            plain.chain(oneofs.map(|largest| WORD + largest)).sum()
        }
        _ => WORD,
    }
}

#[cfg(test)]
mod tests {
    use matchwright_proto::{openmatch as om, v1};

    use super::*;

    #[test]
    fn a_types_size_is_known_from_its_descriptor() {
        for (name, real) in [
            ("matchwright.v1.Player", size_of::<v1::Player>()),
            ("matchwright.v1.Rating", size_of::<v1::Rating>()),
            ("matchwright.v1.PlayerReport", size_of::<v1::PlayerReport>()),
            ("matchwright.v1.MatchRelease", size_of::<v1::MatchRelease>()),
            ("openmatch.Pool", size_of::<om::Pool>()),
            ("openmatch.DoubleRangeFilter", size_of::<om::DoubleRangeFilter>()),
            ("google.protobuf.Value", size_of::<prost_types::Value>()),
        ] {
            let message = JsonCodec::default().pool().get_message_by_name(name).unwrap();
            let worked_out = bytes_of(&Kind::Message(message));
            assert!((real..=real * 3 / 2).contains(&worked_out), "{name}: {worked_out}, {real}");
        }
    }

    #[test]
    fn the_tables_name_only_what_exists() {
        let codec = JsonCodec::default();
        let fields = (MOST_ITEMS.iter().chain(IDS_IN_AN_ITEM).map(|it| it.0))
            .chain(UNPACKED.iter().map(|it| it.0))
            .chain([PRIVATE_DATA, POOLS]);
        for (message, field) in fields.map(|name| name.rsplit_once('.').unwrap()) {
            let message = codec.pool().get_message_by_name(message).unwrap();
            assert!(message.get_field_by_name(field).is_some(), "{field}");
        }
        for name in MOST_BYTES.iter().map(|it| it.0).chain(UNPACKED.iter().map(|it| it.2)) {
            assert!(SHAPES.by_name.contains_key(name), "{name}");
        }
    }

    /// A stream of requests is not weighed.
    #[test]
    fn the_rules_know_each_upload_and_none_has_a_list() {
        let codec = JsonCodec::default();
        for service in codec.pool().services() {
            for method in service.methods() {
                let path = format!("/{}/{}", service.full_name(), method.name());
                let Some(rule) = Rule::of(&path) else { continue };
                assert_eq!(rule.is_upload, method.is_client_streaming(), "{path}");
                let fields = &SHAPES.at(SHAPES.of_request(&path).unwrap()).fields;
                let is_flat =
                    |it: &Field| it.each == 0 && !matches!(it.content, Content::Message(_));
                assert!(!rule.is_upload || fields.iter().all(is_flat), "{path}");
                assert!(rule.items.is_none_or(|name| fields[0].name == name), "{path}");
            }
        }
    }
}
