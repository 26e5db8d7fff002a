//! A scenario's players as they come online. Only the seed decides who comes and when.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;

use super::{Dice, party::Party};
use crate::scenario::{Scenario, World, choose};

pub(super) struct Crowd<'s> {
    scenario: &'s Scenario,
    dice: Dice,
    seconds: f64,
    until: f64,
    players: u64,
}

impl<'s> Crowd<'s> {
    pub(super) fn new(scenario: &'s Scenario, dice: Dice, until: Duration) -> Self {
        Self { scenario, dice, seconds: 0.0, until: until.as_secs_f64(), players: 0 }
    }
}

impl Iterator for Crowd<'_> {
    type Item = (Duration, Party);

    /// Draws moments at the highest rate that there can be, and keeps each with the chance that
    /// the rate at that moment gives it.
    fn next(&mut self) -> Option<Self::Item> {
        let (world, dice) = (&self.scenario.world, &mut self.dice);
        let (games, peak) = (&world.games, world.peak());
        let parties_per_second = world.rate * peak / mean_party_size(world);
        let (homes, last_return) =
            (world.regions.iter(), games.length.ceiling() + games.pause.ceiling());
        loop {
            // The world does not start empty. For each party that comes online, `per_session` less
            // one come back from a game that began before the simulation did.
            let crowding = if self.seconds < last_return { games.per_session } else { 1.0 };
            self.seconds += dice.sample::<f64, _>(Exp1) / (parties_per_second * crowding);
            if self.seconds > self.until {
                return None;
            }
            let is_new = dice.random::<f64>() * crowding < 1.0;
            let is_back = games.length.sample(dice) + games.pause.sample(dice) > self.seconds;
            let home = choose(homes.clone().map(|region| region.share), dice);
            let offset = home.map_or(0.0, |home| world.regions[home].utc_offset);
            let measured = self.seconds - world.warm_up.as_secs_f64();
            let hour = world.start + offset + measured / 3600.0;
            let share = level(&world.daily, hour) * world.factor_at(measured) / peak;
            if dice.random::<f64>() < share && (is_new || is_back) {
                let own_dice = &mut Dice::seed_from_u64(dice.random());
                let party = Party::draw(self.scenario, home, &mut self.players, own_dice);
                return Some((Duration::from_micros((self.seconds * 1e6) as u64), party));
            }
        }
    }
}

fn mean_party_size(world: &World) -> f64 {
    let weights = &world.players.party_sizes;
    let players = weights.iter().zip(1..).map(|(weight, size)| weight * f64::from(size));
    players.sum::<f64>() / weights.iter().sum::<f64>()
}

/// The curve at an hour, on a straight line between the two levels around it.
fn level(daily: &[f64], hour: f64) -> f64 {
    let place = hour.rem_euclid(24.0) / 24.0 * daily.len() as f64;
    let [before, after] = [0, 1].map(|step| daily[(place as usize + step) % daily.len()]);
    before + (after - before) * place.fract()
}

#[cfg(test)]
mod tests {
    use super::level;

    #[test]
    fn the_daily_curve_is_joined_up_and_wraps_at_midnight() {
        let levels =
            [0.0, 3.0, 6.0, 21.0, 24.0, -3.0].map(|hour| level(&[0.2, 0.6, 0.8, 1.0], hour));
        for (level, expected) in levels.into_iter().zip([0.2, 0.4, 0.6, 0.6, 0.2, 0.6]) {
            assert!((level - expected).abs() < 1e-9, "{levels:?}");
        }
    }
}
