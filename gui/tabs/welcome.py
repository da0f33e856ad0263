"""The empty window: open or drop a table, go back to a recent file, or start from an example."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.data.examples.gallery import EXAMPLES, Example
from gui.actions.studies import Studies
from gui.theme.style import icon
from gui.widgets.controls import Button
from gui.widgets.layout import Box, Scroll, Stack, column, row
from gui.widgets.text import Label, Paragraph, set_tone, tooltip

TILE_COLUMNS = 3
MOST_RECENT_SHOWN = 6
CENTRED = Qt.AlignmentFlag.AlignCenter


class Tile(Button):
    def __init__(self, example: Example, action: Callable[[], object]) -> None:
        super().__init__("", action, "tile")
        self.setAccessibleName(example.title)
        self.setAccessibleDescription(example.summary)
        lines = (Paragraph(example.title, "strong"), Paragraph(example.summary, "small"))
        for line in lines:
            line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(layout := column(*lines, None, spacing=3))
        layout.setContentsMargins(14, 12, 14, 12)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)

    def sizeHint(self) -> QSize:
        return QSize(200, 5 * self.fontMetrics().height() + 12)


class Welcome(Scroll):
    def __init__(self, studies: Studies) -> None:
        self._studies = studies
        picture = Label()
        picture.setPixmap(icon().pixmap(52, 52))
        purpose = "See what limits your model: bias, variance, data mismatch or over-tuning."
        self.open = Button("Open a table…", studies.choose_and_open, "primary")
        heading = Label("Drop a table here", "title")
        formats = Paragraph("CSV, Excel, Parquet and more", "muted")
        for line in (heading, formats):
            line.setAlignment(CENTRED)
        buttons = row(None, self.open, Button("Paste cells", studies.paste), None)
        prompt = column(heading, formats, spacing=2)
        self._drop_target = Box(column(prompt, buttons, spacing=14), "drop", (16, 34))
        self._recent = Stack()
        brand = row(picture, Label("Fitlens", "display"), None, spacing=12)
        ways = (self._drop_target, self._outside_model_links(), self._recent)
        start = Box(column(brand, Paragraph(purpose, "muted"), *ways, None, spacing=16))
        start.setFixedWidth(46 * start.fontMetrics().horizontalAdvance("0"))
        tiles = QGridLayout()
        tiles.setSpacing(10)
        self.tiles: dict[str, Tile] = {}
        for at, example in enumerate(EXAMPLES):
            self.tiles[example.name] = Tile(example, partial(studies.open_example, example))
            tiles.addWidget(self.tiles[example.name], *divmod(at, TILE_COLUMNS))
        generate = Button("Generate your own data", studies.generate, "link")
        examples = row(Label("Or start from an example", "title"), None, generate)
        gallery = Box(column(examples, tiles, None, spacing=12), margins=(0, 14))
        both = Box(row(start, gallery, spacing=48))
        both.setMaximumWidth(1200)
        middle = row(None, both, None, spacing=0)
        middle.setStretch(1, 100)
        super().__init__(Box(column(None, middle, None), margins=(40, 20)))

    def _outside_model_links(self) -> QWidget:
        ways = (
            Button("Predictions…", self._studies.open_predictions, "link"),
            Button("Training history…", self._studies.open_logs, "link"),
            Button("Errors…", self._studies.type_errors, "link"),
        )
        lead = Paragraph("Trained a model elsewhere? Diagnose it from its:", "muted")
        return Box(column(lead, row(*ways, None, spacing=10), spacing=4))

    def await_drop(self, waiting: bool) -> None:
        set_tone(self._drop_target, "drop-ready" if waiting else "drop")

    def show_recent(self, paths: list[str]) -> None:
        self._recent.fill(paths, lambda: self._links(paths[:MOST_RECENT_SHOWN]))

    def _links(self, paths: list[str]) -> Iterator[QWidget]:
        if paths:
            yield Label("Recent", "title")
        for path in paths:
            link = Button(Path(path).name, partial(self._studies.open_path, path), "link")
            link.setToolTip(tooltip(path))
            yield link
