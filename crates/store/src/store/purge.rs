use super::{Engine, Store};
use crate::Error;

impl Store {
    /// Removes the tenant's tickets, matches, backfills and log in one step, and leaves its shelf.
    /// Feeds see a reset. It is safe to repeat.
    pub async fn purge(&self) -> Result<(), Error> {
        match self.engine() {
            Engine::Memory(memory) => {
                memory.purge();
                Ok(())
            }
            Engine::Redis(redis) => redis.purge().await,
        }
    }
}
