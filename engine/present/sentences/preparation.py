"""A study's preparation in words."""

from collections.abc import Iterator

from engine.analyses.residuals import Terms
from engine.data.dataset import Dataset
from engine.models.family import Family
from engine.models.preparing.inputs import inputs_of
from engine.models.preparing.levels import columns_to_encode
from engine.runtime.formatting import listed


def product_words(first: str, second: str) -> str:
    return f"the square of “{first}”" if first == second else f"“{first}” × “{second}”"


def step_words(name: str, threshold: float) -> str:
    return f"a step where “{name}” passes {threshold:.15g}".replace("passes -", "passes −")


def terms_words(terms: Terms) -> str:
    products = (product_words(*pair) for pair in terms.products)
    return _joined([*products, *(step_words(*step) for step in terms.steps)])


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def preparation_words(data: Dataset, family: Family) -> str:
    """Empty if the columns and the target are fitted as they are."""
    return "; ".join(_steps(data, family))


def _steps(data: Dataset, family: Family) -> Iterator[str]:
    steps, names = data.preparation, [feature.name for feature in data.features]
    for place in dict(steps.cycles):
        parts: list[str] = [cycle for at, cycle in steps.cycles if at == place]
        parts += ["trend"] * (place != steps.only_cycles)
        yield f"{_joined(parts)} of “{names[place]}”"
    if steps.log_shift is not None:
        yield f"the logarithm of {'1 + ' * bool(steps.log_shift)}the target"
    if steps.logs:
        plural = "s" * (len(steps.logs) > 1)
        yield f"the logarithm{plural} of {listed([names[at] for at, _ in steps.logs])}"
    yield from (product_words(names[first], names[second]) for first, second in steps.products)
    yield from (step_words(names[at], threshold) for at, threshold in steps.steps)
    features = inputs_of(data, family.reads).features
    if encoded := columns_to_encode(features, family.reads):
        yield f"each level of {listed([features[at].name for at in encoded])} as its effect"
    if steps.absolute:
        yield "fitted by absolute error"
    if steps.nonnegative:
        yield "never below 0"
