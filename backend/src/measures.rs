//! The metrics and spans of what both doors do: rounds, runs of functions, and claims.

use std::time::{Duration, Instant, SystemTime};

use futures::{Stream, StreamExt};
use matchwright_host::{Cost, Run, RunError};
use matchwright_service::telemetry::{Span, metrics};

use crate::{registry::Entry, shared::Shared};

/// Stands for the queue, in the metrics of FetchMatches. No queue has such a name.
pub(crate) const OPEN_MATCH: &str = "(open-match)";

/// How a round or a cycle ended.
#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Ok,
    /// No ticket was searching.
    Empty,
    Failed,
    StoreFailed,
}

pub(crate) struct Round<'a> {
    tenant: &'a str,
    queue: &'a str,
    began: Instant,
    pub(crate) span: Span,
}

impl<'a> Round<'a> {
    pub(crate) fn begin(tenant: &'a str, queue: &'a str) -> Self {
        let span = Span::start("round");
        span.text("matchwright.tenant", tenant).text("matchwright.queue", queue);
        Self { tenant, queue, began: Instant::now(), span }
    }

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

pub(crate) fn claimed(tenant: &str, queue: &str, tried: usize, won: usize) {
    metrics::CLAIMS.add([tenant, queue, "won"], won as f64);
    metrics::CLAIMS.add([tenant, queue, "lost"], (tried - won) as f64);
}

/// For a module's run that has just ended.
pub(crate) fn ran<T>(shared: &Shared, entry: &Entry, run: &Run<T>) {
    ran_earlier(shared, entry, run.cost, run.result.as_ref().err(), Duration::ZERO);
}

/// The sandbox knows nothing of traces, so a run's span is made afterwards, from its cost.
pub(crate) fn ran_earlier(
    shared: &Shared,
    entry: &Entry,
    cost: Cost,
    error: Option<&RunError>,
    ended_ago: Duration,
) {
    let (tenant, end) = (shared.tenant.name(), SystemTime::now() - ended_ago);
    metrics::FUEL.add([tenant, &entry.label], cost.fuel as f64);
    let span = Span::started("function", end - cost.time);
    span.number("matchwright.fuel", cost.fuel)
        .number("matchwright.memory_bytes", cost.memory_bytes);
    count_run(tenant, &entry.label, error.map(RunError::label), cost.time, &span);
    span.end_at(end);
}

/// Measures a remote function, from the first call for a proposal until the last.
pub(crate) fn remote_run<T, E, S: Stream<Item = Result<T, E>>>(
    shared: &Shared,
    function: &str,
    proposals: S,
) -> impl Stream<Item = Result<T, E>> + use<T, E, S> {
    let (tenant, function) = (shared.tenant.name().to_owned(), function.to_owned());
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
        count_run(&self.tenant, &self.function, self.failure, self.began.elapsed(), &self.span);
    }
}

fn count_run(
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
