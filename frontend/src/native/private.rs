//! Private matches: from given teams to a match that waits for its game server.

use std::collections::{BTreeMap, HashSet};

use matchwright_config::QueueConfig;
use matchwright_model::{
    Attributes, Id, Invalid, Ticket, check_player, limits, name_teams, rate_seats_by_role, role_of,
    seats_of,
};
use matchwright_proto::v1;
use matchwright_store::{Booked, NewPrivateMatch, NewTicket};
use prost::Message;
use prost_types::{Struct, Value};

use super::Native;
use crate::refusals::{self, Refusal, unreadable};

const MAX_SEATS: usize = 1_000;
const MAX_MATCH_BYTES: usize = 1024 * 1024;
/// As many as the director tries.
const MAX_REGIONS: usize = 32;

impl Native {
    pub(super) async fn book(&self, request: v1::CreateMatchRequest) -> Result<v1::Match, Refusal> {
        self.history.quota.check_room_for_tickets()?;
        let queue = self.queue(&request.queue).await?;
        check(&request, &queue)?;
        let (teams, mut tickets) = self.seat(request.teams, &request.queue)?;
        let (id, now) = (Id::clustered(), self.store.now().await?);
        let mut game = v1::Match {
            id: (&id).into(),
            queue: request.queue,
            teams,
            regions: request.regions,
            properties: request.properties,
            create_time: Some(now.into()),
            rating: Some(QueueConfig::unrated()),
            private: true,
            matchmaker_layout: queue
                .matchmaker_layout()
                .map(|layout| v1::MatchmakerLayout { auto_backfill: false, ..layout }),
            ..Default::default()
        };
        name_sides(&mut game, &queue.sides());
        name_teams(&mut game);
        if request.rated {
            check_roles(&game, &queue)?;
            self.rate_seats(&mut game, &mut tickets, &queue).await?;
        }
        if game.regions.is_empty() {
            game.regions = regions_by_ping(&game);
        }
        limits::check_bytes("teams", game.encoded_len(), MAX_MATCH_BYTES)?;

        let key = request.idempotency_key;
        let new = NewPrivateMatch {
            id,
            queue: game.queue.as_str().into(),
            body: game.encode_to_vec().into(),
            regions: game.regions.iter().map(Into::into).collect(),
            tickets,
            idempotency_key: (!key.is_empty()).then(|| key.into()),
            seed: format!("{}{}", Id::random(), Id::random()).into(),
        };
        match self.store.book_match(new).await? {
            Booked::Match { id, body } => {
                Ok(v1::Match { id: (&id).into(), ..v1::Match::decode(body).map_err(unreadable)? })
            }
            Booked::CalledOff => Err(Refusal::CalledOff),
            Booked::Refused(obstacle) => Err(refusals::obstructed(obstacle)),
        }
    }

    /// The roster, and a ticket for each of its players in order.
    fn seat(
        &self,
        given: Vec<v1::PrivateTeam>,
        queue: &str,
    ) -> Result<(Vec<v1::Team>, Vec<NewTicket>), Invalid> {
        let (mut teams, mut tickets, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for (number, team) in given.into_iter().enumerate() {
            let seats = team.players.into_iter().enumerate().map(|(place, given)| {
                let seated = if given.bot || seen.insert(given.id.clone()) {
                    self.seat_one(given, queue, &mut tickets)
                } else {
                    let id = Invalid::quote(&given.id);
                    Err(Invalid::new("id", format!("{id} is in the match twice; list each once")))
                };
                seated.map_err(|error| error.within(&format!("teams[{number}].players[{place}]")))
            });
            teams
                .push(v1::Team { players: seats.collect::<Result<_, _>>()?, ..Default::default() });
        }
        Ok((teams, tickets))
    }

    fn seat_one(
        &self,
        given: v1::PrivateSeat,
        queue: &str,
        tickets: &mut Vec<NewTicket>,
    ) -> Result<v1::Seat, Invalid> {
        let v1::PrivateSeat { id, attributes, rtt_ms, location, address, properties, bot } = given;
        check_properties(properties.as_ref())?;
        let mut player =
            v1::Player { id, attributes, rtt_ms, location, address, ..Default::default() };
        if bot && player != v1::Player::default() {
            return Err(Invalid::new("bot", "has only properties; leave the rest out"));
        } else if bot {
            return Ok(v1::Seat { bot, properties, ..Default::default() });
        }
        self.latency.admit_one(&mut player)?;
        check_player(&player)?;
        let (players, queue) = (vec![player.clone()], queue.to_owned());
        let ticket = NewTicket {
            id: Id::clustered(),
            players: vec![player.id.as_str().into()],
            is_native: true,
            queue: Some(queue.as_str().into()),
            body: Ticket::body_from_native(v1::CreateTicketRequest {
                queue,
                players,
                ..Default::default()
            })?,
            ..NewTicket::default()
        };
        let (v1::Player { id, attributes, rtt_ms, .. }, ticket_id) = (player, (&ticket.id).into());
        tickets.push(ticket);
        Ok(v1::Seat { id, ticket_id, attributes, rtt_ms, properties, ..Default::default() })
    }

    /// Gives the players their stored ratings, as the queue's own tickets get them.
    async fn rate_seats(
        &self,
        game: &mut v1::Match,
        tickets: &mut [NewTicket],
        queue: &QueueConfig,
    ) -> Result<(), Refusal> {
        let bodies =
            self.history.rate_new(tickets.iter().map(|it| it.body.clone()).collect()).await;
        let seats = game.teams.iter_mut().flat_map(|team| &mut team.players).filter(|it| !it.bot);
        for ((seat, new), body) in seats.zip(tickets).zip(bodies) {
            new.body = body?;
            let ticket = Ticket::decode(new.id.clone(), Default::default(), 1, new.body.clone())?;
            let player = ticket.players().first();
            seat.attributes = player.and_then(|player| ticket.attributes_of(player).to_struct());
        }
        game.rating = Some(queue.match_rating());
        rate_seats_by_role(game, queue.rating_attribute());
        Ok(())
    }
}

fn check(request: &v1::CreateMatchRequest, queue: &QueueConfig) -> Result<(), Invalid> {
    limits::check_bytes("idempotency_key", request.idempotency_key.len(), limits::ID_BYTES)?;
    check_properties(request.properties.as_ref())?;
    let seats = || request.teams.iter().flat_map(|team| &team.players);
    let is_name = |region: &String| (1..=limits::ID_BYTES).contains(&region.len());
    if let Some(empty) = request.teams.iter().position(|team| team.players.is_empty()) {
        Err(Invalid::new(format!("teams[{empty}].players"), "is empty; give each team a player"))
    } else if seats().all(|seat| seat.bot) || seats().count() > MAX_SEATS {
        let problem = format!("need at least one player, and may have up to {MAX_SEATS} seats");
        Err(Invalid::new("teams", problem))
    } else if request.regions.len() > MAX_REGIONS || !request.regions.iter().all(is_name) {
        let problem = format!("may be {MAX_REGIONS} names of 1 to {} bytes", limits::ID_BYTES);
        Err(Invalid::new("regions", problem))
    } else if request.rated && queue.rating.is_none() {
        let problem = "needs a queue with a rating; set its rating.model, or leave this out";
        Err(Invalid::new("rated", problem))
    } else if request.rated && !fits_sides(&request.teams, queue) {
        let sides = queue.sides().join(", ");
        let problem = format!("to be rated, must be the queue's sides and no larger: {sides}");
        Err(Invalid::new("teams", problem))
    } else {
        Ok(())
    }
}

fn fits_sides(teams: &[v1::PrivateTeam], queue: &QueueConfig) -> bool {
    let size = |side: usize| queue.params.get("sides")?[side]["size"].as_f64();
    let fits = |(side, team): (usize, &v1::PrivateTeam)| {
        size(side).is_none_or(|size| team.players.len() as f64 <= size)
    };
    let sides = queue.sides().len();
    sides == 0 || (sides == teams.len() && teams.iter().enumerate().all(fits))
}

/// Where roles have ladders, a player with no known role would be rated on one that nobody reads.
fn check_roles(game: &v1::Match, queue: &QueueConfig) -> Result<(), Invalid> {
    let Some(scheme) = queue.rating_scheme().filter(|it| !it.role_ladders.is_empty()) else {
        return Ok(());
    };
    let mut roles = Vec::from_iter(scheme.role_ladders.iter().map(|(role, _)| *role));
    roles.extend(scheme.other_roles.iter().copied());
    let lost = seats_of(game).find(|(_, seat)| !seat.bot && !roles.contains(&role_of(seat)));
    let Some((index, _)) = lost else { return Ok(()) };
    let field = format!("teams[{}].players[{}].properties.role", index.team, index.seat);
    Err(Invalid::new(field, format!("to be rated, must be one of {}", roles.join(", "))))
}

/// Where the teams are the queue's sides, they are named as in its other matches.
fn name_sides(game: &mut v1::Match, sides: &[&str]) {
    if sides.len() != game.teams.len() {
        return;
    }
    let offer = |properties: &mut Option<Struct>, name: &str, value: Value| {
        properties.get_or_insert_default().fields.entry(name.into()).or_insert(value);
    };
    let names = Vec::from_iter(sides.iter().map(|&side| Value::from(side)));
    for (team, name) in game.teams.iter_mut().zip(&names) {
        team.players.iter_mut().for_each(|seat| offer(&mut seat.properties, "role", name.clone()));
    }
    offer(&mut game.properties, "team_names", names.into());
}

fn check_properties(given: Option<&Struct>) -> Result<(), Invalid> {
    Attributes::from_struct(given).map(drop).map_err(|error| error.within("properties"))
}

/// The regions to which the most players have a ping, by the worst of those pings.
fn regions_by_ping(game: &v1::Match) -> Vec<String> {
    let mut reach = BTreeMap::<&str, (usize, f64)>::new();
    for (region, &rtt_ms) in seats_of(game).flat_map(|(_, seat)| &seat.rtt_ms) {
        let (players, worst) = reach.entry(region).or_default();
        (*players, *worst) = (*players + 1, worst.max(rtt_ms));
    }
    let most = reach.values().map(|(players, _)| *players).max();
    let mut regions = Vec::from_iter(reach.into_iter().filter(|(_, it)| Some(it.0) == most));
    regions.sort_by(|(_, (_, one)), (_, (_, other))| one.total_cmp(other));
    regions.into_iter().take(MAX_REGIONS).map(|(region, _)| region.into()).collect()
}
