//! How many tickets wait in one queue, and for how long, by region and band.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use matchwright_config::QueueConfig;
use matchwright_model::{Segment, Ticket, Time, outlook::Waits};
use matchwright_notes::cut;
use matchwright_proto::v1;

pub(super) const OLDEST_TICKETS: usize = 25;

/// Players name the regions and supply the ratings, so there may be a segment for each ticket.
const SEGMENTS: usize = 200;

/// `tickets` are oldest first.
pub(super) fn of(
    name: &str,
    queue: &QueueConfig,
    tickets: &[Arc<Ticket>],
    waits: &Waits,
    now: Time,
) -> v1::QueueLoad {
    let waited = |ticket: &Ticket| now.since(ticket.fields.create_time).as_secs_f64();
    let segment_of = |ticket: &Ticket| {
        let Segment { region, band } = queue.segment_of(ticket);
        Segment { region: cut(&region, Waits::REGION_BYTES).into(), band }
    };

    let mut by_segment = BTreeMap::<Segment, v1::SegmentLoad>::new();
    for ticket in tickets {
        let load = by_segment.entry(segment_of(ticket)).or_default();
        load.tickets += 1;
        load.longest_wait_seconds.get_or_insert_with(|| waited(ticket));
    }
    for (segment, typical) in waits.typical_by_segment(now) {
        by_segment.entry(segment).or_default().typical_wait_seconds = Some(typical.as_secs_f64());
    }
    let mut segments = Vec::from_iter(by_segment);
    let omitted_segments = segments.len().saturating_sub(SEGMENTS) as u32;
    segments.sort_by_key(|(_, load)| Reverse(load.tickets));
    segments.truncate(SEGMENTS);
    segments.sort_by(|(a, _), (b, _)| a.cmp(b));
    let segments = segments.into_iter().map(|(segment, load)| v1::SegmentLoad {
        band: band_of(&segment),
        region: segment.region.into(),
        ..load
    });

    let oldest = tickets.iter().take(OLDEST_TICKETS).map(|ticket| {
        let segment = segment_of(ticket);
        v1::WaitingTicket {
            id: (&ticket.id).into(),
            queue: name.into(),
            band: band_of(&segment),
            region: segment.region.into(),
            players: ticket.players().len() as u32,
            wait_seconds: waited(ticket),
        }
    });
    v1::QueueLoad {
        queue: name.into(),
        tickets: tickets.len() as u32,
        players: tickets.iter().map(|ticket| ticket.players().len() as u32).sum(),
        longest_wait_seconds: tickets.first().map(|oldest| waited(oldest)),
        typical_wait_seconds: waits.typical(now).map(|typical| typical.as_secs_f64()),
        band_width: queue.band_width,
        segments: segments.collect(),
        omitted_segments,
        oldest_tickets: oldest.collect(),
    }
}

fn band_of(segment: &Segment) -> Option<i32> {
    segment.band.map(|low| low.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use matchwright_model::json::to_struct;
    use prost::Message;
    use serde_json::json;

    use super::*;

    const NOW: Time = Time::from_micros(1_000_000_000);

    fn ticket(region: &str, rating: f64, waited: i64) -> Arc<Ticket> {
        let player = v1::Player {
            id: "ann".into(),
            attributes: Some(to_struct(json!({"rating": rating}).as_object().unwrap())),
            rtt_ms: [(region.into(), 20.0)].into(),
            ..Default::default()
        };
        let request = v1::CreateTicketRequest { players: vec![player], ..Default::default() };
        let created = Time::from_micros(NOW.micros() - waited * 1_000_000);
        let body = Ticket::body_from_native(request).unwrap();
        Ticket::decode(format!("t{waited}").into(), created, 1, body).unwrap().into()
    }

    fn load(tickets: &[Arc<Ticket>], waits: &Waits) -> v1::QueueLoad {
        let definition = "function = 'duel'\nband_width = 100";
        let queue = QueueConfig::from_definition("duel", definition, None).unwrap();
        of("duel", &queue, tickets, waits, NOW)
    }

    #[test]
    fn waiting_and_matched_tickets_meet_in_their_segments() {
        let mut waits = Waits::default();
        let matched = [("eu", 2), ("eu", 4), ("eu", 9), ("sa", 70)].map(|(region, seconds)| {
            (Segment { region: region.into(), band: Some(1500) }, Duration::from_secs(seconds))
        });
        waits.record(&matched, NOW);
        let tickets = [ticket("us", 2210.0, 50), ticket("eu", 1599.0, 7), ticket("eu", 1500.0, 1)];

        let load = load(&tickets, &waits);
        assert_eq!((load.longest_wait_seconds, load.typical_wait_seconds), (Some(50.0), Some(9.0)));
        let cells = load.segments.iter().map(|it| {
            (&*it.region, it.band, it.tickets, it.longest_wait_seconds, it.typical_wait_seconds)
        });
        let expected = [
            ("eu", Some(1500), 2, Some(7.0), Some(4.0)),
            ("sa", Some(1500), 0, None, Some(70.0)),
            ("us", Some(2200), 1, Some(50.0), None),
        ];
        assert_eq!(Vec::from_iter(cells), expected);
    }

    #[test]
    fn made_up_regions_neither_swell_the_reply_nor_hide_a_full_segment() {
        let made_up = (0..10 * SEGMENTS).map(|n| ticket(&format!("{n:x<100}"), 1e300, 9));
        let tickets = Vec::from_iter(made_up.chain([2, 1].map(|waited| ticket("zz", 0.0, waited))));

        let load = load(&tickets, &Waits::default());
        assert_eq!((load.tickets, load.omitted_segments), (2_002, 1_801));
        assert_eq!(load.segments.last().map(|it| (&*it.region, it.tickets)), Some(("zz", 2)));
        assert!(load.encoded_len() < 24 << 10, "{}", load.encoded_len());
    }
}
