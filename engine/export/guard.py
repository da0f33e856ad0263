"""The one guard that every exported file passes, on the command line and in the window."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from engine.runtime.errors import InputError
from engine.runtime.files import check_writable, content_of, same_file, write_all


def script_companions(script: Path) -> tuple[Path, Path]:
    """The data and the split, which are written beside an exported script."""
    return script.with_name(f"{script.stem}_data.csv"), script.with_name(f"{script.stem}_split.csv")


@dataclass(frozen=True)
class ExportGuard:
    inputs: tuple[Path, ...]  # The study and the tables that are read. They are never replaced.
    confirmed: tuple[Path, ...] = ()  # The user has named these, or agreed to replace them.
    remedy: str = "Choose another name."  # Told to the user if any other file already exists.

    def check(self, paths: Collection[Path]) -> None:
        """Refuse a path that cannot be written, or that is an input or another output."""
        taken, script = list(self.inputs), any(path.suffix.lower() == ".py" for path in paths)
        for path in paths:
            check_writable(path)
            if any(same_file(path, other) for other in taken):
                raise InputError(
                    "A script writes two CSV files, which are named after it. "
                    * script
                    + f"{path} would be written, but is also an input or another output. "
                    "Choose another name."
                )
            taken.append(path)

    def write(self, files: Mapping[Path, bytes]) -> None:
        """Write all of the files or none. An unconfirmed file may exist only with this content."""
        self.check(files)
        changed = dict(files)
        for path, content in files.items():
            if path.exists() and path not in self.confirmed:
                if content_of(path) != content:
                    raise InputError(f"{path} already exists, and would be replaced. {self.remedy}")
                del changed[path]
        write_all(changed)
