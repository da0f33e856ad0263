"""Launches Fitlens: the window, or `fitlens run` without one."""

import sys
from pathlib import Path


def _find_packages() -> None:
    installed = Path(__file__).with_name("fitlens-app")
    if installed.is_dir() and str(installed) not in sys.path:
        sys.path.insert(0, str(installed))


def __getattr__(name: str) -> type:
    """Serves `from fitlens import Blend` to exported scripts, without slowing the launch."""
    if name != "Blend":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    _find_packages()
    from engine.models.blend import Blend

    return Blend


def main() -> int:
    _find_packages()
    from gui.launch import launch

    return launch(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
