"""The order of the Tab key. Qt's own is that of creation, which puts each new card last."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget


def order_tabs(whole: QWidget) -> None:
    for first, second in pairwise(_stops(whole)):
        QWidget.setTabOrder(first, second)


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if not widget.isVisible():
        return
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
        return
    layout = widget.layout()
    for child in _loose(widget) if layout is None else _laid_out(layout):
        yield from _stops(child)


def _loose(widget: QWidget) -> list[QWidget]:
    if isinstance(widget, QScrollArea):
        # Once Python has seen and dropped Qt's inner containers, PySide takes the bars for deleted.
        return list(filter(None, [widget.widget()]))
    children = [each for each in widget.children() if isinstance(each, QWidget)]
    return sorted(children, key=lambda each: (each.y(), each.x()))


def _laid_out(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        if (widget := item.widget()) is not None:
            yield widget
        elif (inner := item.layout()) is not None:
            yield from _laid_out(inner)
