//! `matchwright fn new`.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use matchwright_host::Kind;
use serde_json::json;

use super::{Language, python, rust, template};
use crate::{
    reply::{Format, Reply, note},
    words::quoted,
};

const NAME_BYTES: usize = 48;

/// Start a project for a match function or an evaluator
///
/// The project works as it is: it has sample tickets, parameters, a queue file and its own copy of
/// the SDK or its language's helper. No file is ever overwritten.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// The project's folder, which also gives the function its name
    dir: PathBuf,

    /// The language to write it in
    #[arg(long, value_enum, default_value = "rust", ignore_case = true)]
    lang: Language,

    /// Make an evaluator, which chooses among overlapping proposals
    #[arg(long)]
    evaluator: bool,

    #[command(flatten)]
    pub(crate) format: Format,
}

pub(crate) fn new(args: &Args) -> anyhow::Result<Reply> {
    let (folder, shown) = (&args.dir, args.dir.display());
    let kind = if args.evaluator { Kind::Evaluator } else { Kind::Function };
    if folder.exists() && !folder.is_dir() {
        bail!("{shown} is a file; give a new or empty folder");
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {shown}"))?;
    let whole_path = folder.canonicalize()?;
    let name = name_of(&whole_path);

    let files = template::files(args.lang, kind, &name);
    let mut tops = files.iter().filter_map(|(path, _)| path.split('/').next());
    if let Some(taken) = tops.find(|top| folder.join(top).symlink_metadata().is_ok()) {
        bail!("{shown} already has {taken}, so nothing was written; give a new or empty folder");
    }
    for (path, text) in &files {
        let path = folder.join(path);
        create(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }

    let (language, source, steps) = match args.lang {
        Language::Rust => {
            rust::workspace_advice(&whole_path).inspect(|advice| note(advice));
            ("Rust", "src/lib.rs", vec!["cargo test".into()])
        }
        Language::Python => {
            ("Python", "app.py", vec!["python3 -m unittest".into(), python::setup(Path::new(""))])
        }
        Language::Go => ("Go", "main.go", Vec::new()),
        Language::Typescript => ("TypeScript", "main.ts", vec!["npm install".into()]),
        Language::Cpp => ("C++", "main.cpp", Vec::new()),
    };
    let steps = [format!("cd {}", quoted(folder))].into_iter().chain(steps);
    let paths = Vec::from_iter(files.iter().map(|(path, _)| path));
    let json = json!({"dir": shown.to_string(), "name": name, "lang": args.lang, "files": paths});
    Ok(Reply::new(json)
        .line(format!("Made the {kind} {name}, in {language}. Its logic is in {source}. Next:"))
        .rows(steps.chain(["matchwright fn build".into()]).map(|step| [step])))
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    File::create_new(path)?.write_all(text.as_bytes())
}

/// A name that suits a function, a queue and a crate.
fn name_of(folder: &Path) -> String {
    let given = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = given.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    name.truncate(NAME_BYTES);
    match name.trim_matches(['-', '_']) {
        "" => "my-function".into(),
        name => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use matchwright_config::check_name;

    use super::*;

    #[test]
    fn any_folder_gives_a_valid_name() {
        let long = "a".repeat(200);
        for (folder, name) in [
            ("games/My Arena (v2)", "my-arena-v2"),
            ("1v1", "1v1"),
            ("_free_for_all.old", "free_for_all-old"),
            ("対戦", "my-function"),
            ("/", "my-function"),
            (&long, &long[..NAME_BYTES]),
        ] {
            assert_eq!(name_of(Path::new(folder)), name);
            assert_eq!(check_name(name), Ok(()));
        }
    }
}
