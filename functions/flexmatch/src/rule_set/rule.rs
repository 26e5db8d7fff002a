use super::{Expression, Timed};

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) name: String,
    pub(crate) test: Test,
    /// Whether every match must pass it. A sort does not, nor a plain rule that a compound names.
    pub(crate) binds: bool,
    /// Whether its verdict depends on the region.
    pub(crate) is_regional: bool,
    /// Whether its verdict is the same for every split of a match into teams.
    pub(crate) ignores_teams: bool,
}

#[derive(Debug)]
pub(crate) enum Test {
    Measured(Measured),
    BatchDistance { attribute: usize, is_text: bool, party: Aggregation, max: Timed<Option<f64>> },
    Latency(Latency),
    Compound(Statement),
    Sort(Sort),
}

impl Test {
    /// Its measurements, and its references of every age.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let measured = match self {
            Self::Measured(measured) => Some(measured),
            _ => None,
        };
        measured.into_iter().flat_map(|it| {
            it.measurements.iter().chain(it.reference.values().filter_map(Reference::expression))
        })
    }

    /// The bounds that expansions can set, by their keys.
    pub(crate) fn bounds(&self) -> Vec<(&'static str, &Timed<Option<f64>>)> {
        match self {
            Self::Measured(Measured { check, bounds: Bounds { min, max }, .. }) => {
                check.bound_keys().iter().copied().zip([min, max]).collect()
            }
            Self::BatchDistance { max, .. } => vec![("maxDistance", max)],
            Self::Latency(Latency { max, max_distance, .. }) => {
                vec![("maxLatency", max), ("maxDistance", max_distance)]
            }
            Self::Compound(_) | Self::Sort(_) => Vec::new(),
        }
    }

    pub(crate) fn bound_mut(&mut self, key: &str) -> Option<&mut Timed<Option<f64>>> {
        let place = self.bounds().iter().position(|(known, _)| *known == key)?;
        match (self, place) {
            (Self::Measured(measured), 0) => Some(&mut measured.bounds.min),
            (Self::Measured(measured), _) => Some(&mut measured.bounds.max),
            (Self::BatchDistance { max, .. } | Self::Latency(Latency { max, .. }), 0) => Some(max),
            (Self::Latency(latency), _) => Some(&mut latency.max_distance),
            _ => None,
        }
    }
}

/// A `distance`, `comparison` or `collection` rule.
#[derive(Debug)]
pub(crate) struct Measured {
    pub(crate) check: Check,
    pub(crate) measurements: Vec<Expression>,
    pub(crate) reference: Timed<Reference>,
    pub(crate) bounds: Bounds,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check {
    Distance,
    Comparison(Operation),
    /// With how a party's lists are merged, unless each member keeps their own.
    Collection(Counting, Option<Aggregation>),
}

impl Check {
    /// The keys of its lower and upper bound.
    pub(crate) fn bound_keys(self) -> &'static [&'static str] {
        match self {
            Self::Distance => &["minDistance", "maxDistance"],
            Self::Comparison(_) => &[],
            Self::Collection(..) => &["minCount", "maxCount"],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counting {
    Intersection,
    Contains,
    InReference,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aggregation {
    Avg,
    Min,
    Max,
    Union,
    Intersection,
}

#[derive(Debug, Default)]
pub(crate) struct Bounds {
    pub(crate) min: Timed<Option<f64>>,
    pub(crate) max: Timed<Option<f64>>,
}

impl Bounds {
    #[inline]
    pub(crate) fn at(&self, age: f64) -> (f64, f64) {
        (self.min.at(age).unwrap_or(f64::NEG_INFINITY), self.max.at(age).unwrap_or(f64::INFINITY))
    }
}

#[derive(Debug)]
pub(crate) enum Reference {
    None,
    /// Read as each of the types that the rule measures. Texts are held by their codes.
    Literal {
        written: String,
        numbers: Vec<f64>,
        texts: Vec<f64>,
    },
    Expression(Expression),
}

impl Reference {
    pub(crate) fn expression(&self) -> Option<&Expression> {
        match self {
            Self::Expression(expression) => Some(expression),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Latency {
    pub(crate) max: Timed<Option<f64>>,
    pub(crate) max_distance: Timed<Option<f64>>,
    pub(crate) reference: PingReference,
    pub(crate) party: Aggregation,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum PingReference {
    Lowest,
    Mean,
    Fixed(f64),
}

#[derive(Debug)]
pub(crate) enum Statement {
    /// An earlier rule.
    Rule(usize),
    And(Vec<Statement>),
    Or(Vec<Statement>),
    ExactlyOne(Vec<Statement>),
    Not(Box<Statement>),
}

impl Statement {
    /// The rules that it names itself.
    pub(crate) fn operands(&self) -> Vec<usize> {
        match self {
            Self::Rule(rule) => vec![*rule],
            Self::Not(inner) => inner.operands(),
            Self::And(parts) | Self::Or(parts) | Self::ExactlyOne(parts) => {
                parts.iter().flat_map(Self::operands).collect()
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Sort {
    pub(crate) attribute: usize,
    pub(crate) by_distance: bool,
    pub(crate) is_descending: bool,
    /// For a map: whether the anchor's key with the lowest or the highest value is read.
    pub(crate) map_key: Option<Aggregation>,
    pub(crate) party: Aggregation,
}
