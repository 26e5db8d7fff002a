//! Building a ticket's lobby when there is a `target_wait`.

use std::collections::BTreeMap;

use matchwright_sdk::matching::{
    Lobby, Shape, Shortfall, Verdict,
    internal::{Holding, Target},
};

use super::{Builder, Failure, Round};
use crate::judge::Flaw;

/// Tickets that are not yet due get searches of their own until so many of them have held out. In a
/// busy queue nearly all would, and the lobbies of those that are due take them anyway.
const EARLY_REFUSALS: usize = 16;
/// The members of a larger lobby would each find about the same one, at great expense.
const MOST_SEATS_SEARCHED_AGAIN: usize = 16;

/// What has been turned down in this run.
#[derive(Default)]
pub(super) struct Refusals {
    /// How many of the tickets that held out were not yet due.
    early: usize,
    /// By ticket, the large lobby that it held out in.
    in_large_lobby: BTreeMap<usize, Holding>,
}

impl Round<'_> {
    pub(super) fn build_for_target(
        &mut self,
        target: &Target,
        anchor: usize,
        shape: Shape,
    ) -> Result<Lobby, Failure> {
        if let Some(&holding) = self.refusals.in_large_lobby.get(&anchor) {
            return Err((Shortfall::Rejected, Some(Flaw::Holding(holding))));
        }
        let due_in = target.due_in(&self.seekers, anchor);
        if let Some(seconds) = due_in.filter(|_| self.refusals.early >= EARLY_REFUSALS) {
            return Err((Shortfall::Steps, Some(Flaw::NotDue(seconds))));
        }
        let built = self.build_cheapest(target, anchor, shape);
        let holds_out = matches!(built, Err((_, Some(Flaw::Holding(_)))));
        self.refusals.early += usize::from(due_in.is_some() && holds_out);
        built
    }

    fn build_cheapest(
        &mut self,
        target: &Target,
        anchor: usize,
        shape: Shape,
    ) -> Result<Lobby, Failure> {
        let Builder::Teams(builder) = &mut self.builder else {
            return self.build_within_reach(target, anchor, shape);
        };
        let built = builder.build_cheapest(&self.seekers, anchor, shape, target);
        let (lobby, mut flaw) = (built.map_err(|shortfall| (shortfall, None::<Flaw>))?, None);
        match (self.judge.verdict(&lobby, &self.seekers, &mut flaw), flaw) {
            // A dearer mix of parties may keep within the limit.
            (_, Some(Flaw::TeamGap(_))) => self.build(anchor, shape, f64::INFINITY),
            (_, Some(Flaw::Holding(holding))) if shape.seats() > MOST_SEATS_SEARCHED_AGAIN => {
                self.refusals
                    .in_large_lobby
                    .extend(lobby.tickets().map(|ticket| (ticket, holding)));
                Err((Shortfall::Rejected, flaw))
            }
            (Verdict::Reject, _) => Err((Shortfall::Rejected, flaw)),
            _ => Ok(lobby),
        }
    }

    /// The search for sides knows no costs, so it is shown the nearest tickets first.
    fn build_within_reach(
        &mut self,
        target: &Target,
        anchor: usize,
        shape: Shape,
    ) -> Result<Lobby, Failure> {
        let mut failure = (Shortfall::Fit, None);
        for reach in target.reaches(anchor) {
            self.seekers.limit_reach(reach);
            let built = self.build(anchor, shape, reach);
            self.seekers.limit_reach(f64::INFINITY);
            failure = match built {
                Ok(lobby) => return Ok(lobby),
                // Those who are farther off would only cost more.
                Err(holding @ (_, Some(Flaw::Holding(_)))) => return Err(holding),
                Err(other) => other,
            };
        }
        Err(failure)
    }
}
