"""How the window looks, in light and dark."""

from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon
from PySide6.QtWidgets import QApplication

from engine import RESOURCES
from gui.theme.colours import DARK, LIGHT, Theme

APPEARANCES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}
# Font sizes are multiples of the system's.
SCALES = {"small": 0.92, "large": 1.12, "headline": 1.4, "display": 2.2}
OPACITIES = {"wash": 0.11, "line": 0.2, "edge": 0.38}


def icon() -> QIcon:
    return QIcon(str(RESOURCES / "icon.svg"))


def theme_in_use() -> Theme:
    return DARK if QGuiApplication.palette().window().color().lightnessF() < 0.5 else LIGHT


def _system_theme() -> Theme:
    """The system's colour scheme or, if it reports none, the one that its palette suggests."""
    scheme = QGuiApplication.styleHints().colorScheme()
    return {Qt.ColorScheme.Dark: DARK, Qt.ColorScheme.Light: LIGHT}.get(scheme) or theme_in_use()


def _tint(theme: Theme, key: str) -> QColor:
    """A card's background. It is opaque, since a translucent colour over grey looks muddy."""
    return QColor.fromHslF(
        theme.colour(key).hslHueF(), *(0.25, 0.18) if theme.dark else (0.9, 0.955)
    )


def style_sheet(theme: Theme) -> str:
    values = {name: value for name, value in vars(theme).items() if isinstance(value, str)}
    for key in ("accent", "good", "warning", "bad", "muted"):
        for name, opacity in OPACITIES.items():
            values[f"{key}_{name}"] = theme.colour(key, opacity).name(QColor.NameFormat.HexArgb)
        values[f"{key}_tint"] = _tint(theme, key).name()
    values["faint"] = theme.colour("muted", 0.6).name(QColor.NameFormat.HexArgb)
    size = QGuiApplication.font().pointSizeF()
    values |= {name: f"{size * scale:.1f}pt" for name, scale in SCALES.items()}
    values["images"] = (RESOURCES / "theme").as_posix()
    values["tick"] = "tick-dark" if theme.dark else "tick-light"
    return Template((RESOURCES / "theme" / "window.qss").read_text("utf-8")).substitute(values)


class Appearance(QObject):
    """Keeps the application in the chosen theme, or in the system's."""

    changed = Signal()

    def __init__(self, choice: str, parent: QObject) -> None:
        super().__init__(parent)
        # This is read now, since `apply` replaces the system's palette.
        self._system = _system_theme()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow)
        self.choice = choice if choice in APPEARANCES else "system"

    @property
    def theme(self) -> Theme:
        return {"light": LIGHT, "dark": DARK}.get(self.choice, self._system)

    def choose(self, choice: str) -> None:
        self.choice = choice
        self.apply()

    def apply(self) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        sheet = style_sheet(self.theme)
        if sheet != application.styleSheet():
            application.setPalette(self.theme.palette())
            application.setStyleSheet(sheet)
        self.changed.emit()

    def _follow(self) -> None:
        self._system = _system_theme()
        self.apply()
