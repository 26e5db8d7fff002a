//! What a match's seats say.

use matchwright_model::Time;
use matchwright_proto::v1;
use prost_types::{Struct, value::Kind};

/// Every seat with its team's place, bots and erased players included.
pub(crate) fn seats(game: &v1::Match) -> impl Iterator<Item = (usize, &v1::Seat)> {
    let teams = game.teams.iter().enumerate();
    teams.flat_map(|(place, team)| team.players.iter().map(move |seat| (place, seat)))
}

/// Whether the seat is that of a player whom history knows by id.
pub(crate) fn is_named(seat: &v1::Seat) -> bool {
    !seat.bot && !seat.id.is_empty()
}

pub(crate) fn create_time(game: &v1::Match) -> Time {
    game.create_time.map(Time::from).unwrap_or_default()
}

fn field<'a>(object: &'a Option<Struct>, name: &str) -> Option<&'a Kind> {
    object.as_ref()?.fields.get(name)?.kind.as_ref()
}

/// The rating with which a seat was matched, or its RD. A function gives a bot its own as a property.
pub(crate) fn rating(seat: &v1::Seat, attribute: &str) -> Option<f64> {
    match field(if seat.bot { &seat.properties } else { &seat.attributes }, attribute)? {
        Kind::NumberValue(rating) if rating.is_finite() => Some(*rating),
        _ => None,
    }
}

pub(crate) fn role(seat: &v1::Seat) -> Option<&str> {
    if let Kind::StringValue(role) = field(&seat.properties, "role")? { Some(role) } else { None }
}

pub(crate) fn mean(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = numbers.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    Some(sum / count).filter(|mean: &f64| mean.is_finite())
}

/// From the lowest team mean to the highest, as the match was made.
pub(crate) fn rating_gap(game: &v1::Match, attribute: &str) -> Option<f64> {
    let team_mean = |team: &v1::Team| {
        let first = team.players.iter().filter(|seat| !seat.joined_late);
        mean(first.filter_map(|seat| rating(seat, attribute)))
    };
    let mut means = Vec::from_iter(game.teams.iter().filter_map(team_mean));
    means.sort_by(f64::total_cmp);
    if let [lowest, .., highest] = means[..] { Some(highest - lowest) } else { None }
}
