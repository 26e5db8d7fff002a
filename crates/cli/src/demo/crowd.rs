//! The simulated players. They are the same on every run, but for their ids.

use matchwright_proto::v1::{CreateTicketRequest, Player};
use prost_types::Struct;
use rand::{RngExt, SeedableRng, rngs::StdRng};

const REGIONS: [&str; 3] = ["eu", "us", "asia"];
/// The best round trip from each region to each, in milliseconds.
const ROUND_TRIPS: [[f64; 3]; 3] = [[12.0, 75.0, 190.0], [75.0, 12.0, 95.0], [190.0, 95.0, 12.0]];
/// Each entry is equally likely.
const HOMES: [usize; 5] = [0, 0, 1, 1, 2];
const PARTY_SIZES: [usize; 10] = [1, 1, 1, 1, 1, 1, 1, 2, 2, 3];
/// The last to come are alone, so that they can fill whatever seats the parties leave.
const LAST_SOLOS: usize = 12;

pub(super) struct Crowd {
    /// Also the start of every player's id.
    queue: String,
    size: usize,
    has_parties: bool,
    /// The ratings of the players who have come so far.
    ratings: Vec<f64>,
    random: StdRng,
}

impl Crowd {
    pub(super) fn new(queue: String, size: usize, has_parties: bool) -> Self {
        Self { queue, size, has_parties, ratings: Vec::new(), random: StdRng::seed_from_u64(1) }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn arrived(&self) -> usize {
        self.ratings.len()
    }

    pub(super) fn rating_of(&self, player_id: &str) -> Option<f64> {
        let number: usize = player_id.strip_prefix(&self.queue)?.strip_prefix('-')?.parse().ok()?;
        self.ratings.get(number).copied()
    }

    /// Friends live in one region and play at about one level.
    pub(super) fn next_party(&mut self) -> CreateTicketRequest {
        let may_bring_friends = self.has_parties && self.size - self.arrived() > LAST_SOLOS;
        let size = if may_bring_friends { self.pick(&PARTY_SIZES) } else { 1 };
        let (home, level) = (self.pick(&HOMES), self.normal(1500.0, 150.0));
        let players = (0..size).map(|_| self.player(home, level)).collect();
        CreateTicketRequest { queue: self.queue.clone(), players, ..Default::default() }
    }

    fn player(&mut self, home: usize, level: f64) -> Player {
        let (rating, last_mile) =
            (self.normal(level, 40.0).round(), self.random.random_range(0..35));
        let id = format!("{}-{}", self.queue, self.arrived());
        self.ratings.push(rating);
        let pings = REGIONS.into_iter().zip(ROUND_TRIPS[home]);
        Player {
            id,
            attributes: Some(Struct { fields: [("rating".into(), rating.into())].into() }),
            rtt_ms: pings
                .map(|(region, rtt)| (region.into(), rtt + f64::from(last_mile)))
                .collect(),
            ..Player::default()
        }
    }

    fn pick(&mut self, choices: &[usize]) -> usize {
        choices[self.random.random_range(0..choices.len())]
    }

    /// Three uniform draws add up to a bell with no far outliers.
    fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        mean + deviation * (0..3).map(|_| self.random.random_range(-1.0..1.0)).sum::<f64>()
    }
}
