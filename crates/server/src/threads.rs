//! Threads of their own for tenants that share a process.
//!
//! A task is never interrupted, so one tenant's batch would hold up every call behind it. Apart, the
//! system shares the cores out. Sockets and the handlers of small calls stay on the main runtime.

use std::{
    collections::HashMap,
    future::poll_fn,
    num::NonZero,
    pin::pin,
    thread::available_parallelism,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::runtime::{Builder, EnterGuard, Handle, Runtime};

/// Further tenants share these.
const RUNTIMES: usize = 16;

/// `None` unless the servers have the process to themselves.
static POOL: Mutex<Option<Pool>> = Mutex::new(None);

/// A runtime outlives its tenants, since connections that one of them opened may serve others.
#[derive(Default)]
struct Pool {
    runtimes: Vec<Runtime>,
    by_tenant: HashMap<String, Handle>,
}

impl Pool {
    fn handle(&mut self, tenant: &str) -> Option<Handle> {
        if let Some(handle) = self.by_tenant.get(tenant) {
            return Some(handle.clone());
        }
        if self.runtimes.len() < RUNTIMES {
            let half = available_parallelism().map_or(1, NonZero::get).div_ceil(2);
            let mut builder = Builder::new_multi_thread();
            builder.worker_threads(half).thread_name("tenant-worker").enable_all();
            self.runtimes.push(builder.build().ok()?);
        }
        let handle = self.runtimes[self.by_tenant.len() % RUNTIMES].handle().clone();
        self.by_tenant.insert(tenant.into(), handle.clone());
        Some(handle)
    }
}

pub(crate) fn open() {
    *POOL.lock() = Some(Pool::default());
}

pub(crate) fn shut_down(patience: Duration) {
    let (pool, deadline) = (POOL.lock().take(), Instant::now() + patience);
    for runtime in pool.unwrap_or_default().runtimes {
        runtime.shutdown_timeout(deadline.saturating_duration_since(Instant::now()));
    }
}

/// Where one tenant's tasks run.
#[derive(Debug, Clone)]
pub struct Threads(Option<Handle>);

impl Threads {
    /// A tenant that is alone stays on the main runtime, which saves it a change of thread a call.
    pub fn of(tenant: &str, has_neighbours: bool) -> Self {
        Self(POOL.lock().as_mut().filter(|_| has_neighbours).and_then(|pool| pool.handle(tenant)))
    }

    /// Tasks are spawned there until this is dropped.
    pub fn enter(&self) -> Option<EnterGuard<'_>> {
        self.0.as_ref().map(Handle::enter)
    }

    /// Does `work` here, and whatever it spawns there.
    pub(crate) async fn adopt<F: Future>(&self, work: F) -> F::Output {
        let mut work = pin!(work);
        poll_fn(|cx| {
            let _entered = self.enter();
            work.as_mut().poll(cx)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_tenant_that_hogs_all_its_threads_holds_up_no_other() {
        let mut pool = Pool::default();
        let [red, blue] = ["red", "blue"].map(|name| Threads(pool.handle(name)));
        Builder::new_current_thread().build().unwrap().block_on(async {
            let mut releases = Vec::new();
            for _ in 0..available_parallelism().unwrap().get() {
                let (release, released) = mpsc::channel::<()>();
                releases.push(release);
                red.adopt(async { drop(tokio::spawn(async move { released.recv() })) }).await;
            }
            let work = async { tokio::spawn(async { Handle::current().id() }).await.unwrap() };
            assert_eq!(blue.adopt(work).await, pool.handle("blue").unwrap().id());
        });
    }
}
