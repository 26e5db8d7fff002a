//! A column's cells as the ids, pings and attributes of players.

use std::collections::BTreeMap;

use matchwright_model::Invalid;
use matchwright_proto::v1;
use prost_types::{ListValue, Struct, Value, value::Kind};

use super::columns::{Column, Role, Shape};
use crate::{
    error::ReadError,
    sheet::{
        Cell, Sheet,
        ids::{check_id, items},
        numbers::{self, Marks},
    },
};

pub(super) const PARTY_SIZE: &str = "party_size";
/// These are useless as text, so a typo in one is refused and does not make the column text.
const ALWAYS_NUMBERS: [&str; 3] = ["rating", "rd", PARTY_SIZE];

/// A plain attribute is a number if most of its cells are. The rest are then refused as slips.
pub(super) fn holds_numbers(sheet: &Sheet, column: &Column, notes: &mut Vec<String>) -> bool {
    match &column.role {
        Role::Joined
        | Role::Ping { .. }
        | Role::Attribute { shape: Shape::MapEntry { .. } | Shape::Number, .. } => return true,
        Role::Attribute { name, shape: Shape::Plain }
            if ALWAYS_NUMBERS.contains(&name.as_str()) =>
        {
            return true;
        }
        Role::Attribute { shape: Shape::Plain, .. } => {}
        _ => return false,
    }
    let filled = sheet.column(column.place).filter(|(_, cell)| !cell.is_empty());
    let count = filled.clone().filter(|(_, cell)| numbers::is_number(cell)).count();
    let mostly_numbers = 2 * count > filled.clone().count();
    let is_text = |cell| numbers::is_code(cell) || !(mostly_numbers || numbers::is_number(cell));
    let Some((row, cell)) = filled.clone().find(|(_, cell)| is_text(cell)) else {
        return true;
    };
    if count > 0 {
        let [name, text] =
            [sheet.header.cell(column.place), cell].map(|cell| Invalid::quote(&cell.text()));
        notes
            .push(format!("column {name} was read as text, because row {} has {text}", row.number));
    }
    false
}

/// Gives each player its cell of one column. `marks` are given for a column of numbers.
pub(super) fn fill(
    sheet: &Sheet,
    column: &Column,
    marks: Option<Marks>,
    players: &mut [v1::Player],
) -> Result<(), ReadError> {
    let place = column.place;
    let advice = match &column.role {
        Role::Id | Role::Joined | Role::Tags => return Ok(()),
        Role::Attribute { name, .. } if !ALWAYS_NUMBERS.contains(&name.as_str()) => {
            let header = sheet.header.cell(place).text();
            format!(
                "correct it, leave it empty, or name the column {}",
                Invalid::quote(&format!("{header}:text"))
            )
        }
        _ => "correct it or leave it empty".to_owned(),
    };
    let numbers =
        marks.map(|marks| numbers::read_column(sheet, place, marks, &advice)).transpose()?;
    for (at, ((row, cell), player)) in sheet.column(place).zip(players).enumerate() {
        match (&column.role, numbers.as_ref().and_then(|numbers| numbers[at])) {
            _ if cell.is_empty() => {}
            (Role::Ping { region }, Some(rtt)) if rtt.is_finite() && rtt >= 0.0 => {
                player.rtt_ms.insert(region.clone(), rtt);
            }
            (Role::Ping { .. }, _) => {
                let problem =
                    format!("{} is not a ping; give milliseconds, or leave it empty", cell.text());
                return Err(sheet.mistake(row, place, problem));
            }
            (Role::Attribute { name, shape }, number) => {
                let attributes = &mut player.attributes.get_or_insert_default().fields;
                for name in [name].into_iter().chain(&column.spelling) {
                    set_attribute(attributes, name, shape, cell, number);
                }
            }
            _ => {
                check_id(sheet, row, place)?;
                player.id = cell.text().into();
            }
        }
    }
    Ok(())
}

fn set_attribute(
    attributes: &mut BTreeMap<String, Value>,
    name: &str,
    shape: &Shape,
    cell: &Cell,
    number: Option<f64>,
) {
    let value = match (shape, number) {
        (Shape::MapEntry { key }, Some(number)) => {
            let mut map = match attributes.remove(name).and_then(|value| value.kind) {
                Some(Kind::StructValue(map)) => map,
                _ => Struct::default(),
            };
            map.fields.insert(key.clone(), number.into());
            Kind::StructValue(map).into()
        }
        (Shape::List, _) => Kind::ListValue(ListValue {
            values: items(cell).into_iter().map(Value::from).collect(),
        })
        .into(),
        (_, Some(number)) => number.into(),
        (_, None) => cell.text().into_owned().into(),
    };
    attributes.insert(name.into(), value);
}
