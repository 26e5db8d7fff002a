use std::collections::HashSet;

use matchwright_proto::v1;

use crate::{Attributes, Fields, Invalid, Text, Value, limits};

pub(crate) const SIZE_ARGUMENT: &str = "party_size";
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

/// Checks the players of a party. Error paths start at `players`.
pub(crate) fn named_players(players: &[v1::Player]) -> Result<Box<[Player]>, Invalid> {
    if !(1..=limits::PARTY_SIZE).contains(&players.len()) {
        let problem =
            format!("a ticket needs 1 to {} players, not {}", limits::PARTY_SIZE, players.len());
        return Err(Invalid::new("players", problem));
    }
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

fn named_player(player: &v1::Player) -> Result<Player, Invalid> {
    if player.id.is_empty() {
        return Err(Invalid::new("id", "is required; give the game's id for this player"));
    }
    limits::check_bytes("id", player.id.len(), limits::ID_BYTES)?;
    let attributes = Attributes::from_struct(player.attributes.as_ref())
        .map_err(|error| error.within("attributes"))?;
    let rtt_ms = player.rtt_ms.iter().map(|(region, &rtt)| {
        let problem = match rtt {
            _ if region.is_empty() => "needs a region name".to_owned(),
            _ if !is_round_trip(rtt) => {
                format!("must be a number of milliseconds from 0 up, not {rtt}")
            }
            _ => return Ok((region.as_str().into(), rtt)),
        };
        Err(Invalid::new(Invalid::key(region), problem).within("rtt_ms"))
    });
    Ok(Player {
        id: player.id.as_str().into(),
        attributes: Some(attributes),
        rtt_ms: Some(rtt_ms.collect::<Result<_, _>>()?),
    })
}

/// The size of a ticket without a party. Open Match stores any search fields, so a `party_size`
/// that is no possible size is not refused: it counts as 1.
pub(crate) fn implied_size(given: Option<f64>) -> usize {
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
            (region, &Value::Number(rtt)) if !region.is_empty() && is_round_trip(rtt) => {
                Some((region.into(), rtt))
            }
            _ => None,
        }
    });
    pings.collect()
}

fn is_round_trip(milliseconds: f64) -> bool {
    milliseconds.is_finite() && milliseconds >= 0.0
}
