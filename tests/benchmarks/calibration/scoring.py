"""From records to the figures of the calibration table."""

from dataclasses import dataclass

import numpy as np

DOMINANT = 0.3  # Of the last error of the ladder, and twice any other gap.
HEALTHY = 0.1  # The most by which a held-out error may differ from the Bayes error.
EXPLODED = 3  # Times the error of guessing.
NEGLIGIBLE = 0.02  # Of the error of guessing.


@dataclass(frozen=True)
class Figure:
    name: str
    share: float
    cases: int
    goal: float
    at_most: bool = False

    @property
    def met(self):
        return self.share <= self.goal if self.at_most else self.share >= self.goal


def true_verdict(record):
    """None unless fits on fresh rows and the study's own fits have the same clear verdict."""
    expected, own = (_clear_verdict(record, record[each]["train_val"]) for each in ("true", "own"))
    return expected if expected == own else None


def _clear_verdict(record, held):
    """None where no gap clearly dominates and not all are small."""
    true, guess = record["true"], record["guess"]
    bayes, train = true["bayes"], true["train"]
    # The mismatch is that of the study's own fits: other fits may extrapolate quite differently.
    mismatch = record["own"]["val"] - record["own"]["train_val"]
    gaps = {
        "high_bias": min(train, held) - bayes,
        # A gap that even the best possible model would leave is no fault.
        "high_variance": held - max(train, bayes),
        "mismatch": mismatch,
        "val_overfit": true["test"] - true["val"] if "test" in true else 0,
    }
    if not bayes < 0.8 * guess:
        return None
    if max(held - bayes, abs(mismatch), gaps["val_overfit"]) <= HEALTHY * bayes:
        return "good_fit"
    fault = max(gaps, key=gaps.get)
    size = gaps.pop(fault)
    if fault != "high_variance":
        gaps["high_variance"] = held - train
    last = true.get("test", held + max(mismatch, 0))
    clear = size >= max(DOMINANT * last, 2 * max(gaps.values()), NEGLIGIBLE * guess)
    return fault if clear else None


def _share(name, hits, goal, at_most=False):
    hits = list(hits)
    return Figure(name, float(np.mean(hits)) if hits else np.nan, len(hits), goal, at_most)


def _miss(name, pairs, quantile, goal):
    misses = [np.inf if found is None else abs(found / true - 1) for found, true in pairs]
    share = float(np.quantile(misses, quantile, method="nearest")) if misses else np.nan
    return Figure(name, share, len(misses), goal, True)


def verdict_figures(records):
    pairs = [(true_verdict(each), each["verdict"]) for each in records]
    scored = [(true, said) for true, said in pairs if true]
    faulty = [(true, said) for true, said in scored if true != "good_fit"]
    cleared = (said == true for true, said in scored if true == "good_fit")
    wrong = (said not in (true, "inconclusive") for true, said in scored)
    return [
        _share("Planted fault named", (said == true for true, said in faulty), 0.95),
        _share("Healthy model cleared", cleared, 0.8),
        _share("A definite but wrong verdict", wrong, 0.02, True),
        _share("Good fit for a faulty model", (said == "good_fit" for _, said in faulty), 0, True),
    ]


def estimate_figures(records):
    # These two groups are for the verdict alone: one's validation errors are wrong by design, and
    # the other's tables are all of one kind.
    records = [each for each in records if each["group"] not in ("over-tuning", "small tables")]
    tables = [each for each in records if each["setting"] == "recommended"]
    tables = [each for each in tables if not each["problem"]["classes"]]
    bayes = [(each["errors"]["bayes"], each["true"]["bayes"]) for each in tables]
    luck = [(each["true"]["on_these_rows"], each["true"]["bayes"]) for each in tables]
    scored = [each for each in records if true_verdict(each)]
    forecasts = [(each["forecast"], each["true"]["twice"]) for each in records]
    advice = (each["advice"] for each in records)
    lowered = (each["after"] < each["before"] for each in advice if each and each["before"])
    tame = [each for each in scored if each["true"]["train_val"] < EXPLODED * each["guess"]]
    deployed = [each for each in scored if each["problem"]["shift"]]
    return [
        _miss("Bayes error's miss, median", bayes, 0.5, 0.07),
        _miss("The same for the true function itself", luck, 0.5, 0.07),
        _miss("Bayes error's miss, nine in ten", bayes, 0.9, 0.5),
        _share("Variance interval covers", (covers(each, "variance") for each in scored), 0.9),
        _share(
            "The same, where no refit explodes", (covers(each, "variance") for each in tame), 0.9
        ),
        _share("Mismatch interval covers", (covers(each, "mismatch") for each in deployed), 0.9),
        _miss("Forecast's miss at 2x rows, median", forecasts, 0.5, 0.1),
        _share("First advice lowers the error", lowered, 0.9),
    ]


def covers(record, gap):
    true, own = record["true"], record["own"]
    size = true["train_val"] - true["train"] if gap == "variance" else own["val"] - own["train_val"]
    _, low, high = record["gaps"][gap]
    return low <= size <= high


def figures(records):
    """By the cases that they count: every measure over all, and the verdicts' for each group."""
    found = {"all": verdict_figures(records) + estimate_figures(records)}
    for group in dict.fromkeys(each["group"] for each in records):
        own = verdict_figures([each for each in records if each["group"] == group])
        found[group] = [each for each in own if each.cases]
    return found
