"""Everything that Fitlens computes. Nothing here imports Qt."""

import os
from pathlib import Path

VERSION = "0.1.0"
RESOURCES = Path(__file__).parent.parent / "resources"

# After each call OpenBLAS's idle threads spin for 2**28 cycles, on cores that the workers and the
# window need. It reads this when numpy is first imported.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
