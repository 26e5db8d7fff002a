//! `fn new` and `fn build`: a project of one's own, outside this repository.

mod build;
mod cpp;
mod go;
mod new;
mod python;
mod rust;
mod template;
mod toolchain;
mod typescript;

pub(super) use self::{
    build::{Args as BuildArgs, build},
    new::{Args as NewArgs, new},
};

const MODULE_FILE: &str = "function.wasm";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Language {
    Rust,
    Python,
    Go,
    #[value(alias = "ts")]
    Typescript,
    #[value(alias = "c++")]
    Cpp,
}
