use skillratings::Outcomes;

use crate::Rating;

/// One player's part in a match.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Seat {
    pub rating: Rating,
    /// The share of the match that they played, from 0 to 1. It weighs them in their team's
    /// strength, and scales their change.
    pub participation: f64,
    /// Multiplies their change, whether gain or loss.
    pub performance: f64,
    /// They walked out, and take a whole loss whatever their team did.
    pub left: bool,
    /// They took over another's seat.
    pub joined_late: bool,
}

impl From<Rating> for Seat {
    fn from(rating: Rating) -> Self {
        Self { rating, participation: 1.0, performance: 1.0, left: false, joined_late: false }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Team {
    pub seats: Vec<Seat>,
    /// Lower is better, and equal ranks draw.
    pub rank: u32,
}

impl Team {
    /// A team whose players all played the whole match.
    pub fn new(rank: u32, ratings: impl IntoIterator<Item = Rating>) -> Self {
        Self { seats: ratings.into_iter().map(Seat::from).collect(), rank }
    }

    /// The seats that it began with.
    pub(crate) fn starters(&self) -> usize {
        self.seats.iter().filter(|seat| !seat.joined_late).count()
    }

    /// The team if those of its leavers for whom `stays` holds had stayed, and nobody had joined.
    pub(crate) fn had_they_stayed(&self, stays: impl Fn(&Seat) -> bool) -> Self {
        let restored = |seat: &Seat| match seat {
            Seat { joined_late: true, .. } => Seat { participation: 0.0, ..*seat },
            Seat { left: true, .. } if stays(seat) => Seat { participation: 1.0, ..*seat },
            _ => *seat,
        };
        Self { seats: self.seats.iter().map(restored).collect(), rank: self.rank }
    }
}

/// A team as one competitor.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Side {
    /// How many players it fielded, on average over the match.
    pub(crate) size: f64,
    pub(crate) mean: f64,
    /// The root of its players' mean squared RD.
    pub(crate) rd: f64,
    /// Wider than a team's, so that there is always a rank below the last.
    pub(crate) rank: u64,
}

impl Side {
    /// `None` for a team without seats.
    pub(crate) fn of(team: &Team) -> Option<Self> {
        // A team that never turned up forfeits at the strength that it would have had.
        let absent = team.seats.iter().all(|seat| seat.participation <= 0.0);
        let sum = |value: fn(&Rating) -> f64| -> f64 {
            let weight = |seat: &Seat| if absent { 1.0 } else { seat.participation };
            team.seats.iter().map(|seat| weight(seat) * value(&seat.rating)).sum()
        };
        let size = sum(|_| 1.0);
        (size > 0.0).then(|| Self {
            size,
            mean: sum(|player| player.rating) / size,
            rd: (sum(|player| player.rd.powi(2)) / size).sqrt(),
            rank: team.rank.into(),
        })
    }

    /// As [`Side::of`], with the seats that the team began with counting as `size` players.
    pub(crate) fn sized(team: &Team, size: Option<usize>) -> Option<Self> {
        let scale = size.map_or(1.0, |size| size as f64 / team.starters().max(1) as f64);
        Self::of(team).map(|side| Self { size: side.size * scale, ..side })
    }

    pub(crate) fn against(&self, other: &Self) -> Outcomes {
        match self.rank.cmp(&other.rank) {
            std::cmp::Ordering::Less => Outcomes::WIN,
            std::cmp::Ordering::Equal => Outcomes::DRAW,
            std::cmp::Ordering::Greater => Outcomes::LOSS,
        }
    }
}

/// Every side but the one at `own`.
pub(crate) fn others(sides: &[Side], own: usize) -> impl Iterator<Item = &Side> {
    sides[..own].iter().chain(&sides[own + 1..])
}

/// How much of a game it is to finish ahead of or behind one other side. One good day decides all
/// of a side's pairings together: among equals its score varies as a rank does, (n + 1) / 3 times
/// as much as over separate games. So a duel is one game, and no race is worth more than three.
pub(crate) fn weight_of_a_pairing(sides: &[Side]) -> f64 {
    3.0 / (sides.len() + 1) as f64
}
