//! Compiles the `.proto` files with protox, so that building needs no system `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

const FILES: &[&str] = &[
    "api/backend.proto",
    "api/evaluator.proto",
    "api/extensions.proto",
    "api/frontend.proto",
    "api/matchfunction.proto",
    "api/query.proto",
    "matchwright/v1/backend.proto",
    "matchwright/v1/backfills.proto",
    "matchwright/v1/bulk.proto",
    "matchwright/v1/console.proto",
    "matchwright/v1/frontend.proto",
    "matchwright/v1/history.proto",
    "matchwright/v1/operator.proto",
    "matchwright/v1/registry.proto",
    "matchwright/v1/staff.proto",
    "matchwright/v1/tokens.proto",
    "matchwright/v1/traffic.proto",
    // Not imported by ours, but Open Match's JSON gateway resolves them inside an `Any`.
    "google/protobuf/field_mask.proto",
    "google/protobuf/wrappers.proto",
];

fn main() -> Result<(), Box<dyn Error>> {
    for folder in ["agones", "api", "google", "matchwright"] {
        println!("cargo::rerun-if-changed={folder}");
    }

    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_imports(true).include_source_info(true);
    compiler.open_files(FILES)?;

    // Encoded by protox itself: a round trip through prost would drop the HTTP routes.
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;

    // Only called, never served, so it stays out of the descriptors that reflection offers.
    compiler.open_file("agones/allocation.proto")?;

    let mut config = tonic_prost_build::Config::new();
    // Sorted maps give equal messages equal bytes, which keeps runs repeatable.
    config.btree_map(["."]);
    config.enable_type_names();
    config.type_name_domain(["."], "type.googleapis.com");
    tonic_prost_build::configure()
        .codec_path("crate::codec::Frugal")
        .compile_fds_with_config(compiler.file_descriptor_set(), config)?;
    Ok(())
}
