//! The commands that change a queue.

use std::path::Path;

use anyhow::{Context, bail};
use matchwright_config::{QueueConfig, read_params};
use matchwright_model::json::from_value;
use matchwright_proto::v1;
use matchwright_protojson::{JsonCodec, Names};
use matchwright_wording::labelled;
use serde_json::Value;

use super::{experiment, status::version_name};
use crate::{
    backend::{Backend, present},
    reply::{Reply, note},
};

pub(super) async fn apply(
    backend: &Backend,
    file: &Path,
    name: Option<String>,
    check_only: bool,
) -> anyhow::Result<Reply> {
    let name = name.map_or_else(|| name_in(file), Ok)?;
    let definition = QueueConfig::read_definition(&name, file)?;
    let request = v1::ApplyQueueRequest { name: name.clone(), definition, check_only };
    let change = backend.call(async |it| it.apply_queue(request).await).await;
    let change = change.with_context(|| format!("cannot apply {}", file.display()))?;
    let headline = match (check_only, change.changed) {
        (true, true) => format!("The file is valid, and would change the queue {name}."),
        (true, false) => format!("The file is valid, and the queue {name} is like it already."),
        (false, true) => format!("Applied {}", standing(&change)?),
        (false, false) => format!("Nothing changed in {}", standing(&change)?),
    };
    with_settings(headline, &change)
}

/// Adds each setting that differs.
fn with_settings(headline: String, change: &v1::QueueChange) -> anyhow::Result<Reply> {
    let mut json = JsonCodec::default().to_json(change, Names::Snake)?;
    // A script should be told that nothing changed, where the API leaves out what is empty.
    json["changed"] = change.changed.into();
    if change.changes.is_empty() {
        json["changes"] = Value::Array(Vec::new());
    }
    let shown = |value: &Option<prost_types::Value>| {
        value.as_ref().map_or("not set".into(), |value| from_value(value).to_string())
    };
    let rows = change.changes.iter().map(|it| [it.key.clone(), shown(&it.old), shown(&it.new)]);
    let is_alike = change.changed && change.changes.is_empty();
    Ok(Reply::new(json)
        .line(headline)
        .lines(is_alike.then(|| "No setting changes, only the text of the definition.".into()))
        .table(["Setting", "Old", "New"], rows))
}

fn name_in(file: &Path) -> anyhow::Result<String> {
    let (tables, shown) = (read_params(file)?, file.display());
    let queues = tables.get("queues").and_then(Value::as_object).into_iter().flatten();
    match Vec::from_iter(queues.map(|(name, _)| name.as_str()))[..] {
        [name] => Ok(name.into()),
        [] => bail!("{shown} does not name its queue; start it with [queues.NAME], or give --name"),
        ref names => bail!("{shown} has the queues {}; give each its own file", names.join(", ")),
    }
}

fn standing(change: &v1::QueueChange) -> anyhow::Result<String> {
    let status = present(change.status.as_ref())?;
    let queue = present(status.queue.as_ref())?;
    if !status.problem.is_empty() {
        note(&status.problem);
    }
    experiment::note_if_stopped(status);
    Ok(format!(
        "{} of the queue {}. It runs {}{}{}{}.",
        version_name(status.version),
        queue.name,
        queue.function,
        labelled(", in turns with", experiment::rival(status)),
        labelled(", shadowed by", &status.shadow),
        if queue.paused { ", but is paused" } else { "" }
    ))
}

pub(super) async fn rollback(
    backend: &Backend,
    name: String,
    version: Option<u32>,
) -> anyhow::Result<Reply> {
    let request = v1::RollBackQueueRequest { name, version };
    let change = backend.call(async |it| it.roll_back_queue(request).await).await?;
    let verb = if change.changed { "Went to" } else { "Nothing changed in" };
    with_settings(format!("{verb} {}", standing(&change)?), &change)
}

pub(super) async fn pause(backend: &Backend, name: String) -> anyhow::Result<Reply> {
    let request = v1::PauseQueueRequest { name: name.clone() };
    let change = backend.call(async |it| it.pause_queue(request).await).await?;
    let state = if change.changed { "is paused" } else { "was paused already" };
    Ok(Reply::of(&change)?
        .line(format!("The queue {name} {state}. It takes tickets, and makes no matches.")))
}

pub(super) async fn resume(backend: &Backend, name: String) -> anyhow::Result<Reply> {
    let request = v1::ResumeQueueRequest { name: name.clone() };
    let change = backend.call(async |it| it.resume_queue(request).await).await?;
    let state = if change.changed { "makes matches again" } else { "was not paused" };
    Ok(Reply::of(&change)?.line(format!("The queue {name} {state}.")))
}

pub(super) async fn delete(backend: &Backend, name: String, force: bool) -> anyhow::Result<Reply> {
    let request = v1::DeleteQueueRequest { name: name.clone(), force };
    let done = backend.call(async |it| it.delete_queue(request).await).await?;
    Ok(Reply::of(&done)?.line(match done.in_config {
        true => format!("Deleted what was applied to the queue {name}. The config's is live."),
        false => format!("Deleted the queue {name}."),
    }))
}
