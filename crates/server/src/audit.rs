//! Who changed what, and when: a bounded list on a shelf, and a line in the server's log.

use bytes::Bytes;
use matchwright_proto::v1::{AuditEvent, AuditEvents, audit_event::Action};
use matchwright_store::{Error, Shelf, ShelfTable};
use prost::Message;

/// The list is one entry, which each change rewrites whole.
const EVENTS_KEPT: usize = 1_000;
const ENTRY: &str = "events";

/// The entry's first byte. The rest is an `AuditEvents`.
const FORMAT: u8 = 1;

/// Notes a change that has been made, and so cannot fail: the log has it even if the shelf is away.
pub async fn record(shelf: &Shelf, tenant: &str, event: AuditEvent) {
    _ = try_record(shelf, tenant, event).await;
}

/// As `record`, for a change whose repeat would `restore` its event.
pub async fn try_record(shelf: &Shelf, tenant: &str, event: AuditEvent) -> Result<(), Error> {
    let AuditEvent { actor, subject, detail, .. } = &event;
    let action = event.action().as_str_name();
    log(tenant, actor, action, subject, detail);
    let kept = shelf.edit_entry(ShelfTable::Audit, ENTRY, |stored| {
        let mut all = decode(stored)?;
        // A repeat on another server may have come first.
        if !all.events.contains(&event) {
            make_room(&mut all.events);
            all.events.insert(0, event.clone());
        }
        Ok(encode(&all))
    });
    kept.await.inspect_err(|error| {
        tracing::error!(tenant, action, subject, %error, "a change is missing from the audit list");
    })
}

/// Puts an earlier change's event in its place, unless it is there or was pushed out.
pub async fn restore(shelf: &Shelf, event: AuditEvent) -> Result<(), Error> {
    let time = |it: &AuditEvent| it.time.map(|time| (time.seconds, time.nanos));
    let place_in = |all: &[AuditEvent]| {
        let is_same = |it: &AuditEvent| {
            (it.time, it.action, &it.subject) == (event.time, event.action, &event.subject)
        };
        let place = all.iter().position(|it| time(it) < time(&event)).unwrap_or(all.len());
        let was_pushed_out = all.len() >= EVENTS_KEPT
            && !all[place..].iter().any(|older| is_correction(older) == is_correction(&event));
        (!was_pushed_out && !all.iter().any(is_same)).then_some(place)
    };
    if place_in(&list(shelf, 0).await?.events).is_none() {
        return Ok(());
    }
    let restored = shelf.edit_entry(ShelfTable::Audit, ENTRY, |stored| {
        let mut all = decode(stored)?;
        if let Some(place) = place_in(&all.events) {
            make_room(&mut all.events);
            all.events.insert(place.min(all.events.len()), event.clone());
        }
        Ok(encode(&all))
    });
    restored.await
}

/// The line that every change leaves. Those that come by the thousand leave nothing else.
pub fn log(tenant: &str, actor: &str, action: &str, subject: &str, detail: &str) {
    tracing::info!(tenant, actor, action, subject, detail, "audit");
}

fn is_correction(event: &AuditEvent) -> bool {
    use Action::{AdjustRating, AmendResult, BanPlayer, LiftBan};
    matches!(event.action(), AdjustRating | AmendResult | BanPlayer | LiftBan)
}

/// Drops the oldest of whichever kind has more, so that a wave of refunds pushes out no deploy.
fn make_room(events: &mut Vec<AuditEvent>) {
    while events.len() >= EVENTS_KEPT {
        let kind = 2 * events.iter().filter(|it| is_correction(it)).count() > events.len();
        events.remove(events.iter().rposition(|it| is_correction(it) == kind).unwrap_or(0));
    }
}

/// Lets `scrub` take an erased player out of each event.
pub async fn rewrite(shelf: &Shelf, scrub: impl Fn(&mut AuditEvent)) -> Result<(), Error> {
    let scrubbed = |mut all: AuditEvents| {
        all.events.iter_mut().for_each(&scrub);
        all
    };
    let all = list(shelf, 0).await?;
    if scrubbed(all.clone()) == all {
        return Ok(());
    }
    shelf
        .edit_entry(ShelfTable::Audit, ENTRY, |stored| Ok(encode(&scrubbed(decode(stored)?))))
        .await
}

/// Newest first. A `limit` of 0 is none.
pub async fn list(shelf: &Shelf, limit: u32) -> Result<AuditEvents, Error> {
    let mut all = decode(shelf.entry(ShelfTable::Audit, ENTRY).await?)?;
    if limit > 0 {
        all.events.truncate(limit as usize);
    }
    Ok(all)
}

fn encode(all: &AuditEvents) -> Bytes {
    [vec![FORMAT], all.encode_to_vec()].concat().into()
}

fn decode(stored: Option<Bytes>) -> Result<AuditEvents, Error> {
    let unreadable = |cause| Error::Failed(format!("the audit list cannot be read: {cause}"));
    match stored.as_deref() {
        None => Ok(AuditEvents::default()),
        Some([FORMAT, events @ ..]) => {
            AuditEvents::decode(events).map_err(|error| unreadable(error.to_string()))
        }
        Some(_) => Err(unreadable("it is damaged, or takes a later Matchwright".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(number: usize) -> AuditEvent {
        AuditEvent { subject: number.to_string(), ..AuditEvent::default() }
    }

    #[tokio::test]
    async fn the_oldest_events_make_way() {
        let shelf = Shelf::default();
        let full = AuditEvents { events: (0..EVENTS_KEPT).rev().map(event).collect() };
        let stored = [vec![FORMAT], full.encode_to_vec()].concat();
        shelf.swap_entry(ShelfTable::Audit, ENTRY, None, Some(stored.into())).await.unwrap();
        record(&shelf, "acme", event(1_000)).await;
        record(&shelf, "acme", event(1_001)).await;

        assert_eq!(
            list(&shelf, 0).await.unwrap().events,
            Vec::from_iter((2..1_002).rev().map(event))
        );
        assert_eq!(list(&shelf, 1).await.unwrap().events, [event(1_001)]);
    }

    #[tokio::test]
    async fn a_missed_event_is_restored_in_its_place_and_one_pushed_out_is_not() {
        let at = |number: usize| {
            let time = matchwright_model::Time::from_micros(number as i64);
            AuditEvent { time: Some(time.into()), ..event(number) }
        };
        let shelf = Shelf::default();
        let events = (1..=EVENTS_KEPT + 1).rev().filter(|&number| number != 7).map(at).collect();
        let stored = Some(encode(&AuditEvents { events }));
        shelf.swap_entry(ShelfTable::Audit, ENTRY, None, stored).await.unwrap();
        for number in [7, 7, 1] {
            restore(&shelf, at(number)).await.unwrap();
        }
        let expected = Vec::from_iter((2..=EVENTS_KEPT + 1).rev().map(at));
        assert_eq!(list(&shelf, 0).await.unwrap().events, expected);
    }

    #[test]
    fn a_wave_of_refunds_pushes_out_only_refunds() {
        let refund = |number| AuditEvent { action: Action::AdjustRating.into(), ..event(number) };
        let mut events = Vec::from_iter((1..EVENTS_KEPT).rev().map(refund).chain([event(0)]));
        make_room(&mut events);
        assert_eq!(events[EVENTS_KEPT - 3..], [refund(2), event(0)]);
    }

    #[tokio::test]
    async fn a_list_of_a_later_format_is_left_as_it_is() {
        let (shelf, later) = (Shelf::default(), Some(Bytes::from_static(&[2, 0])));
        shelf.swap_entry(ShelfTable::Audit, ENTRY, None, later.clone()).await.unwrap();
        record(&shelf, "acme", event(0)).await;
        assert_eq!(shelf.entry(ShelfTable::Audit, ENTRY).await.unwrap(), later);
        assert!(list(&shelf, 0).await.unwrap_err().to_string().contains("later Matchwright"));
    }
}
