"""A column between splitting and typing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.runtime.arrays import Floats, Index, Mask


@dataclass(frozen=True, eq=False)
class Cells:
    """Either all `text`, or `numbers` with `text` for the few `odd` rows that hold something
    else. Text is stripped, and null where empty."""

    text: pl.Series
    numbers: Floats | None = None
    odd: Index | None = None

    def rows_of(self, chosen: pl.Series) -> Index:
        """The rows of the chosen entries of `text`."""
        at = np.flatnonzero(chosen.fill_null(False).to_numpy())
        return at if self.odd is None else self.odd[at]

    def last(self, count: int) -> list[str]:
        """The last cells, as text."""
        if self.numbers is None or self.odd is None:
            return self.text.tail(count).fill_null("").to_list()
        cells = ["" if value != value else repr(value) for value in self.numbers[-count:].tolist()]
        start = len(self.numbers) - len(cells)
        for at in range(int(np.searchsorted(self.odd, start)), len(self.odd)):
            cells[self.odd[at] - start] = self.text[at]
        return cells

    @property
    def is_empty(self) -> bool:
        if self.text.count():
            return False
        return self.numbers is None or bool(
            np.isnan(self.numbers[0]) and np.isnan(self.numbers).all()
        )

    def keeping(self, kept: Mask) -> "Cells":
        if self.numbers is None or self.odd is None:
            return Cells(self.text.filter(kept))
        count = int(kept.sum())
        if kept[:count].all():  # Only the end goes, which needs no copy.
            odd = self.odd[self.odd < count]
            return Cells(self.text.head(len(odd)), self.numbers[:count], odd)
        staying = kept[self.odd]
        odd = self.odd[staying]
        odd = odd - np.searchsorted(np.flatnonzero(~kept), odd)
        return Cells(self.text.filter(staying), self.numbers[kept], odd)
