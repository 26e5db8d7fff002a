//! Several studios on one deployment.

mod allow_list;
mod binaries;
mod bulk;
mod commands;
mod databases;
mod directing;
mod eviction;
mod frozen;
mod isolation;
#[cfg(target_os = "linux")]
mod limits;
mod mock;
mod monitoring;
mod purge;
mod quotas;
mod reloads;
mod results;
mod rig;
mod support;
mod tls;
mod tokens;
mod walk;
