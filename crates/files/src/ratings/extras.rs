//! Signs that a file has more players in a match than its known columns give. Reading the rest
//! alone would set teammates against each other, or leave players unrated.

use super::columns::plain;

/// Headers of a further player, whatever the other columns are called.
const COMPANIONS: [&str; 3] = ["partner", "teammate", "opponent"];

/// What people put between teammates in place of `|`.
const JOINERS: [&str; 4] = ["/", "&", "+", " and "];

/// Whether the header `unread` continues those of the `sides`, as `Player3` or `Winner 2` does.
pub(super) fn names_another_side(unread: &str, sides: &[String]) -> bool {
    let (unread, sides) = (subject(unread), Vec::from_iter(sides.iter().map(|it| subject(it))));
    let continues = |side: &String| {
        let numbered = side.trim_end_matches(|c: char| c.is_ascii_digit());
        let stem = numbered.strip_suffix(['a', 'b']).unwrap_or(numbered);
        unread.strip_prefix(stem).is_some_and(|rest| !rest.is_empty() && is_index(rest))
    };
    let is_companion =
        |word: &&str| unread.split_once(word).is_some_and(|(_, rest)| is_index(rest));
    !sides.contains(&unread)
        && (sides.iter().any(continues) || COMPANIONS.iter().any(is_companion) || unread == "third")
}

/// `player1_id` and `player1_name` are both about `player1`.
fn subject(header: &str) -> String {
    let header = plain(header);
    ["id", "name"].iter().find_map(|it| header.strip_suffix(it)).unwrap_or(&header).into()
}

/// Such as `3`, `c` or `1b`.
fn is_index(text: &str) -> bool {
    matches!(text.trim_matches(|c: char| c.is_ascii_digit()).as_bytes(), [] | [b'a'..=b'h'])
}

/// The sign that stands within every one of these ids, if there is one.
pub(super) fn joiner<'a>(ids: impl Iterator<Item = &'a String> + Clone) -> Option<&'static str> {
    let is_in_all = |sign: &&str| ids.clone().all(|id| id.contains(sign));
    JOINERS.into_iter().find(is_in_all).filter(|_| ids.clone().next().is_some())
}
