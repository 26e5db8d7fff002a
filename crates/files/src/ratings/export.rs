//! Ratings as CSV that is read back exactly.

use super::Seed;
use crate::sheet::ids;

impl Seed {
    /// The first line of a file of [`Self::line`]s.
    pub const HEADER: &str = "player,rating,rd,volatility,games,quoted\n";

    /// An id that a spreadsheet would run, or that would not be read as it is, becomes a JSON string.
    pub fn line(&self) -> String {
        let is_quoted = !ids::is_plain(&self.player);
        let id = match is_quoted {
            true => serde_json::Value::from(&*self.player).to_string(),
            false => self.player.clone(),
        };
        let id = match id.contains([',', '"', ';', '|']) {
            true => format!("\"{}\"", id.replace('"', "\"\"")),
            false => id,
        };
        let [rating, rd, volatility] =
            [Some(self.rating), self.rd, self.volatility].map(|number| {
                let text = number.map(|it| it.to_string()).unwrap_or_default();
                // Three decimals could be taken for thousands.
                let has_three =
                    text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3);
                if has_three { text + "0" } else { text }
            });
        let games = self.games.map(|games| games.to_string()).unwrap_or_default();
        format!("{id},{rating},{rd},{volatility},{games},{}\n", if is_quoted { "1" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{RatingFile, Records};

    #[test]
    fn every_id_and_number_comes_back_and_no_cell_is_a_formula() {
        let ids = [
            "ann",
            "007",
            "a,b",
            "a;b|c",
            "\"ann\"",
            "say \"hi\"",
            " ann",
            "ann\u{200b}",
            "a\r\nb",
            "a\0b",
            "=1+1",
            "-5",
            "@ann",
            "#N/A",
            "1E+5",
            "```",
            "zoë",
            "player",
            "Total",
        ];
        for ratings in [[1.125, 1.5e-7], [-1234.567, 1_500.0 + 1.0 / 3.0], [1.125, 2.375]] {
            let seed = |(place, id): (usize, &&str)| Seed {
                player: id.to_string(),
                rating: ratings[place % 2],
                rd: Some(350.0 / (place as f64 + 1.0).sqrt()),
                volatility: Some(0.061),
                games: Some(place as u32),
            };
            let seeds = Vec::from_iter(ids.iter().enumerate().map(seed));
            let text = Seed::HEADER.to_owned() + &String::from_iter(seeds.iter().map(Seed::line));
            assert!(text.lines().all(|line| !line.starts_with(['=', '+', '-', '@'])), "{text}");
            let read = RatingFile::read(text.as_bytes(), "utf-8".parse().unwrap(), &[]).unwrap();
            assert_eq!(read.records, Records::Seeds(seeds));
        }
    }
}
