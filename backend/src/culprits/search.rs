//! Finds what makes a round fail, by bisection, and tests whether a suspect is to blame.

use std::time::Duration;

use matchwright_host::RunError;
use tokio::time::Instant;

/// After so long, a step of the inquiry hands in what it has.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// Runs rounds that claim nothing, all at the same time and with the same seed.
pub(super) trait RunsTrials<T> {
    /// `None` ends the inquiry: the round could not be run.
    fn run(&self, rows: Vec<T>) -> impl Future<Output = Option<Outcome>> + Send;
}

pub(super) enum Outcome {
    /// It `is_light` if it used so little of its fuel that twice the tickets would not use it up.
    Passed {
        has_matched: bool,
        is_light: bool,
    },
    Failed(RunError),
}

pub(super) struct Found<T> {
    /// Rounds pass without them, but some may only have been in bad company.
    pub(super) suspects: Vec<T>,
    /// Whether the round's size is ruled out as the cause.
    pub(super) clears_size: bool,
}

/// Rows who may make a round fail when they join a `company` that passes.
struct Lead<T> {
    company: Vec<T>,
    among: Vec<T>,
    /// `None` until they have been tried.
    error: Option<RunError>,
}

/// Whether sheer numbers explain a failure, given that its parts passed.
fn is_by_crowd(error: &RunError, were_light: bool) -> bool {
    error.is_limit() && !(were_light && matches!(error, RunError::Fuel { .. }))
}

/// `all` together have failed with `error`.
pub(super) async fn hunt<T: Clone>(
    trials: &impl RunsTrials<T>,
    all: Vec<T>,
    error: RunError,
) -> Option<Found<T>> {
    let (began, mut found) = (Instant::now(), Found { suspects: Vec::new(), clears_size: false });
    let mut leads = vec![Lead { company: Vec::new(), among: all, error: Some(error) }];
    while (found.suspects.is_empty() || began.elapsed() < PATIENCE)
        && let Some(Lead { company, among, error }) = leads.pop()
    {
        let joined = |part: &[T]| [&company[..], part].concat();
        let error = match error {
            Some(error) => error,
            None => match trials.run(joined(&among)).await? {
                Outcome::Failed(error) => error,
                Outcome::Passed { .. } => continue,
            },
        };
        if among.len() <= 1 {
            found.clears_size |= company.is_empty() || error.is_limit();
            found.suspects.extend(among);
            continue;
        }
        let (first, second) = among.split_at(among.len() / 2);
        let lead = |part: &[T], error| Lead { company: company.clone(), among: part.into(), error };
        match trials.run(joined(first)).await? {
            Outcome::Failed(error) => leads.extend([lead(second, None), lead(first, Some(error))]),
            Outcome::Passed { is_light, .. } => match trials.run(joined(second)).await? {
                Outcome::Failed(error) => leads.push(lead(second, Some(error))),
                Outcome::Passed { is_light: too, .. } if is_by_crowd(&error, is_light && too) => {
                    break;
                }
                // It takes someone from each half.
                Outcome::Passed { .. } => {
                    leads.push(Lead { company: joined(first), ..lead(second, Some(error)) });
                }
            },
        }
    }
    Some(found)
}

/// Tickets that the modules have just matched, against which a suspect is compared.
pub(super) struct Controls<T> {
    /// Whether one of them passes alone.
    pass_alone: bool,
    /// Two groups with nobody in common, each of which passes with one of the other.
    companies: Option<[Vec<T>; 2]>,
    were_light: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    /// Rounds fail with it, and pass with a control in its place.
    Culprit {
        error: RunError,
        is_alone: bool,
    },
    /// It fails, but so might anyone, or the machine may have been busy.
    Unproven,
    Cleared,
}

impl<T: Clone> Controls<T> {
    /// The inner `None` means that the modules have not shown that they work at all.
    pub(super) async fn check(trials: &impl RunsTrials<T>, matched: &[T]) -> Option<Option<Self>> {
        let Some(one) = matched.first() else { return Some(None) };
        let Outcome::Passed { has_matched: true, is_light } = trials.run(matched.into()).await?
        else {
            return Some(None);
        };
        let pass_alone = passes(trials, vec![one.clone()]).await?;
        let (first, second) = matched.split_at(matched.len() / 2);
        let stand = !first.is_empty()
            && passes(trials, [first, &second[..1]].concat()).await?
            && passes(trials, [second, &first[..1]].concat()).await?;
        let companies = stand.then(|| [first.into(), second.into()]);
        Some(Some(Self { pass_alone, companies, were_light: is_light }))
    }
}

pub(super) async fn passes<T>(trials: &impl RunsTrials<T>, rows: Vec<T>) -> Option<bool> {
    Some(matches!(trials.run(rows).await?, Outcome::Passed { .. }))
}

pub(super) async fn test_suspect<T: Clone>(
    trials: &impl RunsTrials<T>,
    suspect: &T,
    controls: Option<&Controls<T>>,
) -> Option<Verdict> {
    if let Outcome::Failed(error) = trials.run(vec![suspect.clone()]).await? {
        match controls.filter(|_| !matches!(error, RunError::Deadline { .. })) {
            None => return Some(Verdict::Unproven),
            Some(it) if it.pass_alone => return Some(Verdict::Culprit { error, is_alone: true }),
            Some(_) => {}
        }
    }
    let Some(Controls { companies: Some(companies), were_light, .. }) = controls else {
        return Some(Verdict::Cleared);
    };
    let mut verdict = Verdict::Cleared;
    for company in companies {
        match trials.run([&company[..], std::slice::from_ref(suspect)].concat()).await? {
            Outcome::Failed(RunError::Deadline { .. }) => return Some(Verdict::Unproven),
            Outcome::Failed(error) if !is_by_crowd(&error, *were_light) => {
                verdict = Verdict::Culprit { error, is_alone: false };
            }
            _ => return Some(Verdict::Cleared),
        }
    }
    Some(verdict)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CRASH: RunError = RunError::Stack;
    const FUEL: RunError = RunError::Fuel { limit: 0 };
    const LATE: RunError = RunError::Deadline { limit: Duration::ZERO };

    /// Fails so on the rounds that the rule picks, and otherwise matches any two.
    struct Module(RunError, fn(&[u32]) -> bool);

    impl RunsTrials<u32> for Module {
        async fn run(&self, rows: Vec<u32>) -> Option<Outcome> {
            let (has_matched, is_light) = (rows.len() > 1, rows.len() < 50);
            Some(match self.1(&rows) {
                true => Outcome::Failed(self.0.clone()),
                false => Outcome::Passed { has_matched, is_light },
            })
        }
    }

    /// The suspects of a round of 0 to 199, and the guilty among them.
    async fn inquire(module: Module) -> (Vec<u32>, Vec<u32>) {
        let suspects = hunt(&module, (0..200).collect(), module.0.clone()).await.unwrap().suspects;
        let controls = Controls::check(&module, &[1_000, 1_001, 1_002, 1_003]).await.unwrap();
        let mut guilty = Vec::new();
        for suspect in &suspects {
            let verdict = test_suspect(&module, suspect, controls.as_ref()).await.unwrap();
            guilty.extend(matches!(verdict, Verdict::Culprit { .. }).then_some(suspect));
        }
        (suspects, guilty)
    }

    #[tokio::test]
    async fn tickets_that_fail_alone_or_in_any_company_are_guilty() {
        for error in [CRASH, FUEL, RunError::Memory { limit: 0 }] {
            let module = Module(error, |round| round.iter().any(|one| one % 70 == 3));
            assert_eq!(inquire(module).await.1, [3, 73, 143]);
        }
        let most = Module(CRASH, |round| round.iter().any(|&one| one < 198));
        assert_eq!(inquire(most).await.1, Vec::from_iter(0..198));
        for error in [CRASH, FUEL] {
            let module = Module(error, |round| round.len() > 1 && round.contains(&199));
            assert_eq!(inquire(module).await.1, [199]);
        }
    }

    #[tokio::test]
    async fn a_round_that_is_only_too_large_has_no_suspects() {
        for error in [FUEL, LATE, RunError::Output { limit: 0 }] {
            assert_eq!(inquire(Module(error, |round| round.len() > 60)).await, (vec![], vec![]));
        }
    }

    #[tokio::test]
    async fn nobody_is_guilty_of_a_modules_own_faults_or_of_a_deadline() {
        let modules = [
            Module(CRASH, |_| true),
            Module(FUEL, |_| true),
            Module(CRASH, |round| round.len() > 1),
            Module(CRASH, |round| round.len() > 9),
            Module(CRASH, |round| round.len() % 2 == 1 || round.len() == 200),
            Module(CRASH, |round| round.contains(&5) && round.contains(&150)),
            Module(LATE, |round| round.contains(&5)),
        ];
        for (place, module) in modules.into_iter().enumerate() {
            let (suspects, guilty) = inquire(module).await;
            assert!(!suspects.is_empty() && guilty.is_empty(), "{place}: {suspects:?} {guilty:?}");
        }
    }
}
