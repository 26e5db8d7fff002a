//! Rating files: players' ratings, or the results of past matches, as CSV or XLSX.

mod columns;
mod export;
mod extras;
mod results;
mod seeds;
#[cfg(test)]
mod tests;
mod values;

pub use columns::{Column, UnknownColumn};
use matchwright_model::Time;

use self::{
    columns::{Columns, Form},
    values::RatingSheet,
};
use crate::{
    content::{Content, Encoding},
    error::ReadError,
    sheet::{Cell, Layout},
};

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RatingFile {
    pub records: Records,
    /// What was skipped or assumed.
    pub notes: Vec<String>,
}

/// Never empty.
#[derive(Debug, Clone, PartialEq)]
pub enum Records {
    /// No player is there twice.
    Seeds(Vec<Seed>),
    /// Oldest first, and otherwise in the file's order.
    Results(Vec<PastResult>),
}

/// A player's rating from elsewhere.
#[derive(Debug, Clone, PartialEq)]
pub struct Seed {
    pub player: String,
    pub rating: f64,
    pub rd: Option<f64>,
    pub volatility: Option<f64>,
    pub games: Option<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PastResult {
    /// Either all of a file's results have one, or none has.
    pub time: Option<Time>,
    /// Two or more, each with its rank and its players. Lower is better, and equal ranks draw.
    pub teams: Vec<(u32, Vec<String>)>,
}

impl RatingFile {
    /// The header tells which kind it is. `named` gives columns that have other headers than usual.
    pub fn read(
        bytes: &[u8],
        encoding: Encoding,
        named: &[(Column, String)],
    ) -> Result<Self, ReadError> {
        let is_header = |cells: &[Cell]| Columns::find(cells, named).form().is_some();
        let layout = Layout {
            is_header: &is_header,
            header: if named.is_empty() {
                "known columns"
            } else {
                "the columns given by --column"
            },
            advice: "Name the columns player,rating or winner,loser or \
                     first,second,first_score,second_score or match,player,rank; \
                     or say which is which, as in --column rating=Points",
            rows: "players or results",
            contents: "ratings or results",
        };
        let mut notes = Vec::new();
        let sheet = Content::of(bytes, encoding)?.sheet(&layout, &mut notes)?;
        let columns = Columns::find(sheet.header.cells(), named);
        let form = columns.form().ok_or_else(|| layout.empty())?;
        let table = RatingSheet::new(&sheet, columns.of_form(form), &mut notes)?;
        let records = match form {
            Form::Seeds => Records::Seeds(seeds::read(&table, &mut notes)?),
            _ => Records::Results(results::read(&table, form, &mut notes)?),
        };
        match &records {
            Records::Seeds(seeds) if seeds.is_empty() => Err(layout.empty()),
            Records::Results(results) if results.is_empty() => Err(layout.empty()),
            _ => Ok(Self { records, notes }),
        }
    }
}
