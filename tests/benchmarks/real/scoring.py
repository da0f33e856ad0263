"""From records to the figures of the table. A crash counts against every figure that it touches."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from tests.benchmarks.goals import CLEAR_GAIN, Figure, miss_of, share_of

MUCH_GAIN, NO_GAIN = 0.2, 0.03
DOMINANT = 2  # A clear fault is this many times the other.
OPPOSITE = {"high_bias": "high_variance", "high_variance": "high_bias"}
FAULTS = (*OPPOSITE, "mismatch", "val_overfit")


@dataclass(frozen=True)
class Truth:
    gain: float  # The share of the error that the best other model takes away on the same rows.
    bias: float
    variance: float

    @property
    def fault(self):
        return "high_bias" if self.bias > self.variance else "high_variance"

    @property
    def clear(self):
        smaller, larger = sorted((self.bias, self.variance))
        return self.gain >= CLEAR_GAIN and larger >= DOMINANT * smaller


def truth(record, steadied=False):
    """None if the model could not be fitted. Variance is what more rows take away, or if
    `steadied`, what a simpler setting does where that is more."""
    if not {"own", "more_rows"} <= record.keys():
        return None
    own, more_rows = record["own"], record["more_rows"]
    if steadied:
        more_rows = min(more_rows, record.get("steadier", more_rows))
    bias = max(min(own, more_rows) - min(record["all_rows"].values()), 0)
    return Truth(1 - min(record["rivals"].values()) / own, bias, max(own - more_rows, 0))


def verdict_figures(records, steadied=False):
    cases = [(truth(each, steadied), each["verdict"]) for each in records]

    def where(holds):
        """A case without a truth might belong anywhere, so it is a miss everywhere."""
        return [
            (true, said if true else "crash") for true, said in cases if not true or holds(true)
        ]

    def named(pairs):
        return (said != "crash" and said == true.fault for true, said in pairs)

    clear, gaining = where(lambda true: true.clear), where(lambda true: true.gain >= CLEAR_GAIN)
    opposite = (said == "crash" or said == OPPOSITE[true.fault] for true, said in clear)
    much = where(lambda true: true.gain >= MUCH_GAIN)
    none = where(lambda true: true.gain < NO_GAIN)
    missed = (said in ("good_fit", "crash") for _, said in much)
    alarms = (said in (*FAULTS, "crash") for _, said in none)
    left = (each["verdict"] in (*OPPOSITE, "crash") for each in _of(records, "improved"))
    return [
        share_of("Clear underfit or overfit named", named(clear), 0.9),
        share_of("Named as the opposite", opposite, 0, True),
        share_of("The larger fault named, wherever a change gains 13%", named(gaining)),
        share_of("Either fault named there", (said in OPPOSITE for _, said in gaining)),
        share_of("Good fit with a fifth to gain", missed, 0.03, True),
        share_of("A fault with nothing to gain", alarms, 0.03, True),
        share_of("High bias or variance left after Improve", left, 0, True),
    ]


def peer_figures(improved, peer, name, goals=(None, None)):
    by_sample = defaultdict(list)
    for each in improved:
        known = {"final", "peers"} <= each.keys()
        ratio = each["final"] / each["peers"][peer] if known else np.inf
        by_sample[each["table"], each["size"]].append(ratio)
    ratios = [_geometric_mean(each) for each in by_sample.values()]
    mean, worst, cases = _geometric_mean(ratios), max(ratios), len(improved)
    return [
        Figure(f"Error after Improve against {name}, geometric mean", mean, cases, goals[0], True),
        Figure(f"Against {name}, worst table", worst, cases, goals[1], True),
    ]


def promise_figures(improved):
    def mean(ratio):
        return _geometric_mean([0 if "crash" in each else ratio(each) for each in improved])

    final = mean(lambda each: each["errors"]["val"] / each["final"])
    own = mean(lambda each: each["errors"]["val"] / each["own"])
    unlucky = mean(lambda each: each["errors"]["val"] / each["own"] / each["luck"])
    return [
        Figure(
            "Promised error against the final model's on fresh rows", final, len(improved), 0.97
        ),
        Figure("Promised against its own fits' on fresh rows", own, len(improved), 0.97),
        Figure("The same, with the sample's luck divided out", unlucky, len(improved)),
    ]


def bayes_figures(defaults):
    raw, without_luck, luck = [], [], []
    for each in defaults:
        found = None if "crash" in each else each["errors"]["bayes"]
        lowest, lucky = min(each.get("all_rows", {}).values(), default=1), each.get("luck", 1)
        raw.append((found, lowest))
        without_luck.append((found, lowest * lucky))
        luck.append((lucky, 1))
    return [
        figure
        for name, quantile, goal in (("median", 0.5, 0.06), ("nine in ten", 0.9, 0.35))
        for figure in (
            miss_of(f"Bayes error's miss, {name}", raw, quantile, goal),
            miss_of(f"With the sample's luck divided out, {name}", without_luck, quantile),
            miss_of(f"The luck's own miss, {name}", luck, quantile),
        )
    ]


def verdicts_by_sample(records):
    """The default study's verdicts under each seed."""
    verdicts = defaultdict(list)
    for each in _of(records, "default") + _of(records, "reseeded"):
        verdicts[each["table"], each["size"], each["seed"]].append(each["verdict"])
    return verdicts


def agreement(verdicts):
    """The share that agrees with the commonest."""
    counts = Counter(each for each in verdicts if each != "crash")
    return max(counts.values(), default=0) / len(verdicts)


def figures(records):
    """By the cases that they count."""
    real = [each for each in records if each["case"] not in ("noise", "reseeded")]
    improved, defaults = _of(real, "improved"), _of(real, "default")
    seeds = list(verdicts_by_sample(records).values())
    found = {
        "all": [
            *peer_figures(improved, "catboost", "CatBoost", (0.9, 1.15)),
            *peer_figures(improved, "lightgbm", "LightGBM"),
            *verdict_figures(real),
            *promise_figures(improved),
            *bayes_figures(defaults),
            share_of(f"The same verdict over {len(seeds[0])} seeds", map(agreement, seeds), 0.95),
            share_of(
                "Not one story", (bool(each.get("disagreements")) for each in records), 0, True
            ),
            share_of("Crashed", ("crash" in each for each in records), 0, True),
        ]
    }
    as_opened = [each for each in real if each["case"] not in ("complex", "tree")]
    found["without the overfitted settings"] = verdict_figures(as_opened)[:4]
    found["a simpler setting's gain as variance"] = verdict_figures(real, steadied=True)[:4]
    if noise := _of(records, "noise"):
        found["pure noise"] = promise_figures(noise)
    return found


def _of(records, case):
    return [each for each in records if each["case"] == case]


def _geometric_mean(values):
    with np.errstate(divide="ignore"):
        return float(np.exp(np.log(values).mean()))
