//! What a function says about its whole queue.

use std::collections::BTreeMap;

use matchwright_model::{Invalid, printable};

use super::job::{Checked, Job};
use crate::{bindings::wire, error::mistake};

// Every queue's notices are stored together, and read by each call for a status.
const NOTICES: usize = 8;
const NUMBERS: usize = 8;
const NAME_BYTES: usize = 64;
const TEXT_BYTES: usize = 500;

/// Something about the whole queue, for its operator.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Notice {
    /// For programs, like the numbers' names.
    pub code: String,
    /// For people. Control characters are escaped.
    pub text: String,
    pub numbers: BTreeMap<String, f64>,
}

impl Job {
    pub(super) fn add_notice(&mut self, notice: wire::Notice) -> Checked {
        let wire::Notice { code, text, numbers } = notice;
        numbers.iter().map(|(name, _)| name).chain([&code]).try_for_each(|it| check_name(it))?;
        if numbers.len() > NUMBERS {
            mistake!("the notice {code} has over {NUMBERS} numbers; give it fewer");
        }
        self.notices.retain(|earlier| earlier.code != code);
        if self.notices.len() == NOTICES {
            mistake!("the module gives over {NOTICES} notices; use the log for the rest");
        }
        let text = printable(&text[..text.floor_char_boundary(TEXT_BYTES)]).into_owned();
        self.notices.push(Notice { code, text, numbers: numbers.into_iter().collect() });
        Ok(())
    }
}

fn check_name(name: &str) -> Checked {
    let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    if !(1..=NAME_BYTES).contains(&name.len()) || !name.bytes().all(is_plain) {
        mistake!(
            "a notice has the code or name {}; use 1 to {NAME_BYTES} of a-z, 0-9 and _",
            Invalid::quote(name)
        );
    }
    Ok(())
}
