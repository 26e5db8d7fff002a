//! All the proposals of one run, in a few long vectors. Most are never delivered, or only much
//! later, so none gets allocations of its own until it is turned into a match.

use std::{ops::Range, sync::Arc};

use foldhash::HashMap;
use matchwright_model::Text;
use prost_types::{Any, Value};

use super::{Input, ProposedBackfill};

#[derive(Debug, Default)]
pub(super) struct Sheet {
    pub(super) input: Arc<Input>,
    /// For each proposal, where its teams end in `ticket_ends`.
    pub(super) team_ends: Vec<usize>,
    /// For each team, where its rows end in `rows`.
    pub(super) ticket_ends: Vec<usize>,
    pub(super) rows: Vec<usize>,
    pub(super) scores: Vec<Option<f64>>,
    /// The names of explanations and properties.
    pub(super) names: Vec<String>,
    pub(super) regions: Chains<Text>,
    pub(super) notes: Chains<Text>,
    pub(super) explained: Chains<(u32, f64)>,
    /// Each bot's number and team.
    pub(super) bots: Chains<(usize, usize)>,
    /// A team, and by how many players it starts short. Never by none.
    pub(super) empty_places: Chains<(usize, u32)>,
    pub(super) properties: Chains<(Holder, u32, Value)>,
    /// Those with a row are for that ticket.
    pub(super) extensions: Chains<(Option<usize>, String, Any)>,
    pub(super) backfills: HashMap<usize, ProposedBackfill>,
}

/// Whose a property is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Match,
    Player { row: usize, place: usize },
    Bot(usize),
}

impl Sheet {
    pub(super) fn teams_of(&self, proposal: usize) -> Range<usize> {
        start(&self.team_ends, proposal)..self.team_ends[proposal]
    }

    /// Where the rows of these neighbouring teams are.
    pub(super) fn span_of(&self, teams: Range<usize>) -> Range<usize> {
        start(&self.ticket_ends, teams.start)..start(&self.ticket_ends, teams.end)
    }

    pub(super) fn rows_of(&self, proposal: usize) -> &[usize] {
        &self.rows[self.span_of(self.teams_of(proposal))]
    }
}

fn start(ends: &[usize], place: usize) -> usize {
    place.checked_sub(1).map_or(0, |before| ends[before])
}

/// A list for each proposal, linked through one vector, so that items may come in any order.
#[derive(Debug)]
pub(super) struct Chains<T> {
    /// The first and last item of each proposal.
    ends: Vec<[u32; 2]>,
    /// Each item, and the one after it.
    items: Vec<(T, u32)>,
}

const NONE: u32 = u32::MAX;

impl<T> Chains<T> {
    /// What an item takes, beside what it points to.
    pub(super) const ITEM_BYTES: usize = size_of::<(T, u32)>();

    pub(super) fn reserve(&mut self, items: usize) {
        self.items.reserve(items);
    }

    #[inline]
    pub(super) fn push(&mut self, proposal: usize, item: T) {
        if self.ends.len() <= proposal {
            self.ends.resize(proposal + 1, [NONE; 2]);
        }
        let ([first, last], place) = (&mut self.ends[proposal], self.items.len() as u32);
        match self.items.get_mut(*last as usize) {
            Some((_, next)) => *next = place,
            None => *first = place,
        }
        *last = place;
        self.items.push((item, NONE));
    }

    pub(super) fn of(&self, proposal: usize) -> impl Iterator<Item = &T> {
        let first = self.ends.get(proposal).and_then(|&[first, _]| self.items.get(first as usize));
        std::iter::successors(first, |(_, next)| self.items.get(*next as usize))
            .map(|(item, _)| item)
    }
}

impl<T> Default for Chains<T> {
    fn default() -> Self {
        Self { ends: Vec::new(), items: Vec::new() }
    }
}
