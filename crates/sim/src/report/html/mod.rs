//! Reports as one page each, with no script and nothing to fetch.

mod canvas;
mod charts;
pub(super) mod compare;
pub(super) mod run;
pub(super) mod sweep;

use std::fmt::{self, Write};

use matchwright_model::printable;

use super::tables::ReportTable;
use crate::wording::capital;

const STYLE: &str = include_str!("style.css");

const GLOSSARY: [(&str, &str); 5] = [
    ("p50, p95, p99", "The figure that 50, 95 or 99 in 100 stay within. p50 is the median."),
    (
        "Wait",
        "From joining the queue until the match is confirmed, for each player. Those who leave or \
         are still waiting count with the time that they spent.",
    ),
    (
        "Team gap",
        "The strongest team's mean rating less the weakest's. At 25 points the favourite wins 54% \
         of games, at 100 points 64%, and at 400 points 91%.",
    ),
    ("Lobby spread", "The highest rating in a match less the lowest."),
    ("Ping", "Each player's round trip to the region that their match is played in."),
];

/// Markup. Text can get in only through [`Html::text`], which escapes it.
#[derive(Default)]
struct Html(String);

impl Html {
    fn text(text: &str) -> Self {
        let mut escaped = String::with_capacity(text.len());
        for character in printable(text).chars() {
            match character {
                '&' | '<' | '>' | '"' | '\'' => _ = write!(escaped, "&#{};", u32::from(character)),
                _ => escaped.push(character),
            }
        }
        Self(escaped)
    }

    fn push(&mut self, more: Self) {
        self.0 += &more.0;
    }

    /// Puts it in an element. `class` may be empty.
    fn within(self, tag: &'static str, class: &'static str) -> Self {
        match class {
            "" => Self(format!("<{tag}>{self}</{tag}>")),
            _ => Self(format!("<{tag} class=\"{class}\">{self}</{tag}>")),
        }
    }
}

impl fmt::Display for Html {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromIterator<Self> for Html {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

fn element(tag: &'static str, class: &'static str, text: &str) -> Html {
    Html::text(text).within(tag, class)
}

fn paragraphs<'a>(class: &'static str, lines: impl IntoIterator<Item = &'a String>) -> Html {
    lines.into_iter().map(|line| element("p", class, &capital(line))).collect()
}

/// Nothing, if it has no content.
fn section(heading: &str, content: impl IntoIterator<Item = Html>) -> Html {
    let content = Html::from_iter(content);
    if content.0.is_empty() {
        content
    } else {
        Html::from_iter([element("h2", "", heading), content])
    }
}

/// Nothing, if it has no items.
fn grid(class: &'static str, items: impl IntoIterator<Item = Html>) -> Html {
    let items = Html::from_iter(items);
    if items.0.is_empty() { items } else { items.within("div", class) }
}

/// Nothing, if it has no rows.
fn table(table: &ReportTable) -> Html {
    if table.rows.is_empty() {
        return Html::default();
    }
    let row = |tag, cells: &[String]| {
        let cells = cells.iter().enumerate().map(|(column, cell)| {
            element(tag, if table.figures.contains(&column) { "figure" } else { "" }, cell)
        });
        Html::from_iter(cells).within("tr", "")
    };
    let rows = table.rows.iter().map(|cells| row("td", cells));
    let rows = Html::from_iter([row("th", &table.header)].into_iter().chain(rows));
    rows.within("table", "").within("div", "table")
}

fn definitions<'a>(terms: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> Html {
    let terms = terms.into_iter();
    let entries =
        terms.flat_map(|(term, it)| [element("dt", "", term), element("dd", "", it.as_ref())]);
    Html::from_iter(entries).within("dl", "")
}

fn document(title: &str, subtitle: &str, parts: impl IntoIterator<Item = Html>) -> String {
    let (title, subtitle) = (Html::text(title), Html::text(subtitle));
    let glossary = section("What the words mean", [definitions(GLOSSARY)]);
    let body = Vec::from_iter(parts.into_iter().chain([glossary]).map(|part| part.0)).join("\n");
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{STYLE}</style>
</head>
<body>
<main>
<h1>{title}</h1>
<p class="faint">{subtitle}</p>
{body}
</main>
</body>
</html>
"#
    )
}
