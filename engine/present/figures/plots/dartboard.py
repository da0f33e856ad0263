"""The refits as darts: bias is how far off they land together, and variance how far apart."""

import numpy as np

from engine.analyses.decomposition import Decomposition
from engine.present.figures.figure import Dots, Figure, Layer, Line, Scale
from engine.present.figures.plot import Plot
from engine.runtime.errors import InputError

TITLE = "The dartboard"
RINGS = 4


def _figure(decomposition: Decomposition) -> Figure:
    board = decomposition.dartboard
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
    sentence = (
        f"The refits land {'far apart' if board.scattered else 'close together'} and "
        f"{'off' if board.biased else 'around'} the bull's-eye: "
        f"{'high' if board.biased else 'low'} bias, "
        f"{'high' if board.scattered else 'low'} variance."
    )
    return Figure("dartboard", TITLE, sentence, scale, scale, tuple(layers), square=True)


PLOTS = (Plot("dartboard", TITLE, "decomposition", (1, 1), _figure),)
