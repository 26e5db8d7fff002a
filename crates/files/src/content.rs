//! From a file's bytes to its text or its table.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{
    ReadError,
    sheet::{self, Layout, Sheet},
};

/// The size of a file: room for a few million players.
pub const MAX_FILE_BYTES: usize = 256 << 20;

pub(crate) enum Content<'a> {
    Workbook(&'a [u8]),
    Text(Cow<'a, str>),
}

impl<'a> Content<'a> {
    pub(crate) fn of(bytes: &'a [u8], notes: &mut Vec<String>) -> Result<Self, ReadError> {
        if bytes.len() > MAX_FILE_BYTES {
            let problem = format!("it is over the limit of {MAX_FILE_BYTES} bytes; split it");
            Err(ReadError::new(problem))
        } else if bytes.starts_with(b"PK\x03\x04") {
            Ok(Self::Workbook(bytes))
        } else {
            decode(bytes, notes).map(Self::Text)
        }
    }

    pub(crate) fn sheet(
        &self,
        layout: &Layout<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Sheet, ReadError> {
        match self {
            Self::Workbook(bytes) => sheet::from_xlsx(bytes, layout, notes),
            Self::Text(text) => sheet::from_text(text, layout, notes),
        }
    }
}

/// The text of a file, with `\n` for every kind of line end.
fn decode<'a>(bytes: &'a [u8], notes: &mut Vec<String>) -> Result<Cow<'a, str>, ReadError> {
    let (encoding, mark_len) = match bytes {
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err(ReadError::new(
                "it is an old .xls workbook, or one with a password; save it as .xlsx or .csv",
            ));
        }
        [0x1f, 0x8b, ..] => return Err(ReadError::new("it is compressed with gzip; unpack it")),
        [1..0xfe, 0, ..] => (UTF_16LE, 0),
        [0, 1..=0xff, ..] => (UTF_16BE, 0),
        _ => Encoding::for_bom(bytes).unwrap_or((UTF_8, 0)),
    };
    let (mut text, damaged) = encoding.decode_without_bom_handling(&bytes[mark_len..]);
    if let Some(at) = text.find('\0') {
        let line = line_at(&text, at);
        return Err(ReadError::new(format!(
            "line {line}: it has a NUL byte, so it is not text; give CSV, XLSX or JSON Lines"
        )));
    }
    if damaged {
        let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        if encoding != UTF_8 || mark_len > 0 {
            return Err(ReadError::new(format!(
                "line {line}: it is not valid {}; save the file as UTF-8",
                encoding.name()
            )));
        }
        notes.push(format!("line {line} is not UTF-8, so the file was read as Windows-1252"));
        text = WINDOWS_1252.decode_without_bom_handling(bytes).0;
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
