//! `matchwright queue experiment`.

use matchwright_evidence::{
    Expectation, Unit,
    wording::{NO_DATA, capital, figure, p_value},
};
use matchwright_proto::v1::{self, experiment::State};
use matchwright_protojson::{JsonCodec, Names};
use matchwright_wording::{counted, grouped, number};
use serde_json::json;

use crate::{
    backend::{Backend, present},
    reply::{Reply, note},
    words::{in_seconds, time},
};

pub(super) async fn compare(
    backend: &Backend,
    name: String,
    previous: bool,
) -> anyhow::Result<Reply> {
    let request = v1::GetExperimentRequest { name, previous };
    let report = backend.call(async |it| it.get_experiment(request).await).await?;
    let experiment = present(report.experiment.as_ref())?;
    let mut json = JsonCodec::default().to_json(&report, Names::Snake)?;
    // As in `sim compare`, what is not known is null.
    for (name, found) in &report.metrics {
        for (key, value) in [("a", found.a), ("b", found.b), ("p", found.p)] {
            json["metrics"][name][key] = json!(value);
        }
    }

    let measured = report.metrics.values().filter(|found| is_used(found.a) || is_used(found.b));
    let mut measured = Vec::from_iter(measured);
    measured.sort_by_key(|found| Unit::ALL.iter().position(|unit| unit.name() == found.unit));
    let side = |name: &str, function: &str, share, players| {
        let time = format!("{} of the time", figure(Some(share), Unit::Share));
        let players = (!report.metrics.is_empty()).then(|| format!("{} players", grouped(players)));
        [name.into(), function.into(), time, players.unwrap_or_default()]
    };
    let period = experiment.period.map(in_seconds).unwrap_or_default();
    let pairs = counted(report.pairs as usize, "pair", "pairs");
    Ok(Reply::new(json)
        .line(format!("The experiment of {} {}.", report.queue, standing(experiment)))
        .rows([
            side("A", &experiment.function_a, 1.0 - experiment.share, report.players_a),
            side("B", &experiment.function_b, experiment.share, report.players_b),
        ])
        .table(["", "A", "B", "B less A, 95%", "p", "Verdict"], measured.into_iter().map(row))
        .table(["Limit", "B", ""], report.limits.iter().map(limit))
        .line("")
        .lines(
            (report.pairs > 0).then(|| format!("Over {pairs} of periods of {} s.", number(period))),
        )
        .line(&report.conclusion)
        .lines(report.notes.iter().map(|note| format!("Note: {note}."))))
}

/// As in "ended at TIME: it was changed".
pub(super) fn standing(experiment: &v1::Experiment) -> String {
    let (reason, since) = (&experiment.reason, time(experiment.end_time.or(experiment.start_time)));
    match experiment.state() {
        State::Stopped => format!("was stopped at {since}: {reason}"),
        State::Ended => format!("ended at {since}: {reason}"),
        _ => format!("has run since {since}, with {} as B", experiment.function_b),
    }
}

/// B's function, while an experiment runs.
pub(super) fn rival(status: &v1::QueueStatus) -> &str {
    let running = status.experiment.as_ref().filter(|it| it.state() == State::Running);
    running.map_or("", |experiment| &experiment.function_b)
}

/// To apply it again does not bring it back, which would otherwise pass unseen.
pub(super) fn note_if_stopped(status: &v1::QueueStatus) {
    if let Some(stopped) = status.experiment.as_ref().filter(|it| it.state() == State::Stopped) {
        note(&format!("its last experiment {}", standing(stopped)));
    }
}

fn is_used(figure: Option<f64>) -> bool {
    figure.is_some_and(|figure| figure != 0.0)
}

fn row(found: &v1::MetricDifference) -> [String; 6] {
    let unit = Unit::ALL.into_iter().find(|unit| unit.name() == found.unit);
    let shown = |value| figure(value, unit.unwrap_or(Unit::Number));
    let interval = match found.change_low {
        Some(_) => format!("{} to {}", shown(found.change_low), shown(found.change_high)),
        None => NO_DATA.into(),
    };
    let verdict = match found.standing.as_str() {
        "" => found.verdict.replace('_', " "),
        standing => format!("B is {standing}"),
    };
    [capital(&found.label), shown(found.a), shown(found.b), interval, p_value(found.p), verdict]
}

fn limit(checked: &v1::ExperimentLimit) -> [String; 3] {
    let limit = checked.limit.parse::<Expectation>().ok();
    let result = match (&limit, checked.value) {
        _ if checked.broken => "BROKEN",
        (Some(limit), value) if limit.is_met_by(value) => "met",
        (_, Some(_)) => "missed, perhaps by chance",
        (_, None) => "no data",
    };
    let unit = limit.map_or(Unit::Number, |limit| limit.metric().unit());
    [checked.limit.clone(), figure(checked.value, unit), result.into()]
}
