//! Which column is which, and so which form a file has.

use std::{collections::BTreeMap, str::FromStr};

use crate::sheet::Cell;

/// What a column of a rating file means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Column {
    Player,
    Rating,
    Rd,
    Volatility,
    Games,
    /// Whether the row's player is written as a JSON string.
    Quoted,
    Date,
    First,
    Second,
    FirstScore,
    SecondScore,
    Result,
    Winner,
    Loser,
    Draw,
    Match,
    Team,
    Rank,
}

use Column::*;

/// Each column's name, and then the other headers that mean it, the likeliest first.
const HEADERS: [(Column, &str); 18] = [
    (Player, "player player_id user_id id user username player_name name"),
    (Rating, "rating elo mmr skill"),
    (Rd, "rd deviation rating_deviation"),
    (Volatility, "volatility"),
    (Games, "games games_played matches matches_played played"),
    (Quoted, "quoted"),
    (Date, "date time timestamp played_at datetime"),
    (First, "first home home_team player1 player_a team1 team_a white"),
    (Second, "second away away_team player2 player_b team2 team_b black"),
    (FirstScore, "first_score home_score home_goals score1 score_a player1_score team1_score"),
    (SecondScore, "second_score away_score away_goals score2 score_b player2_score team2_score"),
    (Result, "result outcome"),
    (Winner, "winner winners winner_id winner_name"),
    (Loser, "loser losers loser_id loser_name"),
    (Draw, "draw is_draw tie"),
    (Match, "match match_id game game_id"),
    (Team, "team team_id side"),
    (Rank, "rank place placement position"),
];

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a column; they are {names}", names = names().map(|(_, name)| name).join(", "))]
pub struct UnknownColumn(String);

impl FromStr for Column {
    type Err = UnknownColumn;

    fn from_str(name: &str) -> std::result::Result<Self, UnknownColumn> {
        let found = names().into_iter().find(|(_, known)| plain(known) == plain(name));
        found.map(|(column, _)| column).ok_or_else(|| UnknownColumn(name.into()))
    }
}

fn names() -> [(Column, &'static str); HEADERS.len()] {
    HEADERS.map(|(column, headers)| (column, headers.split(' ').next().unwrap_or("")))
}

/// A header without its case, spaces and punctuation.
pub(super) fn plain(header: &str) -> String {
    header.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A row for each player of each match.
    Ranks,
    /// The next four have a row for each match of two sides.
    Scores,
    Verdict,
    NamedWinner,
    WinnerAndLoser,
    Seeds,
}

/// Each form's required and optional columns. A file has the first form that fits.
const FORMS: [(Form, &[Column], &[Column]); 6] = [
    (Form::Ranks, &[Match, Player, Rank], &[Team, Date]),
    (Form::Scores, &[First, Second, FirstScore, SecondScore], &[Winner, Date]),
    (Form::Verdict, &[First, Second, Result], &[Date]),
    (Form::NamedWinner, &[First, Second, Winner], &[Date]),
    (Form::WinnerAndLoser, &[Winner, Loser], &[Draw, Result, Date]),
    (Form::Seeds, &[Player, Rating], &[Rd, Volatility, Games, Quoted]),
];

/// The place of each column that a header has.
pub(super) struct Columns {
    places: BTreeMap<Column, usize>,
    /// Those that the user asked for.
    named: Vec<Column>,
}

impl Columns {
    pub(super) fn find(header: &[Cell], named: &[(Column, String)]) -> Self {
        let header = Vec::from_iter(header.iter().map(|cell| plain(&cell.text())));
        let place_of =
            |name: &str| header.iter().position(|it| !it.is_empty() && *it == plain(name));
        let mut places = BTreeMap::new();
        places.extend(named.iter().filter_map(|(column, name)| Some((*column, place_of(name)?))));
        let named = Vec::from_iter(named.iter().map(|(column, _)| *column));
        for (column, names) in HEADERS.iter().filter(|(column, _)| !named.contains(column)) {
            let is_free = |place: &usize| !places.values().any(|taken| taken == place);
            if let Some(place) = names.split(' ').filter_map(place_of).find(is_free) {
                places.insert(*column, place);
            }
        }
        Self { places, named }
    }

    pub(super) fn form(&self) -> Option<Form> {
        let fits = |(_, required, optional): &&(Form, &[Column], &[Column])| {
            required.iter().chain(&self.named).all(|column| self.places.contains_key(column))
                && self.named.iter().all(|it| required.contains(it) || optional.contains(it))
        };
        FORMS.iter().find(fits).map(|(form, ..)| *form)
    }

    /// The places of the columns that a form reads.
    pub(super) fn of_form(mut self, form: Form) -> BTreeMap<Column, usize> {
        for (_, required, optional) in FORMS.iter().filter(|(it, ..)| *it == form) {
            self.places.retain(|column, _| required.contains(column) || optional.contains(column));
        }
        self.places
    }
}
