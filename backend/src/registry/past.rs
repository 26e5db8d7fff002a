//! What became of a ticket that only history remembers.

use matchwright_model::Time;
use matchwright_proto::v1::{self, finding::Cause, ticket::State, ticket_event::Kind};

use crate::figures;

pub(super) fn explain(trail: v1::TicketTrail) -> v1::TicketExplanation {
    let of_kind = |kind: Kind| trail.events.iter().filter(move |event| event.kind() == kind);
    let ended = trail.events.iter().find_map(|event| Some((event, ending(event)?)));
    let (last, (state, text)) = match ended {
        Some((event, ending)) => (Some(event), ending),
        None => {
            let text = "The store no longer has it, and history has no record of its end.";
            (trail.events.last(), (State::Unspecified, text.into()))
        }
    };
    let mut texts = vec![text];
    let releases = Vec::from_iter(of_kind(Kind::Released).map(|event| words(&event.reason)));
    if let Some(latest) = releases.last() {
        texts.push(match releases.len() {
            1 => format!("Before that, a match fell through: {latest}."),
            count => format!("Before that, {count} matches fell through. In the last, {latest}."),
        });
    }
    let search = of_kind(Kind::Widened).next_back().map(|event| v1::Search {
        windows: event.windows.clone(),
        approximate: !event.reason.is_empty(),
        ..Default::default()
    });
    let time = |event: Option<&v1::TicketEvent>| event.and_then(|it| it.time).map(Time::from);
    let elapsed = time(last).zip(time(trail.events.first())).map(|(end, start)| end.since(start));
    let finding = |text| v1::Finding { cause: Cause::NotSearching.into(), text };
    let matched = last.filter(|_| state == State::Assigned);
    v1::TicketExplanation {
        ticket_id: trail.id.clone(),
        state: state.into(),
        queue: trail.queue.clone(),
        elapsed_seconds: elapsed.unwrap_or_default().as_secs_f64(),
        findings: texts.into_iter().map(finding).collect(),
        match_id: matched.map(|event| event.match_id.clone()).unwrap_or_default(),
        windows: figures::windows(
            &Vec::from_iter(search.iter().flat_map(|it| it.windows.clone())),
            &[],
        ),
        search,
        ..Default::default()
    }
}

fn ending(event: &v1::TicketEvent) -> Option<(State, String)> {
    let because = match event.reason.as_str() {
        "" => ".".into(),
        reason => format!(": {}.", words(reason).trim_end_matches('.')),
    };
    Some(match event.kind() {
        Kind::Matched => (State::Assigned, "It has been assigned.".into()),
        Kind::Cancelled | Kind::Declined => {
            (State::Cancelled, format!("It was cancelled{because}"))
        }
        Kind::TimedOut => (State::Expired, format!("It has expired{because}")),
        _ => return None,
    })
}

fn words(reason: &str) -> &str {
    match reason {
        "released" => "its director gave it back",
        "lapsed" => "its director did not assign it in time",
        "other_left" => "another ticket left",
        "other_declined" => "another player declined",
        "other_no_show" => "another player did not answer the ready check",
        "backfill_closed" => "the open seats were withdrawn",
        "declined" => "a player of it declined the ready check",
        "no_show" => "a player of it did not answer the ready check",
        "outlived" => "it outlived tickets.lifetime",
        "vanished" => "it missed its heartbeats",
        "gave_up" => "its function gave it up",
        other => other.strip_prefix("gave_up: ").unwrap_or(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explained(events: &[(Kind, i64, &str)]) -> (State, f64, String) {
        let event = |&(kind, seconds, reason): &(Kind, i64, &str)| v1::TicketEvent {
            kind: kind.into(),
            time: Some(Time::from_micros(seconds * 1_000_000).into()),
            reason: reason.into(),
            ..Default::default()
        };
        let events = [(Kind::Queued, 10, "")].iter().chain(events).map(event).collect();
        let it = explain(v1::TicketTrail { events, ..Default::default() });
        let texts = Vec::from_iter(it.findings.iter().map(|finding| finding.text.as_str()));
        (it.state(), it.elapsed_seconds, texts.join(" "))
    }

    #[test]
    fn it_tells_how_a_ticket_ended_and_what_fell_through() {
        let events =
            [(Kind::Released, 12, "other_declined"), (Kind::TimedOut, 40, "gave_up: too far")];
        let text = "It has expired: too far. Before that, a match fell through: another player \
                    declined.";
        assert_eq!(explained(&events), (State::Expired, 30.0, text.into()));

        let deleted_later = [(Kind::Matched, 13, ""), (Kind::Cancelled, 90, "")];
        assert_eq!(
            explained(&deleted_later),
            (State::Assigned, 3.0, "It has been assigned.".into())
        );
        assert_eq!(explained(&[(Kind::Proposed, 11, "")]).0, State::Unspecified);
    }
}
