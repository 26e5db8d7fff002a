use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::Value;

use crate::{
    Extension, MEMORY_BYTES, Output, Result,
    columns::span,
    output::Sparse,
    wire::{self, Row},
};

/// What a match function decided, with ids in place of row numbers.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    pub proposals: Vec<Proposed>,
    /// Reasons, by ticket.
    pub given_up: BTreeMap<String, String>,
    /// By ticket.
    pub waiting: BTreeMap<String, WaitingReport>,
    pub logs: Vec<String>,
    /// What the next run would get.
    pub memory: Vec<u8>,
    /// By code.
    pub notices: BTreeMap<String, Notice>,
}

/// Something about the whole queue.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Notice {
    pub text: String,
    pub numbers: BTreeMap<String, f64>,
}

/// One proposal.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Proposed {
    /// Each team's tickets.
    pub teams: Vec<Vec<String>>,
    pub score: Option<f64>,
    pub regions: Vec<String>,
    pub bots: Vec<ProposedBot>,
    /// By team, for those that start short.
    pub empty_places: BTreeMap<usize, usize>,
    pub properties: BTreeMap<String, Value>,
    /// By player, then by name.
    pub player_properties: BTreeMap<String, BTreeMap<String, Value>>,
    pub extensions: BTreeMap<String, Extension>,
    /// By ticket, then by name.
    pub ticket_extensions: BTreeMap<String, BTreeMap<String, Extension>>,
    pub backfill: Option<ProposedBackfill>,
    pub explanation: BTreeMap<String, f64>,
    pub notes: Vec<String>,
}

/// A seat that a proposal gives to a bot.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ProposedBot {
    pub team: usize,
    pub properties: BTreeMap<String, Value>,
}

/// A proposal's backfill, as it would be afterwards.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ProposedBackfill {
    /// `None` when the proposal opens it.
    pub id: Option<String>,
    pub numbers: BTreeMap<String, f64>,
    pub texts: BTreeMap<String, String>,
    pub tags: BTreeSet<String>,
    pub extensions: BTreeMap<String, Extension>,
}

/// Why a ticket has no match yet.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct WaitingReport {
    pub windows: BTreeMap<String, f64>,
    pub max_windows: BTreeMap<String, f64>,
    pub obstacle: String,
    pub clears_in_seconds: Option<f64>,
}

impl Outcome {
    /// The ticket ids of each team of each proposal, to compare with nested arrays.
    pub fn teams(&self) -> Vec<Vec<Vec<&str>>> {
        fn ids(team: &[String]) -> Vec<&str> {
            team.iter().map(String::as_str).collect()
        }
        let proposals = self.proposals.iter();
        proposals.map(|proposal| proposal.teams.iter().map(|team| ids(team)).collect()).collect()
    }

    pub(super) fn read(source: &wire::Input, output: Output) -> Result<Self, String> {
        let mut outcome = Self { logs: wire::LOG.take(), ..Self::default() };
        for (ticket, reason) in texts(&output.given_up) {
            let id = row(&source.tickets, "ticket", ticket as u32)?.id.clone();
            outcome.given_up.entry(id).or_insert(reason);
        }
        outcome.read_teams(source, &output)?;
        outcome.read_seats(source, &output)?;
        outcome.read_details(&output)?;
        for extension in output.extensions {
            let proposal = &mut outcome.proposals[extension.proposal as usize];
            let extensions = match extension.ticket {
                None => &mut proposal.extensions,
                Some(ticket) => {
                    let id = proposal.member(source, ticket)?;
                    proposal.ticket_extensions.entry(id).or_default()
                }
            };
            extensions.insert(extension.name, Extension::from_wire(extension.value));
        }
        for edit in output.backfills {
            let number = edit.proposal as usize;
            if outcome.proposals[number].backfill.replace(edited(source, edit)?).is_some() {
                return Err(format!("proposal {number} has two backfills"));
            }
        }
        for report in output.waiting {
            let wire::WaitingReport { ticket, windows, obstacle, clears_in_seconds } = report;
            let mut report = WaitingReport { obstacle, clears_in_seconds, ..Default::default() };
            for (name, width) in windows {
                match name.strip_suffix(":max") {
                    Some(name) => report.max_windows.insert(name.into(), width),
                    None => report.windows.insert(name, width),
                };
            }
            let id = row(&source.tickets, "ticket", ticket)?.id.clone();
            outcome.waiting.insert(id, report);
        }
        for notice in output.notices {
            outcome.add_notice(notice)?;
        }
        outcome.memory = output.memory.unwrap_or_else(|| source.memory());
        if outcome.memory.len() > MEMORY_BYTES {
            let bytes = outcome.memory.len();
            return Err(format!("it remembers {bytes} bytes, over the limit of {MEMORY_BYTES}"));
        }
        let is_empty = |p: &Proposed| p.backfill.is_none() && p.teams.iter().all(Vec::is_empty);
        match outcome.proposals.iter().position(is_empty) {
            Some(number) => Err(format!("proposal {number} has neither a ticket nor a backfill")),
            None => Ok(outcome),
        }
    }

    fn add_notice(&mut self, notice: wire::Notice) -> Result<(), String> {
        let wire::Notice { code, text, numbers } = notice;
        let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        let is_wrong = |name: &&String| name.is_empty() || !name.bytes().all(is_plain);
        if let Some(name) = numbers.iter().map(|(name, _)| name).chain([&code]).find(is_wrong) {
            return Err(format!("a notice has the code or name {name:?}; use a-z, 0-9 and _"));
        }
        self.notices.insert(code, Notice { text, numbers: numbers.into_iter().collect() });
        Ok(())
    }

    fn read_teams(&mut self, source: &wire::Input, output: &Output) -> Result<(), String> {
        let (mut sizes, mut tickets) = (output.ticket_counts.iter(), output.tickets.iter());
        for (number, &team_count) in output.team_counts.iter().enumerate() {
            let (mut teams, mut seen) = (Vec::new(), HashSet::new());
            for &size in sizes.by_ref().take(team_count as usize) {
                let team = tickets.by_ref().take(size as usize).map(|&ticket| {
                    let id = &row(&source.tickets, "ticket", ticket)?.id;
                    if !seen.insert(ticket) {
                        return Err(format!("proposal {number} has ticket {id:?} twice"));
                    }
                    if self.given_up.contains_key(id) {
                        return Err(format!("proposal {number} has {id:?}, which is given up"));
                    }
                    Ok(id.clone())
                });
                teams.push(team.collect::<Result<_, _>>()?);
            }
            self.proposals.push(Proposed { teams, ..Proposed::default() });
        }
        Ok(())
    }

    fn read_seats(&mut self, source: &wire::Input, output: &Output) -> Result<(), String> {
        let mut bots = Vec::new();
        for (number, team) in values(&output.bots) {
            let proposal = &mut self.proposals[number];
            if team as usize >= proposal.teams.len() {
                return Err(format!(
                    "proposal {number} has a bot in team {team}, but no such team"
                ));
            }
            bots.push((number, proposal.bots.len()));
            proposal.bots.push(ProposedBot { team: team as usize, ..ProposedBot::default() });
        }
        let (teams, counts) = &output.empty_places;
        for (&team, (number, count)) in teams.iter().zip(values(counts)) {
            let proposal = &mut self.proposals[number];
            if team as usize >= proposal.teams.len() {
                return Err(format!(
                    "proposal {number} has empty places in team {team}, but no such team"
                ));
            }
            *proposal.empty_places.entry(team as usize).or_default() += count as usize;
        }
        for (name, column) in output.bot_properties.iter() {
            for (bot, json) in texts(column) {
                let (number, place) = bots[bot];
                self.proposals[number].bots[place].properties.insert(name.clone(), parse(&json)?);
            }
        }
        for (name, (players, column)) in output.player_properties.iter() {
            for (&player, (number, json)) in players.iter().zip(texts(column)) {
                let id = row(&source.players, "player", player)?.id.clone();
                let ticket = source.party_offsets.partition_point(|&first| first <= player) - 1;
                let proposal = &mut self.proposals[number];
                proposal.member(source, ticket as u32)?;
                let properties = proposal.player_properties.entry(id).or_default();
                properties.insert(name.clone(), parse(&json)?);
            }
        }
        Ok(())
    }

    fn read_details(&mut self, output: &Output) -> Result<(), String> {
        let all = &mut self.proposals;
        values(&output.scores).for_each(|(number, score)| all[number].score = Some(score));
        texts(&output.regions).for_each(|(number, region)| all[number].regions.push(region));
        texts(&output.notes).for_each(|(number, note)| all[number].notes.push(note));
        for (name, column) in output.explained.iter() {
            for (number, value) in values(column) {
                all[number].explanation.insert(name.clone(), value);
            }
        }
        for (name, column) in output.properties.iter() {
            for (number, json) in texts(column) {
                all[number].properties.insert(name.clone(), parse(&json)?);
            }
        }
        Ok(())
    }
}

impl Proposed {
    /// The id of a ticket that must be one of this proposal's.
    fn member(&self, source: &wire::Input, ticket: u32) -> Result<String, String> {
        let id = row(&source.tickets, "ticket", ticket)?.id.clone();
        if self.teams.iter().any(|team| team.contains(&id)) {
            return Ok(id);
        }
        Err(format!("a proposal sets something on ticket {id:?}, which is not in its teams"))
    }
}

fn edited(source: &wire::Input, edit: wire::ProposalBackfill) -> Result<ProposedBackfill, String> {
    let before = edit.row.map(|number| row(&source.backfills, "backfill", number)).transpose()?;
    let Row { mut numbers, mut texts, mut tags, mut extensions, .. } =
        before.filter(|_| !edit.clear).cloned().unwrap_or_default();
    numbers.extend(edit.numbers);
    texts.extend(edit.texts);
    tags.extend(edit.tags);
    extensions.extend(edit.extensions);
    let extensions = extensions.into_iter().map(|(n, e)| (n, Extension::from_wire(e))).collect();
    Ok(ProposedBackfill { id: before.map(|row| row.id.clone()), numbers, texts, tags, extensions })
}

fn row<'a>(rows: &'a [Row], kind: &str, number: u32) -> Result<&'a Row, String> {
    let missing = || format!("there is no {kind} row {number}; the run has {}", rows.len());
    rows.get(number as usize).ok_or_else(missing)
}

fn values<T: Copy>(column: &Sparse<Vec<T>>) -> impl Iterator<Item = (usize, T)> {
    column.owners.iter().map(|&owner| owner as usize).zip(column.values.iter().copied())
}

fn texts(column: &Sparse<wire::Strings>) -> impl Iterator<Item = (usize, String)> {
    column.owners.iter().enumerate().map(|(place, &owner)| {
        let bytes = &column.values.utf8[span(&column.values.offsets, place)];
        (owner as usize, String::from_utf8_lossy(bytes).into())
    })
}

fn parse(json: &str) -> Result<Value, String> {
    serde_json::from_str(json).map_err(|error| format!("a property is not JSON: {error}"))
}
