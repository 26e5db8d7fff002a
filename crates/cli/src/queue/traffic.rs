//! `matchwright queue traffic`.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use matchwright_files::MAX_FILE_BYTES;
use matchwright_proto::v1::{self, traffic_client::TrafficClient};
use matchwright_protojson::{JsonCodec, Names};
use matchwright_wording::{counted, seconds};
use serde_json::json;

use crate::{
    backend::Remote,
    connection::Connection,
    draft::Draft,
    reply::{Failed, Reply, note},
};

/// Write a queue's real arrivals to a ticket file for `sim`, with made-up ids
///
/// FILE.toml gets the queue's live settings, so `matchwright sim FILE.toml --tickets FILE` plays
/// that time again, and `sim compare` does so under other settings. It calls a frontend.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The queue
    name: String,

    /// How long ago to start, up to 7d
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = time_span)]
    since: prost_types::Duration,

    /// How long ago to end [default: now]
    #[arg(long, value_name = "TIME", value_parser = time_span)]
    until: Option<prost_types::Duration>,

    /// The file to write, as JSON Lines
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// The frontend's gRPC port
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:50504")]
    frontend: String,
}

fn time_span(text: &str) -> anyhow::Result<prost_types::Duration> {
    let span: Duration = humantime::parse_duration(text).context("give a time, as in 90m or 1d")?;
    Ok(span.try_into()?)
}

pub(super) async fn export(remote: &Remote, args: &Args) -> anyhow::Result<Reply> {
    let scenario_path = args.out.with_added_extension("toml");
    let (mut tickets, mut scenario) = (Draft::of(&args.out)?, Draft::of(&scenario_path)?);
    let summary = copy(&remote.frontend(&args.frontend)?, args, &mut tickets).await?;
    scenario.write(&summary.scenario)?;
    tickets.keep()?;
    scenario.keep()?;

    let (file, scenario) = (args.out.display().to_string(), scenario_path.display().to_string());
    if matchwright_host::stock(&summary.function).is_none() {
        note(&format!("{} is your own; give sim its file, with --function", summary.function));
    }
    let json = json!({
        "queue": args.name,
        "file": file,
        "scenario": scenario,
        "tickets": summary.tickets(),
        "players": summary.players(),
        "left": summary.left(),
        "wait_p95_seconds": summary.wait_p95_seconds,
        "disguised": summary.disguised,
    });
    let disguised = summary.disguised.join(", ");
    Ok(Reply::new(json)
        .line(format!(
            "Wrote {} of {} to {file}, and the queue's settings to {scenario}.",
            counted(summary.tickets() as usize, "ticket", "tickets"),
            counted(summary.players() as usize, "player", "players"),
        ))
        .lines((!disguised.is_empty()).then(|| format!("Made-up ids also stand in: {disguised}.")))
        .lines(summary.wait_p95_seconds.map(|p95| {
            let left = counted(summary.left() as usize, "ticket", "tickets");
            format!("Live, the wait's p95 was {}, and {left} left unmatched.", seconds(p95))
        }))
        .line(format!("Simulate it with: matchwright sim {scenario} --tickets {file}")))
}

async fn copy(
    frontend: &Connection,
    args: &Args,
    file: &mut Draft,
) -> anyhow::Result<v1::TrafficSummary> {
    let (queue, since, until) = (args.name.clone(), Some(args.since), args.until);
    let request = v1::ExportTrafficRequest { queue, since, until };
    let call = frontend.call_on(TrafficClient::new, async |it| it.export_traffic(request).await);
    let (mut pages, codec, mut bytes) = (call.await?, JsonCodec::default(), 0);
    while let Some(page) = pages.message().await.map_err(|status| frontend.explain(&status))? {
        for ticket in &page.tickets {
            let line = codec.to_json(ticket, Names::Snake)?.to_string() + "\n";
            bytes += line.len();
            ensure!(
                bytes <= MAX_FILE_BYTES,
                "the tickets are over the {} MiB that sim reads; narrow --since and --until",
                MAX_FILE_BYTES >> 20
            );
            file.write(&line)?;
        }
        if let Some(summary) = page.summary {
            return Ok(summary);
        }
    }
    Err(Failed("the frontend's reply was cut short; try again".into()).into())
}
