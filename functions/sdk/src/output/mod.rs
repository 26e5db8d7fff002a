mod proposal;

use std::{fmt::Display, io::Write};

use serde::Serialize;

pub use self::proposal::{BackfillEdit, Bot, Proposal};
use crate::wire;

/// The most that [`Output::remember`] takes.
pub const MEMORY_BYTES: usize = 256 << 10;

/// What a match function decides. It is kept as columns, and reaches the host in a few calls when
/// `run` returns.
#[derive(Default)]
pub struct Output {
    pub(crate) team_counts: Vec<u32>,
    pub(crate) ticket_counts: Vec<u32>,
    pub(crate) tickets: Vec<u32>,
    pub(crate) scores: Sparse<Vec<f64>>,
    pub(crate) regions: Sparse<wire::Strings>,
    /// The team of each bot.
    pub(crate) bots: Sparse<Vec<u32>>,
    /// The teams, beside their proposals and counts.
    pub(crate) empty_places: (Vec<u32>, Sparse<Vec<u32>>),
    pub(crate) properties: Named<Sparse<wire::Strings>>,
    /// The players, beside their proposals and values.
    pub(crate) player_properties: Named<(Vec<u32>, Sparse<wire::Strings>)>,
    pub(crate) bot_properties: Named<Sparse<wire::Strings>>,
    pub(crate) extensions: Vec<wire::ProposalExtension>,
    pub(crate) backfills: Vec<wire::ProposalBackfill>,
    pub(crate) explained: Named<Sparse<Vec<f64>>>,
    pub(crate) notes: Sparse<wire::Strings>,
    pub(crate) given_up: Sparse<wire::Strings>,
    pub(crate) waiting: Vec<wire::WaitingReport>,
    pub(crate) notices: Vec<wire::Notice>,
    pub(crate) memory: Option<Vec<u8>>,
}

impl Output {
    /// Starts a proposal, which needs at least one ticket or a backfill. Proposals may share
    /// tickets; the evaluator then chooses.
    #[inline]
    pub fn propose(&mut self) -> Proposal<'_> {
        Proposal::start(self)
    }

    /// Ends a ticket that should wait no longer. Its players see the reason. Do not also propose it.
    pub fn give_up(&mut self, ticket: usize, reason: impl Display) {
        self.given_up.push_text(ticket as u32, &reason);
    }

    /// Says what keeps one of [`crate::Input::asked_about`] from a match.
    pub fn report_waiting(&mut self, ticket: usize, obstacle: impl Display) -> Waiting<'_> {
        Waiting(self.waiting.push_mut(wire::WaitingReport {
            ticket: ticket as u32,
            windows: Vec::new(),
            obstacle: obstacle.to_string(),
            clears_in_seconds: None,
        }))
    }

    /// Leaves up to [`MEMORY_BYTES`] for the next run's [`crate::Input::memory`]. Without this call,
    /// the next run gets what this one got.
    ///
    /// Erasing a player drops a memory that holds their id as it is. Keep no id in another form.
    pub fn remember(&mut self, memory: impl Into<Vec<u8>>) {
        self.memory = Some(memory.into());
    }

    /// Tells the operator something about the whole queue. Its status shows that until the next
    /// round, so repeat it for as long as it is true. `code` is for programs: 1 to 64 of `a-z`,
    /// `0-9` and `_`. A run may give 8 notices, and one replaces an earlier one with its code.
    pub fn notice(&mut self, code: &str, text: impl Display) -> Notice<'_> {
        let (code, text) = (code.into(), text.to_string());
        Notice(self.notices.push_mut(wire::Notice { code, text, numbers: Vec::new() }))
    }
}

/// More about a notice.
pub struct Notice<'a>(&'a mut wire::Notice);

impl Notice<'_> {
    /// One of up to 8 figures for programs to read, named like a code.
    pub fn number(&mut self, name: &str, value: f64) -> &mut Self {
        self.0.numbers.push((name.into(), value));
        self
    }
}

/// More about a waiting ticket.
pub struct Waiting<'a>(&'a mut wire::WaitingReport);

impl Waiting<'_> {
    /// How wide the ticket searches now: in `rating`, say, or `rtt_ms`.
    pub fn window(&mut self, name: &str, width: f64) -> &mut Self {
        self.0.windows.push((name.into(), width));
        self
    }

    /// How wide waiting can make the window of that name, so that explanations can say when it is.
    pub fn window_max(&mut self, name: &str, max: f64) -> &mut Self {
        self.0.windows.push(([name, ":max"].concat(), max));
        self
    }

    /// When the obstacle should give way.
    pub fn clears_in(&mut self, seconds: f64) -> &mut Self {
        self.0.clears_in_seconds = Some(seconds);
        self
    }
}

/// Values, each beside the number of the proposal, bot or ticket that it belongs to.
#[derive(Default)]
pub(crate) struct Sparse<Values> {
    pub(crate) owners: Vec<u32>,
    pub(crate) values: Values,
}

impl<T> Sparse<Vec<T>> {
    #[inline]
    pub(crate) fn push(&mut self, owner: u32, value: T) {
        self.owners.push(owner);
        self.values.push(value);
    }
}

impl Default for wire::Strings {
    fn default() -> Self {
        Self { utf8: Vec::new(), offsets: vec![0] }
    }
}

impl Sparse<wire::Strings> {
    #[inline]
    pub(crate) fn push_str(&mut self, owner: u32, text: &str) {
        // In WebAssembly a copy is a call into the host, which is too dear for a region's name.
        match text.len() {
            ..=16 => text.bytes().for_each(|byte| self.values.utf8.push(byte)),
            _ => self.values.utf8.extend_from_slice(text.as_bytes()),
        }
        self.end(owner);
    }

    pub(crate) fn push_text(&mut self, owner: u32, text: &dyn Display) {
        write!(self.values.utf8, "{text}").expect("a vector takes any text");
        self.end(owner);
    }

    #[track_caller]
    pub(crate) fn push_json(&mut self, owner: u32, value: &impl Serialize) {
        serde_json::to_writer(&mut self.values.utf8, value).expect("a property must fit JSON");
        self.end(owner);
    }

    #[inline]
    fn end(&mut self, owner: u32) {
        self.owners.push(owner);
        self.values.offsets.push(self.values.utf8.len() as u32);
    }
}

/// Compares eight bytes at a time. In WebAssembly `==` takes them one by one, and that showed as
/// a twentieth of a whole run.
#[inline(always)]
fn same(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let word = |bytes: &[u8; 8]| u64::from_ne_bytes(*bytes);
    match (a.last_chunk().map(word), b.last_chunk().map(word)) {
        _ if a.len() != b.len() => false,
        (Some(end), Some(other_end)) => {
            end == other_end
                && a.as_chunks().0.iter().zip(b.as_chunks().0).all(|(a, b)| word(a) == word(b))
        }
        _ => a.iter().zip(b).all(|(a, b)| a == b),
    }
}

/// A column for each name.
#[derive(Default)]
pub(crate) struct Named<Column> {
    columns: Vec<(String, Column)>,
    /// Each proposal tends to use the same names in the same order, so a search starts here.
    next: usize,
}

impl<Column: Default> Named<Column> {
    /// Inlined, so that a literal name is compared without a loop.
    #[inline(always)]
    pub(crate) fn column(&mut self, name: &str) -> &mut Column {
        let place = match self.columns.get(self.next) {
            Some((expected, _)) if same(expected, name) => self.next,
            _ => self.find_or_add(name),
        };
        self.next = place + 1;
        &mut self.columns[place].1
    }

    #[inline(never)]
    fn find_or_add(&mut self, name: &str) -> usize {
        let mut places = (self.next..self.columns.len()).chain(0..self.next);
        places.find(|&place| same(&self.columns[place].0, name)).unwrap_or_else(|| {
            self.columns.push((name.into(), Column::default()));
            self.columns.len() - 1
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(String, Column)> {
        self.columns.iter()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_that_differ_in_any_byte_get_their_own_columns() {
        for length in 1..=20 {
            let name = "n".repeat(length);
            assert!(super::same(&name, &name) && !super::same(&name, &name[1..]));
            for place in 0..length {
                let other = format!("{}x{}", &name[..place], &name[place + 1..]);
                assert!(!super::same(&name, &other), "{other}");
            }
        }
    }
}
