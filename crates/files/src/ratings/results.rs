//! Past matches: a row for each, or a row for each of their players.

use std::collections::{HashMap, HashSet};

use matchwright_model::{Invalid, Time};

use super::{
    Column, PastResult,
    columns::{Form, plain},
    extras,
    values::RatingSheet,
};
use crate::{
    error::ReadError,
    sheet::{Cell, Row, lookalikes, numbers},
};

const FIRST_WON: [u32; 2] = [1, 2];
const SECOND_WON: [u32; 2] = [2, 1];
const DRAWN: [u32; 2] = [1, 1];

const DAY_MICROS: u64 = 86_400_000_000;

/// The time to rate a match grows with the square of its number of teams.
const MAX_PLAYERS: usize = 1_000;

pub(super) fn read(
    table: &RatingSheet<'_>,
    form: Form,
    notes: &mut Vec<String>,
) -> Result<Vec<PastResult>, ReadError> {
    table.check_no_more_sides()?;
    let dates = table.dates()?;
    let found = if form == Form::Ranks {
        by_player(table, &dates, notes)?
    } else {
        by_match(table, form, &dates, notes)?
    };
    let is_dated = found.iter().any(|(_, result)| result.time.is_some());
    for (row, result) in &found {
        if is_dated && result.time.is_none() {
            return Err(table.missing(row, Column::Date));
        }
        check_players(row, result)?;
    }
    let mut results = Vec::from_iter(found.into_iter().map(|(_, result)| result));
    let ids = results.iter().flat_map(|result| &result.teams).flat_map(|team| &team.1);
    notes.extend(extras::joiner(ids).map(|sign| {
        format!("every id has {sign:?} in it, and counts as one player; write a team as ann|bob")
    }));
    if !results.is_sorted_by_key(|result| result.time) {
        notes.push("the rows are not in order of date, so they were sorted".into());
        // In a file that runs backwards, so do the matches of each day.
        if results.is_sorted_by_key(|result| std::cmp::Reverse(result.time)) {
            results.reverse();
        }
        results.sort_by_key(|result| result.time);
    }
    Ok(results)
}

fn check_players(row: &Row, result: &PastResult) -> Result<(), ReadError> {
    let (mut players, mut seen) = (result.teams.iter().flat_map(|team| &team.1), HashSet::new());
    let problem = match players.find(|player| !seen.insert(*player)) {
        Some(twice) => format!("has {} twice; correct it", Invalid::quote(twice)),
        None if result.teams.len() < 2 => "has only one side; add the others, or remove it".into(),
        None if seen.len() > MAX_PLAYERS => format!("has over {MAX_PLAYERS} players"),
        None => return Ok(()),
    };
    Err(ReadError::new(format!("row {}: its match {problem}", row.number)))
}

/// Each match with its first row.
type Found<'a> = Vec<(&'a Row, PastResult)>;

fn by_player<'a>(
    table: &RatingSheet<'a>,
    dates: &[Option<Time>],
    notes: &mut Vec<String>,
) -> Result<Found<'a>, ReadError> {
    let ranks = table.counts(Column::Rank)?;
    let (mut found, mut matches, mut teams) = (Found::new(), HashMap::new(), HashMap::new());
    for ((row, rank), &time) in table.sheet.rows.iter().zip(ranks).zip(dates) {
        let place = *matches.entry(table.id(row, Column::Match)?).or_insert(found.len());
        let player = table.id(row, Column::Player)?;
        let rank = rank.ok_or_else(|| table.missing(row, Column::Rank))?;
        if place == found.len() {
            found.push((row, PastResult { time, teams: Vec::new() }));
        }
        let result = &mut found[place].1;
        if let Some((first, this)) = result.time.zip(time)
            && first.micros().abs_diff(this.micros()) >= DAY_MICROS
        {
            let problem = "is also the id of a match on another date; give each an id of its own";
            return Err(table.refuse(row, Column::Match, problem));
        }
        result.time = result.time.or(time);
        let name = lookalikes::folded(&table.cell(row, Column::Team).text());
        let next = result.teams.len();
        let team = if name.is_empty() { next } else { *teams.entry((place, name)).or_insert(next) };
        match result.teams.get_mut(team) {
            None => result.teams.push((rank, vec![player])),
            Some((shared, players)) if *shared == rank => players.push(player),
            Some((shared, _)) => {
                let problem = format!("differs from a teammate's, {shared}; give the team's rank");
                return Err(table.refuse(row, Column::Rank, &problem));
            }
        }
    }
    let has_ties = |result: &PastResult| {
        HashSet::<_>::from_iter(result.teams.iter().map(|team| team.0)).len() < result.teams.len()
    };
    if teams.is_empty()
        && let Some((row, _)) = found.iter().find(|(_, it)| it.teams.len() > 2 && has_ties(it))
    {
        notes.push(format!(
            "players who share a rank, as in the match of row {}, count as rivals who drew; \
             if they were teammates, add a column named team",
            row.number
        ));
    }
    Ok(found)
}

fn by_match<'a>(
    table: &RatingSheet<'a>,
    form: Form,
    dates: &[Option<Time>],
    notes: &mut Vec<String>,
) -> Result<Found<'a>, ReadError> {
    let sides = match form {
        Form::WinnerAndLoser => [Column::Winner, Column::Loser],
        _ => [Column::First, Column::Second],
    };
    if form == Form::Verdict {
        check_codes(table)?;
    }
    let (mut found, mut unplayed) = (Found::new(), Vec::new());
    for (row, &time) in table.sheet.rows.iter().zip(dates) {
        let teams = [table.ids(row, sides[0])?, table.ids(row, sides[1])?];
        let ranks = match form {
            Form::Scores => scores(table, row, &teams)?,
            Form::Verdict => verdict(table, row, Column::Result, &teams)?,
            Form::NamedWinner => verdict(table, row, Column::Winner, &teams)?,
            _ => Some(if is_draw(table, row)? { DRAWN } else { FIRST_WON }),
        };
        match ranks {
            Some(ranks) => {
                found.push((
                    row,
                    PastResult { time, teams: ranks.into_iter().zip(teams).collect() },
                ));
            }
            None => unplayed.push(row.number),
        }
    }
    if let Some(first) = unplayed.first() {
        let count = unplayed.len();
        notes.push(format!("matches with no result were skipped: {count}, from row {first} on"));
    }
    Ok(found)
}

fn is_blank(cell: &Cell) -> bool {
    let text = cell.text();
    text.chars().all(|c| "-–—?. ".contains(c)) || ["na", "null"].contains(&plain(&text).as_str())
}

/// The ranks, if the cell has the name of one side.
fn won_by(cell: &Cell, teams: &[Vec<String>; 2]) -> Option<[u32; 2]> {
    let winner = teams.iter().position(|team| team.join("|") == cell.text())?;
    Some([FIRST_WON, SECOND_WON][winner])
}

fn says_draw(cell: &Cell) -> bool {
    let draws = ["draw", "tie", "d", "x", "0.5", "0,5", "½-½", "1/2-1/2", "0.5-0.5"];
    draws.contains(&word_of(cell).as_str())
}

fn word_of(cell: &Cell) -> String {
    cell.text().to_lowercase().replace(' ', "").replace(['–', ':'], "-")
}

fn higher_wins(first: f64, second: f64) -> [u32; 2] {
    if first == second {
        DRAWN
    } else if first > second {
        FIRST_WON
    } else {
        SECOND_WON
    }
}

/// A named winner settles a level score, as after a shoot-out.
fn scores<'a>(
    table: &RatingSheet<'a>,
    row: &'a Row,
    teams: &[Vec<String>; 2],
) -> Result<Option<[u32; 2]>, ReadError> {
    let columns = [Column::FirstScore, Column::SecondScore];
    if columns.iter().all(|&column| is_blank(table.cell(row, column))) {
        return Ok(None);
    }
    let [first, second] = columns.map(|column| {
        let cell = table.cell(row, column);
        let score = numbers::count(cell).map(f64::from).or_else(|| numbers::any_reading(cell));
        score.filter(|it| it.is_finite()).ok_or_else(|| table.refuse(row, column, "is not a score"))
    });
    match (higher_wins(first?, second?), won_by(table.cell(row, Column::Winner), teams)) {
        (DRAWN, Some(named)) => Ok(Some(named)),
        (by_score, Some(named)) if named != by_score => {
            let problem = "has the lower score; correct it, or remove the columns of scores";
            Err(table.refuse(row, Column::Winner, problem))
        }
        (by_score, _) => Ok(Some(by_score)),
    }
}

/// A result is the first side's score (1 or 0) or the winner's number (1 or 2). In a file with both
/// 0 and 2, the 0 could be a loss or a draw.
fn check_codes(table: &RatingSheet<'_>) -> Result<(), ReadError> {
    let row_with =
        |code| table.sheet.rows.iter().find(|row| table.cell(row, Column::Result).text() == code);
    match (row_with("0"), row_with("2")) {
        (Some(row), Some(_)) => {
            Err(table.refuse(row, Column::Result, "could be a loss or a draw; write 0-1 or draw"))
        }
        _ => Ok(()),
    }
}

/// A cell that names the winning side, or says how the first did.
fn verdict<'a>(
    table: &RatingSheet<'a>,
    row: &'a Row,
    column: Column,
    teams: &[Vec<String>; 2],
) -> Result<Option<[u32; 2]>, ReadError> {
    let cell = table.cell(row, column);
    let is_result = column == Column::Result;
    // As a result, `1` is a score even where a player has that id.
    if let Some(ranks) = won_by(cell, teams).filter(|_| !(is_result && numbers::is_number(cell))) {
        return Ok(Some(ranks));
    }
    let word = word_of(cell);
    let goals = word.split_once('-').and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
    Ok(Some(match (word.as_str(), goals) {
        ("", _) if !is_result => {
            let problem = "is empty; name the winner, write draw, or remove the row";
            return Err(table.mistake(row, column, problem));
        }
        ("*", _) => return Ok(None),
        _ if is_blank(cell) => return Ok(None),
        _ if says_draw(cell) => DRAWN,
        ("first" | "home" | "white", _) => FIRST_WON,
        ("second" | "away" | "black", _) => SECOND_WON,
        ("1" | "1.0" | "win" | "w", _) if is_result => FIRST_WON,
        ("0" | "0.0" | "2" | "loss" | "l", _) if is_result => SECOND_WON,
        (_, Some((first, second))) if is_result => higher_wins(u32::into(first), u32::into(second)),
        _ => {
            let problem = "is not a result; give the winning side's name, draw, or a score such \
                           as 1-0 in a column named result";
            return Err(table.refuse(row, column, problem));
        }
    }))
}

fn is_draw<'a>(table: &RatingSheet<'a>, row: &'a Row) -> Result<bool, ReadError> {
    match table.cell(row, Column::Draw).text().to_lowercase().as_str() {
        "" | "0" | "false" | "no" | "n" => Ok(says_draw(table.cell(row, Column::Result))),
        "1" | "true" | "yes" | "y" | "x" | "draw" => Ok(true),
        _ => Err(table.refuse(row, Column::Draw, "is neither true nor false")),
    }
}
