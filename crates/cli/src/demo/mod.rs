//! `matchwright demo`: a whole deployment, and a crowd that calls it as a game would.

mod crowd;
mod play;
mod report;

use std::{process::ExitCode, time::Duration};

use anyhow::Context;
use matchwright_config::{Config, Params, Sources};
use matchwright_model::Id;
use matchwright_server::{CancellationToken, open_store};
use serde_json::json;
use tokio::time::{Instant, timeout, timeout_at};

use self::{crowd::Crowd, play::Schedule, report::Report};
use crate::{output::print, serve::Deployment};

const REDIS_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many players to simulate
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    players: u32,

    /// Which stock queue they join: 1v1, ranked 5v5, or casual 6v6
    #[arg(long, value_name = "NAME", default_value = "duel", value_parser = ["duel", "teams", "buckets"])]
    queue: String,

    /// Keep state in this Redis, as a tenant of the demo's own, which it removes [default: in memory]
    #[arg(long, value_name = "URL")]
    redis: Option<String>,

    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

pub(crate) fn main(args: &Args) -> ExitCode {
    let sources = Sources::default().set("log.level=warn").set("shutdown_timeout=1s");
    // On a shared Redis it then meets neither real players, nor their history, nor another demo.
    let sources = sources.set(&format!("auth.anonymous_tenant=demo-{}", Id::random()));
    let config = sources.flag("--redis", "redis", args.redis.as_deref()).resolve();
    matchwright_server::run(config, async |config, interrupted| {
        let report = run(args, config.on_free_ports(), &interrupted).await?;
        Ok(print(&if args.json { serde_json::to_string(&report)? } else { report.to_text() })?)
    })
}

async fn run(
    args: &Args,
    mut config: Config,
    interrupted: &CancellationToken,
) -> anyhow::Result<Report> {
    let started = Instant::now();
    if let Some(url) = &config.redis {
        let reached =
            async { anyhow::Ok(timeout(REDIS_TIMEOUT, open_store(&config)?.now()).await??) };
        reached
            .await
            .with_context(|| format!("cannot use {url} (without --redis the demo needs none)"))?;
    }

    config.queues.retain(|name, _| *name == args.queue);
    let queue = config.queues.get_mut(&args.queue).context("there is no such stock queue")?;
    queue.params = quick_widening(&args.queue);

    let deployment = Deployment::start(&config).await?;
    let schedule = Schedule::starting(Instant::now());
    let mut crowd = Crowd::new(args.queue.clone(), args.players as usize, args.queue != "duel");
    let tally =
        play::run(deployment.frontend.grpc_addr(), &mut crowd, &schedule, interrupted).await;
    let (tenants, stopped) =
        (deployment.tenants.all(), timeout_at(schedule.exit, deployment.stop()));
    stopped.await.unwrap_or(Ok(()))?;
    let report = Report::new(&args.queue, &crowd, tally?, started.elapsed());
    for store in tenants.iter().map(|tenant| tenant.store()) {
        tokio::try_join!(store.purge(), store.shelf().purge())?;
    }
    Ok(report)
}

/// With the stock parameters, the few players at either end of the ratings would wait a minute.
fn quick_widening(queue: &str) -> Params {
    let mut params = Params::from_iter([("ping".into(), json!({"per_second": 25, "max": 250}))]);
    if queue != "buckets" {
        params.insert("window".into(), json!({"per_second": 80, "max": 1500}));
    }
    if queue == "teams" {
        params.insert("team_gap".into(), json!({"widen_after": 4, "per_second": 40, "max": 1000}));
        params.insert("quality".into(), json!({"floor_per_second": 0.06, "min_floor": 0}));
    }
    params
}
