import ast
import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

import engine
from engine.diagnosis.result import GapKind, Lacking, Measured
from engine.present.sentences import SPELLINGS, TEMPLATES, TOPICS, ladder, say, verdict
from engine.runtime.reasons import Reason

ENGINE = Path(engine.__file__).parent


def nodes(paths):
    for path in paths:
        yield from ast.walk(ast.parse(path.read_text("utf-8")))


def is_call(node, name):
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == name


def codes_of(node, module):
    """The texts that an expression can be: a literal, a choice, or a name that the module sets."""
    if isinstance(node, ast.IfExp):
        return codes_of(node.body, module) + codes_of(node.orelse, module)
    if isinstance(node, ast.Name):
        assignments = (each for each in module if isinstance(each, ast.Assign))
        values = (one.value for one in assignments if getattr(one.targets[0], "id", "") == node.id)
        return [code for value in values for code in codes_of(value, module)]
    return [node.value]


def reasons_given():
    """Each code that the engine can give, with the names of its facts."""
    for path in ENGINE.rglob("*.py"):
        module = list(nodes([path]))
        for node in (each for each in module if is_call(each, "Reason")):
            (code,) = node.args
            for each in codes_of(code, module):
                yield each, {keyword.arg for keyword in node.keywords}


def test_every_reason_has_one_template_that_uses_just_its_facts():
    given = list(reasons_given())
    assert sorted({code for code, _ in given}) == sorted(c for t in TOPICS for c in t.TEMPLATES)
    for code, facts in given:
        fields = [each[1:3] for each in Formatter().parse(TEMPLATES[code]) if each[1]]
        assert {re.match(r"\w+", name)[0] for name, _ in fields} == facts, code
        spellings = {each.split(",")[0] for _, spec in fields for each in spec.split("|")}
        assert spellings <= {*SPELLINGS, "", ".2f"}, code


def test_every_kind_and_status_of_a_gap_has_its_words():
    for words in (ladder.GAP_LABELS, ladder.POSITIVE, ladder.NEGATIVE, verdict.FAULTS):
        assert set(words) == set(get_args(GapKind))
    assert set(ladder.ENDINGS) == set(get_args(Measured))
    assert set(ladder.HOW_TO_MEASURE) == set(get_args(Lacking))


def test_the_verdict_and_the_checks_hold_no_sentence():
    diagnosis = ENGINE / "diagnosis"
    found = list(nodes([*diagnosis.glob("*.py"), *diagnosis.glob("checks/*.py")]))
    docstrings = {each.value for each in found if isinstance(each, ast.Expr)}
    texts = [
        each.value for each in found if isinstance(each, ast.Constant) and each not in docstrings
    ]
    assert "high_bias" in texts
    assert not [text for text in texts if isinstance(text, str) and len(text.split()) > 2]


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ({"a": -1.0, "b": 1.0, "c": 1.0}, "“b” + “c” − “a”"),
        ({"a": -1.0, "b": -1.0}, "− “a” − “b”"),
        ({"a": 0.5, "b": 0.5}, "the mean of “a”, “b”"),
    ],
)
def test_a_sum_is_spelled_with_its_signs(weights, words):
    assert say(Reason("sum", target="y", terms=weights)) == f"The target “y” is {words}."


def test_users_text_is_never_taken_for_a_template():
    name = "{why:percent} {0}"
    inner = Reason("row_id", column=name)
    assert say(Reason("identifier", looks=inner)).startswith(f"“{name}” is an id for each row, so")
