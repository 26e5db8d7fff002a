use std::collections::HashMap;

/// Numbers for texts, from 0, so that texts are compared as cheaply as numbers are.
#[derive(Debug, Clone, Default)]
pub(crate) struct Codes(HashMap<String, u32>);

impl Codes {
    /// Adds the text if it is new.
    pub(crate) fn code(&mut self, text: &str) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(text).copied().unwrap_or_else(|| {
            self.0.insert(text.into(), next);
            next
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// By code.
    pub(crate) fn texts(&self) -> Vec<&str> {
        let mut texts = vec![""; self.len()];
        self.0.iter().for_each(|(text, &code)| texts[code as usize] = text);
        texts
    }
}
