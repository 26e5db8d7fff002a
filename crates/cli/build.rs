//! Lists the files in `templates/` for `fn new` to embed. Links there bring in the SDK and the WIT.

use std::{env, fmt::Write, fs, io, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=templates");
    let mut files = Vec::new();
    list("templates", &mut files)?;
    files.sort();

    let mut table = String::new();
    for file in files {
        let (layer, path) = file["templates/".len()..].split_once('/').ok_or("a stray template")?;
        // Cargo leaves a folder that has a manifest out of a package, and Git obeys a .gitignore.
        let path = path.trim_end_matches(".in");
        let dot = if ["gitignore", "clang-format"].contains(&path) { "." } else { "" };
        let path = format!("{dot}{path}");
        // Python's link to the WIT serves every language but Rust, whose SDK has its own.
        let layer = if path.starts_with("wit/") { "contract" } else { layer };
        let text = format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/{file}"))"#);
        writeln!(table, "({layer:?}, {path:?}, {text}),")?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("templates.rs"), format!("&[{table}]"))?;
    Ok(())
}

fn list(folder: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().display().to_string();
        let path = format!("{folder}/{name}");
        if name.starts_with('.') || name.ends_with('~') || name == "__pycache__" {
            continue;
        }
        if Path::new(&path).is_dir() { list(&path, files)? } else { files.push(path) }
    }
    Ok(())
}
