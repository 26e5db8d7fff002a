//! One metric's series, of which users can cause only so many.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use prometheus_client::{
    encoding::{DescriptorEncoder, EncodeMetric},
    metrics::{MetricType, counter::ConstCounter, gauge::ConstGauge, histogram},
};

/// The labels whose values studios and players make up. A metric with any has `tenant` first.
const USER_LABELS: [&str; 4] = ["queue", "region", "band", "function"];
/// Replaces those values once a tenant is at its limit of series. No queue or function has such a name.
const FOLDED: &str = "(other)";
const VALUE_BYTES: usize = 100;
/// Joins a series' label values, none of which holds a control character.
const SEPARATOR: char = '\0';
/// After this long without news, a series with user labels gives up its place.
const IDLE_LIFE: Duration = Duration::from_secs(60 * 60);

/// The most series of one metric and one tenant. Zero while nothing is measured.
static MAX_SERIES: AtomicUsize = AtomicUsize::new(0);

pub(super) fn start_measuring(max_series: usize) {
    MAX_SERIES.store(max_series, Relaxed);
}

/// For callers whose labels or values take work to find.
pub fn is_measuring() -> bool {
    MAX_SERIES.load(Relaxed) > 0
}

/// A count since the process started, with `N` labels.
pub struct Counter<const N: usize>(pub(super) Family);

impl<const N: usize> Counter<N> {
    /// `name` lacks the `_total` that the format adds.
    pub(super) const fn new(
        name: &'static str,
        labels: &'static [&'static str; N],
        help: &'static str,
    ) -> Self {
        Self(Family::new(name, labels, help, Instrument::Counter))
    }

    pub fn add(&self, labels: [&str; N], amount: f64) {
        self.0.change(&labels, |series| series.number += amount);
    }

    /// For a count that is kept elsewhere.
    pub(crate) fn set_total(&self, labels: [&str; N], total: f64) {
        self.0.change(&labels, |series| series.number = total);
    }
}

/// A figure of one scrape, with `N` labels. It starts each from zero.
pub struct Gauge<const N: usize>(pub(super) Family);

impl<const N: usize> Gauge<N> {
    pub(super) const fn new(
        name: &'static str,
        labels: &'static [&'static str; N],
        help: &'static str,
    ) -> Self {
        Self(Family::new(name, labels, help, Instrument::Gauge))
    }

    pub fn add(&self, labels: [&str; N], amount: f64) {
        self.0.change(&labels, |series| series.number += amount);
    }

    /// Where several series share one label because of the limit, the highest value shows.
    pub fn raise_to(&self, labels: [&str; N], value: f64) {
        self.0.change(&labels, |series| series.number = series.number.max(value));
    }
}

/// A distribution, with `N` labels.
pub struct Histogram<const N: usize>(pub(super) Family);

impl<const N: usize> Histogram<N> {
    pub(super) const fn new(
        name: &'static str,
        labels: &'static [&'static str; N],
        bounds: &'static [f64],
        help: &'static str,
    ) -> Self {
        Self(Family::new(name, labels, help, Instrument::Histogram(bounds)))
    }

    pub fn observe(&self, labels: [&str; N], value: f64) {
        self.0.change(&labels, |series| {
            series.buckets.iter().for_each(|buckets| buckets.observe(value));
        });
    }
}

#[derive(Clone, Copy)]
enum Instrument {
    Counter,
    Gauge,
    Histogram(&'static [f64]),
}

pub(super) struct Family {
    name: &'static str,
    labels: &'static [&'static str],
    help: &'static str,
    kind: Instrument,
    state: Mutex<AllSeries>,
}

struct AllSeries {
    /// By their label values, joined.
    series: BTreeMap<Arc<str>, Series>,
    /// By tenant, how many of them have user labels that are not folded.
    places_taken: BTreeMap<String, usize>,
    /// Reused, so that changing a known series allocates nothing.
    key: String,
}

#[derive(Clone)]
struct Series {
    number: f64,
    buckets: Option<histogram::Histogram>,
    takes_a_place: bool,
    /// The first scrape after its last change.
    quiet_since: Option<Instant>,
}

impl Family {
    const fn new(
        name: &'static str,
        labels: &'static [&'static str],
        help: &'static str,
        kind: Instrument,
    ) -> Self {
        let state = AllSeries {
            series: BTreeMap::new(),
            places_taken: BTreeMap::new(),
            key: String::new(),
        };
        Self { name, labels, help, kind, state: Mutex::new(state) }
    }

    fn change(&self, values: &[&str], change: impl FnOnce(&mut Series)) {
        match MAX_SERIES.load(Relaxed) {
            0 => {}
            places => self.change_within(places, values, change),
        }
    }

    fn change_within(&self, places: usize, values: &[&str], change: impl FnOnce(&mut Series)) {
        let AllSeries { series, places_taken, key } = &mut *self.state.lock();
        join(values.iter().copied(), key);
        if let Some(known) = series.get_mut(key.as_str()) {
            known.quiet_since = None;
            return change(known);
        }
        let is_users = |label: &&str| USER_LABELS.contains(label);
        let mut takes_a_place = false;
        if self.labels.iter().any(is_users) {
            let taken = places_taken.entry(tenant_of(key).into()).or_default();
            takes_a_place = *taken < places;
            if takes_a_place {
                *taken += 1;
            } else {
                let labelled = self.labels.iter().zip(values);
                join(labelled.map(|(label, &it)| if is_users(label) { FOLDED } else { it }), key);
            }
        }
        let series = series.entry(key.as_str().into()).or_insert_with(|| {
            let buckets = match self.kind {
                Instrument::Histogram(bounds) => {
                    Some(histogram::Histogram::new(bounds.iter().copied()))
                }
                Instrument::Counter | Instrument::Gauge => None,
            };
            Series { number: 0.0, buckets, takes_a_place, quiet_since: None }
        });
        series.quiet_since = None;
        change(series);
    }

    /// Drops what the scrape that begins at `now` should not show.
    pub(super) fn tidy(&self, now: Instant) {
        let AllSeries { series, places_taken, .. } = &mut *self.state.lock();
        places_taken.clear();
        series.retain(|key, series| {
            let quiet_for = now - *series.quiet_since.get_or_insert(now);
            let is_idle = series.takes_a_place && quiet_for >= IDLE_LIFE;
            let stays = !is_idle && !matches!(self.kind, Instrument::Gauge);
            if stays && series.takes_a_place {
                *places_taken.entry(tenant_of(key).into()).or_default() += 1;
            }
            stays
        });
    }

    pub(super) fn encode(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let kind = match self.kind {
            Instrument::Counter => MetricType::Counter,
            Instrument::Gauge => MetricType::Gauge,
            Instrument::Histogram(_) => MetricType::Histogram,
        };
        let mut encoder = encoder.encode_descriptor(self.name, self.help, None, kind)?;
        // A copy, so that calls do not wait for the text to be written.
        let all = self.state.lock().series.clone();
        for (key, series) in all {
            let labels = Vec::from_iter(self.labels.iter().copied().zip(key.split(SEPARATOR)));
            let encoder = encoder.encode_family(&labels)?;
            match (series.buckets, self.kind) {
                (Some(buckets), _) => buckets.encode(encoder),
                (None, Instrument::Counter) => ConstCounter::new(series.number).encode(encoder),
                (None, _) => ConstGauge::new(series.number).encode(encoder),
            }?;
        }
        Ok(())
    }
}

fn join<'a>(values: impl Iterator<Item = &'a str>, key: &mut String) {
    key.clear();
    for value in values {
        let kept = value[..value.floor_char_boundary(VALUE_BYTES)].chars();
        key.extend(kept.map(|it| if it.is_control() { char::REPLACEMENT_CHARACTER } else { it }));
        key.push(SEPARATOR);
    }
}

fn tenant_of(key: &str) -> &str {
    key.split(SEPARATOR).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn family(kind: Instrument) -> Family {
        Family::new("tries", &["tenant", "region", "outcome"], "Tries.", kind)
    }

    fn count(family: &Family, values: [&str; 3]) {
        family.change_within(2, &values, |series| series.number += 1.0);
    }

    fn shown(family: &Family) -> Vec<String> {
        let state = family.state.lock();
        let line = |(key, series): (&Arc<str>, &Series)| {
            format!("{}{}", key.replace(SEPARATOR, " "), series.number)
        };
        state.series.iter().map(line).collect()
    }

    #[test]
    fn past_a_tenants_limit_its_user_labels_fold_and_nothing_is_lost() {
        let tries = family(Instrument::Counter);
        for region in 0..10_000 {
            count(&tries, ["red", &region.to_string(), "ok"]);
        }
        count(&tries, ["red", "0", "ok"]);
        count(&tries, ["red", "0", "full"]);
        count(&tries, ["blue", "eu", "ok"]);
        let expected = [
            "blue eu ok 1",
            "red (other) full 1",
            "red (other) ok 9998",
            "red 0 ok 2",
            "red 1 ok 1",
        ];
        assert_eq!(shown(&tries), expected);
    }

    #[test]
    fn an_idle_series_gives_up_its_place() {
        let (tries, start) = (family(Instrument::Counter), Instant::now());
        count(&tries, ["red", "idle", "ok"]);
        count(&tries, ["red", "busy", "ok"]);
        tries.tidy(start);
        count(&tries, ["red", "busy", "ok"]);
        tries.tidy(start + IDLE_LIFE);
        count(&tries, ["red", "new", "ok"]);
        count(&tries, ["red", "newer", "ok"]);
        assert_eq!(shown(&tries), ["red (other) ok 1", "red busy ok 2", "red new ok 1"]);
    }

    #[test]
    fn a_gauge_starts_each_scrape_empty() {
        let waiting = family(Instrument::Gauge);
        for regions in [["a", "b"], ["c", "d"]] {
            waiting.tidy(Instant::now());
            regions.into_iter().for_each(|region| count(&waiting, ["red", region, "ok"]));
        }
        assert_eq!(shown(&waiting), ["red c ok 1", "red d ok 1"]);
    }

    #[test]
    fn a_value_is_cut_and_cannot_pass_for_two() {
        let tries = family(Instrument::Counter);
        count(&tries, ["red", "a\0b\n", "ok"]);
        count(&tries, ["red", &"é".repeat(1_000), "ok"]);
        let expected =
            ["red a\u{fffd}b\u{fffd} ok 1".into(), format!("red {} ok 1", "é".repeat(50))];
        assert_eq!(shown(&tries), expected);
    }
}
