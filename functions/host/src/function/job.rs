//! Takes a function's output, checking every number in it and counting its size.

use std::sync::Arc;

use bytes::Bytes;

use super::{GivenUp, Input, Notice, Output, Proposal, Waiting, reader::Reader, sheet::Sheet};
use crate::{
    Limits, RunError,
    bindings::wire::{self, Table},
    error::{message, mistake},
    limits::PROPOSAL_BYTES,
};

/// What the host keeps for a proposal, a team and a ticket, beside their attachments.
const BYTES_PER_PROPOSAL: usize = 64;
const BYTES_PER_TEAM: usize = 8;
const BYTES_PER_TICKET: usize = 12;

/// What a run may leave for the next. It goes to the store and back at every round.
pub const REMEMBERED_BYTES: usize = 256 << 10;

pub(super) type Checked<T = ()> = Result<T, RunError>;

/// One run of a match function.
pub(crate) struct Job {
    pub(super) reader: Reader,
    pub(super) sheet: Sheet,
    /// The proposal of each bot.
    pub(super) bots: Vec<usize>,
    pub(super) notices: Vec<Notice>,
    memory: Bytes,
    /// The sheet's rows, sorted within each proposal.
    sorted_rows: Vec<u32>,
    given_up: Vec<GivenUp>,
    waiting: Vec<Waiting>,
    attached_bytes: Vec<usize>,
    bytes_left: usize,
    output_limit: usize,
}

impl Job {
    pub(super) fn new(input: Arc<Input>, limits: &Limits) -> Self {
        Self {
            reader: Reader::new(input.clone(), limits.memory_bytes),
            memory: input.memory.clone(),
            notices: Vec::new(),
            sheet: Sheet { input, ..Sheet::default() },
            bots: Vec::new(),
            sorted_rows: Vec::new(),
            given_up: Vec::new(),
            waiting: Vec::new(),
            attached_bytes: Vec::new(),
            bytes_left: limits.output_bytes,
            output_limit: limits.output_bytes,
        }
    }

    pub(super) fn propose(&mut self, teams: &[u32], sizes: &[u32], tickets: &[u32]) -> Checked {
        let sum = |counts: &[u32]| counts.iter().map(|&count| u64::from(count)).sum::<u64>();
        if sum(teams) != sizes.len() as u64 || sum(sizes) != tickets.len() as u64 {
            mistake!("in `propose`, each list must be as long as the sum of the one before it");
        }
        self.spend(
            BYTES_PER_PROPOSAL * teams.len()
                + BYTES_PER_TEAM * sizes.len()
                + BYTES_PER_TICKET * tickets.len(),
        )?;
        let first = self.sheet.team_ends.len();
        extend_ends(&mut self.sheet.team_ends, teams);
        extend_ends(&mut self.sheet.ticket_ends, sizes);
        self.sheet.rows.extend(tickets.iter().map(|&row| row as usize));
        self.sorted_rows.extend(tickets);
        self.sheet.scores.resize(first + teams.len(), None);
        self.attached_bytes.resize(first + teams.len(), 0);
        (first..first + teams.len()).try_for_each(|proposal| self.check_rows(proposal))
    }

    fn check_rows(&mut self, proposal: usize) -> Checked {
        let rows = &mut self.sorted_rows[self.sheet.span_of(self.sheet.teams_of(proposal))];
        rows.sort_unstable();
        if let Some(&last) = rows.last() {
            self.reader.check(Table::Tickets, last).map_err(within(proposal))?;
        }
        if let Some(row) = rows.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]) {
            let ticket = self.describe(row as usize);
            mistake!(
                "proposal {proposal}: {ticket} is in it twice; put a ticket in one team, once"
            );
        }
        Ok(())
    }

    pub(super) fn give_up(&mut self, tickets: &[u32], reasons: &wire::Strings) -> Checked {
        for (ticket, reason) in side_by_side(tickets, reasons.unpack()?)? {
            self.spend(size_of::<GivenUp>() + reason.len())?;
            let row = self.reader.check(Table::Tickets, ticket)?;
            self.given_up.push(GivenUp { row, reason: message(reason) });
        }
        Ok(())
    }

    pub(super) fn report_waiting(&mut self, report: wire::WaitingReport) -> Checked {
        let wire::WaitingReport { ticket, windows, obstacle, clears_in_seconds } = report;
        let names: usize = windows.iter().map(|(name, _)| name.len()).sum();
        self.spend(size_of::<Waiting>() + size_of_val(&windows[..]) + names + obstacle.len())?;
        let row = self.reader.check(Table::Tickets, ticket)?;
        let max_of = |(name, max): &(String, f64)| Some((name.strip_suffix(":max")?.into(), *max));
        let max_windows = windows.iter().filter_map(max_of).collect();
        let windows = windows.into_iter().filter(|(name, _)| !name.ends_with(":max")).collect();
        self.waiting.push(Waiting {
            row,
            windows,
            max_windows,
            obstacle: message(&obstacle),
            clears_in_seconds,
        });
        Ok(())
    }

    pub(super) fn remember(&mut self, memory: Vec<u8>) -> Checked {
        if memory.len() > REMEMBERED_BYTES {
            mistake!(
                "the module remembers {} bytes, over the limit of {REMEMBERED_BYTES}; \
                 keep totals rather than tickets, and let old entries go",
                memory.len()
            );
        }
        self.memory = memory.into();
        Ok(())
    }

    pub(super) fn finish(mut self) -> Checked<Output> {
        let mut ended = vec![false; self.sheet.input.tickets.len()];
        self.given_up.retain(|ticket| !std::mem::replace(&mut ended[ticket.row], true));
        let count = self.sheet.team_ends.len();
        for proposal in 0..count {
            let rows = self.sheet.rows_of(proposal);
            if rows.is_empty() && !self.sheet.backfills.contains_key(&proposal) {
                mistake!(
                    "proposal {proposal}: it has neither a ticket nor a backfill; \
                     start a proposal only once there is someone to put in it"
                );
            }
            if let Some(&row) = rows.iter().find(|&&row| ended[row]) {
                let ticket = self.describe(row);
                mistake!("proposal {proposal}: {ticket} is also given up; do one or the other");
            }
        }
        let sheet = Arc::new(self.sheet);
        let proposals =
            (0..count).map(|number| Proposal { sheet: sheet.clone(), number }).collect();
        let Self { given_up, waiting, memory, notices, .. } = self;
        Ok(Output { proposals, given_up, waiting, memory, notices })
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Checked {
        let Some(left) = self.bytes_left.checked_sub(bytes) else {
            return Err(RunError::Output { limit: self.output_limit });
        };
        self.bytes_left = left;
        Ok(())
    }

    /// Checks a proposal's number, and counts `bytes` more against it.
    pub(super) fn attach(&mut self, proposal: u32, bytes: usize) -> Checked<usize> {
        self.spend(bytes)?;
        let count = self.attached_bytes.len();
        let Some(attached) = self.attached_bytes.get_mut(proposal as usize) else {
            mistake!("there is no proposal {proposal}: {count} are made so far, counted from 0");
        };
        *attached += bytes;
        if *attached > PROPOSAL_BYTES {
            mistake!(
                "proposal {proposal}: it carries more than {PROPOSAL_BYTES} bytes of bots, \
                 properties, extensions and explanation; attach less"
            );
        }
        Ok(proposal as usize)
    }

    /// Checks that a ticket, on which something is being set, is in the proposal.
    pub(super) fn check_member(&self, proposal: usize, ticket: u32) -> Checked<usize> {
        let row = self.reader.check(Table::Tickets, ticket).map_err(within(proposal))?;
        let rows = &self.sorted_rows[self.sheet.span_of(self.sheet.teams_of(proposal))];
        if rows.binary_search(&ticket).is_err() {
            mistake!(
                "proposal {proposal}: it sets something on {}, which is in none of its teams; \
                 check that ticket rows and player rows are not mixed up",
                self.describe(row)
            );
        }
        Ok(row)
    }

    fn describe(&self, row: usize) -> String {
        format!("ticket {:?} (row {row})", self.sheet.input.tickets[row].id)
    }
}

impl Default for Job {
    fn default() -> Self {
        Self::new(Arc::default(), &Limits::default())
    }
}

fn extend_ends(ends: &mut Vec<usize>, counts: &[u32]) {
    let mut end = ends.last().copied().unwrap_or(0);
    ends.extend(counts.iter().map(|&count| {
        end += count as usize;
        end
    }));
}

pub(super) fn within(proposal: usize) -> impl Fn(RunError) -> RunError {
    move |error| RunError::Mistake(format!("proposal {proposal}: {error}"))
}

pub(super) fn side_by_side<A: Copy, B>(
    owners: &[A],
    values: Vec<B>,
) -> Checked<impl Iterator<Item = (A, B)>> {
    if owners.len() != values.len() {
        let (owners, values) = (owners.len(), values.len());
        mistake!("a call's lists must be equally long, but have {owners} and {values} entries");
    }
    Ok(owners.iter().copied().zip(values))
}
