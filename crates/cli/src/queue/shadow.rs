//! `matchwright queue shadow`.

use std::collections::BTreeSet;

use matchwright_proto::v1;
use matchwright_wording::{counted, grouped, number, seconds};

use crate::{
    backend::{Backend, present},
    reply::Reply,
    words::{mean_costs, time},
};

pub(super) async fn compare(backend: &Backend, name: String) -> anyhow::Result<Reply> {
    let request = v1::GetShadowRequest { name };
    let report = backend.call(async |it| it.get_shadow(request).await).await?;
    let reply = Reply::of(&report)?;
    let skipped = Some(report.skipped_rounds as usize).filter(|&rounds| rounds > 0);
    let skipped = skipped.map(|rounds| {
        format!("It sat out {}, being busy or compiling.", counted(rounds, "round", "rounds"))
    });
    if report.rounds == 0 {
        let idle = format!("The shadow of {} has not run beside a round yet.", report.queue);
        return Ok(reply.line(idle).lines(skipped));
    }

    let sides = [present(report.live.as_ref())?, present(report.shadow.as_ref())?];
    let row = |label: &str, cell: &dyn Fn(&v1::ShadowSide) -> Option<String>| {
        let [live, shadow] = sides.map(|side| cell(side).unwrap_or("-".into()));
        [label.into(), live, shadow]
    };
    let mut rows = vec![
        row("function", &|side| Some(side.function.clone())),
        row("matches", &|side| Some(grouped(side.matches))),
        row("players", &|side| Some(grouped(side.players))),
        row("mean wait", &|side| side.mean_wait_seconds.map(seconds)),
        row("longest wait", &|side| side.max_wait_seconds.map(seconds)),
    ];
    for name in BTreeSet::from_iter(sides.iter().flat_map(|side| side.means.keys())) {
        rows.push(row(&format!("mean {name}"), &|side| side.means.get(name).copied().map(number)));
    }
    rows.extend([
        row("failed runs", &|side| Some(grouped(side.costs.as_ref()?.failures))),
        row("mean fuel", &|side| Some(mean_costs(side.costs.as_ref()?)[0].clone())),
        row("mean time", &|side| Some(mean_costs(side.costs.as_ref()?)[1].clone())),
    ]);
    let failures = ["live function", "shadow"].into_iter().zip(sides).filter_map(|(who, side)| {
        let error = &side.costs.as_ref()?.last_error;
        (!error.is_empty()).then(|| [format!("The {who} last failed with: {error}")])
    });
    Ok(reply
        .line(format!(
            "The shadow of {} made the same teams in {} of {} since {}.",
            report.queue,
            grouped(report.identical_rounds),
            counted(report.rounds as usize, "round", "rounds"),
            time(report.start_time)
        ))
        .line("It claims nothing, so it counts players again for as long as they wait.")
        .lines(skipped)
        .table(["", "Live", "Shadow"], rows)
        .rows(failures))
}
