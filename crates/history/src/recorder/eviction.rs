//! Tells the store how far history has got, so that it evicts nothing that is yet to be written.

use std::time::Duration;

use matchwright_model::Time;
use matchwright_store::Store;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

const PAUSE: Duration = Duration::from_secs(1);
/// The store holds back only for as long as it hears from a recorder.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);

/// Apart from the recorder, which may wait long for a database that hangs.
pub(super) async fn keep_telling(store: Store, mut recorded: watch::Receiver<Time>) {
    loop {
        let time = *recorded.borrow_and_update();
        // The store logs its own outages.
        _ = store.recorded_until(time).await;
        sleep(PAUSE).await;
        _ = timeout(LONGEST_SILENCE, recorded.changed()).await;
    }
}
