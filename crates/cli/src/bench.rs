//! `matchwright bench`: the load is in `matchwright_bench`, and gets its keys and TLS from here.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use matchwright_bench::{Failure, Target};
use matchwright_config::{Address, Sources};
use matchwright_model::printable;
use tonic::Response;

use crate::{
    connection::{Connection, Credentials, Peer, TenantChoice, Transport, frontend_address},
    reply::{Failed, Format, Reply},
};

/// Measure what a ticket costs and which rate holds, on Matchwright or on any Open Match 1.8
///
/// With no options it starts servers of its own, offers them 500 tickets a second of first-come
/// 1v1, and then searches for the highest rate that holds, in about a minute. It checks that every
/// ticket is assigned exactly once, and its exit code is 1 otherwise. On servers that you give it,
/// it touches only its own tickets, and deletes them.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    load: matchwright_bench::Args,

    #[command(flatten)]
    credentials: Credentials,

    #[command(flatten)]
    tenant: TenantChoice,

    #[command(flatten)]
    format: Format,
}

pub(crate) fn main(args: &Args) -> ExitCode {
    args.format.finish(run(args))
}

fn run(args: &Args) -> anyhow::Result<Reply> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let say = |line: &str| _ = writeln!(io::stderr(), "{}", printable(line));
    let report = runtime
        .block_on(async {
            let target = given(args).await?;
            matchwright_bench::run(&args.load, target, say, matchwright_server::stop_signals()?)
                .await
        })
        .map_err(|it| if it.is::<Failure>() { Failed(format!("{it:#}")).into() } else { it })?;
    let mut reply = Reply::new(serde_json::to_value(&report)?).lines(report.lines());
    if !report.is_sound() {
        say("error: not every ticket was assigned exactly once");
        reply.code = ExitCode::FAILURE;
    }
    Ok(reply)
}

async fn given(args: &Args) -> anyhow::Result<Option<Target>> {
    let Some((frontend, backend)) = args.load.addresses() else { return Ok(None) };
    let frontend = frontend_address(frontend)?;
    let backend = Address::from_url(backend)
        .context("--backend must be a URL, as in http://127.0.0.1:50505")?;
    let config = args.credentials.resolve(Sources::of_process(None, &[]))?;
    let dial = async |peer, address| {
        let connect = || args.credentials.connect(&config, peer, address, args.tenant.name()?);
        let (first, second) = (connect()?, connect()?);
        let lines = [transport(&first).await?, transport(&second).await?];
        anyhow::Ok(matchwright_bench::Peer::new(lines, move |status| first.explain(status)))
    };
    let frontend = dial(Peer::FRONTEND, &frontend).await?;
    Ok(Some(Target { frontend, backend: dial(Peer::BACKEND, &backend).await? }))
}

async fn transport(connection: &Connection) -> anyhow::Result<Transport> {
    connection.call_on(|it| it, async |it| Ok(Response::new(it.clone()))).await
}
