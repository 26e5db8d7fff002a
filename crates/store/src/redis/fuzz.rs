use std::time::Duration;

use bytes::Bytes;
use matchwright_model::Time;
use matchwright_testkit::{fuzz, fuzz_text};

use super::wire::{Decode, Encode};
use crate::{
    Created, Cursor, Opening, TicketRecord,
    feed::LogPage,
    records::{StoredMatch, StoredPlayer},
};

/// A MessagePack list.
macro_rules! list {
    ($($item:expr),*) => { vec![$(Box::new($item) as Box<dyn Encode>),*] };
}

impl Encode for Box<dyn Encode> {
    fn encode(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

fn packed(value: impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.encode(&mut bytes);
    bytes
}

fn reads<T: Decode>(mut bytes: &[u8]) -> bool {
    T::decode(&mut bytes).is_ok()
}

#[test]
fn fuzz_redis_records() {
    let (time, span) = (Time::from_micros(1_798_000_000_123_457), Duration::from_secs(3));
    let ticket = || {
        let check = list![span, 4_u64, 1_u64, vec!["ann"]];
        list!["t", 3_u64, 1_u64, 2_u64, time, span, "body", false, "m", false, 1_u64, false, check]
    };
    let seat = || (0_u64, 1_u64);
    let game = || {
        let private = vec![list!["t", "ann", "data"]];
        let record = list!["m", "roster", "server", "eu", private, "traits", 1_u64, false];
        (record, vec![("joiners", vec![seat()])])
    };
    let entry = Bytes::from(packed((
        time,
        vec![list!["t", 1_u64, "created", false, true, "duel", false, "later"]],
    )));
    let samples = [
        packed(ticket()),
        packed(("repeated", ticket())),
        packed(("cooling", ("ann", span))),
        packed(game()),
        packed(list![ticket(), game(), span]),
        packed(list![
            "m",
            1_u64,
            time,
            time,
            "body",
            vec!["ann"],
            vec![list![seat(), "tank", false]]
        ]),
        packed(list![false, vec![entry], true, time, list![1_u64, 2_u64, "token"]]),
    ];
    fuzz(20_000, &samples, |bytes| {
        let game = StoredMatch::decode(&mut &*bytes).map(StoredMatch::whole);
        game.is_ok()
            | reads::<TicketRecord>(bytes)
            | reads::<Created>(bytes)
            | reads::<StoredPlayer>(bytes)
            | reads::<Opening>(bytes)
            | reads::<LogPage>(bytes)
    });
}

/// Callers send these back, to resume a stream.
#[test]
fn fuzz_cursors() {
    fuzz_text(5_000, &["1798000000123-4-a1b2"], |text| {
        let Ok(cursor) = text.parse::<Cursor>() else { return false };
        assert_eq!(cursor.to_string().parse().ok(), Some(cursor));
        true
    });
}
