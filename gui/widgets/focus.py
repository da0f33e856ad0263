"""The order of the Tab key. Qt uses the order of creation, which puts each new card last."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget


def order_tabs(root: QWidget) -> None:
    for first, second in pairwise(_focusable(root)):
        QWidget.setTabOrder(first, second)


def _focusable(widget: QWidget) -> Iterator[QWidget]:
    if not widget.isVisible():
        return
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
        return
    layout = widget.layout()
    for child in _children_by_position(widget) if layout is None else _layout_widgets(layout):
        yield from _focusable(child)


def _children_by_position(widget: QWidget) -> list[QWidget]:
    if isinstance(widget, QScrollArea):
        # Its other children are not listed: if Python wraps and then drops a scroll area's inner
        # containers, PySide wrongly treats the scroll bars as deleted.
        return list(filter(None, [widget.widget()]))
    children = [each for each in widget.children() if isinstance(each, QWidget)]
    return sorted(children, key=lambda each: (each.y(), each.x()))


def _layout_widgets(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        if (widget := item.widget()) is not None:
            yield widget
        elif (inner := item.layout()) is not None:
            yield from _layout_widgets(inner)
