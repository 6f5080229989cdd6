"""`python benchmarks [PART...]`: framescope beside the floor and its peers, against its targets.

Each part runs in a process of its own. Peers that are not installed are left out.
"""

import argparse
import os
import platform
import subprocess
import sys

PARTS = (
    "scopes",
    "tracing",
    "sampling",
    "estimates",
    "probes",
    "memory",
    "comparing",
    "files",
    "views",
    "frame_path",
    "gl_overlay",
    "sdl_overlay",
    "second_window",
    "thumbnails",
    "gpu_scope",
    "gpu_functions",
    "gpu_hosts",
    "whole_game",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts).difference(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    print(f"Python {platform.python_version()}, {platform.system()}, {os.cpu_count()} CPUs")
    codes = []
    for part in parts:
        print(f"\n{part}", flush=True)
        script = os.path.join(os.path.dirname(__file__), f"{part}.py")
        codes.append(subprocess.run([sys.executable, script]).returncode)
    sys.exit(any(codes))


main()
