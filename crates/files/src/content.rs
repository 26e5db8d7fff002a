//! From a file's bytes to its text or its table.

use std::{borrow::Cow, str::FromStr};

use crate::{
    error::ReadError,
    sheet::{self, Layout, Sheet},
};

/// The size of a file: room for a few million players.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// How a text file's bytes stand for letters. A byte-order mark in the file overrides it.
#[derive(Debug, Clone, Copy)]
pub struct Encoding(&'static encoding_rs::Encoding);

#[derive(Debug, thiserror::Error)]
#[error("give an encoding's name, such as windows-1252, windows-1251, shift_jis, gbk or utf-16le")]
pub struct UnknownEncoding;

impl Encoding {
    pub const UTF_8: Self = Self(encoding_rs::UTF_8);
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(name: &str) -> Result<Self, UnknownEncoding> {
        encoding_rs::Encoding::for_label_no_replacement(name.as_bytes())
            .map(Self)
            .ok_or(UnknownEncoding)
    }
}

pub(crate) enum Content<'a> {
    Workbook(&'a [u8]),
    Text(Cow<'a, str>),
}

impl<'a> Content<'a> {
    pub(crate) fn of(bytes: &'a [u8], encoding: Encoding) -> Result<Self, ReadError> {
        let problem = match bytes {
            _ if bytes.len() > MAX_FILE_BYTES => {
                &format!("it is over the limit of {MAX_FILE_BYTES} bytes; split it")
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                "it is an old .xls workbook, or one with a password; save it as .xlsx or .csv"
            }
            [0x1f, 0x8b, ..] => "it is compressed with gzip; unpack it",
            [b'P', b'K', 3, 4, ..] => return Ok(Self::Workbook(bytes)),
            _ => return decode(bytes, encoding).map(Self::Text),
        };
        Err(ReadError::new(problem))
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
fn decode(bytes: &[u8], Encoding(encoding): Encoding) -> Result<Cow<'_, str>, ReadError> {
    let (text, used, is_damaged) = encoding.decode(bytes);
    if let Some(at) = text.find('\0') {
        return Err(ReadError::new(format!(
            "line {}: it has a NUL byte, so it is not {} text; give CSV, XLSX or JSON Lines. \
             If it is UTF-16, save it as UTF-8 or give --encoding utf-16le",
            line_at(&text, at),
            used.name()
        )));
    }
    if is_damaged {
        return Err(ReadError::new(format!(
            "line {}: it is not valid {}; save the file as UTF-8 (\"CSV UTF-8\" in Excel), or name \
             its encoding, as in --encoding windows-1252",
            line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0)),
            used.name()
        )));
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
}
