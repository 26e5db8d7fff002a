//! The feedback that holds the target: prices rise sooner while waits are too long.

use crate::{
    Output,
    matching::{OnMaxWait, Seekers},
};

/// The share of players who may wait for longer than the target.
const LATE_SHARE: f64 = 0.05;
/// The share of the target that is aimed at, so that chance seldom carries waits over it.
const AIM: f64 = 0.98;
/// Waits are counted as they pass marks: 8 to each doubling, from 1/8 of the aim to 128 times it.
const MARKS: usize = 81;
const FIRST_MARK: u64 = 0.125f64.to_bits() >> MARK_SHIFT;
const MARK_SHIFT: u32 = 49;

const FIRST_PACE: f64 = 0.85;
/// At the fastest, hardly anyone holds out until the target. To go faster would only spoil the matches of
/// those who are in time, for the sake of those whom it cannot help.
const FASTEST: f64 = 0.2;
const SLOWEST: f64 = 4.0;
/// A queue below this pace starts afresh when so many times its usual players come.
const HURRIED: f64 = 0.6;
const RUSH: f64 = 3.0;

/// Counts fade over so many target waits, or in a quiet queue over the time that so many players
/// take to come, up to so many of its longer waits.
const LEAST_WAITS_COUNTED: f64 = 1.5;
const PLAYERS_COUNTED: f64 = 100.0;
const MOST_WAITS_COUNTED: f64 = 8.0;
/// The share of an error that is made good in that time.
const GAIN: f64 = 0.5;
/// A target that can be met is so far above the latest p95, which in a quiet queue varies much.
const HEADROOM: f64 = 1.3;

pub(super) struct Pace {
    /// Multiplies the time that prices take to rise.
    pace: f32,
    /// A slow average of the recent players.
    usual: f32,
    /// Fading counts of players: all, and those whose waits passed each mark. A player counts while
    /// still waiting, so those who starve count too, and it is all one how a wait ends.
    players: f32,
    passed: [f32; MARKS],
}

/// The marks that a wait has reached, as a multiple of the aim.
#[inline]
fn marks_reached(wait: f64) -> usize {
    let mark = if wait > 0.0 { wait.to_bits() >> MARK_SHIFT } else { 0 };
    ((mark + 1).saturating_sub(FIRST_MARK) as usize).min(MARKS)
}

fn mark(place: usize) -> f64 {
    f64::from_bits((FIRST_MARK + place as u64) << MARK_SHIFT)
}

impl Pace {
    pub(super) fn new() -> Self {
        Self { pace: FIRST_PACE as f32, usual: 0.0, players: 0.0, passed: [0.0; MARKS] }
    }

    /// The pace, and then every count.
    pub(super) fn counts(&mut self) -> impl Iterator<Item = &mut f32> {
        [&mut self.pace, &mut self.usual, &mut self.players].into_iter().chain(&mut self.passed)
    }

    pub(super) fn get(&self) -> f64 {
        f64::from(self.pace).clamp(FASTEST, SLOWEST)
    }

    /// Takes in the `elapsed` seconds since the last run. In those, so many players have `matured`:
    /// their waits would by now have reached the target. The `recent` ones have yet to.
    pub(super) fn learn(
        &mut self,
        seekers: &Seekers,
        target: f64,
        elapsed: f64,
        (matured, recent): (f64, f64),
    ) {
        // What was learnt in a lull would only hurry the crowd that ends it.
        if self.get() < HURRIED && recent > RUSH * (f64::from(self.usual) + 1.0) {
            *self = Self { usual: recent as f32, ..Self::new() };
        }
        let longest = MOST_WAITS_COUNTED * self.p95().max(1.0);
        let waits = (PLAYERS_COUNTED / (recent + 1.0)).min(longest).max(LEAST_WAITS_COUNTED);
        let passing = elapsed / (waits * target);
        let kept = (-passing).exp() as f32;
        self.counts().skip(1).for_each(|count| *count *= kept);
        if elapsed > 0.0 {
            self.players += matured as f32;
        }
        self.usual += (1.0 - kept) * recent as f32;
        let aim = AIM * target;
        for ticket in seekers.tickets().filter(|&ticket| seekers.can_play(ticket)) {
            let (wait, size) = (seekers.waited(ticket), seekers[ticket].size as f32);
            // One that is about to be given up would have waited longer still.
            let ends = seekers[ticket].overdue == Some(OnMaxWait::GiveUp)
                && seekers[ticket].head_start == 0.0;
            let until = if ends { 2.0 * wait } else { wait };
            let marks = marks_reached((wait - elapsed) / aim)..marks_reached(until / aim);
            self.passed[marks].iter_mut().for_each(|count| *count += size);
        }
        // Just after a start or a rush, most waits have not had the time to grow long.
        let error = -self.p95().ln().clamp(-1.0, 1.0);
        if error < 0.0 || f64::from(self.players) > recent.max(1.0 / LATE_SHARE) {
            self.pace = (self.get() * (GAIN * error * passing.min(1.0)).exp()) as f32;
        }
    }

    /// Of the latest waits, as a multiple of the aim.
    fn p95(&self) -> f64 {
        let allowed = LATE_SHARE * f64::from(self.players.max(1.0));
        let Some(last) = self.passed.iter().rposition(|&count| f64::from(count) > allowed) else {
            return mark(0);
        };
        let over = f64::from(self.passed[last]);
        let under = f64::from(self.passed.get(last + 1).copied().unwrap_or(0.0));
        mark(last) + (mark(last + 1) - mark(last)) * (over - allowed) / (over - under)
    }

    /// Says so if too many wait past the target, and past the `last_wait` for which they hold out.
    /// No target below the time of `filling` a match can be met.
    pub(super) fn report(&self, target: f64, last_wait: f64, filling: f64, output: &mut Output) {
        let p95 = self.p95() * AIM * target;
        if p95 <= 1.15 * target.max(last_wait) {
            return;
        }
        let (reachable, shown) =
            ((HEADROOM * p95.max(filling)).ceil(), (target * 10.0).round() / 10.0);
        let text = format_args!(
            "target_wait of {shown} s cannot be met: too few players who fit together are \
             joining. About {reachable} s can be met"
        );
        output
            .notice("target_wait_unmet", text)
            .number("target_wait_seconds", target)
            .number("reachable_wait_seconds", reachable);
    }
}
