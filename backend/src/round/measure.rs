//! The metrics, spans and journal entries of rounds, of their runs of functions, and of claims.

use std::time::{Duration, Instant, SystemTime};

use futures::{Stream, StreamExt};
use matchwright_host::{Run, RunError};
use matchwright_model::Time;
use matchwright_server::telemetry::{Span, metrics};

use super::{Round, RoundKind, error::RoundError};
use crate::{journal::RunReport, modules::ModuleVersion};

/// Stands for the queue, in the metrics of FetchMatches. No queue has such a name.
const OPEN_MATCH: &str = "(open-match)";

/// How a round or a cycle ended.
#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Ok,
    /// No ticket was searching.
    Empty,
    Failed,
    StoreFailed,
}

/// Times a round from its start to its [`end`](Self::end).
pub(crate) struct RoundTimer<'a> {
    tenant: &'a str,
    queue: &'a str,
    began: Instant,
    pub(crate) span: Span,
}

impl RoundTimer<'_> {
    pub(crate) fn end(self, ending: Ending) {
        let Self { tenant, queue, began, span } = self;
        let outcome = match ending {
            Ending::Ok => "ok",
            Ending::Empty => "empty",
            Ending::Failed => "failed",
            Ending::StoreFailed => "store_failed",
        };
        metrics::ROUNDS.add([tenant, queue, outcome], 1.0);
        if !matches!(ending, Ending::Empty) {
            metrics::ROUND_TIME.observe([tenant, queue], began.elapsed().as_secs_f64());
        }
        if matches!(ending, Ending::Failed | Ending::StoreFailed) {
            span.fail(outcome);
        }
    }
}

impl<'a> Round<'a> {
    pub(crate) fn start_timer(self) -> RoundTimer<'a> {
        let ([tenant, queue], span) = (self.labels(), Span::start("round"));
        span.text("matchwright.tenant", tenant).text("matchwright.queue", queue);
        RoundTimer { tenant, queue, began: Instant::now(), span }
    }

    pub(super) fn count_claims(self, tried: usize, won: usize) {
        let [tenant, queue] = self.labels();
        metrics::CLAIMS.add([tenant, queue, "won"], won as f64);
        metrics::CLAIMS.add([tenant, queue, "lost"], (tried - won) as f64);
    }

    /// For a run that has just ended. `refused` is what is wrong with one that ended well.
    pub(super) fn count_run<T>(
        self,
        module: &ModuleVersion,
        now: Time,
        run: &Run<T>,
        refused: Option<RoundError>,
    ) {
        if self.kind == RoundKind::Rehearsal {
            return;
        }
        let (cost, failure) = (run.cost, run.result.as_ref().err());
        let error = failure.map(RunError::to_string).or(refused.map(|it| it.to_string()));
        let report =
            RunReport { ran_for: self.name, now, logs: &run.logs, error, cost: Some(cost) };
        self.matchmaker.journal.ran(module.author(), report);

        let (tenant, end) = (self.matchmaker.tenant.name(), SystemTime::now());
        metrics::FUEL.add([tenant, &module.label], cost.fuel as f64);
        // The sandbox knows nothing of traces, so the span is made afterwards, from the run's cost.
        let span = Span::started("function", end - cost.time);
        span.number("matchwright.fuel", cost.fuel)
            .number("matchwright.memory_bytes", cost.memory_bytes);
        count_function(tenant, &module.label, failure.map(RunError::label), cost.time, &span);
        span.end_at(end);
    }

    /// Measures a remote function, from the first call for a proposal until the last.
    pub(crate) fn count_remote_run<T, E, S: Stream<Item = Result<T, E>>>(
        self,
        function: &str,
        proposals: S,
    ) -> impl Stream<Item = Result<T, E>> + use<T, E, S> {
        let (tenant, function) = (self.matchmaker.tenant.name().to_owned(), function.to_owned());
        async_stream::stream! {
            let (began, span) = (Instant::now(), Span::start("function"));
            let mut run = RemoteRun { tenant, function, began, span, failure: Some("cancelled") };
            let mut proposals = std::pin::pin!(proposals);
            while let Some(proposal) = proposals.next().await {
                if proposal.is_err() {
                    run.fail();
                    yield proposal;
                    return;
                }
                yield proposal;
            }
            run.succeed();
        }
    }

    /// The tenant and the queue.
    fn labels(self) -> [&'a str; 2] {
        let queue = if self.kind == RoundKind::FetchMatches { OPEN_MATCH } else { self.name };
        [self.matchmaker.tenant.name(), queue]
    }
}

/// It is counted when it is dropped, which is how a cycle cancels a function.
struct RemoteRun {
    tenant: String,
    function: String,
    began: Instant,
    span: Span,
    failure: Option<&'static str>,
}

impl RemoteRun {
    fn fail(&mut self) {
        self.failure = Some("remote");
    }

    fn succeed(&mut self) {
        self.failure = None;
    }
}

impl Drop for RemoteRun {
    fn drop(&mut self) {
        count_function(
            &self.tenant,
            &self.function,
            self.failure,
            self.began.elapsed(),
            &self.span,
        );
    }
}

fn count_function(
    tenant: &str,
    function: &str,
    failure: Option<&'static str>,
    time: Duration,
    span: &Span,
) {
    metrics::RUNS.add([tenant, function, failure.unwrap_or("ok")], 1.0);
    metrics::RUN_TIME.observe([tenant, function], time.as_secs_f64());
    span.text("matchwright.tenant", tenant).text("matchwright.function", function);
    failure.into_iter().for_each(|cause| span.fail(cause));
}
