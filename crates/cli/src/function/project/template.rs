//! The files of a new project.

use matchwright_host::Kind;

use super::Language;

/// The folder of `templates/` that each file is from, its path in a project, and its text.
static FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

/// Each file's path and text.
pub(super) fn files(language: Language, kind: Kind, name: &str) -> Vec<(&'static str, String)> {
    let (language, contract) = match language {
        Language::Rust => ("rust", None),
        Language::Python => ("python", Some("contract")),
        Language::Go => ("go", Some("contract")),
        Language::Typescript => ("typescript", Some("contract")),
        Language::Cpp => ("cpp", Some("contract")),
    };
    let (kind, world) = match kind {
        Kind::Function => ("function", "match-function"),
        Kind::Evaluator => ("evaluator", "evaluator"),
    };
    let layers = [kind, language, &format!("{language}-{kind}")];
    let fill = |text: &str| {
        let text = text.replace("{{name}}", name).replace("{{world}}", world);
        text.replace("{{version}}", env!("CARGO_PKG_VERSION"))
    };
    let wanted =
        FILES.iter().filter(|(layer, ..)| layers.contains(layer) || contract == Some(*layer));
    wanted.map(|&(_, path, text)| (path, fill(text))).collect()
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use toml::{Table, Value};

    use super::*;

    fn of_repository(path: &str) -> Table {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
        fs::read_to_string(path).unwrap().parse().unwrap()
    }

    #[test]
    fn the_embedded_sdk_has_the_dependencies_of_the_real_one() {
        let files = files(Language::Rust, Kind::Function, "x");
        let embedded = &files.iter().find(|(path, _)| *path == "sdk/Cargo.toml").unwrap().1;
        let embedded: Table = embedded.parse().unwrap();
        let real = of_repository("functions/sdk/Cargo.toml");
        let workspace = &of_repository("Cargo.toml")["workspace"];

        let dependencies = |manifest: &Table| {
            let targets = manifest["target"].as_table().unwrap().values();
            let tables = targets.map(|it| &it["dependencies"]).chain([&manifest["dependencies"]]);
            let all = tables.flat_map(|table| table.as_table().unwrap().clone());
            Table::from_iter(all.map(|(name, it): (String, Value)| match it.get("workspace") {
                Some(_) => (name.clone(), workspace["dependencies"][&name].clone()),
                None => (name, it),
            }))
        };
        assert_eq!(dependencies(&embedded), dependencies(&real));
        for key in ["edition", "rust-version"] {
            assert_eq!(embedded["package"][key], workspace["package"][key]);
        }
    }
}
