//! The kinds of chart. One without data comes out as nothing.

use super::{Html, canvas::Canvas, element};
use crate::{
    measure::Unit,
    report::plot::{Axis, mark, round_up},
    wording::figure,
};

pub(super) const SIZE: [f64; 2] = [520.0, 250.0];
const COLOURS: [&str; 2] = ["first", "second"];

/// A name, and a figure for each group or period.
pub(super) type Series = (&'static str, Vec<Option<f64>>);

/// How `sorted` values are spread. `counted` says what each of them is of, as in "players".
pub(super) fn histogram(title: &str, counted: &str, sorted: &[f64], unit: Unit) -> Html {
    let Some(&highest) = sorted.last() else { return Html::default() };
    let percentile = |per_mille: usize| sorted[(sorted.len() * per_mille).div_ceil(1000) - 1];
    // A few outliers would squeeze everything else into one bar, so the last bar takes them all.
    let end = percentile(995).max(if highest > 0.0 { highest.min(1.0) } else { 1.0 });
    let least = if sorted.iter().all(|value| value.fract() == 0.0) { 1.0 } else { 0.0 };
    let width = round_up(end / 50.0).max(least);
    let bins = (end / width) as usize + 1;
    let across = Axis::around([0.0, bins as f64 * width], 6);
    let mut shares = vec![0.0; bins];
    for value in sorted {
        shares[((value / width) as usize).min(bins - 1)] += 1.0 / sorted.len() as f64;
    }

    let up = Axis::around(shares.iter().copied().chain([0.0]), 4);
    let mut canvas = Canvas::new(SIZE, up, Unit::Share);
    let has_overflow = highest >= bins as f64 * width;
    for (bin, &share) in shares.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
        let ends = [bin, bin + 1].map(|edge| edge as f64 * width);
        let (last, colour) =
            if has_overflow && bin + 1 == bins { (highest, "plain") } else { (ends[1], "first") };
        let [from, to] = [ends[0], last].map(|end| figure(Some(end), unit));
        let tip = format!("{from} to {to}: {} of {counted}", figure(Some(share), Unit::Share));
        canvas.bar(ends.map(|end| across.place(end)), up.place(share), colour, &tip);
    }
    let [median, p95] = [500, 950].map(percentile);
    let mut markers = vec![("p95", p95, "start", 4.0)];
    match across.place(median) {
        share if share > 0.09 => markers.push(("median", median, "end", -4.0)),
        share if across.place(p95) - share > 0.22 => markers.push(("median", median, "start", 4.0)),
        _ => {}
    }
    for (name, value, anchor, nudge) in markers {
        let share = across.place(value);
        // Near the right edge there is no room beside the line.
        let (anchor, nudge) =
            if share > 0.88 && nudge > 0.0 { ("middle", 0.0) } else { (anchor, nudge) };
        canvas.line([share, 0.0], [share, 1.03], "marker");
        let label = format!("{name} {}", figure(Some(value), unit));
        canvas.text([share, 1.0], [nudge, -9.0], anchor, "strong", &label);
    }
    let name = if unit == Unit::Points { "Rating points" } else { title };
    canvas.across(across.marks().map(|value| (across.place(value), mark(value, unit))), name);
    let tail = format!(" The grey bar holds the rest, up to {}.", figure(Some(highest), unit));
    let explanation = format!("Share of {counted}.{}", if has_overflow { &tail } else { "" });
    canvas.finish(title, Html::text(&explanation))
}

/// Side by side for each group. `axis` says what the groups are.
pub(super) fn bars(
    title: &str,
    axis: &str,
    groups: &[String],
    series: &[Series],
    unit: Unit,
) -> Html {
    let Some((mut canvas, up)) = frame(series, unit) else { return Html::default() };
    let room = 1.0 / groups.len() as f64;
    let width = (room * 0.8 / series.len() as f64).min(0.1);
    for (nth, ((name, figures), colour)) in series.iter().zip(COLOURS).enumerate() {
        for (place, (group, &value)) in groups.iter().zip(figures).enumerate() {
            let Some(height) = value.map(|value| up.place(value)) else { continue };
            let left =
                room * (place as f64 + 0.5) + width * (nth as f64 - series.len() as f64 / 2.0);
            let shown = figure(value, unit);
            canvas.bar([left, left + width], height, colour, &format!("{group}, {name}: {shown}"));
            if width > 0.078 {
                canvas.text([left + width / 2.0, height], [0.0, -5.0], "middle", "", &shown);
            }
        }
    }
    name_groups(&mut canvas, groups, axis);
    canvas.finish(title, legend(series))
}

/// Labels the lower edge with groups of one width, or as many as fit.
pub(super) fn name_groups(canvas: &mut Canvas, groups: &[String], axis: &str) {
    const LETTERS_ACROSS: usize = 58;
    let room = 1.0 / groups.len() as f64;
    let names = Vec::from_iter(groups.iter().map(|name| shortened(name, 14)));
    let longest = names.iter().map(|name| name.chars().count() + 1).max().unwrap_or(1);
    let every = (groups.len() * longest).div_ceil(LETTERS_ACROSS).max(1);
    let marks = names.into_iter().enumerate().step_by(every);
    canvas.across(marks.map(|(place, name)| (room * (place as f64 + 0.5), name)), axis);
}

/// Over equal periods of a span of seconds.
pub(super) fn timeline(title: &str, seconds: f64, series: &[Series], unit: Unit) -> Html {
    let Some((mut canvas, up)) = frame(series, unit) else { return Html::default() };
    for ((name, figures), colour) in series.iter().zip(COLOURS) {
        let points = figures.iter().enumerate().filter_map(|(period, &value)| {
            Some(([(period as f64 + 0.5) / figures.len() as f64, up.place(value?)], value))
        });
        canvas.path(points.clone().map(|(place, _)| place), colour);
        for (place, value) in points {
            canvas.dot(place, 2.5, colour, &format!("{name}: {}", figure(value, unit)));
        }
    }
    let units = [(3600.0, "Hours"), (60.0, "Minutes")];
    let (length, name) =
        units.into_iter().find(|(length, _)| seconds >= 3.0 * length).unwrap_or((1.0, "Seconds"));
    let end = seconds / length;
    let marks = Axis::around([0.0, end], 7).marks().filter(|&value| value <= end);
    let marks = marks.map(|value| (value / end, mark(value, Unit::Number)));
    canvas.across(marks, &format!("{name} into the run"));
    canvas.finish(title, legend(series))
}

/// From zero up to the highest figure.
fn frame(series: &[Series], unit: Unit) -> Option<(Canvas, Axis)> {
    let figures = series.iter().flat_map(|(_, figures)| figures.iter().flatten().copied());
    let up = Axis::around([0.0, figures.reduce(f64::max)?], 4);
    Some((Canvas::new(SIZE, up, unit), up))
}

fn legend(series: &[Series]) -> Html {
    let entries = series.iter().zip(COLOURS);
    entries.flat_map(|((name, _), colour)| [element("i", colour, ""), Html::text(name)]).collect()
}

pub(super) fn shortened(text: &str, letters: usize) -> String {
    match text.chars().count() > letters {
        true => text.chars().take(letters - 1).chain(['…']).collect(),
        false => text.into(),
    }
}
