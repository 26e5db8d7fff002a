//! A level that use raises and time lowers.

use std::time::Duration;

use tokio::time::Instant;

/// The amount that may be used in each period, all at once if need be.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub(super) amount: f64,
    pub(super) period: Duration,
}

/// It keeps no allowance of its own, so that a changed quota applies to the very next call.
pub(super) struct Bucket {
    level: f64,
    as_of: Instant,
}

impl Default for Bucket {
    fn default() -> Self {
        Self { level: 0.0, as_of: Instant::now() }
    }
}

impl Bucket {
    pub(super) fn level(&mut self, allowance: Allowance) -> f64 {
        let now = Instant::now();
        let periods = (now - self.as_of).div_duration_f64(allowance.period);
        (self.level, self.as_of) = ((self.level - periods * allowance.amount).max(0.0), now);
        self.level
    }

    /// Takes one, or says how long it is until there is one.
    pub(super) fn take_one(&mut self, allowance: Allowance) -> Result<(), Duration> {
        // What was taken under a higher allowance is no debt.
        self.level = self.level(allowance).min(allowance.amount);
        match wait(self.level + 1.0, allowance) {
            Some(wait) => Err(wait),
            None => {
                self.level += 1.0;
                Ok(())
            }
        }
    }

    /// For a cost that is known only afterwards, and so may leave a debt.
    pub(super) fn charge(&mut self, cost: f64, allowance: Allowance) {
        self.level = self.level(allowance) + cost;
    }

    /// How long until the debt is paid, if there is one.
    pub(super) fn debt(&mut self, allowance: Allowance) -> Option<Duration> {
        wait(self.level(allowance), allowance)
    }
}

fn wait(level: f64, Allowance { amount, period }: Allowance) -> Option<Duration> {
    (level > amount).then(|| period.mul_f64((level - amount) / amount))
}
