//! Records, with the lookups that let a pool find its own without reading the rest.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;
use matchwright_model::{
    Backfill, Fields, Id, NumberRange, Pool, Segment, Text, Ticket, Time, Value,
};
use roaring::{MultiOps, RoaringBitmap};

pub(crate) trait Record {
    fn id(&self) -> &Id;
    fn fields(&self) -> &Fields;

    /// Where its pings are lowest.
    fn home(&self) -> Text {
        Text::default()
    }
}

impl Record for Ticket {
    fn id(&self) -> &Id {
        &self.id
    }

    fn fields(&self) -> &Fields {
        &self.fields
    }

    fn home(&self) -> Text {
        Segment::of(self, "", 1).region
    }
}

impl Record for Backfill {
    fn id(&self) -> &Id {
        &self.id
    }

    fn fields(&self) -> &Fields {
        &self.fields
    }
}

/// Where a record lies. Slots are reused, which keeps the bitmaps dense.
pub(crate) type Slot = u32;

/// Callers choose regions' names. Those past this many count as no region.
const HOMES: usize = 64;

/// A record's place in an index. These sort oldest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    sequence: u64,
    pub(crate) slot: Slot,
}

pub(crate) struct Searchable<R> {
    slots: Vec<Option<(u64, Arc<R>)>>,
    free: Vec<Slot>,
    by_id: HashMap<Id, Slot>,
    by_time: Ordered,
    by_number: HashMap<Text, Ordered>,
    by_label: HashMap<Label, RoaringBitmap>,
    pub(crate) by_home: HashMap<Text, RoaringBitmap>,
    native: RoaringBitmap,
}

/// Slots in the order of a value.
type Ordered = BTreeSet<(i64, Slot)>;

/// A string argument's name and value, or a tag alone.
type Label = (Text, Option<Text>);

impl<R> Default for Searchable<R> {
    fn default() -> Self {
        let (slots, free, by_id, by_time, by_number, by_label, by_home, native) =
            Default::default();
        Self { slots, free, by_id, by_time, by_number, by_label, by_home, native }
    }
}

impl<R: Record> Searchable<R> {
    /// Adds a record or replaces the one with its id. `sequence` is its place in order of arrival.
    pub(crate) fn insert(&mut self, sequence: u64, record: R) {
        self.remove(record.id());
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as Slot - 1
        });
        let fields = record.fields();
        self.by_id.insert(record.id().clone(), slot);
        self.by_time.insert((fields.create_time.micros(), slot));
        for (name, key) in numbers(fields) {
            self.by_number.entry(name.into()).or_default().insert((key, slot));
        }
        for label in labels(fields) {
            self.by_label.entry(label).or_default().insert(slot);
        }
        if fields.is_native {
            self.native.insert(slot);
        }
        let is_kept = |home: &Text| self.by_home.len() < HOMES || self.by_home.contains_key(home);
        let home = Some(record.home()).filter(is_kept).unwrap_or_default();
        self.by_home.entry(home).or_default().insert(slot);
        self.slots[slot as usize] = Some((sequence, Arc::new(record)));
    }

    pub(crate) fn remove(&mut self, id: &Id) {
        let Some(slot) = self.by_id.remove(id) else { return };
        let Some((_, record)) = self.slots[slot as usize].take() else { return };
        self.free.push(slot);
        let fields = record.fields();
        self.by_time.remove(&(fields.create_time.micros(), slot));
        self.native.remove(slot);
        // Callers choose the names, so one that falls out of use must leave nothing behind.
        self.by_home.retain(|_, slots| !(slots.remove(slot) && slots.is_empty()));
        for (name, key) in numbers(fields) {
            if self
                .by_number
                .get_mut(name)
                .is_some_and(|slots| slots.remove(&(key, slot)) && slots.is_empty())
            {
                self.by_number.remove(name);
            }
        }
        for label in labels(fields) {
            if self
                .by_label
                .get_mut(&label)
                .is_some_and(|slots| slots.remove(slot) && slots.is_empty())
            {
                self.by_label.remove(&label);
            }
        }
    }

    /// The pool's records, oldest first.
    pub(crate) fn select(&self, pool: &Pool) -> Vec<Place> {
        let mut hits: Vec<Place> = (self.candidates(pool).unwrap_or_default().into_iter())
            .filter_map(|slot| {
                let (sequence, record) = self.slots[slot as usize].as_ref()?;
                pool.selects(record.fields()).then_some(Place { sequence: *sequence, slot })
            })
            .collect();
        hits.sort_unstable();
        hits
    }

    /// The slots of a pool's records. Unless it has ranges, this reads none of them.
    pub(crate) fn members(&self, pool: &Pool) -> RoaringBitmap {
        if !pool.ranges.is_empty() || pool.created_after.or(pool.created_before).is_some() {
            let mut slots = self.candidates(pool).unwrap_or_default();
            slots.sort_unstable();
            let is_held = |slot: &Slot| {
                self.slots[*slot as usize].as_ref().is_some_and(|(_, it)| pool.selects(it.fields()))
            };
            return slots.into_iter().filter(is_held).collect();
        }
        let Some(mut bitmaps) = self.labelled(pool) else { return RoaringBitmap::new() };
        bitmaps.extend(pool.native_only.then_some(&self.native));
        if bitmaps.is_empty() { self.by_home.values().union() } else { bitmaps.intersection() }
    }

    pub(crate) fn place(&self, slot: Slot) -> Option<Place> {
        let (sequence, _) = self.slots.get(slot as usize)?.as_ref()?;
        Some(Place { sequence: *sequence, slot })
    }

    pub(crate) fn find(&self, id: &Id) -> Option<Place> {
        self.place(*self.by_id.get(id)?)
    }

    /// `None` once the record has left its place.
    pub(crate) fn record(&self, place: Place) -> Option<&Arc<R>> {
        let (sequence, record) = self.slots.get(place.slot as usize)?.as_ref()?;
        (*sequence == place.sequence).then_some(record)
    }

    /// The records of hits found since the last change.
    pub(crate) fn records(&self, hits: &[Place]) -> Vec<Arc<R>> {
        hits.iter()
            .filter_map(|hit| Some(self.slots[hit.slot as usize].as_ref()?.1.clone()))
            .collect()
    }

    /// The slots worth checking, or `None` when some filter holds for nothing. The work follows
    /// whichever is smaller: what all the labels select together, or the narrowest range.
    fn candidates(&self, pool: &Pool) -> Option<Vec<Slot>> {
        let bitmaps = self.labelled(pool)?;
        let after = pool.created_after.map_or(i64::MIN, |time| time.micros().saturating_add(1));
        let before =
            pool.created_before.map_or(i64::MAX, |time: Time| time.micros().saturating_sub(1));
        let mut ranges = vec![between(&self.by_time, after, before)?];
        for range in &pool.ranges {
            let (low, high) = key_bounds(range)?;
            ranges.push(between(self.by_number.get(&range.name)?, low, high)?);
        }

        // Where one range is narrower than any label, intersecting the labels would cost more.
        let smallest_label = bitmaps.iter().map(|slots| slots.len()).min().unwrap_or(u64::MAX);
        if let Some(narrow) = shortest(&ranges, smallest_label / BITMAP_SPEEDUP) {
            return Some(narrow.collect());
        }
        let labelled = bitmaps.intersection();
        Some(match shortest(&ranges, labelled.len()) {
            Some(narrow) => narrow.filter(|&slot| labelled.contains(slot)).collect(),
            None => labelled.iter().collect(),
        })
    }

    /// A bitmap for each text and tag that a pool asks for, or `None` if no record has one of them.
    fn labelled(&self, pool: &Pool) -> Option<Vec<&RoaringBitmap>> {
        let equals = pool.equals.iter().map(|(name, value)| (name.clone(), Some(value.clone())));
        let labels = equals.chain(pool.tags.iter().map(|tag| (tag.clone(), None)));
        labels.map(|label| self.by_label.get(&label)).collect()
    }
}

/// Roughly how many slots a bitmap intersection passes in the time that a range takes for one.
const BITMAP_SPEEDUP: u64 = 256;

fn between(slots: &Ordered, low: i64, high: i64) -> Option<impl Iterator<Item = Slot> + Clone> {
    (low <= high).then(|| slots.range((low, Slot::MIN)..=(high, Slot::MAX)).map(|&(_, slot)| slot))
}

/// The shortest of `ranges`, if it has fewer than `limit` slots. They are walked side by side,
/// because a tree cannot count a range without walking it.
fn shortest<I: Iterator + Clone>(ranges: &[I], limit: u64) -> Option<I> {
    let mut walkers = ranges.to_vec();
    let ended =
        (0..limit).find_map(|_| walkers.iter_mut().position(|walker| walker.next().is_none()))?;
    Some(ranges[ended].clone())
}

fn numbers(fields: &Fields) -> impl Iterator<Item = (&str, i64)> {
    fields.attributes.iter().filter_map(|(name, value)| match value {
        Value::Number(number) => Some((name, sort_key(*number)?)),
        _ => None,
    })
}

fn labels(fields: &Fields) -> impl Iterator<Item = Label> {
    let texts = fields.attributes.iter().filter_map(|(name, value)| match value {
        Value::Text(text) => Some((name.into(), Some(text.clone()))),
        _ => None,
    });
    texts.chain(fields.tags.iter().map(|tag| (tag.clone(), None)))
}

/// An integer that sorts as the number does, the same for both zeros. NaN is in no range.
fn sort_key(number: f64) -> Option<i64> {
    let magnitude = number.abs().to_bits() as i64;
    (!number.is_nan()).then_some(if number < 0.0 { -magnitude } else { magnitude })
}

fn key_bounds(range: &NumberRange) -> Option<(i64, i64)> {
    Some((
        sort_key(range.min)? + i64::from(range.exclude_min),
        sort_key(range.max)? - i64::from(range.exclude_max),
    ))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

    use super::*;

    #[derive(Clone)]
    struct Row(Id, Fields);

    impl Record for Row {
        fn id(&self) -> &Id {
            &self.0
        }

        fn fields(&self) -> &Fields {
            &self.1
        }
    }

    const NUMBERS: [f64; 9] =
        [f64::NEG_INFINITY, -2.5, -1.0, -0.0, 0.0, 5e-324, 1.0, f64::INFINITY, f64::NAN];

    fn some<T>(random: &mut StdRng, mut make: impl FnMut(&mut StdRng, Text) -> T) -> Vec<T> {
        let names: Vec<_> = ["a", "b"].into_iter().filter(|_| random.random_bool(0.5)).collect();
        names.into_iter().map(|name| make(random, name.into())).collect()
    }

    fn number(random: &mut StdRng) -> f64 {
        *NUMBERS.choose(random).unwrap()
    }

    fn text(random: &mut StdRng) -> Text {
        ["", "x"][random.random_range(0..2)].into()
    }

    fn random_fields(random: &mut StdRng, sequence: u64) -> Fields {
        let numbers = some(random, |random, name| (name, Value::Number(number(random))));
        let texts = some(random, |random, name| (name, Value::Text(text(random))));
        Fields {
            create_time: Time::from_micros(sequence as i64 / 3),
            attributes: numbers.into_iter().chain(texts).collect(),
            tags: some(random, |_, name| name).into(),
            is_native: random.random(),
        }
    }

    fn random_pool(random: &mut StdRng) -> Pool {
        let mut time =
            || random.random_bool(0.2).then(|| Time::from_micros(random.random_range(0..1_000)));
        Pool {
            created_after: time(),
            created_before: time(),
            ranges: some(random, |random, name| {
                let (exclude_min, exclude_max) = random.random();
                NumberRange {
                    name,
                    min: number(random),
                    max: number(random),
                    exclude_min,
                    exclude_max,
                }
            }),
            equals: some(random, |random, name| (name, text(random))),
            tags: some(random, |_, name| name),
            native_only: random.random_bool(0.2),
            ..Pool::default()
        }
    }

    #[test]
    fn selection_equals_a_scan_and_removal_leaves_nothing() {
        let mut random = StdRng::seed_from_u64(7);
        let (mut table, mut rows) = (Searchable::default(), BTreeMap::new());
        let mut found = 0;
        for _ in 0..5_000 {
            let sequence = random.random_range(0..3_000);
            let row = Row(sequence.to_string().into(), random_fields(&mut random, sequence));
            if random.random_bool(0.2) {
                table.remove(&row.0);
                rows.remove(&sequence);
            } else {
                table.insert(sequence, row.clone());
                rows.insert(sequence, row);
            }
            if random.random_bool(0.2) {
                let pool = random_pool(&mut random);
                let scanned: Vec<_> =
                    rows.values().filter(|row| pool.selects(&row.1)).map(|row| &row.0).collect();
                let selected = table.records(&table.select(&pool));
                assert_eq!(
                    selected.iter().map(|row| &row.0).collect::<Vec<_>>(),
                    scanned,
                    "{pool:?}"
                );
                let slots = scanned.iter().map(|id| table.by_id[*id]);
                assert_eq!(table.members(&pool), RoaringBitmap::from_iter(slots), "{pool:?}");
                found += scanned.len();
            }
        }
        assert!(found > 10_000, "the pools selected too little to show anything: {found}");

        rows.values().for_each(|row| table.remove(&row.0));
        assert_eq!(
            table.by_id.len() + table.by_time.len() + table.by_number.len() + table.by_label.len(),
            0
        );
        assert!(table.by_home.is_empty() && table.native.is_empty());
    }

    #[test]
    fn a_narrow_pool_looks_at_no_more_than_its_answer() {
        let mut table = Searchable::default();
        for number in 0..10_000u32 {
            let side = Value::Text(["even", "odd"][number as usize % 2].into());
            let attributes = [("n".into(), Value::Number(number.into())), ("side".into(), side)]
                .into_iter()
                .collect();
            let tags = (number % 2 == 0 || number == 7).then(|| "tag".into()).into_iter().collect();
            table.insert(
                number.into(),
                Row(number.to_string().into(), Fields { attributes, tags, ..Fields::default() }),
            );
        }
        let range = |min, max| NumberRange {
            name: "n".into(),
            min,
            max,
            exclude_min: false,
            exclude_max: true,
        };
        let odd = vec![("side".into(), "odd".into())];
        for (pool, answer) in [
            (Pool { ranges: vec![range(0.0, 1e9), range(50.0, 60.0)], ..Pool::default() }, 10),
            (Pool { ranges: vec![range(0.0, 100.0)], equals: odd.clone(), ..Pool::default() }, 50),
            (
                Pool {
                    ranges: vec![range(0.0, 1e9)],
                    equals: odd,
                    tags: vec!["tag".into()],
                    ..Pool::default()
                },
                1,
            ),
        ] {
            assert_eq!(
                (table.candidates(&pool).unwrap().len(), table.select(&pool).len()),
                (answer, answer)
            );
        }
    }
}
