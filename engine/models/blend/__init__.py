"""The blend: a weighted mean of a few strong, unlike models. It has nothing to tune."""

from engine.data.dataset import Dataset
from engine.models.blend.estimator import Blend
from engine.models.blend.learner import BlendLearner, Member, options_of
from engine.models.family import Family, Point, Script
from engine.study.schema import Fitting

__all__ = ["FAMILY", "MEMBER_LABELS", "Blend", "BlendLearner", "Member"]

MEMBER_LABELS = {
    "splines": "Additive splines",
    "gaussian_process": "Gaussian process",
    "trees": "Extra trees",
    "boosting": "Boosted trees",
    "network": "Neural network",
    "mean": "Constant guess",
}


def _script(data: Dataset, fitting: Fitting, seed: int, point: Point) -> Script:
    asked = "".join(f", {name}=True" for name, on in options_of(data).items() if on)
    model = f"Blend(categories=CATEGORY, classify={bool(data.classes)}, seed={seed}{asked})"
    code = f"def make_model(rows):\n    return {model}\n"
    return Script(("from fitlens import Blend",), code, takes_units=True)


FAMILY = Family(
    name="blend",
    label="Blend",
    description="A weighted mean of a few strong, unlike models, which tunes itself.",
    axes=lambda data, rows, fitting: (),
    learner=lambda data, fitting, seed: BlendLearner(data, seed),
    script=_script,
    reads="anything",
    fits_absolute=True,
)
