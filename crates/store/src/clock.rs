use matchwright_model::Time;

/// Where a store in memory or in a folder reads the time. A Redis store asks Redis, so that all servers agree.
pub trait Clock: Send + Sync + 'static {
    fn now(&self) -> Time;
}

/// This machine's clock.
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Time {
        Time::system()
    }
}
