//! Calls that the SDK never makes, but a module in another language could.

use matchwright_model::{Ticket, Time};

use super::{job::Checked, *};
use crate::bindings::wire::Strings;

/// A run of three tickets, with a proposal of the first two.
fn job() -> Job {
    let ticket = |id: &str| Ticket::decode(id.into(), Time::default(), 1, Default::default());
    let tickets = ["a", "b", "c"].map(|id| ticket(id).unwrap().into()).into();
    let mut job = Job::new(Input { tickets, ..Input::default() }.into(), &Limits::default());
    job.propose(&[2], &[1, 1], &[0, 1]).unwrap();
    job
}

fn strings(utf8: &[u8], offsets: &[u32]) -> Strings {
    Strings { utf8: utf8.into(), offsets: offsets.into() }
}

#[test]
fn proposals_and_their_attachments_may_come_in_several_calls() {
    let mut job = job();
    job.propose(&[3], &[1, 0, 1], &[2, 0]).unwrap();
    job.explain("x".into(), &[1, 0], vec![1.0, 2.0]).unwrap();
    job.explain("y".into(), &[1], vec![3.0]).unwrap();
    let second = &job.finish().unwrap().proposals[1];
    assert_eq!(second.teams().collect::<Vec<_>>(), [&[2][..], &[], &[0]]);
    assert_eq!(second.explanation().collect::<Vec<_>>(), [("x", 1.0), ("y", 3.0)]);
}

#[test]
fn a_malformed_call_is_refused() {
    let says = |result: Checked, words: &str| {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    let one = strings(b"1", &[0, 1]);
    says(job().propose(&[2], &[1], &[0]), "as long as the sum");
    says(job().propose(&[2], &[u32::MAX, 2], &[0]), "as long as the sum");
    says(job().set_scores(&[0], vec![]), "equally long, but have 1 and 0");
    says(job().set_scores(&[1], vec![0.0]), "there is no proposal 1");
    says(job().set_bot_property("x".into(), &[0], &one), "there is no bot 0");
    says(job().set_player_property("x".into(), &[0], vec![3], &one), "no player in row 3");
    says(job().set_player_property("x".into(), &[9], vec![0], &one), "there is no proposal 9");
    says(job().set_match_property("x".into(), &[0], &strings(b"dust", &[0, 4])), "`x` is not JSON");
    says(job().give_up(&[3], &one), "no ticket in row 3");
    for broken in [
        strings(b"\xff", &[0, 1]),
        strings(b"ab", &[0, 3]),
        strings(b"ab", &[2, 1]),
        strings("é".as_bytes(), &[0, 1]),
    ] {
        says(job().give_up(&[2], &broken), "`strings` must hold UTF-8");
    }
}

#[test]
fn notices_are_few_and_short_and_have_plain_names() {
    let notice = |code: &str, numbers: usize| crate::bindings::wire::Notice {
        code: code.into(),
        text: format!("\n{}", "é".repeat(300)),
        numbers: (0..numbers).map(|place| (format!("n{place}"), 1.0)).collect(),
    };
    let refusal = |mut job: Job, notice| job.add_notice(notice).unwrap_err().to_string();
    for code in ["", "Slow", "too slow", &"x".repeat(65)] {
        assert!(refusal(job(), notice(code, 0)).contains("a-z, 0-9 and _"), "{code}");
    }
    assert!(refusal(job(), notice("slow", 9)).contains("over 8 numbers"));

    let full = || {
        let mut job = job();
        (0..8).for_each(|place| job.add_notice(notice(&format!("n{place}"), 0)).unwrap());
        job
    };
    assert!(refusal(full(), notice("ninth", 0)).contains("over 8 notices"));
    let mut job = full();
    job.add_notice(notice("n0", 8)).unwrap();
    let notices = job.finish().unwrap().notices;
    assert_eq!((notices.len(), &*notices[7].code, notices[7].numbers.len()), (8, "n0", 8));
    assert_eq!(notices[7].text, format!("\\n{}", "é".repeat(249)));
}
