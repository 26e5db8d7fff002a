//! Holds a tenant's large calls to its share of the process.
//!
//! Each request of the quota pays for a few bytes. More bytes, in or out, and long stretches of
//! work run up a debt, which the next calls of their kind wait out. They are slowed and not
//! refused, since a caller that is refused at once can send as much again at once.

use std::{
    future::poll_fn,
    num::NonZero,
    pin::pin,
    task::Poll,
    thread::available_parallelism,
    time::{Duration, Instant},
};

use matchwright_config::Quotas;
use parking_lot::Mutex;
use tokio::{
    runtime::{Handle, RuntimeFlavor},
    sync::{Semaphore, SemaphorePermit},
    task::block_in_place,
    time::sleep,
};

use super::{
    Account, Class, Refusal,
    bucket::{Allowance, Bucket},
};
use crate::auth::Rule;

/// What a request of the quota pays for.
const FREE_BYTES: usize = 4 << 10;
/// Under any quota.
const LEAST_BYTES_PER_SECOND: f64 = (16 << 20) as f64;

/// Work is charged when it goes on so long without a break, as so many bytes for each second.
const LONG_WORK: Duration = Duration::from_millis(2);
const BYTES_PER_WORKED_SECOND: f64 = (64 << 20) as f64;
/// More than this is most likely a process that was held up.
const LONGEST_WORK: Duration = Duration::from_millis(250);

/// Work on more bytes than this is done off the threads that serve everyone.
const LARGE_BYTES: usize = 64 << 10;
/// Of a tenant's large messages that are arriving or waiting.
const WAITING_BYTES: usize = 128 << 20;

/// Those who waited go on so many at a time, so that their costs are known before more follow.
const RELEASED_TOGETHER: u32 = 8;
const RELEASE_INTERVAL: Duration = Duration::from_millis(1);

/// Calls whose debt is shared.
#[derive(Clone, Copy)]
enum Kind {
    Calls(Class),
    /// A deploy must not hold up players.
    Uploads,
    /// These are read before a holder's own limits apply, so they must not hold up the tenant.
    TokensJson,
}

/// One tenant's, in one process.
pub(super) struct Share {
    /// For each kind.
    lines: [Line; 6],
    /// For large work, which may have half of the cores.
    turns: Semaphore,
    room: Semaphore,
}

#[derive(Default)]
struct Line {
    bytes: Mutex<Bucket>,
    /// Held by the first who waits. It counts those who have.
    waiting: tokio::sync::Mutex<u32>,
}

impl Default for Share {
    fn default() -> Self {
        let cores = available_parallelism().map_or(1, NonZero::get);
        Self {
            lines: Default::default(),
            turns: Semaphore::new((cores / 2).max(1)),
            room: Semaphore::new(WAITING_BYTES),
        }
    }
}

/// What a call brings is written, and then read back for an index and for history.
pub(super) fn redis_bytes_per_second(quotas: &Quotas) -> u64 {
    (2.0 * bytes_per_second(Class::Ordinary, quotas)) as u64
}

fn bytes_per_second(class: Class, quotas: &Quotas) -> f64 {
    (class.allowance(quotas).amount * FREE_BYTES as f64).max(LEAST_BYTES_PER_SECOND)
}

/// Room that is given back when this is dropped.
pub(crate) type Reserved<'a> = Option<SemaphorePermit<'a>>;

/// Charges one call to its tenant. Where no quota applies it does nothing.
#[derive(Clone, Default)]
pub(crate) struct Meter(Option<(Account, Kind)>);

impl Meter {
    pub(crate) fn new(account: &Account, rule: &Rule) -> Self {
        let kind =
            || if rule.is_upload { Kind::Uploads } else { Kind::Calls(Class::of(rule.path)) };
        Self(account.quotas().map(|_| (account.clone(), kind())))
    }

    pub(crate) fn for_tokens_json(account: &Account) -> Self {
        Self(account.quotas().map(|_| (account.clone(), Kind::TokensJson)))
    }

    pub(crate) fn charges_for(&self, bytes: usize) -> bool {
        self.0.is_some() && bytes > FREE_BYTES
    }

    fn line(&self) -> Option<(&Line, Allowance)> {
        let (account, kind) = self.0.as_ref()?;
        let (place, class) = match *kind {
            Kind::Calls(class) => (class as usize, class),
            Kind::Uploads => (4, Class::Ordinary),
            Kind::TokensJson => (5, Class::Ordinary),
        };
        let amount = bytes_per_second(class, &account.quotas()?);
        Some((&account.share().lines[place], Allowance { amount, period: Duration::from_secs(1) }))
    }

    pub(crate) fn charge(&self, bytes: usize) {
        if self.charges_for(bytes)
            && let Some((line, allowance)) = self.line()
        {
            line.bytes.lock().charge(bytes as f64, allowance);
        }
    }

    /// Waits out any debt, behind those who already do, and then charges for `bytes`.
    pub(crate) async fn admit(&self, bytes: usize) {
        let Some((line, allowance)) = self.line() else { return };
        let debt = || line.bytes.lock().debt(allowance);
        if debt().is_none() {
            return self.charge(bytes);
        }
        // Boxed, so that the calls which never wait do not carry it.
        Box::pin(async {
            let mut waited = line.waiting.lock().await;
            *waited = (*waited + 1) % RELEASED_TOGETHER;
            if let Some(wait) = debt().or((*waited == 0).then_some(RELEASE_INTERVAL)) {
                sleep(wait).await;
            }
            self.charge(bytes);
        })
        .await;
    }

    pub(crate) fn reserve(&self, bytes: usize) -> Result<Reserved<'_>, Refusal> {
        let Some(share) = self.share_for(bytes) else { return Ok(None) };
        let room = share.room.try_acquire_many(bytes.min(WAITING_BYTES) as u32);
        room.map(Some).map_err(|_| Refusal::Overloaded("of this tenant's large calls"))
    }

    fn share_for(&self, bytes: usize) -> Option<&Share> {
        self.0.as_ref().filter(|_| bytes > LARGE_BYTES).map(|(account, _)| account.share())
    }

    /// Charges for `step` if it takes long.
    pub(crate) fn timed<T>(&self, step: impl FnOnce() -> T) -> T {
        let began = self.0.is_some().then(Instant::now);
        let outcome = step();
        if let Some(time) = began.map(|began| began.elapsed()).filter(|time| *time > LONG_WORK) {
            self.charge((time.min(LONGEST_WORK).as_secs_f64() * BYTES_PER_WORKED_SECOND) as usize);
        }
        outcome
    }

    /// Does `work` on so many bytes. Large work holds a turn only while it runs, not while it waits.
    pub(crate) async fn work<F: Future>(&self, bytes: usize, work: F) -> F::Output {
        let mut work = pin!(work);
        let Some(share) = self.share_for(bytes) else {
            return poll_fn(|cx| self.timed(|| work.as_mut().poll(cx))).await;
        };
        loop {
            let turn = Box::pin(share.turns.acquire()).await;
            let step = poll_fn(|cx| Poll::Ready(aside(|| self.timed(|| work.as_mut().poll(cx)))));
            if let Poll::Ready(outcome) = step.await {
                return outcome;
            }
            drop(turn);
            // Until what `work` waits for wakes this task.
            futures::pending!();
        }
    }
}

/// Hands this thread's other tasks to another thread for as long as `step` takes.
fn aside<T>(step: impl FnOnce() -> T) -> T {
    match Handle::current().runtime_flavor() {
        RuntimeFlavor::MultiThread => block_in_place(step),
        _ => step(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, mpsc};

    use futures::future::join_all;
    use matchwright_store::{Settings, Store, SystemClock};
    use tokio::{sync::oneshot, time::Instant};

    use super::*;

    const CREATE: &str = "/matchwright.v1.Frontend/CreateTicket";
    const MIB: usize = 1 << 20;

    /// With 16 MiB a second.
    fn account() -> Account {
        let store = Store::memory(Settings::default(), Arc::new(SystemClock));
        Account::new("red", &store, Some(Quotas { requests_per_second: 10, ..Quotas::default() }))
    }

    fn meter(account: &Account, path: &str) -> Meter {
        Meter::new(account, Rule::of(path).unwrap())
    }

    async fn time_of(work: impl Future) -> u128 {
        let began = Instant::now();
        work.await;
        began.elapsed().as_millis()
    }

    #[tokio::test(start_paused = true)]
    async fn calls_wait_out_the_debt_of_their_own_tenant_and_kind() {
        let (red, blue) = (account(), account());
        let creates = meter(&red, CREATE);
        // A second's worth is free, and the last leaves its debt to the next.
        let flood = time_of(join_all((0..13).map(|_| creates.admit(4 * MIB)))).await;
        assert!((2_000..2_020).contains(&flood), "{flood}");

        let cancels = meter(&red, "/matchwright.v1.Frontend/CancelTicket");
        let pushes = meter(&red, "/matchwright.v1.Registry/PushFunction");
        for other in [meter(&blue, CREATE), cancels, pushes, Meter::for_tokens_json(&red)] {
            assert_eq!(time_of(other.admit(MIB)).await, 0);
        }
        assert!((240..260).contains(&time_of(creates.admit(0)).await));
    }

    #[tokio::test(start_paused = true)]
    async fn small_calls_cost_nothing_but_long_work_does() {
        let creates = meter(&account(), CREATE);
        creates.charge(16 * MIB);
        assert_eq!(time_of(join_all((0..10_000).map(|_| creates.admit(FREE_BYTES)))).await, 0);
        creates.timed(|| std::thread::sleep(2 * LONG_WORK));
        assert!(time_of(creates.admit(0)).await >= 15);
    }

    #[tokio::test]
    async fn large_messages_share_their_tenants_room() {
        let (red, blue) = (meter(&account(), CREATE), meter(&account(), CREATE));
        let hog = red.reserve(WAITING_BYTES).unwrap();
        assert!(red.reserve(MIB).is_err() && red.reserve(LARGE_BYTES).is_ok());
        assert!(blue.reserve(MIB).is_ok());
        drop(hog);
        assert!(red.reserve(MIB).is_ok());
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn large_work_leaves_the_only_thread_to_others_and_its_turn_while_it_waits() {
        let account = account();
        let (creates, turns) = (meter(&account, CREATE), &account.share().turns);
        let free = turns.available_permits() as u32;
        let ((has_begun, begun), (resume, resumed)) = (oneshot::channel(), oneshot::channel());
        let (release, released) = mpsc::channel();
        let work = async move {
            has_begun.send(()).unwrap();
            released.recv_timeout(matchwright_testkit::PATIENCE).unwrap();
            resumed.await.unwrap()
        };
        let large = tokio::spawn(async move { creates.work(MIB, work).await });
        begun.await.unwrap();
        tokio::spawn(async move { release.send(()).unwrap() }).await.unwrap();
        drop(turns.acquire_many(free).await.unwrap());
        resume.send(7).unwrap();
        assert_eq!(large.await.unwrap(), 7);
    }
}
