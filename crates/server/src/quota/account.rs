use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use matchwright_config::Quotas;
use matchwright_store::{Capacity, Error, Store, Stored};
use parking_lot::{Mutex, RwLock};
use tonic::Status;

use super::{
    Exceeded, Quota, QuotaUsage, Usage,
    bucket::{Allowance, Bucket},
    calls::{Calls, Class},
    meter::{Share, redis_bytes_per_second},
    refusal::OVERLOAD,
};

const QUOTAS: usize = Quota::ALL.len();

type Gauge = Arc<dyn Fn() -> u64 + Send + Sync>;

/// One tenant's quotas and its use of them, in one process. Clones share it.
#[derive(Clone)]
pub struct Account(Arc<Books>);

struct Books {
    tenant: String,
    store: Store,
    quotas: RwLock<Option<Quotas>>,
    calls: Mutex<Calls>,
    share: Share,
    /// As last measured.
    stored: Mutex<Option<Stored>>,
    gauges: Mutex<[Option<Gauge>; QUOTAS]>,
    refused: [AtomicU64; QUOTAS],
    shed: AtomicU64,
    sandbox_micros: AtomicU64,
    compile_micros: AtomicU64,
    /// In milliseconds.
    compiling: Mutex<Bucket>,
}

impl Account {
    /// `quotas` is `None` with no tenants configured, and then nothing is limited.
    pub fn new(tenant: &str, store: &Store, quotas: Option<Quotas>) -> Self {
        let account = Self(Arc::new(Books {
            tenant: tenant.into(),
            store: store.clone(),
            quotas: RwLock::default(),
            calls: Mutex::default(),
            share: Share::default(),
            stored: Mutex::default(),
            gauges: Mutex::default(),
            refused: Default::default(),
            shed: AtomicU64::default(),
            sandbox_micros: AtomicU64::default(),
            compile_micros: AtomicU64::default(),
            compiling: Mutex::default(),
        }));
        account.set_quotas(quotas);
        account
    }

    pub fn tenant(&self) -> &str {
        &self.0.tenant
    }

    pub fn quotas(&self) -> Option<Quotas> {
        *self.0.quotas.read()
    }

    /// Applies to the next call. Nothing that is open or stored already is taken away.
    pub fn set_quotas(&self, quotas: Option<Quotas>) {
        *self.0.quotas.write() = quotas;
        let capacity =
            |it: Quotas| Capacity { tickets: it.waiting_tickets, bytes: it.stored_bytes };
        self.0.store.set_capacity(quotas.map(capacity));
        self.0.store.set_bytes_per_second(quotas.as_ref().map(redis_bytes_per_second));
    }

    /// Refuses to let the use of `quota` grow to `total`.
    pub fn check_room(&self, quota: Quota, total: u64) -> Result<(), Exceeded> {
        match self.quotas().map(|quotas| quota.limit(&quotas)) {
            Some(limit) if total > limit => Err(Exceeded::new(quota, limit)),
            _ => Ok(()),
        }
    }

    /// Counts more requests for a call that stands for many. A refusal comes with how many fitted.
    pub fn take_requests(&self, class: Class, count: usize) -> Result<(), (usize, Status)> {
        let Some(quotas) = self.quotas() else { return Ok(()) };
        let mut calls = self.0.calls.lock();
        (0..count).try_for_each(|taken| {
            calls.take_request(class, &quotas).map_err(|exceeded| {
                let refused = &self.0.refused[Quota::RequestsPerSecond as usize];
                refused.fetch_add((count - taken) as u64, Relaxed);
                (taken, exceeded.into())
            })
        })
    }

    /// Refuses to start a compile while earlier ones have overdrawn the hour's time.
    pub fn check_compile_time(&self) -> Result<(), Exceeded> {
        let Some(allowance) = self.compile_allowance() else { return Ok(()) };
        let Some(wait) = self.0.compiling.lock().debt(allowance) else { return Ok(()) };
        Err(Exceeded::new(Quota::CompileTime, allowance.amount as u64).for_another(wait))
    }

    pub fn spend_compile_time(&self, time: Duration) {
        self.0.compile_micros.fetch_add(time.as_micros() as u64, Relaxed);
        if let Some(allowance) = self.compile_allowance() {
            self.0.compiling.lock().charge(time.as_secs_f64() * 1e3, allowance);
        }
    }

    pub fn spend_sandbox_time(&self, time: Duration) {
        self.0.sandbox_micros.fetch_add(time.as_micros() as u64, Relaxed);
    }

    /// Says where [`Self::usage`] finds the use of a quota that the account does not count itself.
    pub fn observe(&self, quota: Quota, gauge: impl Fn() -> u64 + Send + Sync + 'static) {
        self.0.gauges.lock()[quota as usize] = Some(Arc::new(gauge));
    }

    /// Asks the store for the tickets and bytes that [`Self::usage`] shows.
    pub async fn measure(&self) -> Result<(), Error> {
        let stored = self.0.store.stored().await;
        *self.0.stored.lock() = stored.as_ref().ok().copied();
        stored.map(drop)
    }

    pub fn usage(&self) -> Usage {
        let (books, quotas) = (&self.0, self.quotas());
        let of = |quota: Quota| QuotaUsage {
            quota,
            used: self.used(quota),
            limit: quotas.map(|quotas| quota.limit(&quotas)),
            refused: books.refused[quota as usize].load(Relaxed),
        };
        let requests = books.calls.lock().admitted;
        Usage {
            quotas: Quota::ALL.map(of).into(),
            requests,
            shed: books.shed.load(Relaxed),
            sandbox_time: Duration::from_micros(books.sandbox_micros.load(Relaxed)),
            compile_time: Duration::from_micros(books.compile_micros.load(Relaxed)),
        }
    }

    fn used(&self, quota: Quota) -> Option<u64> {
        let (books, stored) = (&self.0, *self.0.stored.lock());
        match quota {
            Quota::RequestsPerSecond => {
                self.quotas().map(|_| books.calls.lock().recent.last_second())
            }
            Quota::OpenStreams => self.quotas().map(|_| books.calls.lock().streams),
            Quota::WaitingTickets => stored.map(|stored| stored.tickets),
            Quota::StoredBytes => stored.map(|stored| stored.bytes),
            Quota::CompileTime => {
                self.compile_allowance().map(|it| books.compiling.lock().level(it) as u64)
            }
            Quota::HistoryBytes
            | Quota::Modules
            | Quota::ModuleBytes
            | Quota::Queues
            | Quota::SandboxRuns => {
                let gauge = books.gauges.lock()[quota as usize].clone();
                gauge.map(|gauge| gauge())
            }
        }
    }

    fn compile_allowance(&self) -> Option<Allowance> {
        let amount = Quota::CompileTime.limit(&self.quotas()?) as f64;
        Some(Allowance { amount, period: Duration::from_hours(1) })
    }

    pub(super) fn calls(&self) -> &Mutex<Calls> {
        &self.0.calls
    }

    pub(super) fn share(&self) -> &Share {
        &self.0.share
    }

    /// `cause` is a quota's name, or [`OVERLOAD`].
    pub(super) fn count_refusal(&self, cause: &[u8]) {
        if let Some(quota) = Quota::ALL.into_iter().find(|it| it.name().as_bytes() == cause) {
            self.0.refused[quota as usize].fetch_add(1, Relaxed);
        } else if cause == OVERLOAD.as_bytes() {
            self.0.shed.fetch_add(1, Relaxed);
        }
    }
}

impl fmt::Debug for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Account").field("tenant", &self.0.tenant).finish_non_exhaustive()
    }
}
