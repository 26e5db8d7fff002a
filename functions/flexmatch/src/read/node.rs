//! A place in the rule set's JSON, which reads its value leniently or says what is wrong there.

use std::fmt::{self, Display};

use matchwright_sdk::serde_json::Value;

/// Where a rule set is wrong, how, and the fix.
#[derive(Debug)]
pub(crate) struct Mistake(String);

impl Display for Mistake {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

pub(super) type Read<T> = Result<T, Mistake>;

#[derive(Clone)]
pub(super) struct Node<'a> {
    /// Null where there is none.
    pub(super) value: &'a Value,
    path: String,
    /// The kind and name of what it is part of, such as a rule.
    owner: Option<(&'static str, &'a str)>,
}

impl<'a> Node<'a> {
    pub(super) fn root(value: &'a Value) -> Self {
        Self { value, path: String::new(), owner: None }
    }

    pub(super) fn of(self, kind: &'static str, name: &'a str) -> Self {
        Self { owner: Some((kind, name)), ..self }
    }

    pub(super) fn key(&self, key: &str) -> Self {
        let mut path = self.path.clone();
        path.extend((!path.is_empty()).then_some('.'));
        path.extend(key.escape_debug().take(LONGEST_SHOWN));
        Self { value: &self.value[key], path, owner: self.owner }
    }

    pub(super) fn given(self) -> Option<Self> {
        (!self.value.is_null()).then_some(self)
    }

    /// Its path, and what that belongs to.
    pub(super) fn place(&self) -> String {
        match self.owner {
            _ if self.path.is_empty() => "the rule set".into(),
            Some((kind, name)) => format!("{} (the {kind} {})", self.path, quoted(name)),
            None => self.path.clone(),
        }
    }

    pub(super) fn mistake(&self, problem: impl Display) -> Mistake {
        Mistake(format!("{}: {problem}", self.place()))
    }

    /// The mistake of being absent, or something other than what is `wanted`.
    pub(super) fn is_not(&self, wanted: impl Display) -> Mistake {
        let given = match self.value {
            Value::Null => return self.mistake(format!("is required; give {wanted}")),
            Value::Array(items) if items.is_empty() => "an empty list".into(),
            Value::Array(_) => "a list".into(),
            Value::Object(_) => "an object".into(),
            Value::String(text) => quoted(text),
            other => other.to_string(),
        };
        self.mistake(format!("must be {wanted}, not {given}"))
    }

    /// Checks that it is an object with no keys but these and `description`.
    pub(super) fn has_only(&self, keys: &[&str]) -> Read<()> {
        let wanted = || self.is_not(format!("an object with the keys {}", keys.join(", ")));
        for (key, value) in self.value.as_object().ok_or_else(wanted)? {
            if key == "description" {
                self.key(key).given().map(|description| description.text()).transpose()?;
            } else if !keys.contains(&key.as_str()) && !value.is_null() {
                let hint = hint(key, keys.iter().copied().chain(["description"]));
                return Err(self.key(key).mistake(format!("unknown key; {hint}")));
            }
        }
        Ok(())
    }

    pub(super) fn text(&self) -> Read<&'a str> {
        self.value.as_str().ok_or_else(|| self.is_not("a text"))
    }

    /// The `name` of an object.
    pub(super) fn name(&self) -> Read<&'a str> {
        if !self.value.is_object() {
            return Err(self.is_not("an object with a name"));
        }
        let node = self.key("name");
        match node.text()?.trim() {
            "" => Err(node.mistake("is empty; give a name")),
            name => Ok(name),
        }
    }

    /// A finite number, even if it is written as a text.
    pub(super) fn as_number(&self) -> Option<f64> {
        let number = self.value.as_f64().or_else(|| self.value.as_str()?.trim().parse().ok());
        // Adding 0 makes -0 equal to 0 in every respect.
        number.filter(|number| number.is_finite()).map(|number| number + 0.0)
    }

    pub(super) fn number(&self) -> Read<f64> {
        self.as_number().ok_or_else(|| self.is_not("a number"))
    }

    pub(super) fn not_negative(&self) -> Read<f64> {
        let number = self.as_number().filter(|&number| number >= 0.0);
        number.ok_or_else(|| self.is_not("a number that is not negative"))
    }

    pub(super) fn whole(&self, least: usize, most: usize) -> Read<usize> {
        let fits = |it: &f64| it.fract() == 0.0 && (least as f64..=most as f64).contains(it);
        let number = self.as_number().filter(fits).map(|number| number as usize);
        number.ok_or_else(|| self.is_not(format!("a whole number from {least} to {most}")))
    }

    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Read<T> {
        let words = choices.iter().map(|(word, _)| *word);
        let Some(given) = self.value.as_str() else {
            return Err(self.is_not(format!("one of {}", Vec::from_iter(words).join(", "))));
        };
        let chosen = choices.iter().find(|(word, _)| *word == given).map(|&(_, choice)| choice);
        chosen.ok_or_else(|| {
            self.mistake(format!("{} is not a choice; {}", quoted(given), hint(given, words)))
        })
    }

    pub(super) fn choice_or<T: Copy>(&self, default: T, choices: &[(&str, T)]) -> Read<T> {
        if self.value.is_null() { Ok(default) } else { self.choice(choices) }
    }

    /// The items of a list, which may be absent.
    pub(super) fn items(&self) -> Read<Vec<Self>> {
        match self.value {
            Value::Null | Value::Array(_) => Ok(self.one_or_more()),
            _ => Err(self.is_not("a list")),
        }
    }

    /// The items of a list, or else this one value.
    pub(super) fn one_or_more(&self) -> Vec<Self> {
        let item = |(place, value)| Self {
            value,
            path: format!("{}[{place}]", self.path),
            owner: self.owner,
        };
        match self.value {
            Value::Array(items) => items.iter().enumerate().map(item).collect(),
            _ => self.clone().given().into_iter().collect(),
        }
    }
}

/// A message has room for the fix, however long a name is.
const LONGEST_SHOWN: usize = 160;
const NAMES_SHOWN: usize = 12;

pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_SHOWN) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Offers the valid names in place of a wrong one, the nearest first.
pub(super) fn hint<'a>(given: &str, valid: impl Iterator<Item = &'a str>) -> String {
    let short = |name: &str| String::from_iter(name.chars().take(40)).to_lowercase();
    let (given, mut valid) = (short(given), Vec::from_iter(valid));
    valid.dedup();
    let likeness = |name: &&str| (1000.0 * strsim::jaro_winkler(&given, &short(name))) as u32;
    let Some(nearest) = valid.iter().copied().rev().max_by_key(likeness) else {
        return "none is defined, so add it".into();
    };
    let more = if valid.len() > NAMES_SHOWN { " and more" } else { "" };
    let shown = valid.iter().take(NAMES_SHOWN).map(|name| name.escape_debug().to_string());
    let shown = Vec::from_iter(shown).join(", ");
    format!("did you mean {}? Valid here: {shown}{more}", quoted(nearest))
}
