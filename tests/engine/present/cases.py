"""Finished results that the tests of figures, plots and exports share."""

import csv
import io
from functools import cache

import numpy as np

from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.figures.catalogue import figures_of
from engine.study.schema import Pin, Source, Study
from engine.study.settings import changed
from tests.studies import noisy_cubic

LONG_NAME = "二〇二四年度華東地區各門市每平方公尺平均營業額（新臺幣千元，不含線上通路與退貨金額）"
MARKUP, FORMULA = "<b>x</b> & <img src=a.png>", "=1+1"


def pasted(columns, **settings):
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows(zip(*(np.asarray(each).tolist() for each in columns.values()), strict=True))
    return changed(Study(Source(pasted=text.getvalue())), {"scheme": "kfold", **settings})


def two_columns(classes=0, rows=150):
    random = np.random.default_rng(1)
    weak, strong = random.normal(size=(2, rows))
    y = 2 * strong + 0.5 * weak**2 + random.normal(0, 0.7, rows)
    if classes:
        cuts = np.quantile(y, np.linspace(0, 1.2, classes + 1)[1:-1])
        y = np.array(list("abcdefgh"))[np.digitize(y, cuts)]
    return {"weak": weak, "strong": strong, "y": y}


def awkward_names():
    columns = two_columns(3)
    deployed = np.arange(150) >= 100
    levels = dict(zip("abc", (FORMULA, MARKUP, LONG_NAME), strict=True))
    return {
        MARKUP: columns["weak"] + 2 * deployed,
        FORMULA: columns["strong"],
        "from": np.where(deployed, "field", "lab"),
        LONG_NAME: [levels[each] for each in columns["y"]],
    }


FEW = {"max_degree": 2, "lambdas": (0.001, 0.1), "epochs": 30}
STUDIES = {
    "cubic": lambda: pasted(noisy_cubic(120), pins=(Pin("polynomial", (("degree", 1),)),)),
    "blend": lambda: pasted(two_columns(rows=80), model="blend"),
    "binary": lambda: pasted(two_columns(2), **FEW),
    "awkward": lambda: pasted(
        awkward_names(), deploy_where=("from", "field"), title="</title><script>1</script>", **FEW
    ),
}


@cache
def _store(name):
    return Store()


def finished(name, revealed=False, **settings):
    return compute(changed(STUDIES[name](), settings), revealed, store=_store(name))


def by_key(results):
    return {figure.key: figure for figure in figures_of(results)}


def layer(figure, label):
    return next(each for each in figure.layers if getattr(each, "label", None) == label)
