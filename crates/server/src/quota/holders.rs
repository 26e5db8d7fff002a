//! A token's holder is one player or game server, which must not use up its studio's quotas.

use std::{collections::HashMap, time::Duration};

use super::{
    bucket::{Allowance, Bucket},
    refusal::{Refusal, SHORTLY, TokenLimit},
};
use crate::auth::token::Scope;

/// Calls and streams together.
const OPEN_AT_ONCE: u32 = 16;

/// Twenty a second.
const CALLS: Allowance = Allowance { amount: 100.0, period: Duration::from_secs(5) };

/// A ticket or match, and any one player of it. All the tokens for the same count as one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Holder(String, Option<String>);

impl From<&Scope> for Holder {
    fn from(scope: &Scope) -> Self {
        match scope.clone() {
            Scope::Ticket { id, player } => Self(id, player),
            Scope::Match { id } => Self(id, None),
        }
    }
}

#[derive(Default)]
struct Use {
    open: u32,
    bucket: Bucket,
}

#[derive(Default)]
pub(super) struct Holders {
    uses: HashMap<Holder, Use>,
    /// The size at which idle ones are next dropped. It doubles, so that costs little for each call.
    tidy_at: usize,
}

impl Holders {
    pub(super) fn enter(&mut self, holder: &Holder) -> Result<(), Refusal> {
        if self.uses.len() >= self.tidy_at {
            self.uses.retain(|_, used| used.open > 0 || used.bucket.level(CALLS) > 0.0);
            self.tidy_at = 2 * self.uses.len() + 64;
        }
        let used = self.uses.entry(holder.clone()).or_default();
        if used.open >= OPEN_AT_ONCE {
            return Err(TokenLimit::OpenCalls(OPEN_AT_ONCE).for_another(SHORTLY));
        }
        used.bucket.take_one(CALLS).map_err(|wait| {
            let rate = CALLS.amount / CALLS.period.as_secs_f64();
            TokenLimit::Rate(rate).for_another(wait)
        })?;
        used.open += 1;
        Ok(())
    }

    pub(super) fn leave(&mut self, holder: &Holder) {
        if let Some(used) = self.uses.get_mut(holder) {
            used.open -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_holder_has_a_rate_of_its_own() {
        let mut holders = Holders::default();
        let mut burst = |player: &str| {
            let holder = Holder("ticket".into(), Some(player.into()));
            (0..1_000)
                .filter(|_| holders.enter(&holder).map(|()| holders.leave(&holder)).is_ok())
                .count()
        };
        assert_eq!([burst("ann"), burst("bo")], [100, 100]);
        tokio::time::advance(Duration::from_secs(1)).await;
        assert_eq!(burst("ann"), 20);
    }

    #[tokio::test(start_paused = true)]
    async fn idle_holders_are_forgotten_and_one_with_an_open_call_is_not() {
        let (mut holders, watching) = (Holders::default(), Holder("watching".into(), None));
        holders.enter(&watching).unwrap();
        for number in 0..1_000 {
            let holder = Holder(number.to_string(), None);
            holders.enter(&holder).unwrap();
            holders.leave(&holder);
            tokio::time::advance(Duration::from_secs(1)).await;
        }
        assert!(holders.uses.len() < 100 && holders.uses.contains_key(&watching));
    }
}
