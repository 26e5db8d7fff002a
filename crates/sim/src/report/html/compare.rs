//! The page of a comparison.

use matchwright_evidence::wording::standing;

use super::{
    Html, canvas::Canvas, definitions, document, element, grid, paragraphs, section, table,
};
use crate::{
    measure::{Difference, Metric},
    report::{compare::verdict, plot::Axis, tables},
    study::Comparison,
    wording::{capital, figure},
};

pub(in crate::report) fn page(comparison: &Comparison, problems: &[String]) -> String {
    let [a, b] = &comparison.sides;
    let guide = format!(
        "Each line joins A and B on one {}. A difference is real when the lines lean one way too \
         steadily for chance: p, adjusted for the number of figures, is at most 0.05.",
        comparison.trial[0]
    );
    let charts = comparison.metrics.iter().map(|(metric, found)| slopes(metric, found));
    let parts = [
        definitions([("A", a), ("B", b)]),
        paragraphs("alert", problems),
        paragraphs("", &comparison.conclusion()).within("div", "finding"),
        paragraphs("note", &comparison.notes),
        table(&comparison.table()),
        table(&tables::limits(&comparison.limits)),
        section("Run by run", [element("p", "faint", &guide), grid("small-charts", charts)]),
    ];
    document(&format!("{}: A against B", comparison.title), &comparison.basis(), parts)
}

fn slopes(metric: &Metric, found: &Difference) -> Html {
    const SIDES: [f64; 2] = [0.2, 0.8];
    let pairs = Vec::from_iter(found.pairs.iter().filter_map(|&[a, b]| Some([a?, b?])));
    if pairs.is_empty() {
        return Html::default();
    }
    let (up, unit) = (Axis::around(pairs.iter().flatten().copied(), 4), metric.unit());
    let colour = match standing(metric, found) {
        Some(word @ ("better" | "worse")) => word,
        Some(_) => "first",
        None => "plain",
    };
    let mut canvas = Canvas::new([250.0, 200.0], up, unit);
    for pair in pairs {
        let places = [0, 1].map(|side| [SIDES[side], up.place(pair[side])]);
        canvas.path(places, colour);
        for (place, value) in places.into_iter().zip(pair) {
            canvas.dot(place, 3.0, colour, &figure(Some(value), unit));
        }
    }
    canvas.across(SIDES.into_iter().zip(["A".into(), "B".into()]), "");
    let verdict = element("b", colour, &capital(&verdict(metric, found)));
    canvas.finish(&capital(&metric.words()), verdict)
}
