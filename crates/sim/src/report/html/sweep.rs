//! The page of a sweep.

use matchwright_wording::joined;

use super::{
    Html,
    canvas::Canvas,
    charts::{SIZE, name_groups, shortened},
    document, element, grid, paragraphs, table,
};
use crate::{
    measure::{Better, Unit},
    report::plot::{Axis, Spot, mark},
    study::{Sweep, sweep::Point},
    wording::{capital, figure},
};

/// A class of the style sheet, and what it means.
const RECOMMENDED: (&str, &str) = ("first", "Recommended");
const BEATEN: (&str, &str) = ("plain", "Beaten by another");
const UNSOUND: (&str, &str) = ("worse hollow", "Misses a limit, fails or matches fewer players");

pub(in crate::report) fn page(sweep: &Sweep) -> String {
    let parts = [
        paragraphs("alert", &sweep.failures),
        element("p", "finding", &sweep.conclusion()),
        paragraphs("note", &sweep.notes),
        grid("cards", [trade_off(sweep)]),
        table(&sweep.table(false)),
        grid("charts", (0..3).map(|metric| bars(sweep, metric))),
    ];
    document(&sweep.title, &format!("Varying {}. {}", sweep.key, sweep.basis()), parts)
}

fn look(point: &Point) -> (&'static str, &'static str) {
    match (point.recommended, point.is_sound() && point.beaten) {
        (true, _) => RECOMMENDED,
        (false, true) => BEATEN,
        (false, false) => UNSOUND,
    }
}

fn legend(sweep: &Sweep) -> Html {
    let looks = [RECOMMENDED, BEATEN, UNSOUND].into_iter();
    let used = looks.filter(|&it| sweep.points.iter().any(|point| look(point) == it));
    used.flat_map(|(class, meaning)| [element("i", class, ""), Html::text(meaning)]).collect()
}

/// One metric for each value. Of the share matched it shows the rest, which is what differs.
fn bars(sweep: &Sweep, place: usize) -> Html {
    let (metric, is_rest) = (&sweep.metrics[place], place == 2);
    let figures = Vec::from_iter(sweep.points.iter().map(|point| match point.figures()[place]? {
        (mean, [low, high]) if is_rest => Some((1.0 - mean, [1.0 - high, 1.0 - low])),
        found => Some(found),
    }));
    let ends = figures.iter().flatten().flat_map(|(_, range)| *range);
    if ends.clone().all(|end| end == 0.0) {
        return Html::default();
    }
    let (up, unit) = (Axis::around(ends.chain([0.0]), 4), metric.unit());
    let (mut canvas, room) = (Canvas::new(SIZE, up, unit), 1.0 / figures.len() as f64);
    for (nth, (point, found)) in sweep.points.iter().zip(figures).enumerate() {
        let (middle, half) = (room * (nth as f64 + 0.5), (room * 0.4).min(0.05));
        let Some((mean, range)) = found else {
            canvas.text([middle, 0.0], [0.0, -5.0], "middle", "", "no data");
            continue;
        };
        let tip = format!("{}: {}", point.value, sweep.with_noise(found, unit));
        canvas.bar([middle - half, middle + half], up.place(mean), look(point).0, &tip);
        let [low, high] = range.map(|end| [middle, up.place(end)]);
        canvas.line(low, high, "whisker");
        if half > 0.039 {
            canvas.text(high, [0.0, -5.0], "middle", "", &figure(Some(mean), unit));
        }
    }
    let values = Vec::from_iter(sweep.points.iter().map(|point| point.value.clone()));
    name_groups(&mut canvas, &values, &sweep.key);
    let title = if is_rest { "Players not matched".into() } else { capital(&metric.words()) };
    canvas.finish(&title, legend(sweep))
}

fn trade_off(sweep: &Sweep) -> Html {
    let ([wait, quality, _], points) = (&sweep.metrics, Vec::from_iter(sweep.places()));
    if points.is_empty() {
        return Html::default();
    }
    let [x, y] = [0, 1].map(|axis| Axis::around(points.iter().flat_map(|it| it.1.ranges[axis]), 8));
    let place = |[across, up]: [f64; 2]| [x.place(across), y.place(up)];
    let mut canvas = Canvas::new([1040.0, 420.0], y, quality.unit());
    // Through the others too, it would draw a frontier that cannot be had.
    let mut frontier =
        Vec::from_iter(points.iter().filter(|it| it.0.recommended).map(|it| place(it.1.at)));
    frontier.sort_by(|a, b| a[0].total_cmp(&b[0]));
    canvas.path(frontier, "first");
    for &(_, Spot { at: [across, up], ranges: [width, height], .. }) in &points {
        for [from, to] in [width.map(|end| [end, up]), height.map(|end| [across, end])] {
            canvas.line(place(from), place(to), "whisker");
        }
    }
    let mut labelled: Vec<[f64; 2]> = Vec::new();
    for &(point, Spot { at, .. }) in &points {
        let figures = point.figures().into_iter().zip(&sweep.metrics);
        let figures = figures.map(|(it, metric)| {
            format!("{} {}", metric.words(), sweep.with_noise(it, metric.unit()))
        });
        let tip =
            format!("{}: {}", point.value, joined(figures.chain([sweep.remarks(point)]), ", "));
        let place = place(at);
        canvas.dot(place, 6.0, look(point).0, &tip);
        // Labels of points that nearly coincide are stacked.
        let is_near =
            |it: &&[f64; 2]| (it[0] - place[0]).abs() < 0.03 && (it[1] - place[1]).abs() < 0.04;
        let lift = -10.0 - 14.0 * labelled.iter().filter(is_near).count() as f64;
        let (anchor, nudge) = if place[0] > 0.8 { ("end", -4.0) } else { ("start", 7.0) };
        let mut label = shortened(&point.value, 24);
        if point.limits.iter().any(|limit| !limit.met) {
            label += " (misses a limit)";
        } else if point.matches_fewer {
            label += &format!(" ({} matched)", figure(point.matched, Unit::Share));
        }
        canvas.text(
            place,
            [nudge, lift],
            anchor,
            if point.recommended { "strong" } else { "" },
            &label,
        );
        labelled.push(place);
    }
    let marks = x.marks().map(|value| (x.place(value), mark(value, wait.unit())));
    canvas.across(marks, &capital(&wait.words()));
    let best = match (quality.better(), wait.better()) {
        (Better::Lower, Better::Lower) => " Lower and further left is better.",
        (Better::Higher, Better::Lower) => " Higher and further left is better.",
        _ => "",
    };
    let reach = if sweep.seeds > 1 { " Thin lines span the seeds." } else { "" };
    let explanation = format!("Each point is one value of {}.{best}{reach}", sweep.key);
    let title = format!("{} against {}", capital(&quality.words()), wait.words());
    canvas.finish(&title, Html::from_iter([element("span", "", &explanation), legend(sweep)]))
}
