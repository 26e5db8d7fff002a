//! Whose turn it is, and what counts for which pair of periods. It follows from the time alone.
//!
//! Periods come in blocks, just long enough for the side with the lesser share to have one of each.
//! That period and one beside it are a pair, and a draw says which comes first. The test swaps the
//! same two, so it holds however the traffic moves through the day.

use std::time::Duration;

use matchwright_model::Time;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// Shares are kept in so many parts.
const WHOLE: u64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    A,
    B,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Turn {
    pub side: Side,
    /// The pair of periods that it counts for, if any.
    pub pair: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, prost::Message)]
pub struct Schedule {
    #[prost(int64, tag = "1")]
    start_micros: i64,
    #[prost(uint64, tag = "2")]
    period_micros: u64,
    #[prost(uint64, tag = "3")]
    tick_micros: u64,
    /// B's, of [`WHOLE`].
    #[prost(uint64, tag = "4")]
    share: u64,
    #[prost(fixed64, tag = "5")]
    seed: u64,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::A, Self::B];

    pub fn name(self) -> &'static str {
        ["a", "b"][self as usize]
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::BOTH.into_iter().find(|side| side.name() == name)
    }
}

impl Schedule {
    pub fn new(start: Time, period: Duration, tick: Duration, share: f64, seed: u64) -> Self {
        let [period_micros, tick_micros] = [period, tick].map(|span| span.as_micros() as u64);
        let share = (share * WHOLE as f64).round() as u64;
        Self { start_micros: start.micros(), period_micros, tick_micros, share, seed }
    }

    pub(crate) fn start(&self) -> Time {
        Time::from_micros(self.start_micros)
    }

    pub fn period(&self) -> Duration {
        Duration::from_micros(self.period_micros.max(1))
    }

    pub(crate) fn tick(&self) -> Duration {
        Duration::from_micros(self.tick_micros.max(1))
    }

    pub(crate) fn share(&self) -> f64 {
        self.share as f64 / WHOLE as f64
    }

    /// For a round. Those in a period's first tenth match whom the last side left, and do not count.
    pub fn of_round(&self, now: Time) -> Turn {
        let (turn, into) = self.at(now);
        let is_late_enough = into + self.tick() > self.period() / 10;
        Turn { pair: turn.pair.filter(|_| is_late_enough), ..turn }
    }

    /// For a ticket, by when it joined and never by how long it waited, which would hide a side that
    /// starves players. The first tenth of a period and its last fifth do not count.
    pub fn of_ticket(&self, joined: Time) -> Option<Turn> {
        // Its first round comes half a tick later, on average.
        let (period, half_tick) = (self.period(), self.tick() / 2);
        let (turn, into) = self.at(joined + half_tick);
        let least = half_tick.min(period / 4);
        let counted = (period / 10).max(least)..period - (period / 5).max(least);
        (joined >= self.start() && counted.contains(&into)).then_some(turn)
    }

    /// How many pairs have had both of their periods.
    pub(crate) fn pairs_by(&self, now: Time) -> u64 {
        let period = self.micros_to(now) / self.period_micros.max(1);
        let (block, first, _) = self.pair_near(period);
        block + u64::from(period > first + 1)
    }

    /// With how far into its period that is.
    fn at(&self, time: Time) -> (Turn, Duration) {
        let (elapsed, length) = (self.micros_to(time), self.period_micros.max(1));
        let (period, into) = (elapsed / length, Duration::from_micros(elapsed % length));
        let (block, first, is_rarer_first) = self.pair_near(period);
        let is_rarer = period == first + u64::from(!is_rarer_first);
        let side = if is_rarer == (self.share <= WHOLE / 2) { Side::B } else { Side::A };
        (Turn { side, pair: (first..first + 2).contains(&period).then_some(block as u32) }, into)
    }

    /// The block that holds a period, the first period of its pair, and whether that is the rarer side's.
    fn pair_near(&self, period: u64) -> (u64, u64, bool) {
        let rarer = self.share.min(WHOLE.saturating_sub(self.share)).max(1);
        let block = ((period + 1) * rarer - 1) / WHOLE;
        let [start, end] = [block, block + 1].map(|block| block * WHOLE / rarer);
        let draw = Pcg64Mcg::seed_from_u64(self.seed.wrapping_add(block)).next_u64();
        (block, start + (draw >> 1) % (end - start - 1), draw & 1 == 1)
    }

    fn micros_to(&self, time: Time) -> u64 {
        time.since(self.start()).as_micros() as u64
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn schedule(period: f64, tick: f64, share: f64) -> Schedule {
        let [period, tick] = [period, tick].map(Duration::from_secs_f64);
        Schedule::new(Time::default(), period, tick, share, 7)
    }

    fn at(seconds: f64) -> Time {
        Time::default() + Duration::from_secs_f64(seconds)
    }

    #[test]
    fn b_has_its_share_and_each_pair_is_an_a_beside_a_b_in_either_order() {
        for share in [0.01, 0.1, 0.3, 0.5, 0.75, 0.99] {
            let (schedule, mut pairs) = (schedule(1.0, 0.1, share), BTreeMap::<_, Vec<_>>::new());
            let turns = (0..4_000).map(|it| (it, schedule.of_round(at(f64::from(it) + 0.5))));
            for (period, turn) in turns.clone() {
                turn.pair.inspect(|&pair| pairs.entry(pair).or_default().push((period, turn.side)));
            }
            let of_b = turns.filter(|(_, turn)| turn.side == Side::B).count();
            assert_eq!(of_b, (4_000.0 * share).round() as usize);
            assert_eq!(pairs.len() as u64, schedule.pairs_by(at(4_000.0)));
            for pair in pairs.values() {
                assert!(matches!(pair[..], [(one, a), (next, b)] if next == one + 1 && a != b));
            }
            let b_first = pairs.values().filter(|pair| pair[0].1 == Side::B).count();
            assert!((0.3..0.7).contains(&(b_first as f64 / pairs.len() as f64)), "{share}");
        }
    }

    #[test]
    fn those_who_join_near_a_switch_do_not_count() {
        let schedule = schedule(100.0, 1.0, 0.5);
        let counted = [5.0, 10.0, 79.0, 80.0, 105.0, 150.0].map(|it| schedule.of_ticket(at(it)));
        assert_eq!(counted.map(|it| it.is_some()), [false, true, true, false, false, true]);
    }

    #[test]
    fn in_a_period_of_two_ticks_a_tickets_first_round_is_its_own_sides() {
        let schedule = schedule(2.0, 1.0, 0.5);
        let joins = (0..400).map(|it| f64::from(it) / 10.0 + 0.01);
        let counted =
            Vec::from_iter(joins.filter_map(|it| Some((it, schedule.of_ticket(at(it))?))));
        assert_eq!(counted.len(), 200);
        for (joined, Turn { side, .. }) in counted {
            let rounds = [0.0, 0.98].map(|later| schedule.of_round(at(joined + later)).side);
            assert_eq!(rounds, [side; 2], "{joined}");
        }
    }
}
