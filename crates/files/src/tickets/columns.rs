//! What a table's header says that each column is.

use std::collections::HashSet;

use matchwright_model::Invalid;

use crate::{
    error::ReadError,
    sheet::{Cell, Sheet, column_letters},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Role {
    Id,
    Player,
    Joined,
    Tags,
    Ping { region: String },
    Attribute { name: String, shape: Shape },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Shape {
    /// Numbers or texts, as its cells have it.
    Plain,
    /// `NAME:text`
    Text,
    /// `NAME[]`
    List,
    /// `NAME.KEY`
    MapEntry { key: String },
    /// `NAME.KEY` beside a column `NAME`, as `rating.tank` is beside `rating`.
    Number,
}

pub(super) struct Column {
    pub(super) place: usize,
    pub(super) role: Role,
    /// An attribute's name as the header spells it, where that is not its plain name. It is given
    /// under both, since a function may ask for `winRate` as well as for `rating`.
    pub(super) spelling: Option<String>,
}

pub(super) fn read(sheet: &Sheet, notes: &mut Vec<String>) -> Result<Vec<Column>, ReadError> {
    let mut columns: Vec<Column> = Vec::new();
    let plain_names = sheet.header.cells().iter().filter_map(|cell| match role_of(&cell.text()) {
        Ok((Role::Attribute { name, shape: Shape::Plain }, _)) => Some(name),
        _ => None,
    });
    let plain_names = HashSet::<_>::from_iter(plain_names);
    for place in 0..sheet.width().max(sheet.header.cells().len()) {
        let header = sheet.header.cell(place);
        if header.is_empty() {
            if sheet.column(place).any(|(_, cell)| !cell.is_empty()) {
                notes.push(format!("column {} has no name and was skipped", column_letters(place)));
            }
            continue;
        }
        let refuse = |problem: &str| sheet.mistake(&sheet.header, place, problem);
        let (role, spelling) = if header.names_id() {
            (Role::Id, None)
        } else {
            role_of(&header.text()).map_err(|mistake| refuse(&mistake.to_string()))?
        };
        let (role, spelling) = match role {
            Role::Attribute { name, shape: Shape::MapEntry { key } }
                if plain_names.contains(&name) =>
            {
                let (name, spelt) = (format!("{name}.{key}"), header.text().into_owned());
                let spelling = Some(spelt).filter(|spelt| *spelt != name);
                (Role::Attribute { name, shape: Shape::Number }, spelling)
            }
            role => (role, spelling),
        };
        if let Some(twin) = columns.iter().find(|earlier| clash(&earlier.role, &role)) {
            let twin = column_letters(twin.place);
            return Err(refuse(&format!("column {twin} has this name too; rename or remove one")));
        }
        columns.push(Column { place, role, spelling });
    }
    notes.extend(columns.iter().filter_map(|column| {
        let meant = near_miss(&column.role, &columns)?;
        let header = Invalid::quote(&sheet.header.cell(column.place).text());
        Some(format!(
            "column {header} was read as an attribute; to have it read as {meant}, name it so"
        ))
    }));
    notes.extend(columns.iter().filter_map(|column| {
        let Role::Attribute { name, shape: Shape::Plain } = &column.role else { return None };
        let (name, list) = (Invalid::quote(name), Invalid::quote(&format!("{name}[]")));
        let has_bar = sheet.column(column.place).any(|(_, cell)| matches!(cell, Cell::Text(text) if text.contains('|')));
        has_bar.then(|| format!("column {name} has a | and was read as one text; to have it read as a list, name it {list}"))
    }));
    Ok(columns)
}

#[derive(Debug, thiserror::Error)]
#[error("a ping needs its region, as in rtt.eu")]
struct PingWithoutRegion;

/// With the attribute's [`Column::spelling`].
fn role_of(header: &str) -> Result<(Role, Option<String>), PingWithoutRegion> {
    let lower = header.to_lowercase();
    let without_unit = |units: &[&str]| {
        units.iter().find_map(|unit| lower.strip_suffix(unit)).unwrap_or(&lower).trim_end()
    };
    let ping_prefixes = ["rtt.", "rtt .", "rtt_ms.", "rtt "];
    let region =
        ping_prefixes.iter().find_map(|prefix| without_unit(&["(ms)"]).strip_prefix(prefix));
    let role =
        match (region.map(str::trim), plain_name(without_unit(&["(s)", "(seconds)"])).as_str()) {
            (Some(""), _) => return Err(PingWithoutRegion),
            (Some(region), _) => Role::Ping { region: region.into() },
            (None, "player" | "player_id") => Role::Player,
            (None, "joined") => Role::Joined,
            (None, "tags" | "tags[]") => Role::Tags,
            (None, _) => return Ok(attribute(header)),
        };
    Ok((role, None))
}

fn attribute(header: &str) -> (Role, Option<String>) {
    let suffix =
        header.rsplit_once(':').filter(|(_, kind)| kind.trim().eq_ignore_ascii_case("text"));
    let entry = header.split_once('.').filter(|(name, key)| !name.is_empty() && !key.is_empty());
    let (spelling, shape) = match (header.strip_suffix("[]"), suffix, entry) {
        (Some(name), ..) => (name, Shape::List),
        (_, Some((name, _)), _) => (name, Shape::Text),
        (.., Some((name, key))) => (name, Shape::MapEntry { key: key.trim().to_lowercase() }),
        _ => (header, Shape::Plain),
    };
    let (spelling, name) = (spelling.trim(), plain_name(spelling));
    let spelling = (spelling != name).then(|| spelling.to_owned());
    (Role::Attribute { name, shape }, spelling)
}

/// `Party Size` is `party_size`.
fn plain_name(spelling: &str) -> String {
    Vec::from_iter(spelling.split_whitespace()).join("_").to_lowercase()
}

/// Only the entries of one map may share a name.
fn clash(a: &Role, b: &Role) -> bool {
    match (a, b) {
        (Role::Attribute { name, shape }, Role::Attribute { name: other, shape: other_shape }) => {
            let both_entries =
                matches!((shape, other_shape), (Shape::MapEntry { .. }, Shape::MapEntry { .. }));
            name == other && (!both_entries || shape == other_shape)
        }
        _ => a == b,
    }
}

/// The special column that an attribute's name suggests, if the table has no such column.
fn near_miss(role: &Role, columns: &[Column]) -> Option<&'static str> {
    let Role::Attribute { name, .. } = role else {
        return None;
    };
    let lacks = |wanted: fn(&Role) -> bool| !columns.iter().any(|column| wanted(&column.role));
    let like = |meant| strsim::osa_distance(name, meant) <= 1;
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if (like("joined") || starts(&["join", "create_time", "timestamp"]))
        && lacks(|role| *role == Role::Joined)
    {
        Some("joined")
    } else if starts(&["rtt", "ping", "latency"]) && lacks(|role| matches!(role, Role::Ping { .. }))
    {
        Some("rtt.REGION")
    } else if like("tags") && lacks(|role| *role == Role::Tags) {
        Some("tags")
    } else {
        None
    }
}
