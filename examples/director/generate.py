"""Generates the stubs that a director needs from proto/, here or in the folder given."""

import subprocess
import sys
import sysconfig
from pathlib import Path

HERE = Path(__file__).resolve().parent
FOLDER = sys.argv[1] if len(sys.argv) > 1 else HERE
PROTOC = [sys.executable, "-m", "grpc_tools.protoc", f"-I{HERE.parents[1] / 'proto'}"]
SCRIPTS = Path(sysconfig.get_path("scripts"))

routes = ["google/api/annotations.proto", "google/api/http.proto"]
subprocess.run([*PROTOC, f"--python_out={FOLDER}", *routes], check=True)

api = ["matchwright/v1/backend.proto", "matchwright/v1/messages.proto"]
code = [f"--{kind}_out={FOLDER}" for kind in ("python", "grpc_python")]
types = [f"--{kind}_out=quiet:{FOLDER}" for kind in ("mypy", "mypy_grpc")]
plugins = [f"--plugin={SCRIPTS / f'protoc-gen-{kind}'}" for kind in ("mypy", "mypy_grpc")]
subprocess.run([*PROTOC, *plugins, *code, *types, *api], check=True)
