"""The refits as darts: bias is how far off they land together, and variance how far apart."""

import numpy as np

from engine import policy
from engine.analyses.decomposition import Decomposition
from engine.diagnosis.result import Diagnosis
from engine.present.figures.figure import Dots, Figure, Layer, Line, Scale
from engine.present.figures.plot import Plot
from engine.present.figures.story import budget_sentence, fault_name
from engine.runtime.errors import InputError

TITLE = "The dartboard"
RINGS = 4
LEGEND = "Bias is how far off centre the refits land together, and variance how far apart."
SPREADS = {"low": "close together", "some": "somewhat apart", "high": "far apart"}
AIMS = {"low": "near the centre", "some": "somewhat off centre", "high": "off centre"}


def _level(share: float, at_fault: bool) -> str:
    return "high" if at_fault else "low" if share < policy.MATERIAL_SHARE else "some"


def _reading(diagnosis: Diagnosis) -> str:
    """Only the verdict calls a part high."""
    budget, verdict, fault = diagnosis.budget, diagnosis.verdict, diagnosis.fault
    if fault and verdict in ("mismatch", "val_overfit"):
        return f"The fault, {fault_name(fault)}, does not show on this board."
    if verdict in ("no_signal", "inconclusive"):
        return LEGEND
    if verdict == "short_of_rows":
        return "The refits land apart, and more rows would bring them together."
    bias = _level(budget.share(budget.bias), verdict == "high_bias")
    variance = _level(budget.share(budget.variance), verdict == "high_variance")
    return (
        f"The refits land {SPREADS[variance]} and {AIMS[bias]}: {bias} bias, {variance} variance."
    )


def _figure(decomposition: Decomposition, diagnosis: Diagnosis | None = None) -> Figure:
    board, sentence = decomposition.dartboard, LEGEND
    if diagnosis and diagnosis.budget.noise is not None:
        budget = diagnosis.budget
        board = board.with_parts(budget.bias or 0, budget.variance, budget.noise or 0)
        scaled = "The board is scaled to these shares."
        sentence = f"{_reading(diagnosis)} {budget_sentence(diagnosis)} {scaled}"
    darts, centre = board.darts, np.array(board.centre)
    if not len(darts) or not np.isfinite([*centre, board.noise, *darts.ravel()]).all():
        raise InputError("The refits failed at this setting. Choose a simpler one.")
    furthest = float(np.quantile(np.hypot(*darts.T), 0.95))
    radius = max(4 / 3 * board.noise, 1.2 * furthest) or 1.0
    turn = np.linspace(0, 2 * np.pi, 97)
    x, y = np.cos(turn), np.sin(turn)
    layers: list[Layer] = [
        Line("", "border", ring * x, ring * y, style="solid", width=1, guide=True)
        for ring in np.linspace(0, radius, RINGS + 1)[1:]
    ]
    x, y = board.noise * x, board.noise * y
    origin, (bias_x, bias_y) = np.zeros(1), np.outer(centre, [0, 1])
    layers += [
        Line("Noise", "noise", x, y, np.zeros_like(y), y, style="solid", width=1.5, guide=True),
        Dots("Refits", "variance", darts[:, 0], darts[:, 1], size=6),
        Line("Bias", "bias", bias_x, bias_y, style="solid", guide=True),
        Dots("Truth", "text", origin, origin, "plus", 11),
    ]
    scale = Scale(kind="hidden", limits=(-radius, radius))
    return Figure("dartboard", TITLE, sentence, scale, scale, tuple(layers), square=True)


PLOTS = (Plot("dartboard", TITLE, "decomposition", (1, 1), _figure),)
