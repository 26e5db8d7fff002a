//! A rule set that has been read and checked. Names have become places in its lists.

mod codes;
mod expression;
mod rule;
mod timed;

pub(crate) use self::{
    codes::Codes,
    expression::{Expression, Function, Leaf, Source, Trend},
    rule::{
        Aggregation, Bounds, Check, Counting, Latency, Measured, Operation, PingReference,
        Reference, Rule, Sort, Statement, Test,
    },
    timed::Timed,
};

/// Numbers this close are equal.
pub(crate) const TOLERANCE: f64 = 1e-9;

#[derive(Debug, Default)]
pub(crate) struct RuleSet {
    pub(crate) attributes: Vec<Attribute>,
    /// With numbered teams in place.
    pub(crate) teams: Vec<Team>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) algorithm: Algorithm,
    /// The literal texts of rules.
    pub(crate) texts: Codes,
    /// 0, and each wait at which an expansion takes a step, in order.
    pub(crate) stages: Vec<f64>,
    /// The paths of keys that are allowed and have no effect, each with the reason.
    pub(crate) idle_keys: Vec<String>,
}

impl RuleSet {
    /// The latest of `stages` that an age has reached.
    pub(crate) fn stage_at(&self, age: f64) -> f64 {
        self.stages[self.stages.partition_point(|&stage| stage <= age + TOLERANCE).max(1) - 1]
    }

    pub(crate) fn sizes_at(&self, age: f64) -> Vec<Size> {
        let size = |team: &Team| Size { min: *team.min.at(age), max: *team.max.at(age) };
        self.teams.iter().map(size).collect()
    }

    pub(crate) fn sorts(&self) -> impl Iterator<Item = &Sort> + Clone {
        self.rules.iter().filter_map(|rule| match &rule.test {
            Test::Sort(sort) => Some(sort),
            _ => None,
        })
    }

    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.rules.iter().flat_map(|rule| rule.test.expressions())
    }

    /// For each team, the first one that no expression tells from it.
    pub(crate) fn twins(&self) -> Vec<usize> {
        let mut named_by = vec![Vec::new(); self.teams.len()];
        let selective = self.expressions().filter(|it| it.teams.len() < self.teams.len());
        for (place, expression) in selective.enumerate() {
            expression.teams.iter().for_each(|&team| named_by[team].push(place));
        }
        let first_like = |own| named_by.iter().take_while(|&other| other != own).count();
        named_by.iter().map(first_like).collect()
    }
}

#[derive(Debug)]
pub(crate) struct Attribute {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) default: Option<Fallback>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    Text,
    List,
    Map,
}

impl Kind {
    pub(crate) const ALL: [(&str, Self); 4] = [
        ("number", Self::Number),
        ("string", Self::Text),
        ("string_list", Self::List),
        ("string_number_map", Self::Map),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// An attribute's default: a number, one text or more, or a map's keys beside its values.
#[derive(Debug, Default)]
pub(crate) struct Fallback {
    pub(crate) texts: Vec<String>,
    pub(crate) numbers: Vec<f64>,
}

#[derive(Debug)]
pub(crate) struct Team {
    pub(crate) name: String,
    /// Its name before numbering.
    pub(crate) base_name: String,
    pub(crate) min: Timed<usize>,
    pub(crate) max: Timed<usize>,
}

impl Team {
    /// The most players that it takes at any age.
    pub(crate) fn largest(&self) -> usize {
        self.max.values().copied().max().unwrap_or(0)
    }
}

/// The players that a team must and may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Size {
    pub(crate) min: usize,
    pub(crate) max: usize,
}

impl Size {
    pub(crate) fn total(sizes: &[Self]) -> Self {
        let add =
            |sum: Self, size: &Self| Self { min: sum.min + size.min, max: sum.max + size.max };
        sizes.iter().fold(Self { min: 0, max: 0 }, add)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Algorithm {
    /// The attribute on which the strategy `balanced` evens teams out.
    pub(crate) balanced: Option<usize>,
    /// Empty unless batching is `sorted`.
    pub(crate) sorted_by: Vec<usize>,
    pub(crate) prefers_fastest_region: bool,
    pub(crate) oldest_sets_age: bool,
    pub(crate) backfill_priority: Priority,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Priority {
    High,
    #[default]
    Normal,
    Low,
}
