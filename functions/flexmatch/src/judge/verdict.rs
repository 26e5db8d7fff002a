//! How far a rule is from holding, or from failing. A search follows this downhill.

use std::ops::Not;

use crate::rule_set::TOLERANCE;

/// Positive for a rule that fails and negative for one that holds, and larger the further off the
/// opposite is.
#[derive(Debug, Clone, Copy)]
pub(super) struct Verdict(f64);

impl Verdict {
    pub(super) const HOLDS: Self = Self(-1.0);
    /// Further off than any measured miss.
    pub(super) const FAILS: Self = Self(1.5);

    pub(super) fn holds(self) -> bool {
        self.0 < 0.0
    }

    pub(super) fn penalty(self) -> f64 {
        if self.holds() { 0.0 } else { self.0 }
    }

    pub(super) fn and(self, other: Self) -> Self {
        match self.holds() && other.holds() {
            true => Self(self.0.max(other.0)),
            false => Self(self.penalty() + other.penalty()),
        }
    }

    pub(super) fn or(self, other: Self) -> Self {
        !(!self).and(!other)
    }
}

impl Not for Verdict {
    type Output = Self;

    fn not(self) -> Self {
        Self(-self.0)
    }
}

/// Adds up how far values are past their bounds.
pub(super) struct Tally {
    miss: f64,
    slack: f64,
}

impl Tally {
    pub(super) fn new() -> Self {
        Self { miss: 0.0, slack: f64::INFINITY }
    }

    /// A negative `excess` is room to spare.
    #[inline(always)]
    pub(super) fn add(&mut self, excess: f64) {
        if excess <= TOLERANCE {
            self.slack = if -excess < self.slack { -excess } else { self.slack };
        } else {
            // Sums that overflow give NaN, which passes no bound.
            self.miss += if excess.is_nan() { 1.0 } else { excess };
        }
    }

    /// For a bound that is not inclusive.
    #[inline(always)]
    pub(super) fn add_strictly(&mut self, excess: f64) {
        self.add(if excess < -TOLERANCE { excess } else { excess + 1.0 });
    }

    #[inline(always)]
    pub(super) fn require(&mut self, holds: bool) {
        self.add(if holds { 0.0 } else { 1.0 });
    }

    /// `bound` gives the scale, so that rules in different units weigh about the same.
    #[inline]
    pub(super) fn verdict(self, bound: f64) -> Verdict {
        let scale = if bound.is_finite() && bound > 1.0 { bound } else { 1.0 };
        let squash = |distance: f64| 1.1 - 1.0 / (1.0 + distance.abs() / scale);
        Verdict(if self.miss > 0.0 { squash(self.miss) } else { -squash(self.slack) })
    }
}
