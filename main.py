"""Launches Fitlens: the window, or `fitlens run` without one."""

import sys
from pathlib import Path


def main() -> int:
    installed = Path(__file__).with_name("fitlens-app")
    if installed.is_dir():
        sys.path.insert(0, str(installed))
    from gui.launch import launch

    return launch(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
