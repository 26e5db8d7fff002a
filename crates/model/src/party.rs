use std::collections::HashSet;

use matchwright_proto::v1;

use crate::{Attributes, Fields, Invalid, Text, Time, Value, limits};

pub const SIZE_ARGUMENT: &str = "party_size";
const RTT_PREFIX: &str = "rtt.";

/// One member of a party.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Player {
    pub id: Text,
    /// `None` on a ticket without a party, whose players share its search fields.
    /// Read through [`crate::Ticket::attributes_of`].
    pub(crate) attributes: Option<Attributes>,
    /// `None` likewise. Read through [`crate::Ticket::rtt_ms_of`].
    pub(crate) rtt_ms: Option<Box<[(Text, f64)]>>,
}

/// What only some tickets say of a player. It is kept apart from [`Player`] so that the others pay
/// nothing for it.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Background {
    /// Player ids, latest first.
    pub recent_opponents: Box<[Text]>,
    /// The regions whose ping is a guess.
    pub estimated_regions: Box<[Text]>,
    /// When pings last came. `None` if they came with the ticket.
    pub rtt_time: Option<Time>,
}

impl Background {
    pub(crate) fn of_party(players: &[v1::Player]) -> Box<[Self]> {
        let is_plain = |player: &v1::Player| {
            player.recent_opponents.is_empty()
                && player.estimated_regions.is_empty()
                && player.rtt_time.is_none()
        };
        if players.iter().all(is_plain) {
            return Box::default();
        }
        let texts = |given: &[String], most| given.iter().take(most).map(Text::new).collect();
        let backgrounds = players.iter().map(|player| Self {
            recent_opponents: texts(&player.recent_opponents, limits::RECENT_OPPONENTS),
            estimated_regions: texts(&player.estimated_regions, player.rtt_ms.len()),
            rtt_time: player.rtt_time.map(Time::from),
        });
        backgrounds.collect()
    }
}

/// Checks the players of a party. Error paths start at `players`.
pub(crate) fn named_players(players: &[v1::Player]) -> Result<Box<[Player]>, Invalid> {
    limits::check_party_size(players.len())?;
    let mut seen = HashSet::new();
    let checked = players.iter().enumerate().map(|(place, player)| {
        let checked = if players.len() == 1 || seen.insert(&player.id) {
            named_player(player)
        } else {
            let id = Invalid::quote(&player.id);
            Err(Invalid::new("id", format!("{id} is in the party twice; list each player once")))
        };
        checked.map_err(|error| error.within(&format!("players[{place}]")))
    });
    checked.collect()
}

/// Checks one player, as a party's are checked.
pub fn check_player(player: &v1::Player) -> Result<(), Invalid> {
    named_player(player).map(drop)
}

fn named_player(player: &v1::Player) -> Result<Player, Invalid> {
    if player.id.is_empty() {
        return Err(Invalid::new("id", "is required; give the game's id for this player"));
    }
    limits::check_bytes("id", player.id.len(), limits::ID_BYTES)?;
    let attributes = Attributes::from_struct(player.attributes.as_ref())
        .map_err(|error| error.within("attributes"))?;
    let rtt_ms = player.rtt_ms.iter().map(|(region, &rtt)| {
        limits::check_ping(region, rtt).map(|()| (region.as_str().into(), rtt))
    });
    Ok(Player {
        id: player.id.as_str().into(),
        attributes: Some(attributes),
        rtt_ms: Some(rtt_ms.collect::<Result<_, _>>()?),
    })
}

/// The size of a ticket without a party. Open Match stores any search fields, so a `party_size`
/// that is no possible size is not refused: it counts as 1.
pub fn implied_size(given: Option<f64>) -> usize {
    let possible =
        |size: &f64| size.fract() == 0.0 && (1.0..=limits::PARTY_SIZE as f64).contains(size);
    given.filter(possible).unwrap_or(1.0) as usize
}

pub(crate) fn implied_players(ticket_id: &str, fields: &Fields) -> Box<[Player]> {
    let size = implied_size(fields.attributes.number(SIZE_ARGUMENT));
    let id = |place| match place {
        1 => ticket_id.into(),
        _ => compact_str::format_compact!("{ticket_id}.{place}"),
    };
    (1..=size).map(|place| Player { id: id(place), ..Player::default() }).collect()
}

/// The pings in a ticket's `rtt.<region>` arguments, sorted by region, without impossible ones.
pub(crate) fn implied_rtt_ms(fields: &Fields) -> Box<[(Text, f64)]> {
    let pings = fields.attributes.iter().filter_map(|(name, value)| {
        match (name.strip_prefix(RTT_PREFIX)?, value) {
            (region, &Value::Number(rtt)) if !region.is_empty() && limits::is_round_trip(rtt) => {
                Some((region.into(), rtt))
            }
            _ => None,
        }
    });
    pings.collect()
}
