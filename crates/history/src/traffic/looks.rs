//! What a text or an attribute's name looks like, whoever brought it. No I/O.

/// `de_dust2`, `5v5` and `europe-west10` have no more digits, and no longer run of characters.
const WORD_DIGITS: usize = 2;
const WORD_RUN: usize = 19;
pub(super) const WORD_BYTES: usize = 64;

/// Anywhere in the name of an attribute that holds ids.
const RELATIONS: &str = "block avoid friend mute opponent";
/// At the end of such a name, in the singular or plural, perhaps before a qualifier.
const HOLDERS: &str = "player user account member mate partner leader owner host rival foe enemy \
    enemies nemesis party parties group squad clan guild lobby room session invite ticket match \
    matches nick email friend opponent";
const QUALIFIERS: &str = "id name list code key token ref tag number no";

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(char::is_numeric)
}

/// Whether a person could have made it up, as opposed to a counter or a random draw.
pub(super) fn is_plain(text: &str) -> bool {
    text.len() <= WORD_BYTES
        && text.matches(char::is_numeric).count() <= WORD_DIGITS
        && text.split(|it: char| !it.is_alphanumeric()).all(|run| run.chars().count() <= WORD_RUN)
}

/// What `player-7` and `player-512` have in common. `None` unless it has letters and digits.
pub(super) fn pattern(text: &str) -> Option<String> {
    (has_digit(text) && text.contains(char::is_alphabetic)).then(|| {
        let mut marks =
            Vec::from_iter(text.chars().map(|it| if it.is_numeric() { '\0' } else { it }));
        marks.dedup_by(|a, b| (*a, *b) == ('\0', '\0'));
        String::from_iter(marks)
    })
}

/// As `id`, `party_id` and `steamIds` do, and `raid` does not.
pub(super) fn ends_in_id(attribute: &str) -> bool {
    let name = attribute.strip_suffix('s').unwrap_or(attribute);
    let is_apart = |rest: &str| !rest.ends_with(char::is_alphabetic);
    name.ends_with("Id") || name.ends_with("ID") || name.strip_suffix("id").is_some_and(is_apart)
}

/// As `blocked` and `friends_online` do, besides the names that [`ends_in_holder`] takes.
pub(super) fn is_about_people(attribute: &str) -> bool {
    let lower = attribute.to_lowercase();
    RELATIONS.split(' ').any(|it| lower.contains(it)) || ends_in_holder(attribute)
}

/// As `last_match` and `lobbyCode` do, and `player_class` and `opponent_rating` do not.
pub(super) fn ends_in_holder(attribute: &str) -> bool {
    let letters = attribute.to_lowercase().replace(|it: char| !it.is_alphabetic(), "");
    let forms = [letters.as_str(), letters.strip_suffix('s').unwrap_or_default()];
    let stems =
        QUALIFIERS.split(' ').filter_map(|it| forms.iter().find_map(|own| own.strip_suffix(it)));
    stems.chain(forms).any(|stem| HOLDERS.split(' ').any(|it| stem.ends_with(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_whether_it_holds_people() {
        for name in ["BlockList", "party", "last_match", "lobbyCode", "userids", "team_mates"] {
            assert!(is_about_people(name), "{name}");
        }
        for name in ["player_class", "match_type", "party_size", "map_id", "name", ""] {
            assert!(!is_about_people(name), "{name}");
        }
    }
}
