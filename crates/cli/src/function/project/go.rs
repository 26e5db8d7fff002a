//! Building with Go.

use std::path::Path;

use anyhow::bail;

use super::toolchain::{answer, core_module, release, tool};
use crate::reply::Failed;

/// The first that can export a function to WebAssembly.
const OLDEST_GO: &str = "1.24";

pub(super) fn build(folder: &Path) -> anyhow::Result<Vec<u8>> {
    let get = format!("get Go {OLDEST_GO} or later from https://go.dev/dl");
    let Some(banner) = answer(tool("go", folder).args(["env", "GOVERSION"])) else {
        bail!(Failed(format!("go is not installed, or `go version` fails in this project; {get}")));
    };
    let version = banner.trim_start_matches("go");
    if release(version).is_some_and(|ours| Some(ours) < release(OLDEST_GO)) {
        bail!(Failed(format!("Go {version} is too old; {get}")));
    }

    let mut go = tool("go", folder);
    go.envs([("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")]);
    // Without its paths and its commit, the same source gives the same module anywhere.
    go.args(["build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s"]);
    core_module(&mut go, folder)
}
