"""The command line's options, derived from the study's settings."""

import re
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from msgspec import inspect

from engine.export.result_json import SECTIONS
from engine.models import FAMILY_NAMES
from engine.runtime.errors import InputError
from engine.runtime.formatting import typed_amount, typed_number
from engine.study.schema import ROW_ORDER, Source
from engine.study.settings import OPTIONS, Setting

GROUPS = {
    "columns": "columns",
    "sampling": "sets and fits",
    "preparing": "preparation",
    "fitting": "grid and training",
    "data": "reading the file",
}
PLACEHOLDERS = {
    **dict.fromkeys(("target", "features", "exclude", "time", "group", "sets"), "COL"),
    "match_labels": "COL",
    "log_columns": "COL",
    "products": "A*B",
    **dict.fromkeys(("deploy_where", "column_codes", "steps"), "COL=VALUE"),
    "kinds": "COL=TYPE",
    "split": "60/20/20",
    "lambdas": "L",
    "model": "|".join(FAMILY_NAMES),
}
SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "bar": "|"}


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="fitlens run",
        usage="%(prog)s FILE [options]",
        description="Diagnose a model without a window, and print what limits it.",
        allow_abbrev=False,
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="A table or a saved study.")
    titles = dict.fromkeys(["columns", "sets and fits", "model", *GROUPS.values()])
    groups = {title: parser.add_argument_group(title) for title in titles}
    for setting in OPTIONS:
        group = groups[GROUPS.get(setting.path[0], "model")]
        group.add_argument(
            "--" + setting.name.replace("_", "-"),
            default=SUPPRESS,
            help=setting.description,
            **_argument_keywords(setting),
        )
    groups["sets and fits"].add_argument("--deploy", metavar="FILE", help="Deployment data.")

    add = groups["model"].add_argument
    add("--degree", metavar="D", help="The selected degree (default: the recommended one).")
    add("--lambda", metavar="L", help="The selected λ (default: the degree's best).")
    add("--set", metavar="NAME=VALUE", nargs="+", action="extend", help="Another family's point.")
    add("--improve", action="store_true", help="Apply remedies until none helps, and report that.")
    add("--compare", metavar="MODEL", nargs="*", help="Rank these families too (default: all).")

    elsewhere = parser.add_argument_group("a model trained elsewhere")
    add = elsewhere.add_argument
    add("--predicted", metavar="COL", help="The predictions, beside --target and --sets.")
    add("--measure", metavar="NAME", help="What to follow in a log, such as mae.")
    add = elsewhere.add_mutually_exclusive_group().add_argument
    add("--predictions", action="store_true", help="FILE holds set, actual and predicted values.")
    add("--history", metavar="FILE", nargs="*", help="FILE, and any others, are training logs.")
    add("--errors", metavar="SET=E", nargs="+", help="Errors for train, train_val, val and test.")

    add = parser.add_argument_group("results").add_argument
    add("--reveal-test", action="store_true", help="Score the test set. Reveals are counted.")
    add(
        "--only",
        metavar="PART",
        nargs="+",
        action="extend",
        choices=SECTIONS,
        help=f"Just these of: {', '.join(SECTIONS)}.",
    )
    add(
        "--out",
        metavar="PATH",
        action="append",
        default=[],
        type=Path,
        help="Repeatable. The suffix chooses: .json, .html, .pdf, .py or .fitlens.",
    )
    add("--overwrite", action="store_true", help="Let a script replace its two CSV files.")
    add("--split-out", metavar="PATH", type=Path, help="Each row's set in each fit, as CSV.")
    add(
        "--predict",
        metavar=("FILE", "PATH"),
        nargs=2,
        help="Write the final model's predictions for the rows of FILE to PATH, as CSV.",
    )
    return parser


def _argument_keywords(setting: Setting) -> dict[str, Any]:
    shape = setting.shape
    if isinstance(shape, inspect.BoolType):
        return {"action": BooleanOptionalAction}
    if isinstance(shape, inspect.LiteralType):
        return {"metavar": "|".join(map(str, shape.values))}
    word = "N" if isinstance(shape, inspect.IntType) else "VALUE"
    form: dict[str, Any] = {"metavar": PLACEHOLDERS.get(setting.name, word)}
    if isinstance(shape, inspect.VarTupleType):
        form |= {"nargs": "+", "action": "extend"}
    return form


def settings_given(options: Namespace) -> dict[str, Any]:
    given = vars(options)
    changes = {each.name: _value(each, given[each.name]) for each in OPTIONS if each.name in given}
    return changes | ({} if options.deploy is None else {"deploy": Source(options.deploy)})


def point_given(options: Namespace) -> dict[str, float]:
    given, point = vars(options), dict(map(pair, options.set or ()))
    point |= {name: given[name] for name in ("degree", "lambda") if given[name] is not None}
    return {name: amount(name, text) for name, text in point.items()}


def _value(setting: Setting, text: Any) -> Any:
    match setting.name:
        case "split":
            shares = re.split("[/:]", text)
            if len(shares) != 3:
                raise InputError(f"The split “{text}” needs three shares, such as 60/20/20.")
            return [amount("A share", share.strip().removesuffix("%")) for share in shares]
        case "lambdas":
            return [amount("λ", each) for each in text]
        case "bayes_error" | "learning_rate":
            return amount(setting.title, text)
        case "deploy_where":
            return pair(text)
        case "kinds" | "column_codes":
            return [pair(each) for each in text]
        case "steps":
            return [(name, typed_number(value)) for name, value in map(pair, text)]
        case "products":
            return [_factors(each) for each in text]
        case "separator":
            return SEPARATORS.get(text, text)
        case "time":
            return {"none": "", "rows": ROW_ORDER}.get(text, text)
    return text


def _factors(text: str) -> tuple[str, str]:
    first, star, second = text.rpartition("*")
    if not star:
        raise InputError(f"“{text}” is no product. Write it as A*B, or a square as A*A.")
    return first.strip(), second.strip()


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise InputError(f"“{text}” lacks its value. Write it as NAME=VALUE.")
    return name.strip(), value.strip()


def amount(name: str, text: str) -> float:
    value = typed_amount(text)
    if isinstance(value, str) or not 0 <= value <= 1e300:
        raise InputError(f"{name} cannot be “{text}”. Give a finite number, 0 or more.")
    return float(value)
