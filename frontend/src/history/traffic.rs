//! `matchwright.v1.Traffic`.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream::BoxStream};
use matchwright_history::Traffic;
use matchwright_proto::v1::{self, traffic_server};
use matchwright_server::overloaded;
use tokio::sync::Semaphore;
use tonic::{Request, Response, Status};

use super::History;
use crate::refusals::{Refusal, Reply};

/// Each reads its tickets twice, and remembers their players.
const AT_ONCE: usize = 2;

pub(crate) struct Exporter {
    history: History,
    /// `tickets.lifetime`.
    lifetime: Option<Duration>,
    turns: Arc<Semaphore>,
}

impl Exporter {
    pub(crate) fn new(history: History, lifetime: Option<Duration>) -> Self {
        Self { history, lifetime, turns: Arc::new(Semaphore::new(AT_ONCE)) }
    }

    async fn start(&self, request: v1::ExportTrafficRequest) -> Result<Traffic, Refusal> {
        let History { database, catalog, store, .. } = &self.history;
        let queue = catalog.find(&request.queue).await?;
        let queue = queue.ok_or_else(|| Refusal::NoQueue(request.queue.clone()))?;
        let now = store.now().await?;
        Ok(Traffic::start(database.clone(), &request, queue, self.lifetime, now).await?)
    }
}

#[tonic::async_trait]
impl traffic_server::Traffic for Exporter {
    type ExportTrafficStream = BoxStream<'static, Result<v1::TrafficPage, Status>>;

    async fn export_traffic(
        &self,
        request: Request<v1::ExportTrafficRequest>,
    ) -> Reply<Self::ExportTrafficStream> {
        let turn = self.turns.clone().try_acquire_owned().map_err(|_| overloaded("exports"))?;
        let mut traffic = self.start(request.into_inner()).await?;
        let pages = async_stream::try_stream! {
            let _held_to_the_end = turn;
            loop {
                let page = traffic.next_page().await.map_err(Refusal::from)?;
                let is_last = page.summary.is_some();
                yield page;
                if is_last {
                    break;
                }
            }
        };
        Ok(Response::new(pages.boxed()))
    }
}
