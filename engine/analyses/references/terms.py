"""A sum of a few well-chosen terms: powers, products, kinks, steps, bumps and waves.

Terms are added, swapped and dropped one at a time, as in adaptive regression splines. Each must
pay for the search that found it, so columns that say nothing cost almost nothing.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from engine.runtime.arrays import Floats, Mask
from engine.runtime.formatting import listed
from engine.runtime.jobs import BUSY, Job

SEARCH_ROWS = 2000
BENT_COLUMNS = 16
MOST_TERMS = 40
FINISHED = 2  # Of the openings.
PATIENCE = 2  # Some terms pay only together.
COLLINEAR = 1e-8
ROUNDING = 1e-10  # Of the target's variance: the terms are worked out in single precision.


@dataclass(frozen=True, eq=False)
class BasisFunction:
    """A function of (column − centre) / width."""

    wording: str
    of: Callable[[Floats], Floats]
    price: float  # In twice the log-likelihood, besides that of choosing the column.
    centres: int = 0  # How many quantiles are tried.
    widths: tuple[float, ...] = (1.0,)


LINE = BasisFunction("", lambda u: u, 2)
PRODUCT = BasisFunction("the product of", lambda u: u, 3)
WAVE = BasisFunction("a wave in", np.sin, 12, 0, tuple(1 / np.arange(1.0, 12, 0.75)))
SQUARE = BasisFunction("the square of", np.square, 3)
CUBE = BasisFunction("the cube of", lambda u: u * u * u, 4)
KINK = BasisFunction("a kink in", lambda u: np.maximum(u, 0), 7, 9)
STEP = BasisFunction("a step in", np.sign, 10, 19)
RISE = BasisFunction("an S-curve in", np.tanh, 9, 5, (0.3, 1.0))
BUMP = BasisFunction("a bump in", lambda u: 1 / np.square(1 + u * u / 2), 10, 7, (0.3, 1.0))
BENDS = (SQUARE, CUBE, KINK, STEP, RISE, BUMP, WAVE)
# A greedy search clings to its first rough guesses, so it is begun in several ways.
OPENINGS = (BENDS, (SQUARE, CUBE, KINK), (STEP,), (WAVE,))


@dataclass(frozen=True)
class BasisTerm:
    shape: BasisFunction
    columns: tuple[int, ...]  # Multiplied together.
    centre: float = 0.0
    width: float = 1.0

    def idea(self, names: Mapping[int, str]) -> str:
        """Such as “the square of x”; empty for a column as it is."""
        if self.shape is LINE:
            return ""
        return f"{self.shape.wording} {listed(sorted(names[column] for column in self.columns))}"


def term_values(terms: Sequence[BasisTerm], x: Floats) -> Floats:
    """(terms, rows), from (columns, rows)."""
    values = np.empty((len(terms), x.shape[1]))
    for row, term in zip(values, terms, strict=True):
        first, *others = term.columns
        u = x[first] * x[others[0]] if others else x[first]
        row[:] = term.shape.of(((u - term.centre) / term.width).astype(np.float32))
    return values


def _dictionary(x: Floats, bent: Sequence[int]) -> Iterator[BasisTerm]:
    yield from (BasisTerm(LINE, (column,)) for column in range(len(x)))
    yield from (BasisTerm(PRODUCT, pair) for pair in combinations(bent, 2))
    for column in bent:
        ordered = np.sort(x[column])
        if np.count_nonzero(np.diff(ordered)) < 2:
            continue
        for shape in BENDS:
            places = np.arange(1, shape.centres + 1) * len(ordered) // (shape.centres + 1)
            # Just off the data's values, where a step would have no side.
            centres = np.unique(ordered[places]) + 1e-5 if shape.centres else [0.0]
            for centre, width in product(centres, shape.widths):
                for phase in (0, 1, 2) if shape is WAVE else (0,):
                    yield BasisTerm(shape, (column,), centre + phase * width * np.pi / 3, width)


class _Search:
    def __init__(self, x: Floats, y: Floats, bent: Sequence[int]) -> None:
        self.x, self.y = x, y
        self.rounding = ROUNDING * float(self.y @ self.y) or 1.0
        self.dictionary = list(_dictionary(x, bent))
        self.values = self.centred(self.dictionary)
        self.squares = np.einsum("ij,ij->i", self.values, self.values)
        self.prices = np.array([self.price(term) for term in self.dictionary])
        self.with_y = self.values @ self.y
        self.known: dict[
            BasisTerm, tuple[Floats, Floats]
        ] = {}  # Values, and those with the dictionary.

    def centred(self, terms: Sequence[BasisTerm]) -> Floats:
        values = term_values(terms, self.x)
        values -= values.mean(axis=1, keepdims=True)
        return values

    def price(self, term: BasisTerm) -> float:
        choices = 1.0 if term.shape is LINE else 2.0 * len(term.columns) ** 0.5
        return float(term.shape.price + choices * np.log(len(self.x)))

    def cost(self, terms: Sequence[BasisTerm]) -> float:
        """What these terms leave unexplained, and their price."""
        values = self.centred(terms).T
        left = self.y - values @ np.linalg.lstsq(values, self.y)[0]
        return (len(left) - 2) * math.log(left @ left + self.rounding) + sum(map(self.price, terms))

    def best_beside(
        self, terms: Sequence[BasisTerm], allowed: Mask, rival: BasisTerm | None
    ) -> tuple[BasisTerm, float]:
        """The term that adds most to these, and its worth less its price."""
        for term in terms:
            if term not in self.known:
                values = self.centred([term])[0]
                self.known[term] = values, self.values @ values
        chosen, links = (
            np.reshape([self.known[term][at] for term in terms], (len(terms), size))
            for at, size in enumerate((len(self.y), len(self.dictionary)))
        )
        gram = chosen @ chosen.T
        whiten = np.linalg.inv(np.linalg.cholesky(gram + 1e-12 * np.diag(np.diag(gram))))
        basis, links = whiten @ chosen, whiten @ links
        fitted = basis @ self.y
        left = self.y - fitted @ basis
        total = left @ left + self.rounding

        def worth(along: Floats, squares: Floats, links: Floats) -> Floats:
            new = squares - np.square(links).sum(axis=0)
            share = np.square(along) / np.where(new > COLLINEAR * squares, new, np.inf) / total
            return -(len(left) - 2 * len(terms) - 2) * np.log(np.maximum(1 - share, 1e-12))

        def worth_of(values: Floats) -> Floats:
            values = values - values.mean(axis=1, keepdims=True)
            return worth(values @ left, np.einsum("ij,ij->i", values, values), basis @ values.T)

        net = worth(self.with_y - fitted @ links, self.squares, links) - self.prices
        net[~allowed] = -np.inf
        starts = dict.fromkeys(filter(None, [self.dictionary[int(net.argmax())], rival]))
        found = (self._refined(term, worth_of) for term in starts)
        return max(found, key=lambda pair: pair[1])

    def _refined(
        self, term: BasisTerm, worth_of: Callable[[Floats], Floats]
    ) -> tuple[BasisTerm, float]:
        """Its centre and width are searched on ever finer grids."""
        shape, wide = term.shape, len(term.shape.widths) > 1
        if not (shape.centres or wide):
            return term, float(worth_of(term_values([term], self.x))[0]) - self.price(term)
        # The first of equals wins, so the term itself comes first.
        moves = np.array([0, -1, 1, -2, 2]) if wide else np.array([0, *range(-6, 7)]) / 3
        along, across = (each.ravel() for each in np.meshgrid(moves, moves if wide else [0]))
        column = self.x[term.columns[0]].astype(np.float32)
        for size in (1, 1 / 3, 1 / 9) if wide else (1, 1 / 6, 1 / 36):
            centres = term.centre + size * along * (0.3 * term.width if wide else 0.15)
            widths = term.width * np.exp(
                size * across * (0.2 * term.width if shape is WAVE else 0.3)
            )
            u = (column - centres[:, None].astype(np.float32)) / widths[:, None].astype(np.float32)
            worths = worth_of(shape.of(u).astype(float))
            best = int(worths.argmax())
            term = replace(term, centre=float(centres[best]), width=min(float(widths[best]), 5))
        return term, float(worths[best]) - self.price(term)


def _grown(
    search: _Search, terms: list[BasisTerm], bends: Sequence[BasisFunction]
) -> Job[list[BasisTerm]]:
    """With the terms added that pay, and then each in turn bettered or dropped. The most valuable
    come first."""
    allowed = np.array([term.shape in (LINE, PRODUCT, *bends) for term in search.dictionary])
    terms, unpaid = list(terms), 0
    while unpaid < PATIENCE and len(terms) < min(MOST_TERMS, len(search.y) // 4):
        term, net = search.best_beside(terms, allowed, None)
        if net + search.price(term) < 1:
            break
        unpaid = 0 if net > 0 else unpaid + 1
        terms.append(term)
        yield BUSY
    worths: dict[BasisTerm, float] = {}
    for old in terms[:]:
        terms.remove(old)
        term, net = search.best_beside(terms, allowed, old)
        if net > 0:
            terms.append(term)
            worths[term] = net
        yield BUSY
    return sorted(terms, key=lambda term: -worths[term])


def choose_terms(x: Floats, y: Floats, bent: Sequence[int]) -> Job[list[BasisTerm]]:
    """From standardised columns, with rows in random order. `bent` are the columns that may bend,
    the most promising first. So are the terms."""
    x, y = np.ascontiguousarray(x[:SEARCH_ROWS].T), y[:SEARCH_ROWS] - y[:SEARCH_ROWS].mean()
    search = _Search(x, y / (np.abs(y).max() or 1.0), bent[:BENT_COLUMNS])
    begun, ended = [], []
    for bends in OPENINGS:
        begun.append((yield from _grown(search, [], bends)))
    for terms in sorted(begun, key=search.cost)[:FINISHED]:
        ended.append((yield from _grown(search, terms, BENDS)))
    return (yield from _grown(search, min(ended, key=search.cost), BENDS))
