//! Cuts a stream of bytes into the JSON objects that follow one another in it.

use super::error::RemoteError;

/// JSON takes more room than the 4 MiB that a gRPC message may have.
const MAX_OBJECT_BYTES: usize = 16 * 1024 * 1024;

#[derive(Default)]
pub(super) struct Splitter {
    object: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Splitter {
    /// Takes one byte, and gives the object that it completes, if any.
    pub(super) fn push(&mut self, byte: u8) -> Result<Option<Vec<u8>>, RemoteError> {
        if self.depth == 0 && byte != b'{' {
            return byte.is_ascii_whitespace().then_some(None).ok_or(RemoteError::StrayByte(byte));
        }
        if self.object.len() == MAX_OBJECT_BYTES {
            return Err(RemoteError::ObjectTooLarge { limit: MAX_OBJECT_BYTES });
        }
        self.object.push(byte);
        match byte {
            _ if self.escaped => self.escaped = false,
            b'\\' => self.escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            b'{' if !self.in_string => self.depth += 1,
            b'}' if !self.in_string => self.depth -= 1,
            _ => {}
        }
        Ok((self.depth == 0).then(|| std::mem::take(&mut self.object)))
    }

    pub(super) fn finish(self) -> Result<(), RemoteError> {
        (self.depth == 0).then_some(()).ok_or(RemoteError::CutShort)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::value::RawValue;

    use super::*;

    fn split(text: &str) -> Result<Vec<String>, RemoteError> {
        let mut splitter = Splitter::default();
        let objects = text
            .bytes()
            .filter_map(|byte| splitter.push(byte).transpose())
            .collect::<Result<Vec<_>, _>>()?;
        splitter.finish().map(|()| {
            objects.into_iter().map(|object| String::from_utf8(object).unwrap()).collect()
        })
    }

    #[test]
    fn objects_are_found_with_or_without_space_between() {
        let objects = [r#"{"a":{"b":"}\"{"}}"#, "{}", r#"{"c":"\\"}"#];
        assert_eq!(split(&objects.concat()).unwrap(), objects);
        assert_eq!(split(&objects.join("\r\n ")).unwrap(), objects);
    }

    /// Wherever the text is a run of objects to `serde_json`, both must cut it alike.
    #[test]
    fn fuzz_streams_of_objects() {
        let samples = [r#"{"result":{"a":["}\"{",{}]}} {"error":{"c":"\\","d":1.5}}"#, "{}\n{}"];
        matchwright_testkit::fuzz_text(5_000, &samples, |text| {
            let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
            let values =
                values.map(|value| value.ok().map(RawValue::get).filter(|it| it.starts_with('{')));
            let found = split(text);
            if let Some(expected) = values.collect::<Option<Vec<_>>>() {
                assert_eq!(found.as_deref().unwrap(), expected);
            }
            found.is_ok()
        });
    }

    #[test]
    fn anything_else_is_refused() {
        assert!(split("{}<html>").unwrap_err().to_string().contains(r#""<" where"#));
        assert!(split(r#"{"a":"#).unwrap_err().to_string().contains("middle"));
        assert!(
            split(&format!("{{{}", " ".repeat(MAX_OBJECT_BYTES)))
                .unwrap_err()
                .to_string()
                .contains("over the limit")
        );
    }
}
