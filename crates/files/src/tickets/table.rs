//! A table's rows as players, and the rows that share an id as one ticket.

use std::collections::{HashMap, HashSet};

use matchwright_model::{Invalid, PARTY_EXTENSION, limits, pack};
use matchwright_proto::{openmatch, v1};
use prost_types::{Struct, Value, value::Kind};

use super::{
    Draft, Drafts,
    cells::{PARTY_SIZE, fill, holds_numbers},
    columns::{self, Role},
    joined::{self, Joined},
};
use crate::{
    error::ReadError,
    sheet::{
        Sheet,
        ids::{check_id, check_not_totals, items},
        lookalikes,
        numbers::Marks,
    },
};

pub(super) fn read(sheet: &Sheet, notes: &mut Vec<String>) -> Result<Drafts, ReadError> {
    let columns = columns::read(sheet, notes)?;
    let place_of = |role: Role| columns.iter().find(|it| it.role == role).map(|it| it.place);
    let id_column = place_of(Role::Id).unwrap_or_default();
    let parties = parties(sheet, id_column)?;

    let numeric: Vec<_> =
        columns.iter().filter(|it| holds_numbers(sheet, it, notes)).map(|it| it.place).collect();
    let marks = Marks::in_columns(sheet, &numeric);
    let joined =
        place_of(Role::Joined).map(|place| joined::read(sheet, place, marks)).transpose()?;
    let mut players = vec![v1::Player::default(); sheet.rows.len()];
    for column in &columns {
        fill(sheet, column, numeric.contains(&column.place).then_some(marks), &mut players)?;
        if !numeric.contains(&column.place) {
            notes.extend(lookalikes::note(sheet, &[column.place]));
        }
    }

    let mut table = PlayerRows {
        sheet,
        players,
        joined: joined.unwrap_or_default(),
        tags: place_of(Role::Tags),
    };
    table.note_oddities(&parties, notes);
    let tickets = parties
        .iter()
        .map(|party| table.ticket(&sheet.rows[party[0]].cell(id_column).text(), party));
    Ok(Drafts {
        tickets: tickets.collect::<Result<_, _>>()?,
        has_timestamps: table.joined.are_timestamps,
    })
}

/// The places in `sheet.rows` of each ticket's players.
fn parties(sheet: &Sheet, id_column: usize) -> Result<Vec<Vec<usize>>, ReadError> {
    let (mut parties, mut by_id) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (place, (row, cell)) in sheet.column(id_column).enumerate() {
        check_not_totals(sheet, row, id_column)?;
        if cell.is_empty() {
            return Err(sheet.mistake(
                row,
                id_column,
                "is empty; give each player's row its ticket's id, and remove other rows",
            ));
        }
        check_id(sheet, row, id_column)?;
        let party = *by_id.entry(cell.text()).or_insert(parties.len());
        match parties.get_mut(party) {
            Some(party) => party.push(place),
            None => parties.push(vec![place]),
        }
    }
    Ok(parties)
}

struct PlayerRows<'a> {
    sheet: &'a Sheet,
    /// Row by row.
    players: Vec<v1::Player>,
    joined: Joined,
    /// The column that holds tags.
    tags: Option<usize>,
}

impl PlayerRows<'_> {
    fn joined(&self, party: &[usize]) -> impl Iterator<Item = matchwright_model::Time> {
        party.iter().filter_map(|&at| *self.joined.times.get(at)?)
    }

    fn note_oddities(&self, parties: &[Vec<usize>], notes: &mut Vec<String>) {
        let number = |at: usize| self.sheet.rows[at].number;
        if let Some(party) =
            parties.iter().find(|party| self.joined(party).min() != self.joined(party).max())
        {
            let row = number(party[0]);
            notes.push(format!("where a party's rows differ in joined, as with the id in row {row}, the earliest counts"));
        }
        let mut seen = HashMap::new();
        let mut named = self.players.iter().enumerate().filter(|(_, player)| !player.id.is_empty());
        if let Some((first, again)) =
            named.find_map(|(at, player)| Some((seen.insert(&player.id, at)?, at)))
        {
            notes.push(format!(
                "rows {} and {} have the same player, who may be matched twice",
                number(first),
                number(again)
            ));
        }
    }

    fn ticket(&mut self, id: &str, party: &[usize]) -> Result<Draft, ReadError> {
        let place = format!("row {}", self.sheet.rows[party[0]].number);
        let mut players: Vec<_> =
            party.iter().map(|&at| std::mem::take(&mut self.players[at])).collect();
        let refuse = |problem: PartyError| {
            ReadError::new(format!("{place}: the ticket {} {problem}", Invalid::quote(id)))
        };
        grow_to_stated_size(&mut players).map_err(refuse)?;
        for (at, player) in
            players.iter_mut().enumerate().filter(|(_, player)| player.id.is_empty())
        {
            player.id = if at == 0 { id.into() } else { format!("{id}.{}", at + 1) };
        }
        let mut seen = HashSet::new();
        if let Some(player) = players.iter().find(|player| !seen.insert(&player.id)) {
            return Err(refuse(PartyError::Repeated(player.id.clone())));
        }

        // What all of its players have alike is the ticket's own too, where filters can see it.
        let mut search_fields = openmatch::SearchFields::default();
        let mut unsearchable = Struct::default();
        let leaders = players[0].attributes.iter().flat_map(|attributes| &attributes.fields);
        for (name, value) in leaders.filter(|(name, value)| {
            players[1..].iter().all(|it| attribute(it, name) == Some(value))
        }) {
            match &value.kind {
                Some(Kind::NumberValue(number)) => {
                    _ = search_fields.double_args.insert(name.clone(), *number)
                }
                Some(Kind::StringValue(text)) => {
                    _ = search_fields.string_args.insert(name.clone(), text.clone())
                }
                _ => _ = unsearchable.fields.insert(name.clone(), value.clone()),
            }
        }
        if let Some(column) = self.tags {
            search_fields.tags =
                party.iter().flat_map(|&at| items(self.sheet.rows[at].cell(column))).collect();
        }

        let attributes = (!unsearchable.fields.is_empty()).then_some(unsearchable);
        let ticket = openmatch::Ticket {
            id: id.into(),
            search_fields: Some(search_fields),
            extensions: [(PARTY_EXTENSION.into(), pack(&v1::Party { players, attributes }))].into(),
            ..Default::default()
        };
        Ok(Draft { place, joined: self.joined(party).min(), ticket })
    }
}

fn attribute<'a>(player: &'a v1::Player, name: &str) -> Option<&'a Value> {
    player.attributes.as_ref()?.fields.get(name)
}

/// Each message follows the ticket's id.
#[derive(Debug, thiserror::Error)]
enum PartyError {
    #[error("has {0} rows, and a party may have {most}; give each party its own id", most = limits::PARTY_SIZE)]
    TooManyRows(usize),
    #[error("has a {PARTY_SIZE} of {0}; give a whole number from 1 to {most}", most = limits::PARTY_SIZE)]
    Size(f64),
    #[error(
        "has {rows} rows and a {PARTY_SIZE} of {size}; give it one row, or one for each player"
    )]
    RowsAndSize { rows: usize, size: f64 },
    #[error("has the player {} twice; remove one row", Invalid::quote(.0))]
    Repeated(String),
}

/// One row with a `party_size` stands for that many like players, as an Open Match ticket does.
fn grow_to_stated_size(players: &mut Vec<v1::Player>) -> Result<(), PartyError> {
    let (rows, most) = (players.len(), limits::PARTY_SIZE);
    if rows > most {
        return Err(PartyError::TooManyRows(rows));
    }
    let stated = attribute(&players[0], PARTY_SIZE).and_then(|value| value.kind.as_ref());
    let Some(&Kind::NumberValue(size)) = stated else {
        return Ok(());
    };
    if size.fract() != 0.0 || !(1.0..=most as f64).contains(&size) {
        return Err(PartyError::Size(size));
    }
    if rows > 1 && rows != size as usize {
        return Err(PartyError::RowsAndSize { rows, size });
    }
    players.resize(size as usize, v1::Player { id: String::new(), ..players[0].clone() });
    Ok(())
}
