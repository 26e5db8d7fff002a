//! Whether a region is worth asking: taken out when it keeps failing, and let back in by steps.

use std::time::Duration;

use matchwright_config::FailoverConfig;
use tokio::time::Instant;

use crate::allocator::Cause;

/// A region must stay in for this many of the longest hold-offs before its record is wiped.
const CALM: u32 = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Good,
    /// It has just failed or just come back, and is given one match at a time.
    OnTrial,
    Out {
        until: Instant,
    },
}

/// What one match's outcome did to its region.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    TakenOut { hold_off: Duration, news: bool },
    BroughtBack,
}

/// Counts the times that a region was taken out. An outcome counts only in the era that its call
/// began in, so the calls that were under way in an outage neither lengthen nor end it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Era(u64);

#[derive(Default)]
pub(super) struct Health {
    era: Era,
    /// Counts only failures in a row.
    failures: u32,
    outage: Option<Outage>,
    /// How long the last outage kept the region out.
    hold_off: Duration,
    back_since: Option<Instant>,
}

struct Outage {
    until: Instant,
    /// Since `until`.
    successes: u32,
    cause: Cause,
}

impl Health {
    pub(super) fn era(&self) -> Era {
        self.era
    }

    pub(super) fn standing(&self, now: Instant) -> Standing {
        match self.outage {
            Some(Outage { until, .. }) if now < until => Standing::Out { until },
            None if self.failures == 0 => Standing::Good,
            _ => Standing::OnTrial,
        }
    }

    /// Another director has taken the region out, or a call to it is slow.
    pub(super) fn doubt(&mut self) {
        self.failures = self.failures.max(1);
    }

    pub(super) fn succeeded(
        &mut self,
        era: Era,
        now: Instant,
        rules: &FailoverConfig,
    ) -> Option<Turn> {
        if era != self.era {
            return None;
        }
        self.failures = 0;
        let outage = self.outage.as_mut()?;
        outage.successes += 1;
        if outage.successes < rules.successes {
            return None;
        }
        (self.outage, self.back_since) = (None, Some(now));
        Some(Turn::BroughtBack)
    }

    pub(super) fn failed(
        &mut self,
        era: Era,
        cause: Cause,
        now: Instant,
        rules: &FailoverConfig,
    ) -> Option<Turn> {
        if era != self.era {
            return None;
        }
        self.failures += 1;
        let before = self.outage.take();
        if before.is_none() && self.failures < rules.failures && !cause.needs_the_operator() {
            return None;
        }
        let calm = before.is_none()
            && self.back_since.is_none_or(|since| now - since >= rules.max_hold_off * CALM);
        // A fleet at its limit frees servers all the time, and they should not stand idle.
        let busy = cause == Cause::Full && before.as_ref().is_none_or(|last| last.successes > 0);
        let grown = if calm || busy { Duration::ZERO } else { self.hold_off * 2 };
        self.hold_off = grown.clamp(rules.hold_off, rules.max_hold_off);
        self.outage = Some(Outage { until: now + self.hold_off, successes: 0, cause });
        self.era.0 += 1;
        let news = before.is_none_or(|last| last.cause != cause);
        Some(Turn::TakenOut { hold_off: self.hold_off, news })
    }
}

#[cfg(test)]
mod tests {
    use matchwright_config::Config;

    use super::*;

    /// Plays a story, and tells what became of the region after each word: `+` is a success, `x`
    /// a failure, `f` a full fleet, `!` a fatal error, `?` another director's report, and a
    /// number that many seconds. `late+` and `latex` began before the first outage.
    fn play(story: &str) -> String {
        let rules = Config::default().director.allocation.failover;
        let (mut health, mut now) = (Health::default(), Instant::now());
        let told = story.split(' ').map(|word| {
            let (era, word) =
                word.strip_prefix("late").map_or((health.era(), word), |word| (Era(0), word));
            let mut turn = None;
            match word {
                "+" => turn = health.succeeded(era, now, &rules),
                "x" => turn = health.failed(era, Cause::Unknown, now, &rules),
                "f" => turn = health.failed(era, Cause::Full, now, &rules),
                "!" => turn = health.failed(era, Cause::Fatal, now, &rules),
                "?" => health.doubt(),
                seconds => now += Duration::from_secs(seconds.parse().unwrap()),
            }
            let news = matches!(turn, Some(Turn::TakenOut { news: true, .. }));
            match health.standing(now) {
                Standing::Good => "good".into(),
                Standing::OnTrial => "trial".into(),
                Standing::Out { until } => format!("{:?}{}", until - now, ["", "*"][news as usize]),
            }
        });
        Vec::from_iter(told).join(" ")
    }

    #[test]
    fn only_failures_in_a_row_take_a_region_out() {
        assert_eq!(play("x x + x f x"), "trial trial good trial trial 5s*");
        assert_eq!(play("? ? + !"), "trial trial good 5s*");
    }

    #[test]
    fn a_lasting_fault_is_news_once_and_its_hold_off_doubles_up_to_the_limit() {
        assert_eq!(
            play("! 5 ! 10 ! 20 ! 40 ! 60 x"),
            "5s* trial 10s trial 20s trial 40s trial 60s trial 60s*"
        );
    }

    #[test]
    fn a_region_that_comes_and_goes_stays_out_ever_longer_until_it_has_been_calm() {
        assert_eq!(play("! 5 + + x"), "5s* trial trial trial 10s*");
        assert_eq!(play("! 5 + + + 299 !"), "5s* trial trial trial good good 10s*");
        assert_eq!(play("! 5 + + + 300 !"), "5s* trial trial trial good good 5s*");
    }

    #[test]
    fn a_fleet_at_its_limit_is_asked_again_soon_unless_it_gives_nothing() {
        assert_eq!(play("f f f 5 f 10 + f"), "trial trial 5s* trial 10s trial trial 5s");
    }

    #[test]
    fn calls_from_before_an_outage_change_nothing() {
        assert_eq!(
            play("! latex 5 late+ late+ late+ latex"),
            "5s* 5s trial trial trial trial trial"
        );
    }
}
