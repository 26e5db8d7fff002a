use std::time::Duration;

use matchwright_model::{BackfillBody, Joiners, PrivateEntry, SeatIndex, Time};
use matchwright_testkit::{fuzz, fuzz_text};

use super::*;
use crate::records::{Change, Cursor, Joining, OpenSeat, Shortfall};

/// Whatever is read is written back in a form that reads the same.
fn reads<T: Pack>(mut bytes: &[u8]) -> bool {
    let Some(packed) = T::unpack(&mut bytes).map(|record| record.packed()) else { return false };
    assert_eq!(T::unpack(&mut &*packed).map(|record| record.packed()), Some(packed));
    true
}

#[test]
fn fuzz_stored_records() {
    let (time, index) = (Time::from_micros(1_798_000_000_123_457), SeatIndex { team: 0, seat: 1 });
    let (players, window) = (vec![Text::from("ann")], Duration::from_secs(3));
    let awaited = [("t".into(), players.clone())].into();
    let game = Match {
        check: Some(Check { window, deadline: Some(time), awaited, players: 2, missing: 1 }),
        joins: Some(Joining {
            match_id: "m".into(),
            generation: 1,
            seats: vec![(index, "ann".into())],
        }),
        private: vec![PrivateEntry {
            ticket: "t".into(),
            player: "ann".into(),
            data: "data".into(),
        }],
        joined: vec![Joiners { body: "roster".into(), seats: vec![index] }],
        shortfall: Some(Shortfall { places: vec![index], ..Shortfall::default() }),
        booking: Some(Booking { regions: vec!["eu".into()], ..Booking::default() }),
        ..Match::default()
    };
    let seats = vec![OpenSeat { index, role: "tank".into(), holder: None }];
    let mut entry = vec![0x92];
    time.pack(&mut entry);
    start_list(1, &mut entry);
    pack_change(Change::Backfill("b".into()), &mut entry);
    let samples = [
        Ticket { created: time, players, queue: Some("duel".into()), ..Ticket::default() }.packed(),
        game.packed(),
        Seats { seats, ..Seats::default() }.packed(),
        Backfill { body: BackfillBody::default(), ..Backfill::default() }.packed(),
        Meta::default().packed(),
        entry.into(),
    ];
    fuzz(20_000, &samples.map(Vec::from), |bytes| {
        reads::<Ticket>(bytes)
            | reads::<Match>(bytes)
            | reads::<Seats>(bytes)
            | reads::<Backfill>(bytes)
            | reads::<Outages>(bytes)
            | reads::<Meta>(bytes)
            | unpack_entry(bytes, &mut Vec::new()).is_some()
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
