//! A run's rows as CSV, for notebooks and spreadsheets.

use std::io::{self, Write};

use matchwright_model::printable;

use super::{By, Group, rounded};
use crate::record::Run;

impl Run {
    pub fn export_tickets(&self, to: impl Write) -> io::Result<()> {
        const HEADER: &str = "id,joined,wait,outcome,match,party_size,rating,band,region,\
                              worst_ping,failed_checks,reason,role";
        let mut csv = csv::Writer::from_writer(to);
        csv.write_record(HEADER.split(','))?;
        for ticket in &self.tickets {
            let band = Some(self.group_of(ticket, By::Band)).filter(|band| *band != Group::None);
            csv.write_record([
                text(&ticket.id),
                number(ticket.joined),
                number(ticket.wait),
                ticket.ending.label().into(),
                number(ticket.game.map(|place| f64::from(place) + 1.0)),
                ticket.players.to_string(),
                number(ticket.rating),
                band.map(|band| band.to_string()).unwrap_or_default(),
                text(&ticket.region),
                number(self.pings_of(ticket).reduce(f64::max)),
                ticket.failed_checks.to_string(),
                text(ticket.reason.as_deref().unwrap_or_default()),
                text(&ticket.role),
            ])?;
        }
        csv.flush()
    }

    pub fn export_matches(&self, to: impl Write) -> io::Result<()> {
        const HEADER: &str = "match,at,region,teams,players,bots,mean_rating,team_gap,skill_gap,\
                              spread,worst_ping,favourite_won,score,party_gap,party_spread,\
                              premade_gap,off_role_gap";
        let mut csv = csv::Writer::from_writer(to);
        let explained = self.explanation_names.iter().map(|name| text(&format!("explain.{name}")));
        csv.write_record(HEADER.split(',').map(String::from).chain(explained))?;
        for (game, place) in self.matches.iter().zip(1_usize..) {
            let explained = (0..self.explanation_names.len()).map(|wanted| {
                number(
                    game.explanation.iter().find(|it| usize::from(it.0) == wanted).map(|it| it.1),
                )
            });
            let cells = [
                place.to_string(),
                number(game.at),
                text(&game.region),
                game.teams.to_string(),
                game.players.to_string(),
                game.bots.to_string(),
                number(game.mean_rating),
                number(game.team_gap),
                number(game.skill_gap),
                number(game.spread),
                number(game.worst_ping),
                number(game.favourite_won.map(f64::from)),
                number(game.score),
                number(game.party_gap),
                number(game.party_spread),
                number(game.premade_gap),
                number(game.off_role_gap),
            ];
            csv.write_record(cells.into_iter().chain(explained))?;
        }
        csv.flush()
    }
}

fn number(value: impl Into<Option<f64>>) -> String {
    let finite = value.into().filter(|value| value.is_finite());
    finite.map(|value| rounded(value).to_string()).unwrap_or_default()
}

/// An apostrophe keeps a spreadsheet from running a cell as a formula.
fn text(cell: &str) -> String {
    // Where fields are split at semicolons, a formula could also begin after one.
    let parts = cell.split(';').map(|part| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        format!("{}{}", if is_formula { "'" } else { "" }, printable(part))
    });
    Vec::from_iter(parts).join(";")
}
