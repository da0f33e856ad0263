"""The search for columns whose plain sum, difference or mean is the target."""

import numpy as np

from engine.runtime.arrays import Floats, Index

MOST_TERMS = 40
SEARCH_ROWS = 300
SPARE_ROWS = 5  # More rows than terms are needed, or any columns would fit.
EXACT = 1e-9
LEAST_T = 4  # A term is kept if its weight is this many standard errors from 0.


def propose_sum(x: Floats, y: Floats) -> tuple[Index, Floats] | None:
    """The columns and weights (±1, or all 1/k) of the plain sum or mean that is nearest to a sparse
    linear fit. The caller checks that it holds."""
    columns, rows = _complete(x)
    x, y = x[np.ix_(rows, columns)], y[rows]
    most = min(MOST_TERMS, len(columns), len(y) - SPARE_ROWS)
    if most < 2 or not np.ptp(y):
        return None
    x, y = x - x.mean(axis=0), y - y.mean()
    chosen = _backward(x, y, _forward(x, y, most))
    weights = np.linalg.lstsq(x[:, chosen], y)[0]
    # A few typos lend small weights to columns outside the sum, so those are ignored.
    whole = np.abs(np.abs(weights) - 1) < 0.1
    if whole.sum() > 1:
        return columns[chosen[whole]], np.sign(weights[whole])
    matters = np.abs(weights) * x[:, chosen].std(axis=0) > 0.01 * y.std()
    count = np.count_nonzero(matters)
    if count > 1 and (np.abs(weights[matters] * count - 1) < 0.1).all():
        return columns[chosen[matters]], np.full(count, 1 / count)
    return None


def _complete(x: Floats) -> tuple[Index, Index]:
    """Complete columns and rows, giving up the emptiest columns until enough rows remain."""
    missing = np.isnan(x)
    order = np.argsort(missing.sum(axis=0), kind="stable")
    whole_rows = np.logical_and.accumulate(~missing[:, order], axis=1)
    kept = np.count_nonzero(whole_rows.sum(axis=0) >= min(len(x) / 2, 2 * MOST_TERMS))
    return np.sort(order[:kept]), np.flatnonzero(whole_rows[:, kept - 1])[:SEARCH_ROWS]


def _forward(x: Floats, y: Floats, most: int) -> Index:
    """Orthogonal least squares: each step takes the column that best explains what is left."""
    lengths = np.linalg.norm(x, axis=0)
    x = x / np.where(lengths > 0, lengths, 1)
    unexplained = (lengths > 0).astype(float)  # Of each column, by those chosen.
    left, basis = y / np.linalg.norm(y), np.empty((0, len(y)))
    chosen: list[int] = []
    while len(chosen) < most and left @ left > EXACT**2 and (unexplained > EXACT).any():
        gains = np.square(left @ x) / np.maximum(unexplained, EXACT)
        best = int(np.argmax(np.where(unexplained > EXACT, gains, -1)))
        direction = x[:, best] - (basis @ x[:, best]) @ basis
        direction /= np.linalg.norm(direction)
        basis = np.vstack([basis, direction])
        left = left - (left @ direction) * direction
        unexplained -= np.square(direction @ x)
        chosen.append(best)
    return np.sort(np.array(chosen, dtype=np.intp))


def _backward(x: Floats, y: Floats, chosen: Index) -> Index:
    """Backward elimination of the terms that only fit rounding errors. Among collinear columns they
    would take weight from the true ones."""
    while len(chosen) > 1:
        terms = x[:, chosen] / np.linalg.norm(x[:, chosen], axis=0)
        inverse = np.linalg.pinv(terms)
        weights = inverse @ y
        noise = max(np.linalg.norm(y - terms @ weights), EXACT * np.linalg.norm(y))
        errors = np.linalg.norm(inverse, axis=1) * noise / np.sqrt(len(y) - len(chosen) - 1)
        t_values = np.abs(weights) / errors
        if t_values.min() > LEAST_T:
            break
        chosen = np.delete(chosen, t_values.argmin())
    return chosen


def rounding(values: Floats) -> float:
    """The most by which writing these values with so few decimals can have moved them."""
    for decimals in range(9):
        if np.allclose(values, values.round(decimals), rtol=1e-13, atol=0):
            return 0.5 / 10.0**decimals
    return 0.0
