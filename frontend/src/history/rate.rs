//! What a new ticket takes from history.

use std::collections::HashMap;

use matchwright_history::{Error, check_player};
use matchwright_proto::v1;
use matchwright_service::config::{QueueConfig, RatingConfig};
use prost_types::{Struct, value::Kind};
use tonic::Status;

use super::{History, remembered::Points, status};

/// The attribute that maps each role to the player's rating in it.
pub(crate) const ROLE_RATINGS: &str = "role_ratings";

/// Players in one query, which is far below any database's limit on parameters.
const PLAYERS_AT_ONCE: usize = 1_000;

/// By player and ladder.
type Stored = HashMap<(String, String), Points>;

impl History {
    /// In a rated queue, gives the players of new tickets their stored ratings and recent opponents.
    pub(crate) async fn rate(
        &self,
        queue: &QueueConfig,
        mut requests: Vec<&mut v1::CreateTicketRequest>,
    ) -> Result<(), Status> {
        let Some(config) = &queue.rating else { return Ok(()) };
        let ids =
            requests.iter().flat_map(|request| &request.players).map(|player| player.id.as_str());
        // The ticket's own checks refuse a wrong id, and say more.
        let ids = Vec::from_iter(ids.filter(|id| check_player("id", id).is_ok()));
        let found = if self.database.is_away() && !config.needs_database {
            None
        } else {
            match self.look_up(config, &ids).await {
                Ok(found) => Some(found),
                Err(Error::Unavailable(_)) if !config.needs_database => None,
                Err(error) => return Err(status(error)),
            }
        };
        let (stored, opponents) = found.unzip();

        let newcomer = (config.model.start, config.model.start_rd);
        for player in requests.iter_mut().flat_map(|request| &mut request.players) {
            let id = player.id.clone();
            let on_ladder = |role: Option<&str>| {
                let ladder = config.ladder_for(role);
                let points = match &stored {
                    Some(stored) => stored.get(&(id.clone(), ladder)).copied(),
                    None => self.remembered.get(&id, &ladder),
                };
                points.unwrap_or(newcomer)
            };
            give_rating(player, queue, config, on_ladder);
            let recent = opponents.as_ref().and_then(|all| all.get(&id)).cloned();
            player.recent_opponents = recent.unwrap_or_default();
        }
        // A function may read the whole ticket's rating in place of its players'.
        for attributes in requests.iter_mut().filter_map(|request| request.attributes.as_mut()) {
            attributes.fields.remove(queue.rating_attribute());
            attributes.fields.remove(queue.rd_attribute());
        }
        Ok(())
    }

    async fn look_up(
        &self,
        config: &RatingConfig,
        players: &[&str],
    ) -> Result<(Stored, HashMap<String, Vec<String>>), Error> {
        let now = self.clock.now();
        let (mut stored, mut opponents) = (Stored::new(), HashMap::new());
        for players in players.chunks(PLAYERS_AT_ONCE) {
            let standings = self.database.standings(players).await?;
            for standing in standings.into_iter().filter(|it| config.has_ladder(&it.ladder)) {
                let rating = standing.at(now, config);
                self.remembered.put(&standing.player, &standing.ladder, (rating.rating, rating.rd));
                stored.insert((standing.player, standing.ladder), (rating.rating, rating.rd));
            }
            opponents
                .extend(self.database.recent_opponents(players, config.recent_matches, now).await?);
        }
        Ok((stored, opponents))
    }
}

/// With ladders by role, a player is matched by their favourite's, or else by the mean of all.
fn give_rating(
    player: &mut v1::Player,
    queue: &QueueConfig,
    config: &RatingConfig,
    on_ladder: impl Fn(Option<&str>) -> Points,
) {
    let attributes = &mut player.attributes.get_or_insert_default().fields;
    let by_role = Vec::from_iter(config.roles.iter().map(|role| (role, on_ladder(Some(role)))));
    let role_attribute = queue.params.get("role_attribute").and_then(|name| name.as_str());
    let wanted = attributes.get(role_attribute.unwrap_or("roles")).and_then(first_text);
    let mean = |part: fn(&Points) -> f64| {
        by_role.iter().map(|(_, points)| part(points)).sum::<f64>() / by_role.len() as f64
    };
    let (rating, rd) = match by_role.iter().find(|(role, _)| Some(*role) == wanted) {
        Some((_, points)) => *points,
        None if by_role.is_empty() => on_ladder(None),
        None => (mean(|points| points.0), mean(|points| points.1)),
    };
    attributes.insert(queue.rating_attribute().into(), rating.into());
    attributes.insert(queue.rd_attribute().into(), rd.into());
    if !by_role.is_empty() {
        let fields = by_role.iter().map(|&(role, (rating, _))| (role.clone(), rating.into()));
        let ratings = Kind::StructValue(Struct { fields: fields.collect() });
        attributes.insert(ROLE_RATINGS.into(), ratings.into());
    }
}

fn first_text(value: &prost_types::Value) -> Option<&String> {
    match value.kind.as_ref()? {
        Kind::StringValue(text) => Some(text),
        Kind::ListValue(list) => first_text(list.values.first()?),
        _ => None,
    }
}
