"""Cross-fitted target encoding. The exported script holds the class's source."""

import numpy as np


class LevelEffects:
    """Replaces each column of very many labels by what its level adds to the target.

    The effects of all category columns are fitted together, beside a line in the numbers, and each
    is shrunk as far as its few rows call for. A new level adds nothing.
    """

    FOLDS, SWEEPS, MOST_CLASSES = 5, 8, 8

    def __init__(self, encoded: list[int], categories: list[int], classes: int) -> None:
        self.encoded, self.categories = encoded, categories
        # The effect on the target, on the second of two classes, or on each of the commonest.
        self.classes, self.width = classes, min(classes, self.MOST_CLASSES) if classes > 2 else 1

    def fit_transform(self, x: np.ndarray, y: np.ndarray, units: np.ndarray) -> np.ndarray:
        """A row's own effect comes from the other folds, or a model would trust it too much. Rows
        that share a unit share a fold."""
        self.outputs = np.array([1])
        if self.classes > 2:
            counts = np.bincount(y.astype(int), minlength=self.classes)
            self.outputs = np.argsort(-counts, kind="stable")[: self.width]
        targets = 1.0 * (y == self.outputs[:, None]) if self.classes else y[None]
        self.levels = [np.unique(np.nan_to_num(x[:, at], nan=-1)) for at in self.categories]
        codes, numbers = self._codes(x), np.delete(x, self.categories, axis=1)
        self.effects = self._fitted(codes, numbers, targets)
        _, first, unit = np.unique(units, return_index=True, return_inverse=True)
        dealt = np.random.default_rng(0).permutation(len(first))[first.argsort().argsort()]
        folds = (dealt[unit] if len(first) >= self.FOLDS else np.arange(len(y))) % self.FOLDS
        crossed = self.transform(x)
        for held in (folds == fold for fold in np.unique(folds) if folds.any()):
            effects = self._fitted(codes[:, ~held], numbers[~held], targets[:, ~held])
            crossed[held] = self._replaced(x[held], codes[:, held], effects)
        return crossed

    def transform(self, x: np.ndarray) -> np.ndarray:
        """The other columns, followed by the effects."""
        return self._replaced(x, self._codes(x), self.effects)

    def _codes(self, x: np.ndarray) -> np.ndarray:
        """Each cell's place among the training rows' levels. A new level comes after them."""
        codes = []
        for at, levels in zip(self.categories, self.levels, strict=True):
            values = np.nan_to_num(x[:, at], nan=-1)
            places = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
            codes.append(np.where(levels[places] == values, places, len(levels)))
        return np.array(codes)

    def _replaced(self, x: np.ndarray, codes: np.ndarray, effects: list[np.ndarray]) -> np.ndarray:
        places = (self.categories.index(at) for at in self.encoded)
        return np.hstack(
            [np.delete(x, self.encoded, axis=1), *(effects[at][:, codes[at]].T for at in places)]
        )

    def _fitted(self, codes: np.ndarray, numbers: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        """Each column's (outputs, levels + 1) effects, by backfitting with empirical Bayes."""
        known = ~np.isnan(numbers)
        numbers = np.where(known, numbers, 0) / np.abs(numbers).max(0, initial=1e-300, where=known)
        numbers = (numbers - numbers.sum(axis=0) / np.maximum(known.sum(axis=0), 1)) * known
        inverse = np.linalg.pinv(numbers.T @ numbers, 1e-10, hermitian=True)
        effects = [np.zeros((len(y), len(levels) + 1)) for levels in self.levels]
        counts = [np.bincount(c, minlength=e.shape[1]) for c, e in zip(codes, effects, strict=True)]
        left = y.copy()
        for _ in range(self.SWEEPS):
            left -= left.mean(axis=1, keepdims=True)
            left -= left @ numbers @ inverse @ numbers.T
            for code, effect, count in zip(codes, effects, counts, strict=True):
                left += effect[:, code]
                sums = np.array([np.bincount(code, each, len(count)) for each in left])
                # A one-way analysis of variance gives the noise and the spread of the effects.
                rows, levels = len(code), np.count_nonzero(count)
                between = (sums**2 / np.maximum(count, 1)).sum(axis=1, keepdims=True)
                within = np.square(left).sum(axis=1, keepdims=True) - between
                noise = np.maximum(within, 0) / max(rows - levels, 1)
                spread = np.maximum(between - levels * noise, 0) / rows * (rows > levels)
                effect[:] = sums * spread / np.maximum(count * spread + noise, 1e-300)
                left -= effect[:, code]
        return effects
