//! The page of a sweep.

use super::{
    Html,
    canvas::Canvas,
    charts::{bars, shortened},
    document, grid, paragraphs, table,
};
use crate::{
    measure::Better,
    report::plot::{Axis, mark},
    study::Sweep,
    wording::{capital, figure},
};

pub(in crate::report) fn page(sweep: &Sweep) -> String {
    let values = Vec::from_iter(sweep.points.iter().map(|point| point.value.clone()));
    let [waits, qualities]: [Vec<_>; 2] =
        sweep.points.iter().map(|point| (point.wait, point.quality)).unzip().into();
    let charts = [waits, qualities].into_iter().zip(&sweep.metrics).map(|(figures, metric)| {
        let series = [("For each value", figures)];
        bars(&capital(&metric.words()), &sweep.key, &values, &series, metric.unit())
    });
    let parts = [
        paragraphs("alert", &sweep.failures),
        paragraphs("note", &sweep.notes),
        grid("cards", [trade_off(sweep)]),
        table(&sweep.table(false)),
        grid("charts", charts),
    ];
    document(&sweep.title, &format!("Varying {}. {}", sweep.key, sweep.basis()), parts)
}

fn trade_off(sweep: &Sweep) -> Html {
    let ([wait, quality, _], points) = (&sweep.metrics, Vec::from_iter(sweep.places()));
    if points.is_empty() {
        return Html::default();
    }
    let [x, y] = [0, 1].map(|axis| Axis::around(points.iter().map(|(.., at)| at[axis]), 8));
    let place = |[across, up]: [f64; 2]| [x.place(across), y.place(up)];
    let mut canvas = Canvas::new([1040.0, 420.0], y, quality.unit());
    canvas.path(points.iter().map(|&(.., at)| place(at)), "plain");
    let mut labelled: Vec<[f64; 2]> = Vec::new();
    for &(_, point, at) in &points {
        let [across, up] = [(at[0], wait), (at[1], quality)].map(|(value, metric)| {
            format!("{} {}", metric.words(), figure(Some(value), metric.unit()))
        });
        let (place, colour) = (place(at), if point.beaten { "plain" } else { "first" });
        canvas.dot(place, 6.0, colour, &format!("{}: {across}, {up}", point.value));
        // Labels of points that nearly coincide are stacked.
        let is_near =
            |it: &&[f64; 2]| (it[0] - place[0]).abs() < 0.03 && (it[1] - place[1]).abs() < 0.04;
        let lift = -10.0 - 14.0 * labelled.iter().filter(is_near).count() as f64;
        let (anchor, nudge) = if place[0] > 0.88 { ("end", -4.0) } else { ("start", 7.0) };
        canvas.text(place, [nudge, lift], anchor, "strong", &shortened(&point.value, 24));
        labelled.push(place);
    }
    let marks = x.marks().map(|value| (x.place(value), mark(value, wait.unit())));
    canvas.across(marks, &capital(&wait.words()));
    let best = match (quality.better(), wait.better()) {
        (Better::Lower, Better::Lower) => " Lower and further left is better.",
        (Better::Higher, Better::Lower) => " Higher and further left is better.",
        _ => "",
    };
    let has_beaten = points.iter().any(|(_, point, _)| point.beaten);
    let grey = if has_beaten { " A grey point is beaten by another." } else { "" };
    let explanation = format!("Each point is one value of {}.{best}{grey}", sweep.key);
    let title = format!("{} against {}", capital(&quality.words()), wait.words());
    canvas.finish(&title, Html::text(&explanation))
}
