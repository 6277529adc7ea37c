"""Every ratio beside its baseline: `python -m benchmarks`."""

import subprocess
import sys

for name in ("pipeline_speed", "coloring_speed", "training_speed", "sections_speed", "annotate_speed", "load"):
    # A process each, so that one's thread settings and memory do not touch the next.
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
    print()
