//! From a game server's request to the seats that open and what a function sees of the match.

use std::{collections::BTreeMap, time::Duration};

use matchwright_config::QueueConfig;
use matchwright_model::{
    Invalid, OPEN_PREFIX, QUEUE_ARGUMENT, SeatIndex, Text, Traits, limits, role_of, seats_of,
    unopened_places,
};
use matchwright_proto::v1;
use matchwright_store::NewOpening;
use prost::Message;
use prost_types::{Struct, value::Kind};

use super::Running;

const DEFAULT_LIFETIME: Duration = Duration::from_secs(300);

/// Of the attributes that a game server gives, as protobuf. Every round reads them.
const ATTRIBUTE_BYTES: usize = 16 * 1024;

/// Leavers keep their seats, so a roster grows with each joiner.
const MAX_SEATS: usize = 2_000;

pub(super) fn opening(
    request: &v1::OpenBackfillRequest,
    Running { record, mut roster, opening }: Running,
    mut traits: Traits,
    queue: &QueueConfig,
) -> Result<NewOpening, Invalid> {
    let lifetime = request.lifetime.map_or(Some(DEFAULT_LIFETIME), |given| given.try_into().ok());
    let lifetime = (lifetime.filter(|lifetime| limits::BACKFILL_LIFETIMES.contains(lifetime)))
        .ok_or_else(|| Invalid::new("lifetime", "must be from 1s to 3600s"))?;

    let named = named_seats(request, &roster)?;
    if named.is_empty() && opening.is_none() && !request.all_bots && !request.empty_places {
        return Err(Invalid::new(
            "leavers",
            "name at least one, or give seats, all_bots or empty_places",
        ));
    }
    let mut seats = BTreeMap::new();
    for index in named {
        let Some(seat) = index.find_in(&mut roster).filter(|seat| !seat.replaced) else { continue };
        seat.left |= !seat.bot;
        seats.insert(index, Text::from(role_of(seat)));
    }
    let (open, earlier) = opening.map(|(found, its)| (found.seats, its.given)).unwrap_or_default();
    if request.empty_places {
        let places = unopened_places(&roster, &open.iter().map(|seat| seat.index).collect());
        seats.extend(places.into_iter().map(|index| (index, Text::default())));
    }
    let added = seats.keys().filter(|index| open.iter().all(|seat| seat.index != **index)).count();
    if added > 0 && seats_of(&roster).count() + open.len() + added > MAX_SEATS {
        let problem = format!("would take the roster past {MAX_SEATS} seats; start a new match");
        return Err(Invalid::new("leavers", problem));
    }

    traits.describe(&roster, &record.region, queue.trait_names());
    lay_over(&mut traits, earlier, request.attributes.clone())?;
    let players = seats_of(&roster).filter(|(_, seat)| !seat.id.is_empty());
    Ok(NewOpening {
        match_id: record.id,
        revision: record.revision,
        roster: roster.encode_to_vec().into(),
        queue: roster.queue.as_str().into(),
        body: traits.encode_to_vec().into(),
        players: players.map(|(_, seat)| seat.id.as_str().into()).collect(),
        seats: seats.into_iter().collect(),
        lifetime,
    })
}

fn named_seats(
    request: &v1::OpenBackfillRequest,
    roster: &v1::Match,
) -> Result<Vec<SeatIndex>, Invalid> {
    let (bots, players): (Vec<_>, Vec<_>) = seats_of(roster).partition(|(_, seat)| seat.bot);
    let (erased, named): (Vec<_>, Vec<_>) = players.iter().partition(|(_, it)| it.id.is_empty());
    let named: BTreeMap<&str, _> = named.iter().map(|(at, seat)| (&*seat.id, *at)).collect();
    // The game server still knows a player who was erased. Of several, nothing tells which it means.
    let mut only_erased = erased.first().filter(|_| erased.len() == 1).map(|(at, _)| *at);
    let leavers = request.leavers.iter().enumerate().map(|(place, id)| {
        named.get(id.as_str()).copied().or_else(|| only_erased.take()).ok_or_else(|| {
            let advice = match erased.len() {
                0 | 1 => "GetMatch lists them",
                _ => "name the seat of an erased one in `seats`",
            };
            let problem = format!("{} is not a player of this match; {advice}", Invalid::quote(id));
            Invalid::new(format!("leavers[{place}]"), problem)
        })
    });
    let positions = request.seats.iter().enumerate().map(|(place, at)| {
        let team = roster.teams.get(at.team as usize);
        let found = team.and_then(|team| team.players.get(at.seat as usize));
        found.map(|_| SeatIndex { team: at.team.into(), seat: at.seat.into() }).ok_or_else(|| {
            let problem = format!("team {} has no seat {}; both count from 0", at.team, at.seat);
            Invalid::new(format!("seats[{place}]"), problem)
        })
    });
    let bots = bots.iter().filter(|_| request.all_bots).map(|(index, _)| Ok(*index));
    leavers.chain(positions).chain(bots).collect()
}

fn lay_over(
    traits: &mut Traits,
    earlier: Option<Struct>,
    given: Option<Struct>,
) -> Result<(), Invalid> {
    let mut all = earlier.unwrap_or_default();
    all.fields.extend(given.unwrap_or_default().fields);
    limits::check_bytes("attributes", all.encoded_len(), ATTRIBUTE_BYTES)?;
    let (numbers, texts) = (&mut traits.fields.double_args, &mut traits.fields.string_args);
    for (name, value) in &all.fields {
        let refuse = |problem| Err(Invalid::new(Invalid::key(name), problem).within("attributes"));
        if name == QUEUE_ARGUMENT || name.starts_with(OPEN_PREFIX) {
            return refuse("follows from the match and its open seats; leave it out");
        }
        numbers.remove(name);
        texts.remove(name);
        match &value.kind {
            None | Some(Kind::NullValue(_)) => {}
            Some(Kind::BoolValue(flag)) => _ = numbers.insert(name.clone(), f64::from(*flag)),
            Some(Kind::NumberValue(number)) => _ = numbers.insert(name.clone(), *number),
            Some(Kind::StringValue(text)) => _ = texts.insert(name.clone(), text.clone()),
            Some(_) => {
                return refuse("must be a number or a text; a backfill has no lists or maps");
            }
        }
    }
    traits.given = Some(all).filter(|all| !all.fields.is_empty());
    Ok(())
}
