//! `matchwright.v1.Backfills`.

use matchwright_service::{Services, catalog::Catalog};
use matchwright_store::Store;

pub(crate) fn serve(services: Services, _store: &Store, _catalog: &Catalog) -> Services {
    services
}
