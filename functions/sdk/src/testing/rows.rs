//! Builders for the rows of a test round.

use crate::{
    Extension,
    wire::{Row, Sample},
};

/// A waiting party. Until it is given players it has one, who shares its id, attributes and pings.
#[derive(Debug, Clone, Default)]
pub struct Ticket {
    pub(super) row: Row,
    players: Vec<Player>,
}

/// One member of a party, or of a running match.
#[derive(Debug, Clone, Default)]
pub struct Player {
    row: Row,
}

/// Free places on a running game server.
#[derive(Debug, Clone, Default)]
pub struct Backfill {
    pub(super) row: Row,
    /// Each with their team and whether they are arriving, team after team.
    pub(super) seated: Vec<(u32, bool, Row)>,
}

impl Backfill {
    /// Adds a player who is in one of the match's teams already.
    pub fn seated(self, team: usize, player: Player) -> Self {
        self.seat(team as u32, false, player)
    }

    /// Adds a joiner who has claimed a seat, and may yet fail to take it.
    pub fn arriving(self, team: usize, player: Player) -> Self {
        self.seat(team as u32, true, player)
    }

    fn seat(mut self, team: u32, arriving: bool, player: Player) -> Self {
        let place = self.seated.partition_point(|(other, ..)| *other <= team);
        self.seated.insert(place, (team, arriving, player.row));
        self
    }
}

impl Ticket {
    /// Adds a player to the party. The first leads.
    pub fn player(mut self, player: Player) -> Self {
        self.players.push(player);
        self
    }

    pub(super) fn player_rows(&self) -> Vec<Row> {
        let Row { waited, tags, extensions, .. } = &self.row;
        let member = |player: &Player| Row {
            waited: *waited,
            tags: tags.clone(),
            extensions: extensions.clone(),
            ..player.row.clone()
        };
        match &self.players[..] {
            [] => vec![self.row.clone()],
            players => players.iter().map(member).collect(),
        }
    }
}

macro_rules! with_search_fields {
    ($($builder:ty),*) => {$(
        impl $builder {
            pub fn new(id: impl Into<String>) -> Self {
                let mut new = Self::default();
                new.row.id = id.into();
                new
            }

            pub fn number(mut self, name: &str, value: impl Into<f64>) -> Self {
                self.row.numbers.insert(name.into(), value.into());
                self
            }

            pub fn text(mut self, name: &str, value: &str) -> Self {
                self.row.texts.insert(name.into(), value.into());
                self
            }
        }
    )*};
}

macro_rules! with_player_data {
    ($($builder:ty),*) => {$(
        impl $builder {
            pub fn text_list(mut self, name: &str, texts: &[&str]) -> Self {
                let texts = texts.iter().map(|&text| text.into());
                self.row.text_lists.insert(name.into(), texts.collect());
                self
            }

            pub fn number_map(mut self, name: &str, entries: &[(&str, f64)]) -> Self {
                let entries = entries.iter().map(|&(key, value)| (key.into(), value));
                self.row.number_maps.insert(name.into(), entries.collect());
                self
            }

            /// A round-trip time that was measured just now.
            pub fn ping(self, region: &str, rtt_ms: impl Into<f64>) -> Self {
                self.sample(region, rtt_ms.into(), 0.0, false)
            }

            /// A round-trip time that was measured some seconds ago.
            pub fn aged_ping(self, region: &str, rtt_ms: impl Into<f64>, age: impl Into<f64>) -> Self {
                self.sample(region, rtt_ms.into(), age.into(), false)
            }

            /// A round-trip time that was guessed from the player's location.
            pub fn estimated_ping(self, region: &str, rtt_ms: impl Into<f64>) -> Self {
                self.sample(region, rtt_ms.into(), 0.0, true)
            }

            /// Adds a recent opponent by player id. Add the latest first.
            pub fn recent_opponent(mut self, id: &str) -> Self {
                self.row.recent_opponents.push(id.into());
                self
            }

            fn sample(mut self, region: &str, rtt_ms: f64, age_seconds: f64, estimated: bool) -> Self {
                self.row.pings.insert(region.into(), Sample { rtt_ms, age_seconds, estimated });
                self
            }
        }
    )*};
}

macro_rules! with_pool_data {
    ($($builder:ty),*) => {$(
        impl $builder {
            /// How many seconds ago it was created.
            pub fn waited(mut self, seconds: impl Into<f64>) -> Self {
                self.row.waited = seconds.into();
                self
            }

            pub fn tag(mut self, tag: &str) -> Self {
                self.row.tags.insert(tag.into());
                self
            }

            pub fn extension(mut self, name: &str, value: Extension) -> Self {
                self.row.extensions.insert(name.into(), value.into_wire());
                self
            }

            /// Adds it to a pool. What is added to none is in the pool `all`.
            pub fn pool(mut self, name: &str) -> Self {
                self.row.pools.push(name.into());
                self
            }
        }
    )*};
}

with_search_fields!(Ticket, Player, Backfill);
with_player_data!(Ticket, Player);
with_pool_data!(Ticket, Backfill);
