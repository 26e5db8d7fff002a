//! Lists the stock modules in `dist/` for the crate to embed, and assembles the stand-in for WASI.

use std::{env, fmt::Write, fs, io, path::Path};

const EVALUATOR_EXPORT: &[u8] = b"matchwright:function/evaluating@1.";

const STAND_IN: &str = "src/wasi/stand_in.wat";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=dist");
    let files = fs::read_dir("dist")?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    files.sort();

    let mut list = String::new();
    for file in files {
        let name = file.file_stem().and_then(|stem| stem.to_str()).ok_or("a name is not UTF-8")?;
        let evaluates =
            fs::read(&file)?.windows(EVALUATOR_EXPORT.len()).any(|bytes| bytes == EVALUATOR_EXPORT);
        let kind = if evaluates { "Evaluator" } else { "Function" };
        let wasm = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/dist/{name}.wasm")"#);
        writeln!(list, "({name:?}, Kind::{kind}, include_bytes!({wasm})),")?;
    }
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("stock.rs"), format!("&[{list}]"))?;

    println!("cargo::rerun-if-changed={STAND_IN}");
    fs::write(Path::new(&out).join("stand_in.wasm"), wat::parse_file(STAND_IN)?)?;
    Ok(())
}
