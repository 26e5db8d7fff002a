//! From a roster and its result to the teams that a rating model takes. No I/O.

use std::{collections::BTreeMap, iter::zip};

use matchwright_config::RatingConfig;
use matchwright_model::Segment;
use matchwright_proto::v1;
use matchwright_ratings::{Model, Rating, Seat, Team};

use crate::{
    PlayedMatch,
    ratings::Key,
    report::{Part, share_of_first},
    roster,
    sql::{Value, values},
};

/// A bot's rating, or one that a game supplied, is taken for as settled as this many games make it.
const SETTLED_GAMES: u32 = 100;

/// Chances that differ by less are even.
const EVEN: f64 = 1e-9;

/// A match's favourite: its chance, and the share of first place that it took.
pub(crate) struct Favourite {
    pub(crate) segment: Segment,
    pub(crate) predicted: f64,
    pub(crate) won: f64,
}

/// What a match does to one rating.
pub(crate) struct Move {
    pub(crate) key: Key,
    pub(crate) before: Rating,
    pub(crate) after: Rating,
    /// `None` for a player who took no part, whose ticket may yet count in another match.
    pub(crate) used_ticket: Option<String>,
}

impl Move {
    pub(crate) const COLUMNS: &str = "rating_changes (tenant, match_id, time, player, ladder,
        rating_before, rd_before, volatility_before, games_before,
        rating_after, rd, volatility, games)";

    pub(crate) fn row(&self, tenant: &str, game: &v1::Match) -> Vec<Value> {
        let (time, (player, ladder)) = (roster::create_time(game), &self.key);
        let mut row = values![tenant, &game.id, time, player, ladder];
        for it in [self.before, self.after] {
            row.extend(values![it.rating, it.rd, it.volatility, it.games]);
        }
        row
    }
}

impl From<Move> for v1::RatingChange {
    fn from(Move { key: (player, ladder), before, after, .. }: Move) -> Self {
        Self {
            player,
            ladder,
            before: Some(before.rating),
            after: Some(after.rating),
            rd: Some(after.rd),
            games: Some(after.games),
        }
    }
}

/// How the match is rated, if it is. It takes people on two sides, so that nobody farms bots.
pub(crate) fn rated_by(played: &PlayedMatch) -> Option<&RatingConfig> {
    let contested = played.game.teams.iter().filter(|team| has_people(team)).count() > 1;
    played.rating.as_ref().filter(|_| contested)
}

fn has_people(team: &v1::Team) -> bool {
    team.players.iter().any(|seat| !seat.bot)
}

/// Where a seat's rating is kept. Bots and erased players have none.
pub(crate) fn key(config: &RatingConfig, seat: &v1::Seat) -> Option<Key> {
    roster::is_named(seat).then(|| (seat.id.clone(), config.ladder_for(roster::role(seat))))
}

/// `None` when no player has a rating. A seat without one counts as the players' mean. A team of
/// bots alone takes no part: it has no seats here, and comes last.
pub(crate) fn teams(
    played: &PlayedMatch,
    ranks: &[u32],
    parts: &[Part],
    stored: &BTreeMap<Key, Rating>,
) -> Option<Vec<Team>> {
    let settled = |rating| Rating::after_games(rating, SETTLED_GAMES);
    let config = rated_by(played);
    let known = |seat: &v1::Seat| match config.and_then(|config| key(config, seat)) {
        Some(key) => stored.get(&key).copied(),
        None => roster::rating(seat, played.rating_attribute())
            .filter(|rating| Rating::RATINGS.contains(rating))
            .map(settled),
    };
    let players = roster::seats(&played.game).filter(|(_, seat)| !seat.bot);
    let mean = roster::mean(players.filter_map(|(_, seat)| Some(known(seat)?.rating)))?;

    let plays = Vec::from_iter(played.game.teams.iter().map(has_people));
    let ranks = ranks.iter().zip(&plays).map(|(&rank, &plays)| if plays { rank } else { u32::MAX });
    let mut teams = Vec::from_iter(ranks.map(|rank| Team::new(rank, [])));
    for ((team, seat), &(participation, performance, left)) in
        roster::seats(&played.game).zip(parts)
    {
        let rating = known(seat).unwrap_or_else(|| settled(mean));
        let seat = Seat { rating, participation, performance, left, joined_late: seat.joined_late };
        teams[team].seats.extend(plays[team].then_some(seat));
    }
    Some(teams)
}

/// What the result in `teams` does to each player's rating, in the order of their ids.
pub(crate) fn moves(played: &PlayedMatch, teams: &[Team]) -> Vec<Move> {
    let Some(config) = rated_by(played) else { return Vec::new() };
    let mut moves = Vec::new();
    for ((listed, team), after) in zip(&played.game.teams, teams).zip(config.model.rate(teams)) {
        for ((seat, rated), after) in zip(&listed.players, &team.seats).zip(after) {
            let is_used = (rated.participation > 0.0 || rated.left) && !seat.ticket_id.is_empty();
            let used_ticket = is_used.then(|| seat.ticket_id.clone());
            let before = rated.rating;
            moves.extend(key(config, seat).map(|key| Move { key, before, after, used_ticket }));
        }
    }
    moves.sort_by(|a, b| a.key.cmp(&b.key));
    moves
}

/// `None` when no one team was the likeliest to win. An unrated queue's ratings are read as Elo.
pub(crate) fn favourite(played: &PlayedMatch, teams: &[Team]) -> Option<Favourite> {
    let chances = rated_by(played).map_or(Model::elo(), |config| config.model).chances(teams);
    let (team, &predicted) = chances.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    let rivals = chances.iter().filter(|&&chance| chance > predicted - EVEN).count() - 1;
    if rivals > 0 || teams.iter().filter(|team| !team.seats.is_empty()).count() < 2 {
        return None;
    }
    let game = &played.game;
    let region = [&game.region].into_iter().chain(&game.regions).find(|name| !name.is_empty());
    let mean = roster::mean(teams.iter().flat_map(|team| &team.seats).map(|it| it.rating.rating))?;
    let width = f64::from(played.queue.as_ref()?.band_width);
    let segment = Segment {
        region: region.map(|name| name.as_str().into()).unwrap_or_default(),
        band: Some(((mean / width).floor() * width) as i64),
    };
    let ranks = Vec::from_iter(teams.iter().map(|team| team.rank));
    Some(Favourite { segment, predicted, won: share_of_first(&ranks, team) })
}
