//! The text of a property expression.

use super::{
    attributes,
    node::{hint, quoted},
    scanner::{Scanned, Scanner},
    teams,
};
use crate::rule_set::{Expression, Function, Kind, RuleSet, Source};

/// Whether a `referenceValue` is meant as an expression, and not as a literal.
pub(super) fn is_meant(text: &str) -> bool {
    let mut scanner = Scanner::new(text);
    match scanner.name("") {
        Ok("teams" | "team") => scanner.takes("["),
        Ok(word) => Function::ALL.iter().any(|(name, _)| *name == word) && scanner.takes("("),
        Err(_) => false,
    }
}

/// With `texts_as_lists`, a `string` attribute is read as a list of one text.
pub(super) fn parse(text: &str, set: &RuleSet, texts_as_lists: bool) -> Scanned<Expression> {
    const START: &str = "a function, or teams[NAME].players";

    let (mut scanner, mut functions) = (Scanner::new(text), Vec::new());
    loop {
        let word = scanner.name(START)?;
        if matches!(word, "teams" | "team") {
            break;
        }
        if !scanner.takes("(") {
            return Err(Scanner::new(text).lacks(START));
        }
        functions.push(Function::ALL.iter().find(|(name, _)| *name == word).ok_or_else(|| {
            let hint = hint(word, Function::ALL.iter().map(|(name, _)| *name));
            format!("there is no function {}; {hint}", quoted(word))
        })?);
        Scanner::check_depth(functions.len())?;
    }
    let mut expression = path(&mut scanner, set, texts_as_lists)?;
    for &(name, function) in functions.into_iter().rev() {
        scanner.expect(")")?;
        expression.wrap(function).map_err(|takes| {
            let (text, given) = (quoted(text), expression.type_in_words());
            format!("in {text}, {name} is given {given}; give it {takes}")
        })?;
    }
    scanner.end()?;
    Ok(Expression { text: text.into(), ..expression })
}

/// What follows the word `teams`.
fn path(scanner: &mut Scanner, set: &RuleSet, texts_as_lists: bool) -> Scanned<Expression> {
    scanner.expect("[")?;
    let (teams, by_team) = teams::select(&scanner.names("a team's name or *")?, set)?;
    scanner.expect(".")?;
    scanner.expect("players")?;
    let source = if scanner.takes("[") {
        if !scanner.takes("playerid") {
            scanner.expect("playerId")?;
        }
        scanner.expect("]")?;
        Source::Ids
    } else if scanner.takes(".") {
        scanner.expect("attributes")?;
        scanner.expect("[")?;
        let name = scanner.name("an attribute's name")?;
        scanner.expect("]")?;
        let place = attributes::find(name, set)?;
        match set.attributes[place].kind {
            Kind::Number => Source::Number(place),
            Kind::Text if !texts_as_lists => Source::Text(place),
            Kind::Text | Kind::List => Source::List(place),
            Kind::Map => {
                let name = quoted(name);
                return Err(format!(
                    "{name} is a map, which only sorts read; name another attribute"
                ));
            }
        }
    } else {
        Source::Players
    };
    let are_solo = teams.iter().all(|&team| set.teams[team].largest() == 1);
    Ok(Expression::path(teams, by_team, source, are_solo))
}
