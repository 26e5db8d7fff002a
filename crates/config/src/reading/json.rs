//! JSON as people write it, with comments.

use jsonc_parser::{Scanner, ScannerOptions, tokens::Token};
use serde_json::Value;

use crate::error::Problem;

/// Whether a text starts as an object or a comment, which no TOML document does.
pub(crate) fn is_json(text: &str) -> bool {
    ["{", "//", "/*"].iter().any(|start| text.trim_start().starts_with(start))
}

/// Skips `//` and `/* */` comments, and refuses a repeated key by its path.
pub(crate) fn parse_json(text: &str) -> Result<Value, Problem> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut bare = text.as_bytes().to_vec();
    while let Some(token) = scanner.scan().map_err(|error| format!("not valid JSON: {error}"))? {
        if matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)) {
            // Blanked, so that a later mistake keeps its line and column.
            let comment = &mut bare[scanner.token_start()..scanner.token_end()];
            comment.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
    }
    matchwright_protojson::parse(&bare).map_err(|mistake| mistake.to_string().into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const SAMPLE: &str = "// é\r\n{\"url\": \"a://b/*c*/\", /* x\n**/ \"n\": [1 /**/, 2.0]} // end";

    #[test]
    fn comments_are_skipped_outside_texts() {
        assert_eq!(parse_json(SAMPLE), Ok(json!({"url": "a://b/*c*/", "n": [1, 2.0]})));
    }

    #[test]
    fn mistakes_have_their_place() {
        for (text, words) in [
            ("/*\n\n*/{\n\"a\": 1,}", "line 4"),
            ("{}\n/* never closed", "line 2"),
            (r#"{"rules": [{"max": 1, /**/ "max": 2}]}"#, "rules[0].max: is given twice"),
            ("{'a': 1}", "line 1"),
        ] {
            let problem = parse_json(text).unwrap_err().to_string();
            assert!(problem.contains(words), "{problem}");
        }
    }

    #[test]
    fn fuzz_commented_json() {
        matchwright_testkit::fuzz_text(2_000, &[SAMPLE], |text| parse_json(text).is_ok());
    }
}
