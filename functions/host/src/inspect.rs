//! Refuses a file from its header, imports and exports, before anything is compiled.

use wasmparser::{Parser, Payload};

use crate::{Kind, LoadError, error::message, limits::MODULE_BYTES, wasi};

const PACKAGE: &str = "matchwright:function/";
const VERSIONS: [&str; 2] = ["1.0.", "1.1."];

pub(crate) fn kind_of(wasm: &[u8]) -> Result<Kind, LoadError> {
    if wasm.len() > MODULE_BYTES {
        return Err(LoadError::TooLarge { bytes: wasm.len() });
    }
    if !wasm.starts_with(b"\0asm") {
        return Err(LoadError::NotWebAssembly { found: guess_format(wasm) });
    }
    let Names { imports, exports } =
        Names::read(wasm).map_err(|error| LoadError::Invalid(message(&error.to_string())))?;

    let names = imports.iter().map(|(name, _)| name).chain(&exports);
    let mut versions = names.filter_map(|name| contract_part(name)).map(|(_, version)| version);
    let is_known = |version: &str| VERSIONS.iter().any(|known| version.starts_with(known));
    if let Some(version) = versions.find(|version| !is_known(version)) {
        return Err(LoadError::ContractVersion { version: message(version) });
    }
    let calls = Names::read(&wasi::STAND_IN).expect("the stand-in is valid").exports;
    let is_offered = |name: &str, item: Option<&str>| match name {
        wasi::MODULE => item.is_some_and(|call| calls.contains(&call)),
        _ => name.starts_with(PACKAGE),
    };
    if let Some((name, item)) = imports.iter().find(|(name, item)| !is_offered(name, *item)) {
        let name = item.map_or(name.to_string(), |item| format!("{item} from {name}"));
        return Err(LoadError::UnknownImport { name: message(&name) });
    }
    let has = |interface| exports.iter().filter_map(|n| contract_part(n)).any(|p| p.0 == interface);
    match (has("matching"), has("evaluating")) {
        (true, false) => Ok(Kind::Function),
        (false, true) => Ok(Kind::Evaluator),
        _ => Err(LoadError::Exports),
    }
}

/// The interface and version in `matchwright:function/INTERFACE@VERSION#FUNCTION`.
fn contract_part(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix(PACKAGE)?.split('#').next()?.split_once('@')
}

fn guess_format(bytes: &[u8]) -> &'static str {
    match bytes {
        [] => "empty",
        [0x7f, b'E', b'L', b'F', ..] | [b'M', b'Z', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..] => {
            "native or precompiled code, which is never run"
        }
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => "an archive",
        _ if bytes.starts_with(b"version https://git-lfs") => "a Git LFS pointer to a file",
        _ if str::from_utf8(bytes).is_ok() => "text",
        _ => "some other format",
    }
}

/// What the outermost module or component imports and exports.
#[derive(Default)]
struct Names<'a> {
    /// A core module's imports have two names.
    imports: Vec<(&'a str, Option<&'a str>)>,
    exports: Vec<&'a str>,
}

impl<'a> Names<'a> {
    fn read(wasm: &'a [u8]) -> wasmparser::Result<Self> {
        let (mut names, mut depth) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                payload if depth == 1 => names.add(payload)?,
                _ => {}
            }
        }
        Ok(names)
    }

    fn add(&mut self, payload: Payload<'a>) -> wasmparser::Result<()> {
        match payload {
            Payload::ImportSection(section) => section.into_imports().try_for_each(|import| {
                import.map(|import| self.imports.push((import.module, Some(import.name))))
            }),
            Payload::ComponentImportSection(section) => section
                .into_iter()
                .try_for_each(|import| import.map(|it| self.imports.push((it.name.name, None)))),
            Payload::ExportSection(section) => section
                .into_iter()
                .try_for_each(|export| export.map(|export| self.exports.push(export.name))),
            Payload::ComponentExportSection(section) => section
                .into_iter()
                .try_for_each(|export| export.map(|export| self.exports.push(export.name.name))),
            _ => Ok(()),
        }
    }
}
