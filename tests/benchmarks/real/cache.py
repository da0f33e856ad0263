"""Slow results, kept in the temporary folder from one run to the next."""

import os
import tempfile
from pathlib import Path

import joblib
import numpy as np


def cached(name, key, work):
    """The array that `work` returns. `key` holds everything that it depends on."""
    path = Path(tempfile.gettempdir(), "fitlens-real-cache", f"{name}-{joblib.hash(key)}.npy")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        # Renamed once complete, as another process may be asking for the same result.
        unfinished = path.with_suffix(f".{os.getpid()}.npy")
        np.save(unfinished, work())
        unfinished.replace(path)
    return np.load(path)
