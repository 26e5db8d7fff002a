//! Open Match 1.8's API, as its clients, directors, match functions and evaluators meet it.

mod additions;
mod backfills;
mod claims;
mod cycles;
mod faults;
mod gateway;
mod modules;
mod outsiders;
mod queries;
mod rest;
mod rig;
mod schema;
mod stand_in;
mod tickets;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use matchwright_e2e::*;
use matchwright_model::pack;
use matchwright_proto::openmatch as om;
use prost_types::Any;
use rig::*;
use serde_json::{Value, json};
use stand_in::*;
use tonic::{Code, Request, Status};

/// No ticket is in the pool.
const NOBODY: [&str; 0] = [];

fn proposal(id: &str, tickets: &[&om::Ticket]) -> om::Match {
    let tickets = tickets.iter().map(|&ticket| ticket.clone()).collect();
    om::Match { match_id: id.into(), tickets, ..Default::default() }
}

fn filling(id: &str, tickets: &[&om::Ticket], backfill: &om::Backfill) -> om::Match {
    om::Match { backfill: Some(backfill.clone()), ..proposal(id, tickets) }
}

fn assignment(connection: &str) -> om::Assignment {
    om::Assignment { connection: connection.into(), ..Default::default() }
}

fn group(tickets: &[&om::Ticket], connection: &str) -> om::AssignmentGroup {
    om::AssignmentGroup { ticket_ids: ids(tickets), assignment: Some(assignment(connection)) }
}

fn ids(tickets: &[&om::Ticket]) -> Vec<String> {
    tickets.iter().map(|ticket| ticket.id.clone()).collect()
}

fn match_ids(matches: &[om::Match]) -> Vec<&str> {
    matches.iter().map(|made| &*made.match_id).collect()
}

/// A payload of a game's own type, which Matchwright knows nothing of.
fn custom(bytes: &[u8]) -> Any {
    Any { type_url: "type.googleapis.com/game.Loadout".into(), value: bytes.into() }
}

/// Extensions that take up about this many bytes.
fn ballast(bytes: usize) -> BTreeMap<String, Any> {
    [("ballast".into(), custom(&vec![0; bytes]))].into()
}

fn with_header<T>(message: T, name: &'static str, value: &str) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert(name, value.parse().unwrap());
    request
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Status>, code: Code, message: &str) {
    let status = outcome.unwrap_err();
    assert_eq!((status.code(), status.message()), (code, message));
}

#[track_caller]
fn assert_invalid<T: std::fmt::Debug>(outcome: Result<T, Status>, part: &str) {
    let status = outcome.unwrap_err();
    assert_eq!(status.code(), Code::InvalidArgument, "{status}");
    assert_has(status.message(), part);
}

#[track_caller]
fn assert_server_made(id: &str) {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'v');
    assert!(id.len() == 20 && id.bytes().all(is_digit), "{id:?}");
}
