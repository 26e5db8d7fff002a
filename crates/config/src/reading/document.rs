//! A TOML file, as editors on any system save it.

use std::{fs::File, io::Read, ops::Range, path::Path, sync::Arc};

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    tree::{Node, Origin},
    values::Parsed,
};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// UTF-8 or, with a byte-order mark, UTF-16.
pub(crate) fn read_text(path: &Path) -> Parsed<String> {
    let (mut bytes, shown) = (Vec::new(), path.display());
    let size =
        File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if size.map_err(|error| format!("cannot read {shown}: {error}"))? as u64 > MAX_FILE_BYTES {
        return Err(format!(
            "{shown} is over the limit of {MAX_FILE_BYTES} bytes; is it the right file?"
        )
        .into());
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(format!("{shown} is not UTF-8 text; save it as UTF-8").into()),
    }
}

pub(crate) fn parse_toml(text: &str, path: &Path) -> Parsed<Node> {
    let path: Arc<Path> = path.into();
    parse_toml_from(text, &|line| Origin::File { path: path.clone(), line })
}

pub(crate) fn parse_toml_from(text: &str, at_line: &dyn Fn(usize) -> Origin) -> Parsed<Node> {
    let line_starts: Vec<usize> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let origin_of =
        |span: Range<usize>| at_line(1 + line_starts.partition_point(|&start| start <= span.start));
    // Without the line's own text, which may hold a password.
    let table = DeTable::parse(text).map_err(|error| {
        let place = origin_of(error.span().unwrap_or_default());
        format!("{place}: this is not valid TOML: {}", error.message())
    })?;
    let table = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    Ok(Node::from_toml(table, text, &origin_of))
}
