//! The frame of a chart and its shapes, as SVG.

use super::{Html, element};
use crate::{
    measure::Unit,
    report::plot::{Axis, mark},
};

/// The room around the plot, for labels.
const LEFT: f64 = 58.0;
const RIGHT: f64 = 26.0;
const TOP: f64 = 24.0;
const BOTTOM: f64 = 44.0;

/// Across and up, each from 0 to 1.
pub(super) type Place = [f64; 2];

pub(super) struct Canvas {
    width: f64,
    height: f64,
    shapes: Html,
}

impl Canvas {
    /// With a rule and a label at each mark of `up`.
    pub(super) fn new([width, height]: [f64; 2], up: Axis, unit: Unit) -> Self {
        let mut canvas = Self { width, height, shapes: Html::default() };
        for value in up.marks() {
            let share = up.place(value);
            canvas.line([0.0, share], [1.0, share], "");
            canvas.text([0.0, share], [-8.0, 4.0], "end", "", &mark(value, unit));
        }
        canvas
    }

    fn point(&self, [across, up]: Place) -> [f64; 2] {
        let (width, height) = (self.width - LEFT - RIGHT, self.height - TOP - BOTTOM);
        [LEFT + across * width, TOP + (1.0 - up) * height]
    }

    /// Labels the lower edge.
    pub(super) fn across(&mut self, marks: impl IntoIterator<Item = (f64, String)>, name: &str) {
        for (share, label) in marks {
            self.text([share, 0.0], [0.0, 18.0], "middle", "", &label);
        }
        self.text([0.5, 0.0], [0.0, 37.0], "middle", "", name);
    }

    /// `nudge` is in pixels, to the right and down.
    pub(super) fn text(
        &mut self,
        place: Place,
        nudge: [f64; 2],
        anchor: &'static str,
        class: &'static str,
        text: &str,
    ) {
        let ([x, y], text) = (self.point(place), Html::text(text));
        let (x, y) = (x + nudge[0], y + nudge[1]);
        self.shapes.push(Html(format!(
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" class="{class}">{text}</text>"#
        )));
    }

    pub(super) fn line(&mut self, from: Place, to: Place, class: &'static str) {
        let ([x1, y1], [x2, y2]) = (self.point(from), self.point(to));
        self.shapes.push(Html(format!(
            r#"<line x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" class="{class}"/>"#
        )));
    }

    pub(super) fn path(&mut self, places: impl IntoIterator<Item = Place>, class: &'static str) {
        let points = places.into_iter().map(|place| self.point(place));
        let points = String::from_iter(points.map(|[x, y]| format!("{x:.1},{y:.1} ")));
        self.shapes.push(Html(format!(r#"<polyline points="{points}" class="{class}"/>"#)));
    }

    /// It stands on the lower edge. `tip` shows under the pointer.
    pub(super) fn bar(
        &mut self,
        [left, right]: [f64; 2],
        top: f64,
        class: &'static str,
        tip: &str,
    ) {
        let ([x, y], [end, floor]) = (self.point([left, top]), self.point([right, 0.0]));
        let (width, height, tip) = ((end - x - 1.0).max(0.5), floor - y, element("title", "", tip));
        self.shapes.push(Html(format!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" class="{class}">{tip}</rect>"#
        )));
    }

    pub(super) fn dot(&mut self, place: Place, radius: f64, class: &'static str, tip: &str) {
        let ([x, y], tip) = (self.point(place), element("title", "", tip));
        self.shapes.push(Html(format!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" class="{class}">{tip}</circle>"#
        )));
    }

    pub(super) fn finish(self, title: &str, explanation: Html) -> Html {
        let Self { width, height, shapes } = self;
        let (title, explanation) = (Html::text(title), explanation.within("span", ""));
        Html(format!(
            r#"<figure><figcaption>{title}{explanation}</figcaption><svg viewBox="0 0 {width} {height}" role="img" aria-label="{title}">{shapes}</svg></figure>"#
        ))
    }
}
