use super::{Obstacle, Shape};

/// Why no lobby was built.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shortfall {
    /// The run had no steps left for this ticket.
    Steps,
    /// Only this many players are in reach, the ticket's own included.
    Players(usize),
    /// More players are in reach, but their parties could fill only this many seats.
    Seats(usize),
    /// Too few of the players in reach take this role.
    Role(String),
    /// Only `found` players are in reach for a side of `size`.
    Side { name: String, found: usize, size: usize },
    /// Each side has enough players in reach only by counting some for another too.
    Sides,
    /// The parties in reach do not add up to full teams.
    Fit,
    /// They might, but for players who avoid each other.
    Avoided,
    /// The search stopped before it had found a lobby or ruled one out.
    Undecided,
    /// Every lobby was rejected.
    Rejected,
}

impl Shortfall {
    /// The one that came nearer to success.
    pub(super) fn nearer(self, other: Self) -> Self {
        if self.progress() > other.progress() { self } else { other }
    }

    fn progress(&self) -> (u8, usize, &str) {
        match self {
            Self::Steps => (0, 0, ""),
            Self::Players(found) | Self::Seats(found) => (1, *found, ""),
            Self::Role(role) => (2, 0, role),
            Self::Side { name, found, size } => (1, usize::MAX - (size - found), name),
            Self::Sides => (2, 0, ""),
            Self::Fit => (3, 0, ""),
            Self::Avoided => (3, 1, ""),
            Self::Undecided => (4, 0, ""),
            Self::Rejected => (5, 0, ""),
        }
    }

    pub fn obstacle(&self, shape: Shape) -> Obstacle {
        Obstacle::new(match self {
            Self::Steps => "the queue is too crowded with tickets that do not fit together".into(),
            Self::Players(found) => format!("{found} of {} players are in reach", shape.seats()),
            Self::Role(role) => format!("too few players in reach take the role {role:?}"),
            Self::Fit | Self::Seats(_) => {
                "the parties in reach do not fit together into full teams".into()
            }
            Self::Side { name, found, size } => {
                format!("{found} of {size} players are in reach for the side {name:?}")
            }
            Self::Sides => "too few players are in reach to fill every side at once".into(),
            Self::Avoided => {
                "full teams of those in reach would join players who avoid each other".into()
            }
            Self::Undecided => {
                "no way to fit the parties in reach into full teams was found".into()
            }
            Self::Rejected => "no lobby in reach is good enough".into(),
        })
    }
}
