"""The final model's equation as text, in the columns' own units."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from engine.data.dataset import Dataset
from engine.models.design.encoding import median_of
from engine.models.family import Term
from engine.models.preparing import as_read
from engine.models.preparing.learner import PreparedModel
from engine.pipeline.results import Results
from engine.runtime.arrays import Floats, Index
from engine.runtime.formatting import counted

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
DIGITS = 4
# If the terms are this many times larger than their sum, rounding them would ruin it, so the
# equation is written in centred columns, x − mean.
MOST_CANCELLING_SHOWN, MOST_CANCELLING_EXPORTED = 1e4, 1e6
SAMPLED_ROWS = 1000


def equation_text(results: Results, most_terms: int | None = None) -> str:
    """Empty for a model that has no equation.

    With `most_terms`, each equation is one rounded line, for display. Without it, each term is
    on its own line at full precision, followed by the notes needed to reproduce the predictions.
    """
    data, plan, final, family = results.data, results.plan, results.final, results.family
    if not (data and plan and final and family and (terms := final.model.terms)):
        return ""
    model = final.model if isinstance(final.model, PreparedModel) else None
    table, data = data, as_read(family, data)
    equations: dict[str, list[Term]] = {}
    for term in terms:
        equations.setdefault(term.of_class, []).append(term)
    some = plan.final[:: 1 + len(plan.final) // SAMPLED_ROWS]
    cancelling = _cancelling(next(iter(equations.values())), data, some)
    centred = cancelling > (MOST_CANCELLING_SHOWN if most_terms else MOST_CANCELLING_EXPORTED)
    # Show an extra digit for each one that is lost to cancellation.
    digits = DIGITS + (2 if centred else int(math.log10(max(cancelling / 10, 1))))

    def spell(value: float) -> str:
        return f"{value:.{digits}g}" if most_terms else repr(float(value))

    lines = _back_to_units(table, model, spell) if model else []
    for label, each in equations.items():
        shown = [_term(term, centred, spell) for term in each[:most_terms]]
        if rest := len(each) - len(shown):
            shown.append(f"+ … ({counted(rest, 'more term')})")
        first = shown[0][2:] if shown[0][0] == "+" else shown[0].replace(" ", "", 1)
        right = (" " if most_terms else "\n    ").join([first, *shown[1:]])
        lines.append(f"{_left_side(table, label, len(equations) > 1)} = {right}")
    if data.classes:
        lines.append(_link(len(equations), family.against_rest))
    if most_terms is None:
        lines += _conventions(results, data, plan.final)
        lines += _derivations(table, model) if model else ()
    return "\n".join(lines)


def _left_side(data: Dataset, label: str, several: bool) -> str:
    if not data.classes:
        return "fitted" if data.preparation.rescales else data.target
    return f"score({label})" if several else f"log-odds({data.target} = {label})"


def _back_to_units(data: Dataset, model: PreparedModel, spell: Callable[[float], str]) -> list[str]:
    if (shift := model.scale.log_shift) is None:
        return [f"{data.target} = max(fitted, 0)"] if model.scale.nonnegative else []
    value = f"{spell(model.factor)}·" * model.scale.corrects_mean + "exp(fitted)"
    return [f"{data.target} = {f'max({value} − 1, 0)' if shift else value}"]


def _derivations(data: Dataset, model: PreparedModel) -> Iterator[str]:
    steps = data.preparation
    if steps.cycles:
        yield "hour(date) runs from 0 to 23; weekday(date) and month(date) are as in the calendar."
    if steps.logs:
        yield "log is the natural logarithm. A value that has none counts as missing."
    if steps.steps:
        yield "[column > value] is 1 in a row where that holds, and 0 in any other."
    for name, effects in model.effects.items():
        yield f"[{name}] is 0 for a new level, and otherwise:"
        yield from (f"    {level}: {effect!r}" for level, effect in effects.items())


def _link(equations: int, against_rest: bool) -> str:
    if equations == 1:
        return "probability = 1 / (1 + exp(−log-odds))"
    share = "1 / (1 + exp(−score))" if against_rest else "exp(score)"
    return f"probability = {share}, divided by the sum of that over the classes"


def _term(term: Term, centred: bool, spell: Callable[[float], str]) -> str:
    """The term as text, starting with its sign."""
    value = term.centred if centred else term.value
    factors = [spell(abs(value))]
    for at, (name, power) in enumerate(term.powers):
        factor = name if name.isidentifier() else f"[{name}]"
        if centred and term.centres and (centre := term.centres[at]):
            # Rounding the centre would undo what centring gains.
            factor = f"({factor} {'−' if centre > 0 else '+'} {_spell_centre(centre, spell)})"
        factors.append(factor + (str(power).translate(SUPERSCRIPTS) if power > 1 else ""))
    return f"{'−' if value < 0 else '+'} {'·'.join(factors)}"


def _spell_centre(centre: float, spell: Callable[[float], str]) -> str:
    return max(spell(abs(centre)), f"{abs(centre):.10g}", key=len)


def _cancelling(terms: Sequence[Term], data: Dataset, rows: Index) -> float:
    """Sum of |term| at the median row, divided by the target's standard deviation."""
    x = np.abs(data.x[rows])
    sizes = {
        feature.name: median_of(values)
        for feature, values in zip(data.features, x.T, strict=True)
        if not feature.is_category
    }
    with np.errstate(over="ignore", invalid="ignore"):
        total = sum(
            abs(term.value)
            * math.prod(np.float64(sizes.get(name, 1)) ** n for name, n in term.powers)
            for term in terms
            if term.powers
        )
    spread = 1.0 if data.classes else float(data.y[rows].std()) or 1.0
    return float(total / spread) if np.isfinite(total) else math.inf


def _conventions(results: Results, data: Dataset, rows: Index) -> list[str]:
    lines = []
    if any(feature.is_category for feature in data.features):
        lines.append("[column=level] is 1 in a row with that level, and 0 in any other.")
    if any(feature.kind == "date" for feature in data.features):
        lines.append("A date counts as seconds since the start of 1970.")
    if results.metric and results.metric.name == "balanced_error" and results.final:
        shares: Floats = np.asarray(results.final.shares)
        lines.append("The prediction is the class with the highest probability ÷ share:")
        pairs = zip(data.classes, shares.tolist(), strict=True)
        lines += [f"    {label}: share {share!r}" for label, share in pairs if share]
    fills = [
        f"    {feature.name}: {median_of(values[rows])!r}"
        for feature, values in zip(data.features, data.x.T, strict=True)
        if not feature.is_category and not feature.is_effect
    ]
    if fills:
        lines += ["A missing number counts as its column's median:", *fills]
    return ["", *lines]
