//! A row for each player, with their rating.

use std::collections::HashMap;

use matchwright_ratings::Rating;

use super::{Column, Seed, values::RatingSheet};
use crate::error::ReadError;

pub(super) fn read(
    table: &RatingSheet<'_>,
    notes: &mut Vec<String>,
) -> Result<Vec<Seed>, ReadError> {
    let ratings = table.numbers(Column::Rating, Rating::RATINGS)?;
    check_thousands(table, &ratings)?;
    let rds = table.numbers(Column::Rd, Rating::RDS)?;
    let volatilities = table.numbers(Column::Volatility, Rating::VOLATILITIES)?;
    let games = table.counts(Column::Games)?;

    let (mut seeds, mut seen, mut repeat) = (Vec::<Seed>::new(), HashMap::new(), None);
    for (at, row) in table.sheet.rows.iter().enumerate() {
        let seed = Seed {
            player: table.player(row)?,
            rating: ratings[at].ok_or_else(|| table.missing(row, Column::Rating))?,
            rd: rds[at],
            volatility: volatilities[at],
            games: games[at],
        };
        let (first_row, place) =
            *seen.entry(seed.player.clone()).or_insert((row.number, seeds.len()));
        match seeds.get(place) {
            None => seeds.push(seed),
            Some(first) if *first == seed => repeat = repeat.or(Some((row.number, first_row))),
            Some(_) => {
                let problem = format!("is also in row {first_row}, with other numbers; keep one");
                return Err(table.refuse(row, Column::Player, &problem));
            }
        }
    }
    notes
        .extend(repeat.map(|(row, first)| {
            format!("row {row} repeats row {first}; every repeat was skipped")
        }));
    Ok(seeds)
}

/// In a comma-separated file a point is usually a decimal mark. But if every rating with a point
/// looks like `1.500`, it may well mark thousands, so the file is refused.
fn check_thousands(table: &RatingSheet<'_>, ratings: &[Option<f64>]) -> Result<(), ReadError> {
    let text = |row| table.cell(row, Column::Rating).text();
    let rows = table.sheet.rows.iter().zip(ratings);
    let mut pointed = rows.filter(|(row, _)| text(row).contains('.')).peekable();
    let Some(&(first, _)) = pointed.peek() else { return Ok(()) };
    let could_be_thousands = |(row, rating): (_, &Option<f64>)| {
        text(row).len() == "1.500".len() && rating.is_some_and(|it| (1.0..10.0).contains(&it))
    };
    if pointed.all(could_be_thousands) {
        let problem = "could have a decimal point or a thousands mark; write it without a \
                       thousands mark, or with other than three decimals";
        return Err(table.refuse(first, Column::Rating, problem));
    }
    Ok(())
}
