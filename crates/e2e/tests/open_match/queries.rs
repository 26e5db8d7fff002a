//! Filters and pages, alike for tickets, their ids and backfills.

use om::double_range_filter::Exclude;
use prost_types::Timestamp;

use super::*;

on_both_stores!(
    filters_select_tickets_and_backfills_alike,
    create_time_bounds_are_strict_to_the_nanosecond,
    a_bad_pool_is_refused_and_not_ignored,
    pages_are_full_and_oldest_first_and_nothing_is_no_page,
    a_page_of_large_tickets_fits_a_clients_default_limit,
);

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn range(min: f64, max: f64, exclude: impl Into<i32>) -> om::Pool {
    let filter =
        om::DoubleRangeFilter { double_arg: "x".into(), min, max, exclude: exclude.into() };
    om::Pool { double_range_filters: vec![filter], ..Default::default() }
}

fn equals(name: &str, value: &str) -> om::Pool {
    let filter = om::StringEqualsFilter { string_arg: name.into(), value: value.into() };
    om::Pool { string_equals_filters: vec![filter], ..Default::default() }
}

fn all_of<const N: usize>(pools: [om::Pool; N]) -> om::Pool {
    pools.into_iter().fold(om::Pool::default(), |mut all, pool| {
        all.double_range_filters.extend(pool.double_range_filters);
        all.string_equals_filters.extend(pool.string_equals_filters);
        all.tag_present_filters.extend(pool.tag_present_filters);
        all
    })
}

fn created(after: Option<Timestamp>, before: Option<Timestamp>) -> om::Pool {
    om::Pool { created_after: after, created_before: before, ..Default::default() }
}

fn fields(x: Option<f64>, mode: Option<&str>, tags: &[&str]) -> Option<om::SearchFields> {
    Some(om::SearchFields {
        double_args: x.map(|x| ("x".into(), x)).into_iter().collect(),
        string_args: mode.map(|mode| ("mode".into(), mode.into())).into_iter().collect(),
        tags: tags.iter().map(|&tag| tag.into()).collect(),
    })
}

/// The ids that each of the three queries gives.
async fn selected(rig: &Rig, pool: &om::Pool) -> [Vec<String>; 3] {
    let pool = || Some(pool.clone());
    let tickets = rig.ticket_pages(pool()).await.unwrap().concat();
    let backfills = rig.backfill_pages(pool()).await.unwrap().concat();
    [
        tickets.into_iter().map(|ticket| ticket.id).collect(),
        rig.id_pages(pool()).await.unwrap().concat(),
        backfills.into_iter().map(|backfill| backfill.id).collect(),
    ]
}

async fn filters_select_tickets_and_backfills_alike(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let subjects = [
        ("absent", None),
        ("empty", fields(None, None, &[])),
        ("-inf", fields(Some(-INF), None, &[])),
        ("-0", fields(Some(-0.0), Some(""), &[""])),
        ("1", fields(Some(1.0), Some("duel"), &["a"])),
        ("2", fields(Some(2.0), Some("Duel"), &["A", "b"])),
        ("3", fields(Some(3.0), Some("duel"), &["b", "a", "a"])),
        ("inf", fields(Some(INF), None, &[])),
        ("nan", fields(Some(NAN), None, &["ab"])),
    ];
    let mut names = std::collections::HashMap::new();
    for (name, search_fields) in subjects {
        let ticket = om::Ticket { search_fields: search_fields.clone(), ..Default::default() };
        let backfill = om::Backfill { search_fields, ..Default::default() };
        names.insert(rig.create(ticket).await.id, name);
        names.insert(rig.create_backfill(backfill).await.id, name);
    }

    for (pool, expected) in [
        (om::Pool::default(), "absent empty -inf -0 1 2 3 inf nan"),
        (range(1.0, 3.0, Exclude::None), "1 2 3"),
        (range(1.0, 3.0, Exclude::Min), "2 3"),
        (range(1.0, 3.0, Exclude::Max), "1 2"),
        (range(1.0, 3.0, Exclude::Both), "2"),
        (range(1.5, 1.75, Exclude::None), ""),
        (range(-INF, INF, Exclude::None), "-inf -0 1 2 3 inf"),
        (range(-INF, INF, Exclude::Min), "-0 1 2 3 inf"),
        (range(-INF, INF, Exclude::Max), "-inf -0 1 2 3"),
        (range(-INF, INF, Exclude::Both), "-0 1 2 3"),
        (range(INF, INF, Exclude::None), "inf"),
        (range(-INF, -INF, Exclude::None), "-inf"),
        (range(NAN, INF, Exclude::None), ""),
        (range(-INF, NAN, Exclude::None), ""),
        (range(NAN, NAN, Exclude::None), ""),
        (range(2.0, 2.0, Exclude::None), "2"),
        (range(2.0, 2.0, Exclude::Min), ""),
        (range(2.0, 2.0, Exclude::Max), ""),
        (range(2.0, 2.0, Exclude::Both), ""),
        (range(3.0, 1.0, Exclude::None), ""),
        (range(0.0, 0.0, Exclude::None), "-0"),
        (range(-1.0, 0.0, Exclude::Max), ""),
        (equals("mode", "duel"), "1 3"),
        (equals("Mode", "duel"), ""),
        (equals("mode", ""), "-0"),
        (equals("x", "1"), ""),
        (tagged("a"), "1 3"),
        (tagged(""), "-0"),
        (all_of([tagged("a"), tagged("b")]), "3"),
        (all_of([tagged("a"), tagged("unknown")]), ""),
        (all_of([equals("mode", "duel"), equals("mode", "Duel")]), ""),
        (all_of([range(1.0, 2.0, Exclude::None), range(2.0, 3.0, Exclude::None)]), "2"),
        (all_of([range(0.0, 2.0, Exclude::None), equals("mode", "duel"), tagged("a")]), "1"),
    ] {
        for found in selected(&rig, &pool).await {
            let found = Vec::from_iter(found.iter().map(|id| names[id]));
            assert_eq!(found.join(" "), expected, "{pool:?}");
        }
    }
}

async fn create_time_bounds_are_strict_to_the_nanosecond(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [ticket] = rig.tickets().await;
    let backfill = rig.create_backfill(Default::default()).await;
    let (epoch, unset) = (Timestamp::default(), Timestamp::date(1, 1, 1).unwrap());
    for (query, time) in [(0, ticket.create_time), (2, backfill.create_time)] {
        let at =
            |nanos| time.map(|time| Timestamp { nanos: time.nanos + nanos, ..time }.normalized());
        for (after, before, count) in [
            (at(-1), at(1), 1),
            (at(0), None, 0),
            (None, at(0), 0),
            (Some(epoch), None, 1),
            (None, Some(epoch), 0),
            (None, Some(unset), 1),
        ] {
            let found = selected(&rig, &created(after, before)).await;
            assert_eq!(found[query].len(), count, "{time:?} in {after:?}..{before:?}");
        }
    }
}

async fn a_bad_pool_is_refused_and_not_ignored(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let time = |seconds, nanos| Some(Timestamp { seconds, nanos });
    for (pool, part) in [
        (None, "pool: is required"),
        (Some(range(0.0, 1.0, 4)), "pool.double_range_filters[0].exclude"),
        (Some(created(time(0, -1), None)), "pool.created_after"),
        (Some(created(None, time(253_402_300_800, 0))), "pool.created_before"),
    ] {
        assert_invalid(rig.ticket_pages(pool.clone()).await, part);
        assert_invalid(rig.id_pages(pool.clone()).await, part);
        assert_invalid(rig.backfill_pages(pool).await, part);
    }
}

async fn pages_are_full_and_oldest_first_and_nothing_is_no_page(backing: Backing) {
    let rig = Rig::start(backing, &["query.page_size=10"]).await;
    let (mut tickets, mut backfills) = (Vec::new(), Vec::new());
    for count in [0, 20, 21] {
        while tickets.len() < count {
            tickets.extend(rig.tickets::<1>().await);
            backfills.push(rig.create_backfill(Default::default()).await);
        }
        let (pool, ids) = (|| Some(everything()), ids(&Vec::from_iter(&tickets)));
        assert_eq!(rig.ticket_pages(pool()).await.unwrap(), Vec::from_iter(tickets.chunks(10)));
        assert_eq!(rig.id_pages(pool()).await.unwrap(), Vec::from_iter(ids.chunks(10)));
        assert_eq!(rig.backfill_pages(pool()).await.unwrap(), Vec::from_iter(backfills.chunks(10)));
    }

    // A ticket that comes back has not lost its place.
    rig.claim(&[&tickets[0]]).await;
    rig.release(ids(&[&tickets[0]])).await;
    assert_eq!(rig.active().await, ids(&Vec::from_iter(&tickets)));
}

async fn a_page_of_large_tickets_fits_a_clients_default_limit(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let large = om::Ticket { extensions: ballast(100_000), ..Default::default() };
    for _ in 0..50 {
        rig.create(large.clone()).await;
    }
    let pages = rig.ticket_pages(Some(everything())).await.unwrap();
    assert_eq!(Vec::from_iter(pages.iter().map(Vec::len)), [41, 9]);
}
