//! From a shutdown to the end of the last call.

use std::time::Duration;

use tokio::time::sleep;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// Once the last call has ended: time for its reply to leave. An idle gRPC client may not read
/// its socket, and would otherwise hold the drain for the whole timeout.
const LINGER: Duration = Duration::from_secs(1);

/// A token that is cancelled `delay` after `shutdown`, which is the time that load balancers get
/// to stop sending new connections.
pub(super) fn after(delay: Duration, shutdown: &CancellationToken) -> CancellationToken {
    if delay.is_zero() {
        return shutdown.clone();
    }
    let (shutdown, stop) = (shutdown.clone(), CancellationToken::new());
    let on_end = stop.clone().drop_guard();
    tokio::spawn(async move {
        shutdown.cancelled().await;
        sleep(delay).await;
        drop(on_end);
    });
    stop
}

/// Returns when `work` has ended after `stop`, or has had `timeout` to.
pub(super) async fn run(
    service: &str,
    stop: &CancellationToken,
    work: &TaskTracker,
    timeout: Duration,
) {
    stop.cancelled().await;
    work.close();
    let quiet = async {
        loop {
            work.wait().await;
            sleep(LINGER).await;
            if work.is_empty() {
                break;
            }
        }
    };
    if tokio::time::timeout(timeout, quiet).await.is_err() && !work.is_empty() {
        tracing::warn!(
            service,
            unfinished = work.len(),
            "shutdown_timeout has passed; cutting what is left"
        );
    }
}
