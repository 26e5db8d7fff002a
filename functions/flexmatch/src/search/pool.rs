use super::{exact::EXACT_UP_TO, lane::Lane, plan::Plan, searcher::Searcher};

/// The free tickets of one pool.
pub(crate) struct Pool {
    /// Oldest first. Some may have been taken since.
    tickets: Vec<usize>,
    pub(crate) free: usize,
    pub(crate) players: usize,
    /// Whether it was small enough from the start to be owed an exact search.
    pub(crate) is_small: bool,
    /// Those that its tickets have reached, latest first.
    pub(super) stages: Vec<f64>,
    /// The tickets that an exact search has shown to be in no match.
    pub(super) lonely: Vec<usize>,
    /// By plan, each built when it is first needed.
    lanes: Vec<Option<Lane>>,
}

impl Pool {
    pub(crate) fn new(tickets: &[usize], searcher: &mut Searcher) -> Self {
        let Searcher { set, crowd, .. } = *searcher;
        searcher.judge.spend(1000 + 150 * tickets.len());
        let tickets = Vec::from_iter(tickets.iter().copied().filter(|&it| !searcher.taken[it]));
        let mut stages = Vec::from_iter(tickets.iter().map(|&it| set.stage_at(crowd.waits[it])));
        stages.dedup();
        Self {
            free: tickets.len(),
            players: tickets.iter().map(|&ticket| crowd.size(ticket)).sum(),
            is_small: tickets.len() <= EXACT_UP_TO,
            stages,
            lonely: Vec::new(),
            lanes: Vec::new(),
            tickets,
        }
    }

    /// Oldest first.
    pub(crate) fn free_tickets(&mut self, searcher: &mut Searcher) -> &[usize] {
        if self.tickets.len() > self.free {
            searcher.judge.spend(30 * self.tickets.len());
            self.tickets.retain(|&ticket| !searcher.taken[ticket]);
        }
        &self.tickets
    }

    pub(crate) fn take(&mut self, ticket: usize, searcher: &mut Searcher) {
        searcher.taken[ticket] = true;
        self.free -= 1;
        self.players -= searcher.crowd.size(ticket);
    }

    pub(super) fn lane(&mut self, place: usize, plan: &Plan, searcher: &mut Searcher) -> &mut Lane {
        if self.lanes.len() <= place {
            self.lanes.resize_with(place + 1, || None);
        }
        self.lanes[place].get_or_insert_with(|| Lane::new(&self.tickets, plan, searcher))
    }
}
