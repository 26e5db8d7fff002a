use std::collections::BTreeMap;

use matchwright_model::{Ticket, json};
use matchwright_proto::v1;
use prost_types::{Struct, Value};

use crate::round::created;

/// A ticket, in a form that tests can read back.
#[derive(Debug, Clone, Default)]
pub struct Party {
    pub id: String,
    pub wait: f64,
    pub players: Vec<Player>,
    pub attributes: BTreeMap<String, Value>,
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Player {
    pub rating: Option<f64>,
    pub attributes: BTreeMap<String, Value>,
    pub pings: BTreeMap<String, f64>,
}

pub fn solo(id: impl ToString, rating: impl Into<f64>) -> Party {
    party(id, &[rating.into()])
}

/// The leader has the ticket's id, and the others `ID.2`, `ID.3` and so on.
pub fn party<R: Into<f64> + Copy>(id: impl ToString, ratings: &[R]) -> Party {
    let player = |&rating: &R| Player { rating: Some(rating.into()), ..Player::default() };
    Party { id: id.to_string(), players: ratings.iter().map(player).collect(), ..Party::default() }
}

fn value(value: impl Into<serde_json::Value>) -> Value {
    let object = [(String::new(), value.into())].into_iter().collect();
    json::to_struct(&object).fields.into_values().next().unwrap()
}

impl Party {
    pub fn waited(self, seconds: impl Into<f64>) -> Self {
        Self { wait: seconds.into(), ..self }
    }

    pub fn unrated(mut self) -> Self {
        self.players.iter_mut().for_each(|player| player.rating = None);
        self
    }

    /// Gives every player a ping.
    pub fn ping(mut self, region: &str, rtt_ms: impl Into<f64>) -> Self {
        let rtt_ms = rtt_ms.into();
        self.players.iter_mut().for_each(|player| _ = player.pings.insert(region.into(), rtt_ms));
        self
    }

    /// Gives every player an attribute.
    pub fn with(self, name: &str, given: impl Into<serde_json::Value> + Clone) -> Self {
        let each = vec![given; self.size()];
        self.each(name, each)
    }

    /// Gives the players an attribute, one value each.
    pub fn each<V: Into<serde_json::Value>>(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        for (player, given) in self.players.iter_mut().zip(values) {
            player.attributes.insert(name.into(), value(given));
        }
        self
    }

    /// Gives the ticket itself an attribute.
    pub fn on_ticket(mut self, name: &str, given: impl Into<serde_json::Value>) -> Self {
        self.attributes.insert(name.into(), value(given));
        self
    }

    pub fn tag(mut self, tag: &str) -> Self {
        self.tags.push(tag.into());
        self
    }

    pub fn size(&self) -> usize {
        self.players.len()
    }

    pub fn ratings(&self) -> impl Iterator<Item = f64> + Clone {
        self.players.iter().map(|player| player.rating.unwrap())
    }

    pub fn mean_rating(&self) -> f64 {
        self.ratings().sum::<f64>() / self.size() as f64
    }

    /// The default party rating of `duel` and `teams`.
    pub fn adjusted_rating(&self) -> f64 {
        let spread =
            self.ratings().fold(f64::MIN, f64::max) - self.ratings().fold(f64::MAX, f64::min);
        match self.size() {
            1 => self.mean_rating(),
            size => (self.mean_rating() + (8 * (size - 1)).min(40) as f64 + 0.05 * spread).round(),
        }
    }

    /// The worst of the players' pings, if all have one.
    pub fn rtt_ms(&self, region: &str) -> Option<f64> {
        self.players
            .iter()
            .try_fold(0.0, |worst, player| Some(player.pings.get(region)?.max(worst)))
    }

    pub(crate) fn ticket(&self) -> Ticket {
        let native = |(place, player): (usize, &Player)| {
            let mut fields = player.attributes.clone();
            fields.extend(player.rating.map(|rating| ("rating".into(), rating.into())));
            v1::Player {
                id: if place == 0 { self.id.clone() } else { format!("{}.{}", self.id, place + 1) },
                attributes: Some(Struct { fields }),
                rtt_ms: player.pings.clone().into_iter().collect(),
                ..Default::default()
            }
        };
        let request = v1::CreateTicketRequest {
            queue: "test".into(),
            players: self.players.iter().enumerate().map(native).collect(),
            attributes: Some(Struct { fields: self.attributes.clone() }),
            tags: self.tags.clone(),
            ..Default::default()
        };
        let body = Ticket::body_from_native(request).unwrap();
        Ticket::decode(self.id.as_str().into(), created(self.wait), 1, body).unwrap()
    }
}
