"""From records to the figures of the calibration table."""

from tests.benchmarks.goals import CLEAR_GAIN, miss_of, share_of

DOMINANT = 0.3  # Of the last error of the ladder, and twice any other part of the budget.
HEALTHY = 0.1  # The most by which a held-out error may differ from the Bayes error.
EXPLODED = 3  # Times the error of guessing.
NEGLIGIBLE = 0.02  # Of the error of guessing.


def gain(record):
    """The share of the validation error that the best change takes away on fresh rows."""
    return 1 - min(record["rivals"].values()) / record["own"]["val"]


def true_budget(record, held):
    """The parts above the noise, by the verdict that each would give, for this held-out error."""
    true, own = record["true"], record["own"]
    tenfold, tuned = true["tenfold"], held * record["rivals"][record["model"]] / own["val"]
    # What a simpler setting takes away is variance, and what a more complex one does is bias.
    if record["setting"] == "complex":
        tenfold = min(tenfold, tuned)
    elif record["setting"] == "simple":
        tenfold = max(tenfold, true["bayes"] + held - tuned)
    tenfold = min(max(tenfold, true["bayes"]), held)
    return {
        "high_bias": tenfold - true["bayes"],
        "high_variance": held - tenfold,
        # That of the study's own fits: other fits may extrapolate quite differently.
        "mismatch": own["val"] - own["train_val"],
        "val_overfit": true["test"] - true["val"] if "test" in true else 0,
    }


def true_verdicts(record):
    """The verdicts that are right: one, or several for a mixed fault. Empty unless fits on fresh
    rows and the study's own fits agree on one."""
    expected, own = (_verdicts(record, record[each]["train_val"]) for each in ("true", "own"))
    return expected | own if expected & own else set()


def _verdicts(record, held):
    bayes, guess, parts = record["true"]["bayes"], record["guess"], true_budget(record, held)
    if not bayes < 0.8 * guess:
        return set()
    if max(held - bayes, abs(parts["mismatch"]), parts["val_overfit"]) <= HEALTHY * bayes:
        return {"good_fit"}
    size = max(parts.values())
    faults = {name for name, each in parts.items() if 2 * each > size}
    last = record["true"].get("test", held + max(parts["mismatch"], 0))
    dominant = len(faults) == 1 and size >= DOMINANT * last
    # A weak or mixed fault is beyond dispute only if a change of model shows it.
    curable = gain(record) >= CLEAR_GAIN and faults & {"high_bias", "high_variance"}
    return faults if size >= NEGLIGIBLE * guess and (dominant or curable) else set()


def outcome(record):
    """Whether the verdict is "right", "wrong" or "undecided"; None if the case has no truth."""
    true, said = true_verdicts(record), record["verdict"]
    if not true:
        return None
    incurable = "high_variance" in true and gain(record) < CLEAR_GAIN
    if said in true or (said == "short_of_rows" and incurable):
        return "right"
    undecided = said == "inconclusive" or (said == "short_of_rows" and "good_fit" in true)
    return "undecided" if undecided else "wrong"


def strength(record):
    """Whether a case that has a truth is "healthy", or its fault "strong", "weak" or "mixed"."""
    true, own = true_verdicts(record), record["own"]
    if "good_fit" in true:
        return "healthy"
    if len(true) > 1:
        return "mixed"
    size = max(true_budget(record, own["train_val"]).values())
    return "strong" if size >= DOMINANT * max(own.values()) else "weak"


def verdict_figures(records):
    scored = [each for each in records if outcome(each)]
    healthy = [each for each in scored if strength(each) == "healthy"]
    faulty = [each for each in scored if strength(each) != "healthy"]
    wrong = (outcome(each) == "wrong" for each in scored)
    overlooked = (each["verdict"] == "good_fit" for each in faulty)
    return [
        share_of("Planted fault named", (outcome(each) == "right" for each in faulty), 0.95),
        share_of("Healthy model cleared", (outcome(each) == "right" for each in healthy), 0.8),
        share_of("A definite but wrong verdict", wrong, 0.02, True),
        share_of("Good fit for a faulty model", overlooked, 0, True),
        share_of("Cannot be scored", (outcome(each) is None for each in records)),
    ]


def estimate_figures(records):
    # These two groups are for the verdict alone: one's validation errors are wrong by design, and
    # the other's tables are all of one kind.
    records = [each for each in records if each["group"] not in ("over-tuning", "small tables")]
    tables = [each for each in records if each["setting"] == "recommended"]
    tables = [each for each in tables if not each["problem"]["classes"]]
    bayes = [(each["errors"]["bayes"], each["true"]["bayes"]) for each in tables]
    luck = [(each["true"]["on_these_rows"], each["true"]["bayes"]) for each in tables]
    scored = [each for each in records if true_verdicts(each)]
    forecasts = [(each["forecast"], each["true"]["twice"]) for each in records]
    advice = (each["advice"] for each in records)
    lowered = (each["after"] < each["before"] for each in advice if each and each["before"])
    tame = [each for each in scored if each["true"]["train_val"] < EXPLODED * each["guess"]]
    deployed = [each for each in scored if each["problem"]["shift"]]
    return [
        miss_of("Bayes error's miss, median", bayes, 0.5, 0.07),
        miss_of("The same for the true function itself", luck, 0.5, 0.07),
        miss_of("Bayes error's miss, nine in ten", bayes, 0.9, 0.5),
        share_of("Variance interval covers", (covers(each, "variance") for each in scored), 0.9),
        share_of(
            "The same, where no refit explodes", (covers(each, "variance") for each in tame), 0.9
        ),
        share_of("Mismatch interval covers", (covers(each, "mismatch") for each in deployed), 0.9),
        miss_of("Forecast's miss at 2x rows, median", forecasts, 0.5, 0.1),
        share_of("First advice lowers the error", lowered, 0.9),
    ]


def covers(record, gap):
    true, own = record["true"], record["own"]
    size = true["train_val"] - true["train"] if gap == "variance" else own["val"] - own["train_val"]
    _, low, high = record["gaps"][gap]
    return low <= size <= high


def _named(faulty):
    """To show where the misses lie. The goals count these cases with all others."""
    hits = [outcome(each) == "right" for each in faulty]
    return [share_of("Planted fault named", hits)] if hits else []


def figures(records):
    """By the cases that they count: every measure over all, and the verdicts' for each group."""
    found = {"all": verdict_figures(records) + estimate_figures(records)}
    for group in dict.fromkeys(each["group"] for each in records):
        own = verdict_figures([each for each in records if each["group"] == group])
        found[group] = [each for each in own if each.cases]
    faulty = [each for each in records if outcome(each) and strength(each) != "healthy"]
    for kind in ("strong", "weak", "mixed"):
        found[f"{kind} faults"] = _named([each for each in faulty if strength(each) == kind])
    biased = [each for each in faulty if true_verdicts(each) == {"high_bias"}]
    found["bias that no change cures"] = _named(
        [each for each in biased if gain(each) < CLEAR_GAIN]
    )
    return found
