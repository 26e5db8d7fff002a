//! From a file, which may come from anyone, to a recording.

use std::{io::Read, sync::Arc, time::Duration};

use bytes::Bytes;
use flate2::read::GzDecoder;
use matchwright_host::{Input, Limits, PoolRows};
use matchwright_model::{Attributes, Backfill, BackfillBody, Seated, Text, Ticket, Time};
use matchwright_proto::openmatch;
use prost::Message;

use crate::{
    FILE_BYTES, FORMAT, FormatError, MAGIC, ModuleId, Outcome, RecordedMatch, Recording,
    parts::{self, Budget, Envelope, Part},
};

impl Recording {
    pub fn decode(file: &[u8]) -> Result<Self, FormatError> {
        Self::read(unpack(file, FILE_BYTES)?)
    }

    pub(crate) fn read(plain: Bytes) -> Result<Self, FormatError> {
        let mut parts = Parts { rest: plain, budget: Budget::default() };
        let Part::Head(head) = parts.read()? else { return Err(damaged("it has no head")) };
        let mut recording = Self::begin(*head);
        let end = loop {
            match parts.read()? {
                Part::End(end) => break end,
                part => recording.add(part, &mut parts.budget)?,
            }
        };
        let Self { input, outcome, .. } = &mut recording;
        (outcome.error, outcome.proposals) = (end.error, end.proposals as usize);
        outcome.proposals_digest = end.proposals_digest;
        (outcome.memory_digest, outcome.notices_digest) = (end.memory_digest, end.notices_digest);
        if input.asked_about.iter().any(|&row| row >= input.tickets.len()) {
            return Err(damaged("it asks about a ticket that it does not have"));
        }
        Ok(recording)
    }

    fn begin(head: parts::Head) -> Self {
        let size = |bytes: u64| bytes.try_into().unwrap_or(usize::MAX);
        let parts::Head { function, evaluator, limits, .. } = head;
        Self {
            input: Input {
                name: head.name,
                now: Time::from_micros(head.now_micros),
                seed: head.seed,
                parameters: function.parameters,
                unavailable_regions: head.unavailable_regions,
                asked_about: head.asked_about.into_iter().map(|row| row as usize).collect(),
                profile_extensions: head.profile_extensions,
                ..Input::default()
            },
            function: ModuleId { label: function.label, sha256: function.sha256 },
            evaluator: ModuleId { label: evaluator.label, sha256: evaluator.sha256 },
            evaluator_parameters: evaluator.parameters,
            limits: Limits {
                fuel_base: limits.fuel_base,
                fuel_per_ticket: limits.fuel_per_ticket,
                deadline: Duration::from_nanos(limits.deadline_nanos),
                memory_bytes: size(limits.memory_bytes),
                output_bytes: size(limits.output_bytes),
                log_bytes: size(limits.log_bytes),
            },
            outcome: Outcome::default(),
            experiment: head.experiment,
        }
    }

    fn add(&mut self, part: Part, budget: &mut Budget) -> Result<(), FormatError> {
        let Self { input, outcome, .. } = self;
        match part {
            Part::Ticket(part) => {
                let (id, created) = (part.id.into(), Time::from_micros(part.create_micros));
                let ticket =
                    Ticket::decode(id, created, part.revision, part.body).map_err(damaged)?;
                budget.admit_players(ticket.players().len())?;
                input.ping_ages.extend(part.ping_age_nanos.map(Duration::from_nanos));
                input.tickets.push(Arc::new(ticket));
            }
            Part::Memory(memory) => input.memory = memory,
            Part::Backfill(message) => input.backfills.push(Arc::new(backfill(message)?)),
            Part::Seated(part) => {
                let last = input.backfills.last_mut().map(Arc::make_mut);
                let backfill = last.ok_or_else(|| damaged("a seated player has no backfill"))?;
                backfill.seated.push(seated(part)?);
            }
            Part::Pool(pool) => input.pools.push(PoolRows {
                name: pool.name,
                tickets: rows(pool.tickets, input.tickets.len())?,
                backfills: rows(pool.backfills, input.backfills.len())?,
                filters: pool.filters,
            }),
            Part::RecentOpponents(list) => input.recent_opponents.extend([player_list(list)]),
            Part::EstimatedPings(list) => input.estimated_pings.extend([player_list(list)]),
            Part::Match(part) => outcome.matches.push(made(part)),
            Part::GivenUp(part) => outcome.given_up.push((part.ticket, part.reason)),
            Part::Head(_) | Part::End(_) => return Err(damaged("its parts are out of order")),
        }
        Ok(())
    }
}

pub(crate) fn unpack(file: &[u8], limit: usize) -> Result<Bytes, FormatError> {
    let packed = match file.strip_prefix(MAGIC).ok_or(FormatError::NotARecording)? {
        [1..=FORMAT, packed @ ..] => packed,
        [other, ..] => return Err(FormatError::Version(*other)),
        [] => return Err(damaged("it is cut short")),
    };
    let mut plain = Vec::new();
    GzDecoder::new(packed).take(limit as u64 + 1).read_to_end(&mut plain).map_err(damaged)?;
    if plain.len() > limit {
        return Err(FormatError::TooLarge("bytes"));
    }
    Ok(plain.into())
}

struct Parts {
    rest: Bytes,
    budget: Budget,
}

impl Parts {
    fn read(&mut self) -> Result<Part, FormatError> {
        loop {
            let cut_short = || damaged("it is cut short");
            let bytes = prost::decode_length_delimiter(&mut self.rest).map_err(|_| cut_short())?;
            if bytes > self.rest.len() {
                return Err(cut_short());
            }
            self.budget.admit_bytes(bytes)?;
            if let Some(part) = Envelope::decode(self.rest.split_to(bytes)).map_err(damaged)?.part {
                self.budget.admit_items(&part)?;
                return Ok(part);
            }
        }
    }
}

fn damaged(cause: impl ToString) -> FormatError {
    FormatError::Damaged(cause.to_string())
}

fn rows(rows: Vec<u32>, count: usize) -> Result<Vec<usize>, FormatError> {
    let sound =
        rows.is_sorted_by(|a, b| a < b) && rows.last().is_none_or(|&it| (it as usize) < count);
    let rows = rows.into_iter().map(|row| row as usize);
    sound.then(|| rows.collect()).ok_or_else(|| damaged("a pool names rows that it cannot have"))
}

fn backfill(message: Bytes) -> Result<Backfill, FormatError> {
    let whole = openmatch::Backfill::decode(message.clone()).map_err(damaged)?;
    // A queue's backfill, with its players' block lists, may be larger than one of Open Match's.
    let body = BackfillBody { fields: message, ..Default::default() };
    let created = whole.create_time.unwrap_or_default().into();
    Backfill::decode(whole.id.into(), created, whole.generation as u64, &body).map_err(damaged)
}

fn seated(part: parts::Seated) -> Result<Seated, FormatError> {
    Ok(Seated {
        id: part.id.into(),
        team: part.team,
        arriving: part.arriving,
        own: Attributes::from_struct(part.own.as_ref()).map_err(damaged)?,
        shared: Attributes::from_struct(part.shared.as_ref()).map_err(damaged)?.into(),
        rtt_ms: part.rtt_ms.into_iter().map(|(region, rtt)| (region.into(), rtt)).collect(),
    })
}

fn player_list(list: parts::PlayerList) -> (Text, Vec<Text>) {
    (list.player.into(), list.items.into_iter().map(Text::from).collect())
}

fn made(part: parts::Match) -> RecordedMatch {
    RecordedMatch {
        teams: part.teams.into_iter().map(|team| team.tickets).collect(),
        bots: part.bots,
        backfill: part.backfill,
        regions: part.regions,
        score: part.score,
        explanation: part.number_names.into_iter().zip(part.numbers).collect(),
        notes: part.notes,
        digest: part.digest,
    }
}
