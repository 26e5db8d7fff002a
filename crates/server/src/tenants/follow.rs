//! Watches the config file.
//!
//! It is polled, which works alike for editors that rename, for Kubernetes' swapped links and for
//! network file systems.

use std::{sync::Weak, time::Duration};

use matchwright_config::{Layers, Texts};
use tokio::{task::spawn_blocking, time::sleep};

use super::Directory;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A change counts once it has stood for this long, so that a file is not taken half written.
const SETTLE_TIME: Duration = Duration::from_millis(200);

pub(super) async fn file(layers: Layers, directory: Weak<Directory>) -> Option<()> {
    let mut taken = Some(layers.texts()).filter(|texts| !texts.is_empty())?;
    let read = || {
        let layers = layers.clone();
        spawn_blocking(move || layers.read())
    };
    // A refused file is tried again, since what it lacked may be another file that comes later.
    let mut complaint = None;
    while directory.strong_count() > 0 {
        sleep(POLL_INTERVAL).await;
        let texts = read().await.ok()?;
        if texts == taken {
            complaint = None;
            continue;
        }
        sleep(SETTLE_TIME).await;
        if read().await.ok()? != texts {
            continue;
        }
        let (layers, directory, tried) = (layers.clone(), directory.upgrade()?, texts.clone());
        match spawn_blocking(move || take(&layers, tried, &directory)).await.ok()? {
            Ok(()) => (taken, complaint) = (texts, None),
            Err(error) => {
                let error = format!("{error:#}");
                if complaint.as_ref() != Some(&error) {
                    tracing::error!(
                        error,
                        "the changed config is refused; the last good one stays"
                    );
                }
                complaint = Some(error);
            }
        }
    }
    None
}

fn take(layers: &Layers, texts: Texts, directory: &Directory) -> anyhow::Result<()> {
    let (config, unheeded) = layers.resolve(texts)?;
    directory.apply(config)?;
    if !unheeded.is_empty() {
        let keys = unheeded.join(", ");
        tracing::warn!(keys, "these changes to the config take effect only at a restart");
    }
    Ok(())
}
