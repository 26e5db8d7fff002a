//! What a run found, and its printed form.

use std::{collections::BTreeMap, fmt, path::PathBuf, time::Duration};

use crate::{
    check::{Promise, Toll, Verdict},
    ledger::{Ledger, State},
    plan::{Act, Fault, Role, STATES},
};

const EXAMPLES: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// The folder of the servers' logs, which is there only if a promise was broken.
    pub(crate) logs: PathBuf,
    pub(crate) faults: usize,
    pub(crate) tickets: usize,
    pub(crate) matches: usize,
    pub(crate) results: usize,
    pub(crate) queries: usize,
    pub(crate) open_match_pairs: usize,
    pub(crate) repeated_calls: usize,
    pub(crate) kills: BTreeMap<(Role, State), usize>,
    /// From each kill until the players of a match that the process held were free again.
    pub(crate) recoveries: BTreeMap<Role, Vec<Duration>>,
    /// By the kind of Redis and the fault, one for each time.
    pub(crate) tolls: BTreeMap<String, Vec<Toll>>,
    pub(crate) violations: BTreeMap<Promise, Vec<String>>,
}

impl Report {
    /// `lossy` has the fault behind each of the ledger's losses.
    pub(crate) fn add(&mut self, act: &Act, ledger: &Ledger, verdict: Verdict, lossy: &[Fault]) {
        self.tickets += ledger.tickets.len();
        self.matches += ledger.matches.values().filter(|game| game.assigned.is_some()).count();
        self.results += ledger.matches.values().filter(|game| game.reported).count();
        self.queries += ledger.listings.len();
        self.open_match_pairs += ledger.open_match.iter().filter(|it| it.1.is_ok()).count();
        self.repeated_calls += ledger.failures.len();
        for (fault, toll) in lossy.iter().zip(verdict.tolls) {
            self.tolls.entry(format!("{act}: {fault}")).or_default().push(toll);
        }
        for (promise, evidence) in verdict.violations {
            self.violations.entry(promise).or_default().push(format!("on {act}: {evidence}"));
        }
    }

    /// Counts each recovery that took over `limit` as a broken promise.
    pub(crate) fn judge_recoveries(&mut self, limit: Duration) {
        for (role, times) in &self.recoveries {
            for time in times.iter().filter(|time| **time > limit) {
                let evidence = format!("a killed {}'s players waited {time:.2?}", role.name());
                self.violations.entry(Promise::FreedSoon).or_default().push(evidence);
            }
        }
    }

    fn write_kills(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{:10}", "Kills at")?;
        STATES.iter().try_for_each(|state| write!(f, "{:>12}", state.as_str_name()))?;
        for role in Role::ALL {
            write!(f, "\n{:10}", role.name())?;
            for state in STATES {
                write!(f, "{:12}", self.kills.get(&(role, state)).unwrap_or(&0))?;
            }
        }
        writeln!(f, "\n")?;
        for (role, times) in &self.recoveries {
            let mut times = times.clone();
            times.sort();
            let count = times.len();
            writeln!(
                f,
                "A killed {}'s players searched again after {:.2?} (median) and {:.2?} (worst) \
                 in {count} kills",
                role.name(),
                times[count / 2],
                times[count - 1],
            )?;
        }
        Ok(())
    }

    fn write_tolls(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.tolls.keys().map(String::len).max().unwrap_or(0);
        let columns = "Times  Tickets lost  Resubmitted  Outcomes undone  Matched twice";
        writeln!(f, "\n{:width$}  {columns}", "What Redis forgot")?;
        for (cause, tolls) in &self.tolls {
            let sum = |count: fn(&Toll) -> usize| tolls.iter().map(count).sum::<usize>();
            writeln!(
                f,
                "{cause:width$}  {:5}  {:12}  {:11}  {:15}  {:13}",
                tolls.len(),
                sum(|toll| toll.tickets_lost),
                sum(|toll| toll.resubmitted),
                sum(|toll| toll.outcomes_undone),
                sum(|toll| toll.matched_twice),
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { faults, tickets, matches, results, queries, repeated_calls, .. } = self;
        writeln!(
            f,
            "{faults} faults, {tickets} tickets, {matches} matches, {results} results, \
             {queries} queries, {} pairs through Open Match's calls, {repeated_calls} calls repeated",
            self.open_match_pairs
        )?;
        if !self.kills.is_empty() {
            self.write_kills(f)?;
        }
        if !self.tolls.is_empty() {
            self.write_tolls(f)?;
        }
        for (promise, evidence) in &self.violations {
            writeln!(f, "\nBROKEN, {promise}: {}", evidence.len())?;
            evidence.iter().take(EXAMPLES).try_for_each(|example| writeln!(f, "  {example}"))?;
        }
        if self.violations.is_empty() {
            write!(f, "\nEvery promise held.")?;
        }
        Ok(())
    }
}
