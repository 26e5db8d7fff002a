//! Carries out one fault, and repairs what it broke.

mod processes;
mod redis;

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use matchwright_proto::v1::{WatchTicketRequest, frontend_client::FrontendClient};
use matchwright_testkit::PostgresServer;
use rand::RngExt;
use rand_pcg::Pcg64;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    load::{Journal, endpoint},
    plan::{Act, Fault, Role},
    report::Report,
    rig::{COPIES, PATIENCE, Rig, patiently, within},
};

const POSTGRES_OUTAGE: Duration = Duration::from_millis(2_500);
const DEAF_STREAMS: usize = 100;
const DEAFNESS: Duration = Duration::from_secs(15);

pub(crate) struct Injector<'a> {
    pub(crate) act: &'a Act,
    pub(crate) rig: Rig,
    pub(crate) postgres: &'a mut PostgresServer,
    pub(crate) journal: Arc<Journal>,
    pub(crate) report: &'a mut Report,
    pub(crate) random: Pcg64,
    pub(crate) deaf_client: Option<AbortOnDropHandle<()>>,
    pub(crate) redis_repaired: Option<Instant>,
}

impl Injector<'_> {
    pub(crate) async fn inject(&mut self, fault: Fault) -> anyhow::Result<()> {
        match fault {
            Fault::Kill(role, state) => self.kill(role, state).await,
            Fault::FreezeDirector(state) => self.freeze_director(state).await,
            Fault::SkewClock(role, hours) => self.skew_clock(role, hours).await,
            Fault::RollingRestart => self.restart_all().await,
            Fault::DeafClient => self.open_unread_streams().await,
            Fault::Redis(fault) => {
                self.break_redis(fault).await?;
                self.redis_repaired = Some(Instant::now());
                Ok(())
            }
            Fault::StopPostgres => {
                self.postgres.stop();
                sleep(POSTGRES_OUTAGE).await;
                self.postgres.restart();
                Ok(())
            }
        }
    }

    fn any_copy(&mut self) -> usize {
        self.random.random_range(0..COPIES)
    }

    /// The streams watch other players' tickets, and stay open through the next few faults.
    async fn open_unread_streams(&mut self) -> anyhow::Result<()> {
        let frontend = self.rig.addresses(Role::Frontend)[self.any_copy()];
        // Smaller than one message, so that the frontend is blocked from the first.
        let channel = endpoint(frontend).initial_stream_window_size(16).connect().await?;
        let mut tickets = Vec::new();
        within(PATIENCE, || {
            tickets = self.journal.waiting(|_| true);
            !tickets.is_empty()
        })
        .await;
        let open = tickets.into_iter().cycle().take(DEAF_STREAMS).map(|id| {
            let mut client = FrontendClient::new(channel.clone());
            async move { client.watch_ticket(WatchTicketRequest { id }).await }
        });
        let streams = patiently("streams to open", join_all(open)).await?;
        anyhow::ensure!(streams.iter().any(Result::is_ok), "no stream opened: {streams:?}");
        self.deaf_client = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            sleep(DEAFNESS).await;
            drop((streams, channel));
        })));
        Ok(())
    }
}
