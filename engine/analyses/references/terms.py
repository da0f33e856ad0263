"""A sum of a few well-chosen terms: powers, products, kinks, steps, bumps and waves.

Terms are added, swapped and dropped one at a time, as in adaptive regression splines. Each must
raise the likelihood by more than a BIC-like penalty, so columns of noise seldom get in.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from engine import policy
from engine.runtime.arrays import Floats, Mask
from engine.runtime.jobs import BUSY, Job


@dataclass(frozen=True, eq=False)
class BasisFunction:
    """A function of (column − centre) / width."""

    name: str
    of: Callable[[Floats], Floats]
    penalty: float  # On the scale of deviance; the choice of a column costs extra.
    centres: int = 0  # How many quantiles are tried.
    widths: tuple[float, ...] = (1.0,)


LINE = BasisFunction("line", lambda u: u, 2)
PRODUCT = BasisFunction("product", lambda u: u, 3)
WAVE = BasisFunction("wave", np.sin, 12, 0, tuple(1 / np.arange(1.0, 12, 0.75)))
SQUARE = BasisFunction("square", np.square, 3)
CUBE = BasisFunction("cube", lambda u: u * u * u, 4)
KINK = BasisFunction("kink", lambda u: np.maximum(u, 0), 7, 9)
STEP = BasisFunction("step", np.sign, 10, 19)
SIGMOID = BasisFunction("sigmoid", np.tanh, 9, 5, (0.3, 1.0))
BUMP = BasisFunction("bump", lambda u: 1 / np.square(1 + u * u / 2), 10, 7, (0.3, 1.0))
CURVES = (SQUARE, CUBE, KINK, STEP, SIGMOID, BUMP, WAVE)
# A greedy search is stuck with its first choices, so it starts from several sets of shapes.
STARTING_SHAPES = (CURVES, (SQUARE, CUBE, KINK), (STEP,), (WAVE,))


@dataclass(frozen=True)
class BasisTerm:
    shape: BasisFunction
    columns: tuple[int, ...]  # Multiplied together.
    centre: float = 0.0
    width: float = 1.0


def term_values(terms: Sequence[BasisTerm], x: Floats) -> Floats:
    """The (terms, rows) values of the terms on (columns, rows) data."""
    values = np.empty((len(terms), x.shape[1]))
    for row, term in zip(values, terms, strict=True):
        first, *others = term.columns
        u = x[first] * x[others[0]] if others else x[first]
        row[:] = term.shape.of(((u - term.centre) / term.width).astype(np.float32))
    return values


def _dictionary(x: Floats, nonlinear: Sequence[int]) -> Iterator[BasisTerm]:
    yield from (BasisTerm(LINE, (column,)) for column in range(len(x)))
    yield from (BasisTerm(PRODUCT, pair) for pair in combinations(nonlinear, 2))
    for column in nonlinear:
        ordered = np.sort(x[column])
        if np.count_nonzero(np.diff(ordered)) < 2:
            continue
        for shape in CURVES:
            places = np.arange(1, shape.centres + 1) * len(ordered) // (shape.centres + 1)
            # Just off the data's values, so that no row lies exactly on a step.
            centres = np.unique(ordered[places]) + 1e-5 if shape.centres else [0.0]
            for centre, width in product(centres, shape.widths):
                for phase in (0, 1, 2) if shape is WAVE else (0,):
                    yield BasisTerm(shape, (column,), centre + phase * width * np.pi / 3, width)


class _TermSearch:
    def __init__(self, x: Floats, y: Floats, nonlinear: Sequence[int]) -> None:
        self.x, self.y = x, y
        self.rounding = policy.TERM_ROUNDING_SHARE * float(self.y @ self.y) or 1.0
        self.dictionary = list(_dictionary(x, nonlinear))
        self.values = self.centred(self.dictionary)
        self.squares = np.einsum("ij,ij->i", self.values, self.values)
        self.penalties = np.array([self.penalty(term) for term in self.dictionary])
        self.dots_with_y = self.values @ self.y
        # A term's centred values, and their dot products with the dictionary's.
        self.known: dict[BasisTerm, tuple[Floats, Floats]] = {}

    def centred(self, terms: Sequence[BasisTerm]) -> Floats:
        values = term_values(terms, self.x)
        values -= values.mean(axis=1, keepdims=True)
        return values

    def penalty(self, term: BasisTerm) -> float:
        choices = 1.0 if term.shape is LINE else 2.0 * len(term.columns) ** 0.5
        return float(term.shape.penalty + choices * np.log(len(self.x)))

    def cost(self, terms: Sequence[BasisTerm]) -> float:
        """The deviance of a least-squares fit on these terms, plus their penalties."""
        values = self.centred(terms).T
        residual = self.y - values @ np.linalg.lstsq(values, self.y)[0]
        deviance = (len(residual) - 2) * math.log(residual @ residual + self.rounding)
        return deviance + sum(map(self.penalty, terms))

    def best_addition(
        self, terms: Sequence[BasisTerm], allowed: Mask, dropped: BasisTerm | None
    ) -> tuple[BasisTerm, float]:
        """The best term to add to these, and its gain: the fall in deviance less its penalty."""
        for term in terms:
            if term not in self.known:
                values = self.centred([term])[0]
                self.known[term] = values, self.values @ values
        chosen, overlaps = (
            np.reshape([self.known[term][at] for term in terms], (len(terms), size))
            for at, size in enumerate((len(self.y), len(self.dictionary)))
        )
        gram = chosen @ chosen.T
        whiten = np.linalg.inv(np.linalg.cholesky(gram + 1e-12 * np.diag(np.diag(gram))))
        basis, overlaps = whiten @ chosen, whiten @ overlaps
        fitted = basis @ self.y
        residual = self.y - fitted @ basis
        total = residual @ residual + self.rounding

        def gain(along: Floats, squares: Floats, overlaps: Floats) -> Floats:
            new = squares - np.square(overlaps).sum(axis=0)
            new[~(new > policy.COLLINEAR_SHARE * squares)] = np.inf
            share: Floats = np.square(along) / new / total
            return -(len(residual) - 2 * len(terms) - 2) * np.log(np.maximum(1 - share, 1e-12))

        def gain_of(values: Floats) -> Floats:
            values = values - values.mean(axis=1, keepdims=True)
            return gain(values @ residual, np.einsum("ij,ij->i", values, values), basis @ values.T)

        net = gain(self.dots_with_y - fitted @ overlaps, self.squares, overlaps) - self.penalties
        net[~allowed] = -np.inf
        starts = dict.fromkeys(filter(None, [self.dictionary[int(net.argmax())], dropped]))
        found = (self._refined(term, gain_of) for term in starts)
        return max(found, key=lambda pair: pair[1])

    def _refined(
        self, term: BasisTerm, gain_of: Callable[[Floats], Floats]
    ) -> tuple[BasisTerm, float]:
        """The term with its centre and width tuned on ever finer grids, and its gain."""
        shape, wide = term.shape, len(term.shape.widths) > 1
        if not (shape.centres or wide):
            return term, float(gain_of(term_values([term], self.x))[0]) - self.penalty(term)
        # The unchanged term comes first, so that it wins a tie.
        moves = np.array([0, -1, 1, -2, 2]) if wide else np.array([0, *range(-6, 7)]) / 3
        along, across = (each.ravel() for each in np.meshgrid(moves, moves if wide else [0]))
        column = self.x[term.columns[0]].astype(np.float32)
        for size in (1, 1 / 3, 1 / 9) if wide else (1, 1 / 6, 1 / 36):
            centres = term.centre + size * along * (0.3 * term.width if wide else 0.15)
            log_step = 0.2 * term.width if shape is WAVE else 0.3
            widths = term.width * np.exp(size * across * log_step)
            u = (column - centres[:, None].astype(np.float32)) / widths[:, None].astype(np.float32)
            gains = gain_of(shape.of(u).astype(float))
            best = int(gains.argmax())
            term = replace(term, centre=float(centres[best]), width=min(float(widths[best]), 5))
        return term, float(gains[best]) - self.penalty(term)


def _stepwise(
    search: _TermSearch, terms: list[BasisTerm], curves: Sequence[BasisFunction]
) -> Job[list[BasisTerm]]:
    """Forward selection from these terms, then one pass that replaces or drops each. Returns the
    terms by falling gain."""
    allowed = np.array([term.shape in (LINE, PRODUCT, *curves) for term in search.dictionary])
    terms, useless = list(terms), 0
    most = min(policy.MOST_TERMS, len(search.y) // 4)
    while useless < policy.TERM_PATIENCE and len(terms) < most:
        term, net = search.best_addition(terms, allowed, None)
        if net + search.penalty(term) < 1:
            break
        useless = 0 if net > 0 else useless + 1
        terms.append(term)
        yield BUSY
    gains: dict[BasisTerm, float] = {}
    for old in terms[:]:
        terms.remove(old)
        term, net = search.best_addition(terms, allowed, old)
        if net > 0:
            terms.append(term)
            gains[term] = net
        yield BUSY
    return sorted(terms, key=lambda term: -gains[term])


def choose_terms(x: Floats, y: Floats, nonlinear: Sequence[int]) -> Job[list[BasisTerm]]:
    """From standardised columns, with rows in random order. `nonlinear` are the columns that may
    get nonlinear terms, the strongest first. Returns the terms by falling gain."""
    rows = slice(policy.TERM_SEARCH_ROWS)
    x, y = np.ascontiguousarray(x[rows].T), y[rows] - y[rows].mean()
    search = _TermSearch(x, y / (np.abs(y).max() or 1.0), nonlinear[: policy.NONLINEAR_COLUMNS])
    begun, ended = [], []
    for curves in STARTING_SHAPES:
        begun.append((yield from _stepwise(search, [], curves)))
    for terms in sorted(begun, key=search.cost)[: policy.TERM_SEARCHES_FINISHED]:
        ended.append((yield from _stepwise(search, terms, CURVES)))
    return (yield from _stepwise(search, min(ended, key=search.cost), CURVES))
