import csv
import json

import numpy as np
import pytest

from engine.runtime.jobs import finish
from engine.splits.plan import Fit, LeaveOneOut
from tests.engine.models.polynomial.plain import dataset, errors, grid, learner


def published(folder, name):
    entry = json.loads((folder / "published.json").read_text())[name]
    with (folder / name).open() as file:
        rows = list(csv.DictReader(file))
    x = [[float(row[column]) for column in entry["features"]] for row in rows]
    return dataset(x, [float(row[entry["target"]]) for row in rows]), entry


def test_leave_one_out_gives_the_errors_in_islr(outside_data):
    data, entry = published(outside_data, "islr_auto.csv")
    fits = LeaveOneOut(np.arange(392), np.arange(393), "val", {})
    ours = errors(learner(data), fits, grid(range(1, 11), [0.0]), ["val"]).mean(axis=0)[:, 0]
    np.testing.assert_allclose(ours, entry["leave_one_out_mse_degrees_1_to_10"], atol=5e-6, rtol=0)


@pytest.mark.parametrize("name", ["norris", "filip", "longley", "wampler1"])
@pytest.mark.parametrize("seed", range(5))
def test_nist_fits_agree_to_nine_digits_in_any_row_order(outside_data, name, seed):
    data, entry = published(outside_data, f"nist_{name}.csv")
    rows, point = np.random.default_rng(seed).permutation(len(data.y)), (entry["degree"], 0.0)
    model = finish(learner(data).model(rows, point))
    certified = np.array(entry["coefficients"], dtype=float)
    np.testing.assert_allclose([term.value for term in model.terms], certified, rtol=1e-9)
    squares = pytest.approx(float(entry["residual_sum_of_squares"]), rel=1e-9, abs=1e-15)
    assert np.square(finish(model.predict(data.x)) - data.y).sum() == squares
    fit = Fit({"train": (rows,)})
    assert errors(learner(data), [fit], [point], ["train"]).item() * len(rows) == squares
