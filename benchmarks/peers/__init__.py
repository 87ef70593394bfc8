"""Peers that run on another Python: each script reads JSON on standard input, and prints JSON."""

import json
import os
import subprocess
from pathlib import Path


def ask_peer(name, **request):
    if not (python := os.environ.get("PEER_PYTHON")):
        raise SystemExit("Set PEER_PYTHON to a Python that has benchmarks/peers/requirements.txt installed.")
    script = Path(__file__).with_name(f"run_{name}.py")
    done = subprocess.run(
        [python, script], input=json.dumps(request, default=str), capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])
