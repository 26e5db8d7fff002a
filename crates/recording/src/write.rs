//! From a recording to its file.

use std::{collections::HashMap, io::Write, time::Duration};

use flate2::{Compression, write::GzEncoder};
use matchwright_model::{Seated, Text};
use prost::Message;

use crate::{
    FORMAT, FormatError, MAGIC, ModuleId, RecordedMatch, Recording,
    parts::{self, Budget, Envelope, Part},
};

impl Recording {
    /// This blocks for as long as compressing takes.
    pub fn encode(&self) -> Result<Vec<u8>, FormatError> {
        let (mut plain, mut budget) = (Vec::new(), Budget::default());
        budget.admit_players(self.input.tickets.iter().map(|it| it.players().len()).sum())?;
        for part in self.parts() {
            budget.admit_items(&part)?;
            let envelope = Envelope { part: Some(part) };
            budget.admit_bytes(envelope.encoded_len())?;
            plain.extend(envelope.encode_length_delimited_to_vec());
        }
        Ok(pack(&plain))
    }

    fn parts(&self) -> impl Iterator<Item = Part> {
        let (input, outcome) = (&self.input, &self.outcome);
        let tickets = input.tickets.iter().enumerate().map(|(row, ticket)| parts::Ticket {
            id: ticket.id.to_string(),
            create_micros: ticket.fields.create_time.micros(),
            revision: ticket.revision,
            body: ticket.body().clone(),
            ping_age_nanos: input.ping_ages.get(row).copied().map(nanos),
        });
        let backfills = input.backfills.iter().flat_map(|backfill| {
            let message = Part::Backfill(backfill.open_match().encode_to_vec().into());
            [message].into_iter().chain(backfill.seated.iter().map(seated).map(Part::Seated))
        });
        let pools = input.pools.iter().map(|pool| parts::Pool {
            name: pool.name.clone(),
            tickets: rows(&pool.tickets),
            backfills: rows(&pool.backfills),
            filters: pool.filters.clone(),
        });
        let given_up = outcome.given_up.iter().cloned();
        let end = parts::End {
            error: outcome.error.clone(),
            proposals: outcome.proposals as u32,
            proposals_digest: outcome.proposals_digest,
            memory_digest: outcome.memory_digest,
            notices_digest: outcome.notices_digest,
        };
        std::iter::once(Part::Head(self.head().into()))
            .chain([Part::Memory(input.memory.clone())])
            .chain(tickets.map(Part::Ticket))
            .chain(backfills)
            .chain(pools.map(Part::Pool))
            .chain(player_lists(&input.recent_opponents).map(Part::RecentOpponents))
            .chain(player_lists(&input.estimated_pings).map(Part::EstimatedPings))
            .chain(outcome.matches.iter().map(made).map(Part::Match))
            .chain(
                given_up.map(|(ticket, reason)| Part::GivenUp(parts::GivenUp { ticket, reason })),
            )
            .chain([Part::End(end)])
    }

    fn head(&self) -> parts::Head {
        let (input, limits) = (&self.input, &self.limits);
        let module = |id: &ModuleId, parameters: &str| parts::Module {
            label: id.label.clone(),
            sha256: id.sha256.clone(),
            parameters: parameters.into(),
        };
        parts::Head {
            name: input.name.clone(),
            now_micros: input.now.micros(),
            seed: input.seed,
            function: module(&self.function, &input.parameters),
            evaluator: module(&self.evaluator, &self.evaluator_parameters),
            limits: parts::Limits {
                fuel_base: limits.fuel_base,
                fuel_per_ticket: limits.fuel_per_ticket,
                deadline_nanos: nanos(limits.deadline),
                memory_bytes: limits.memory_bytes as u64,
                output_bytes: limits.output_bytes as u64,
                log_bytes: limits.log_bytes as u64,
            },
            unavailable_regions: input.unavailable_regions.clone(),
            asked_about: rows(&input.asked_about),
            experiment: self.experiment.clone(),
            profile_extensions: input.profile_extensions.clone(),
        }
    }
}

pub(crate) fn pack(plain: &[u8]) -> Vec<u8> {
    let mut file = GzEncoder::new([MAGIC, &[FORMAT]].concat(), Compression::new(3));
    file.write_all(plain).and_then(|()| file.finish()).expect("writing to memory does not fail")
}

fn nanos(span: Duration) -> u64 {
    span.as_nanos().try_into().unwrap_or(u64::MAX)
}

fn rows(rows: &[usize]) -> Vec<u32> {
    rows.iter().map(|&row| row as u32).collect()
}

/// Sorted, so that a round always gives the same file.
fn player_lists(lists: &HashMap<Text, Vec<Text>>) -> impl Iterator<Item = parts::PlayerList> {
    let mut sorted = Vec::from_iter(lists);
    sorted.sort();
    sorted.into_iter().map(|(player, items)| parts::PlayerList {
        player: player.to_string(),
        items: items.iter().map(Text::to_string).collect(),
    })
}

fn seated(player: &Seated) -> parts::Seated {
    parts::Seated {
        id: player.id.to_string(),
        team: player.team,
        arriving: player.arriving,
        own: player.own.to_struct(),
        shared: player.shared.to_struct(),
        rtt_ms: player.rtt_ms.iter().map(|(region, rtt)| (region.to_string(), *rtt)).collect(),
    }
}

fn made(made: &RecordedMatch) -> parts::Match {
    let (number_names, numbers) = made.explanation.iter().cloned().unzip();
    parts::Match {
        teams: made.teams.iter().map(|team| parts::Team { tickets: team.clone() }).collect(),
        bots: made.bots,
        backfill: made.backfill.clone(),
        regions: made.regions.clone(),
        score: made.score,
        number_names,
        numbers,
        notes: made.notes.clone(),
        digest: made.digest,
    }
}
