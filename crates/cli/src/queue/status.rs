//! `matchwright queue list`.

use matchwright_proto::v1;
use matchwright_wording::{counted, grouped, joined, labelled, number};

use super::experiment::{rival, standing};
use crate::{
    backend::{Backend, present},
    reply::Reply,
    words::{in_seconds, queue_state, time},
};

pub(super) async fn all(backend: &Backend) -> anyhow::Result<Reply> {
    let request = v1::DescribeQueuesRequest {};
    let all = backend.call(async |it| it.describe_queues(request).await).await?;
    let mut rows = Vec::new();
    for status in &all.queues {
        let queue = present(status.queue.as_ref())?;
        let last_round = status.last_round.as_ref().filter(|round| !queue.paused && !round.overdue);
        rows.push([
            queue.name.clone(),
            if status.version == 0 { "config".into() } else { status.version.to_string() },
            queue.function.clone(),
            last_round.map_or("-".into(), |round| grouped(round.tickets)),
            joined(
                [
                    queue_state(status),
                    labelled("shadowed by", &status.shadow),
                    labelled("in turns with", rival(status)),
                ],
                "; ",
            ),
        ]);
    }
    Ok(Reply::of(&all)?.table(["Queue", "Version", "Function", "Waiting", "State"], rows))
}

pub(super) async fn one(backend: &Backend, name: String) -> anyhow::Result<Reply> {
    let status = backend.call(async |it| it.get_queue(v1::GetQueueRequest { name }).await).await?;
    let queue = present(status.queue.as_ref())?;
    let duration = |it: Option<_>| it.map(|it| format!("{} s", number(in_seconds(it))));
    let last_round = status.last_round.as_ref().map(|round| {
        format!("{}, {}", time(round.time), counted(round.tickets as usize, "ticket", "tickets"))
    });
    let custom = queue.director() == v1::queue::Director::Custom;
    let facts = [
        ("function", format!("{}{}", queue.function, if status.pinned { ", pinned" } else { "" })),
        ("params", status.params.clone()),
        ("evaluator", status.evaluator.clone()),
        ("shadow", status.shadow.clone()),
        ("experiment", status.experiment.as_ref().map(standing).unwrap_or_default()),
        ("tick", duration(queue.tick).unwrap_or_default()),
        ("ready check", duration(queue.ready_check).unwrap_or_default()),
        ("director", if custom { "custom" } else { "stock" }.into()),
        ("allocator", queue.allocator.clone()),
        ("unavailable", queue.unavailable_regions.join(", ")),
        ("last round", last_round.unwrap_or_default()),
    ];
    let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty());

    let label =
        |version: u32| format!("{version}{}", if version == status.version { " live" } else { "" });
    let applied = status.versions.iter().flat_map(|it| {
        let mut heading = Some([label(it.version), time(it.apply_time)]);
        let lines = it.definition.lines().filter(|line| !line.trim().is_empty());
        lines.map(move |line| {
            let [version, time] = heading.take().unwrap_or_default();
            [version, time, line.replace('\t', "    ")]
        })
    });
    let of_config = status.in_config.then(|| [label(0), String::new(), "the config's".into()]);
    Ok(Reply::of(&status)?
        .line(format!("{}: {}, {}", queue.name, version_name(status.version), queue_state(&status)))
        .rows(facts.map(|(name, fact)| [name.into(), fact]))
        .table(["Version", "Applied", "Definition"], applied.chain(of_config)))
}

pub(super) fn version_name(version: u32) -> String {
    if version == 0 { "the config's version".into() } else { format!("version {version}") }
}
