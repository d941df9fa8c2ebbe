"""``python -m benchmarks [NAME ...]`` prints each benchmark's table. With no name, all run."""

import os
import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import pandas as pd

NAMES = [
    path.stem
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if re.search(r"^def run\(", path.read_text("utf-8"), re.M)
]

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"No benchmark {', '.join(unknown)}: choose from {', '.join(NAMES)}.")
with tempfile.TemporaryDirectory() as cache:
    os.environ["FAIRVIZ_DATA_DIR"] = cache
    for name in sys.argv[1:] or NAMES:
        table = pd.DataFrame(import_module(f"benchmarks.{name}").run())
        print(
            f"\n## {name}\n\n{table.to_string(index=False, na_rep='', float_format='{:.4g}'.format)}",
            flush=True,
        )
