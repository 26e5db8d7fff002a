use matchwright_proto::openmatch::{self, double_range_filter::Exclude};
use prost_types::Timestamp;

use crate::{Fields, Invalid, QUEUE_ARGUMENT, Text, Time, limits};

/// Filters that must all hold. The default pool selects everything.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pool {
    pub name: String,
    pub ranges: Vec<NumberRange>,
    /// String arguments, each with the value it must have.
    pub equals: Vec<(Text, Text)>,
    pub tags: Vec<Text>,
    /// Strict, like `created_before`.
    pub created_after: Option<Time>,
    pub created_before: Option<Time>,
    /// Leaves out what came through Open Match.
    pub native_only: bool,
}

/// Holds when the double argument `name` exists and lies in the range. NaN never does.
#[derive(Debug, Clone, PartialEq)]
pub struct NumberRange {
    pub name: Text,
    pub min: f64,
    pub max: f64,
    pub exclude_min: bool,
    pub exclude_max: bool,
}

impl NumberRange {
    pub fn contains(&self, value: f64) -> bool {
        let above = if self.exclude_min { value > self.min } else { value >= self.min };
        let below = if self.exclude_max { value < self.max } else { value <= self.max };
        above && below
    }
}

impl Pool {
    /// The pool of a queue with no filters of its own: the tickets that name it.
    pub fn of_queue(queue: &str) -> Self {
        Self {
            name: queue.into(),
            equals: vec![(QUEUE_ARGUMENT.into(), queue.into())],
            ..Self::default()
        }
    }

    /// Checks an Open Match pool. Error paths start inside it.
    pub fn from_open_match(pool: &openmatch::Pool) -> Result<Self, Invalid> {
        let filters = pool.double_range_filters.len()
            + pool.string_equals_filters.len()
            + pool.tag_present_filters.len();
        if filters > limits::POOL_FILTERS {
            let problem = format!(
                "there are {filters}, over the limit of {}; use fewer",
                limits::POOL_FILTERS
            );
            return Err(Invalid::new("filters", problem));
        }
        let ranges = pool.double_range_filters.iter().enumerate().map(|(place, filter)| {
            number_range(filter)
                .map_err(|error| error.within(&format!("double_range_filters[{place}]")))
        });
        let equals = pool.string_equals_filters.iter();
        Ok(Self {
            name: pool.name.clone(),
            ranges: ranges.collect::<Result<_, _>>()?,
            equals: equals
                .map(|filter| (filter.string_arg.as_str().into(), filter.value.as_str().into()))
                .collect(),
            tags: pool
                .tag_present_filters
                .iter()
                .map(|filter| filter.tag.as_str().into())
                .collect(),
            // Create times are whole microseconds, so rounding outwards keeps both bounds exact.
            created_after: bound("created_after", pool.created_after, |nanos| nanos / 1_000)?,
            created_before: bound("created_before", pool.created_before, |nanos| {
                (nanos + 999) / 1_000
            })?,
            native_only: false,
        })
    }

    pub fn selects(&self, fields: &Fields) -> bool {
        let attributes = &fields.attributes;
        (fields.is_native || !self.native_only)
            && self.created_after.is_none_or(|after| fields.create_time > after)
            && self.created_before.is_none_or(|before| fields.create_time < before)
            && self.equals.iter().all(|(name, value)| attributes.text(name) == Some(value))
            && self.tags.iter().all(|tag| fields.has_tag(tag))
            && self
                .ranges
                .iter()
                .all(|range| attributes.number(&range.name).is_some_and(|n| range.contains(n)))
    }
}

fn number_range(filter: &openmatch::DoubleRangeFilter) -> Result<NumberRange, Invalid> {
    let exclude = Exclude::try_from(filter.exclude).map_err(|_| {
        Invalid::new(
            "exclude",
            format!("{} is not known; use NONE, MIN, MAX or BOTH", filter.exclude),
        )
    })?;
    Ok(NumberRange {
        name: filter.double_arg.as_str().into(),
        min: filter.min,
        max: filter.max,
        exclude_min: matches!(exclude, Exclude::Min | Exclude::Both),
        exclude_max: matches!(exclude, Exclude::Max | Exclude::Both),
    })
}

fn bound(
    field: &str,
    given: Option<Timestamp>,
    to_micros: fn(i64) -> i64,
) -> Result<Option<Time>, Invalid> {
    let Some(Timestamp { seconds, nanos }) = given else { return Ok(None) };
    if !limits::TIMESTAMP_SECONDS.contains(&seconds) || !(0..1_000_000_000).contains(&nanos) {
        return Err(Invalid::new(
            field,
            "must lie in the years 1 to 9999, with nanos from 0 to 999999999",
        ));
    }
    // Go's zero time, which is how a Go client spells "unset".
    let unset = (seconds, nanos) == (*limits::TIMESTAMP_SECONDS.start(), 0);
    Ok((!unset).then(|| Time::from_micros(seconds * 1_000_000 + to_micros(nanos.into()))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(min: f64, max: f64, exclude: i32) -> Result<Pool, Invalid> {
        let filter = openmatch::DoubleRangeFilter { double_arg: "x".into(), min, max, exclude };
        Pool::from_open_match(&openmatch::Pool {
            double_range_filters: vec![filter],
            ..Default::default()
        })
    }

    fn created(after: Option<(i64, i32)>, before: Option<(i64, i32)>) -> Result<Pool, Invalid> {
        let stamp = |(seconds, nanos)| Timestamp { seconds, nanos };
        let pool = openmatch::Pool {
            created_after: after.map(stamp),
            created_before: before.map(stamp),
            ..Default::default()
        };
        Pool::from_open_match(&pool)
    }

    #[test]
    fn ranges_follow_their_bounds() {
        const INF: f64 = f64::INFINITY;
        for (min, max, exclude, value, selected) in [
            (1.0, 2.0, Exclude::None, 1.0, true),
            (1.0, 2.0, Exclude::None, 2.0, true),
            (1.0, 2.0, Exclude::Min, 1.0, false),
            (1.0, 2.0, Exclude::Min, 2.0, true),
            (1.0, 2.0, Exclude::Max, 2.0, false),
            (1.0, 2.0, Exclude::Both, 1.5, true),
            (1.0, 1.0, Exclude::Max, 1.0, false),
            (2.0, 1.0, Exclude::None, 1.5, false),
            (0.0, 0.0, Exclude::None, -0.0, true),
            (-INF, INF, Exclude::None, INF, true),
            (-INF, INF, Exclude::Max, INF, false),
            (-INF, INF, Exclude::None, f64::NAN, false),
            (f64::NAN, INF, Exclude::None, 1.0, false),
        ] {
            let pool = range(min, max, exclude.into()).unwrap();
            assert_eq!(
                pool.ranges[0].contains(value),
                selected,
                "{value} in {min}..{max} {exclude:?}"
            );
            assert!(!pool.selects(&Fields::default()), "the argument must exist");
        }
    }

    #[test]
    fn time_bounds_are_strict_to_the_nanosecond() {
        let fields = Fields { create_time: Time::from_micros(10_000_001), ..Fields::default() };
        for (after, before, selected) in [
            (Some((10, 999)), None, true),
            (Some((10, 1_000)), None, false),
            (None, Some((10, 1_000)), false),
            (None, Some((10, 1_001)), true),
            (None, Some((0, 0)), false),
            (None, Some((-62_135_596_800, 0)), true),
        ] {
            assert_eq!(
                created(after, before).unwrap().selects(&fields),
                selected,
                "{after:?} {before:?}"
            );
        }
    }

    #[test]
    fn mistakes_name_their_field() {
        let message = |result: Result<Pool, Invalid>| result.unwrap_err().to_string();
        assert!(
            message(range(0.0, 1.0, 9))
                .starts_with("double_range_filters[0].exclude: 9 is not known")
        );
        assert!(message(created(Some((0, -1)), None)).starts_with("created_after: "));
        assert!(message(created(None, Some((i64::MAX, 0)))).starts_with("created_before: "));
    }
}
