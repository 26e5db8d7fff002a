//! The store's atomic steps. Each exists twice under one name: as a method of the memory
//! [`Ledger`] and as a function of the Redis script.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{BackfillBody, Id, Text, Time};

use crate::{
    Acknowledged, Answer, AssignmentGroup, BackfillRecord, Beat, Capacity, Claim, Claimed, Counts,
    Created, Cursor, HeldMatch, Lease, LeaseState, MatchAssignment, NewMatch, NewOpening,
    NewTicket, Opening, Searching, Stored, TicketRecord,
    feed::LogPage,
    memory::Ledger,
    records::{StoredMatch, StoredPlayer},
    redis::wire::{Decode, Encode},
};

/// One atomic step, on either store.
pub(crate) trait Operation: Encode + Send {
    type Output: Decode + Send;

    fn in_memory(self, ledger: &mut Ledger) -> Self::Output;
}

/// One part of a walk over a table, with where the next part starts unless it was the last.
pub(crate) type Scanned<T> = (T, Option<Text>);

macro_rules! operations {
    ($($name:ident: $function:ident($($argument:ident: $kind:ty),*) -> $output:ty;)*) => {$(
        pub(crate) struct $name { $(pub(crate) $argument: $kind),* }

        impl Encode for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                let parts: &[&dyn Encode] = &[&stringify!($function), $(&self.$argument),*];
                parts.encode(out);
            }
        }

        impl Operation for $name {
            type Output = $output;

            fn in_memory(self, ledger: &mut Ledger) -> $output {
                ledger.$function($(self.$argument),*)
            }
        }
    )*};
}

operations! {
    CreateTicket: create_ticket(ticket: NewTicket, capacity: Option<Capacity>) -> Created;
    GetTicket: get_ticket(id: Id) -> Option<TicketRecord>;
    EditTicket: edit_ticket(id: Id, version: u64, body: Bytes) -> Option<TicketRecord>;
    Heartbeat: heartbeat(id: Id, refresh: Option<(u64, Bytes)>) -> Option<(Beat, TicketRecord)>;
    CancelTicket: cancel_ticket(id: Id) -> Option<TicketRecord>;
    DeleteTicket: delete_ticket(id: Id) -> ();
    GiveUpTicket: give_up_ticket(id: Id, revision: u64, reason: Text) -> bool;
    GetPlayer: get_player(id: Text) -> StoredPlayer;
    ForgetPlayer: forget_player(id: Text) -> ();
    CountTickets: count_tickets() -> Counts;
    GetSearching: get_searching(ids: Vec<Id>) -> Vec<Searching>;
    ScanSearching: scan_searching(from: Option<Text>) -> Scanned<Vec<Searching>>;

    ClaimTickets: claim_tickets(claim: Claim) -> Option<Claimed>;
    AssignTickets: assign_tickets(groups: Vec<AssignmentGroup>, all_or_none: bool) -> Vec<Id>;
    ReleaseTicket: release_ticket(id: Id, holder: Option<Id>) -> ();
    ReleaseAll: release_all(from: Option<Text>, claimed_by: Time) -> Scanned<()>;

    ClaimMatch: claim_match(new: NewMatch) -> bool;
    RenewMatch: renew_match(lease: Lease, duration: Duration) -> LeaseState;
    GetHeldMatch: get_held_match(lease: Lease) -> Option<HeldMatch>;
    AssignMatch: assign_match(given: MatchAssignment) -> LeaseState;
    ReleaseMatch: release_match(lease: Lease) -> LeaseState;
    GetMatch: get_match(id: Id) -> Option<StoredMatch>;
    EraseFromMatch: erase_from_match(id: Id, revision: u64, roster: Bytes, player: Text) -> bool;
    FinishMatch: finish_match(id: Id) -> Option<StoredMatch>;

    ConfirmMatch: confirm_match(lease: Lease, duration: Duration) -> LeaseState;
    AcceptMatch: accept_match(id: Id, player: Option<Text>) -> Option<(Answer, TicketRecord)>;
    DeclineMatch: decline_match(id: Id, player: Option<Text>) -> Option<(Answer, TicketRecord)>;

    OpenSeats: open_seats(new: NewOpening) -> bool;
    CloseSeats: close_seats(match_id: Id) -> ();
    GetOpening: get_opening(match_id: Id) -> Option<Opening>;
    ScanOpenings: scan_openings(queue: Text, from: Option<Text>) -> Scanned<Vec<Opening>>;

    TakeTurn: take_turn(queue: Text, tick: Duration) -> Option<Duration>;
    ReportRegion: report_region(queue: Text, region: Text, out_for: Duration) -> bool;
    GetRegions: get_regions(queue: Text) -> Vec<Text>;
    PostNote: post_note(name: Text, body: Bytes, ttl: Duration) -> ();
    GetNote: get_note(name: Text) -> Option<Bytes>;

    CreateBackfill: create_backfill(id: Id, body: BackfillBody) -> BackfillRecord;
    GetBackfill: get_backfill(id: Id) -> Option<BackfillRecord>;
    UpdateBackfill: update_backfill(id: Id, body: BackfillBody) -> Option<BackfillRecord>;
    DeleteBackfill: delete_backfill(id: Id) -> ();
    AcknowledgeBackfill: acknowledge_backfill(id: Id, assignment: Bytes) -> Option<Acknowledged>;
    ScanBackfills: scan_backfills(from: Option<Text>) -> Scanned<Vec<BackfillRecord>>;

    ReadLog: read_log(after: Option<Cursor>) -> LogPage;
    Measure: measure() -> Stored;
    Tidy: tidy() -> Time;
}
