"""Generates the stubs of Open Match's API from proto/."""

import argparse
import subprocess
import sys
import sysconfig
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROTO = HERE.parent.parent / "proto"


def protoc(files: str, *options: str) -> None:
    sources = sorted(str(path) for path in PROTO.glob(files))
    command = [sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={PROTO}"]
    subprocess.run([*command, *options, *sources], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=HERE)
    folder = parser.parse_args().folder

    protoc("google/api/*.proto", f"--python_out={folder}")
    options = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
    for plugin in ("mypy", "mypy_grpc"):
        program = Path(sysconfig.get_path("scripts"), f"protoc-gen-{plugin}")
        options += [f"--plugin={program}", f"--{plugin}_out=quiet:{folder}"]
    protoc("api/*.proto", *options)


if __name__ == "__main__":
    main()
