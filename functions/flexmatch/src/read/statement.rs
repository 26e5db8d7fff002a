//! The text of a compound rule's statement.

use super::{
    node::{hint, quoted},
    scanner::{Scanned, Scanner},
};
use crate::rule_set::{Rule, Statement, Test};

pub(super) fn parse(text: &str, earlier: &[Rule]) -> Scanned<Statement> {
    let mut scanner = Scanner::new(text);
    let statement = part(&mut scanner, earlier, 0)?;
    scanner.end().map(|()| statement)
}

fn part(scanner: &mut Scanner, earlier: &[Rule], depth: usize) -> Scanned<Statement> {
    let word = scanner.name("a rule's name, or and, or, xor or not")?;
    if !scanner.takes("(") {
        return operand(word, earlier).map(Statement::Rule);
    }
    Scanner::check_depth(depth + 1)?;
    let mut parts = vec![part(scanner, earlier, depth + 1)?];
    while scanner.takes(",") {
        parts.push(part(scanner, earlier, depth + 1)?);
    }
    scanner.expect(")")?;
    match (word, parts.len()) {
        ("not", 1) => Ok(Statement::Not(Box::new(parts.remove(0)))),
        ("not", count) => Err(format!("not has {count} arguments; give it one")),
        ("and" | "or" | "xor", 1) => Err(format!("{word} has one argument; give it two or more")),
        ("and", _) => Ok(Statement::And(parts)),
        ("or", _) => Ok(Statement::Or(parts)),
        ("xor", _) => Ok(Statement::ExactlyOne(parts)),
        _ => {
            let hint = hint(word, ["and", "or", "xor", "not"].into_iter());
            Err(format!("there is no operator {}; {hint}", quoted(word)))
        }
    }
}

fn operand(name: &str, earlier: &[Rule]) -> Scanned<usize> {
    let Some(place) = earlier.iter().position(|rule| rule.name == name) else {
        let hint = hint(name, earlier.iter().map(|rule| rule.name.as_str()));
        return Err(format!(
            "no earlier rule is called {}, and a rule must come before a compound that names it; \
             {hint}",
            quoted(name)
        ));
    };
    let kind = match earlier[place].test {
        Test::BatchDistance { .. } => "a batchDistance rule",
        Test::Sort(_) => "a sort",
        _ => return Ok(place),
    };
    Err(format!("{} is {kind}, which no compound can name; take it out", quoted(name)))
}
