//! Seeded pools like those of a real game.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::{Party, party};

/// Three regions in a row.
pub const REGIONS: [&str; 3] = ["eu", "us", "asia"];
/// How common parties of 1, 2, 3 and more are.
pub const SOLOS: &[usize] = &[1];
pub const PARTIES: &[usize] = &[55, 25, 10, 5, 5];

/// Seeded random numbers.
pub struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.between(0.0, bound as f64) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        let radius = (-2.0 * (1.0 - self.between(0.0, 1.0)).ln()).sqrt();
        mean + deviation * radius * self.between(0.0, std::f64::consts::TAU).cos()
    }

    pub fn party_size(&mut self, weights: &[usize]) -> usize {
        let (roll, mut passed) = (self.below(weights.iter().sum()), 0);
        let before = weights.iter().take_while(|&weight| {
            passed += weight;
            passed <= roll
        });
        1 + before.count()
    }

    /// A party of level N(1500, 300) and members N(level, 60). Its home is one of [`REGIONS`], and
    /// its pings are 10 to 45 ms plus 70 for each step away.
    pub fn party(&mut self, id: usize, sizes: &[usize]) -> Party {
        let (level, home) = (self.normal(1500.0, 300.0), self.below(REGIONS.len()));
        let ratings: Vec<_> =
            (0..self.party_size(sizes)).map(|_| self.normal(level, 60.0)).collect();
        let mut party = party(format!("t{id}"), &ratings);
        for player in &mut party.players {
            let near = self.between(10.0, 45.0);
            let ping = |(at, name): (usize, &&str)| {
                ((*name).into(), near + 70.0 * at.abs_diff(home) as f64)
            };
            player.pings = REGIONS.iter().enumerate().map(ping).collect();
        }
        party
    }

    /// At least `players` players, who have waited for up to `longest_wait` seconds.
    pub fn pool(&mut self, players: usize, sizes: &[usize], longest_wait: f64) -> Vec<Party> {
        let (mut pool, mut count) = (Vec::new(), 0);
        while count < players {
            let wait = (self.between(0.0, longest_wait) * 1000.0).round() / 1000.0;
            let party = self.party(pool.len(), sizes).waited(wait);
            count += party.size();
            pool.push(party);
        }
        pool
    }
}

/// Gives each player one or two of tank, damage and support, with damage by far the favourite.
pub fn with_roles(pool: Vec<Party>, dice: &mut Dice) -> Vec<Party> {
    let lists: [&[&str]; 8] = [
        &["damage"],
        &["damage"],
        &["damage"],
        &["damage", "support"],
        &["support"],
        &["support"],
        &["tank"],
        &["tank", "damage"],
    ];
    let listed = |party: Party| {
        let roles: Vec<_> = party.players.iter().map(|_| dice.pick(&lists)).collect();
        party.each("roles", roles)
    };
    pool.into_iter().map(listed).collect()
}
