"""A single fit has no spread across fits, so its curves take their band from the rows."""

from dataclasses import replace

import numpy as np

from engine.analyses.grid import Grid, Scorer, cross
from engine.analyses.losses import standard_error
from engine.analyses.recommend import held_out_losses
from engine.models.family import Point
from engine.runtime.jobs import Job

POINTS_AT_ONCE = 8  # Each keeps a loss for every row.


def with_row_bands(scorer: Scorer, curves: Grid, point: Point) -> Job[Grid]:
    points = [each for each in cross(curves.axes, point) if each not in curves.failures]
    known = dict(curves.known)
    for start in range(0, len(points), POINTS_AT_ONCE):
        batch = points[start : start + POINTS_AT_ONCE]
        found = yield from held_out_losses(scorer, batch, curves.sets[1:])
        for each, losses in zip(batch, found, strict=True):
            errors = [standard_error(one.loss, one, scorer.plan.units) for one in losses.values()]
            known[each] = known[each][0] + np.outer([0, -1, 1], [0, *errors])
    return replace(curves, known=known, band="± 1 standard error of the held-out rows")
