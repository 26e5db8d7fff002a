//! The rules that have `measurements`: `distance`, `comparison` and `collection`.

use matchwright_sdk::serde_json::Value;

use super::{
    expression,
    node::{Node, Read, quoted},
    note_idle,
};
use crate::rule_set::{
    Aggregation, Bounds, Check, Counting, Expression, Function, Leaf, Measured, Operation,
    Reference, RuleSet, Test, Timed,
};

const OWN_VALUES: &str = "changes nothing, since each player's own value is judged";

pub(super) fn distance(node: &Node, set: &mut RuleSet) -> Read<Test> {
    party(node)?;
    note_idle(node.key("partyAggregation"), OWN_VALUES, set);
    read(node, Check::Distance, set)
}

pub(super) fn comparison(node: &Node, set: &mut RuleSet) -> Read<Test> {
    party(node)?;
    note_idle(node.key("partyAggregation"), OWN_VALUES, set);
    let operation = node.key("operation").choice(&[
        ("=", Operation::Equal),
        ("!=", Operation::Unequal),
        ("<", Operation::Below),
        ("<=", Operation::AtMost),
        (">", Operation::Above),
        (">=", Operation::AtLeast),
    ])?;
    read(node, Check::Comparison(operation), set)
}

pub(super) fn collection(node: &Node, set: &mut RuleSet) -> Read<Test> {
    let counting = node.key("operation").choice(&[
        ("intersection", Counting::Intersection),
        ("contains", Counting::Contains),
        ("reference_intersection_count", Counting::InReference),
    ])?;
    let merges = [("union", Aggregation::Union), ("intersection", Aggregation::Intersection)];
    let party = node.key("partyAggregation");
    let merge = party.choice_or(Aggregation::Union, &merges)?;
    if counting == Counting::Contains {
        note_idle(party, OWN_VALUES, set);
    }
    read(node, Check::Collection(counting, (counting != Counting::Contains).then_some(merge)), set)
}

/// The `partyAggregation` of a rule about numbers.
pub(super) fn party(node: &Node) -> Read<Aggregation> {
    let choices = [("avg", Aggregation::Avg), ("min", Aggregation::Min), ("max", Aggregation::Max)];
    node.key("partyAggregation").choice_or(Aggregation::Avg, &choices)
}

pub(super) fn bound(node: &Node) -> Read<Option<f64>> {
    node.clone().given().map(|bound| bound.not_negative()).transpose()
}

/// Two bounds, of which a rule needs at least one.
pub(super) fn bounds(node: &Node, keys: &[&str; 2]) -> Read<[Timed<Option<f64>>; 2]> {
    match [bound(&node.key(keys[0]))?, bound(&node.key(keys[1]))?] {
        [None, None] => Err(node.mistake(format!("has no bound; give {}", keys.join(" or ")))),
        bounds => Ok(bounds.map(Timed::new)),
    }
}

fn read(node: &Node, check: Check, set: &mut RuleSet) -> Read<Test> {
    let list = node.key("measurements");
    let measurements = list.one_or_more().into_iter().map(|item| measurement(&item, check, set));
    let measurements = measurements.collect::<Read<Vec<_>>>()?;
    if measurements.is_empty() {
        return Err(list.is_not("an expression, such as \"teams[*].players.attributes[skill]\""));
    }
    let reference = Timed::new(reference(&node.key("referenceValue"), check, &measurements, set)?);
    let [min, max] = match check.bound_keys() {
        &[min, max] => bounds(node, &[min, max])?,
        _ => Default::default(),
    };
    Ok(Test::Measured(Measured { check, measurements, reference, bounds: Bounds { min, max } }))
}

fn measurement(node: &Node, check: Check, set: &RuleSet) -> Read<Expression> {
    let text = node.text()?;
    let mut parsed = expression::parse(text, set, false);
    // Over texts by team, `set_intersection` has a meaning of its own.
    let intersects = |it: &Expression| it.functions.contains(&Function::SetIntersection);
    if matches!(check, Check::Collection(..)) && !parsed.as_ref().is_ok_and(intersects) {
        parsed = expression::parse(text, set, true);
    }
    let expression = parsed.map_err(|problem| node.mistake(problem))?;
    let wanted = match (check, expression.leaf) {
        (Check::Collection(..), Leaf::Text) => return Ok(expression),
        (Check::Collection(..), _) => "a collection rule takes texts; measure a string_list",
        (_, Leaf::Number) => return Ok(expression),
        (_, Leaf::Player) => "players can only be counted; put count(…) around it",
        (Check::Comparison(Operation::Equal | Operation::Unequal), _) => return Ok(expression),
        (Check::Comparison(_), _) => "texts have no order; use the operation = or !=",
        (Check::Distance, _) => "a distance rule takes numbers; use a comparison for texts",
    };
    let (text, given) = (quoted(text), expression.type_in_words());
    Err(node.mistake(format!("{text} is {given}, and {wanted}")))
}

/// A rule's `referenceValue`, or an expansion's value for it.
pub(super) fn reference(
    node: &Node,
    check: Check,
    measurements: &[Expression],
    set: &mut RuleSet,
) -> Read<Reference> {
    let (items, text) = (node.one_or_more(), node.value.as_str());
    let is_expression = text.is_some_and(expression::is_meant);
    match check {
        Check::Collection(Counting::Intersection, _) => {
            note_idle(node.clone(), "is not read by the operation \"intersection\"", set);
            Ok(Reference::None)
        }
        Check::Collection(Counting::Contains, _)
            if is_expression || node.value.is_array() || items.is_empty() =>
        {
            Err(node.is_not("one literal text for the operation \"contains\""))
        }
        Check::Comparison(Operation::Equal | Operation::Unequal) if items.is_empty() => {
            match measurements.iter().find(|measurement| measurement.depth == 0) {
                Some(single) => Err(node.is_not(format!(
                    "a value to compare with, since {} is not a list",
                    quoted(&single.text)
                ))),
                None => Ok(Reference::None),
            }
        }
        Check::Collection(..) if node.value.is_array() => literal(node, measurements, set),
        Check::Comparison(_) if items.is_empty() => {
            Err(node.is_not("a number or an expression, since only = and != work without one"))
        }
        _ if items.is_empty() => Err(node.is_not("a literal or an expression")),
        _ if is_expression => {
            let parsed = expression::parse(node.text()?, set, false);
            let expression = parsed.map_err(|problem| node.mistake(problem))?;
            match measurements.iter().find(|measured| measured.leaf != expression.leaf) {
                Some(measured) => Err(node.mistake(format!(
                    "{} is {}, but the rule measures {}; make them of one type",
                    quoted(&expression.text),
                    expression.type_in_words(),
                    measured.type_in_words()
                ))),
                None => Ok(Reference::Expression(expression)),
            }
        }
        _ => literal(node, measurements, set),
    }
}

fn literal(node: &Node, measurements: &[Expression], set: &mut RuleSet) -> Read<Reference> {
    let measures = |leaf| measurements.iter().any(|measurement| measurement.leaf == leaf);
    let (has_numbers, has_texts) = (measures(Leaf::Number), measures(Leaf::Text));
    let (mut numbers, mut texts) = (Vec::new(), Vec::new());
    for item in node.one_or_more() {
        if item.value.as_str().is_some_and(expression::is_meant) {
            return Err(item.mistake("is an expression in a list; give it alone, as one text"));
        }
        if has_numbers {
            let wanted = "a number or an expression, since numbers are measured";
            numbers.push(item.as_number().ok_or_else(|| item.is_not(wanted))?);
        }
        if has_texts {
            let text = match item.value {
                Value::Number(_) => item.number()?.to_string(),
                _ => item.text()?.into(),
            };
            // As a misspelt function does, which would leave a block list blocking nobody.
            if text.contains("].players") {
                note_idle(item, "is taken as a plain text; check how the expression begins", set);
            }
            texts.push(f64::from(set.texts.code(&text)));
        }
    }
    let written = node.as_number().map_or_else(|| node.value.to_string(), |it| it.to_string());
    Ok(Reference::Literal { written, numbers, texts })
}
