"""What a model's held-out residuals still hold: a product, a step, or codes read as numbers."""

from dataclasses import dataclass

import numpy as np

from engine.analyses.evaluation import HeldOut
from engine.analyses.profiles import leading_columns
from engine.data.dataset import Dataset
from engine.data.statistics import codes_of, explained, is_whole, sample_rows
from engine.models.design.encoding import median_of, moments
from engine.models.preparing.formulas import logarithm
from engine.runtime.arrays import Floats, Index
from engine.splits.plan import Plan
from engine.tables.name_hints import says_quantity, says_time

MOST_ROWS = 10_000
MOST_COLUMNS = 30
MOST_TERMS = 3
SHORTLIST = 10
# The best of hundreds of candidates is chosen on the rows that score it, so it must stand far out.
LEAST_T = 4.0
LEAST_SHARE = 0.03  # Of the residuals' variance.
FEWEST_BEYOND_A_STEP = 10
FEWEST_CODES, ROWS_PER_CODE = 4, 3


@dataclass(frozen=True, eq=False)
class Residuals:
    rows: Index
    values: Floats  # Centred, with the most extreme drawn in.


@dataclass(frozen=True)
class Terms:
    products: tuple[tuple[str, str], ...] = ()
    steps: tuple[tuple[str, float], ...] = ()


def residuals_of(data: Dataset, held: HeldOut) -> Residuals:
    """On the scale that was fitted. For classes, those of the commonest one's probability."""
    some = sample_rows(np.arange(len(held.rows)), MOST_ROWS)
    actual, predicted = held.actual[some], held.predicted[some]
    if data.classes:
        commonest = np.bincount(actual.astype(np.intp)).argmax()
        values = (actual == commonest) - predicted[:, commonest]
    elif (shift := data.preparation.log_shift) is not None:
        values = np.nan_to_num(logarithm(actual, shift) - logarithm(predicted, shift))
    else:
        values = actual - predicted
    values = np.clip(values, *np.quantile(values, [0.005, 0.995]))
    return Residuals(held.rows[some], (values - values.mean()) / moments(values)[1])


def missing_terms(data: Dataset, plan: Plan, residuals: Residuals, with_products: bool) -> Terms:
    """Forward selection. Each candidate is judged by what it adds to the columns themselves."""
    places = list(data.amounts.values())
    if len(places) > MOST_COLUMNS:
        places = [at for at in leading_columns(data, plan) if at in places][:MOST_COLUMNS]
    if not places or len(residuals.rows) < 4 * FEWEST_BEYOND_A_STEP:
        return Terms()
    raw, logs = data.x[np.ix_(residuals.rows, places)].T, dict(data.preparation.logs)
    raw = np.array([np.nan_to_num(each, nan=median_of(each)) for each in raw])
    pairs = zip(raw, places, strict=True)
    z = np.nan_to_num([logarithm(each, logs[at]) if at in logs else each for each, at in pairs]).T
    z /= np.maximum(np.abs(z).max(axis=0), 1e-300)
    z = (z - (stats := moments(z))[0]) / stats[1]
    names, found = [data.features[at].name for at in places], Terms()
    basis = np.linalg.qr(np.column_stack([np.ones(len(z)), z]))[0]
    left = residuals.values - basis @ (residuals.values @ basis)
    for _ in range(MOST_TERMS):
        candidates: dict[Terms, Floats] = {}
        for first, second in _promising_products(z, left) if with_products else ():
            candidates[Terms(((names[first], names[second]),))] = z[:, first] * z[:, second]
        for name, values in zip(names, raw, strict=True):
            if (threshold := _best_threshold(values, left)) is not None:
                candidates[Terms((), ((name, threshold),))] = (values > threshold).astype(float)
        if not candidates:
            break
        new = np.array(list(candidates.values()))
        new -= new @ basis @ basis.T
        lengths = np.linalg.norm(new, axis=1, keepdims=True)
        new /= np.where(lengths > 1e-6, lengths, np.inf)
        best = int(np.abs(new @ left).argmax())
        gain, term = new[best] @ left, list(candidates)[best]
        chance = np.linalg.norm(new[best] * left)  # Large where a few rows carry the term.
        if abs(gain) <= LEAST_T * chance or gain**2 < LEAST_SHARE * len(left):
            break
        found = Terms(found.products + term.products, found.steps + term.steps)
        basis, left = np.column_stack([basis, new[best]]), left - gain * new[best]
    return found


def _promising_products(z: Floats, left: Floats) -> list[tuple[int, int]]:
    """Every square, and the products that go most with the residuals."""
    spreads = np.square(z).T @ np.square(z) - np.square(z.T @ z) / len(z)
    scores = np.abs((z.T * left) @ z) / np.sqrt(np.maximum(spreads, 1e-6))
    firsts, seconds = np.triu_indices(z.shape[1], 1)
    best = np.argsort(-scores[firsts, seconds], kind="stable")[:SHORTLIST]
    squares = [(at, at) for at in range(z.shape[1])]
    return [*squares, *zip(firsts[best].tolist(), seconds[best].tolist(), strict=True)]


def _best_threshold(values: Floats, left: Floats) -> float | None:
    """Where a step adds most to a straight line, in as few digits as part the same rows."""
    order = np.argsort(values, kind="stable")
    ordered, below = values[order], np.arange(1, len(values))
    line = ordered / (np.abs(ordered).max() or 1)
    line = (line - line.mean()) / moments(line)[1]
    spreads = below * (1 - below / len(values)) - np.cumsum(line)[:-1] ** 2 / len(values)
    allowed = (ordered[1:] > ordered[:-1]) & (spreads > 1e-6)
    allowed &= np.minimum(below, len(values) - below) >= FEWEST_BEYOND_A_STEP
    if not allowed.any():
        return None
    gains = np.cumsum(left[order])[:-1] ** 2 / np.where(allowed, spreads, np.inf)
    low, high = ordered[(at := int(np.where(allowed, gains, -1).argmax())) : at + 2]
    rounded = (float(f"{each:.{n}g}") for n in range(1, 18) for each in (low / 2 + high / 2, low))
    return next(each for each in rounded if low <= each < high)


def numbers_like_codes(data: Dataset, residuals: Residuals) -> tuple[str, ...]:
    """The columns of whole numbers whose values each have a residual of their own."""
    found, rows = [], len(residuals.rows)
    for name, at in data.amounts.items():
        values = data.x[residuals.rows, at]
        if not is_whole(values) or (says_quantity(name) and not says_time(name)):
            continue
        count = int((codes := codes_of(values)).max()) + 1
        if FEWEST_CODES <= count <= rows / ROWS_PER_CODE:
            chance = LEAST_T * np.sqrt(2 * count / (rows * (rows - count)))
            if explained(residuals.values, codes) > LEAST_SHARE + chance:
                found.append(name)
    return tuple(found)
