//! The limits that the docs state for what a caller or a module brings.

use matchwright_e2e::modules::{IDLES, untried};
use matchwright_model::limits::*;
use matchwright_server::MAX_MESSAGE_BYTES;

use crate::rig::*;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

pub(super) struct Case {
    pub(super) limit: &'static str,
    pub(super) attempt: Attempt,
    /// What the refusal must have in it.
    pub(super) says: &'static str,
}

/// Red makes them, unless they say otherwise.
pub(super) enum Attempt {
    /// One POST after another. A `#` in the path is each one's number.
    Http {
        tenant: &'static str,
        role: &'static str,
        path: String,
        bodies: Vec<String>,
    },
    /// GETs made together and left open. A `#` in the path is the id of a new ticket.
    Reads {
        tenant: &'static str,
        path: String,
        count: usize,
    },
    /// One gRPC message.
    Message {
        bytes: usize,
    },
    ModuleFile {
        mebibytes: usize,
    },
    /// A tenant's, each with its name.
    Pushes(&'static str, Vec<(String, Vec<u8>)>),
    /// A run of the test function with these parameters.
    Run(Value),
    /// A run in which every pool holds every ticket.
    Rows {
        pools: usize,
        tickets: usize,
    },
}

/// What red has under way.
pub(super) struct Running {
    pub(super) match_id: String,
    /// Of a match that has the player `cy`.
    pub(super) lease: Value,
    pub(super) ticket_id: String,
}

/// Text of ten times this size.
fn text(limit: usize) -> String {
    "x".repeat(10 * limit)
}

/// Ten times so many items.
fn list<T, All: FromIterator<T>>(limit: usize, item: impl Fn(usize) -> T) -> All {
    (0..10 * limit).map(item).collect()
}

fn post(role: &'static str, path: &str, body: impl ToString) -> Attempt {
    Attempt::Http { tenant: "red", role, path: path.into(), bodies: vec![body.to_string()] }
}

fn read(path: String) -> Attempt {
    Attempt::Reads { tenant: "red", path, count: 1 }
}

pub(super) fn all(running: &Running) -> Vec<Case> {
    // Matches first, while their lease lasts.
    let parts = [matches(running), requests(), tickets(running), registry(), runs(), quotas()];
    let case = |(limit, says, attempt)| Case { limit, attempt, says };
    // Last, because its tickets stay.
    let rows = ("rows of a run", "10000000", Attempt::Rows { pools: 10_000, tickets: 10_000 });
    parts.into_iter().flatten().chain([rows]).map(case).collect()
}

/// The limit, what its refusal says, and ten times it.
type Cases = Vec<(&'static str, &'static str, Attempt)>;

#[rustfmt::skip]
fn requests() -> Cases {
    let create = |body: String| post("game", "/v1/tickets", body);
    vec![
        ("a gRPC message", "4194304", Attempt::Message { bytes: 10 * MAX_MESSAGE_BYTES }),
        ("a JSON body", "8388608", create(text(8 * MIB))),
        // Ten million would not fit a body.
        ("values in JSON", "1000000", create(format!(r#"{{"tags":[{}0]}}"#, "0,".repeat(4_000_000)))),
        ("depth of JSON", "32", create(format!(r#"{{"tags":{}{}}}"#, "[".repeat(320), "]".repeat(320)))),
    ]
}

#[rustfmt::skip]
fn tickets(Running { ticket_id, .. }: &Running) -> Cases {
    let native = |more: Value| {
        let mut body = player("teams", "big", 1500.0);
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        post("game", "/v1/tickets", body)
    };
    let party = |size: usize| Vec::from_iter((0..size).map(|id| json!({"id": id.to_string()})));
    let large = json!({"search_fields": {"tags": [text(TICKET_BYTES)]}});
    let pings: Value = list(PING_REGIONS, |region| (format!("r{region}"), 20));
    let ratings: Value = list(10_000, |id| json!({"player": id.to_string(), "rating": 1}));
    vec![
        ("a native ticket", "131072", native(json!({"tags": [text(TICKET_BYTES)]}))),
        ("an Open Match ticket", "131072", post("game", "/v1/frontendservice/tickets", json!({"ticket": large}))),
        ("a backfill", "131072", post("game", "/v1/frontendservice/backfills", json!({"backfill": large}))),
        ("players on a ticket", "256", native(json!({"players": party(10 * PARTY_SIZE)}))),
        ("fields times players", "a party of 100 may have 10485", native(json!({"players": party(100), "tags": [text(PARTY_FIELD_BYTES / 100)]}))),
        ("a player id", "256", native(json!({"players": [{"id": text(ID_BYTES)}]}))),
        ("an idempotency key", "256", native(json!({"idempotency_key": text(ID_BYTES)}))),
        ("regions pinged", "256", native(json!({"players": [{"id": "big", "rtt_ms": pings}]}))),
        ("a region's name", "256", native(json!({"players": [{"id": "big", "rtt_ms": {text(ID_BYTES): 20}}]}))),
        ("a wait", "60s", read(format!("/v1/tickets/{ticket_id}?wait=600s"))),
        ("a window of service levels", "31 days", read("/v1/service-levels?window=26784000s".into())),
        ("ratings in an import", "10000", post("game", "/v1/ratings/duel:import", json!({"ratings": ratings}))),
    ]
}

#[rustfmt::skip]
fn matches(Running { match_id, lease, ticket_id }: &Running) -> Cases {
    let direct = |path, body: Value| post("director", path, body);
    let fetch = |pools: Value| {
        let body = json!({"config": {"host": "wasm://pairs"}, "profile": {"pools": pools}});
        direct("/v1/backendservice/matches:fetch", body)
    };
    let assign = |assignment: Value, region: String| {
        let given = json!({"lease": lease, "assignment": assignment, "region": region});
        direct("/v1/matches:assign", json!({"assignments": [given]}))
    };
    let report = |reports: Value| direct("/v1/regions:report", json!({"reports": reports}));
    let out = |region: String, time| json!({"queue": "manual", "region": region, "unavailable_for": time});
    let backfill = |body: Value| post("game", &format!("/v1/matches/{match_id}/backfill"), body);
    let filters: Value = list(POOL_FILTERS, |tag| json!({"tag": tag.to_string()}));
    let group = json!({"ticket_ids": [ticket_id], "assignment": {"connection": text(ASSIGNMENT_BYTES)}});
    vec![
        ("filters in a pool", "1000", fetch(json!([{"tag_present_filters": filters}]))),
        ("pools in a profile", "10000", fetch(list(10_000, |_| json!({})))),
        ("matches in a poll", "100000", direct("/v1/queues:poll", json!({"queues": ["manual"], "max_matches": 1_000_000}))),
        ("a lease", "60s", direct("/v1/matches:renew", json!({"leases": [lease], "lease_duration": "600s"}))),
        ("an Open Match assignment", "131072", direct("/v1/backendservice/tickets:assign", json!({"assignments": [group]}))),
        ("a native assignment", "131072", assign(json!({"connection": text(ASSIGNMENT_BYTES)}), "eu".into())),
        ("an assignment's region", "256", assign(json!({"connection": "server"}), text(ID_BYTES))),
        ("a player's private data", "16384", assign(json!({"connection": "server", "private": {"cy": {"a": text(16 * KIB)}}}), "eu".into())),
        ("regions that are out", "256", report(list(256, |region| out(region.to_string(), "600s")))),
        ("a region's time out", "3600s", report(json!([out("eu".into(), "36000s")]))),
        ("a backfill's attributes", "16384", backfill(json!({"leavers": ["ann"], "attributes": {"a": text(16 * KIB)}}))),
        ("a backfill's lifetime", "3600s", backfill(json!({"leavers": ["ann"], "lifetime": "36000s"}))),
        ("the reason for a void", "1024", post("game", &format!("/v1/matches/{match_id}/void"), json!({"reason": text(KIB)}))),
    ]
}

#[rustfmt::skip]
fn registry() -> Cases {
    let apply = |name: &str, definition: String| {
        post("deploy", &format!("/v1/queues/{name}:apply"), json!({"definition": definition}))
    };
    vec![
        ("a module's file", "67108864", Attempt::ModuleFile { mebibytes: 640 }),
        ("a push's note", "200", post("deploy", "/v1/functions/noted:push", json!({"note": text(200)}))),
        ("a name", "64", apply(&text(64), "function = 'pairs'".into())),
        ("a queue's definition", "262144", apply("long", format!("#{}", text(256 * KIB)))),
    ]
}

#[rustfmt::skip]
fn runs() -> Cases {
    let run = Attempt::Run;
    vec![
        ("fuel", "units of fuel", run(json!({"mode": "loop"}))),
        ("a run's memory", "268435456 bytes of memory", run(json!({"mode": "grow", "mebibytes": 2_560}))),
        ("a run's output", "output passed 11534336", run(json!({"mode": "flood", "proposals": 220, "bytes": MIB / 2}))),
        ("a run's log", "logged more than 65536", run(json!({"mode": "log", "lines": 64 * KIB}))),
        ("a run's stack", "recursion", run(json!({"mode": "recurse"}))),
        ("one proposal", "1048576", run(json!({"mode": "flood", "proposals": 1, "bytes": 10 * MIB}))),
        ("depth of a property", "more than 16 deep", run(json!({"mode": "nest", "depth": 160}))),
    ]
}

/// A small module whose every local is live across every branch, which the compiler must track.
fn costly() -> Vec<u8> {
    const COUNT: usize = 10_000;
    let branches = "(if (i32.load (i32.const 0)) (then (i32.store (i32.const 0) (i32.const 1))))";
    let reads: String =
        (2..COUNT).map(|it| format!("(i32.store (i32.const 0) (local.get {it}))")).collect();
    untried(&format!("(local {}) {} {reads} {IDLES}", "i32 ".repeat(COUNT), branches.repeat(COUNT)))
}

/// Ten times those that `CONFIG` sets.
#[rustfmt::skip]
fn quotas() -> Cases {
    let blue = |role, path: &str, bodies| Attempt::Http { tenant: "blue", role, path: path.into(), bodies };
    let tickets = |count, bytes| {
        let body = json!({"ticket": {"search_fields": {"tags": ["x".repeat(bytes)]}}}).to_string();
        blue("game", "/v1/frontendservice/tickets", vec![body; count])
    };
    let queue = json!({"definition": "function = 'pairs'"}).to_string();
    vec![
        ("requests", "quotas.requests_per_second", Attempt::Reads { tenant: "green", path: "/v1/ticket-counts".into(), count: 100 }),
        ("streams", "quotas.open_streams", Attempt::Reads { tenant: "blue", path: "/v1/tickets/#/events".into(), count: 50 }),
        ("stored bytes", "quotas.stored_bytes", tickets(40, 64 * KIB)),
        ("waiting tickets", "quotas.waiting_tickets", tickets(100, 1)),
        ("a compile's memory", "quotas.compile_memory_bytes", Attempt::Pushes("green", vec![("costly".into(), costly())])),
        ("a compile's time", "quotas.compile_time", Attempt::Pushes("grey", vec![("costly".into(), costly())])),
        ("bytes of modules", "quotas.module_bytes", Attempt::Pushes("blue", vec![("large".into(), untried(&("nop ".repeat(80 * KIB) + IDLES)))])),
        ("modules", "quotas.modules", Attempt::Pushes("blue", list(2, |name| (name.to_string(), untried(IDLES))))),
        ("queues", "quotas.queues", blue("deploy", "/v1/queues/q#:apply", vec![queue; 30])),
    ]
}
