//! Takes a process's steps to the tables. One exchange is under way at a time, and whatever arrives
//! meanwhile shares the next, so batches grow with the load.

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use matchwright_model::storage::Error;

use super::pace::Pace;
use crate::{
    batch::{Batch, Call, Held},
    commit::{Exchange, Refusal},
    format::Key,
    machine::{Decision, Draft, Rules, Source, decide},
    records::Health,
    tables::Tables,
};

/// A long list goes in parts, so that other callers get a turn.
const STEPS_PER_CALL: usize = 500;
const STEPS_PER_BATCH: usize = 1_000;

/// The room for calls that wait for the tables, each counted as no less than the smallest size.
/// With none left a call fails at once, where a longer queue would only make every call late.
const WAITING_BYTES: usize = 128 << 20;
const SMALLEST_CALL_BYTES: usize = 2 << 10;

/// One record is met by many calls, and only the first few of those are logged.
const UNREADABLE_LOGGED: u64 = 100;

/// Each item, with what became of its step.
pub(super) type Outcomes<I, T> = Vec<(I, Result<T, Refusal>)>;

pub(super) trait StepFn<I, T>:
    Fn(&mut Draft<'_>, &I) -> T + Clone + Send + Sync + 'static
{
}
impl<I, T, F: Fn(&mut Draft<'_>, &I) -> T + Clone + Send + Sync + 'static> StepFn<I, T> for F {}

/// What the callers and the task that serves them both use.
pub(super) struct Common {
    pub(super) tables: Box<dyn Tables>,
    pub(super) rules: RwLock<Rules>,
    pub(super) health: Mutex<Health>,
    pub(super) held: Mutex<Held>,
}

impl Common {
    pub(super) fn report_unreadable(&self, keys: impl IntoIterator<Item = Key>) {
        for (table, id) in keys {
            let count = &mut self.health.lock().unreadable;
            *count += 1;
            if *count <= UNREADABLE_LOGGED {
                let (table, id) = (table.name(), id.as_str());
                tracing::error!(table, id, "a stored record is damaged, and is passed over");
            }
        }
    }
}

pub(super) struct Runner {
    pub(super) common: Arc<Common>,
    calls: mpsc::UnboundedSender<Box<dyn Call>>,
    room: Arc<Semaphore>,
}

impl Runner {
    pub(super) fn start(tables: Box<dyn Tables>, rules: Rules) -> Self {
        let (health, held) = Default::default();
        let common = Arc::new(Common { tables, rules: rules.into(), health, held });
        let (calls, inbox) = mpsc::unbounded_channel();
        tokio::spawn(serve(common.clone(), inbox));
        Self { common, calls, room: Arc::new(Semaphore::new(WAITING_BYTES)) }
    }

    /// Runs a step for each item. `bytes` is about how much data one item holds.
    pub(super) async fn run<I: Send + 'static, T: Send + 'static>(
        &self,
        items: Vec<I>,
        bytes: usize,
        step: impl StepFn<I, T>,
    ) -> Result<Outcomes<I, T>, Error> {
        let (mut outcomes, mut items) = (Vec::with_capacity(items.len()), items.into_iter());
        while items.len() > 0 {
            if !outcomes.is_empty() {
                tokio::task::yield_now().await;
            }
            let mut part = Vec::from_iter(items.by_ref().take(STEPS_PER_CALL));
            let in_place = &mut |tables: &mut dyn Source| {
                outcomes.extend(part.drain(..).map(|item| {
                    let outcome = self.run_in_place(tables, |draft| step(draft, &item));
                    (item, outcome)
                }));
            };
            if !self.common.tables.in_place(in_place) {
                outcomes.append(&mut self.send(part, bytes, step.clone()).await?);
            }
        }
        Ok(outcomes)
    }

    fn run_in_place<T>(
        &self,
        tables: &mut dyn Source,
        step: impl Fn(&mut Draft<'_>) -> T,
    ) -> Result<T, Refusal> {
        let (rules, mut answer) = (self.common.rules.read(), None);
        let decision = decide(tables, &rules, &mut |draft| answer = Some(step(draft)));
        let (Decision::Made(made), Some(answer)) = (decision, answer) else {
            return Err(no_answer().into());
        };
        tables.take(made.commit);
        self.common.report_unreadable(made.unreadable);
        made.refusal.map_or(Ok(answer), Err)
    }

    async fn send<I: Send + 'static, T: Send + 'static>(
        &self,
        items: Vec<I>,
        bytes: usize,
        step: impl StepFn<I, T>,
    ) -> Result<Outcomes<I, T>, Error> {
        let size = (items.len() * bytes).clamp(SMALLEST_CALL_BYTES, WAITING_BYTES) as u32;
        let Ok(_room) = self.room.clone().try_acquire_many_owned(size) else {
            return Err(Error::Unavailable("too many calls are waiting for it".into()));
        };
        let stopped = || Error::Unavailable("this server is stopping".into());
        let ((reply, answer), outcomes) =
            (oneshot::channel(), items.iter().map(|_| None).collect());
        let call = Box::new(Steps { items, step, outcomes, reply, _room });
        self.calls.send(call).map_err(|_| stopped())?;
        let outcomes = answer.await.map_err(|_| stopped())?;
        // So that the rest of a long list does not sit out the same outage, part by part.
        match outcomes.last() {
            Some((_, Err(Refusal { error: error @ Error::Unavailable(_), .. }))) => {
                Err(error.clone())
            }
            _ => Ok(outcomes),
        }
    }
}

pub(super) fn no_answer() -> Error {
    Error::Failed("a step got no answer".into())
}

struct Steps<I, T, F> {
    items: Vec<I>,
    step: F,
    outcomes: Vec<Option<Result<T, Refusal>>>,
    reply: oneshot::Sender<Outcomes<I, T>>,
    /// Held here, since a call stays in the queue even if its caller leaves.
    _room: OwnedSemaphorePermit,
}

impl<I: Send, T: Send, F: StepFn<I, T>> Call for Steps<I, T, F> {
    fn steps(&self) -> usize {
        self.items.len()
    }

    fn attempt(&mut self, step: usize, draft: &mut Draft<'_>) {
        self.outcomes[step] = Some(Ok((self.step)(draft, &self.items[step])));
    }

    fn fail(&mut self, step: usize, refusal: Refusal) {
        self.outcomes[step] = Some(Err(refusal));
    }

    fn answer(self: Box<Self>) {
        let outcomes =
            self.outcomes.into_iter().map(|it| it.unwrap_or_else(|| Err(no_answer().into())));
        _ = self.reply.send(self.items.into_iter().zip(outcomes).collect());
    }
}

async fn serve(common: Arc<Common>, mut inbox: mpsc::UnboundedReceiver<Box<dyn Call>>) {
    let (mut batch, mut pace, mut failing) = (Batch::default(), Pace::default(), None);
    while let Some(first) = inbox.recv().await {
        let steps = first.steps();
        batch.add(first);
        pace.wait_for_company(|| steps + inbox.len()).await;
        while let Some(exchange) = plan(&common, &mut batch, &mut inbox) {
            let writes = !exchange.commits.is_empty();
            let outcome = common.tables.exchange(exchange).await;
            // An outage is logged when it starts and when it ends, not once for each call. A read
            // does not show that writes work again.
            match (failing, &outcome) {
                (None, Err(error)) => {
                    failing = Some(writes);
                    tracing::error!(%error, "calls to the store are failing");
                }
                (Some(were_writes), Ok(_)) if writes || !were_writes => {
                    failing = None;
                    tracing::info!("the store answers again");
                }
                _ => {}
            }
            match outcome {
                Ok(reply) => batch.absorb(reply),
                Err(error) => {
                    // Those who queued behind it would otherwise each sit out a timeout too.
                    std::iter::from_fn(|| inbox.try_recv().ok()).for_each(|call| batch.add(call));
                    batch.fail(&error);
                }
            }
            if batch.steps() == 0 {
                break;
            }
        }
    }
}

fn plan(
    common: &Common,
    batch: &mut Batch,
    inbox: &mut mpsc::UnboundedReceiver<Box<dyn Call>>,
) -> Option<Exchange> {
    let mut steps = batch.steps();
    while steps < STEPS_PER_BATCH
        && let Ok(call) = inbox.try_recv()
    {
        steps += call.steps();
        batch.add(call);
    }
    // Nothing can be decided before the store's time is known, and any exchange tells it.
    let Some(meta) = common.tables.meta() else { return Some(Exchange::default()) };
    let exchange = batch.plan(meta, &common.rules.read(), &mut common.held.lock());
    common.report_unreadable(batch.unreadable.drain(..));
    exchange
}
