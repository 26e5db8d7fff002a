//! `matchwright tenant`.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{anyhow, bail};
use matchwright_config::{Sources, check_name};
use matchwright_proto::v1::{self, operator_client::OperatorClient};
use matchwright_wording::counted;

use crate::{
    audit::{self, Newest},
    connection::{Credentials, Peer, frontend_address},
    reply::{Format, Reply},
};

/// Purge a tenant's data, with an operator's key
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,

    /// A frontend's gRPC port
    #[arg(long, value_name = "URL", global = true, display_order = 100)]
    #[arg(default_value = "http://127.0.0.1:50504")]
    frontend: String,

    #[command(flatten)]
    credentials: Credentials,

    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Remove all of a tenant's data, for good
    ///
    /// That is its tickets, matches, modules, queues, logs, recordings, audit list, ratings,
    /// history and archives. First set `suspended = true` for it in the config of every server.
    Purge(Purge),

    /// Show who purged which tenant, and when
    Purges(Newest),
}

#[derive(clap::Args)]
struct Purge {
    /// The tenant
    name: String,

    /// Do not ask first
    #[arg(long)]
    yes: bool,

    /// Allow a tenant that has been taken out of the config
    #[arg(long)]
    unlisted: bool,
}

pub(crate) fn main(args: Args) -> ExitCode {
    args.format.finish(run(&args))
}

fn run(Args { command, frontend, credentials, .. }: &Args) -> anyhow::Result<Reply> {
    let config = credentials.resolve(Sources::of_process(None, &[]))?;
    let address = frontend_address(frontend)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let frontend = credentials.connect(&config, Peer::FRONTEND, &address, None)?;
        match command {
            Command::Purge(Purge { name, yes, unlisted }) => {
                check_name(name).map_err(|problem| anyhow!(problem))?;
                if !yes {
                    confirm(name, &address.url())?;
                }
                let request = v1::PurgeTenantRequest { name: name.clone(), unlisted: *unlisted };
                let purge = async |it: &mut OperatorClient<_>| it.purge_tenant(request).await;
                let purged = frontend.call_on(OperatorClient::new, purge).await?;
                Ok(Reply::of(&purged)?.line(format!(
                    "Purged {name}: its store and shelf, {} of history and {}.",
                    counted(purged.rows() as usize, "row", "rows"),
                    counted(purged.archives() as usize, "archive", "archives"),
                )))
            }
            Command::Purges(newest) => {
                let request = v1::ListPurgesRequest { limit: newest.limit };
                let list = async |it: &mut OperatorClient<_>| it.list_purges(request).await;
                let found = frontend.call_on(OperatorClient::new, list).await?;
                audit::show(&found, "No tenant has been purged.")
            }
        }
    })
}

fn confirm(name: &str, url: &str) -> anyhow::Result<()> {
    if !io::stdin().is_terminal() {
        bail!("a purge cannot be undone, and there is no terminal to ask at; give --yes");
    }
    write!(io::stderr(), "This removes all data of {name} at {url}, for good. Type its name: ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if answer.trim() != name {
        bail!("that is not {name}, so nothing was purged");
    }
    Ok(())
}
