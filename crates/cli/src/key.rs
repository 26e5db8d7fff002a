//! `matchwright key`, and the key that `serve` makes for itself.

use std::{fs, path::Path, process::ExitCode};

use anyhow::{Context, anyhow};
use matchwright_config::{KeyHash, Secret, Sources};
use matchwright_server::{
    DEFAULT_TENANT,
    data_folder::{self, KEY_HASH},
};
use serde_json::json;

use crate::{
    output::print,
    reply::{Format, Reply},
};

/// Make keys for tenants and operators
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a key, and show the config lines that let it in
    ///
    /// It calls no server and stores nothing. The flags only fill in the lines.
    New(New),
}

#[derive(clap::Args)]
struct New {
    /// Whose key it is
    #[arg(long, value_name = "NAME", default_value = "studio")]
    tenant: String,

    /// Make it an operator's key, which can act for any tenant
    #[arg(long, conflicts_with = "tenant")]
    operator: bool,

    /// What it may do; may be repeated
    #[arg(long, default_value = "game", value_delimiter = ',', value_parser = ["game", "director", "deploy", "support"])]
    role: Vec<String>,

    /// Its name in the audit list
    #[arg(long)]
    label: Option<String>,
}

pub(crate) fn main(Args { command: Command::New(args), format }: Args) -> ExitCode {
    format.finish(new(&args))
}

fn new(New { tenant, operator, role, label }: &New) -> anyhow::Result<Reply> {
    matchwright_config::check_name(tenant).map_err(|it| anyhow!("--tenant: {it}"))?;
    let key = Secret::generate();
    let hash = key.hash().to_string();
    let list =
        if *operator { "auth.operator_keys".into() } else { format!("tenants.{tenant}.keys") };
    let role = if let [one] = &role[..] { json!(one) } else { json!(role) };
    let mut lines =
        vec![format!("[[{list}]]"), format!("hash = \"{hash}\""), format!("role = {role}")];
    lines.extend(label.iter().map(|label| format!("label = {}", json!(label))));
    // So that what is pasted cannot be refused.
    Sources::default().toml(&lines.join("\n")).resolve()?;

    Ok(Reply::new(json!({"key": key.expose(), "hash": hash}))
        .line("The key, which is stored nowhere and cannot be shown again:")
        .line("")
        .line(format!("  {}", key.expose()))
        .line("")
        .line("For the servers' config, which they reread while they run:")
        .line("")
        .lines(lines))
}

/// The setting that lets in the folder's own key. If the folder has none, this makes and prints it.
pub(crate) fn own_setting(folder: Option<&Path>) -> anyhow::Result<String> {
    let new = Secret::generate();
    let (mut hash, file) = (new.hash(), folder.map(|folder| folder.join(KEY_HASH)));
    if let Some(folder) = folder {
        data_folder::create(folder)?;
        let kept = data_folder::keep(folder, KEY_HASH, &hash.to_string())?;
        hash = KeyHash::parse(&kept).ok_or_else(|| data_folder::damaged(folder, KEY_HASH))?;
    }
    if hash == new.hash() {
        let another = file
            .as_ref()
            .map_or("restart".into(), |it| format!("delete {} and restart", it.display()));
        let told = print(&format!(
            "This server's key, which cannot be shown again (for another, {another}):\n\n  {}\n",
            new.expose()
        ));
        // A key that nobody has seen would lock everyone out.
        told.inspect_err(|_| _ = file.map(fs::remove_file)).context("cannot print the new key")?;
    }
    Ok(format!(
        "tenants.{DEFAULT_TENANT}.keys=[{{ hash = '{hash}', role = ['game', 'director', 'deploy'] }}]"
    ))
}
