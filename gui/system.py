"""What Qt needs of a Linux system. It aborts without them, so they are checked beforehand."""

import ctypes
import os
import sys

from engine import RESOURCES

# Each line: Debian's package, the library in it, and whether it is needed always or for X11.
PACKAGES = RESOURCES / "debian-packages.txt"


def missing_for_window() -> str:
    """Why no window can open here, with the remedy; empty if one can."""
    if sys.platform != "linux":
        return ""
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    on_x11 = platform == "xcb"
    if problem := missing_libraries(on_x11):
        return problem
    if on_x11 and not _display_answers():
        return (
            "There is no display to open the window on. Start Fitlens from a desktop, "
            "or work without a window: fitlens run FILE"
        )
    return ""


def missing_libraries(on_x11: bool = False) -> str:
    """A message that names any missing libraries. Even an off-screen report needs some."""
    if sys.platform != "linux":
        return ""
    needs = (line.split() for line in PACKAGES.read_text().splitlines())
    missing = [
        package
        for package, library, when in needs
        if (on_x11 or when == "always") and not _loads(library)
    ]
    if not missing:
        return ""
    return (
        "Qt lacks system libraries. On Debian or Ubuntu, install them with: "
        f"sudo apt-get install {' '.join(missing)}"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    # Left open: a server whose last client leaves may reset just as Qt connects.
    return bool(x11.XOpenDisplay(None))
