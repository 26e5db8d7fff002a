//! Keeps ids out of the obstacles that players see. A function's author may well name the nearest
//! opponent, who has to stay hidden until a match is assigned.

use std::{borrow::Cow, sync::Arc};

use foldhash::{HashMap, HashSet};
use matchwright_model::Ticket;

const STAND_IN: &str = "[hidden]";

/// More than a note keeps of an obstacle, by the length of the longest id.
const READ_BYTES: usize = 512;

/// A shorter number is far more often a rating or a ping than an id.
const ID_DIGITS: usize = 6;

/// Replaces the id of every ticket and player of the round, wherever it stands as whole words.
pub(super) fn hide_ids(obstacles: &mut [Cow<'_, str>], tickets: &[Arc<Ticket>]) {
    let ids = tickets.iter().flat_map(|ticket| {
        ticket.players().iter().map(|player| player.id.as_str()).chain([ticket.id.as_str()])
    });
    for (place, id) in suspects(obstacles, ids) {
        if let Some(hidden) = without(read(&obstacles[place]), id) {
            obstacles[place] = hidden.into();
        }
    }
}

/// The obstacles that hold an id's rarest word, longest id first. Most ids cost one look-up.
fn suspects<'i>(
    obstacles: &[Cow<'_, str>],
    ids: impl Iterator<Item = &'i str>,
) -> Vec<(usize, &'i str)> {
    let mut holders = HashMap::<&str, HashSet<usize>>::default();
    for (place, obstacle) in obstacles.iter().enumerate() {
        words(read(obstacle)).for_each(|word| _ = holders.entry(word).or_default().insert(place));
    }
    let mut suspects = Vec::new();
    let is_figure = |id: &str| id.len() < ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_digit());
    for id in ids.filter(|id| !is_figure(id)) {
        let found: Option<Vec<_>> = words(id).map(|word| holders.get(word)).collect();
        let rarest = found.into_iter().flatten().min_by_key(|places| places.len());
        let places = rarest.into_iter().flatten().filter(|&&place| obstacles[place].contains(id));
        suspects.extend(places.map(|&place| (place, id)));
    }
    suspects.sort_unstable_by_key(|&(place, id)| (place, std::cmp::Reverse(id.len()), id));
    suspects.dedup();
    suspects
}

fn read(obstacle: &str) -> &str {
    &obstacle[..obstacle.floor_char_boundary(READ_BYTES)]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn without(text: &str, id: &str) -> Option<String> {
    let (mut hidden, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(id) {
        let end = start + id.len();
        if !text[..start].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            hidden.extend([&text[copied..start], STAND_IN]);
            copied = end;
        }
    }
    (copied > 0).then(|| hidden + &text[copied..])
}

#[cfg(test)]
mod tests {
    use matchwright_model::Time;
    use matchwright_proto::v1;

    use super::*;

    #[test]
    fn ids_leave_an_obstacle_and_its_other_words_stay() {
        let players = ["ann", "ann-2", "Zoë the 3rd", "250", "76561198000000001"];
        let players = players.map(|id| v1::Player { id: id.into(), ..Default::default() }).into();
        let body =
            Ticket::body_from_native(v1::CreateTicketRequest { players, ..Default::default() });
        let ticket = Ticket::decode("c9k2".into(), Time::default(), 1, body.unwrap()).unwrap();
        let (mut obstacles, expected): (Vec<_>, Vec<_>) = [
            ("ann is 250 away, and cannot play", "[hidden] is 250 away, and cannot play"),
            (r#"blocked by "ann-2" (c9k2)"#, r#"blocked by "[hidden]" ([hidden])"#),
            ("Zoë the 3rd, 76561198000000001", "[hidden], [hidden]"),
            ("the 3rd banner", "the 3rd banner"),
        ]
        .into_iter()
        .map(|(said, shown)| (Cow::from(said), shown))
        .unzip();
        hide_ids(&mut obstacles, &[Arc::new(ticket)]);
        assert_eq!(obstacles, expected);
    }
}
