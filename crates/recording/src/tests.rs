use std::{sync::Arc, time::Duration};

use matchwright_host::PoolRows;
use matchwright_model::{Backfill, BackfillBody, Pool, Seated, Ticket, Time, Value};
use matchwright_proto::openmatch;

use super::{read::unpack, write::pack, *};

fn search_fields(name: &str, value: f64) -> Option<openmatch::SearchFields> {
    Some(openmatch::SearchFields {
        double_args: [(name.into(), value)].into(),
        ..Default::default()
    })
}

fn ticket(id: &str, party_size: f64) -> Arc<Ticket> {
    let search_fields = search_fields("party_size", party_size);
    let body =
        Ticket::body_from_open_match(openmatch::Ticket { search_fields, ..Default::default() });
    Arc::new(Ticket::decode(id.into(), Time::from_micros(5), 3, body.unwrap()).unwrap())
}

fn made(teams: &[&[&str]], digest: u64) -> RecordedMatch {
    RecordedMatch {
        teams: teams.iter().map(|team| team.iter().map(|&id| id.into()).collect()).collect(),
        bots: 1,
        backfill: Some("open".into()),
        regions: vec!["eu".into()],
        score: Some(f64::NAN),
        explanation: vec![("gap".into(), 4.5)],
        notes: vec!["close".into()],
        digest,
    }
}

fn recording() -> Recording {
    let open =
        openmatch::Backfill { search_fields: search_fields("open", 2.0), ..Default::default() };
    let body = BackfillBody::from_open_match(&open).unwrap();
    let mut backfill = Backfill::decode("open".into(), Time::from_micros(2), 7, &body).unwrap();
    backfill.seated.push(Seated {
        id: "ann".into(),
        team: 1,
        arriving: true,
        own: [("skill".into(), Value::Number(0.1))].into_iter().collect(),
        shared: Arc::new(
            [("maps".into(), Value::TextList(["ice".into()].into()))].into_iter().collect(),
        ),
        rtt_ms: [("eu".into(), 20.5)].into(),
    });
    let module = |label: &str| ModuleId { label: label.into(), sha256: sha256(label.as_bytes()) };
    Recording {
        // Every field is spelt out, so that one added to the input cannot be forgotten here.
        input: Input {
            tickets: vec![ticket("a", 1.0), ticket("b", 2.0)],
            backfills: vec![Arc::new(backfill)],
            pools: vec![PoolRows {
                tickets: vec![0, 1],
                backfills: vec![0],
                ..PoolRows::of(&Pool::of_queue("duel"))
            }],
            name: "duel".into(),
            profile_extensions: [("mode".into(), prost_types::Any::default())].into(),
            parameters: r#"{"size":2}"#.into(),
            now: Time::from_micros(9),
            seed: u64::MAX,
            unavailable_regions: vec!["us".into()],
            recent_opponents: [("a".into(), vec!["b".into()])].into(),
            ping_ages: vec![Duration::from_nanos(1_500)],
            estimated_pings: [("b".into(), vec!["eu".into()])].into(),
            asked_about: vec![1, 0],
            memory: vec![0, 255].into(),
        },
        experiment: Some(matchwright_proto::v1::ExperimentSide {
            side: "b".into(),
            ..Default::default()
        }),
        function: module("duel@2"),
        evaluator: module("score@1"),
        evaluator_parameters: "{}".into(),
        limits: Limits { fuel_base: 7, ..Limits::default() },
        outcome: Outcome {
            error: Some("none really".into()),
            proposals: 3,
            matches: vec![made(&[&["a"], &["b"]], 1)],
            given_up: vec![("c".into(), "alone".into())],
            proposals_digest: 11,
            memory_digest: Some(12),
            notices_digest: Some(13),
        },
    }
}

#[test]
fn a_recording_comes_back_whole() {
    let decoded = Recording::decode(&recording().encode().unwrap()).unwrap();
    assert_eq!(format!("{decoded:?}"), format!("{:?}", recording()));
}

#[test]
fn another_file_is_refused_with_its_cause() {
    let file = recording().encode().unwrap();
    let changed = |change: fn(&mut Input)| {
        let mut recording = recording();
        change(&mut recording.input);
        recording.encode().unwrap()
    };
    for (file, cause) in [
        (Vec::new(), "not a recording"),
        (b"\0asm".to_vec(), "not a recording"),
        (b"MWROUND\x03".to_vec(), "in format 3"),
        (file[..file.len() - 1].to_vec(), "damaged"),
        (pack(&[]), "cut short"),
        (changed(|input| input.pools[0].tickets.push(2)), "a pool names rows"),
        (changed(|input| input.pools[0].backfills.push(0)), "a pool names rows"),
        (changed(|input| input.asked_about.push(2)), "asks about a ticket"),
    ] {
        let refusal = Recording::decode(&file).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{cause}: {refusal}");
    }
}

fn plain(recording: &Recording) -> Vec<u8> {
    unpack(&recording.encode().unwrap(), FILE_BYTES).unwrap().into()
}

#[test]
fn a_small_file_cannot_unpack_without_end() {
    assert_eq!(unpack(&pack(&[0; 1_000]), 1_000).unwrap().len(), 1_000);
    assert_eq!(unpack(&pack(&[0; 1_001]), 1_000).unwrap_err(), FormatError::TooLarge("bytes"));
    let empty_parts = Recording::read(vec![0; 1_000_001].into()).unwrap_err();
    assert_eq!(empty_parts, FormatError::TooLarge("tickets, pools and matches"));
}

#[test]
fn a_few_bytes_cannot_stand_for_millions_of_players() {
    let mut crowd = recording();
    crowd.input.tickets = vec![ticket("party", 256.0); 4_000];
    assert_eq!(crowd.encode().unwrap_err(), FormatError::TooLarge("players"));

    // The same, forged: parties of one, with their size rewritten.
    crowd.input.tickets = vec![ticket("party", 1.0); 4_000];
    let mut forged = plain(&crowd);
    for start in 0..forged.len() - 8 {
        if forged[start..].starts_with(&1f64.to_le_bytes()) {
            forged[start..start + 8].copy_from_slice(&256f64.to_le_bytes());
        }
    }
    assert_eq!(Recording::read(forged.into()).unwrap_err(), FormatError::TooLarge("players"));
}

#[test]
fn fuzz_recordings_name_only_rows_that_exist() {
    matchwright_testkit::fuzz(5_000, &[plain(&recording())], |plain| {
        let Ok(Recording { input, .. }) = Recording::read(plain.to_vec().into()) else {
            return false;
        };
        let mut rows = input.pools.iter().flat_map(|it| &it.tickets).chain(&input.asked_about);
        assert!(rows.all(|&row| row < input.tickets.len()));
        assert!(
            input.pools.iter().flat_map(|it| &it.backfills).all(|&row| row < input.backfills.len())
        );
        true
    });
}

#[test]
fn matches_correspond_by_who_plays_with_whom() {
    let outcome = |matches: Vec<_>| Outcome { matches, ..Outcome::default() };
    let first = outcome(vec![
        made(&[&["a"], &["b"]], 1),
        made(&[&["c", "d"], &["e"]], 2),
        made(&[&["f"]], 3),
    ]);
    let second = outcome(vec![
        made(&[&["g"]], 4),
        made(&[&["e"], &["d", "c"]], 5),
        made(&[&["a"], &["b"]], 1),
    ]);
    let found = first.compare(&second);
    assert_eq!((found.identical, found.same, found.changed[0].1.digest), (false, 1, 5));
    assert_eq!((found.only_first[0].digest, found.only_second[0].digest), (3, 4));

    assert!(first.compare(&first.clone()).identical);
    let mut reordered = first.clone();
    reordered.matches.reverse();
    for other in [
        reordered,
        Outcome { proposals_digest: 1, ..first.clone() },
        Outcome { memory_digest: Some(1), ..first.clone() },
        Outcome { notices_digest: Some(1), ..first.clone() },
    ] {
        let found = first.compare(&other);
        assert_eq!((found.identical, found.same), (false, 3));
    }
}
