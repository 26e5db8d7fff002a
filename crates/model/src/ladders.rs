//! From the stored ratings that a ticket carries to the attributes that a match function reads.

use matchwright_proto::v1;
use prost_types::{Struct, value::Kind};

use crate::{Points, role_of};

/// The attribute that maps each role with a ladder to the player's rating in it.
const ROLE_RATINGS: &str = "role_ratings";

/// Where a rated queue keeps ratings, and what its function calls them.
#[derive(Debug, Clone)]
pub struct RatingScheme<'a> {
    pub rating_attribute: &'a str,
    pub rd_attribute: &'a str,
    pub role_attribute: &'a str,
    /// For every role without one of its own.
    pub ladder: &'a str,
    /// The roles that have a ladder, each with its name.
    pub role_ladders: Vec<(&'a str, String)>,
    /// The other roles that the function is known to seat players in.
    pub other_roles: Vec<&'a str>,
    /// Whether a pool filters by rating. Filters read only the ticket's own attributes.
    pub is_filtered: bool,
}

impl RatingScheme<'_> {
    /// Every ladder on which the queue may rate a player.
    pub fn ladders(&self) -> impl Iterator<Item = &str> {
        [self.ladder].into_iter().chain(self.role_ladders.iter().map(|(_, ladder)| &**ladder))
    }

    fn roles(&self) -> impl Iterator<Item = &str> {
        self.role_ladders.iter().map(|(role, _)| *role).chain(self.other_roles.iter().copied())
    }

    /// The attributes for which the stored ratings stand in, whatever a game supplies.
    pub(crate) fn attributes(&self) -> Vec<String> {
        let by_role = self.roles().map(|role| in_role(self.rating_attribute, role));
        [self.rating_attribute.into(), self.rd_attribute.into()]
            .into_iter()
            .chain(by_role)
            .collect()
    }

    /// Writes a player's ratings, and gives the one by which they are matched. `shared_roles` are
    /// their ticket's. `None` if a ladder is unknown.
    pub fn give(
        &self,
        attributes: &mut Struct,
        shared_roles: &[String],
        on_ladder: impl Fn(&str) -> Option<Points>,
    ) -> Option<f64> {
        let (fields, plain) = (&mut attributes.fields, on_ladder(self.ladder)?);
        let by_role = self.role_ladders.iter().map(|(role, it)| Some((*role, on_ladder(it)?)));
        let by_role = by_role.collect::<Option<Vec<_>>>()?;
        let points_in =
            |role: &str| by_role.iter().find(|it| it.0 == role).map_or(plain, |it| it.1);

        let own_roles = listed(fields.get(self.role_attribute));
        let wanted = if own_roles.is_empty() { shared_roles } else { &own_roles };
        let known = wanted.iter().find(|role| self.roles().any(|known| known == *role));
        let (rating, rd) = match known.or(wanted.first()) {
            Some(favourite) => points_in(favourite),
            None if by_role.is_empty() => plain,
            None => mean(&Vec::from_iter(self.roles().map(points_in))),
        };
        fields.insert(self.rating_attribute.into(), rating.into());
        fields.insert(self.rd_attribute.into(), rd.into());
        if !by_role.is_empty() {
            let seated = |role| (in_role(self.rating_attribute, role), points_in(role).0.into());
            fields.extend(self.roles().map(seated));
            let all = by_role.iter().map(|&(role, (rating, _))| (role.into(), rating.into()));
            let all = Kind::StructValue(Struct { fields: all.collect() });
            fields.insert(ROLE_RATINGS.into(), all.into());
        }
        Some(rating)
    }
}

fn in_role(attribute: &str, role: &str) -> String {
    format!("{attribute}.{role}")
}

fn mean(all: &[Points]) -> Points {
    let mean = |part: fn(&Points) -> f64| all.iter().map(part).sum::<f64>() / all.len() as f64;
    (mean(|points| points.0), mean(|points| points.1))
}

/// The roles in an attribute, as the stock functions read them.
pub(crate) fn listed(roles: Option<&prost_types::Value>) -> Vec<String> {
    match roles.and_then(|roles| roles.kind.as_ref()) {
        Some(Kind::StringValue(role)) => vec![role.clone()],
        Some(Kind::NumberValue(role)) => vec![role.to_string()],
        Some(Kind::ListValue(list)) => list.values.iter().flat_map(|it| listed(Some(it))).collect(),
        _ => Vec::new(),
    }
}

/// Makes each seat's rating that of the role in which it is seated, where it has one.
pub fn rate_seats_by_role(game: &mut v1::Match, attribute: &str) {
    let seats = game.teams.iter_mut().flat_map(|team| &mut team.players);
    for seat in seats.filter(|seat| !role_of(seat).is_empty()) {
        let name = in_role(attribute, role_of(seat));
        if let Some(Struct { fields }) = &mut seat.attributes
            && let Some(Kind::NumberValue(rating)) =
                fields.get(&name).and_then(|it| it.kind.clone())
        {
            fields.insert(attribute.into(), rating.into());
        }
    }
}
