use super::{
    node::{Node, Read, hint, quoted},
    unique_name,
};
use crate::rule_set::{Attribute, Fallback, Kind, RuleSet};

pub(super) fn read(list: &Node) -> Read<Vec<Attribute>> {
    let mut attributes = Vec::<Attribute>::new();
    for node in list.items()? {
        let name = unique_name(&node, attributes.iter().map(|it| &it.name))?;
        let node = node.of("attribute", name);
        node.has_only(&["name", "type", "default"])?;
        let kind = node.key("type").choice(&Kind::ALL)?;
        let default = node.key("default").given().map(|it| fallback(&it, kind)).transpose()?;
        attributes.push(Attribute { name: name.into(), kind, default });
    }
    Ok(attributes)
}

fn fallback(node: &Node, kind: Kind) -> Read<Fallback> {
    let mut fallback = Fallback::default();
    match kind {
        Kind::Number => fallback.numbers.push(node.number()?),
        Kind::Text => fallback.texts.push(node.text()?.into()),
        Kind::List => {
            for item in node.items()? {
                fallback.texts.push(item.text()?.into());
            }
        }
        Kind::Map => {
            let entries = node.value.as_object();
            for key in entries.ok_or_else(|| node.is_not("an object of numbers"))?.keys() {
                fallback.numbers.push(node.key(key).number()?);
                fallback.texts.push(key.clone());
            }
        }
    }
    Ok(fallback)
}

/// The place of a declared attribute, or what to say of an undeclared one.
pub(super) fn find(name: &str, set: &RuleSet) -> Result<usize, String> {
    let names = set.attributes.iter().map(|attribute| attribute.name.as_str());
    names.clone().position(|known| known == name).ok_or_else(|| {
        let hint = hint(name, names);
        format!("the attribute {} is not declared in playerAttributes; {hint}", quoted(name))
    })
}

/// The attribute that a node names, which must be of one of these kinds.
pub(super) fn named(node: &Node, kinds: &[Kind], set: &RuleSet) -> Read<usize> {
    let wanted = Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(" or ");
    let name = node.text().map_err(|_| node.is_not(format!("the name of a {wanted} attribute")))?;
    let place = find(name.trim(), set).map_err(|problem| node.mistake(problem))?;
    let kind = set.attributes[place].kind;
    if !kinds.contains(&kind) {
        let (name, kind) = (quoted(name), kind.name());
        return Err(node.mistake(format!("{name} is a {kind}; name a {wanted} attribute")));
    }
    Ok(place)
}
